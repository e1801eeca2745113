// Integers and decimals, from a cell's text in bytes[start, end). Nothing is rounded.
import { Misfit, textOf } from "./misfit.ts";

/** A number while it is a safe integer, which is far cheaper; otherwise a bigint. */
export type Whole = number | bigint;

/** The powers of ten that a double holds exactly. */
export const POWERS_OF_TEN: Float64Array = Float64Array.from({ length: 23 }, (_, i) => Number(`1e${i}`));

const SAFE_DIGITS = 15;
/** More than any store's decimal has. It keeps `1e999999999` from being written out. */
const MOST_DIGITS = 150_000;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

/** The value times 10^scale. `1.50` fits a scale of 1, and `1e3` a scale of 0. */
export function readDecimal(bytes: Uint8Array, start: number, end: number, precision: number, scale: number): Whole {
  const negative = bytes[start] === 45;
  let value = 0;
  let point = -1;
  let at = negative ? start + 1 : start;
  const first = at;
  for (; at < end; at++) {
    const digit = bytes[at] - 48;
    if (digit >= 0 && digit <= 9) value = value * 10 + digit;
    else if (digit === -2 && point < 0 && at > first) point = at;
    else break;
  }
  const missing = point < 0 ? scale : scale - (end - point - 1);
  const digits = end - first - (point < 0 ? 0 : 1) + missing;
  if (at < end || at === first || missing < 0 || digits > precision) {
    return readAnySpelling(textOf(bytes, start, end), precision, scale);
  }
  if (digits <= SAFE_DIGITS) return (negative ? 0 - value : value) * POWERS_OF_TEN[missing];
  if (digits - missing > SAFE_DIGITS) return readAnySpelling(textOf(bytes, start, end), precision, scale);
  return BigInt(negative ? -value : value) * bigPower(missing);
}

const bigPowers: bigint[] = [];

function bigPower(exponent: number): bigint {
  return bigPowers[exponent] ??= 10n ** BigInt(exponent);
}

function readAnySpelling(text: string, precision: number, scale: number): Whole {
  const match = NUMBER.exec(text);
  if (!match) throw new Misfit(/^[+-]?(nan|inf)/i.test(text) ? "is not a finite number" : "is not a number");
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const all = whole + fraction;
  let [first, last] = [0, all.length];
  while (first < last && all[first] === "0") first++;
  while (last > first && all[last - 1] === "0") last--;
  if (first === last) return 0;
  const zeros = whole.length - last + Number(exponent) + scale;
  if (zeros < 0) throw new Misfit(scale ? `has more than ${scale} decimal places` : "is not a whole number");
  const length = last - first + zeros;
  const most = Math.min(precision, MOST_DIGITS);
  if (length > most) throw new Misfit(`has more than ${most - scale} digits${scale ? " before the point" : ""}`);
  const digits = sign + all.slice(first, last) + "0".repeat(zeros);
  return length <= SAFE_DIGITS ? Number(digits) : BigInt(digits);
}

/** The least and the greatest value of an integer type. */
export interface IntegerRange {
  least: Whole;
  greatest: Whole;
  /** The same, as far as a safe integer could reach them. Comparing a number with a bigint is slow. */
  low: number;
  high: number;
}

export function integerRange(bits: number, signed: boolean): IntegerRange {
  const count = bits === Infinity ? undefined : 1n << BigInt(signed ? bits - 1 : bits);
  const least = !signed ? 0 : count ? -count : -Infinity;
  const greatest = count ? count - 1n : Infinity;
  return { least, greatest, low: Number(least), high: Number(greatest) };
}

export function readInteger(bytes: Uint8Array, start: number, end: number, range: IntegerRange): Whole {
  const value = readDecimal(bytes, start, end, MOST_DIGITS, 0);
  const fits = typeof value === "number"
    ? value >= range.low && value <= range.high
    : value >= range.least && value <= range.greatest;
  if (!fits) throw new Misfit(`is not between ${range.least} and ${range.greatest}`);
  return value;
}

/** How many digits a number has, if it is only digits with no needless zero, a minus and `points` points. Else 0. */
export function plainDigits(bytes: Uint8Array, start: number, end: number, points: number): number {
  const first = bytes[start] === 45 ? start + 1 : start;
  if (bytes[first] === 48 && first + 1 < end && bytes[first + 1] !== 46) return 0;
  let digits = end - first;
  for (let at = first; at < end; at++) {
    const byte = bytes[at];
    if (byte >= 48 && byte <= 57) continue;
    if (byte !== 46 || points-- === 0 || at === first || at === end - 1) return 0;
    digits--;
  }
  return digits;
}

/** In two's complement, least byte first, in 1, 2, 4, 8, 16 or 32 bytes. */
export function writeWhole(value: Whole, width: number, out: DataView, at: number): void {
  if (typeof value === "bigint") {
    out.setBigInt64(at, value, true);
    for (let i = 8; i < width; i += 8) out.setBigInt64(at + i, value >>= 64n, true);
  } else if (width === 1) out.setInt8(at, value);
  else if (width === 2) out.setInt16(at, value, true);
  else {
    out.setInt32(at, value | 0, true);
    if (width >= 8) out.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
    for (let i = 8; i < width; i += 4) out.setInt32(at + i, value < 0 ? -1 : 0);
  }
}
