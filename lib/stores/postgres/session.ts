import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import type { Dsn } from "../../core/dsn.ts";
import type { Connection, SessionContext } from "../../core/engine.ts";
import { Failure } from "../../core/failure.ts";
import type { Outcome, Session, StatementIo, Transactions, TransactionState } from "../../core/session.ts";
import { type RowSink, startResult, type TextRow } from "../../core/sink.ts";
import type { Statement } from "../../core/statement.ts";
import { type Column, textColumn } from "../../core/type.ts";
import { insistUntil } from "../../core/waiting.ts";
import { TextRows } from "../../files/text_rows.ts";
import { inputChunks } from "../shared/input.ts";
import { type Address, connectionLost } from "../shared/socket.ts";
import { withAllBinary, withPacking } from "./binary_results.ts";
import { inLargePieces, refusingUnread } from "./copy_input.ts";
import { decodingQuery, foreignEncoding, holdsPlainBytes, withAsciiParameters } from "./encodings.ts";
import { isTermination, toFailure } from "./errors.ts";
import { dial, type Encryption, Link, requestCancel } from "./link.ts";
import { unquoted, withJsonChecked, withNestedAsJson } from "./nested_json.ts";
import type { WireField } from "./type_catalogue.ts";
import { describeColumns } from "./types.ts";

/** What differs between the stores that speak this protocol. */
export interface Flavour {
  port: number;
  hasToJson: boolean;
  /** It sends numbers and times in the binary format, if asked. */
  packs?: boolean;
  snapshot: string;
  /** Sent in the start-up message. */
  startup(connection: Connection): Record<string, string>;
  queriesCanWrite: boolean;
  configure(session: PostgresSession): Promise<Setup>;
}

/** How a session's settings are kept in force. */
export interface Setup {
  /** What each transaction must start with, behind a pooler. */
  prelude: string[];
  /** Puts back the settings that keep values exact, after the SQL has changed them. */
  exactValues: string[];
  /** Outside a transaction, floats may be rounded and binary values spelled in another way. */
  inexactWhenBare: boolean;
  /** Asks whether the open transaction has written, where the server can say. */
  hasWrittenQuery?: string;
  /** Refuses a statement that would run outside a transaction without a setting that it needs. */
  checkBare?(statement: Statement): void;
}

export class PostgresSession implements Session, Transactions {
  readonly transactions: Transactions = this;
  link!: Link;
  #pool!: postgres.Sql;
  #sql!: postgres.ReservedSql;
  hasWritten?: () => Promise<boolean | undefined>;
  #setup: Setup = { prelude: [], exactValues: [], inexactWhenBare: false };
  #settingsDisturbed = false;
  /** The server has said that it is ending the session. */
  #terminated = false;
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

  dsnFor(database?: string): Dsn {
    const { address: { host, port }, connection: { dsn } } = this;
    const parameters = new Map(dsn.parameters).set("host", host).set("port", String(port));
    return { ...dsn, parameters: database === undefined ? parameters : parameters.set("dbname", database) };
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
      target_session_attrs: "any",
      onnotice: ({ severity, message }: postgres.Notice) =>
        this.context.log[severity === "WARNING" ? "notice" : "remark"](`${severity}: ${message}`),
    };
    this.#pool = postgres(options as unknown as postgres.Options<Record<string, never>>);
    this.#sql = await this.#pool.reserve();
  }

  async configure(): Promise<this> {
    this.#setup = await this.flavour.configure(this);
    const { hasWrittenQuery } = this.#setup;
    if (this.flavour.queriesCanWrite) {
      this.hasWritten = async () => hasWrittenQuery ? (await this.ask(hasWrittenQuery, 1))[0][0] === "t" : undefined;
    }
    return this;
  }

  /** Runs SQL of our own, whose result has this many columns. */
  async ask(sql: string, width = 0): Promise<TextRow[]> {
    const sink = new TextRows();
    const columns = Array<Column>(width).fill(textColumn(""));
    await this.#request(sql, () => this.#sql.unsafe(sql), width ? sink : undefined, columns);
    return sink.gathered;
  }

  async begin(intent: string): Promise<void> {
    await this.ask([intent === "snapshot" ? this.flavour.snapshot : "BEGIN", ...this.#setup.prelude].join("; "));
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
    if (this.state === "idle") this.#setup.checkBare?.(statement);
    if (statement.loads) return await this.#copyIn(statement, input);
    if (statement.unloads) {
      const message = "Cannot run COPY … TO STDOUT: give its query to rows mode";
      throw new Failure("sql", message, { code: "42601", neverStarted: true });
    }
    const text = this.#textOf(statement);
    const outcome = await (sink ? this.#query(text, statement, sink) : this.#execute(text, text === statement.text));
    const { head, type } = statement;
    this.#settingsDisturbed ||= /^(RESET|DISCARD) ALL/.test(head) ||
      type !== "DML" && /bytea_output|extra_float_digits/i.test(text);
    const opened = /^(BEGIN|START)\b| AND CHAIN$/.test(head) && this.state === "open";
    if (opened && this.#setup.prelude.length) await this.ask(this.#setup.prelude.join("; "));
    return outcome;
  }

  /** A failure aborts the transaction, so the server refuses all that follow it. */
  async runMany(statements: Statement[], done: (outcome: Outcome) => void): Promise<void> {
    const answers = statements.map((statement) => {
      const text = this.#textOf(statement);
      return this.#execute(text, text === statement.text);
    });
    Promise.allSettled(answers);
    for (const answer of answers) done(await answer);
  }

  async #execute(sql: string, asWritten: boolean, sink?: RowSink, columns?: Column[]): Promise<Outcome> {
    // The extended protocol takes one statement only, whatever our splitter made of the text.
    const send = () => this.#unsafe(sql, { simple: false } as postgres.UnsafeQueryOptions);
    return { affectedRows: (await this.#request(asWritten ? sql : "", send, sink, columns)).count ?? undefined };
  }

  async cancel(): Promise<void> {
    this.#cancelled = true;
    this.link.tap.target = undefined;
    const ask = () => requestCancel(this.connection, this.address, this.link);
    if (this.#running && !this.link.socket.destroyed) {
      // Behind a balancer, a request may fail on another server.
      await insistUntil(this.#running, () => ask().catch(() => {}));
    }
    if (!this.link.socket.destroyed || this.#terminated) return;
    // The server may not have noticed that the connection is gone, and it answers no cancel request.
    await ask();
    throw connectionLost();
  }

  async close(): Promise<void> {
    if (this.#running) return this.link.destroy();
    this.#sql.release();
    await this.#pool.end({ timeout: 0 });
  }

  get #version(): number {
    return parseInt(this.link.reported.get("server_version") ?? "0");
  }

  #textOf(statement: Statement): string {
    return foreignEncoding(this.link) ? withAsciiParameters(statement) : statement.text;
  }

  #unsafe(sql: string, options?: postgres.UnsafeQueryOptions): postgres.PendingQuery<postgres.Row[]> {
    return this.#sql.unsafe(this.link.raw.placeholderFor(sql), [], options);
  }

  /** Runs a statement whose rows are wanted. They come in UTF-8, whatever encoding the script is in. */
  async #query(text: string, statement: Statement, sink: RowSink): Promise<Outcome> {
    const encoding = foreignEncoding(this.link);
    const switches = encoding && (await this.#fieldsOf(text)).length > 0;
    if (switches) {
      await this.ask("SET client_encoding = 'UTF8'");
      text = (await this.ask(decodingQuery(text, encoding), 1))[0][0]!;
    }
    const { sql, columns } = await this.#describe(text, sink);
    if (columns) await this.#keepValuesExact(columns);
    const asSent = columns && this.#inFormatFor(sink, columns);
    const outcome = await this.#execute(sql, sql === statement.text, asSent && sink, asSent);
    if (switches) await this.ask(`SET client_encoding = '${encoding}'`);
    return outcome;
  }

  #inFormatFor(sink: RowSink, columns: Column[]): Column[] {
    if (sink.takesOwnBinary) return withAllBinary(columns);
    return sink.takesPacked && this.flavour.packs ? withPacking(columns) : columns;
  }

  async #keepValuesExact(columns: Column[]): Promise<void> {
    const { exactValues, inexactWhenBare } = this.#setup;
    if (this.#settingsDisturbed && exactValues.length) await this.ask(exactValues.join("; "));
    const delicate = columns.find(({ typeName }) => /^(float|bytea)/.test(typeName));
    if (!delicate || !inexactWhenBare || this.state === "open") return;
    const message = `Cannot read "${delicate.name}" exactly: behind a pooler, a statement that runs outside a ` +
      "transaction gets the server's extra_float_digits and bytea_output. Connect directly, or reset those two";
    throw new Failure("call", message, { neverStarted: true });
  }

  async #fieldsOf(sql: string): Promise<WireField[]> {
    const { columns } = await this.#request(sql, () => this.#unsafe(sql).describe());
    return columns?.length ? this.link.fields : [];
  }

  /** The statement's columns, if it has any, and the text to send for them. */
  async #describe(text: string, sink: RowSink): Promise<{ sql: string; columns?: Column[] }> {
    const fields = await this.#fieldsOf(text);
    if (!fields.length) return { sql: text };
    const { hasToJson } = this.flavour;
    const columns = await describeColumns(fields, (sql, width) => this.ask(sql, width), hasToJson);
    // JSON has ISO dates whatever the DateStyle. Setting that instead would change the query's own casts to text.
    const restyles = sink.readsTimes && hasToJson && !(this.link.reported.get("DateStyle") ?? "ISO").startsWith("ISO");
    const restyled = ({ type }: Column) => restyles && (type.kind === "date" || type.kind === "timestamp");
    const asSent = columns.map((column): Column => restyled(column) ? { ...column, spelling: "json" } : column);
    if (!asSent.some(({ spelling }) => spelling === "json")) return { sql: text, columns };

    // Some statements, such as CALL, cannot be wrapped. Their arrays stay the server's text.
    const wrapped = withNestedAsJson(text, asSent, sink.takesQuotedJson);
    const guarded = this.state === "open";
    if (guarded) await this.ask("SAVEPOINT sqlstep");
    const fits = await this.#fieldsOf(wrapped).then(
      () => true,
      (error) => error.blame === "sql" ? false : Promise.reject(error),
    );
    if (guarded) await this.ask(`${fits ? "" : "ROLLBACK TO sqlstep; "}RELEASE sqlstep`);
    if (fits) return { sql: wrapped, columns: columns.map((column) => restyled(column) ? unquoted(column) : column) };
    const asText = (column: Column): Column => column.spelling === "json" ? { ...column, spelling: "text" } : column;
    return { sql: text, columns: columns.map(asText) };
  }

  async #copyIn(statement: Statement, input: StatementIo["input"]): Promise<Outcome> {
    const text = this.#textOf(statement);
    const server = { version: this.#version, clientEncoding: this.link.reported.get("client_encoding") ?? "UTF8" };
    const chunks = typeof input === "object"
      ? input
      : inLargePieces(refusingUnread(inputChunks(statement, input), text, server));
    // The driver sends a COPY by the simple protocol, so prove first that it is one statement.
    await this.#fieldsOf(text);
    return await this.#request(text, async () => {
      const stream = await this.#unsafe(text).writable();
      const failed = await pipeline(chunks, stream).catch((error) => error);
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
      // A sink that reads values refuses such bytes itself. It would keep their spelling as if it were the text.
      const checked = holdsPlainBytes(this.link) && !sink?.readsTimes ? columns.map(withJsonChecked) : columns;
      this.link.tap.target = sink && { ...startResult(sink, checked), width: columns.length, refused: reject };
      this.link.packedResult = columns.some(({ packed }) => packed) ? columns : undefined;
      const running = this.#running = Promise.resolve(send()).finally(() => {
        if (this.#running !== running) return;
        this.#running = this.link.tap.target = undefined;
        this.link.raw.forget();
      });
      running.then(resolve, (error) => {
        this.#terminated ||= isTermination(error);
        reject(toFailure(error, text));
      });
    });
  }
}
