import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { startResult } from "../../batch.ts";
import type { Connection } from "../../config/connection.ts";
import { blameSqlState, Failure, messageOf } from "../../failure.ts";
import { type TextRow, TextRows } from "../../output/text_rows.ts";
import {
  type Column,
  Kind,
  type Outcome,
  type RowSink,
  type Session,
  type SessionContext,
  type StatementIo,
  type Transactions,
  type TransactionState,
} from "../../session.ts";
import type { Statement } from "../../sql/statement.ts";
import { insistUntil, within } from "../../waiting.ts";
import { inputChunks } from "../input.ts";
import { type Address, cannotConnect, connectionLost } from "../socket.ts";
import { dial, type Encryption, Link, requestCancel, sslMode } from "./link.ts";
import { describeColumns, withNestedAsJson } from "./types.ts";

/** What differs between the stores that speak this protocol. */
export interface Flavour {
  port: number;
  hasToJson: boolean;
  snapshot: string;
  /** Sent in the start-up message. */
  startup(connection: Connection): Record<string, string>;
  /** Sets the session up, and returns what each transaction must start with. */
  configure(session: PostgresSession): Promise<string[]>;
}

const ATTEMPTS: Record<string, Encryption[]> = { disable: ["no"], allow: ["no", "yes"], prefer: ["if offered", "no"] };

export async function connectPostgres(
  flavour: Flavour,
  connection: Connection,
  context: SessionContext,
): Promise<Session> {
  const { parameters, ...dsn } = connection.dsn;
  const host = parameters.get("host") ?? (dsn.host || "localhost");
  const port = Number(parameters.get("port") ?? dsn.port ?? flavour.port);
  const address = { host, port, path: host.startsWith("/") ? `${host}/.s.PGSQL.${port}` : undefined };
  const attempts: Encryption[] = address.path ? ["no"] : ATTEMPTS[sslMode(connection)] ?? ["yes"];
  const patience = Number(parameters.get("connect_timeout")) || 30;

  let first: Failure | undefined;
  for (const encryption of attempts) {
    const session = new PostgresSession(flavour, connection, address, context);
    const result = await within(patience * 1000, session.logIn(encryption));
    if (!result) throw cannotConnect(address, `the store did not answer within ${patience} s`);
    if (result.status === "fulfilled") return await session.configure();
    const { reason } = result;
    const code = reason instanceof postgres.PostgresError ? reason.code : undefined;
    first ??= reason instanceof Failure ? reason : cannotConnect(address, messageOf(reason), code);
    // As libpq does, try the other way only if pg_hba.conf has no line for this one.
    if (code !== "28000") break;
  }
  throw first;
}

export class PostgresSession implements Session, Transactions {
  readonly transactions: Transactions = this;
  link!: Link;
  #pool!: postgres.Sql;
  #sql!: postgres.ReservedSql;
  #prelude: string[] = [];
  /** The latest request, until the server has answered it in full. */
  #running?: Promise<unknown>;
  #cancelled = false;

  constructor(
    readonly flavour: Flavour,
    readonly connection: Connection,
    readonly address: Address,
    readonly context: SessionContext,
  ) {}

  get state(): TransactionState {
    return this.link.status === "I" ? "idle" : "open";
  }

  async logIn(encryption: Encryption): Promise<void> {
    const { connection, address } = this;
    const { parameters, path } = connection.dsn;
    const link = this.link = new Link(await dial(connection, address, encryption));
    const links = [link];
    const options = {
      host: [address.path ? "localhost" : address.host],
      port: address.port,
      user: connection.user,
      pass: connection.password,
      database: parameters.get("dbname") ?? (path || undefined),
      channel_binding: parameters.get("channel_binding") ?? "prefer",
      connection: this.flavour.startup(connection),
      // One connection, once: the driver may not reconnect, retry, or leave named statements behind a pooler.
      socket: () => links.pop() ?? Promise.reject(connectionLost()),
      max: 1,
      max_lifetime: null,
      idle_timeout: null,
      query_timeout: 0,
      prepare: false,
      fetch_types: false,
      no_subscribe: true,
      ssl: false,
      sslnegotiation: null,
      onnotice: (notice: postgres.Notice) => this.context.log.notice(`${notice.severity}: ${notice.message}`),
    };
    this.#pool = postgres(options as unknown as postgres.Options<Record<string, never>>);
    this.#sql = await this.#pool.reserve();
  }

  async configure(): Promise<this> {
    this.#prelude = await this.flavour.configure(this);
    return this;
  }

  /** Runs SQL of our own, whose result has this many columns. */
  async ask(sql: string, width = 0): Promise<TextRow[]> {
    const sink = new TextRows();
    const columns = Array<Column>(width).fill({ name: "", type: "", kind: Kind.text });
    await this.#request(sql, () => this.#sql.unsafe(sql), width ? sink : undefined, columns);
    return sink.gathered;
  }

  async begin(intent: string): Promise<void> {
    await this.ask([intent === "snapshot" ? this.flavour.snapshot : "BEGIN", ...this.#prelude].join("; "));
  }

  async commit(): Promise<void> {
    const { command } = await this.#request("COMMIT", () => this.#sql.unsafe("COMMIT"));
    if (command !== "COMMIT") {
      throw new Failure("store", "The store rolled back instead of committing", { code: "40000" });
    }
  }

  async rollback(): Promise<boolean> {
    this.#cancelled = false;
    if (this.state === "open") await this.ask("ROLLBACK");
    return true;
  }

  async run(statement: Statement, { sink, input }: StatementIo): Promise<Outcome> {
    if (statement.loads) return await this.#copyIn(statement, input);
    if (statement.unloads) {
      throw new Failure("sql", "Cannot run COPY … TO STDOUT: give its query to rows mode", { code: "42601" });
    }
    const { sql, columns } = sink ? await this.#describe(statement.text) : { sql: statement.text, columns: undefined };
    return await this.#execute(sql, sql === statement.text, columns && sink, columns);
  }

  /** A failure aborts the transaction, so the server refuses all that follow it. */
  async runMany(statements: Statement[], done: (outcome: Outcome) => void): Promise<void> {
    const answers = statements.map(({ text }) => this.#execute(text, true));
    Promise.allSettled(answers);
    for (const answer of answers) done(await answer);
  }

  async #execute(sql: string, asWritten: boolean, sink?: RowSink, columns?: Column[]): Promise<Outcome> {
    // The extended protocol takes one statement only, whatever our splitter made of the text.
    const send = () => this.#sql.unsafe(sql, [], { simple: false } as postgres.UnsafeQueryOptions);
    return { affectedRows: (await this.#request(asWritten ? sql : "", send, sink, columns)).count ?? undefined };
  }

  async cancel(): Promise<void> {
    this.#cancelled = true;
    this.link.tap.target = undefined;
    const ask = () => requestCancel(this.connection, this.address, this.link);
    // The server may not have noticed that the connection is gone.
    if (this.link.socket.destroyed) await ask();
    else if (this.#running) await insistUntil(this.#running, ask);
  }

  async close(): Promise<void> {
    if (this.#running) return this.link.destroy();
    this.#sql.release();
    await this.#pool.end({ timeout: 0 });
  }

  /** The statement's columns, if it has any, and the text to send for them. */
  async #describe(text: string): Promise<{ sql: string; columns?: Column[] }> {
    const describe = (sql: string) => this.#request(sql, () => this.#sql.unsafe(sql).describe());
    const { columns: fields } = await describe(text);
    if (!fields?.length) return { sql: text };
    const columns = await describeColumns(fields, (sql) => this.ask(sql, 3), this.flavour.hasToJson);
    if (!columns.some(({ nested }) => nested)) return { sql: text, columns };

    // Some statements, such as CALL, cannot be wrapped. Their arrays stay the server's text.
    const wrapped = withNestedAsJson(text, columns);
    const guarded = this.state === "open";
    if (guarded) await this.ask("SAVEPOINT sqlstep");
    const fits = await describe(wrapped).then(
      () => true,
      (error) => error.blame === "sql" ? false : Promise.reject(error),
    );
    if (guarded) await this.ask(`${fits ? "" : "ROLLBACK TO sqlstep; "}RELEASE sqlstep`);
    if (!fits) return { sql: text, columns };
    return { sql: wrapped, columns: columns.map((column) => column.nested ? { ...column, kind: Kind.json } : column) };
  }

  async #copyIn(statement: Statement, input?: string): Promise<Outcome> {
    const { text } = statement;
    // The driver sends a COPY by the simple protocol, so prove first that it is one statement.
    await this.#request(text, () => this.#sql.unsafe(text).describe());
    return await this.#request(text, async () => {
      const stream = await this.#sql.unsafe(text).writable();
      const failed = await pipeline(inputChunks(statement, input), stream).catch((error) => error);
      // The stream ends before the server is ready again, and outside a transaction before it has committed.
      await this.#sql.unsafe("");
      if (failed) throw failed;
      return { affectedRows: (stream as { count?: number }).count };
    });
  }

  /** Sends one request. `text` is what an error's position counts in. */
  #request<T>(text: string, send: () => PromiseLike<T>, sink?: RowSink, columns: Column[] = []): Promise<T> {
    if (this.#cancelled) return Promise.reject(new Failure("store", "Cancelled", { code: "57014" }));
    return new Promise((resolve, reject) => {
      this.link.tap.target = sink && { ...startResult(sink, columns), width: columns.length, refused: reject };
      const running = this.#running = Promise.resolve(send()).finally(() => {
        if (this.#running === running) this.#running = this.link.tap.target = undefined;
      });
      running.then(resolve, (error) => reject(toFailure(error, text)));
    });
  }
}

function toFailure(error: unknown, text: string): Failure {
  if (error instanceof Failure) return error;
  if (!(error instanceof postgres.PostgresError)) return connectionLost((error as Error).cause);
  const { code, severity, position, detail, hint, where } = error;
  const notes = Object.entries({ Detail: detail, Hint: hint, Context: where }).filter(([, note]) => note);
  const message = [error.message, ...notes.map(([label, note]) => `${label}: ${note}`)].join("\n");
  if (code === "08P01" && error.routine === "exec_bind_message") {
    return new Failure("sql", "The statement has a placeholder such as $1: write parameters as @{name}", { code });
  }
  const fatal = severity === "FATAL" || severity === "PANIC" || code.startsWith("08");
  return new Failure(fatal ? "store" : blameSqlState(code), message, {
    code,
    offset: position && text ? offsetOfCharacter(text, Number(position) - 1) : undefined,
    inDoubt: fatal,
    needsNoTransaction: code === "25001" && /cannot|must not/.test(message) || code === "2D000" || code === "55P04",
  });
}

/** The server counts characters; a JavaScript string counts UTF-16 units. */
function offsetOfCharacter(text: string, index: number): number {
  let offset = 0;
  for (; index > 0 && offset < text.length; index--) offset += text.codePointAt(offset)! > 0xffff ? 2 : 1;
  return offset;
}
