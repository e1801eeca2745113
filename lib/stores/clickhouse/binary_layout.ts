// How a column of any type lies in RowBinary. Arrays, tuples and maps are read from JSON.
import { ByteBuffer, Memory } from "../../core/byte_buffer.ts";
import { BRACE, BRACKET, JsonCursor, type Token, wrongShape } from "../../files/json/cursor.ts";
import { Misfit, textOf } from "../../files/values/misfit.ts";
import { typeArguments } from "../shared/type_names.ts";
import { type Put, putByte, putLength, scalarPut, textPut } from "./binary_scalars.ts";
import type { Calendar } from "./calendar.ts";
import { clickhouse } from "./dialect.ts";
import { familyOf, fieldOf } from "./types.ts";

export interface Layout {
  put: Put;
  /** Each value starts with a byte that says whether it is NULL. */
  nullable?: boolean;
  /** `put` takes JSON. */
  takesJson?: boolean;
  /** The type that is sent. */
  sentAs: string;
  /** Some of it is sent as text, which the server must cast. */
  needsCast?: boolean;
}

export function layoutOf(typeName: string, calendar: Calendar): Layout {
  const { name, inner } = familyOf(typeName);
  const parts = typeArguments(inner, clickhouse.syntax).filter(Boolean);
  const layoutOfPart = (part: string) => layoutOf(part, calendar);
  switch (name) {
    case "LowCardinality":
    case "SimpleAggregateFunction":
      return layoutOfPart(parts.at(-1)!);
    case "Nullable":
      return nullable(layoutOfPart(inner));
    case "Nested":
      return layoutOfPart(`Array(Tuple(${inner}))`);
    case "Array": {
      const element = layoutOfPart(parts[0]);
      return nested(name, [element], entriesPut(undefined, element));
    }
    case "Map": {
      const [key, value] = parts.map(layoutOfPart);
      return nested(name, [key, value], entriesPut(key, value));
    }
    case "Tuple": {
      const fields = parts.map(fieldOf);
      const layouts = fields.map((field) => layoutOfPart(field.typeName));
      return nested(name, layouts, tuplePut(fields.map((field) => field.name), layouts));
    }
  }
  const put = scalarPut(typeName, calendar);
  if (put) return { put, sentAs: typeName };
  const text = { put: textPut(name), takesJson: name === "JSON", sentAs: "String", needsCast: true };
  return name === "Variant" || name === "Dynamic" ? nullable(text) : text;
}

/** A start below zero is NULL. */
export function putValue(layout: Layout, bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  if (layout.nullable) putByte(start < 0 ? 1 : 0, out);
  else if (start < 0) throw new Misfit("is or holds a NULL");
  if (start >= 0) layout.put(bytes, start, end, out);
}

function nullable(layout: Layout): Layout {
  return { ...layout, nullable: true, sentAs: `Nullable(${layout.sentAs})` };
}

function nested(family: string, children: Layout[], put: Put): Layout {
  const sentAs = `${family}(${children.map(({ sentAs }) => sentAs).join(", ")})`;
  return { put, takesJson: true, sentAs, needsCast: children.some(({ needsCast }) => needsCast) };
}

function putToken(layout: Layout, { source, start, end }: Token, out: ByteBuffer): void {
  putValue(layout, source.bytes, start, end, out);
}

function putNext(layout: Layout, cursor: JsonCursor, out: ByteBuffer): void {
  if (cursor.skipsNull()) putValue(layout, out.memory.bytes, -1, -1, out);
  else putToken(layout, layout.takesJson ? cursor.raw() : cursor.scalar(), out);
}

/** An array, or with `key` a map. Their count comes first, so the entries wait in a buffer. */
function entriesPut(key: Layout | undefined, value: Layout): Put {
  const [cursor, entries] = [new JsonCursor(), new ByteBuffer(256)];
  return (bytes, start, end, out) => {
    let count = entries.size = 0;
    cursor.open(new Memory(bytes), start, end);
    for (let more = cursor.enter(key ? BRACE : BRACKET); more; more = cursor.more(), count++) {
      if (key) putToken(key, cursor.key(), entries);
      putNext(value, cursor, entries);
    }
    putLength(count, out);
    out.add(entries.bytes);
  };
}

/** From an array in the fields' order, or an object in any. */
function tuplePut(names: (string | undefined)[], layouts: Layout[]): Put {
  const cursor = new JsonCursor();
  return (bytes, start, end, out) => {
    const source = new Memory(bytes);
    const isObject = cursor.open(source, start, end).atObject();
    const items = new Map<number, Token>();
    for (let more = cursor.enter(isObject ? BRACE : BRACKET); more; more = cursor.more()) {
      const key = isObject ? cursor.key() : undefined;
      const index = key ? names.indexOf(textOf(key.source.bytes, key.start, key.end)) : items.size;
      if (!layouts[index] || items.has(index)) throw wrongShape();
      items.set(index, { ...cursor.raw() });
    }
    if (items.size < layouts.length) throw wrongShape();
    layouts.forEach((layout, i) => putNext(layout, cursor.open(source, items.get(i)!.start, items.get(i)!.end), out));
  };
}
