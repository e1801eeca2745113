// What a store supplies so that rows can be written into it.
import type { Ask, ListedTable, TableName } from "./catalog.ts";
import type { Dialect } from "./dialect.ts";
import type { ByteSink, Encoder } from "./encoder.ts";
import { type Blame, Failure } from "./failure.ts";
import { Log } from "./log.ts";
import type { Outcome } from "./session.ts";
import type { Rewrite } from "./sink.ts";
import type { Statement } from "./statement.ts";
import type { Column, Type } from "./type.ts";

/** What happens to the rows that a table already has. Without one, it must have none. */
export type WriteMode = "append" | "replace" | "upsert";

/** A column of a table that is to be created. */
export interface NewColumn extends Column {
  notNull: boolean;
  inKey: boolean;
  /** It comes from a store of this same kind, so its `typeName` means something here. */
  native: boolean;
  /** Its type as the source's DDL spells it, if the source is a table and says. */
  declared?: string;
}

/** What a column can hold beyond, or short of, what its type says. */
export interface Limits {
  nan?: boolean;
  /** Infinite numbers, or infinite dates and timestamps. */
  infinity?: boolean;
  /** The first and the last moment, in seconds since 1970. */
  span?: [number, number];
  refusesNul?: boolean;
  /** What follows an instant's time in UTC. With it, any other offset is taken too. */
  utcSuffix?: string;
  /**
   * For a file's text that is no value of the type, yet one that this store gives: the cell to write for it.
   * `check` throws a Misfit unless another text is a value of the type.
   */
  ownValue?(text: string, check: (text: string) => void): string | undefined;
  /** Of a key that JSON has twice, it keeps one value. */
  dropsRepeatedKeys?: boolean;
  /** Only for a file's cells. */
  strictTexts?: StrictTexts;
  /** A last step from the plain spelling to the store's own. It may throw a Misfit. */
  spell?: Rewrite;
}

/** Gives the text to write for a file's text, or throws a Misfit. */
export type ReadText = (text: string) => string;

/** How to read a type, at any depth, that the store reads too leniently. `readerOf` reads a part of such a value. */
export type StrictTexts = (leaf: Type, readerOf: (part: Type) => ReadText) => ReadText | undefined;

/**
 * A column as a writer gets it. Its cells are in the plain spelling of its type: a boolean is 1 or 0; a number has no
 * exponent unless it is a float, or is NaN, Infinity or -Infinity; binary is bytes; a date or time is ISO with a space,
 * in UTC, and ends in ` BC` before year 1; anything nested is JSON; a dynamic cell starts with its kind.
 */
export interface WrittenColumn extends Column {
  /** Its cells are the text that a store of this same kind gave, and are to be read as such. */
  ownText?: boolean;
  /** Its cells are in the binary form that a store of this same kind gave. So are those of all the other columns. */
  ownBinary?: boolean;
  /** Its type as the table's DDL spells it, if the catalogue says. */
  declared?: string;
}

/** A quicker way for rows between two stores of one kind, where no column changes its type. */
export interface OwnBinary {
  /** `key` are the columns that a refusal would name a row by. */
  carries(columns: Column[], key: Column[]): boolean;
  keyText(column: Column, cell: Uint8Array): string;
}

export interface Destination {
  /** The nearest type that holds every value. */
  typeFor(column: NewColumn, ask: Ask): string | Promise<string>;
  /** `types` are those of `typeFor`, and `key` names the primary key's columns in order. */
  createTable(name: string, columns: NewColumn[], types: string[], key: string[]): string;
  limitsOf(column: WrittenColumn): Limits;
  /** For a file that goes into columns of these types. */
  strictTexts?(types: Type[], ask: Ask): StrictTexts | Promise<StrictTexts>;
  /** Where the store spells instants without an offset: the zone of a column that names none, if that is known. */
  sessionZone?(ask: Ask): Promise<string | undefined>;
  /** Between two stores of this kind: what to select for a column that the ordinary way would not carry exactly. */
  ownText?(sql: string, column: Column): string | undefined;
  readonly ownBinary?: OwnBinary;
  /** A query whose one row is the same on two connections only if the name means the very same table on both. */
  identityQuery?(table: TableName): string;
  writer(link: WriteLink): Writer;
}

/** The session in which a writer works. Where the store has transactions, one is open. */
export interface WriteLink {
  ask: Ask;
  /** `input` feeds a statement that loads rows. */
  run(statement: string | Statement, input?: AsyncIterable<Uint8Array>): Promise<Outcome>;
  log: Log;
}

export interface TableOrder {
  table: ListedTable;
  /** For a table that is missing: the DDL that makes it under a name. */
  create?: (name: string) => string;
  write?: WriteMode;
  /** Which of its rows `replace` removes. */
  where?: string;
}

export interface ForeignKey {
  name: string;
  child: KeyEnd;
  parent: KeyEnd;
}

export interface KeyEnd {
  relation: string;
  /** Its place among the tables that were asked about, if it is one of them. */
  index?: number;
  columns: string[];
}

/** Rows on their way from a staging table into a real one. */
export interface Merge {
  table: ListedTable;
  stage: string;
  /** In the order of the staging table's columns, which `stagedName` names. */
  columns: string[];
  /** A row with the same values in these is updated. With none, every row is inserted. */
  key: string[];
  /** Only a row that matches it may be updated. */
  where?: string;
  /** The columns that an updated row gets the default of. */
  reset: string[];
}

export function stagedName(index: number): string {
  return `sqlstep_${index}`;
}

/** One command's writing, in the order of these methods. What a store cannot do safely is a Failure of the call. */
export interface Writer {
  /** For a dry run, and then alone: refuses what `prepare` and `foreignKeys` would, and writes nothing. */
  rehearse(orders: TableOrder[]): Promise<void>;
  /** The first statements of the transaction. It is left out in a session that goes on, whose settings must stay. */
  begin?(write: WriteMode | undefined): Promise<void>;
  /**
   * Readies a table, before any row is written to any. Gives the table to write and to prove: itself, or one that
   * `publish` will put in its place.
   */
  prepare(order: TableOrder): Promise<ListedTable>;
  /** Every foreign key that starts or ends at one of these tables. */
  foreignKeys?(tables: ListedTable[]): Promise<ForeignKey[]>;
  /** Present if other clients can change those keys during a write, or take away a table at their other end. */
  readonly concurrentDdl?: { missingTableCode: string };
  /** The session neither checks nor cascades foreign keys, so they are checked after the last write. */
  readonly ignoresForeignKeys?: boolean;
  /** What ends a query that must see, and hold, the latest rows rather than a snapshot's. */
  readonly latestRows?: string;

  /** Several at once are tables that refer to each other. */
  remove(rows: { table: ListedTable; where?: string }[]): Promise<void>;
  /** Makes an empty table with the types of these columns, which goes with the run. Gives its name. */
  stage(table: ListedTable, columns: string[]): Promise<string>;
  /** Its bytes go to `load`, in pieces that each end with a row. */
  encoder(columns: WrittenColumn[], sink: ByteSink): Encoder;
  /** The pieces are the writer's to keep or release. */
  load(name: string, columns: WrittenColumn[], pieces: AsyncIterable<Uint8Array>): Promise<void>;
  /** Which row of a `load` the store has refused, from 1, if its message says. */
  refusedRow?(failure: Failure): number | undefined;
  /** Once a staging table has its rows: whatever makes it quick to look them up. */
  indexStage?(merge: Merge): Promise<void>;
  /** Several at once are tables that refer to each other. */
  merge(merges: Merge[]): Promise<void>;
  /** After the last write: has all that would wait for the commit happen now, so that the proof sees it. */
  settle?(): Promise<void>;

  /** After the proof: sees to it that these columns' next numbers are beyond their highest values. */
  advanceSequences?(table: ListedTable, columns: string[]): Promise<void>;
  /** In a session that goes on: drops the staging tables, and puts back any setting. */
  leave?(): Promise<void>;
  /** After the commit: moves the tables into place. */
  publish?(): Promise<void>;
  /** After a failure: drops what a rollback has not. It has a link of its own, as the first may be lost. */
  discard?(link: WriteLink): Promise<void>;
  /** Whether `discard` has anything to do. */
  readonly hasScratch?: boolean;
}

/** The condition that a table's row and a staged one have the same key. */
export function sameKey({ columns, key }: Pick<Merge, "columns" | "key">, dialect: Dialect): string {
  return key.map((name) => `${dialect.name(name)} = ${stagedName(columns.indexOf(name))}`).join(" AND ");
}

/** The staging table's names for the columns of the key. */
export function stagedKey({ columns, key }: Pick<Merge, "columns" | "key">): string[] {
  return key.map((name) => stagedName(columns.indexOf(name)));
}

/** The condition that a table's row has the key of a staged one. */
export function isStaged(merge: Merge, dialect: Dialect): string {
  return `(${merge.key.map(dialect.name).join(", ")}) IN (SELECT ${stagedKey(merge).join(", ")} FROM ${merge.stage})`;
}

export function nameOf({ parts }: TableName): string {
  return parts.join(".");
}

/** A WHERE clause, or nothing. The line feeds end any comment of the user's. */
export function whereAll(...conditions: (string | undefined)[]): string {
  const given = conditions.filter(Boolean).map((condition) => `(${condition}\n)`);
  return given.length ? ` WHERE ${given.join(" AND ")}` : "";
}

export async function hasRows(
  { ask }: Pick<WriteLink, "ask">,
  relation: string,
  ...conditions: (string | undefined)[]
): Promise<boolean> {
  return (await ask(`SELECT 1 AS sqlstep_found FROM ${relation}${whereAll(...conditions)} LIMIT 1`)).length > 0;
}

/** By default, for what a store cannot do safely. */
export function cannotWrite({ name }: { name: string }, why: string, blame: Blame = "call"): Failure {
  return new Failure(blame, `Cannot write "${name}": ${why}`);
}
