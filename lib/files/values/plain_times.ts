// Dates and times in their plain spelling. Each result is lent until the next.
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { writeAscii } from "../cells.ts";
import { writeDate, writeTime } from "./time_digits.ts";
import type { Moment } from "./times.ts";

const scratch = new Uint8Array(64);

export function spellDate(days: number): Uint8Array {
  return withEra(writeDate(days, "BC", scratch, 0), days);
}

export function spellTime({ seconds, nanos }: Moment): Uint8Array {
  return scratch.subarray(0, writeTime(seconds, nanos, scratch, 0));
}

export function spellTimestamp({ seconds, nanos }: Moment, suffix = ""): Uint8Array {
  const days = Math.floor(seconds / DAY_SECONDS);
  const at = writeDate(days, "BC", scratch, 0);
  scratch[at] = 32;
  return withEra(writeAscii(suffix, scratch, writeTime(seconds - days * DAY_SECONDS, nanos, scratch, at + 1)), days);
}

const FIRST_DAY_OF_YEAR_1 = -719_162;

function withEra(end: number, days: number): Uint8Array {
  return scratch.subarray(0, days < FIRST_DAY_OF_YEAR_1 ? writeAscii(" BC", scratch, end) : end);
}

/** For a message: the first and the last moment of a span, which are in seconds since 1970. */
export function spellSpan(span: [number, number]): string {
  return span.map((seconds) => new TextDecoder().decode(spellTimestamp({ seconds, nanos: 0 }))).join(" and ");
}
