// A row group's columns are gathered in Arrow's layout, which is what the Parquet writer takes.
import type { DataType } from "@uwdata/flechette";
import type { Memory } from "../../core/byte_buffer.ts";
import type { Type } from "../../core/type.ts";
import type { JsonCursor } from "../json/cursor.ts";

/** One column's buffers, as flechette's encoder reads them. */
export interface ArrowData {
  type: DataType;
  length: number;
  nullCount: number;
  validity: Uint8Array;
  offsets?: Uint8Array;
  values?: Uint8Array;
  children?: ArrowData[];
}

/** What the file must say of a column at the bottom of a type, beyond what Arrow does. */
export interface Leaf {
  annotation?: "uuid" | "json";
  /** Its values repeat enough for a dictionary to pay. */
  repeats?: boolean;
  /** A NaN lies outside any bounds, so a reader that trusted them would skip it. */
  unbounded?: boolean;
  /** It has been NULL so far, and its type is not yet known. */
  undecided?: boolean;
}

/** Each method that adds a value throws a Misfit if it does not fit, and `length` is then its index. */
export interface Builder {
  readonly type: Type;
  readonly arrowType: DataType;
  readonly length: number;
  /** The bytes that it holds. */
  readonly size: number;
  addNull(): void;
  add(source: Memory, start: number, end: number): void;
  /** Adds the cells of every `step`th entry of a batch's spans, from `first` to before `last`. */
  addCells(source: Memory, spans: Int32Array, first: number, last: number, step: number): void;
  leaves(): Leaf[];
  /** Empties it. The buffers are lent until it is next added to. */
  take(): ArrowData;
}

/** A builder that may be part of a list, struct or map. */
export interface PartBuilder extends Builder {
  /** Adds the cursor's next value, which is not null. */
  addJson(cursor: JsonCursor): void;
}

/** `addCells`, for builders that are not worth a loop of their own. */
export function addEach(
  builder: Builder,
  source: Memory,
  spans: Int32Array,
  first: number,
  last: number,
  step: number,
): void {
  for (let i = first; i < last; i += step) {
    if (spans[i] < 0) builder.addNull();
    else builder.add(source, spans[i], spans[i + 1]);
  }
}

/** A bit for each value, clear if it is NULL. */
export class Validity {
  nullCount = 0;
  #bits = new Uint8Array(0);

  markNull(index: number): void {
    if (index >> 3 >= this.#bits.length) this.#cover(index * 2 + 64);
    this.#bits[index >> 3] &= ~(1 << (index & 7));
    this.nullCount++;
  }

  isNull(index: number): boolean {
    return index >> 3 < this.#bits.length && !(this.#bits[index >> 3] & 1 << (index & 7));
  }

  take(type: DataType, length: number): ArrowData {
    if (this.nullCount) this.#cover(length);
    const data = { type, length, nullCount: this.nullCount, validity: this.#bits.subarray(0, length + 7 >> 3) };
    this.#bits = new Uint8Array(0);
    this.nullCount = 0;
    return data;
  }

  #cover(length: number): void {
    const grown = new Uint8Array(Math.max(length + 7 >> 3, this.#bits.length)).fill(255);
    grown.set(this.#bits);
    this.#bits = grown;
  }
}

/** Where each value of a text, list or map column ends. */
export class Offsets {
  /** How many values there are. */
  length = 0;
  ends: Int32Array = new Int32Array(256);

  add(end: number): void {
    if (++this.length === this.ends.length) {
      const grown = new Int32Array(this.length * 2);
      grown.set(this.ends);
      this.ends = grown;
    }
    this.ends[this.length] = end;
  }

  take(): Uint8Array {
    const bytes = new Uint8Array(this.ends.buffer, 0, (this.length + 1) * 4);
    this.length = 0;
    return bytes;
  }
}
