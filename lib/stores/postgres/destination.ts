import type { Ask } from "../../core/catalog.ts";
import type { Destination, NewColumn } from "../../core/destination.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { innermostElement, isNested, type Type } from "../../core/type.ts";
import { createTableWith } from "../shared/sql_writer.ts";
import { ownBinary } from "./binary_copy.ts";
import { oidOf } from "./catalog.ts";
import { postgres } from "./dialect.ts";
import { ownValueOf, strictTexts } from "./file_text.ts";
import { nestedLiteral } from "./nested_literal.ts";
import { PostgresWriter } from "./writer.ts";

/** From 4714-11-24 BC, to the ends of the years 5874897 and 294276. */
const FIRST_MOMENT = -2_440_588 * DAY_SECONDS;
const DATES: [number, number] = [FIRST_MOMENT, 2_145_042_905 * DAY_SECONDS];
const TIMESTAMPS: [number, number] = [FIRST_MOMENT, 106_762_940 * DAY_SECONDS - 1];
const LONGEST_VARCHAR = 10_485_760;

export const destination: Destination = {
  typeFor: async (column, ask) => column.native && await ownType(column, ask) || nearestType(column.type),
  createTable: createTableWith(postgres),

  limitsOf({ type, typeName }) {
    return {
      nan: true,
      infinity: !(type.kind === "decimal" && type.precision),
      span: type.kind === "date" ? DATES : TIMESTAMPS,
      refusesNul: true,
      utcSuffix: "+00",
      ownValue: ownValueOf(type),
      dropsRepeatedKeys: typeName === "jsonb",
      spell: isNested(type) ? (json) => nestedLiteral(json, type) : undefined,
    };
  },
  strictTexts,

  // JSON would lose an array's bounds, and tells no JSON null from a NULL.
  ownText: (sql, { type, spelling }) => isNested(type) || spelling === "json" ? `${sql}::text` : undefined,

  ownBinary,

  // A standby or a clone has the same system id, but not the same moment of starting.
  identityQuery: (table) =>
    `SELECT extract(epoch FROM pg_postmaster_start_time()), current_database(),
       ${oidOf(table)}::oid`,

  writer: (link) => new PostgresWriter(link),
};

/** The source's own type, where the nearest would lose something and this server has it. */
async function ownType({ type, typeName, declared }: NewColumn, ask: Ask): Promise<string | undefined> {
  if (declared && await knownAs(declared, ask)) return declared;
  const element = innermostElement(type);
  const name = typeName.replace(/\[\]$/, "");
  const hasSizes = /^(numeric|varchar|bpchar|time|timestamp|timestamptz)$/.test(name);
  if (hasSizes) return nearestType(element) + (type.kind === "list" ? "[]" : "");
  if (/^(record|void|unknown)$/.test(name)) return undefined;
  // A bare `bit` has one bit.
  const quoted = postgres.name(name === "bit" ? "varbit" : name) + typeName.slice(name.length);
  return await knownAs(quoted, ask);
}

async function knownAs(type: string, ask: Ask): Promise<string | undefined> {
  const [[found]] = await ask(`SELECT pg_catalog.format_type(pg_catalog.to_regtype(${postgres.text(type)}), NULL)`);
  return found ?? undefined;
}

function nearestType(type: Type): string {
  switch (type.kind) {
    case "boolean":
    case "uuid":
    case "date":
      return type.kind;
    case "integer": {
      const bits = type.bits + Number(!type.signed);
      if (bits <= 64) return bits <= 16 ? "smallint" : bits <= 32 ? "integer" : "bigint";
      return bits === Infinity ? "numeric" : `numeric(${Math.ceil(type.bits * Math.log10(2))})`;
    }
    case "decimal":
      return type.precision && type.scale !== undefined ? `numeric(${type.precision}, ${type.scale})` : "numeric";
    case "float":
      return type.bits < 64 ? "real" : "double precision";
    case "text":
      return type.length && type.length <= LONGEST_VARCHAR ? `varchar(${type.length})` : "text";
    case "binary":
      return "bytea";
    case "time":
    case "timestamp": {
      const name = type.kind === "timestamp" && type.zoned ? "timestamptz" : type.kind;
      return type.precision < 6 ? `${name}(${type.precision})` : name;
    }
    case "list":
      return isNested(type.element) || /json|other|timestamp/.test(type.element.kind)
        ? "jsonb"
        : `${nearestType(type.element)}[]`;
    case "json":
    case "struct":
    case "map":
      return "jsonb";
    default:
      return "text";
  }
}
