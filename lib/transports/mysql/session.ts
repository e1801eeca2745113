import { Buffer } from "node:buffer";
import { Readable } from "node:stream";
import { startResult } from "../../batch.ts";
import type { Connection } from "../../config/connection.ts";
import { asFailure, Failure } from "../../failure.ts";
import { release } from "../../memory.ts";
import { MAX_ROW_BYTES } from "../../output/budget.ts";
import { type TextRow, TextRows } from "../../output/text_rows.ts";
import type {
  Outcome,
  RowSink,
  Session,
  SessionContext,
  StatementIo,
  Transactions,
  TransactionState,
} from "../../session.ts";
import type { Statement } from "../../sql/statement.ts";
import { insistUntil } from "../../waiting.ts";
import { inputChunks } from "../input.ts";
import { type Address, connectionLost } from "../socket.ts";
import { BinaryRowReader } from "./binary_rows.ts";
import { DOUBLE, FLOAT, toColumn } from "./columns.ts";
import { type Command, type Driver, type DriverError, type Field, logIn, type Prepared } from "./driver.ts";
import { toFailure } from "./errors.ts";
import { checkMaintenance, checkNothingLost, isMaintenance } from "./quiet_faults.ts";
import { type RowReader, TextRowReader } from "./rows.ts";

/** What differs between the stores that speak this protocol. */
export interface Flavour {
  port: number;
  /** It has prepared statements and SHOW WARNINGS. */
  full: boolean;
  setup(connection: Connection, isMariaDb: boolean): string[];
}

const IN_TRANSACTION = 1;
const AUTOCOMMIT = 2;

interface Reply extends Outcome {
  warnings: number;
}

interface Request {
  sink?: RowSink;
  prepared?: Prepared;
  file?: AsyncIterable<Uint8Array>;
}

export async function connectMysql(
  flavour: Flavour,
  connection: Connection,
  context: SessionContext,
): Promise<Session> {
  const { host, port = flavour.port, parameters } = connection.dsn;
  const address = {
    host: host || "localhost",
    port,
    path: parameters.get("socket") ?? (host[0] === "/" ? host : undefined),
  };
  const session = new MysqlSession(flavour, connection, address, context, await logIn(connection, address, true));
  for (const sql of flavour.setup(connection, session.driver._isMariaDB)) await session.ask(sql);
  return session;
}

class MysqlSession implements Session, Transactions {
  readonly transactions?: Transactions;
  #running?: Promise<unknown>;
  #lost?: Failure;
  #onLoss?: (error: DriverError) => void;
  #afterChunk?: (chunk: Buffer) => void;
  #cancelled = false;
  /** We turned autocommit off: for the transaction that is under way, or for one that has ended. */
  #manual?: "now" | "earlier";

  constructor(
    readonly flavour: Flavour,
    readonly connection: Connection,
    readonly address: Address,
    readonly context: SessionContext,
    readonly driver: Driver,
  ) {
    if (connection.engine.transactions) this.transactions = this;
    driver.stream.on("data", (chunk: Buffer) => this.#afterChunk?.(chunk));
    driver.on("error", (error) => {
      this.#lost ??= connectionLost();
      this.#onLoss?.(error);
    });
  }

  get state(): TransactionState {
    const status = this.driver.serverStatus;
    if (status & IN_TRANSACTION) return "open";
    return status & AUTOCOMMIT || this.#manual === "earlier" ? "idle" : "manual";
  }

  async ask(sql: string): Promise<TextRow[]> {
    const sink = new TextRows();
    await this.#request(sql, { sink });
    return sink.gathered;
  }

  /** Unlike START TRANSACTION, this outlasts the commit that DDL forces, and releases no table lock. */
  async begin(intent: string): Promise<void> {
    if (this.driver.serverStatus & AUTOCOMMIT) await this.ask("SET autocommit = 0");
    this.#manual = "now";
    if (intent !== "snapshot") return;
    await this.ask("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    await this.ask("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  async commit(): Promise<void> {
    await this.ask("COMMIT");
    this.#manual = "earlier";
  }

  /** The server warns if a table without transactions, such as a MyISAM one, has been changed. */
  async rollback(): Promise<boolean> {
    this.#cancelled = false;
    const { warnings } = await this.#request("ROLLBACK", {});
    this.#manual &&= "earlier";
    return !warnings || (await this.ask("SHOW WARNINGS")).every(([, code]) => code !== "1196");
  }

  async run(statement: Statement, { sink, input }: StatementIo): Promise<Outcome> {
    if (this.#manual === "earlier") {
      await this.ask("SET autocommit = 1");
      this.#manual = undefined;
    }
    const prepared = sink && await this.#prepareForFloats(statement);
    const file = statement.loads ? checkedLineEnds(statement, inputChunks(statement, input)) : undefined;
    const verdicts = !sink && this.flavour.full && isMaintenance(statement) ? new TextRows() : undefined;
    try {
      const reply = await this.#request(statement.text, { sink: sink ?? verdicts, prepared, file });
      if (verdicts) checkMaintenance(verdicts.gathered);
      if (reply.warnings && this.flavour.full) await this.#weighWarnings(statement, reply.warnings);
      return { affectedRows: reply.affectedRows };
    } catch (error) {
      // An error carries no status, and failed DDL may have committed what came before it.
      if (asFailure(error).details.code && this.transactions && !this.#running) await this.#refreshState();
      throw error;
    } finally {
      if (!this.#running && !this.#lost) prepared?.close();
    }
  }

  async cancel(): Promise<void> {
    this.#cancelled = true;
    const running = this.#running;
    if (!running && !this.#lost) return;
    const other = await logIn(this.connection, this.address, false);
    const killer = new MysqlSession(this.flavour, this.connection, this.address, this.context, other);
    const kill = (what: string) => killer.ask(`KILL ${what} ${this.driver.threadId}`).catch(() => {});
    // The server may not have noticed that the connection is gone.
    if (running && !this.#lost) await insistUntil(running, () => kill("QUERY"));
    else await kill("CONNECTION");
    await killer.close();
  }

  async close(): Promise<void> {
    if (this.#running || this.#lost) this.driver.stream.destroy();
    else await new Promise<void>((resolve) => this.driver.end(resolve));
  }

  async #refreshState(): Promise<void> {
    const cancelled = this.#cancelled;
    this.#cancelled = false;
    await this.ask("DO 0").catch(() => {});
    this.#cancelled ||= cancelled;
  }

  /** A result that has a float, or might, goes by the binary protocol. The text one rounds a FLOAT to six digits. */
  async #prepareForFloats({ text, head }: Statement): Promise<Prepared | undefined> {
    if (
      !this.flavour.full || this.#lost || !/^[( ]*(SELECT|WITH|TABLE|VALUES|CALL|INSERT|REPLACE|DELETE)\b/.test(head)
    ) {
      return undefined;
    }
    // If it cannot be prepared, running it will say why.
    const preparing = new Promise<Prepared | undefined>((resolve) =>
      this.driver.prepare(text, (_, found) => resolve(found))
    );
    this.#running = preparing;
    const prepared = await preparing;
    this.#running = undefined;
    if (!prepared) return undefined;
    // MariaDB describes neither a procedure's result nor a RETURNING before it runs.
    if (
      !prepared.columns.length ||
      prepared.columns.some((field) =>
        field.columnType === FLOAT || field.columnType === DOUBLE && field.decimals >= 31
      )
    ) return prepared;
    prepared.close();
    return undefined;
  }

  async #weighWarnings(statement: Statement, total: number): Promise<void> {
    const warnings = await this.ask("SHOW WARNINGS");
    checkNothingLost(statement, warnings, total, this.state === "idle");
    for (const [level, code, message] of warnings) this.context.log.notice(`${level} ${code}: ${message}`);
  }

  #request(sql: string, { sink, prepared, file }: Request): Promise<Reply> {
    if (this.#lost) return Promise.reject(this.#lost);
    if (this.#cancelled) return Promise.reject(new Failure("store", "Cancelled", { code: "1317" }));
    const { driver } = this;
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    const answered = Promise.withResolvers<void>();
    const reply: Reply = { warnings: 0 };
    let reader: RowReader | undefined;
    let failure: Failure | undefined;

    const guarded = (action: () => void) => {
      try {
        action();
      } catch (error) {
        sink = reader = undefined;
        reject(error);
      }
    };
    const finish = () => {
      this.#running = this.#onLoss = this.#afterChunk = undefined;
      answered.resolve();
      if (failure) reject(failure);
      else resolve(reply);
    };
    // The parser refuses a packet at its header, so an oversized row is never held.
    const limitRows = () => driver.packetParser.maxAllowedPacket = sink?.room() ?? MAX_ROW_BYTES;
    limitRows();
    this.#running = answered.promise;
    let returned = 0;
    let returnedBefore = 0;
    const rowChunks: Buffer[] = [];
    this.#afterChunk = (chunk) => {
      guarded(() => (reader?.drain(), sink && limitRows()));
      // The parser holds on to a chunk until the row that starts in it has ended, and to the columns' for good.
      if (returned > returnedBefore) rowChunks.splice(0).forEach(release);
      if (returnedBefore && command.next === command.row) rowChunks.push(chunk);
      returnedBefore = returned;
    };
    this.#onLoss = (error) => {
      if (error.code === "ER_NET_PACKET_TOO_LARGE" && error.sqlState === undefined) guarded(() => sink?.overflow());
      failure ??= toFailure(error, sql);
      finish();
    };

    const command: Command = prepared?.execute([]) ?? driver.query({ sql, infileStreamFactory: () => serve(file) });
    command.on("fields", (fields?: Field[]) =>
      guarded(() => {
        if (!fields || !sink) return;
        const target = startResult(sink, fields.map(toColumn));
        reader = prepared
          ? new BinaryRowReader(fields, target, driver._isMariaDB ? 34 : 23)
          : new TextRowReader(fields.length, target);
      }));
    command.on("result", (ok: { affectedRows: number; warningStatus: number }) => {
      reply.affectedRows = ok.affectedRows;
      reply.warnings ||= ok.warningStatus;
    });
    command.on("error", (error) => failure ??= toFailure(error, sql)).on("end", finish);

    const execute = command.execute.bind(command);
    command.execute = (packet, driver) => {
      if (!packet || command.next !== command.row) return execute(packet, driver);
      const first = packet.buffer[packet.offset];
      const isLast = first === 0xfe && packet.end - packet.offset < 9;
      if (isLast) {
        // Another result set may follow, with columns of its own.
        returnedBefore = 0;
        reply.warnings ||= packet.buffer.readUInt16LE(packet.offset + 1);
        reply.affectedRows = returned;
        guarded(() => reader?.drain());
      }
      if (isLast || first === 0xff) return (reader = undefined, execute(packet, driver));
      returned++;
      try {
        reader?.add(packet);
      } catch (error) {
        sink = reader = undefined;
        reject(error);
      }
      return false;
    };
    return promise;
  }
}

/** The file that the statement was given, never the one that the server names. */
function serve(file: AsyncIterable<Uint8Array> | undefined): Readable {
  return Readable.from(
    async function* () {
      if (!file) {
        throw new Failure("sql", "The store asked for a local file, but SQL_INPUT does not feed this statement");
      }
      for await (const chunk of file) yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }(),
    { highWaterMark: 1 },
  );
}

/** By default LOAD DATA ends lines at LF, and would leave a CRLF file's CR in the last column of every row. */
async function* checkedLineEnds(
  { head, text }: Statement,
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let checked = !head.startsWith("LOAD DATA") || /\\r|\r|0x0d|x'0d|char\(13/i.test(text);
  for await (const chunk of chunks) {
    if (!checked && chunk[chunk.indexOf(10) - 1] === 13) {
      throw new Failure("data", "The input's lines end in CRLF: add LINES TERMINATED BY '\\r\\n' to the statement");
    }
    checked = true;
    yield chunk;
  }
}
