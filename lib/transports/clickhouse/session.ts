import type { Connection } from "../../config/connection.ts";
import { isLoopback } from "../../config/dsn.ts";
import { asFailure, Failure } from "../../failure.ts";
import {
  type Connect,
  type Outcome,
  type RowSink,
  type Session,
  type SessionContext,
  type StatementIo,
  storeTimeoutMs,
} from "../../session.ts";
import { mayWrite, type Statement } from "../../sql/statement.ts";
import { pause } from "../../waiting.ts";
import { basicAuthorization, chunksOf, excerptOf, Http, originOf } from "../http.ts";
import { inputChunks } from "../input.ts";
import { UNWANTED } from "../line_reader.ts";
import { sendable } from "./clauses.ts";
import { serverError } from "./errors.ts";
import { corrections, parseProfile, PROFILE_QUERY, type Settings, silentCut, styleOf } from "./profile.ts";
import { TsvReader } from "./tsv.ts";
import { isFreeText } from "./types.ts";

const FORMAT = "TabSeparatedWithNamesAndTypes";
const UNKNOWN_SETTING = "115";
const SESSION_IS_LOCKED = "373";
/** The most that an error at the end of a reply can take, with room to spare. */
const MAX_TAIL = 1 << 16;

export const connect: Connect = async (connection, context) => {
  const session = new ClickHouseSession(connection, context);
  await session.learnProfile();
  return session;
};

class ClickHouseSession implements Session {
  queryId?: string;
  readonly #http: Http;
  readonly #url: string;
  readonly #headers: Record<string, string> = {};
  /** The DSN's settings; ours; and all that are in force. */
  readonly #chosen: Map<string, string>;
  #ours: Settings = {};
  #settings: Settings = {};
  readonly #session: Settings;
  #tagged = false;
  #mayHaveLimit = false;
  #flight?: { request: AbortController; answered: boolean };

  constructor(readonly connection: Connection, { log, manyStatements }: SessionContext) {
    const { dsn, user, password } = connection;
    this.#http = new Http(connection);
    this.#url = `${originOf(dsn)}/${encodeURI(dsn.path)}`;
    this.#chosen = new Map([...dsn.parameters].filter(([name]) => name !== "user"));
    this.#session = manyStatements ? { session_id: crypto.randomUUID() } : {};
    if (user || password) this.#headers.Authorization = basicAuthorization(user ?? "default", password);
    if (password) log.conceal(this.#headers.Authorization.slice("Basic ".length));
    // On the same machine, compressing costs more than it saves.
    const near = isLoopback(dsn.host) && !this.#chosen.has("enable_http_compression");
    this.#headers["Accept-Encoding"] = near ? "identity" : "gzip";
  }

  /** Also proves the login and the DSN's settings, before any statement runs. */
  async learnProfile(): Promise<void> {
    const reply = await this.#post(PROFILE_QUERY, {}).catch((error) => {
      const { message, details: { code }, blame } = asFailure(error);
      if (code === UNKNOWN_SETTING) throw new Failure("call", `The DSN has an unknown parameter: ${message}`, { code });
      if (blame !== "sql") throw new Failure("store", message, { code });
    });
    if (!reply) return;
    this.#tagged = reply.headers.has("X-ClickHouse-Exception-Tag");
    const profile = this.#settings = parseProfile(await excerptOf(reply));
    const ours = corrections(profile, this.#chosen, storeTimeoutMs(this.connection));
    // A constraint on the user may forbid any one of them.
    if (profile.readonly !== "1" && await this.#accepts(ours)) {
      this.#ours = ours;
      this.#settings = { ...profile, ...ours };
    } else {
      // Any user may "change" a setting to the value that it has.
      this.#mayHaveLimit = "limit" in ours && !await this.#accepts({ limit: "0" });
    }
  }

  async #accepts(settings: Settings): Promise<boolean> {
    return !Object.keys(settings).length || !!await this.#post("SELECT 1", settings).then(excerptOf, () => "");
  }

  async #checkWhole(rows: number): Promise<void> {
    let cause = silentCut(this.#settings, this.#chosen, rows);
    if (!cause && this.#mayHaveLimit && rows) {
      let lines = 0;
      for await (const chunk of chunksOf(await this.#post(`SELECT '' FROM numbers(${rows + 1}) FORMAT TSV`, {}))) {
        lines += chunk.filter((byte) => byte === 10).length;
      }
      if (lines <= rows) cause = "limit";
    }
    if (cause) throw new Failure("data", `Refused: the setting ${cause} of this user may have cut the result short`);
  }

  async run(statement: Statement, { sink, input }: StatementIo): Promise<Outcome> {
    const text = sendable(statement, !!sink);
    const guarded = await this.#needsGuard(statement, text);
    const sql = guarded ? `SELECT *, 0 AS sqlstep_guard FROM (${text}\n)` : text;
    const body = () => statement.loads ? ReadableStream.from(withRows(sql, inputChunks(statement, input))) : sql;
    const writes = mayWrite(statement);
    const reply = await this.#start(body, sql, writes);
    const rows = await this.#read(reply, sink ?? UNWANTED, guarded, writes);
    this.#flight = undefined;
    if (sink) await this.#checkWhole(rows);
    // What the script has set, a setting of ours would override at every request, or be refused by.
    if (statement.head.startsWith("SET ")) {
      this.#ours = Object.fromEntries(
        Object.entries(this.#ours).filter(([name]) => !text.includes(name) && !/\breadonly\b/.test(text)),
      );
    }
    const written = /"written_rows": ?"(\d+)"/.exec(reply.headers.get("X-ClickHouse-Summary") ?? "")?.[1];
    return { affectedRows: written && statement.head.startsWith("INSERT") ? Number(written) : undefined };
  }

  /** Closing the connection does not stop a query. */
  async cancel(): Promise<void> {
    const flight = this.#flight;
    if (!flight) return;
    flight.request.abort(new Failure("store", "Cancelled", { inDoubt: true }));
    const kill = async () =>
      await excerptOf(await this.#post(`KILL QUERY WHERE query_id = '${this.queryId}' SYNC`, {}));
    if ((await kill()).includes(this.queryId!) || flight.answered) return;
    // The KILL may have overtaken the query.
    await pause(150);
    await kill();
  }

  async close(): Promise<void> {}

  /** An old server ends a failed reply with a bare line of text, which in a lone text column could be a row. */
  async #needsGuard({ head }: Statement, text: string): Promise<boolean> {
    if (this.#tagged || !/^[( ]*(SELECT|WITH)\b/.test(head)) return false;
    const sql = `DESCRIBE TABLE (${text}\n) FORMAT TabSeparated`;
    try {
      const lines = (await excerptOf(await this.#start(() => sql, sql, false))).split("\n");
      return lines.length === 1 && isFreeText(lines[0].split("\t")[1] ?? "");
    } catch (error) {
      // The statement itself will say what is wrong, and where.
      if (asFailure(error).blame === "store") throw error;
      return false;
    }
  }

  async #start(body: () => BodyInit, sql: string, writes: boolean): Promise<Response> {
    for (let attempt = 0;; attempt++) {
      this.#flight?.request.signal.throwIfAborted();
      const flight = { request: new AbortController(), answered: false };
      this.#flight = flight;
      const parameters = { ...this.#ours, ...this.#session, query_id: this.queryId = crypto.randomUUID() };
      try {
        const reply = await this.#post(body(), parameters, { sql, writes, signal: flight.request.signal });
        flight.answered = true;
        // From now on, a session that has expired, or is on another replica, is an error.
        if (this.#session.session_id) this.#session.session_check = "1";
        return reply;
      } catch (error) {
        const { code } = asFailure(error).details;
        if (code !== undefined) this.#flight = undefined;
        // The server can answer one statement just before it frees the session. It has not run the next.
        if (code !== SESSION_IS_LOCKED || attempt === 20) throw error;
        await pause(25);
      }
    }
  }

  async #post(
    body: BodyInit,
    parameters: Settings,
    { sql = "", writes = false, signal }: { sql?: string; writes?: boolean; signal?: AbortSignal } = {},
  ): Promise<Response> {
    const query = Object.entries({ ...Object.fromEntries(this.#chosen), ...parameters, default_format: FORMAT })
      .map((pair) => pair.map(encodeURIComponent).join("="));
    const reply = await this.#http.fetch(`${this.#url}?${query.join("&")}`, {
      method: "POST",
      headers: this.#headers,
      body,
      signal,
    });
    if (reply.status === 200) return reply;
    const text = await excerptOf(reply);
    throw serverError(text, sql, writes) ??
      new Failure("store", `The store answered HTTP ${reply.status}: ${text.slice(0, 500)}`, {
        inDoubt: reply.status >= 500,
      });
  }

  /** Returns the number of rows. HTTP 200 is not success: an error can follow any number of them. */
  async #read(reply: Response, sink: RowSink, guarded: boolean, writes: boolean): Promise<number> {
    const tagged = reply.headers.has("X-ClickHouse-Exception-Tag");
    const reader = new TsvReader(sink, { ...styleOf(this.#settings), guarded, tagged });
    const chunks = chunksOf(reply);
    let cut: unknown;
    try {
      while (!reader.stopped || reader.unread.length < MAX_TAIL) {
        const next = await chunks.next().catch((error) => void (cut = error));
        if (!next || next.done) break;
        reader.push(next.value);
      }
    } finally {
      await chunks.return(undefined);
    }
    reader.flush();
    const tail = new TextDecoder().decode(reader.unread.subarray(-2 * MAX_TAIL));
    if (!tail && !cut) return reader.rowCount;
    const failure = serverError(tail, "", writes);
    if (failure) this.#flight = undefined;
    const why = reader.stopped ? "holds something other than one result's rows" : "ends in the middle of a row";
    throw failure ?? cut ?? new Failure("store", `The store's reply ${why}`, { inDoubt: true });
  }
}

async function* withRows(sql: string, rows: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield new TextEncoder().encode(`${sql}\n`);
  yield* rows;
}
