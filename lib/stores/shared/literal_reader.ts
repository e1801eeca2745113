import { ByteBuffer, Memory } from "../../core/byte_buffer.ts";
import { CellKind } from "../../core/cell_kind.ts";
import { Failure } from "../../core/failure.ts";
import type { Rewrite } from "../../core/sink.ts";
import { writeJson } from "../../files/ndjson.ts";

export interface LiteralSyntax {
  /** What stands between a map's key and value. */
  mapSign: string;
  /** The bytes that a quoted string stands for. */
  unescape(content: Uint8Array): Uint8Array;
}

/** A type, worked out once into what reading its literals takes. Every form has every field, which keeps reading fast. */
export class Shape {
  /** A list's element; a map's key and value; a struct's fields. */
  parts: Shape[] = [];
  /** A struct's `"a":` and so on, if its fields have names. */
  keys: Uint8Array[] = [];
  // Of a leaf.
  kind: CellKind = CellKind.text;
  scale = 0;
  rewrite: Rewrite | undefined = undefined;

  constructor(readonly form: "leaf" | "list" | "map" | "struct") {}
}

const encoder = new TextEncoder();
const [QUOTE, APOSTROPHE, BACKSLASH, COMMA, COLON, LETTER_N] = [34, 39, 92, 44, 58, 78];
const [BRACKET, END_BRACKET, BRACE, END_BRACE, END_PARENTHESIS] = [91, 93, 123, 125, 41];
const NULL = encoder.encode("null");
const TEXT_LEAF = new Shape("leaf");
const ENDS_LEAF = new Uint8Array(256);
for (const byte of [COMMA, END_BRACKET, END_BRACE, END_PARENTHESIS]) ENDS_LEAF[byte] = 1;

/** Reads a store's literals and writes their JSON. Its private methods take where to start and return where they stopped. */
export class LiteralReader {
  #source = new Memory(new Uint8Array(0));
  #out = new ByteBuffer(0);
  #end = 0;
  #quotesJson = false;
  /** Of the latest quoted string. */
  #hadEscape = false;

  constructor(readonly syntax: LiteralSyntax) {}

  read(shape: Shape, source: Memory, start: number, end: number, out: ByteBuffer, quotesJson: boolean): void {
    this.#quotesJson = quotesJson;
    this.#source = source;
    this.#out = out;
    this.#end = end;
    if (this.#value(shape, start, COMMA) !== end) unexpected();
  }

  #value(shape: Shape, at: number, alsoEndsAt: number): number {
    at = this.#afterSpaces(at);
    if (shape.form === "leaf") return this.#leaf(shape, at, alsoEndsAt);
    return this.#source.bytes[at] === LETTER_N ? this.#leaf(TEXT_LEAF, at, alsoEndsAt) : this.#container(shape, at);
  }

  #container(shape: Shape, at: number): number {
    const { bytes } = this.#source;
    const { form, parts, keys } = shape;
    const opener = bytes[at++];
    const closer = opener === BRACKET ? END_BRACKET : opener === BRACE ? END_BRACE : END_PARENTHESIS;
    const isObject = form === "map" || keys.length > 0;
    this.#put(isObject ? BRACE : BRACKET);
    for (let i = 0; bytes[at = this.#afterSpaces(at)] !== closer; i++) {
      if (i) {
        at = this.#afterSpaces(this.#after(COMMA, at));
        // A one-field tuple may end in a comma.
        if (bytes[at] === closer) break;
        this.#put(COMMA);
      }
      if (form === "map") at = this.#key(parts[0], at);
      else if (form === "struct") {
        if (i >= parts.length) unexpected();
        // DuckDB repeats the field's name, which the type has already given.
        if (opener === BRACE) at = this.#after(COLON, this.#afterLeaf(at, COLON));
        if (isObject) this.#putAll(keys[i]);
      }
      at = this.#value(parts[form === "list" ? 0 : form === "map" ? 1 : i], at, COMMA);
    }
    this.#put(isObject ? END_BRACE : END_BRACKET);
    return at + 1;
  }

  /** A map's key, which in JSON must be a string. */
  #key(shape: Shape, at: number): number {
    const out = this.#out;
    const from = out.size;
    const sign = this.syntax.mapSign.charCodeAt(0);
    at = this.#value(shape, at, sign);
    if (out.memory.bytes[from] !== QUOTE) {
      const key = out.memory.bytes.slice(from, out.size);
      out.size = from;
      this.#write(TEXT_LEAF, new Memory(key), 0, key.length);
    }
    this.#put(COLON);
    return this.#after(sign, at);
  }

  #leaf(leaf: Shape, start: number, alsoEndsAt: number): number {
    const source = this.#source;
    const isQuoted = source.bytes[start] === APOSTROPHE;
    const end = !isQuoted && leaf.kind === CellKind.json
      ? this.#afterJson(start, alsoEndsAt)
      : this.#afterLeaf(start, alsoEndsAt);
    if (!isQuoted && end - start === 4 && source.words.getUint32(start) === 0x4e554c4c) this.#putAll(NULL);
    else if (!isQuoted) this.#content(leaf, start, end, false);
    else this.#content(leaf, start + 1, end - 1, this.#hadEscape);
    return end;
  }

  #content(leaf: Shape, start: number, end: number, isEscaped: boolean): void {
    if (!isEscaped && !leaf.rewrite) return this.#write(leaf, this.#source, start, end);
    const spelled = this.#source.bytes.subarray(start, end);
    const content = isEscaped ? this.syntax.unescape(spelled) : spelled;
    const rewritten = leaf.rewrite?.(content) ?? content;
    const cell = typeof rewritten === "string" ? encoder.encode(rewritten) : rewritten;
    this.#write(leaf, new Memory(cell), 0, cell.length);
  }

  #afterLeaf(at: number, alsoEndsAt: number): number {
    const { bytes } = this.#source;
    if (bytes[at] === APOSTROPHE) return this.#afterQuoted(at);
    const end = this.#end;
    const endsLeaf = ENDS_LEAF;
    while (at < end && endsLeaf[bytes[at]] === 0 && bytes[at] !== alsoEndsAt) at++;
    return at;
  }

  /** In a list, DuckDB leaves JSON unquoted whatever it holds, so its own strings and brackets are followed. */
  #afterJson(at: number, alsoEndsAt: number): number {
    const { bytes } = this.#source;
    for (let depth = 0; at < this.#end;) {
      const byte = bytes[at];
      if (depth === 0 && (ENDS_LEAF[byte] || byte === alsoEndsAt)) break;
      at = byte === QUOTE ? this.#afterQuoted(at) : at + 1;
      depth += byte === END_BRACKET || byte === END_BRACE ? -1 : byte === BRACKET || byte === BRACE ? 1 : 0;
    }
    return at;
  }

  #afterQuoted(at: number): number {
    const { bytes } = this.#source;
    const end = this.#end;
    const quote = bytes[at++];
    this.#hadEscape = false;
    for (; at < end && bytes[at] !== quote; at++) if (bytes[at] === BACKSLASH) this.#hadEscape = true, at++;
    return at < end ? at + 1 : unexpected();
  }

  /** Something must follow them. */
  #afterSpaces(at: number): number {
    const { bytes } = this.#source;
    while (at < this.#end && bytes[at] === 32) at++;
    return at < this.#end ? at : unexpected();
  }

  #after(byte: number, at: number): number {
    at = this.#afterSpaces(at);
    return this.#source.bytes[at] === byte ? at + 1 : unexpected();
  }

  #write({ kind, scale }: Shape, source: Memory, start: number, end: number): void {
    const out = this.#out;
    if (kind === CellKind.json && this.#quotesJson) kind = CellKind.text;
    out.size = writeJson(kind, scale, source, start, end, out.reserve((end - start) * 6 + scale + 16), out.size);
  }

  #put(byte: number): void {
    const out = this.#out;
    out.reserve(1).bytes[out.size++] = byte;
  }

  #putAll(bytes: Uint8Array): void {
    const out = this.#out;
    const to = out.reserve(bytes.length).bytes;
    const at = out.size;
    for (let i = 0; i < bytes.length; i++) to[at + i] = bytes[i];
    out.size += bytes.length;
  }
}

function unexpected(): never {
  throw new Failure("store", "Cannot read a nested value: it does not match its column's type");
}
