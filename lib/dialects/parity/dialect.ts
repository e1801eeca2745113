// What parity needs from a store's SQL. docs/parity.md defines the canonical text that all of this must produce.
import type { Column } from "../../session.ts";

export type ValueKind =
  | "integer"
  | "decimal"
  | "boolean"
  | "float"
  | "text"
  | "uuid"
  | "binary"
  | "date"
  | "time"
  | "timestamp"
  | "json"
  | "array"
  /** Only between two columns that declare nothing: each value as it is stored. */
  | "any";

export interface Classified {
  kind: ValueKind;
  /** Other kinds that the column can be read as, if its partner is one. */
  also?: ValueKind[];
  /** For JSON and arrays: two columns of one form spell equal values alike. */
  form?: string;
  /** An array of 32-bit floats, whose text can be that of other doubles. */
  narrowFloats?: boolean;
}

/** One column of one side, and the kind that its pair is compared as. */
export interface Cell {
  /** The quoted name. */
  sql: string;
  /** The store's type, as the transport reports it. */
  type: string;
  kind: ValueKind;
  as: ValueKind;
}

export interface Rendering {
  /** Undefined: floats compare exactly. */
  floatDigits?: number;
  timeDigits: number;
  /** The answers to the dialect's `factsQuery`. */
  facts: string[];
}

export interface ParityDialect {
  /** Run at the start of the snapshot. */
  setup?: string[];
  /** A one-column query for what the types' names do not say. */
  factsQuery?(types: string[]): string;
  /** Undefined for a type that cannot be compared honestly. */
  classify(column: Column, facts: string[]): Classified | undefined;
  /** The first 60 bits of the SHA-256 of the cells' canonical text, as an integer. */
  hash(cells: Cell[], rendering: Rendering): string;
  /** One cell's canonical text, without its length. */
  show(cell: Cell, rendering: Rendering): string;
  /** A sum of hashes that cannot overflow, and that the transport gives in plain digits. */
  sum(hash: string): string;
  /** By default, `%`. */
  modulo?(value: string, by: string): string;
  /** The store gives NULL, not an error, for text that is too long, so the hashes must be counted. */
  hashMayBeNull?: boolean;
}

/** The first kind whose pattern matches the type. */
export function kindOf(type: string, patterns: Partial<Record<ValueKind, RegExp>>): Classified | undefined {
  const kind = (Object.keys(patterns) as ValueKind[]).find((kind) => patterns[kind]!.test(type));
  return kind && { kind };
}
