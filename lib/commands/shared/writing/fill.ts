import type { ListedColumn, ListedTable } from "../../../core/catalog.ts";
import {
  cannotWrite,
  type Merge,
  type WriteLink,
  type WriteMode,
  type Writer,
  type WrittenColumn,
} from "../../../core/destination.ts";
import type { Dialect } from "../../../core/dialect.ts";

/** Rows for one table, and what is to happen to those that it has. */
export interface Fill {
  /** For messages. */
  name: string;
  /** The table that the writer has prepared. */
  table: ListedTable;
  write?: WriteMode;
  /** For `replace`: which rows go. */
  where?: string;
  hadRows: boolean;
  columns: WrittenColumn[];
  /** All of the table's columns. */
  listed: ListedColumn[];
  /** What `upsert` goes by; otherwise the primary key, if there is one. */
  key: string[];
  /** Hands the rows to `load`, which names the table that takes them. */
  feed(load: (pieces: AsyncIterable<Uint8Array>) => Promise<void>): Promise<void>;
  /** Set once the rows have gone through a staging table. */
  merge?: Merge;
}

/** The session that tables are filled through. */
export interface Target {
  link: WriteLink;
  writer: Writer;
  dialect: Dialect;
}

/** An empty source must not empty a table, unless the user says so. */
export function defaultMinRows(write: WriteMode | undefined, hadRows: boolean): number {
  return write === "replace" && hadRows ? 1 : 0;
}

/** Refuses, before anything is written, what would lose something that the user has not named. */
export function checkFill(
  { name, write, hadRows, columns, listed, key }: Fill,
  writeSetting: string,
  keySetting: string,
): void {
  const refuse = (why: string) => cannotWrite({ name }, why);
  const isWritten = (column: string) => columns.some(({ name }) => name === column);
  if (!columns.length) throw refuse("no column is left to write");
  if (hadRows && !write) throw refuse(`it has rows. Set ${writeSetting} to append, replace or upsert`);
  if (write === "upsert") {
    if (!key.length) throw refuse(`it has no primary key to upsert by. Name the columns with ${keySetting}`);
    const absent = key.find((column) => !isWritten(column));
    if (absent) throw refuse(`upsert goes by "${absent}", which is not among the columns that are written`);
  }
  const lost = listed.find((column) => !isWritten(column.name) && !column.generated && !column.hasDefault);
  if (write === "replace" && hadRows && lost) {
    throw refuse(`replace would empty its column "${lost.name}", which is not written and has no default. Use upsert`);
  }
}
