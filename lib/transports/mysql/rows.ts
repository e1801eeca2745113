// Row packets to batches, without the driver's row objects.
import { Batch, BatchBuilder } from "../../batch.ts";
import type { RowSink } from "../../session.ts";
import { FLOAT, UNSIGNED } from "./columns.ts";
import type { Field, Packet } from "./driver.ts";

export interface RowReader {
  add(packet: Packet): void;
  /** Must be called before the bytes of the packets so far are gone. */
  drain(): void;
}

type Target = Pick<RowSink, "rows">;

/** How many bytes a length takes, from its first. */
function lengthSize(first: number): number {
  return first < 251 ? 1 : first === 252 ? 3 : first === 253 ? 4 : 9;
}

function readLength(bytes: Uint8Array, at: number): number {
  const first = bytes[at];
  if (first < 251) return first;
  const low = bytes[at + 1] | bytes[at + 2] << 8;
  return first === 252 ? low : low | bytes[at + 3] << 16 | (first === 253 ? 0 : bytes[at + 4] << 24);
}

/** The text protocol: cells are used where they lie. */
export class TextRowReader implements RowReader {
  readonly #batch = new Batch();
  #source?: Uint8Array;

  constructor(readonly width: number, readonly target: Target) {}

  add({ buffer, offset, end }: Packet): void {
    const batch = this.#batch;
    if (buffer !== this.#source) {
      this.drain();
      this.#source = buffer;
      batch.bytes = new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
    }
    const { bytes } = batch;
    const spans = batch.reserve(this.width);
    let used = batch.used;
    let at = offset;
    for (let column = 0; column < this.width; column++) {
      const first = bytes[at];
      if (first === 251) {
        spans[used++] = -1;
        at++;
      } else {
        const length = readLength(bytes, at);
        spans[used++] = at += lengthSize(first);
        at += length;
      }
      spans[used++] = at;
    }
    if (at !== end) throw new Error("A row does not match its description");
    batch.used = used;
  }

  drain(): void {
    this.#batch.drainInto(this.target);
  }
}

/** The binary protocol, the only one that gives a FLOAT exactly. Other cells are spelled as the text protocol would. */
export class BinaryRowReader implements RowReader {
  readonly #builder = new BatchBuilder();

  constructor(readonly fields: Field[], readonly target: Target) {}

  add({ buffer, offset }: Packet): void {
    const { fields } = this;
    const builder = this.#builder;
    let at = offset + 1 + (fields.length + 9 >> 3);
    for (let column = 0; column < fields.length; column++) {
      if (buffer[offset + 1 + (column + 2 >> 3)] & 1 << (column + 2 & 7)) {
        builder.addNull();
        continue;
      }
      const { columnType: type, flags, decimals } = fields[column];
      const integerSize = INTEGER_SIZES[type];
      if (integerSize === 8) {
        builder.addText(String(flags & UNSIGNED ? buffer.readBigUInt64LE(at) : buffer.readBigInt64LE(at)));
        at += 8;
      } else if (integerSize) {
        builder.addText(
          String(flags & UNSIGNED ? buffer.readUIntLE(at, integerSize) : buffer.readIntLE(at, integerSize)),
        );
        at += integerSize;
      } else if (type === FLOAT || type === 5) {
        const value = type === FLOAT ? buffer.readFloatLE(at) : buffer.readDoubleLE(at);
        builder.addText(spellFloat(type === FLOAT ? shortestFloat32(value) : value, decimals));
        at += type === FLOAT ? 4 : 8;
      } else {
        const start = at + lengthSize(buffer[at]);
        at = start + readLength(buffer, at);
        if (type === 7 || type >= 10 && type <= 12) builder.addText(spellTime(buffer, start, at, type, decimals));
        else builder.addBytes(buffer, start, at);
      }
    }
    if (builder.full) this.drain();
  }

  drain(): void {
    this.#builder.drainInto(this.target);
  }
}

const INTEGER_SIZES: Record<number, number> = { 1: 1, 2: 2, 3: 4, 8: 8, 9: 4, 13: 2 };

/** The number with the fewest digits that is still this 32-bit float. */
function shortestFloat32(value: number): number {
  if (value === 0) return value;
  for (let digits = 6;; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (digits === 9 || Math.fround(shorter) === value) return shorter;
  }
}

/** `decimals` is 31 or more unless the column declares a scale. */
function spellFloat(value: number, decimals: number): string {
  const size = Math.abs(value);
  if (decimals < 31 && size < 1e21) return value.toFixed(decimals);
  if (size === 0) return Object.is(value, -0) ? "-0" : "0";
  if (size >= 1e-6 && size < 1e15) return String(value);
  const [digits, exponent] = value.toExponential().split("e");
  if (size < 1e-15 || size >= 1e15) return `${digits}e${Number(exponent)}`;
  return `${value < 0 ? "-" : ""}0.${"0".repeat(-Number(exponent) - 1)}${digits.replace(/[-.]/g, "")}`;
}

const TWO_DIGITS = Array.from({ length: 100 }, (_, n) => String(n).padStart(2, "0"));

/** Trailing parts that are zero are left off the wire. */
function spellTime(bytes: Uint8Array, start: number, end: number, type: number, decimals: number): string {
  const byte = (index: number) => start + index < end ? bytes[start + index] : 0;
  const clock = (hours: number, at: number) => {
    const micros = byte(at + 2) | byte(at + 3) << 8 | byte(at + 4) << 16;
    const digits = decimals <= 6 ? decimals : micros ? 6 : 0;
    const fraction = digits ? `.${String(micros).padStart(6, "0").slice(0, digits)}` : "";
    return `${TWO_DIGITS[hours] ?? hours}:${TWO_DIGITS[byte(at)]}:${TWO_DIGITS[byte(at + 1)]}${fraction}`;
  };
  if (type === 11) return (byte(0) ? "-" : "") + clock(byte(1) * 24 + byte(5), 6);
  const date = `${String(byte(0) | byte(1) << 8).padStart(4, "0")}-${TWO_DIGITS[byte(2)]}-${TWO_DIGITS[byte(3)]}`;
  return type === 10 ? date : `${date} ${clock(byte(4), 5)}`;
}
