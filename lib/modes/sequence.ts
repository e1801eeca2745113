// What scripts and pipelines share: statements in order, one commit, then the files.
import type { Engine } from "../engines.ts";
import { asFailure, Failure } from "../failure.ts";
import type { Staging } from "../output/staging.ts";
import type { Bound } from "../sql/parameters.ts";
import { mayWrite, type Statement } from "../sql/statement.ts";
import type { Work } from "./work.ts";

const ADVICE = "set SQL_NO_TRANSACTION=1 (--no-transaction) to commit statement by statement";

/** Whether sqlstep puts one transaction around these statements. */
export function isOneTransaction(engine: Engine, statements: Statement[], noTransaction: boolean): boolean {
  return engine.transactions && !noTransaction &&
    !statements.some(({ head }) => engine.dialect.ownTransaction?.test(head));
}

/** Refuses, before anything runs, a statement that our transaction would reject or ignore. */
export function checkFitTransaction(engine: Engine, statements: Bound[]): void {
  const index = statements.findIndex((statement) => engine.dialect.needsNoTransaction?.(statement));
  if (index < 0) return;
  const failure = new Failure("sql", "This statement does not work inside a transaction", { needsNoTransaction: true });
  throw located(failure, statements[index], index);
}

export function intentOf(statements: Statement[]): "read" | "write" {
  return statements.some(mayWrite) ? "write" : "read";
}

/** Says in a failure which statement met it. */
export function located(error: unknown, statement: Bound, index: number): Failure {
  const failure = asFailure(error);
  failure.statement = index + 1;
  failure.place ??= statement.place(failure.details.offset);
  if (failure.details.needsNoTransaction) failure.message = failure.message.replace(/$/m, `: ${ADVICE}`);
  return failure;
}

/**
 * Opens the session and runs `body`. Then, in this order: sync the files, COMMIT, rename. After a failure, stops the
 * store's work and removes the files, unless they may be the only copy of what a committed write returned.
 * Returns the targets that were written.
 */
export async function runToCompletion(
  work: Work,
  staging: Staging,
  targets: string[],
  body: () => Promise<void>,
): Promise<string[]> {
  let complete = false;
  try {
    for (const target of targets) staging.prepare(target);
    await work.open();
    await body();
    work.checkClosed();
    staging.sync();
    if (work.hasPendingWrites || work.wrote) staging.protect();
    // Lets a signal that came during the sync be seen before the COMMIT.
    if (staging.targets.length) await new Promise((resolve) => setTimeout(resolve));
    work.context.signal.throwIfAborted();
    complete = true;
    await work.commit();
    const written = staging.targets;
    staging.publish();
    return written;
  } catch (error) {
    const failure = asFailure(error);
    await work.abandon();
    const { committed } = work;
    if (committed === "unknown") failure.message += "\nThe outcome is unknown: a write may have landed";
    if (committed === "partial") failure.message += "\nPart of the work is committed";
    if (committed === "yes" && work.wrote) failure.message += "\nThe work is committed";
    const kept = complete && (committed === "unknown" || committed === "yes") ? staging.stagedPaths : [];
    if (kept.length) {
      staging.protect();
      failure.message += `\nThe result is kept in ${staging.stagedPaths.map((path) => `"${path}"`).join(", ")}`;
    } else staging.discard();
    throw failure;
  } finally {
    await work.close();
  }
}
