import { type Cell, INTEGER_LISTS, type NestedSource, type ParityDialect, type Rendering } from "../../core/parity.ts";
import { type Column, isNested, leavesOf, mapLeaves, TEXT } from "../../core/type.ts";
import { canonical, cutAnyFraction, type Field, goesBehindLength, withCommas } from "../shared/canonical.ts";
import { postgres } from "./dialect.ts";
import { BOUNDS } from "./nested_json.ts";

const replace = (text: string, pattern: string, by: string) =>
  `regexp_replace(${text}, '${pattern}', ${postgres.text(by)})`;

/** How many colons JSON text has, written out or as escapes. */
function colons(json: string): string {
  const plain = `replace(${json}, ${postgres.text("\\\\")}, '')`;
  const unescaped = `replace(lower(${plain} COLLATE "C"), ${postgres.text("\\u003a")}, ':')`;
  return `cardinality(string_to_array(${unescaped}, ':'))`;
}

/** A NUL, half a surrogate pair, and a number too long for numeric. */
const BEYOND_JSONB = [
  String.raw`\\u0000`,
  String.raw`\\ud[89ab]..(?!\\ud[c-f])`,
  String.raw`(?<!\\ud[89ab]..)\\ud[c-f]`,
  String.raw`(^|[,:\s[])-?[0-9.]+e[+-]?[0-9]{5}`,
].join("|");

/** A plain pattern first, since one that looks around is slow. */
function isBeyondJsonb(json: string): string {
  const text = `${json} COLLATE "C"`;
  return `${text} ~* ${postgres.text(String.raw`\\u(0000|d)|e[+-]?[0-9]{5}`)} AND ` +
    `replace(${text}, ${postgres.text("\\\\")}, '_') ~* ${postgres.text(BEYOND_JSONB)}`;
}

/**
 * jsonb puts keys in order, but keeps only the last of a repeated one. JSON that would lose a key, or that jsonb
 * refuses, goes as written.
 */
function jsonText(sql: string, typeName: string): string {
  const normal = `${sql}::${typeName.replace(/^json\b/, "jsonb")}`;
  if (typeName.startsWith("jsonb")) return `${normal}::text`;
  const text = (json: string) => typeName === "json" ? `${json}::text` : `array_to_string(${json}, ' ')`;
  return `(CASE WHEN ${isBeyondJsonb(text(sql))} THEN ${sql}::text ` +
    `WHEN ${colons(text(sql))} = ${colons(text(normal))} THEN ${normal}::text ELSE ${sql}::text END)`;
}

/** What the type's output function gives. A cast to text may differ: it adds a mask to an address. */
function ownText(sql: string): string {
  return `(CASE WHEN num_nulls(${sql}) = 0 THEN concat(${sql}) END)`;
}

/** to_json drops bounds that do not start at 1, so those go before it. */
function arrayText(sql: string): string {
  const bounds = `array_dims(${sql})`;
  return `(CASE WHEN replace(${bounds}, '[1:', '') LIKE '%[%' THEN ${bounds} ELSE '' END || to_json(${sql})::text)`;
}

function nestedSource({ sql, type }: Cell): NestedSource {
  if (type.kind === "list" && !isNested(type.element) && type.element.kind !== "other") {
    return { sql: arrayText(type.element.kind === "json" ? `${sql}::text[]` : sql), type };
  }
  // Inside a row, to_json also drops bounds, and makes one thing of a JSON null and a NULL. Such a row goes as text.
  const mayHoldJson = leavesOf(type).some(({ kind }) => kind === "json" || kind === "other");
  const wholeNull = String.raw`[({,](["\\]+\s*)?null\s*["\\]*[)},]`;
  const lost = postgres.text(mayHoldJson ? `${BOUNDS}|${wholeNull}` : BOUNDS);
  return {
    sql: `(CASE WHEN ${sql}::text ~ ${lost} THEN ${sql}::text ELSE to_json(${sql})::text END)`,
    type: mapLeaves(type, (leaf) => leaf.kind === "json" ? { kind: "dynamic" } : leaf),
  };
}

/** A call takes 100 arguments at most. */
const FIELDS_A_CALL = 50;

/** These functions spell each field once, with no cast to text first. The quicker one would skip a NULL's comma. */
function join(fields: Field[]): string {
  const calls = [];
  for (let from = 0; from < fields.length; from += FIELDS_A_CALL) {
    const some = fields.slice(from, from + FIELDS_A_CALL);
    const [texts, columns] = [some.map(({ sql }) => sql), new Set(some.map(({ cell }) => cell.sql))];
    calls.push(
      `CASE WHEN num_nulls(${[...columns].join(", ")}) = 0 THEN concat_ws(',', ${texts.join(", ")}) ` +
        `ELSE concat(${withCommas(texts).join(", ")}) END`,
    );
  }
  return calls.length > 1 ? `concat_ws(',', ${calls.join(", ")})` : calls[0];
}

/** textsend gives the client's encoding, and does not check the text again. */
function sha256(text: string, facts: string[]): string {
  const isUtf8 = facts.includes("UTF8") && facts.includes("client UTF8");
  return `sha256(${isUtf8 ? `textsend(${text})` : `convert_to(${text}, 'UTF8')`})`;
}

/** The server works an expression out each time that it is written, unless it is behind an OFFSET. */
function checksumQuery(cells: Cell[], rendering: Rendering, from: string): string {
  const isCostly = ({ as, typeName }: Cell) => goesBehindLength(as) && !/^(text|varchar|uuid)$/.test(typeName);
  if (cells.some(isCostly)) {
    const list = cells.map((cell, i) => `${isCostly(cell) ? show(cell, rendering) : cell.sql} AS sqlstep_${i}`);
    const spelled = cells.map((cell, i): Cell => {
      const sql = `sqlstep_${i}`;
      return isCostly(cell) ? { sql, type: TEXT, typeName: "text", kind: "text", as: "text" } : { ...cell, sql };
    });
    return checksumQuery(spelled, rendering, `FROM (SELECT ${list.join(", ")} ${from} OFFSET 0) sqlstep_cells`);
  }
  if (rendering.facts.includes("bytea casts")) return `SELECT count(*), sum(${hash(cells, rendering)}) ${from}`;
  // To sum each byte by itself is quicker than to make a number of them by way of their hex.
  const bytes = [52n, 44n, 36n, 28n, 20n, 12n, 4n]
    .map((shift, i) => `sum(get_byte(digest, ${i}))::numeric * ${1n << shift}`);
  return `SELECT count(*), ${bytes.join(" + ")} + sum(get_byte(digest, 7) >> 4) ` +
    `FROM (SELECT ${sha256(rowText(cells, rendering), rendering.facts)} AS digest ${from} OFFSET 0) sqlstep_digests`;
}

const lossyEncoding = (facts: string[]) => facts.find((fact) => fact.startsWith("EUC_"));

const { hash, show, mark, rowText } = canonical({
  number: ({ sql, kind }) => kind === "boolean" ? `${sql}::int` : kind === "decimal" ? `trim_scale(${sql})` : sql,
  text({ sql, kind, typeName }, facts) {
    if (kind === "other") return ownText(sql);
    // to_json would not tell a JSON null from a NULL.
    if (/^jsonb?(\[|$)/.test(typeName)) return jsonText(sql, typeName);
    if (kind === "uuid") return sql;
    if (kind !== "array") return `${sql}::text`;
    // A row or a domain may have a JSON null or such bounds inside it too.
    return facts.includes(`wraps ${typeName}`)
      ? `(CASE WHEN ${sql}::text ~ 'null|${BOUNDS}' THEN ${sql}::text ELSE ${arrayText(sql)} END)`
      : arrayText(sql);
  },
  lower: (text) => `lower(${text} COLLATE "C")`,
  hex: ({ sql }) => `encode(${sql}, 'hex')`,
  time({ sql, typeName }, digits, facts) {
    let utc = sql;
    if (typeName === "timestamptz") utc = facts.includes("UTC") ? `${sql}::timestamp` : `(${sql} AT TIME ZONE 'UTC')`;
    return digits < 6 && typeName !== "date" ? cutAnyFraction(`${utc}::text`, digits, replace) : utc;
  },
  later: ({ sql }, nanoseconds) => `(${sql} + INTERVAL '${nanoseconds / 1000} microseconds')`,
  double: ({ sql, kind }) => `${sql}${kind === "boolean" ? "::int" : ""}::float8`,
  doubleLiteral: (literal) => `${literal}::float8`,
  isNaN: (x) => `${x} = 'NaN'`,
  bits: (x) => `encode(float8send(${x}), 'hex')`,
  whole: (x) => `(${x})::int8::text`,
  byteLength(text, facts) {
    if (facts.includes("UTF8")) return `octet_length(${text})`;
    const utf8 = `convert_to(${text}, 'UTF8')`;
    // These encodings have two codes for some characters.
    const encoding = lossyEncoding(facts);
    if (!encoding) return `octet_length(${utf8})`;
    const stored = `convert_to(${text}, '${encoding}')`;
    return `CASE WHEN convert(${utf8}, 'UTF8', '${encoding}') = ${stored} THEN octet_length(${utf8})::text ` +
      `ELSE '!${encoding}:' || encode(${stored}, 'hex') END`;
  },
  isLossy: (_, facts) => !!lossyEncoding(facts),
  concat: (...parts) => `(${parts.join(" || ")})`,
  join,
  digest(text, facts) {
    const bytes = `substr(${sha256(text, facts)}, 1, 8)`;
    return facts.includes("bytea casts")
      ? `(${bytes}::int8 >> 4 & ${2n ** 60n - 1n})`
      : `('x' || encode(${bytes}, 'hex'))::bit(60)::int8`;
  },
});

function factsQuery(columns: Column[]): string {
  const names = new Set(columns.map(({ typeName }) => postgres.text(typeName.replace(/\[\]$/, ""))));
  const query = `WITH used AS (SELECT typname, typtype FROM pg_catalog.pg_type WHERE typname IN (${
    [...names].join(", ")
  }))
    SELECT 'wraps ' || typname || '[]' FROM used WHERE typtype IN ('c', 'd') OR typname = 'record'
    UNION ALL SELECT current_setting('server_encoding') UNION ALL SELECT current_setting('timezone')
    UNION ALL SELECT 'client ' || current_setting('client_encoding')
    UNION ALL SELECT 'bytea casts' WHERE current_setting('server_version_num')::int >= 180000`;
  if (!columns.some(({ typeName }) => typeName === "interval")) return query;
  // Two servers may be set to spell one interval differently.
  return `${query} UNION ALL SELECT set_config('intervalstyle', 'postgres', true)`;
}

export const parity: ParityDialect = {
  // Compiling a wide row's expression takes longer than running it; and the buckets are few, whatever the planner thinks.
  setup: ["SET LOCAL datestyle = ISO", "SET LOCAL jit = off", "SET LOCAL enable_sort = off"],
  factsQuery,
  formOf: ({ typeName }) =>
    /^int[248]\[\]$/.test(typeName) ? INTEGER_LISTS : `postgres ${typeName.replace("varchar", "text")}`,
  // It counts from this year, and rounds a half away from there.
  tiesDownBefore: 2000,
  nestedSource,
  checksumQuery,
  mark,
  sum: (hash) => `sum(${hash})`,
  hash,
  show: (cell, rendering) => `(${show(cell, rendering)})::text`,
};
