// Dates, times and timestamps, from a cell's text in bytes[start, end), in the proleptic Gregorian calendar. The year
// comes first and has four digits or more. One before Christ is `0044-03-15 BC`, `0044-03-15 (BC)` or `-0043-03-15`.
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { POWERS_OF_TEN, type Whole } from "./exact_numbers.ts";
import { Misfit, textOf, UnclearInstant } from "./misfit.ts";
import { type Zone, zoneNamed } from "./zones.ts";

/** Since 1970 began, or since midnight. `nanos` is never negative. */
export interface Moment {
  seconds: number;
  nanos: number;
}

const [SPACE, PLUS, DASH, POINT, COLON] = [32, 43, 45, 46, 58];
const MONTH_LENGTHS = [0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** The one result of `readTime` and `readTimestamp`, lent until the next call. */
const moment: Moment = { seconds: 0.5, nanos: 0 };
/** Where the latest part ended. */
let stop = 0;

/** Days since 1970-01-01. */
export function readDate(bytes: Uint8Array, start: number, end: number): number {
  const last = beforeEra(bytes, start, end);
  const days = datePart(bytes, start, last, last < end);
  if (stop !== last) throw new Misfit("is not a date");
  return days;
}

/** A time of day, which is before 24:00. */
export function readTime(bytes: Uint8Array, start: number, end: number): Moment {
  moment.seconds = timePart(bytes, start, end);
  if (stop !== end) throw notATime();
  return moment;
}

/** A wall-clock time, counted as if it were in UTC. Any other offset would be lost, and is refused. */
export function readTimestamp(bytes: Uint8Array, start: number, end: number): Moment {
  const last = wallClock(bytes, start, end);
  if (stop < last && offsetPart(bytes, stop, last) !== 0) throw new Misfit("has a time zone, which its type has not");
  return moment;
}

/** The cell ends in `Z`, an offset or a zone's name. If not, it is in `zone`, and without that it is refused. */
export function readInstant(bytes: Uint8Array, start: number, end: number, zone: Zone | undefined): Moment {
  const last = wallClock(bytes, start, end);
  if (stop < last) moment.seconds -= offsetPart(bytes, stop, last);
  else toInstant(moment, zone);
  return moment;
}

/** Changes a wall-clock time in the zone into its instant. */
export function toInstant(local: Moment, zone: Zone | undefined): Moment {
  if (!zone) throw new UnclearInstant("has no offset, and the store does not say which time zone it is in");
  local.seconds -= zone(local.seconds);
  return local;
}

/** `readDate`, for a packed cell. */
export function unpackDate(bytes: Uint8Array, start: number, end: number): number {
  return end - start < 4
    ? dayOf(0, 0, 0)
    : dayOf(bytes[start] | bytes[start + 1] << 8, bytes[start + 2], bytes[start + 3]);
}

/** `readTimestamp`, for a packed cell. */
export function unpackTimestamp(bytes: Uint8Array, start: number, end: number): Moment {
  const time = end - start < 7 ? 0 : bytes[start + 4] * 3600 + bytes[start + 5] * 60 + bytes[start + 6];
  moment.seconds = unpackDate(bytes, start, end) * DAY_SECONDS + time;
  moment.nanos = end - start < 11 ? 0 : (bytes[start + 7] | bytes[start + 8] << 8 | bytes[start + 9] << 16) * 1000;
  return moment;
}

/** A moment in units of 10^-digits seconds. */
export function ticksOf({ seconds, nanos }: Moment, digits: number): Whole {
  const fraction = nanos / POWERS_OF_TEN[9 - digits];
  if (fraction !== Math.floor(fraction)) throw tooFine(digits);
  const whole = seconds * POWERS_OF_TEN[digits];
  if (Math.abs(whole) < 9e15) return whole + fraction;
  return BigInt(seconds) * BigInt(POWERS_OF_TEN[digits]) + BigInt(fraction);
}

function tooFine(digits: number): Misfit {
  return new Misfit(`has more than ${digits} decimals of a second`);
}

function notATime(): Misfit {
  return new Misfit("is not a time of day from 00:00:00 to 23:59:59");
}

/** Where the cell ends, less a last ` BC`. */
function beforeEra(bytes: Uint8Array, start: number, end: number): number {
  return end - start > 3 && bytes[end - 1] === 67 && bytes[end - 2] === 66 && bytes[end - 3] === SPACE ? end - 3 : end;
}

/** Reads a date and its time, if any, into `moment`. Returns where the zone, if any, ends. */
function wallClock(bytes: Uint8Array, start: number, end: number): number {
  const last = beforeEra(bytes, start, end);
  const midnight = datePart(bytes, start, last, last < end) * DAY_SECONDS;
  moment.nanos = 0;
  if (stop < last && bytes[stop] !== SPACE && bytes[stop] !== 84) throw new Misfit("is not a timestamp");
  moment.seconds = stop < last ? midnight + timePart(bytes, stop + 1, last) : midnight;
  return last;
}

/** Below zero unless both are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - 48;
  const ones = bytes[at + 1] - 48;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -1;
}

function datePart(bytes: Uint8Array, start: number, end: number, beforeChrist: boolean): number {
  const first = bytes[start] === DASH || bytes[start] === PLUS ? start + 1 : start;
  let year = 0;
  let at = first;
  for (; at < end && at < first + 7 && bytes[at] >= 48 && bytes[at] <= 57; at++) year = year * 10 + bytes[at] - 48;
  if (at < first + 4 || at + 6 > end || bytes[at] !== DASH || bytes[at + 3] !== DASH) {
    throw new Misfit(/^-?infinity$/i.test(textOf(bytes, start, end)) ? "is infinite" : "is not a date, year first");
  }
  const month = twoDigits(bytes, at + 1);
  const day = twoDigits(bytes, at + 4);
  stop = at + 6;
  if (stop + 5 <= end && bytes[stop + 1] === 40 && textOf(bytes, stop, stop + 5) === " (BC)") {
    beforeChrist = true;
    stop += 5;
  }
  if (beforeChrist) year = 1 - year;
  else if (bytes[start] === DASH) year = 0 - year;
  return dayOf(year, month, day);
}

function dayOf(year: number, month: number, day: number): number {
  if (month === 0 || day === 0) throw new Misfit("is a zero date");
  const exists = month > 0 && month <= 12 && day > 0 && day <= MONTH_LENGTHS[month] &&
    (month !== 2 || day < 29 || year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0));
  if (!exists) throw new Misfit("is not a day of the calendar");
  return daysSince1970(year, month, day);
}

/** Years are counted from March, so that a leap day comes last, and from ten million years ago, so none is negative. */
function daysSince1970(year: number, month: number, day: number): number {
  const years = (month > 2 ? year : year - 1) + 10_000_000;
  const leapDays = (years >> 2) - (years / 100 | 0) + (years / 400 | 0);
  const dayOfYear = ((153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 | 0) + day - 1;
  return years * 365 + leapDays + dayOfYear - 3_653_144_468;
}

/** Returns the whole seconds, and leaves the rest in `moment.nanos`. */
function timePart(bytes: Uint8Array, start: number, end: number): number {
  if (start + 5 > end || bytes[start + 2] !== COLON) throw notATime();
  const hours = twoDigits(bytes, start);
  const minutes = twoDigits(bytes, start + 3);
  const hasSeconds = start + 8 <= end && bytes[start + 5] === COLON;
  const seconds = hasSeconds ? twoDigits(bytes, start + 6) : 0;
  if ((hours | minutes | seconds) < 0 || hours > 23 || minutes > 59 || seconds > 59) throw notATime();
  let at = start + (hasSeconds ? 8 : 5);
  let nanos = 0;
  if (hasSeconds && at < end && bytes[at] === POINT) {
    let digits = 0;
    for (at++; at < end && bytes[at] >= 48 && bytes[at] <= 57; at++) {
      if (digits < 9) {
        nanos = nanos * 10 + bytes[at] - 48;
        digits++;
      } else if (bytes[at] !== 48) throw tooFine(9);
    }
    if (!digits) throw notATime();
    nanos *= POWERS_OF_TEN[9 - digits];
  }
  moment.nanos = nanos | 0;
  stop = at;
  return hours * 3600 + minutes * 60 + seconds;
}

/** Seconds ahead of UTC: `Z`, `+02`, `+0530`, `-00:53:28`, or a zone's name, which is asked about `moment`. */
function offsetPart(bytes: Uint8Array, start: number, end: number): number {
  let at = bytes[start] === SPACE ? start + 1 : start;
  const sign = bytes[at];
  if (sign === 90 && at + 1 === end) return 0;
  if (sign !== PLUS && sign !== DASH) {
    if (at === start) throw new Misfit("is not a timestamp");
    return zoneNamed(textOf(bytes, at, end))(moment.seconds);
  }
  let offset = 0;
  at++;
  for (let unit = 3600; unit === 3600 || at < end; unit /= 60, at += 2) {
    if (unit < 3600 && bytes[at] === COLON) at++;
    const part = at + 2 <= end && unit >= 1 ? twoDigits(bytes, at) : -1;
    if (part < 0 || part > (unit === 3600 ? 23 : 59)) throw new Misfit("has an offset that cannot be read");
    offset += part * unit;
  }
  return sign === DASH ? 0 - offset : offset;
}
