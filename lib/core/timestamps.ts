export const DAY_SECONDS = 86_400;

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)?(?: ?(Z|[+-]\d\d(?::?\d\d)?))?)?$/i;

export interface Timestamp {
  date: string;
  /** `23:59:59` */
  time: string;
  /** A point and its digits, or nothing. */
  fraction: string;
  /** `Z` or an offset. */
  zone?: string;
}

/** Takes ISO text apart, with or without its time, seconds and zone. The calendar is not checked. */
export function splitTimestamp(text: string): Timestamp | undefined {
  const [, date, minutes = "00:00", seconds = ":00", fraction = "", zone] = TIMESTAMP.exec(text) ?? [];
  return date ? { date, time: minutes + seconds, fraction, zone } : undefined;
}

/** A wall-clock time in whole seconds, moved to UTC; undefined if the calendar has no such time. */
export function inUtc(local: string, zone: string): string | undefined {
  const spelled = (time: string) => new Date(time).toJSON()?.slice(0, 19);
  if (local.startsWith("0000") || spelled(`${local}Z`) !== local) return undefined;
  const offset = /^z$/i.test(zone) ? "Z" : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}`;
  const utc = spelled(local + offset);
  return /^\d{4}-/.test(utc ?? "") ? utc.replace("T", " ") : undefined;
}

/** Zones that only a store prints: Trino's names, and Postgres's offsets from before there were time zones. */
const RARE_ZONE = /^(.*:\d\d(?:\.\d+)?)(?: (UTC|[a-z]+\/[\w/+-]+)|([+-])(\d\d):([0-5]\d):([0-5]\d))$/i;

/**
 * Reads a timestamp as any store prints it. `time` is in whole seconds, and in UTC if there was a zone. Undefined if the
 * calendar has no such time, or if the zone's clocks showed it twice or never.
 */
export function parseTimestamp(text: string): { time: string; fraction: string; zoned: boolean } | undefined {
  const [rare, rest = text, name, sign, hours, minutes, seconds] = RARE_ZONE.exec(text) ?? [];
  const parts = splitTimestamp(rest);
  if (!parts || rare && parts.zone) return undefined;
  const local = `${parts.date}T${parts.time}`;
  let time = inUtc(local, parts.zone ?? "Z");
  if (time && rare) {
    const aheadMs = name ? aheadOfUtcMs(local, name) : +`${sign}1000` * (+hours * 3600 + +minutes * 60 + +seconds);
    time = inUtc(new Date(Date.parse(`${local}Z`) - aheadMs).toJSON()?.slice(0, 19) ?? "", "Z");
  }
  return time ? { time, fraction: parts.fraction, zoned: !!(rare || parts.zone) } : undefined;
}

/** NaN if there is no one answer. */
function aheadOfUtcMs(local: string, zone: string): number {
  try {
    return Temporal.PlainDateTime.from(local).toZonedDateTime(zone, { disambiguation: "reject" }).offsetNanoseconds /
      1e6;
  } catch {
    return NaN;
  }
}
