// ClickHouse and DuckDB change numbers when they write nested values as JSON (4.50 becomes 4.5), but not when they
// write them as literals. So the literal is read here, by its type, and written as JSON.
import type { Rewrite } from "../batch.ts";
import { Failure } from "../failure.ts";
import { cellText } from "../output/text_rows.ts";
import { type Column, Kind } from "../session.ts";

export interface Leaf extends Pick<Column, "kind" | "scale"> {
  rewrite?: Rewrite;
}

export type Shape = Leaf | { list: Shape } | { key: Shape; value: Shape } | { fields: Shape[]; names?: string[] };

export interface LiteralStyle {
  /** What stands between a map's key and value. */
  mapSign: string;
  /** The bytes that a quoted string stands for. */
  unescape(content: Uint8Array): Uint8Array;
}

/** A column of this shape. Without a shape, the column is the store's text. */
export function columnOf(name: string, type: string, shape: Shape | undefined, style: LiteralStyle): Column & Leaf {
  if (!shape || "kind" in shape) return { name, type, kind: Kind.text, ...shape };
  return { name, type, kind: Kind.json, rewrite: (cell) => new LiteralReader(cell, style).whole(shape) };
}

/** The comma-separated parts of a type's arguments. */
export function typeArguments(text: string, quoted: RegExp): string[] {
  const parts = [""];
  let depth = 0;
  for (const [token] of text.matchAll(new RegExp(`${quoted.source}|[^]`, "g"))) {
    depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    if (token === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

const encoder = new TextEncoder();

class LiteralReader {
  #at = 0;

  constructor(readonly bytes: Uint8Array, readonly style: LiteralStyle) {}

  whole(shape: Shape): string {
    const json = this.#value(shape);
    return this.#at === this.bytes.length ? json : this.#unexpected();
  }

  #value(shape: Shape, alsoEndsAt = ""): string {
    if ("kind" in shape) return this.#leaf(shape, alsoEndsAt);
    const opener = this.#next();
    if (opener === "N") return this.#leaf({ kind: Kind.text }, alsoEndsAt);
    this.#at++;
    if ("list" in shape) return `[${this.#items("]", () => this.#value(shape.list))}]`;
    if ("key" in shape) return `{${this.#items("}", () => this.#entry(shape.key, shape.value))}}`;
    const fields = this.#items(opener === "{" ? "}" : ")", (i) => {
      // DuckDB repeats the field's name, which the type has already given.
      if (opener === "{") this.#leaf({ kind: Kind.text }, ":"), this.#expect(":");
      const value = this.#value(shape.fields[i] ?? this.#unexpected());
      return shape.names ? `${JSON.stringify(shape.names[i])}:${value}` : value;
    });
    return shape.names ? `{${fields}}` : `[${fields}]`;
  }

  #entry(keyShape: Shape, valueShape: Shape): string {
    const key = this.#value(keyShape, this.style.mapSign);
    this.#expect(this.style.mapSign);
    return `${key.startsWith('"') ? key : JSON.stringify(key)}:${this.#value(valueShape)}`;
  }

  #items(closer: string, item: (index: number) => string): string {
    let json = "";
    for (let i = 0; this.#next() !== closer; i++) {
      if (i) this.#expect(",");
      // A one-field tuple may end in a comma.
      if (this.#next() !== closer) json += (i ? "," : "") + item(i);
    }
    this.#at++;
    return json;
  }

  #leaf(leaf: Leaf, alsoEndsAt: string): string {
    const { bytes } = this;
    const quoted = this.#next() === "'";
    const start = quoted ? ++this.#at : this.#at;
    if (quoted) this.#skipTo(39);
    else this.#skipBare(leaf.kind === Kind.json, alsoEndsAt.charCodeAt(0));
    let cell = bytes.subarray(start, this.#at);
    if (quoted) {
      cell = this.style.unescape(cell);
      this.#at++;
    } else if (cell.length === 4 && String.fromCharCode(...cell) === "NULL") return "null";
    const rewritten = leaf.rewrite?.(cell) ?? cell;
    const text = cellText(leaf, typeof rewritten === "string" ? encoder.encode(rewritten) : rewritten);
    const bare = leaf.kind === Kind.json || leaf.kind === Kind.boolean || leaf.kind === Kind.number && /\d$/.test(text);
    return bare ? text : JSON.stringify(text);
  }

  #skipTo(quote: number): void {
    const { bytes } = this;
    while (this.#at < bytes.length && bytes[this.#at] !== quote) this.#at += bytes[this.#at] === 92 ? 2 : 1;
  }

  /** In a list, DuckDB leaves JSON unquoted whatever it holds, so its own strings and brackets are followed. */
  #skipBare(isJson: boolean, stop: number): void {
    const { bytes } = this;
    for (let depth = 0; this.#at < bytes.length; this.#at++) {
      const byte = bytes[this.#at];
      if (depth === 0 && (byte === 44 || byte === 93 || byte === 41 || byte === 125 || byte === stop)) return;
      if (!isJson) continue;
      if (byte === 34) this.#at++, this.#skipTo(34);
      else depth += byte === 91 || byte === 123 ? 1 : byte === 93 || byte === 125 ? -1 : 0;
    }
  }

  /** The next character that is not a space. */
  #next(): string {
    while (this.bytes[this.#at] === 32) this.#at++;
    return this.#at < this.bytes.length ? String.fromCharCode(this.bytes[this.#at]) : this.#unexpected();
  }

  #expect(char: string): void {
    if (this.#next() !== char) this.#unexpected();
    this.#at++;
  }

  #unexpected(): never {
    throw new Failure("store", "Cannot read a nested value: it does not match its column's type");
  }
}
