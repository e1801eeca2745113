// What the session and its worker say to each other.
import type { Column } from "../../session.ts";

export interface OpenRequest {
  open: { path: string; readOnly: boolean; foreignKeys: boolean; busyMs: number; flags: Int32Array };
}

export interface RunRequest {
  sql: string;
  head: string;
  /** The room for one row; undefined if rows are not wanted. */
  room?: number;
}

export type Request = OpenRequest | RunRequest | { many: string[] } | { close: true };

export interface SqliteError {
  message: string;
  /** SQLite's extended result code; absent for an error of ours. */
  code?: number;
}

export type Reply =
  | { columns: Column[] }
  | { bytes: Uint8Array; spans: Int32Array }
  | { inTransaction: boolean; changes: number[]; error?: SqliteError };

/** Indexes into the shared flags: how many batches await the main thread, and whether to stop. */
export const BACKLOG = 0;
export const STOP = 1;
