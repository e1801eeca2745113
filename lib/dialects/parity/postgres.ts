import { postgres } from "../postgres.ts";
import { canonical, cutAnyFraction, inGroups } from "./canonical.ts";
import { kindOf, type ParityDialect } from "./dialect.ts";

export const POSTGRES_KINDS = {
  integer: /^(int[248]|oid)$/,
  decimal: /^numeric$/,
  boolean: /^bool$/,
  float: /^float[48]$/,
  text: /^(text|varchar|bpchar|name|citext)$/,
  uuid: /^uuid$/,
  binary: /^(bytea|varbyte)$/,
  date: /^date$/,
  time: /^time$/,
  timestamp: /^timestamp(tz)?$/,
};

const replace = (text: string, pattern: string, by: string) =>
  `regexp_replace(${text}, '${pattern}', ${postgres.text(by)})`;

const { hash, show } = canonical({
  number: ({ sql, kind }) => kind === "boolean" ? `${sql}::int` : kind === "decimal" ? `trim_scale(${sql})` : sql,
  text({ sql, kind, type }) {
    if (kind !== "array") return kind === "json" ? `${sql}::jsonb::text` : `${sql}::text`;
    // to_json would not tell a JSON null from a NULL, and drops bounds that do not start at 1.
    if (/^jsonb?\[/.test(type)) return `${sql}::jsonb[]::text`;
    const bounds = `array_dims(${sql})`;
    return `(CASE WHEN replace(${bounds}, '[1:', '') LIKE '%[%' THEN ${bounds} ELSE '' END || to_json(${sql})::text)`;
  },
  hex: ({ sql }) => `encode(${sql}, 'hex')`,
  time({ sql, type }, digits, facts) {
    const utc = type !== "timestamptz"
      ? sql
      : facts.includes("UTC")
      ? `${sql}::timestamp`
      : `(${sql} AT TIME ZONE 'UTC')`;
    return digits < 6 && type !== "date" ? cutAnyFraction(`${utc}::text`, digits, replace) : utc;
  },
  double: ({ sql, kind }) => `${sql}${kind === "boolean" ? "::int" : ""}::float8`,
  doubleLiteral: (literal) => `${literal}::float8`,
  isNaN: (x) => `${x} = 'NaN'`,
  bits: (x) => `encode(float8send(${x}), 'hex')`,
  whole: (x) => `(${x})::int8::text`,
  byteLength: (text, facts) => `octet_length(${facts.includes("UTF8") ? text : `convert_to(${text}, 'UTF8')`})`,
  concat: (...parts) => `(${parts.join(" || ")})`,
  // format() spells each field once, with no cast to text first. A call takes 100 arguments at most.
  join: (fields) => inGroups(fields, 90, (group) => `format('${group.map(() => "%s")}', ${group.join(", ")})`),
  digest(text, facts) {
    const bytes = `substr(sha256(convert_to(${text}, 'UTF8')), 1, 8)`;
    return facts.includes("bytea casts")
      ? `(${bytes}::int8 >> 4 & ${2n ** 60n - 1n})`
      : `('x' || encode(${bytes}, 'hex'))::bit(60)::int8`;
  },
});

export const parity: ParityDialect = {
  // Compiling a wide row's expression takes longer than running it; and the buckets are few, whatever the planner thinks.
  setup: ["SET LOCAL datestyle = ISO", "SET LOCAL jit = off", "SET LOCAL enable_sort = off"],
  factsQuery: (types) =>
    `SELECT 'enum ' || typname FROM pg_catalog.pg_type WHERE typtype = 'e' AND typname IN (${
      types.map(postgres.text).join(", ")
    })
     UNION ALL SELECT current_setting('server_encoding') UNION ALL SELECT current_setting('timezone')
     UNION ALL SELECT 'bytea casts' WHERE current_setting('server_version_num')::int >= 180000`,
  classify({ type }, facts) {
    if (facts.includes(`enum ${type}`)) return { kind: "text" };
    if (/^jsonb?$/.test(type)) return { kind: "json", form: "jsonb" };
    if (/^int[248]\[\]$/.test(type)) return { kind: "array", form: "integers" };
    // Without a form, a difference in the text proves nothing: 4.5 may be 4.50, and an instant is spelled by zone.
    if (type.endsWith("[]")) {
      return {
        kind: "array",
        form: /numeric|timestamptz|json|bpchar/.test(type) ? undefined : type.replace("varchar", "text"),
        narrowFloats: type === "float4[]",
      };
    }
    return kindOf(type, POSTGRES_KINDS);
  },
  sum: (hash) => `sum(${hash})`,
  hash,
  show: (cell, rendering) => `(${show(cell, rendering)})::text`,
};
