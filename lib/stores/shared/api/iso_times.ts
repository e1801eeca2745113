// The APIs' dates and times, respelled as `2026-01-31 23:59:59.123456+00:00`, with no last zeros in the fraction. It is
// all arithmetic on bytes: a Date has only milliseconds, and one for each cell would be slow. Each result is lent until
// the next call.
import type { Failure } from "../../../core/failure.ts";
import { DAY_SECONDS } from "../../../core/timestamps.ts";
import { writeDate, writeFraction, writeHoursAndMinutes, writeTime } from "../../../files/values/time_digits.ts";
import { malformed } from "./json_scan.ts";

const [PLUS, MINUS, POINT, ZERO, COLON, SPACE, LETTER_T, LETTER_Z] = new TextEncoder().encode("+-.0: TZ");
const SECOND_NANOS = 1e9;
const NANOS_OF_LAST_DIGIT = [1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1];
const LONGEST = 48;

const out = new Uint8Array(LONGEST + 8);
/** The start of `out` at each length, so that a cell costs no new view. */
const written = Array.from({ length: out.length }, (_, length) => out.subarray(0, length));

function notATime(): Failure {
  return malformed("a date or time is not as the API describes it");
}

/** The number that these digits spell. Fourteen of them are exact in a double, and outlast every store's calendar. */
export function digitsAt(cell: Uint8Array, start: number, end: number): number {
  if (start >= end || end - start > 14) throw notATime();
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = cell[at] - ZERO;
    if (digit < 0 || digit > 9) throw notATime();
    value = value * 10 + digit;
  }
  return value;
}

/** From days since 1970. */
export function dateOfDays(cell: Uint8Array): Uint8Array {
  if (cell.length > 10) throw notATime();
  const days = cell[0] === MINUS ? -digitsAt(cell, 1, cell.length) : digitsAt(cell, 0, cell.length);
  return written[writeDate(days, "signed", out, 0)];
}

/** From seconds since midnight, such as `3600.5`. */
export function timeOfSeconds(cell: Uint8Array): Uint8Array {
  const point = pointIn(cell, cell.length);
  const seconds = digitsAt(cell, 0, point);
  if (seconds >= DAY_SECONDS) throw notATime();
  return written[writeTime(seconds, nanosAt(cell, point + 1, cell.length), out, 0)];
}

/** From seconds since 1970, such as `-1.5`, which stop at `end`. With an offset in minutes it is an instant. */
export function timestampOfSeconds(cell: Uint8Array, end: number, offset?: number): Uint8Array {
  const negative = cell[0] === MINUS;
  const point = pointIn(cell, end);
  return timestamp(negative, digitsAt(cell, +negative, point), nanosAt(cell, point + 1, end), offset);
}

/** From microseconds since 1970. */
export function instantOfMicros(cell: Uint8Array): Uint8Array {
  const negative = cell[0] === MINUS;
  const point = Math.max(+negative, cell.length - 6);
  const seconds = point > +negative ? digitsAt(cell, +negative, point) : 0;
  return timestamp(negative, seconds, digitsAt(cell, point, cell.length) * 1000, 0);
}

/** From ISO's own spelling of a time or timestamp, such as `2026-01-31T23:59:59.500Z`. An offset stays. */
export function plainIso(cell: Uint8Array): Uint8Array {
  if (cell.length > LONGEST) throw notATime();
  let from = 0;
  for (; from < cell.length && cell[from] !== POINT && cell[from] !== LETTER_Z; from++) {
    out[from] = cell[from] === LETTER_T ? SPACE : cell[from];
  }
  let at = from;
  if (from < cell.length && cell[from] === POINT) {
    const start = ++from;
    while (from < cell.length && cell[from] >= ZERO && cell[from] < COLON) from++;
    at = writeFraction(nanosAt(cell, start, from), out, at);
  }
  if (from < cell.length && cell[from] === LETTER_Z) return written[writeOffset(0, at)];
  while (from < cell.length) out[at++] = cell[from++];
  return written[at];
}

function pointIn(cell: Uint8Array, end: number): number {
  let at = 0;
  while (at < end && cell[at] !== POINT) at++;
  return at;
}

function nanosAt(cell: Uint8Array, start: number, end: number): number {
  if (end - start > 9) throw notATime();
  return start < end ? digitsAt(cell, start, end) * NANOS_OF_LAST_DIGIT[end - start] : 0;
}

function timestamp(negative: boolean, seconds: number, nanos: number, offset?: number): Uint8Array {
  // The sign covers the fraction too: -1.25 is three quarters of a second after -2.
  const borrows = negative && nanos > 0;
  const local = (negative ? -seconds - +borrows : seconds) + (offset ?? 0) * 60;
  const days = Math.floor(local / DAY_SECONDS);
  let at = writeDate(days, "signed", out, 0);
  out[at++] = SPACE;
  at = writeTime(local - days * DAY_SECONDS, borrows ? SECOND_NANOS - nanos : nanos, out, at);
  return written[offset === undefined ? at : writeOffset(offset, at)];
}

function writeOffset(minutes: number, at: number): number {
  out[at] = minutes < 0 ? MINUS : PLUS;
  return writeHoursAndMinutes(Math.abs(minutes) | 0, out, at + 1);
}
