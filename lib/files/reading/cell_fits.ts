// A file's cell, read by its column's type: first as people write it, then through the check that copy makes.
import type { Limits, ReadText } from "../../core/destination.ts";
import { parseBoolean } from "../../core/parsers.ts";
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { FLOAT64, isNested, TEXT, type Type } from "../../core/type.ts";
import { plainDigits } from "../values/exact_numbers.ts";
import { type Fit, fitOf } from "../values/fitting.ts";
import { isPlainDouble } from "../values/floats.ts";
import { Misfit, textOf } from "../values/misfit.ts";
import { readDate, readTimestamp } from "../values/times.ts";
import { checkKeysOnce } from "./json_keys.ts";
import { nestedFit } from "./nested_fit.ts";
import type { ReadOptions } from "./row_file.ts";
import { exactFloat, plainNumber, refuseGroupingPoint, refuseShortened } from "./written_numbers.ts";
import { momentReader, plainTime } from "./written_times.ts";

const encoder = new TextEncoder();
/** Longer than any way to write a date or a time. */
const LONGEST_MOMENT = 100;
const YEAR_1 = -719_162 * DAY_SECONDS;

/** The cells are UTF-8; unless they are text, they are not empty and have no spaces around them. */
export function cellFit(type: Type, limits: Limits, options: ReadOptions): Fit | undefined {
  const { ownValue } = limits;
  const fit = isNested(type)
    ? nestedFit(type, {
      fitOf: (leaf) => strictFit(leaf, { ...limits, span: undefined }),
      readerOf: (leaf) => strictReader(leaf, limits, options),
    })
    : readingFit(strictReader(type, limits, options)) ?? lenientFit(type, limits, options);
  if (!fit || !ownValue) return fit;
  return (bytes, start, end) => {
    try {
      return fit(bytes, start, end);
    } catch (error) {
      const own = ownValue(textOf(bytes, start, end), (text) => fitText(fit, text));
      if (own === undefined) throw error;
      return own;
    }
  };
}

/** Undefined where the store can be trusted with the text. */
function strictReader(leaf: Type, limits: Limits, options: ReadOptions): ReadText | undefined {
  return limits.strictTexts?.(leaf, (part) => {
    const fit = lenientFit(part, { ...limits, span: undefined }, options)!;
    return (text) => {
      const cell = fitText(fit, text);
      return typeof cell === "string" ? cell : textOf(cell, 0, cell.length);
    };
  });
}

function readingFit(read: ReadText | undefined): Fit | undefined {
  return read && ((bytes, start, end) => refuseNul(bytes, start, end) ?? read(textOf(bytes, start, end)));
}

function lenientFit(type: Type, limits: Limits, options: ReadOptions): Fit | undefined {
  const fit = strictFit(type, limits);
  switch (type.kind) {
    case "boolean":
      return respelling(
        fit,
        isUsualBoolean,
        (text) => String(parseBoolean(text.replace(/^([01])\.0+$/, "$1")) ?? text),
      );
    case "integer":
    case "decimal":
    case "float":
      return numberFit(type, fit, options);
    case "date":
    case "timestamp":
      return respelling(keepingPlain(fit, type, limits), isUsualMoment, momentReader(options));
    case "time":
      return respelling(fit, (_, start, end) => end - start > LONGEST_MOMENT, plainTime);
    case "uuid":
      return respelling(fit, (bytes, start) => bytes[start] !== 123, (text) => text.replace(/^\{(.*)\}$/, "$1"));
    case "text":
      return type.length || type.padded ? fit : limits.refusesNul ? refuseNul : undefined;
    case "json":
      return limits.dropsRepeatedKeys ? (bytes, start, end) => void checkKeysOnce(textOf(bytes, start, end)) : fit;
    case "dynamic":
      return undefined;
    default:
      return fit;
  }
}

/** For a cell that is spelled as `rows` would. */
function strictFit(type: Type, limits: Limits): Fit {
  if (type.kind === "float") return floatFit(type.bits, limits);
  if (type.kind === "binary") return fitOf({ type, spelling: "hex" }, type, limits);
  const spellsItself = type.kind === "text" || type.kind === "timestamp" && type.zoned;
  return fitOf({ type: spellsItself ? type : TEXT }, type, limits);
}

function respelling(
  fit: Fit,
  isUsual: (bytes: Uint8Array, start: number, end: number) => boolean,
  respell: (text: string) => string,
): Fit {
  return (bytes, start, end) =>
    isUsual(bytes, start, end) ? fit(bytes, start, end) : fitText(fit, respell(textOf(bytes, start, end)));
}

function fitText(fit: Fit, text: string): Uint8Array | string {
  const cell = encoder.encode(text);
  return fit(cell, 0, cell.length) ?? cell;
}

/** Nearly every cell of a clean file is in its plain spelling already. Spelling it again would cost more than its check. */
function keepingPlain(
  fit: Fit,
  type: Type,
  { span: [first, last] = [-Infinity, Infinity], utcSuffix = "" }: Limits,
): Fit {
  const fits = (seconds: number) => seconds >= Math.max(first, YEAR_1) && seconds <= last;
  if (type.kind !== "timestamp") {
    return (bytes, start, end) =>
      end - start === 10 && fits(readDate(bytes, start, end) * DAY_SECONDS) ? undefined : fit(bytes, start, end);
  }
  const suffix = encoder.encode(type.zoned ? utcSuffix : "");
  if (type.zoned && !suffix.length) return fit;
  const longest = 20 + Math.min(9, type.precision);
  return (bytes, start, end) => {
    const stop = end - suffix.length;
    let isPlain = bytes[start + 10] === 32 && bytes[start + 4] === 45 &&
      (stop - start === 19 || stop - start <= longest && bytes[start + 19] === 46 && bytes[stop - 1] !== 48);
    for (let at = start + 20; at < stop; at++) isPlain &&= bytes[at] >= 48 && bytes[at] <= 57;
    for (let i = 0; i < suffix.length; i++) isPlain &&= bytes[stop + i] === suffix[i];
    isPlain &&= stop - start >= 19 && bytes[start + 16] === 58;
    return isPlain && fits(readTimestamp(bytes, start, stop).seconds) ? undefined : fit(bytes, start, end);
  };
}

function isUsualBoolean(bytes: Uint8Array, start: number, end: number): boolean {
  const first = bytes[start];
  return (first | 32) === 116 || (first | 32) === 102 || first <= 49 && end - start === 1;
}

function isUsualMoment(bytes: Uint8Array, start: number, end: number): boolean {
  const length = end - start;
  if (length < 10 || bytes[start + 4] !== 45 || bytes[start + 7] !== 45) return length > LONGEST_MOMENT;
  if (length === 10) return true;
  return length >= 19 && bytes[start + 13] === 58 && bytes[start + 16] === 58 &&
    (length === 19 || bytes[start + 19] !== 44 && !hasHalfOfDay(bytes, start + 19, end));
}

function hasHalfOfDay(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if ((bytes[at] | 32) === 109) return true;
  return false;
}

function numberFit(type: Type, fit: Fit, options: ReadOptions): Fit {
  const points = options.decimalComma || type.kind === "integer" ? 0 : 1;
  // A number of no more digits fits, whatever they are.
  const surelyFits = type.kind === "integer" && type.signed
    ? Math.floor((type.bits - 1) * Math.log10(2))
    : type.kind === "float" && type.bits === 64
    ? 15
    : 0;
  // A store without booleans keeps them in its narrowest integer.
  const words = type.kind !== "integer" ? undefined : type.bits <= 8 ? /^[a-z]+$/i : /^(true|false)$/i;
  // Three decimals would be more than such a column is meant for.
  const doubtsPoint = options.pointMayGroup &&
    (type.kind === "integer" || type.kind === "decimal" && (type.scale ?? 3) < 3);
  return (bytes, start, end) => {
    if (doubtsPoint && end - start > 4 && bytes[end - 4] === 46) {
      refuseGroupingPoint(textOf(bytes, start, end), options);
    }
    const digits = plainDigits(bytes, start, end, points);
    if (digits) return digits <= surelyFits ? undefined : fit(bytes, start, end);
    const text = textOf(bytes, start, end);
    const truth = words?.test(text) ? parseBoolean(text) : undefined;
    const plain = truth === undefined ? plainNumber(text, options) : String(Number(truth));
    if (type.kind !== "float") refuseShortened(plain);
    return fitText(fit, plain);
  };
}

function floatFit(bits: number, limits: Limits): Fit {
  const notFinite = fitOf({ type: TEXT }, FLOAT64, limits);
  return (bytes, start, end) => {
    if (bytes[end - 1] > 57) return notFinite(bytes, start, end);
    if (bits === 64 && isPlainDouble(bytes, start, end)) return undefined;
    const value = exactFloat(bytes, start, end, bits);
    return Object.is(value, -0) ? "-0" : String(value);
  };
}

function refuseNul(bytes: Uint8Array, start: number, end: number): undefined {
  for (let at = start; at < end; at++) if (bytes[at] === 0) throw new Misfit("holds a NUL character");
}
