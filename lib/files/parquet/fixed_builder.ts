// Columns whose values all take the same number of bytes.
import type { DataType } from "@uwdata/flechette";
import { ByteBuffer, type Memory } from "../../core/byte_buffer.ts";
import type { Packing, Type } from "../../core/type.ts";
import type { JsonCursor } from "../json/cursor.ts";
import { type ArrowData, type Leaf, type PartBuilder, Validity } from "./builder.ts";
import { layoutOf, type Put } from "./layouts.ts";
import { unpackerOf } from "./packed.ts";
import { repeats } from "./repeats.ts";

export class FixedBuilder implements PartBuilder {
  readonly arrowType: DataType;
  length = 0;
  readonly #width: number;
  readonly #put: Put;
  readonly #values = new ByteBuffer(1024);
  readonly #validity = new Validity();

  constructor(readonly type: Type, packed?: Packing) {
    const { arrowType, width, put } = layoutOf(type);
    this.arrowType = arrowType;
    this.#width = width;
    this.#put = packed ? unpackerOf(type, width, packed) : put;
  }

  get size(): number {
    return this.#values.size;
  }

  addNull(): void {
    this.#values.reserve(this.#width);
    this.#validity.markNull(this.length++);
    this.#values.size += this.#width;
  }

  add({ bytes }: Memory, start: number, end: number): void {
    this.#put(bytes, start, end, this.#values.reserve(this.#width), this.#values.size);
    this.#values.size += this.#width;
    this.length++;
  }

  addCells({ bytes }: Memory, spans: Int32Array, first: number, last: number, step: number): void {
    const width = this.#width;
    const put = this.#put;
    const out = this.#values.reserve(Math.ceil((last - first) / step) * width);
    let at = this.#values.size;
    for (let i = first; i < last; i += step, at += width, this.length++) {
      if (spans[i] < 0) this.#validity.markNull(this.length);
      else put(bytes, spans[i], spans[i + 1], out, at);
    }
    this.#values.size = at;
  }

  addJson(cursor: JsonCursor): void {
    const { source, start, end } = cursor.scalar();
    this.add(source, start, end);
  }

  leaves(): Leaf[] {
    const { kind } = this.type;
    return [{
      annotation: kind === "uuid" ? kind : undefined,
      repeats: kind !== "boolean" && repeats(this.#values.bytes, (i) => i * this.#width, this.length, this.#validity),
      unbounded: kind === "float" && this.#holdsNan(),
    }];
  }

  take(): ArrowData {
    const values = this.#values.take();
    const data = {
      ...this.#validity.take(this.arrowType, this.length),
      values: this.type.kind === "boolean" ? asBits(values) : values,
    };
    this.length = 0;
    return data;
  }

  #holdsNan(): boolean {
    const { buffer } = this.#values.bytes;
    const floats = new (this.#width === 4 ? Float32Array : Float64Array)(buffer as ArrayBuffer, 0, this.length);
    for (let i = 0; i < floats.length; i++) if (Number.isNaN(floats[i]) && !this.#validity.isNull(i)) return true;
    return false;
  }
}

function asBits(flags: Uint8Array): Uint8Array {
  const bits = new Uint8Array(flags.length + 7 >> 3);
  for (let i = 0; i < flags.length; i++) bits[i >> 3] |= flags[i] << (i & 7);
  return bits;
}
