// Databricks' Statement Execution API, the sessions that its drivers use, its token endpoint, and the cloud storage
// that its links lead to.
import { bodyWith, json, refusal, standIn, tokenStore } from "../../support/stand_ins/server.ts";
import {
  asText,
  blockOf,
  ESCAPING_STRING,
  inChunks,
  lineAndColumn,
  remembered,
  translate,
  warehouse,
} from "../../support/stand_ins/warehouse.ts";

const STYLE = { comment: /--.*|\/\*[^]*?\*\//, string: ESCAPING_STRING, name: /`(?:[^`]|``)*`/ };
const FIELDS = [
  "warehouse_id",
  "session_id",
  "statement",
  "catalog",
  "schema",
  "wait_timeout",
  "on_wait_timeout",
  "disposition",
  "format",
];
const SESSION_FIELDS = ["warehouse_id", "catalog", "schema", "session_confs"];
const TYPES = { integer: "BIGINT", float: "DOUBLE", text: "STRING" };
const TYPE_NAMES = { BIGINT: "LONG", SMALLINT: "SHORT", TINYINT: "BYTE", VOID: "NULL" };
const STATES = { syntax: "42601", missing: "42P01", value: "22003" };
const INLINE_LIMIT = 25 * 2 ** 20;
const KEY_HEADER = "x-amz-server-side-encryption-customer-key";

export const CLIENT = { id: "client-1", secret: "dose-canary:/+" };

const error = (status, error_code, message) => json(status, { error_code, message });
const failed = (message, sql_state) => ({ state: "FAILED", sql_state, error: { error_code: "BAD_REQUEST", message } });

/** Answers a poll as if the statement had not ended yet. */
export const stillRunning = (_, { path }) =>
  json(200, { statement_id: path.split("/").at(-1), status: { state: "RUNNING" } });

export async function databricksStandIn(engine = warehouse()) {
  const tokens = tokenStore("dapi-canary");
  const statements = new Map();
  const links = new Map();
  const sessions = new Map();

  function checkWarehouse(id) {
    if (id !== "wh1") throw refusal(error(404, "NOT_FOUND", `The warehouse ${id} was not found.`));
  }

  function sessionOf(id) {
    if (sessions.has(id)) return sessions.get(id);
    throw refusal(error(404, "NOT_FOUND", `The session ${id} was not found.`));
  }

  function openSession(request) {
    const body = bodyWith(SESSION_FIELDS, request);
    const { STATEMENT_TIMEOUT: seconds = "0", ...unknown } = body?.session_confs ?? {};
    if (!body || Object.keys(unknown).length || typeof seconds !== "string" || !(+seconds <= 172_800)) {
      return error(400, "INVALID_PARAMETER_VALUE", "The request is not valid");
    }
    checkWarehouse(body.warehouse_id);
    const session_id = crypto.randomUUID();
    sessions.set(session_id, { db: engine.connect?.(), timeoutMs: seconds * 1000 || undefined, jobs: [] });
    return json(200, { session_id });
  }

  function closeSession({ query }, id) {
    checkWarehouse(query.get("warehouse_id"));
    const { db, jobs } = sessionOf(id);
    for (const job of jobs) job.cancel?.();
    db?.close();
    sessions.delete(id);
    return json(200, {});
  }

  function submit(request) {
    const { wait_timeout: wait = "10s", disposition = "INLINE", format = "JSON_ARRAY", ...body } =
      bodyWith(FIELDS, request) ?? {};
    const sound = typeof body.statement === "string" && /^([05-9]|[1-4]\d|50)s$/.test(wait) &&
      format === "JSON_ARRAY" &&
      /^(INLINE|EXTERNAL_LINKS)$/.test(disposition);
    if (!sound) return error(400, "INVALID_PARAMETER_VALUE", "The request is not valid");
    checkWarehouse(body.warehouse_id);
    if (body.session_id && (body.catalog || body.schema)) {
      return error(400, "INVALID_PARAMETER_VALUE", "A session_id cannot be set along with a catalog or schema");
    }
    const session = body.session_id && sessionOf(body.session_id);
    const id = crypto.randomUUID();
    // Spark fills in its variables before it parses.
    const parsed = translate(body.statement.replace(/\$\{[^}]*\}/g, ""), STYLE);
    const block = blockOf(parsed);
    const job = parsed.length > 1 && !block
      ? { done: true, error: { kind: "syntax", message: "[PARSE_SYNTAX_ERROR] extra input", offset: parsed[1].start } }
      : engine.start(block ?? parsed, { session: session?.db, timeoutMs: session?.timeoutMs });
    session?.jobs.push(job);
    statements.set(id, { job, sql: body.statement, linked: disposition === "EXTERNAL_LINKS" });
    return wait === "0s"
      ? json(200, { statement_id: id, status: { state: "PENDING" } })
      : job.finished.then(() => status(id));
  }

  function resultOf(id) {
    const last = statements.get(id).job.results.at(-1);
    const counted = last.changes !== undefined;
    const result = last.columns ? last : {
      columns: counted ? [{ name: "num_affected_rows", type: "integer" }] : [],
      rows: counted ? [[last.changes]] : [],
      pages: new Map(),
    };
    const chunks = remembered(result, "chunks", () => inChunks(result.rows, self.pageRows));
    const text = (index) =>
      remembered(result, index, () => JSON.stringify(chunks[index].map((row) => row.map(asText))));
    return { ...result, chunks, text };
  }

  function chunk(id, index) {
    const { chunks, text } = resultOf(id);
    const statement = statements.get(id);
    if (statement.closed) throw refusal(error(400, "BAD_REQUEST", `The statement ${id} is closed`));
    statement.closed = index === chunks.length - 1;
    if (!chunks[index]) throw refusal(error(400, "INVALID_PARAMETER_VALUE", `There is no chunk ${index}`));
    const next = chunks[index + 1] &&
      {
        next_chunk_index: index + 1,
        next_chunk_internal_link: `/api/2.0/sql/statements/${id}/result/chunks/${index + 1}`,
      };
    const place = { chunk_index: index, row_offset: index * self.pageRows, row_count: chunks[index].length, ...next };
    if (!statement.linked) return `${JSON.stringify(place).slice(0, -1)},"data_array":${text(index)}}`;
    const signature = `signature-canary-${crypto.randomUUID()}`;
    links.set(signature, () => text(index));
    const link = { external_link: `${storage.origin}/results?sig=${signature}`, http_headers: { [KEY_HEADER]: "key" } };
    return JSON.stringify({ external_links: [{ ...place, ...link }] });
  }

  function status(statement_id) {
    const { job: { done, error }, sql, linked, closed } = statements.get(statement_id);
    const reply = (status) => json(200, { statement_id, status });
    if (!done) return reply({ state: "RUNNING" });
    if (closed) return reply({ state: "CLOSED" });
    if (/^(cancelled|timeout)$/.test(error?.kind)) return reply({ state: "CANCELED" });
    if (error) {
      const [line, position] = lineAndColumn(sql, error.offset);
      return reply(
        failed(`${error.message} SQLSTATE: ${STATES[error.kind]} (line ${line}, pos ${position})`, STATES[error.kind]),
      );
    }
    const { columns, rows, chunks, text } = resultOf(statement_id);
    if (!linked && chunks.reduce((size, _, index) => size + text(index).length, 0) > INLINE_LIMIT) {
      return reply(
        failed(`Statements executed with disposition=INLINE can have a result size of at most ${INLINE_LIMIT} bytes.`),
      );
    }
    const described = columns.map(({ name, type, described }, position) => {
      const type_text = described ?? TYPES[type] ?? type;
      const [, word, precision, scale] = /^(\w+)(?:\((\d+),(\d+)\))?/.exec(type_text);
      const sizes = precision && { type_precision: +precision, type_scale: +scale };
      return { name, position, type_name: TYPE_NAMES[word] ?? word, type_text, ...sizes };
    });
    const manifest = {
      format: "JSON_ARRAY",
      schema: { column_count: columns.length, columns: columns.length ? described : undefined },
      total_chunk_count: chunks.length,
      total_row_count: rows.length,
      truncated: false,
    };
    const head = JSON.stringify({ statement_id, status: { state: "SUCCEEDED" }, manifest }).slice(0, -1);
    return { status: 200, body: `${head},"result":${chunks.length ? chunk(statement_id, 0) : "{}"}}` };
  }

  function grant({ headers, text }) {
    const sound = headers.authorization === `Basic ${btoa(`${CLIENT.id}:${CLIENT.secret}`)}` &&
      text === "grant_type=client_credentials&scope=all-apis";
    return sound
      ? json(200, tokens.mint())
      : json(401, { error: "invalid_client", error_description: "Client authentication failed" });
  }

  const storage = await standIn(({ headers, query }) => ["page", () => {
    if (headers.authorization) return { status: 400, body: "<Error>Only one auth mechanism allowed</Error>" };
    const text = headers[KEY_HEADER] && links.get(query.get("sig"));
    return text
      ? { status: 200, body: text() }
      : { status: 403, body: `<Error>Request has expired: ${query.get("sig")}</Error>` };
  }]);

  function authenticate(request) {
    // Here alone, the code is a number.
    if (!tokens.admits(request)) {
      throw refusal(error(401, 401, "Credential was not sent or was of an unsupported type"));
    }
  }

  const self = await standIn((request) => {
    const { method, path } = request;
    if (method === "POST" && path === "/oidc/v1/token") return ["token", () => grant(request)];
    const [isSession, sessionId] = /^\/api\/2\.0\/sql\/sessions(?:\/([\w-]+))?$/.exec(path) ?? [];
    if (isSession && method === (sessionId ? "DELETE" : "POST")) {
      const act = sessionId ? closeSession : openSession;
      return [sessionId ? "close" : "open", () => (authenticate(request), act(request, sessionId))];
    }
    const [matched, id, action, index] =
      /^\/api\/2\.0\/sql\/statements(?:\/([\w-]+)(?:(\/cancel)|\/result\/chunks\/(\d+))?)?$/.exec(path) ?? [];
    if (!matched || (method === "POST") !== (!id || !!action)) return undefined;
    return [!id ? "submit" : action ? "cancel" : index ? "page" : "poll", () => {
      authenticate(request);
      if (!id) return submit(request);
      if (!statements.has(id)) return error(404, "NOT_FOUND", `The statement ${id} was not found.`);
      if (action) return statements.get(id).job.cancel?.(), json(200, {});
      return index ? { status: 200, body: chunk(id, +index) } : status(id);
    }];
  });
  const env = {
    SQL_ENGINE: "databricks",
    SQL_DSN: `${self.origin}/?warehouse_id=wh1&catalog=main&schema=default`,
    SQL_PASSWORD: "dapi-canary",
  };
  return Object.assign(self, {
    engine,
    env,
    tokens,
    sessions,
    storage,
    expireLinks: () => links.clear(),
    pageRows: 10_000,
  });
}
