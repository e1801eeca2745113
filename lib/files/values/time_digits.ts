// Writing a date or a time of day as digits. Each function returns where it stopped.
import { writeDigits } from "../../core/batch.ts";

const [MINUS, POINT, ZERO, COLON] = new TextEncoder().encode("-.0:");

/** How the year before year 1 is written: as `0000`, with `-0001` before it, or as `0001`, for a `BC` to follow. */
export type EarlyYears = "signed" | "BC";

/** From days since 1970. It counts in cycles of 400 years that start in March, so that a leap day comes last. */
export function writeDate(days: number, earlyYears: EarlyYears, out: Uint8Array, at: number): number {
  const cycle = Math.floor((days + 719_468) / 146_097);
  const dayOfCycle = days + 719_468 - cycle * 146_097 | 0;
  const leapDays = (dayOfCycle / 1460 | 0) - (dayOfCycle / 36_524 | 0) + (dayOfCycle / 146_096 | 0);
  const yearOfCycle = (dayOfCycle - leapDays) / 365 | 0;
  const dayOfYear = dayOfCycle - (365 * yearOfCycle + (yearOfCycle >> 2) - (yearOfCycle / 100 | 0));
  const fromMarch = (5 * dayOfYear + 2) / 153 | 0;
  let year = cycle * 400 + yearOfCycle + (fromMarch < 10 ? 0 : 1);
  if (year < 1 && earlyYears === "BC") year = 1 - year;
  if (year < 0) out[at++] = MINUS;
  at = writeDigits(Math.abs(year), 4, out, at);
  out[at] = MINUS;
  at = writePair(fromMarch < 10 ? fromMarch + 3 : fromMarch - 9, out, at + 1);
  out[at] = MINUS;
  return writePair(dayOfYear - ((153 * fromMarch + 2) / 5 | 0) + 1, out, at + 1);
}

/** From seconds since midnight. */
export function writeTime(seconds: number, nanos: number, out: Uint8Array, at: number): number {
  const whole = seconds | 0;
  at = writeHoursAndMinutes(whole / 60 | 0, out, at);
  out[at] = COLON;
  return writeFraction(nanos, out, writePair(whole % 60, out, at + 1));
}

export function writeHoursAndMinutes(minutes: number, out: Uint8Array, at: number): number {
  at = writePair(minutes / 60 | 0, out, at);
  out[at] = COLON;
  return writePair(minutes % 60, out, at + 1);
}

/** With no last zeros, and nothing for a whole second. */
export function writeFraction(nanos: number, out: Uint8Array, at: number): number {
  if (!nanos) return at;
  out[at] = POINT;
  at = writeDigits(nanos, 9, out, at + 1);
  while (out[at - 1] === ZERO) at--;
  return at;
}

function writePair(value: number, out: Uint8Array, at: number): number {
  out[at] = ZERO + (value / 10 | 0);
  out[at + 1] = ZERO + value % 10;
  return at + 2;
}
