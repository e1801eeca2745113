// Arrays and rows leave the server as JSON.
import { Buffer, isUtf8 } from "node:buffer";
import { CellKind, cellKindOf } from "../../core/cell_kind.ts";
import type { RawColumn } from "../../core/sink.ts";
import { type Column, leavesOf, type Type } from "../../core/type.ts";
import { postgres } from "./dialect.ts";

/** How an array that does not start at 1 begins, wherever it is in a value's text. */
export const BOUNDS = "[[]-?[0-9]+:-?[0-9]+[]]=";

/** The statement with its nested columns as JSON. A CTE can hold a write with RETURNING; a subquery cannot. */
export function withNestedAsJson(sql: string, columns: Column[], quotesJson?: boolean): string {
  const names = columns.map((_, i) => `c${i}`);
  const list = columns.map((column, i) => column.spelling === "json" ? asJson(`c${i}`, column, quotesJson) : `c${i}`);
  return `WITH sqlstep_rows(${names.join(", ")}) AS (${sql}\n) SELECT ${list.join(", ")} ` +
    // The OFFSET keeps the server from working a column out once for each mention of it.
    "FROM (SELECT * FROM sqlstep_rows OFFSET 0) sqlstep_once";
}

/** JSON has no bounds, so a value that holds an array which does not start at 1 stays the server's text. */
function asJson(column: string, { type, typeName }: Column, quotesJson?: boolean): string {
  const isOnlyArray = typeName.endsWith("[]") && !(type.kind === "list" && mayHoldArray(type.element));
  const hasBounds = isOnlyArray
    ? `replace(array_dims(${column}), '[1:', '') LIKE '%[%'`
    : `${column}::text LIKE '%]=%' AND ${column}::text ~ '${BOUNDS}'`;
  const json = quotesJson ? withJsonQuoted(column, type) : toJson(column);
  return `CASE WHEN ${hasBounds} THEN ${toJson(`${column}::text`)} ELSE ${json} END`;
}

function mayHoldArray(type: Type): boolean {
  if (type.kind === "struct") return type.fields.some((field) => mayHoldArray(field.type));
  return type.kind === "list" || type.kind === "other" && !!type.hasUntypedParts;
}

function toJson(value: string): string {
  return `pg_catalog.to_json(${value})`;
}

/** Like `toJson`, but JSON inside the value becomes a string. An array of more dimensions stays the server's text. */
function withJsonQuoted(value: string, type: Type, depth = 0): string {
  if (!leavesOf(type).some(({ kind }) => kind === "json")) return toJson(value);
  if (type.kind === "struct") {
    const fields = type.fields.map((field) => {
      const name = postgres.name(field.name!);
      return `${withJsonQuoted(`(${value}).${name}`, field.type, depth)} AS ${name}`;
    });
    // IS NULL would also hold for a row whose fields are all NULL.
    return `CASE WHEN pg_catalog.num_nulls(${value}) = 0 ` +
      `THEN (SELECT ${toJson("r.*")} FROM (SELECT ${fields.join(", ")}) r) END`;
  }
  if (type.kind !== "list") return toJson(`${value}::text`);
  if (type.element.kind === "json") return toJson(`${value}::text[]`);
  const [index, element] = [`i${depth}`, `(${value})[i${depth}]`];
  const elements = `ARRAY(SELECT ${withJsonQuoted(element, type.element, depth + 1)} ` +
    `FROM pg_catalog.generate_subscripts(${value}, 1) ${index} ORDER BY ${index})`;
  return `CASE WHEN pg_catalog.array_ndims(${value}) > 1 THEN ${toJson(`${value}::text`)} ` +
    `WHEN ${value} IS NOT NULL THEN ${toJson(elements)} END`;
}

/** For a database that holds plain bytes: a string in JSON that is not UTF-8 is written as binary, as text is. */
export function withJsonChecked(column: Column): RawColumn {
  if (cellKindOf(column) !== CellKind.json) return column;
  return { ...column, rewrite: (cell) => isUtf8(cell) ? cell : withBinaryStrings(cell) };
}

/** In Latin-1 each byte is one character, so patterns can work on bytes. */
const asLatin1 = (content: Uint8Array | string) => Buffer.from(content).toString("latin1");
const fromLatin1 = (text: string) => Buffer.from(text, "latin1");

function withBinaryStrings(json: Uint8Array): Uint8Array {
  return fromLatin1(
    asLatin1(json).replace(/"([^"\\]*(?:\\.[^"\\]*)*)"/g, (string, content: string) => {
      if (isUtf8(fromLatin1(content))) return string;
      const unescaped = content.replace(/(?:\\u.{4}|\\.)+/g, (escapes) => asLatin1(JSON.parse(`"${escapes}"`)));
      return JSON.stringify(`\\x${fromLatin1(unescaped).toString("hex")}`);
    }),
  );
}

/** For a column that comes as a JSON string with no escapes. */
export function unquoted(column: Column): RawColumn {
  return { ...column, rewrite: (cell) => cell.subarray(1, -1) };
}
