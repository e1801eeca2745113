import type { Connection } from "../config/connection.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { asFailure, type Committed, Failure } from "../failure.ts";
import type { Outcome, Session, SessionContext, StatementIo, TransactionState } from "../session.ts";
import { mayWrite, type Statement } from "../sql/statement.ts";
import { unlessAborted, within } from "../waiting.ts";

const CONNECT_MS = 30_000;
// Together under the two seconds that a cancelled run may take.
const CANCEL_MS = 1100;
const ROLLBACK_MS = 400;
const CLOSE_MS = 200;
const MANY = 500;
const MANY_BYTES = 1 << 18;

/** A session, its transactions, and a truthful account of what has become durable. Every command runs through one. */
export class Work {
  #session?: Session;
  readonly #dialect: Dialect;
  /** The open transaction is one that we began. */
  #ours = false;
  /** Writes in the open transaction; writes that are durable; writes that may be. */
  #pending = false;
  #landed = false;
  #doubt = false;
  #finished = false;
  /** A write was left running. */
  #detached = false;
  /** All that is written dies with the process. */
  ephemeral: boolean;
  /** The latest statement, until the store has answered it. */
  #flying?: { statement: Statement; answer: Promise<unknown>; covered: boolean };

  constructor(readonly connection: Connection, readonly context: SessionContext) {
    this.#dialect = connection.engine.dialect;
    this.ephemeral = !!connection.engine.local && connection.dsn.path === ":memory:";
  }

  get committed(): Committed {
    if (this.#finished && !this.#detached) return "yes";
    return this.#doubt ? "unknown" : this.#landed ? "partial" : "no";
  }

  /** Whether a write has, or may have, landed. */
  get wrote(): boolean {
    return this.#landed || this.#doubt;
  }

  get hasPendingWrites(): boolean {
    return this.#pending;
  }

  get queryId(): string | undefined {
    return this.#session?.queryId;
  }

  get #state(): TransactionState {
    return this.#session!.transactions?.state ?? "idle";
  }

  async open(): Promise<void> {
    const { connection, context } = this;
    const connecting = connection.engine.transport().then((connect) => connect(connection, context));
    const result = await unlessAborted(within(CONNECT_MS, connecting), context.signal);
    if (!result) throw new Failure("store", "Cannot connect: the store did not answer within 30 s");
    if (result.status === "rejected") throw result.reason;
    this.#session = result.value;
  }

  /** Opens a transaction, where the store has them. */
  async begin(intent: "read" | "write" | "snapshot"): Promise<void> {
    const { transactions } = this.#session!;
    if (!transactions || !this.connection.engine.transactions) return;
    await unlessAborted(transactions.begin(intent), this.context.signal);
    this.#ours = true;
  }

  /** Runs a statement in whatever transaction is open. */
  run(statement: Statement, io: StatementIo = {}): Promise<Outcome> {
    return this.#fly(statement, () => this.#session!.run(statement, io), io.detach);
  }

  async #fly<T>(statement: Statement, send: () => Promise<T>, detach = false): Promise<T> {
    const { signal } = this.context;
    signal.throwIfAborted();
    const { head } = statement;
    if (this.#dialect.attaches?.test(head)) this.ephemeral = false;
    const commits = /^(COMMIT|END|PREPARE TRANSACTION)\b/.test(head) || !!this.#dialect.commitsImplicitly?.test(head);
    const inTransaction = this.#ours || this.#state !== "idle";
    const answer = send();
    this.#flying = { statement, answer, covered: inTransaction && !commits };
    const outcome = await unlessAborted(answer, signal);
    this.#flying = undefined;
    if (detach && mayWrite(statement)) this.#doubt = this.#detached = true;
    else this.#account(statement, commits, inTransaction);
    // An interrupted statement can succeed with a wrong result.
    signal.throwIfAborted();
    return outcome;
  }

  /** The plain writes from `from` on that can go to the store together, inside our transaction. */
  together(statements: Statement[], from: number): Statement[] {
    let [end, size] = [from, 0];
    while (this.#ours && this.#session!.runMany && end < statements.length && end - from < MANY && size < MANY_BYTES) {
      const { type, loads, unloads, writesFile, text } = statements[end];
      if (type !== "DML" || loads || unloads || writesFile) break;
      if (text.length > MANY_BYTES || /\breturning\b/i.test(text)) break;
      size += statements[end++].text.length;
    }
    return statements.slice(from, end);
  }

  async runMany(statements: Statement[], done: (outcome: Outcome) => void): Promise<void> {
    await this.#fly(statements[0], () => this.#session!.runMany!(statements, done));
  }

  /** Runs one statement in a transaction of its own, left open, or bare if the store will not have it in one. */
  async runAlone(statement: Statement, io: StatementIo = {}): Promise<Outcome> {
    const dialect = this.#dialect;
    const bare = dialect.needsNoTransaction?.(statement) || dialect.ownTransaction?.test(statement.head) ||
      dialect.commitsInside?.(statement, false) && !dialect.commitsInside(statement, true);
    if (bare) return await this.run(statement, io);
    await this.begin(mayWrite(statement) ? "write" : "read");
    try {
      return await this.run(statement, io);
    } catch (error) {
      if (!this.#ours || !asFailure(error).details.needsNoTransaction) throw error;
      this.#flying = undefined;
      await unlessAborted(this.#session!.transactions!.rollback(), this.context.signal);
      this.#ours = false;
      return await this.run(statement, io);
    }
  }

  /** Runs a statement of a script that is not one transaction. A write still waits for our own COMMIT. */
  async runAndCommit(statement: Statement, io: StatementIo = {}): Promise<Outcome> {
    if (!mayWrite(statement) || this.#state !== "idle") return await this.run(statement, io);
    const outcome = await this.runAlone(statement, io);
    await this.#commitOurs();
    return outcome;
  }

  /** Refuses to go on if the SQL has left a transaction of its own open. */
  checkClosed(): void {
    if (this.#ours || this.#state !== "open") return;
    throw new Failure("sql", "The SQL ends inside its own transaction, which was rolled back: add a COMMIT");
  }

  async commit(): Promise<void> {
    await this.#commitOurs();
    this.#finished = true;
  }

  /** After a failure: stops what is running, rolls back, and settles what has landed. Takes 1.5 s at most. */
  async abandon(): Promise<void> {
    const session = this.#session;
    if (!session || this.#finished) return;
    const flying = this.#flying;
    this.#flying = undefined;
    if (flying) {
      const stopped = Promise.allSettled([session.cancel(), flying.answer]);
      const result = await within(CANCEL_MS, stopped);
      const [cancelled, answer] = result?.status === "fulfilled" ? result.value : [];
      if (cancelled?.status !== "fulfilled") {
        this.context.log.warn("cancel", "The store has not confirmed that the statement stopped");
      }
      this.#accountForFailure(flying.statement, flying.covered, answer);
      if (!result) return;
    }
    if (!this.#ours && this.#state === "idle") return;
    const rolledBack = await within(ROLLBACK_MS, session.transactions!.rollback());
    if (rolledBack?.status === "fulfilled" && !rolledBack.value) this.#landed = true;
  }

  async close(): Promise<void> {
    const closing = this.#session?.close();
    if (!closing) return;
    // A local store may still be writing its checkpoint, and holds its file's lock until then.
    if (this.connection.engine.local) await unlessAborted(closing, this.context.signal).catch(() => {});
    await within(CLOSE_MS, closing);
  }

  async #commitOurs(): Promise<void> {
    const { signal } = this.context;
    if (!this.#ours) return;
    signal.throwIfAborted();
    const committing = this.#session!.transactions!.commit();
    // A COMMIT cannot be called back, so after a signal its answer is still worth a short wait.
    await unlessAborted(committing, signal).catch(() => {});
    const result = await within(CANCEL_MS, committing);
    if (result?.status !== "fulfilled") {
      const failure = asFailure(result ? result.reason : signal.reason);
      this.#doubt ||= !this.ephemeral && (!result || !!failure.details.inDoubt);
      throw failure;
    }
    this.#landed ||= this.#pending;
    this.#ours = this.#pending = false;
  }

  #account(statement: Statement, commits: boolean, inTransaction: boolean): void {
    const writes = !this.ephemeral && mayWrite(statement);
    this.#landed ||= !!statement.writesFile;
    const open = this.#state === "open";
    if (/^(ROLLBACK|ABORT)\b(?!( \w+)? TO\b)/.test(statement.head)) this.#pending = false;
    else if (commits || !open) {
      this.#landed ||= this.#pending || writes;
      this.#pending = false;
    } else this.#pending ||= writes;
    if (open && this.#dialect.commitsInside?.(statement, inTransaction)) this.#doubt = true;
  }

  #accountForFailure(statement: Statement, covered: boolean, answer?: PromiseSettledResult<unknown>): void {
    const inTransaction = covered || this.#ours;
    if (answer?.status === "fulfilled") return this.#account(statement, !covered, inTransaction);
    const failure = answer && asFailure(answer.reason);
    if (failure?.details.unsent && !failure.details.inDoubt) return;
    // Without the store's code, the failure is one of our own refusals, which came after the store had started.
    const hasVerdict = failure?.details.code !== undefined && !failure.details.inDoubt;
    const neverStarted = hasVerdict && failure.blame === "sql" &&
      /^(42601|42883|1064|1305)$/.test(failure.details.code!);
    if (!neverStarted && this.#dialect.commitsInside?.(statement, inTransaction)) this.#doubt = true;
    if (statement.writesFile && !hasVerdict) this.#doubt = true;
    if (covered || this.ephemeral) return;
    if (!hasVerdict) this.#doubt ||= this.#pending || mayWrite(statement);
    // MySQL commits before it runs DDL, whether or not the DDL then works.
    else if (this.#dialect.commitsImplicitly?.test(statement.head) && this.#state !== "open") {
      this.#landed ||= this.#pending;
    }
  }
}
