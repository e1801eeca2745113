import type { Ask, Catalog } from "../../core/catalog.ts";
import type { Connection, SessionContext } from "../../core/engine.ts";
import { asFailure, Failure } from "../../core/failure.ts";
import type { Log } from "../../core/log.ts";
import type { ParityDialect } from "../../core/parity.ts";
import type { Outcome, StatementIo } from "../../core/session.ts";
import { ownStatement, type Statement } from "../../core/statement.ts";
import { msLeft } from "../../core/waiting.ts";
import { statOf } from "../../files/disk.ts";
import { ask } from "../../files/text_rows.ts";
import { Work } from "../../run/work.ts";
import { literalsIn } from "./fragment.ts";

export type SideName = "source" | "target";

export interface SnapshotOptions {
  /** The user's pieces of SQL that our statements may hold, with their parameters in place. */
  fragments?: Statement[];
  /** A statement that the store refuses cancels nothing, and the snapshot goes on. */
  outlivesErrors?: boolean;
  /** Makes it a transaction that writes, and runs as its first work. */
  beginWriting?(work: Work): Promise<void>;
  /** The other side, whose session this one shares: a local file that is being written can have only one. */
  through?: Snapshot;
}

const SAVEPOINT = "sqlstep_snapshot";

/** One side's connection, inside one read-only snapshot. Any number of relations can be read through it. */
export class Snapshot {
  #work?: Work;
  #hasSavepoint = false;
  /** How a local database's files stood when the snapshot began. */
  #files?: string;

  /** `both` cancels this side and the other. */
  constructor(
    readonly name: SideName,
    readonly connection: Connection,
    readonly dialect: ParityDialect,
    readonly log: Log,
    readonly both: AbortController,
    readonly options: SnapshotOptions = {},
  ) {}

  readonly ask: Ask = (sql) => this.use((work) => ask(work, sql));

  /**
   * Runs `action` in the snapshot, which opens on first use. This side's deadline binds only while it is at work. Its
   * failure cancels the other side, unless the snapshot is to outlive it and can.
   */
  async use<T>(action: (work: Work) => Promise<T>, outlivesErrors = this.options.outlivesErrors): Promise<T> {
    const { through } = this.options;
    if (through) return await through.use(action, false);
    const { timeoutSecs, prefix, engine } = this.connection;
    const expire = () =>
      this.both.abort(
        new Failure("store", `The ${this.name} timed out after ${timeoutSecs} s (${prefix}TIMEOUT_SECS)`),
      );
    const timer = timeoutSecs ? setTimeout(expire, msLeft(timeoutSecs)) : undefined;
    let began = false;
    try {
      const work = this.#work ?? await this.#open();
      if (outlivesErrors && engine.savepoints && !this.#hasSavepoint) {
        await work.run(ownStatement(`SAVEPOINT ${SAVEPOINT}`));
        this.#hasSavepoint = true;
      }
      began = true;
      return await action(work);
    } catch (error) {
      const failure = asFailure(error);
      this.both.signal.throwIfAborted();
      if (!this.options.beginWriting) failure.message = `Cannot read the ${this.name}: ${failure.message}`;
      if (began && outlivesErrors && await this.#outlives(failure)) throw failure;
      this.both.abort(failure);
      throw this.both.signal.reason;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Puts questions to the store's catalogue. One that the store refuses does not end the snapshot. */
  async consult<T>(question: (catalog: Catalog, ask: Ask) => Promise<T>): Promise<T> {
    const { catalog } = await this.connection.engine.catalog!();
    return await this.use((work) => question(catalog, (sql) => ask(work, sql)), true);
  }

  /** Gives back the locks on the tables read so far. A store has room for only so many, and they hold up its DDL. */
  async releaseTables(): Promise<void> {
    if (this.#hasSavepoint) await this.use((work) => this.#backToSavepoint(work), false);
  }

  /** A new snapshot, after an error that may have ended this one. */
  async reopen(): Promise<Work> {
    await this.close();
    return await this.#open();
  }

  async close(): Promise<void> {
    const work = this.#work;
    this.#work = undefined;
    this.#hasSavepoint = false;
    await work?.abandon();
    await work?.close();
  }

  async #open(): Promise<Work> {
    const { beginWriting } = this.options;
    const context = { log: this.log, signal: this.both.signal, readsOnly: !beginWriting, manyStatements: false };
    const work = this.#work = new WorkWithFragments(this.connection, context, this.options.fragments ?? []);
    await work.open();
    await work.begin(beginWriting ? "write" : "snapshot");
    await beginWriting?.(work);
    this.#files ??= stateOfFiles(this.connection);
    for (const sql of this.dialect.setup ?? []) await work.run(ownStatement(sql));
    return work;
  }

  /** Makes the session fit for more work. False unless that work is sure to see the data that the earlier work saw. */
  async #outlives({ blame, details }: Failure): Promise<boolean> {
    const { transactions, savepoints } = this.connection.engine;
    const work = this.#work;
    if (blame === "bug" || !work) return false;
    try {
      if (savepoints) {
        // Without the store's own verdict, the statement may still be running.
        if (details.inDoubt || details.code === undefined && !details.unsent) return false;
        // This fails if the error has ended the transaction.
        await this.#backToSavepoint(work);
        return true;
      }
      if (transactions && !work.inMemory && !this.#files) return false;
      await this.reopen();
      return this.#files === stateOfFiles(this.connection);
    } catch {
      return false;
    }
  }

  async #backToSavepoint(work: Work): Promise<void> {
    // As a query, so that a spoiled transaction is not first asked whether it has written.
    await work.run({ ...ownStatement(`ROLLBACK TO SAVEPOINT ${SAVEPOINT}`), type: "DQL" });
  }
}

/** Tells the store where the user's parameters stand in our statements, so that it can check and spell them. */
class WorkWithFragments extends Work {
  constructor(connection: Connection, context: SessionContext, readonly fragments: Statement[]) {
    super(connection, context);
  }

  override run(statement: Statement, io?: StatementIo): Promise<Outcome> {
    return super.run({ ...statement, literals: literalsIn(statement.text, this.fragments) }, io);
  }
}

/** Changes with any write to a local database. Undefined for one that has no file. */
function stateOfFiles({ engine, dsn }: Connection): string | undefined {
  const files = engine.filesOf?.(dsn.path).map(statOf);
  return files?.[0] && JSON.stringify(files.map((file) => file && [file.ino, file.size, file.mtime]));
}
