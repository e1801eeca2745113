// ClickHouse and DuckDB change numbers when they write nested values as JSON (4.50 becomes 4.5), but not when they
// write them as literals. So the literal is read here, by its type, and written as JSON.
import type { Batch } from "../../core/batch.ts";
import { ByteBuffer, Memory } from "../../core/byte_buffer.ts";
import { cellKindOf, paddingOf } from "../../core/cell_kind.ts";
import { type RawColumn, type Rewrite, type RowSink, type RowTarget, startResult } from "../../core/sink.ts";
import { isNested, OTHER, type Type } from "../../core/type.ts";
import { isJson } from "../../files/json/grammar.ts";
import { LiteralReader, type LiteralSyntax, Shape } from "./literal_reader.ts";
import { strictJson } from "./loose_json.ts";

export interface LiteralStyle extends LiteralSyntax {
  /** How the store spells a value that is not nested, where that is not as its type suggests. */
  spellingOf(type: Type): Pick<RawColumn, "spelling" | "rewrite"> | undefined;
}

/** Adds a cell's JSON to `out`, or nothing if the cell is JSON already. */
type AddJson = (source: Memory, start: number, end: number, out: ByteBuffer, quotesJson?: boolean) => void;

/** `addJson` does what `rewrite` does, without making an object for each cell. */
export type LiteralColumn = RawColumn & { addJson?: AddJson };

const encoder = new TextEncoder();

/** Without a type, the column is the store's text. */
export function literalColumn(
  name: string,
  typeName: string,
  type: Type | undefined,
  style: LiteralStyle,
): LiteralColumn {
  if (!type) return { name, typeName, type: OTHER };
  if (!isNested(type)) {
    const column = { name, typeName, type, ...style.spellingOf(type) };
    return column.rewrite === strictJson ? { ...column, addJson: addIfLoose } : column;
  }
  const [reader, shape, scratch] = [new LiteralReader(style), shapeOf(type, style), new ByteBuffer(0)];
  const addJson: AddJson = (source, start, end, out, quotesJson) =>
    reader.read(shape, source, start, end, out, !!quotesJson);
  const rewrite: Rewrite = (cell, quotesJson) => {
    addJson(new Memory(cell), 0, cell.length, scratch, quotesJson);
    return scratch.take();
  };
  return { name, typeName, type, rewrite, addJson };
}

/** Like `startResult`. The JSON goes after a batch's own bytes, so its other cells need not be copied one by one. */
export function startLiteralResult(sink: RowSink, columns: LiteralColumn[]): RowTarget {
  const target = startResult(
    sink,
    columns.map(({ addJson, ...column }) => addJson ? { ...column, rewrite: undefined } : column),
  );
  if (!columns.some(({ addJson }) => addJson)) return target;
  const out = new ByteBuffer(1 << 18);
  const { takesQuotedJson } = sink;
  const rows = (batch: Batch) => {
    const { spans, used } = batch;
    const source = new Memory(batch.bytes);
    out.add(batch.bytes);
    for (const [column, { addJson }] of columns.entries()) {
      for (let i = column * 2; addJson && i < used; i += columns.length * 2) {
        const from = out.size;
        if (spans[i] >= 0) addJson(source, spans[i], spans[i + 1], out, takesQuotedJson);
        if (out.size === from) continue;
        spans[i] = from;
        spans[i + 1] = out.size;
      }
    }
    batch.bytes = out.take();
    target.rows(batch);
  };
  return { ...target, rows };
}

const addIfLoose: AddJson = ({ bytes }, start, end, out) => {
  if (!isJson(bytes, start, end)) out.add(encoder.encode(strictJson(bytes.subarray(start, end)) as string));
};

function shapeOf(type: Type, style: LiteralStyle): Shape {
  const partsOf = (types: Type[]) => types.map((part) => shapeOf(part, style));
  if (type.kind === "list") return Object.assign(new Shape("list"), { parts: partsOf([type.element]) });
  if (type.kind === "map") return Object.assign(new Shape("map"), { parts: partsOf([type.key, type.value]) });
  if (type.kind === "struct") {
    const named = type.fields[0]?.name === undefined ? [] : type.fields;
    return Object.assign(new Shape("struct"), {
      parts: partsOf(type.fields.map((field) => field.type)),
      keys: named.map(({ name }) => encoder.encode(`${JSON.stringify(name)}:`)),
    });
  }
  const spelled = { type, ...style.spellingOf(type) };
  const leaf = { kind: cellKindOf(spelled), scale: paddingOf(spelled), rewrite: spelled.rewrite };
  return Object.assign(new Shape("leaf"), leaf);
}
