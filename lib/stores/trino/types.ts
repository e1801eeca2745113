// How Trino spells its types in JSON: decimals and JSON as strings, binary as base64, a row as a list of its fields.
import * as z from "zod/mini";
import type { RawColumn } from "../../core/sink.ts";
import {
  BINARY,
  BOOLEAN,
  DATE,
  FLOAT32,
  FLOAT64,
  integerType,
  isNested,
  JSON_TYPE,
  mapLeaves,
  OTHER,
  TEXT,
  type Type,
  UUID,
} from "../../core/type.ts";
import { bytesOfBase64 } from "../shared/api/cells.ts";
import { parseCell } from "../shared/api/json_scan.ts";

interface Signature {
  rawType: string;
  /** A length, an element's type, or a row's field. */
  arguments: { value: Signature & { fieldName?: { name: string }; typeSignature?: Signature } }[];
}

export const TrinoColumn = z.object({
  name: z.string(),
  type: z.string(),
  typeSignature: z.custom<Signature>((value) => typeof (value as Signature)?.rawType === "string"),
});

const PLAIN: Record<string, Type> = {
  boolean: BOOLEAN,
  tinyint: integerType(8),
  smallint: integerType(16),
  integer: integerType(32),
  bigint: integerType(64),
  real: FLOAT32,
  double: FLOAT64,
  varbinary: BINARY,
  json: JSON_TYPE,
  uuid: UUID,
  date: DATE,
};
/** The length of a VARCHAR that declares none. */
const UNBOUNDED = 2 ** 31 - 1;

export function trinoColumn({ name, type: typeName, typeSignature }: z.infer<typeof TrinoColumn>): RawColumn {
  const column = { name, typeName, type: typeOf(typeSignature) };
  if (column.type.kind === "binary") return { ...column, rewrite: bytesOfBase64 };
  if (!isNested(column.type)) return column;
  const quoted = mapLeaves(column.type, (leaf) => leaf.kind === "json" ? TEXT : leaf);
  return { ...column, rewrite: (cell, quotesJson) => nested(quotesJson ? quoted : column.type, parseCell(cell)) };
}

function typeOf({ rawType, arguments: parts = [] }: Signature): Type {
  const [size, scale] = parts.map(({ value }) => Number(value));
  switch (rawType) {
    case "decimal":
      return { kind: "decimal", precision: size, scale };
    case "char":
    case "varchar":
      return { kind: "text", length: size < UNBOUNDED ? size : undefined, padded: rawType === "char" };
    case "time":
      return { kind: "time", precision: size ?? 3 };
    case "timestamp":
    case "timestamp with time zone":
      return { kind: "timestamp", precision: size ?? 3, zoned: rawType !== "timestamp" };
    case "array":
      return { kind: "list", element: typeOf(parts[0].value) };
    case "map":
      return { kind: "map", key: typeOf(parts[0].value), value: typeOf(parts[1].value) };
    case "row": {
      const names = parts.map(({ value }) => value.fieldName?.name);
      const named = !names.includes(undefined) && new Set(names).size === names.length;
      const fields = parts.map(({ value }, i) => ({
        name: named ? names[i] : undefined,
        type: typeOf(value.typeSignature ?? value),
      }));
      return { kind: "struct", fields };
    }
    default:
      return PLAIN[rawType] ?? OTHER;
  }
}

/** A value inside an array, map or row, spelled as it would be in a column of its own. */
function nested(type: Type, value: unknown): string {
  if (value === null) return "null";
  if (type.kind === "decimal" || type.kind === "json") return value as string;
  if (type.kind === "binary") return `"\\\\x${bytesOfBase64(value as string).toHex()}"`;
  if (type.kind === "list") return `[${(value as unknown[]).map((item) => nested(type.element, item))}]`;
  if (type.kind === "map") {
    const key = (text: string) => type.key.kind === "binary" ? nested(type.key, text) : JSON.stringify(text);
    return `{${Object.entries(value as object).map(([name, item]) => `${key(name)}:${nested(type.value, item)}`)}}`;
  }
  if (type.kind !== "struct" || !Array.isArray(value)) return JSON.stringify(value);
  const fields = type.fields.map((field, i) => nested(field.type, value[i]));
  if (type.fields[0].name === undefined) return `[${fields}]`;
  return `{${fields.map((field, i) => `${JSON.stringify(type.fields[i].name)}:${field}`)}}`;
}
