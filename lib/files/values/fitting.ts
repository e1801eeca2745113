// From a cell of one type to the plain spelling of another (see core/destination.ts), if that holds the very value.
import { ByteBuffer } from "../../core/byte_buffer.ts";
import { CellKind, cellKindOf, type Spelled } from "../../core/cell_kind.ts";
import type { Limits } from "../../core/destination.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { BOOLEAN, type Type } from "../../core/type.ts";
import { isPlainNumber, respellNumber } from "../cells.ts";
import { checkJson, checkUtf8, readBoolean, readHex, readUuid, uuidText } from "./bytes.ts";
import { integerRange, readDecimal, readInteger, type Whole } from "./exact_numbers.ts";
import { isPlainDouble, readFloat32, readFloat64 } from "./floats.ts";
import { Misfit, textOf } from "./misfit.ts";
import { holdsPadding, withoutPadding } from "./nested_padding.ts";
import { spellDate, spellSpan, spellTime, spellTimestamp } from "./plain_times.ts";
import { readInstant, readTime, readTimestamp, ticksOf } from "./times.ts";
import { zoneNamed } from "./zones.ts";

/** Gives the new cell, or undefined to keep it as it is. Throws a Misfit. What it gives is lent until the next call. */
export type Fit = (bytes: Uint8Array, start: number, end: number) => Uint8Array | string | undefined;

const [ONE, ZERO] = [Uint8Array.of(49), Uint8Array.of(48)];
/** More digits than any store's decimal has. */
const UNBOUNDED = 150_000;

export function fitOf(from: Spelled, to: Type, limits: Limits): Fit {
  const fit = fitByKind(from, to, limits);
  if (!holdsPadding(from.type)) return fit;
  return (bytes, start, end) => {
    checkUtf8(bytes, start, end);
    const cell = new TextEncoder().encode(
      withoutPadding(new TextDecoder().decode(bytes.subarray(start, end)), from.type),
    );
    return fit(cell, 0, cell.length) ?? cell;
  };
}

function fitByKind(from: Spelled, to: Type, limits: Limits): Fit {
  switch (to.kind) {
    case "boolean":
      return (bytes, start, end) => readBoolean(bytes, start, end) ? ONE : ZERO;
    case "integer":
    case "decimal":
    case "float":
      if (from.type.kind === "boolean") return fitOf(from, BOOLEAN, limits);
      return to.kind === "float" ? floatFit(from.type, to.bits, limits) : exactFit(to, limits);
    case "date":
    case "timestamp":
      return momentFit(from.type, to, limits);
    case "time":
      return (bytes, start, end) => {
        const time = readTime(bytes, start, end);
        ticksOf(time, Math.min(9, to.precision));
        return spellTime(time);
      };
    case "uuid":
      return uuidFit();
    case "binary":
      return binaryFit(from, to.length);
    case "json":
    case "list":
    case "struct":
    case "map":
      return (bytes, start, end) => {
        if (cellKindOf(from) !== CellKind.json) checkJson(bytes, start, end);
        return void checkUtf8(bytes, start, end);
      };
    default:
      return textFit(from, to.kind === "text" ? to : {}, limits);
  }
}

/** Undefined for a finite number. */
function notFinite(bytes: Uint8Array, start: number, end: number, limits: Limits): string | undefined {
  if (bytes[end - 1] <= 57 || !/^[+-]?(nan|inf|infinity)$/i.test(textOf(bytes, start, end))) return undefined;
  const { text } = respellNumber(bytes, start, end);
  if (text === "NaN" ? limits.nan : limits.infinity) return text;
  throw new Misfit(text === "NaN" ? "is NaN" : "is infinite");
}

function exactFit(to: Type & { kind: "integer" | "decimal" }, limits: Limits): Fit {
  const range = to.kind === "integer" ? integerRange(to.bits, to.signed) : undefined;
  const { precision = UNBOUNDED, scale } = to.kind === "decimal" ? to : { scale: 0 };
  return (bytes, start, end) => {
    const word = range ? undefined : notFinite(bytes, start, end, limits);
    if (word) return word;
    let decimals = 0;
    let plain = isPlainNumber(bytes, start, end);
    for (let at = start + 1; at < end; at++) {
      if (bytes[at] === 46) decimals = end - at - 1;
      else if (bytes[at] > 57) plain = false;
    }
    const places = scale ?? (plain ? decimals : placesOf(textOf(bytes, start, end)));
    const value = range ? readInteger(bytes, start, end, range) : readDecimal(bytes, start, end, precision, places);
    return plain && decimals <= Math.max(0, places) && bytes[end - 1] !== 46 ? undefined : spellScaled(value, places);
  };
}

/** How many decimal places a number with an exponent has once that is written out. */
function placesOf(text: string): number {
  const [, fraction = "", exponent = "0"] = /(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  return Math.min(UNBOUNDED, Math.max(0, fraction.length - Number(exponent)));
}

function spellScaled(value: Whole, scale: number): string {
  if (scale <= 0) return value ? value + "0".repeat(-scale) : "0";
  const digits = String(value).replace("-", "").padStart(scale + 1, "0");
  return `${value < 0 ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** A narrow float's shortest digits, read as a double, are another number. So it goes with all its digits. */
function floatFit(from: Type, bits: number, limits: Limits): Fit {
  const fromNarrow = from.kind === "float" && from.bits < 64;
  const isPlain = fromNarrow || bits < 64 ? undefined : from.kind === "float" ? isPlainNumber : isPlainDouble;
  return (bytes, start, end) => {
    const word = notFinite(bytes, start, end, limits);
    if (word || isPlain?.(bytes, start, end)) return word;
    // Text names no float in particular, so it gets the nearest.
    const narrow = fromNarrow || from.kind === "text" && bits < 64;
    const value = (narrow ? readFloat32 : readFloat64)(bytes, start, end);
    if (bits < 64 && Math.fround(value) !== value) throw new Misfit("has more digits than a 32-bit float holds");
    const text = textOf(bytes, start, end);
    if (from.kind !== "float" && /^[+-]?\d{16,}$/.test(text) && BigInt(text) !== BigInt(value)) {
      throw new Misfit("has more digits than a float holds");
    }
    return Object.is(value, -0) ? "-0" : String(value);
  };
}

function momentFit(from: Type, to: Type, { infinity, span, utcSuffix }: Limits): Fit {
  const zoned = from.kind === "timestamp" && from.zoned;
  const zone = zoned ? from.zone === undefined ? undefined : zoneNamed(from.zone) : zoneNamed("UTC");
  // Text may end in an offset, which says what instant it means.
  const takesOffsets = zoned || to.kind === "timestamp" && to.zoned;
  return (bytes, start, end) => {
    if (infinity && bytes[end - 1] === 121 && /^-?infinity$/.test(textOf(bytes, start, end))) return undefined;
    const moment = takesOffsets ? readInstant(bytes, start, end, zone) : readTimestamp(bytes, start, end);
    if (span && (moment.seconds < span[0] || moment.seconds > span[1])) {
      throw new Misfit(`is not between ${spellSpan(span)}`);
    }
    if (to.kind === "timestamp") {
      if (moment.nanos) ticksOf({ seconds: 0, nanos: moment.nanos }, Math.min(9, to.precision));
      return spellTimestamp(moment, to.zoned ? utcSuffix : "");
    }
    if (moment.nanos || moment.seconds % DAY_SECONDS) throw new Misfit("has a time of day");
    return spellDate(moment.seconds / DAY_SECONDS);
  };
}

function uuidFit(): Fit {
  const raw = new Uint8Array(16);
  return (bytes, start, end) => {
    readUuid(bytes, start, end, raw, 0);
    return end - start === 36 ? undefined : uuidText(raw);
  };
}

function binaryFit(from: Spelled, length = Infinity): Fit {
  const isHex = cellKindOf(from) === CellKind.hex;
  const buffer = new ByteBuffer(256);
  return (bytes, start, end) => {
    const out = isHex ? buffer.reserve(end - start).bytes : undefined;
    const size = out ? readHex(bytes, start, end, out, 0) : end - start;
    if (size > length) throw new Misfit(`is longer than ${length} bytes`);
    return out?.subarray(0, size);
  };
}

function textFit(from: Spelled, to: { length?: number; padded?: boolean; mayBeBinary?: boolean }, limits: Limits): Fit {
  const asText = plainTextOf(from, !!to.mayBeBinary);
  const { length = Infinity, padded, mayBeBinary } = to;
  const check = (bytes: Uint8Array, start: number, end: number) => {
    if (!mayBeBinary) checkUtf8(bytes, start, end);
    let characters = end - start;
    for (let at = start; (limits.refusesNul || end - start > length && !mayBeBinary) && at < end; at++) {
      if (bytes[at] === 0 && limits.refusesNul) throw new Misfit("holds a NUL character");
      if ((bytes[at] & 0xc0) === 0x80) characters--;
    }
    if (characters > length) throw new Misfit(`is longer than ${length} ${mayBeBinary ? "bytes" : "characters"}`);
    if (padded && !mayBeBinary && end > start && bytes[end - 1] === 32) {
      throw new Misfit("ends in a space, which a padded column does not keep");
    }
  };
  return (bytes, start, end) => {
    const given = asText?.(bytes, start, end);
    if (given === undefined) return void check(bytes, start, end);
    const cell = typeof given === "string" ? new TextEncoder().encode(given) : given;
    check(cell, 0, cell.length);
    return cell;
  };
}

/** The text that stands for a value of another kind. Undefined where that is the cell itself. */
function plainTextOf(from: Spelled, takesBytes: boolean): Fit | undefined {
  const { type } = from;
  if (type.kind === "boolean") return (bytes, start, end) => String(readBoolean(bytes, start, end));
  if (type.kind === "timestamp") return momentFit(type, { ...type, precision: 9, zoned: false }, { infinity: true });
  if (type.kind === "date") return momentFit(type, type, { infinity: true });
  if (type.kind === "time" || type.kind === "decimal") {
    return (bytes, start, end) => textOf(bytes, start, end).replace(/(\.\d*[1-9])0+$|\.0+$/, "$1");
  }
  if (type.kind === "binary" && takesBytes) return binaryFit(from);
  if (type.kind === "other" && cellKindOf(from) === CellKind.binary) {
    return (bytes, start, end) => `\\x${bytes.subarray(start, end).toHex()}`;
  }
  if (type.kind !== "text" || !type.padded || type.mayBeBinary && takesBytes) return undefined;
  const padding = type.mayBeBinary ? 0 : 32;
  return (bytes, start, end) => {
    while (end > start && bytes[end - 1] === padding) end--;
    return bytes.subarray(start, end);
  };
}
