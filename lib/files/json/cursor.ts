// Walks the JSON in which a nested value arrives. JSON.parse would round its numbers, and make an object of each part.
import { ByteBuffer, Memory } from "../../core/byte_buffer.ts";
import { checkUtf8 } from "../values/bytes.ts";
import { Misfit } from "../values/misfit.ts";
import { unescape } from "./escapes.ts";
import { hadEscape, MORE, skipSpace, skipString, skipValue } from "./skipping.ts";

export interface Token {
  source: Memory;
  start: number;
  end: number;
}

export const BRACKET = 91;
export const BRACE = 123;
const [QUOTE, COMMA, COLON, END_BRACKET, END_BRACE, LETTER_N] = new TextEncoder().encode(`",:]}n`);

export function wrongShape(): Misfit {
  return new Misfit("has another shape than its type, such as more dimensions or other bounds");
}

export class JsonCursor {
  #source = new Memory(new Uint8Array(0));
  #at = 0;
  #end = 0;
  readonly #unescaped = new ByteBuffer(0);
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
    this.#at = skipString(this.#source.bytes, start, this.#end);
    if (this.#at === MORE) throw wrongShape();
    if (!hadEscape) return this.#found(this.#source, start + 1, this.#at - 1);
    const scratch = this.#unescaped.reserve(this.#at - start);
    scratch.bytes.set(this.#source.bytes.subarray(start + 1, this.#at - 1));
    const end = unescape(scratch.bytes, 0, this.#at - start - 2);
    if (end < 0) throw wrongShape();
    checkUtf8(scratch.bytes, 0, end);
    return this.#found(scratch, 0, end);
  }

  /** Any value, as it is written. */
  raw(): Token {
    this.#peek();
    const start = this.#at;
    const stop = skipValue(this.#source.bytes, start, this.#end);
    // A value that is cut short fails at whatever must follow it.
    this.#at = stop === MORE ? this.#end : stop;
    return this.#found(this.#source, start, this.#at);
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
    this.#at = skipSpace(bytes, this.#at, this.#end);
    if (this.#at >= this.#end) throw wrongShape();
    return bytes[this.#at];
  }

  #expect(byte: number): void {
    if (this.#peek() !== byte) throw wrongShape();
    this.#at++;
  }
}
