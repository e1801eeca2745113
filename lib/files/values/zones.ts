// From a wall-clock time in a zone to the instant. Times are seconds since 1970.
import { DAY_SECONDS } from "../../core/timestamps.ts";
import { Misfit, UnclearInstant } from "./misfit.ts";

/** The seconds by which the zone is ahead of UTC at a wall-clock time. */
export type Zone = (local: number) => number;

const MOST_DAYS_KEPT = 50_000;
const zones = new Map<string, Zone>();

/** `name` is `UTC`, an offset, or a name of the tz database. An hour that happens twice, or never, is refused. */
export function zoneNamed(name: string): Zone {
  let zone = zones.get(name);
  if (!zone) zones.set(name, zone = fixedZone(name) ?? ruledZone(name));
  return zone;
}

/** The seconds by which a zone of the tz database is ahead of UTC at an instant. */
export function offsetAt(name: string, instant: number): number {
  return inZone(name, instant).offsetNanoseconds / 1e9;
}

function fixedZone(name: string): Zone | undefined {
  if (/^(Etc\/)?(UTC|GMT|Z)$/i.test(name)) return () => 0;
  const [, sign, hours, minutes] = /^([+-])(\d\d?):([0-5]\d)$/.exec(name) ?? [];
  const offset = Number(`${sign}1`) * (+hours * 3600 + +minutes * 60);
  return sign ? () => offset : undefined;
}

function ruledZone(name: string): Zone {
  /** NaN for a day near a change of the clocks. */
  const offsetsByDay = new Map<number, number>();
  return (local) => {
    const day = Math.floor(local / DAY_SECONDS);
    let offset = offsetsByDay.get(day);
    if (offset === undefined) {
      if (offsetsByDay.size === MOST_DAYS_KEPT) offsetsByDay.clear();
      offsetsByDay.set(day, offset = steadyOffset(name, day));
    }
    return Number.isNaN(offset) ? offsetNearChange(name, local) : offset;
  };
}

function steadyOffset(name: string, day: number): number {
  const before = inZone(name, (day - 1) * DAY_SECONDS);
  const change = before.getTimeZoneTransition("next");
  return change && change.epochMilliseconds <= (day + 2) * DAY_SECONDS * 1000 ? NaN : before.offsetNanoseconds / 1e9;
}

function offsetNearChange(name: string, local: number): number {
  try {
    return inZone("UTC", local).toPlainDateTime().toZonedDateTime(name, { disambiguation: "reject" })
      .offsetNanoseconds / 1e9;
  } catch {
    throw new UnclearInstant(`is in an hour that happens twice, or never, in ${name}`);
  }
}

function inZone(name: string, seconds: number): Temporal.ZonedDateTime {
  if (Math.abs(seconds) > 8e12) throw new Misfit("is too far from today for the rules of a time zone");
  try {
    return Temporal.Instant.fromEpochMilliseconds(seconds * 1000).toZonedDateTimeISO(name);
  } catch {
    throw new UnclearInstant("is in a time zone whose rules are not known");
  }
}
