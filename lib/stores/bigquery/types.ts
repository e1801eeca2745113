import * as z from "zod/mini";
import type { RawColumn, Rewrite } from "../../core/sink.ts";
import {
  BINARY,
  BOOLEAN,
  DATE,
  FLOAT64,
  integerType,
  isNested,
  JSON_TYPE,
  OTHER,
  TEXT,
  type Type,
} from "../../core/type.ts";
import { bytesOfBase64, type Leaf, leafWriter } from "../shared/api/cells.ts";
import { instantOfMicros, plainIso } from "../shared/api/iso_times.ts";
import { malformed, parseEnvelope } from "../shared/api/json_scan.ts";
import { strictJson } from "../shared/loose_json.ts";

export interface SchemaField {
  name: string;
  type: string;
  mode?: string;
  fields?: SchemaField[];
  precision?: string;
  scale?: string;
  rangeElementType?: { type: string };
}

export const SchemaField: z.ZodMiniType<SchemaField> = z.object({
  name: z.string(),
  type: z.string(),
  mode: z.optional(z.string()),
  fields: z.optional(z.array(z.lazy(() => SchemaField))),
  precision: z.optional(z.string()),
  scale: z.optional(z.string()),
  rangeElementType: z.optional(z.object({ type: z.string() })),
});

const PLAIN: Record<string, Type> = {
  INTEGER: integerType(64),
  INT64: integerType(64),
  NUMERIC: { kind: "decimal", precision: 38, scale: 9 },
  BIGNUMERIC: { kind: "decimal", precision: 77, scale: 38 },
  FLOAT: FLOAT64,
  FLOAT64,
  BOOL: BOOLEAN,
  BOOLEAN,
  STRING: TEXT,
  BYTES: BINARY,
  JSON: JSON_TYPE,
  DATE,
  TIME: { kind: "time", precision: 6 },
  DATETIME: { kind: "timestamp", precision: 6, zoned: false },
  TIMESTAMP: { kind: "timestamp", precision: 6, zoned: true },
};

const REWRITES: Record<string, Rewrite> = {
  BYTES: bytesOfBase64,
  JSON: strictJson,
  TIME: plainIso,
  DATETIME: plainIso,
  TIMESTAMP: instantOfMicros,
};

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export function bigqueryColumn(field: SchemaField): RawColumn {
  const { name, mode, type: typeName } = field;
  const column = { name, typeName: mode === "REPEATED" ? `ARRAY<${typeName}>` : typeName, type: typeOf(field) };
  if (!isNested(column.type)) return { ...column, ...leafOf(field) };
  const write = writerOf(field);
  return { ...column, rewrite: (cell, quotesJson) => write(parseEnvelope(cell), quotesJson) };
}

function leafOf(field: SchemaField): Leaf {
  const type = typeOf(field);
  if (type.kind === "decimal" && field.precision) return { type, spelling: "trimmed" };
  return { type, rewrite: field.rangeElementType?.type === "TIMESTAMP" ? rangeOfInstants : REWRITES[field.type] };
}

/** `[0, UNBOUNDED)` has its bounds in microseconds. */
function rangeOfInstants(cell: Uint8Array): string {
  return decoder.decode(cell).replace(/-?\d+/g, (micros) => decoder.decode(instantOfMicros(encoder.encode(micros))));
}

function typeOf(field: SchemaField): Type {
  const { mode, fields, precision, scale = "0" } = field;
  if (mode === "REPEATED") return { kind: "list", element: typeOf({ ...field, mode: undefined }) };
  if (fields) return { kind: "struct", fields: fields.map((part) => ({ name: part.name, type: typeOf(part) })) };
  const type = PLAIN[field.type] ?? OTHER;
  return type.kind === "decimal" && precision ? { kind: "decimal", precision: +precision, scale: +scale } : type;
}

type Writer = (value: unknown, quotesJson?: boolean) => string;

/** `[{"v":{"f":[{"v":"7"}]}}]` becomes `[{"name":7}]`. */
function writerOf(field: SchemaField): Writer {
  let write: Writer;
  if (field.mode === "REPEATED") write = listWriter(field);
  else write = field.fields ? recordWriter(field.fields) : scalar(field);
  return (value, quotesJson) => value === null ? "null" : write(value, quotesJson);
}

function listWriter(field: SchemaField): Writer {
  const write = writerOf({ ...field, mode: undefined });
  return (cells, quotesJson) =>
    Array.isArray(cells) ? `[${cells.map((cell) => write(cell?.v, quotesJson))}]` : misfit();
}

function recordWriter(fields: SchemaField[]): Writer {
  const parts = fields.map((field) => ({ key: JSON.stringify(field.name), write: writerOf(field) }));
  return (record, quotesJson) => {
    const cells = (record as { f?: unknown } | undefined)?.f;
    if (!Array.isArray(cells) || cells.length !== parts.length) misfit();
    return `{${parts.map(({ key, write }, i) => `${key}:${write(cells[i]?.v, quotesJson)}`)}}`;
  };
}

function scalar(field: SchemaField): Writer {
  const write = leafWriter(leafOf(field));
  return (text, quotesJson) => typeof text === "string" ? write(text, quotesJson) : misfit();
}

function misfit(): never {
  throw malformed("a record does not fit the schema");
}
