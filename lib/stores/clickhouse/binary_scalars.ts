// Single values in RowBinary. The server takes any bytes as they come, so each is checked here.
import { isIPv4, isIPv6 } from "node:net";
import { ByteBuffer } from "../../core/byte_buffer.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import type { Type } from "../../core/type.ts";
import { readBoolean, readUuid } from "../../files/values/bytes.ts";
import { integerRange, readDecimal, readInteger, type Whole, writeWhole } from "../../files/values/exact_numbers.ts";
import { readFloat32, readFloat64 } from "../../files/values/floats.ts";
import { Misfit, textOf } from "../../files/values/misfit.ts";
import { spellSpan } from "../../files/values/plain_times.ts";
import { readDate, readInstant, ticksOf } from "../../files/values/times.ts";
import { zoneNamed } from "../../files/values/zones.ts";
import type { Calendar } from "./calendar.ts";
import { contentOf, enumMembers, familyOf, typeOf } from "./types.ts";

/** Adds the value that bytes[start, end) spell. Throws a Misfit. */
export type Put = (bytes: Uint8Array, start: number, end: number, out: ByteBuffer) => void;

const UTC = zoneNamed("UTC");
/** The seconds whose nanoseconds fit 64 bits. */
const NANOSECOND_SPAN = 9_223_372_035;

/** Undefined for a type that goes as text, for the server to read. */
export function scalarPut(typeName: string, calendar: Calendar): Put | undefined {
  const { name, inner } = familyOf(typeName);
  const type = typeOf(typeName);
  switch (type?.kind) {
    case "boolean":
      return (bytes, start, end, out) => putWhole(Number(readBoolean(bytes, start, end)), 1, out);
    case "integer": {
      const [range, width] = [integerRange(type.bits, type.signed), type.bits / 8];
      return (bytes, start, end, out) => putWhole(readInteger(bytes, start, end, range), width, out);
    }
    case "decimal": {
      const { precision = 0, scale = 0 } = type;
      const width = precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
      return (bytes, start, end, out) => putWhole(readDecimal(bytes, start, end, precision, scale), width, out);
    }
    case "float":
      return type.bits === 64 ? putFloat64 : type.bits === 32 ? putFloat32 : putBFloat16;
    case "text":
      if (name.startsWith("Enum")) return enumPut(inner, name === "Enum8" ? 1 : 2);
      return type.length ? fixedPut(type.length) : putString;
    case "uuid":
      return putUuid;
    case "date":
      return datePut(name === "Date32", calendar);
    case "timestamp":
      return instantPut(type, name === "DateTime64", calendar);
    default:
      return undefined;
  }
}

/** For a type that the server reads from text. Under Nullable, it would read a bad value as NULL. */
export function textPut(family: string): Put {
  const [isValid, what] = TEXT_CHECKS[family] ?? [];
  return (bytes, start, end, out) => {
    if (isValid && !isValid(textOf(bytes, start, end))) throw new Misfit(`is not ${what}`);
    putString(bytes, start, end, out);
  };
}

const TEXT_CHECKS: Record<string, [(text: string) => boolean, string]> = {
  IPv4: [isIPv4, "an IPv4 address"],
  IPv6: [(text) => isIPv6(text) && !text.includes("%"), "an IPv6 address"],
  JSON: [(text) => /^\s*\{/.test(text), "a JSON object"],
};

export function putByte(byte: number, out: ByteBuffer): void {
  out.reserve(1).bytes[out.size++] = byte;
}

/** Seven bits at a time, least first. */
export function putLength(length: number, out: ByteBuffer): void {
  for (; length > 127; length >>>= 7) putByte(length & 127 | 128, out);
  putByte(length, out);
}

function putWhole(value: Whole, width: number, out: ByteBuffer): void {
  writeWhole(value, width, out.reserve(width + 8).words, out.size);
  out.size += width;
}

function putBytes(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  const to = out.reserve(end - start).bytes;
  if (end - start > 48) to.set(bytes.subarray(start, end), out.size);
  else for (let from = start, at = out.size; from < end;) to[at++] = bytes[from++];
  out.size += end - start;
}

function putString(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  putLength(end - start, out);
  putBytes(bytes, start, end, out);
}

function fixedPut(length: number): Put {
  const padding = new Uint8Array(length);
  return (bytes, start, end, out) => {
    if (end - start > length) throw new Misfit(`is longer than ${length} bytes`);
    putBytes(bytes, start, end, out);
    putBytes(padding, end - start, length, out);
  };
}

function enumPut(members: string, width: number): Put {
  const numbers = new Map(enumMembers(members).map(({ quoted, number }) => [contentOf(quoted), number]));
  return (bytes, start, end, out) => {
    const number = numbers.get(textOf(bytes, start, end));
    if (number === undefined) throw new Misfit("is not one of the enum's names");
    putWhole(number, width, out);
  };
}

function putFloat64(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  out.reserve(8).words.setFloat64(out.size, readFloat64(bytes, start, end), true);
  out.size += 8;
}

function putFloat32(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  out.reserve(4).words.setFloat32(out.size, readFloat32(bytes, start, end), true);
  out.size += 4;
}

/** The upper half of a 32-bit float. */
function putBFloat16(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  putFloat32(bytes, start, end, out);
  const bits = out.memory.words.getUint32(out.size -= 4, true);
  if (bits & 0xffff) throw new Misfit("has more digits than a 16-bit float holds");
  putWhole(bits >>> 16, 2, out);
}

/** Two 64-bit numbers, each least byte first. */
function putUuid(bytes: Uint8Array, start: number, end: number, out: ByteBuffer): void {
  const { bytes: to, words } = out.reserve(16);
  readUuid(bytes, start, end, to, out.size);
  for (let half = 0; half < 2; half++, out.size += 8) {
    const high = words.getUint32(out.size);
    words.setUint32(out.size, words.getUint32(out.size + 4), true);
    words.setUint32(out.size + 4, high, true);
  }
}

function datePut(isWide: boolean, calendar: Calendar): Put {
  const [first, last] = isWide ? [calendar.first, calendar.last] : [0, Math.min(0xffff, calendar.last)];
  return (bytes, start, end, out) => {
    const day = readDate(bytes, start, end);
    if (day < first || day > last) {
      throw new Misfit(
        `is not between ${spellSpan([first * DAY_SECONDS, last * DAY_SECONDS]).replaceAll(" 00:00:00", "")}`,
      );
    }
    putWhole(day, isWide ? 4 : 2, out);
  };
}

function instantPut({ precision }: Type & { kind: "timestamp" }, isWide: boolean, calendar: Calendar): Put {
  const reach = isWide ? NANOSECOND_SPAN * 10 ** (9 - precision) : 0xffff_ffff;
  const first = isWide ? Math.max(-reach, calendar.first * DAY_SECONDS) : 0;
  const last = Math.min(reach, (calendar.last + 1) * DAY_SECONDS - 1);
  return (bytes, start, end, out) => {
    const moment = readInstant(bytes, start, end, UTC);
    if (moment.seconds < first || moment.seconds > last) {
      throw new Misfit(`is not between ${spellSpan([first, last])}`);
    }
    putWhole(ticksOf(moment, precision), isWide ? 8 : 4, out);
  };
}
