// Walks the JSON in which a nested value arrives. JSON.parse would round its numbers, and make an object of each part.
import { Memory } from "../../core/byte_buffer.ts";
import { checkUtf8 } from "../values/bytes.ts";
import { Misfit, textOf } from "../values/misfit.ts";

export interface Token {
  source: Memory;
  start: number;
  end: number;
}

const encoder = new TextEncoder();
export const BRACKET = 91;
export const BRACE = 123;
const [QUOTE, BACKSLASH, COMMA, COLON, END_BRACKET, END_BRACE, LETTER_N] = encoder.encode(`"\\,:]}n`);

export function wrongShape(): Misfit {
  return new Misfit("has another shape than its type, such as more dimensions or other bounds");
}

export class JsonCursor {
  #source = new Memory(new Uint8Array(0));
  #at = 0;
  #end = 0;
  /** Lent until the next token. */
  readonly #token: Token = { source: this.#source, start: 0, end: 0 };

  open(source: Memory, start: number, end: number): this {
    this.#source = source;
    this.#at = start;
    this.#end = end;
    return this;
  }

  atObject(): boolean {
    return this.#peek() === BRACE;
  }

  /** Passes over a null, if that is next. */
  skipsNull(): boolean {
    const isNull = this.#peek() === LETTER_N;
    if (isNull) this.#at += 4;
    return isNull;
  }

  /** Enters an array or object, and returns whether it has an item. */
  enter(opener: number): boolean {
    this.#expect(opener);
    const empty = this.#peek() === (opener === BRACE ? END_BRACE : END_BRACKET);
    if (empty) this.#at++;
    return !empty;
  }

  /** After an item: whether another follows. If not, the array or object has been left. */
  more(): boolean {
    const byte = this.#peek();
    if (byte !== COMMA && byte !== END_BRACKET && byte !== END_BRACE) throw wrongShape();
    this.#at++;
    return byte === COMMA;
  }

  key(): Token {
    const token = this.scalar();
    this.#expect(COLON);
    return token;
  }

  /** A string's content, or the text of a number or boolean. */
  scalar(): Token {
    const first = this.#peek();
    if (first === BRACKET || first === BRACE) throw wrongShape();
    if (first !== QUOTE) return this.raw();
    const start = this.#at;
    if (!this.#skipString()) return this.#found(this.#source, start + 1, this.#at - 1);
    checkUtf8(this.#source.bytes, start, this.#at);
    const content = encoder.encode(JSON.parse(textOf(this.#source.bytes, start, this.#at)));
    return this.#found(new Memory(content), 0, content.length);
  }

  /** Any value, as it is written. */
  raw(): Token {
    this.#peek();
    const { bytes } = this.#source;
    const start = this.#at;
    for (let depth = 0; this.#at < this.#end;) {
      const byte = bytes[this.#at];
      const closes = byte === END_BRACKET || byte === END_BRACE;
      if (depth === 0 && (closes || byte === COMMA || byte <= 32)) break;
      if (byte === QUOTE) this.#skipString();
      else this.#at++;
      depth += closes ? -1 : byte === BRACKET || byte === BRACE ? 1 : 0;
    }
    return this.#found(this.#source, start, this.#at);
  }

  /** Returns whether it has escapes. */
  #skipString(): boolean {
    const { bytes } = this.#source;
    let escaped = false;
    let at = this.#at + 1;
    for (; at < this.#end && bytes[at] !== QUOTE; at++) {
      if (bytes[at] !== BACKSLASH) continue;
      escaped = true;
      at++;
    }
    if (at >= this.#end) throw wrongShape();
    this.#at = at + 1;
    return escaped;
  }

  #found(source: Memory, start: number, end: number): Token {
    const token = this.#token;
    token.source = source;
    token.start = start;
    token.end = end;
    return token;
  }

  #peek(): number {
    const { bytes } = this.#source;
    while (this.#at < this.#end && bytes[this.#at] <= 32) this.#at++;
    if (this.#at >= this.#end) throw wrongShape();
    return bytes[this.#at];
  }

  #expect(byte: number): void {
    if (this.#peek() !== byte) throw wrongShape();
    this.#at++;
  }
}
