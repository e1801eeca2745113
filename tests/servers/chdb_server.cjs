// ClickHouse's HTTP interface, as its docs describe it from 25.11 on, in front of the real engine in chdb. Runs on Node.
const chdb = require("chdb");
const { randomBytes } = require("node:crypto");
const { Buffer } = require("node:buffer");
const fs = require("node:fs");
const http = require("node:http");
const process = require("node:process");
const zlib = require("node:zlib");

const [port, folder, password] = process.argv.slice(2);
const QUIRKS = {
  output_format_json_quote_64bit_integers: 1,
  output_format_decimal_trailing_zeros: 1,
  output_format_tsv_crlf_end_of_line: 1,
  format_tsv_null_representation: "nil",
  bool_true_representation: "yes",
  bool_false_representation: "no",
  enable_http_compression: 1,
};
const PROFILES = {
  tester: {},
  reader: { readonly: 1 },
  quirky: { ...QUIRKS, date_time_output_format: "unix_timestamp", limit: 2 },
  quirky_reader: { ...QUIRKS, limit: 2, readonly: 1 },
};
const NOT_SETTINGS = ["database", "default_format", "query_id", "session_id", "session_check"];
const sessions = new Map();
const open = () => new chdb.Session(`${folder}/data`);
// Keeps the engine alive between requests.
const keeper = open();
const literal = (value) => `'${String(value).replace(/[\\']/g, "\\$&")}'`;
const refusal = (code, message) => new Error(`Code: ${code}. DB::Exception: ${message}`);

function logIn(request, parameters) {
  const [user, ...rest] = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString().split(":");
  if (!PROFILES[user] || rest.join(":") !== password) throw refusal(516, `${user}: Authentication failed`);
  const id = parameters.get("session_id");
  if (parameters.get("session_check") && !sessions.has(id)) throw refusal(372, "Session not found");
  const session = sessions.get(id) ?? open();
  if (!sessions.has(id)) {
    for (const [name, value] of Object.entries(PROFILES[user])) session.query(`SET ${name} = ${literal(value)}`);
  }
  if (id) sessions.set(id, session);
  if (parameters.has("database")) session.query(`USE ${parameters.get("database")}`);
  for (const [name, value] of parameters) {
    if (!NOT_SETTINGS.includes(name)) session.query(`SET ${name} = ${literal(value)}`);
  }
  return session;
}

/** Through a file, because chdb ends the rows in a query's text at the first empty line. */
async function insertBytes(session, sql, rows) {
  const file = `${folder}/rows-${randomBytes(8).toString("hex")}`;
  fs.writeFileSync(file, rows);
  try {
    await session.queryAsync(
      sql.replace(/( SETTINGS [\w =,]+)? FORMAT RowBinary\n$/, ` FROM INFILE ${literal(file)}$&`),
    );
  } finally {
    fs.rmSync(file);
  }
}

/** chdb cannot be told a query's id, so the id rides in a comment, and KILL looks for that. */
async function* run(session, body, parameters) {
  const insert = /^INSERT INTO .*? FORMAT RowBinary\n/s.exec(body.toString("latin1", 0, 1 << 18))?.[0];
  if (insert) return await insertBytes(session, body.toString("utf8", 0, insert.length), body.subarray(insert.length));
  const sql = body.toString();
  const format = /FORMAT (\w+)$/.exec(sql)?.[1] ?? parameters.get("default_format") ?? "TabSeparated";
  const killed = /^KILL QUERY WHERE query_id = '([\w-]+)' SYNC$/.exec(sql)?.[1];
  if (killed) {
    const where = `query LIKE concat('%id:', '${killed}%')`;
    const found = keeper.query(`KILL QUERY WHERE ${where}`, format);
    const runs = () => keeper.query(`SELECT count() FROM system.processes WHERE ${where}`).trim() !== "0";
    // SYNC waits only for what it has found: a query that starts just after the KILL goes on.
    while (found.includes(killed) && runs()) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return yield found;
  }
  const isQuery = /^(\s|--.*\n)*(SELECT|WITH)\b/i.test(sql);
  const marked = isQuery || /^INSERT INTO \w+ SELECT/.test(sql) ? `${sql}\n-- id:${parameters.get("query_id")}` : sql;
  if (!isQuery || format !== "TabSeparatedWithNamesAndTypes") {
    return yield (await session.queryAsync(marked, { format })).bytes();
  }
  let first = true;
  for await (const chunk of session.queryStream(marked, { format })) {
    // Each chunk repeats the header.
    const bytes = Buffer.from(chunk.raw());
    yield first ? bytes : bytes.subarray(bytes.indexOf(10, bytes.indexOf(10) + 1) + 1);
    first = false;
  }
}

http.createServer(async (request, response) => {
  const url = new URL(request.url, "http://localhost");
  if (url.pathname === "/ping") return response.end("Ok.\n");
  const tag = randomBytes(8).toString("hex");
  response.setHeader("X-ClickHouse-Exception-Tag", tag);
  const closed = new Promise((resolve) => response.once("close", resolve));
  let session, body, killed;
  try {
    const sent = Buffer.concat(await request.toArray());
    session = logIn(request, url.searchParams);
    for await (const bytes of run(session, sent, url.searchParams)) {
      if (!body && request.headers["accept-encoding"]?.includes("gzip")) {
        response.setHeader("Content-Encoding", "gzip");
        (body = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH })).pipe(response);
      }
      body ??= response;
      // As on a real server, closing the connection does not stop the query.
      if (response.destroyed) continue;
      await Promise.race([closed, new Promise((resolve) => body.write(bytes, resolve))]);
    }
    (body ?? response).end();
  } catch (error) {
    // chdb repeats the start of some messages. That of a failed mutation quotes its cause.
    const start = error.message.lastIndexOf(error.message.includes("Code: 341.") ? "Code: 341." : "Code: ");
    const message = `${error.message.slice(Math.max(0, start))}\n`;
    killed = message.startsWith("Code: 394.");
    if (!body) response.writeHead(500, { "X-ClickHouse-Exception-Code": /\d+/.exec(message)?.[0] ?? "0" }).end(message);
    else {
      const block = `\r\n__exception__\r\n${tag}\r\n${message}${
        Buffer.byteLength(message)
      } ${tag}\r\n__exception__\r\n`;
      body.write(block, () => setTimeout(() => response.socket?.end(), 20));
    }
  } finally {
    // chdb lists a killed stream as running until its session closes.
    if (killed || response.destroyed && !response.writableEnded) sessions.delete(url.searchParams.get("session_id"));
    if (!sessions.has(url.searchParams.get("session_id"))) session?.close();
  }
}).listen(port, "127.0.0.1");
process.setMaxListeners(0);
