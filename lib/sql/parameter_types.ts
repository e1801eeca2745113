import type { Dialect } from "../dialects/dialect.ts";

interface ParameterType {
  /** What a value must look like, for a message. */
  expected: string;
  /** The value as a literal, or undefined if it is not of this type. */
  literal(value: string, dialect: Dialect): string | undefined;
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:(\.\d{1,6})0*)? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

export const PARAMETER_TYPES = {
  TEXT: { expected: "text", literal: (value, dialect) => dialect.text(value) },
  PATH: { expected: "a path", literal: (value, dialect) => value ? dialect.text(value) : undefined },
  INT: {
    expected: "a whole number of at most 64 bits",
    literal(value) {
      if (!/^[+-]?\d{1,40}$/.test(value.trim())) return undefined;
      const number = BigInt(value.trim());
      return number >= -(2n ** 63n) && number < 2n ** 64n ? String(number) : undefined;
    },
  },
  NUMBER: {
    expected: "a number such as -12.5",
    literal(value, dialect) {
      const number = value.trim().replace(/^\+(?=[\d.])/, "");
      return isNumber(number) ? dialect.number?.(number) ?? number : undefined;
    },
  },
  BOOL: {
    expected: "true or false",
    literal(value, dialect) {
      const truth = parseBoolean(value);
      return truth === undefined ? undefined : dialect.boolean?.(truth) ?? String(truth).toUpperCase();
    },
  },
  DATE: {
    expected: "a date that the store can hold, written YYYY-MM-DD",
    literal(value, dialect) {
      const date = value.trim();
      return /^\d{4}-\d\d-\d\d$/.test(date) && inUtc(`${date}T00:00:00`, "Z") ? dialect.date(date) : undefined;
    },
  },
  TIMESTAMP: {
    expected: "a time written YYYY-MM-DD HH:MM:SS, with at most six decimals and an optional zone",
    literal(value, dialect) {
      const [, date, minutes = "00:00", seconds = ":00", fraction = "", zone] = TIMESTAMP.exec(value.trim()) ?? [];
      const utc = date && inUtc(`${date}T${minutes}${seconds}`, zone ?? "Z");
      return utc ? dialect.timestamp(utc + fraction, zone !== undefined) : undefined;
    },
  },
} satisfies Record<string, ParameterType>;

export type ParameterTypeName = keyof typeof PARAMETER_TYPES;

export function isParameterType(name: string): name is ParameterTypeName {
  return Object.hasOwn(PARAMETER_TYPES, name);
}

export function isNumber(text: string): boolean {
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,4})?$/i.test(text);
}

export function parseBoolean(text: string): boolean | undefined {
  if (/^(true|t|1|yes|y|on)$/i.test(text.trim())) return true;
  return /^(false|f|0|no|n|off)$/i.test(text.trim()) ? false : undefined;
}

/** A wall-clock time in whole seconds, moved to UTC; undefined if the calendar has no such time. */
export function inUtc(local: string, zone: string): string | undefined {
  const spelled = (time: string) => new Date(time).toJSON()?.slice(0, 19);
  if (local.startsWith("0000") || spelled(`${local}Z`) !== local) return undefined;
  const offset = /^z$/i.test(zone) ? "Z" : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}`;
  const utc = spelled(local + offset);
  return /^\d{4}-/.test(utc ?? "") ? utc.replace("T", " ") : undefined;
}
