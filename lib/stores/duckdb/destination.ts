import type { Destination, Limits } from "../../core/destination.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { holdsInstants, isNested, plainDecimalSizes, type Type } from "../../core/type.ts";
import { createTableWith } from "../shared/sql_writer.ts";
import { duckdb } from "./dialect.ts";
import { strictTexts } from "./file_text.ts";
import { enumLabel, nestedLiteral } from "./literals.ts";
import { DuckDbWriter, hasUnion } from "./writer.ts";

const MOST_DIGITS = 38;
const INTEGERS = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"];
/** As far as 32 bits of days, and 64 bits of microseconds and of nanoseconds, reach. Each starts with a whole day. */
const DATES: [number, number] = [-2_147_483_646 * DAY_SECONDS, 2_147_483_646 * DAY_SECONDS];
const MICROSECONDS: [number, number] = [-106_751_991 * DAY_SECONDS, 9_223_372_036_854];
const NANOSECONDS: [number, number] = [-106_751 * DAY_SECONDS, 9_223_372_036];

export const destination: Destination = {
  // A table cannot have a struct whose fields have no names.
  typeFor: ({ type, typeName, native }) =>
    native && !hasTuple(type) && typeName !== '"NULL"' ? typeName : nearestType(type),
  createTable: createTableWith(duckdb),
  limitsOf: ({ type, typeName }) => ({
    ...limitsOf(type),
    spell: isNested(type) ? nestedLiteral(type, limitsOf) : enumLabel(typeName),
  }),
  strictTexts: () => strictTexts,

  // The text of an instant may lack the seconds of its offset, and that of a union does not say which member it is.
  ownText(sql, { type, typeName }) {
    if (hasUnion(typeName)) return `to_json(${sql})::VARCHAR`;
    return type.kind === "json" || isNested(type) && !holdsInstants(type) ? `${sql}::VARCHAR` : undefined;
  },

  writer: (link) => new DuckDbWriter(link),
};

function limitsOf(type: Type): Limits {
  return {
    nan: type.kind === "float",
    infinity: type.kind !== "decimal",
    span: type.kind !== "timestamp" ? DATES : type.precision > 6 ? NANOSECONDS : MICROSECONDS,
    utcSuffix: "+00",
  };
}

function hasTuple(type: Type): boolean {
  if (type.kind === "list") return hasTuple(type.element);
  if (type.kind === "map") return hasTuple(type.key) || hasTuple(type.value);
  return type.kind === "struct" && type.fields.some((field) => !field.name || hasTuple(field.type));
}

function nearestType(type: Type): string {
  switch (type.kind) {
    case "boolean":
    case "uuid":
    case "date":
    case "json":
      return type.kind.toUpperCase();
    case "integer": {
      const name = INTEGERS.find((_, i) => type.bits <= 8 << i);
      return name ? (type.signed ? "" : "U") + name : "BIGNUM";
    }
    case "decimal":
      return decimalType(type.precision, type.scale);
    case "float":
      return type.bits < 64 ? "FLOAT" : "DOUBLE";
    case "binary":
      return "BLOB";
    case "time":
    case "timestamp":
      if (type.kind === "timestamp" && type.zoned) return "TIMESTAMPTZ";
      return type.kind.toUpperCase() + (type.precision > 6 ? "_NS" : "");
    case "list":
      return `${nearestType(type.element)}[]`;
    case "map":
      return `MAP(${nearestType(type.key)}, ${nearestType(type.value)})`;
    case "struct": {
      const names = new Set(type.fields.map(({ name }) => name?.toLowerCase()));
      if (!names.size || names.size < type.fields.length || type.fields.some(({ name }) => !name)) return "JSON";
      return `STRUCT(${type.fields.map(({ name, type }) => `${duckdb.name(name!)} ${nearestType(type)}`).join(", ")})`;
    }
    default:
      return "VARCHAR";
  }
}

function decimalType(precision?: number, scale?: number): string {
  if (!precision || scale === undefined) return `DECIMAL(${MOST_DIGITS}, 18)`;
  const { digits, places } = plainDecimalSizes(precision, scale);
  return digits > MOST_DIGITS ? "VARCHAR" : `DECIMAL(${digits}, ${places})`;
}
