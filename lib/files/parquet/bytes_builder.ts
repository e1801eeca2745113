// Columns of text, JSON and binary.
import { isUtf8 } from "node:buffer";
import * as arrow from "@uwdata/flechette";
import { ByteBuffer, type Memory } from "../../core/byte_buffer.ts";
import type { Type } from "../../core/type.ts";
import { writeBytes } from "../cells.ts";
import type { JsonCursor } from "../json/cursor.ts";
import { checkUtf8, readHex } from "../values/bytes.ts";
import { Misfit, textOf } from "../values/misfit.ts";
import { type ArrowData, type Leaf, Offsets, type PartBuilder, Validity } from "./builder.ts";
import { repeats } from "./repeats.ts";

/** Up to this length a loop beats the call to the native copy. */
const SHORT = 128;

export class BytesBuilder implements PartBuilder {
  readonly arrowType: arrow.DataType;
  readonly #isText: boolean;
  readonly #values = new ByteBuffer(1024);
  readonly #offsets = new Offsets();
  readonly #validity = new Validity();

  /** `inHex`: binary cells are spelled `\x00ff`. */
  constructor(readonly type: Type, readonly inHex = false) {
    this.#isText = type.kind !== "binary";
    this.arrowType = this.#isText ? arrow.utf8() : arrow.binary();
  }

  get length(): number {
    return this.#offsets.length;
  }

  get size(): number {
    return this.#values.size + this.length * 4;
  }

  addNull(): void {
    this.#validity.markNull(this.length);
    this.#offsets.add(this.#values.size);
  }

  add(source: Memory, start: number, end: number): void {
    if (this.#isText) checkUtf8(source.bytes, start, end);
    this.#append(source, start, end);
  }

  addCells(source: Memory, spans: Int32Array, first: number, last: number, step: number): void {
    const before = this.length;
    for (let i = first; i < last; i += step) {
      if (spans[i] < 0) this.addNull();
      else this.#append(source, spans[i], spans[i + 1]);
    }
    if (this.#isText) this.#checkTextFrom(before);
  }

  addJson(cursor: JsonCursor): void {
    const asWritten = this.type.kind === "other" && cursor.atObject();
    const { source, start, end } = asWritten ? cursor.raw() : cursor.scalar();
    this.addFromJson(source, start, end);
  }

  /** Adds a value that has been taken out of JSON. */
  addFromJson(source: Memory, start: number, end: number): void {
    if (this.type.kind === "text" && this.type.mayBeBinary) refuseRespelled(source.bytes, start, end);
    this.add(source, start, end);
  }

  leaves(): Leaf[] {
    const { ends } = this.#offsets;
    return [{
      annotation: this.type.kind === "json" ? "json" : undefined,
      repeats: repeats(this.#values.bytes, (i) => ends[i], this.length, this.#validity),
    }];
  }

  take(): ArrowData {
    return {
      ...this.#validity.take(this.arrowType, this.length),
      offsets: this.#offsets.take(),
      values: this.#values.take(),
    };
  }

  #append(source: Memory, start: number, end: number): void {
    const values = this.#values;
    const out = values.reserve(end - start + 4);
    const at = values.size;
    if (this.inHex) values.size = readHex(source.bytes, start, end, out.bytes, at);
    else if (end - start <= SHORT) values.size = writeBytes(source, start, end, out, at);
    else values.add(source.bytes.subarray(start, end));
    this.#offsets.add(values.size);
  }

  /** All at once: if the whole is UTF-8, and no value starts inside a character, then each value is. */
  #checkTextFrom(first: number): void {
    const { bytes } = this.#values;
    const { ends, length } = this.#offsets;
    let sound = length - first > 4 && isUtf8(bytes.subarray(ends[first]));
    for (let i = first; sound && i < length; i++) sound = ends[i] === bytes.length || (bytes[ends[i]] & 0xc0) !== 0x80;
    for (let i = first; !sound && i < length; i++) {
      // So that a refusal names this row.
      this.#offsets.length = i;
      checkUtf8(bytes, ends[i], ends[i + 1]);
    }
    this.#offsets.length = length;
  }
}

/** In JSON, text that is not UTF-8 has been spelled as binary. It must not be kept as that spelling. */
function refuseRespelled(bytes: Uint8Array, start: number, end: number): void {
  const hex = bytes[start] === 92 && /^\\x((?:[\da-f]{2})+)$/.exec(textOf(bytes, start, end))?.[1];
  if (hex && !isUtf8(Uint8Array.fromHex(hex))) throw new Misfit("is not UTF-8 text");
}
