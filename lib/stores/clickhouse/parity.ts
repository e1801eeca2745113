import { type Cell, INTEGER_LISTS, isIntegerList, type ParityDialect } from "../../core/parity.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { isNested } from "../../core/type.ts";
import { canonical, cutAnyFraction, withCommas, withoutNeedlessDecimals, ZERO_BITS } from "../shared/canonical.ts";
import { literalColumn, type LiteralStyle } from "../shared/nested.ts";
import { calendarOf } from "./calendar.ts";
import { textInUtc } from "./day_zero.ts";
import { clickhouse } from "./dialect.ts";
import { enumMembers, literalStyle } from "./types.ts";

const TIMES = /^Array\((Nullable\()?DateTime/;

function bare(typeName: string): string {
  const inner = /^(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)$/s.exec(typeName)?.[1];
  return inner ? bare(inner) : typeName;
}

const replace = (text: string, pattern: string, by: string) =>
  `replaceRegexpOne(${text}, '${pattern}', ${clickhouse.text(by)})`;

/** Version 18 overruns a buffer, and may crash, when it spells more than 20 digits before a point. */
function inTwoHalves(sql: string): string {
  const unit = `toDecimal128('${10n ** 19n}', 0)`;
  const high = `toDecimal128(${sql} / ${unit}, 0)`;
  const low = `(${sql} - ${high} * ${unit})`;
  const padded = replace(`concat('${"0".repeat(19)}', replaceOne(toString(${low}), '-', ''))`, "^0*([0-9]{19})", "\\1");
  return `if(toString(${high}) = '0', toString(${low}), concat(toString(${high}), ${padded}))`;
}

/** A column can hold days that the server spells as the last that it knows, or as its first. Those go as stored. */
function withinCalendar(text: string, { sql, kind, typeName }: Cell, version: string): string {
  const { first, last } = calendarOf(version);
  if (kind === "time" || first < 0 && !/32|64/.test(typeName)) return text;
  const unit = kind === "date" ? 1 : DAY_SECONDS;
  const stored = `concat(${clickhouse.text(`!${bare(typeName).split(/[,)]/)[0]}:`)}, hex(reinterpretAsString(${sql})))`;
  // An old server refuses a constant condition that may be NULL.
  const within = `toInt64(assumeNotNull(${sql})) BETWEEN ${first * unit} AND ${(last + 1) * unit - 1}`;
  return `if(${within}, ${text}, ${stored})`;
}

/** A value's own text. A time is spelled in its column's zone, so it is moved to UTC first. */
function literal({ sql, type, typeName }: Cell): string {
  if (!isNested(type)) return `toString(${sql})`;
  const name = bare(typeName);
  if (TIMES.test(name)) return `toString(arrayMap(at -> toString(at, 'UTC'), ${sql}))`;
  const inUtc = name.replace(
    /(`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*')|\bDateTime(?:64\((\d)[^)]*\)|\([^)]*\)|(?=[,)]))/g,
    (_, quoted, digits) => quoted ?? (digits ? `DateTime64(${digits}, 'UTC')` : "DateTime('UTC')"),
  );
  return `toString(${inUtc === name ? sql : `CAST(${sql}, ${clickhouse.text(inUtc)})`})`;
}

/** These hold values of several types, and spell NULL as text. Against another such column, the type counts. */
function mixedText({ sql, typeName, partner }: Cell): string | undefined {
  const family = /^(Variant|Dynamic)\b/.exec(typeName)?.[1].toLowerCase();
  if (!family) return undefined;
  const type = partner?.kind === "other" ? `concat('::', toString(${family}Type(${sql})))` : "''";
  return `if(isNull(${sql}), NULL, concat(toString(${sql}), ${type}))`;
}

/** Unlike the JSON of a file, this keeps bytes that are not UTF-8 apart from text that looks like their hex. */
const EXACT_LITERALS: LiteralStyle = {
  ...literalStyle(),
  spellingOf(type) {
    if (type.kind === "text" && type.mayBeBinary) return { spelling: "binary" };
    if (type.kind === "json" || type.kind === "boolean") return { spelling: "text" };
    if (type.kind !== "date" && type.kind !== "timestamp") return undefined;
    return { rewrite: (cell) => new TextDecoder().decode(cell).replace("0000-00-00", "1970-01-01") };
  },
};

export const parity: ParityDialect = {
  factsQuery: () => "SELECT version()",
  refuses: ({ typeName }) => /^(Object|Nothing)/.test(bare(typeName)),
  formOf: ({ type, typeName }) => isIntegerList(type) ? INTEGER_LISTS : `clickhouse ${bare(typeName)}`,
  nestedSource: (cell) => ({
    sql: literal(cell),
    type: cell.type,
    rewrite: literalColumn("", cell.typeName, cell.type, EXACT_LITERALS).rewrite,
  }),
  // A sum of integers would wrap at 64 bits.
  sum: (hash) => `sum(toDecimal128(${hash}, 0))`,
  ...canonical({
    number({ sql, kind, type }, facts) {
      const { precision = 0, scale = 0 } = type.kind === "decimal" ? type : {};
      const risky = precision - scale > 19 && parseInt(facts[0]) < 20;
      const text = risky ? inTwoHalves(sql) : `toString(${kind === "boolean" ? `toUInt8(${sql})` : sql})`;
      return kind === "decimal" ? withoutNeedlessDecimals(text, replace) : text;
    },
    text(cell) {
      const { sql, type, typeName, kind, partner } = cell;
      // Against a partner that may be any bytes, a last zero may be data. One of the same width pads alike.
      if (
        type.kind === "text" && type.padded && partner?.kind === "text" && partner.mayBeBinary &&
        partner.length !== type.length
      ) {
        return `unhex(hex(${sql}))`;
      }
      if (typeName.startsWith("Nullable(Enum")) {
        // An old server's toString() tries to name the number that lies under a NULL.
        const members = enumMembers(typeName);
        const numbers = members.map(({ number }) => `toInt16(${number})`);
        const names = members.map(({ quoted }) => quoted);
        return `if(isNull(${sql}), NULL, transform(toInt16(${sql}), [${numbers}], [${names}], ''))`;
      }
      // toString() drops a FixedString's padding.
      const text = mixedText(cell) ?? literal(cell);
      return kind === "array" && !/String|Enum|JSON/.test(typeName) ? `replaceAll(${text}, 'NULL', 'null')` : text;
    },
    hex: ({ sql }) => `lower(hex(${sql}))`,
    time(cell, digits, [version]) {
      const { sql, typeName, kind } = cell;
      const text = textInUtc(sql, kind === "timestamp");
      return withinCalendar(/64/.test(typeName) ? cutAnyFraction(text, digits, replace) : text, cell, version);
    },
    later({ sql, type, kind }, nanoseconds) {
      // A column that has no digit to round away may be of a type that takes no fraction.
      if (!("precision" in type) || 10 ** (9 - type.precision!) > nanoseconds) return sql;
      const add = (sign: string) =>
        type.precision! > 6
          ? `addNanoseconds(${sql}, ${sign}${nanoseconds})`
          : `addMicroseconds(${sql}, ${sign}${nanoseconds / 1000})`;
      return kind === "time" ? `if(startsWith(toString(${sql}), '-'), ${add("-")}, ${add("")})` : add("");
    },
    double: ({ sql }) => `toFloat64(${sql})`,
    isNaN: (x) => `isNaN(${x})`,
    bits: (x) => `substring(concat(${ZERO_BITS}, lower(hex(reinterpretAsUInt64(reinterpretAsString(${x}))))), -16)`,
    whole: (x) => `toString(toInt64(${x}))`,
    byteLength: (text) => `toString(length(${text}))`,
    concat: (...parts) => `concat(${parts.join(", ")})`,
    join: (fields) => `concat('', ${withCommas(fields.map(({ sql }) => `ifNull(${sql}, '')`)).join(", ")})`,
    digest: (text) => `bitShiftRight(reinterpretAsUInt64(reverse(substring(SHA256(${text}), 1, 8))), 4)`,
  }),
};
