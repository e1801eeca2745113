import type { WriteLink, Writer } from "../../../core/destination.ts";
import type { Connection, SessionContext } from "../../../core/engine.ts";
import { ownStatement } from "../../../core/statement.ts";
import { unlessAborted, within } from "../../../core/waiting.ts";
import { ask } from "../../../files/text_rows.ts";
import { Work } from "../../../run/work.ts";

export function linkTo(work: Work): WriteLink {
  return {
    log: work.context.log,
    run: (statement, input) => work.run(typeof statement === "string" ? ownStatement(statement) : statement, { input }),
    ask: (sql) => ask(work, sql),
  };
}

/** Enough to log in to a distant server. */
const UNHURRIED_MS = 10_000;
/** After a signal or the deadline, the run must end within two seconds. */
const HURRIED_MS = 700;

/** After a failure, on a connection of its own. What stays is cleared by the next run. */
export async function discardScratch(
  writer: Writer | undefined,
  connection: Connection,
  { log, signal }: Pick<SessionContext, "log" | "signal">,
): Promise<void> {
  if (!writer?.hasScratch) return;
  const work = new Work(connection, {
    log,
    signal: new AbortController().signal,
    readsOnly: false,
    manyStatements: false,
  });
  const discarding = work.open().then(() => writer.discard!(linkTo(work)));
  await unlessAborted(within(UNHURRIED_MS, discarding), signal).catch(() => {});
  const discarded = await within(HURRIED_MS, discarding);
  if (discarded?.status !== "fulfilled") {
    log.warn("scratch", "A table of sqlstep's own is left; the next run clears it");
  }
  await work.close();
}
