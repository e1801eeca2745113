// Foreign keys are read before the tables at their ends are locked, so another client's DDL can outdate them.
import type { ForeignKey, Writer } from "../../../core/destination.ts";
import { asFailure, Failure } from "../../../core/failure.ts";
import type { Fill } from "./fill.ts";

/** Gives `write` the tables' foreign keys, and fails if they are no longer the same once it has written. */
export async function withForeignKeys(
  writer: Writer,
  fills: Fill[],
  write: (keys: ForeignKey[]) => Promise<void>,
): Promise<void> {
  const read = async () => await writer.foreignKeys?.(fills.map(({ table }) => table)) ?? [];
  const keys = await read();
  const { concurrentDdl, ignoresForeignKeys } = writer;
  // A store that enforces its keys needs no help from us with rows that are only added.
  const reliesOnKeys = ignoresForeignKeys || fills.some(({ write }) => write === "replace" || write === "upsert");
  if (!concurrentDdl || !reliesOnKeys) return await write(keys);
  try {
    await write(keys);
  } catch (error) {
    const { message, details: { code } } = asFailure(error);
    const lost = code === concurrentDdl.missingTableCode && keys.find((key) => namesAnEnd(message, key));
    throw lost ? changed(lost) : error;
  }
  const now = await read();
  // Where the store enforces them, it has seen to a new key, which our own triggers may have made.
  const different = firstNotIn(now, keys) ?? (ignoresForeignKeys ? firstNotIn(keys, now) : undefined);
  if (different) throw changed(different);
}

/** Stores put a table's whole name in one pair of quotes. */
function namesAnEnd(message: string, { child, parent }: ForeignKey): boolean {
  const quoted = message.split("\n")[0].split(/['"]/);
  return [child, parent].some(({ relation }) => quoted.includes(relation.replace(/["`]/g, "")));
}

function firstNotIn(others: ForeignKey[], keys: ForeignKey[]): ForeignKey | undefined {
  const known = new Set(others.map((key) => JSON.stringify(key)));
  return keys.find((key) => !known.has(JSON.stringify(key)));
}

function changed({ name, child, parent }: ForeignKey): Failure {
  const key = `the foreign key from ${child.relation} to ${parent.relation} (${name})`;
  return new Failure("store", `Another client changed ${key} during the write, so it could not be checked`);
}
