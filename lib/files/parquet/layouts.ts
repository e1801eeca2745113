// How each type of a fixed width lies in Arrow's buffers, and how a cell gets there.
import * as arrow from "@uwdata/flechette";
import type { Memory } from "../../core/byte_buffer.ts";
import type { Type } from "../../core/type.ts";
import { readBoolean, readUuid } from "../values/bytes.ts";
import { integerRange, readDecimal, readInteger, type Whole, writeWhole } from "../values/exact_numbers.ts";
import { readFloat32, readFloat64 } from "../values/floats.ts";
import { Misfit } from "../values/misfit.ts";
import { readDate, readInstant, readTime, readTimestamp, ticksOf } from "../values/times.ts";
import { zoneNamed } from "../values/zones.ts";

/** Reads the cell in bytes[start, end), and writes its value to `out` at `at`. */
export type Put = (bytes: Uint8Array, start: number, end: number, out: Memory, at: number) => void;

export interface Layout {
  arrowType: arrow.DataType;
  width: number;
  put: Put;
}

export function layoutOf(type: Type): Layout {
  switch (type.kind) {
    case "boolean":
      return layout(arrow.bool(), 1, (bytes, start, end, out, at) => out.bytes[at] = +readBoolean(bytes, start, end));
    case "integer": {
      const range = integerRange(type.bits, type.signed);
      const width = type.bits / 8;
      return layout(
        arrow.int(type.bits as arrow.IntBitWidth, type.signed),
        width,
        (bytes, start, end, out, at) => writeWhole(readInteger(bytes, start, end, range), width, out.words, at),
      );
    }
    case "decimal": {
      const [precision, scale] = [type.precision!, type.scale!];
      // The writer keeps a decimal of one digit in 64 bits, and will not widen it.
      const width = precision > 1 && precision <= 9 ? 4 : precision <= 18 ? 8 : 16;
      return layout(
        arrow.decimal(precision, scale, width * 8 as 32 | 64 | 128),
        width,
        (bytes, start, end, out, at) =>
          writeWhole(readDecimal(bytes, start, end, precision, scale), width, out.words, at),
      );
    }
    case "float":
      return type.bits === 32 ? layout(arrow.float32(), 4, putFloat32) : layout(arrow.float64(), 8, putFloat64);
    case "uuid":
      return layout(
        arrow.fixedSizeBinary(16),
        16,
        (bytes, start, end, out, at) => readUuid(bytes, start, end, out.bytes, at),
      );
    case "date":
      return layout(arrow.dateDay(), 4, putDate);
    case "time":
      return layout(
        arrow.time(unitOf(type.precision)),
        8,
        (bytes, start, end, out, at) =>
          writeWhole(ticksOf(readTime(bytes, start, end), type.precision), 8, out.words, at),
      );
    case "timestamp":
      return layout(arrow.timestamp(unitOf(type.precision), type.zoned ? "UTC" : null), 8, timestampPut(type));
    default:
      throw new Error(`A ${type.kind} has no fixed width`);
  }
}

function layout(arrowType: arrow.DataType, width: number, put: Put): Layout {
  return { arrowType, width, put };
}

function unitOf(digits: number): arrow.TimeUnit_ {
  return digits === 9 ? arrow.TimeUnit.NANOSECOND : arrow.TimeUnit.MICROSECOND;
}

/** Readers take the greatest value of a date or timestamp, and its negative, for infinity. */
const ENDLESS_DAYS = 2 ** 31 - 1;
const ENDLESS_TICKS = 2n ** 63n - 1n;

function timestampPut({ precision, zoned, zone: name }: Extract<Type, { kind: "timestamp" }>): Put {
  const zone = name === undefined ? undefined : zoneNamed(name);
  return (bytes, start, end, out, at) => {
    const moment = zoned ? readInstant(bytes, start, end, zone) : readTimestamp(bytes, start, end);
    putTicks(ticksOf(moment, precision), precision, out.words, at);
  };
}

export function putTicks(ticks: Whole, digits: number, out: DataView, at: number): void {
  if (typeof ticks === "bigint" && (ticks >= ENDLESS_TICKS || ticks <= -ENDLESS_TICKS)) {
    throw new Misfit(digits === 9 ? "is not between 1677-09-21 and 2262-04-11" : "is over 292,000 years from 1970");
  }
  writeWhole(ticks, 8, out, at);
}

export function putDays(days: number, out: DataView, at: number): void {
  if (Math.abs(days) >= ENDLESS_DAYS) throw new Misfit("is over 5,879,000 years from 1970");
  out.setInt32(at, days, true);
}

const putDate: Put = (bytes, start, end, out, at) => putDays(readDate(bytes, start, end), out.words, at);
const putFloat32: Put = (bytes, start, end, out, at) => out.words.setFloat32(at, readFloat32(bytes, start, end), true);
const putFloat64: Put = (bytes, start, end, out, at) => out.words.setFloat64(at, readFloat64(bytes, start, end), true);
