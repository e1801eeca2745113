import assert from "node:assert/strict";
import { makeTable } from "../commands/parity/tables.ts";
import { sessionChecks } from "../commands/pipeline/api_checks.ts";
import { conformance } from "../stores/conformance.ts";
import { SHORT_DEADLINE } from "../stores/deadline.ts";
import { ends, unique, UNLIMITED, until } from "../support/command.ts";
import { parity } from "../support/parity.ts";
import { askDuckDb, parquetOf } from "../support/parquet.ts";
import { FAULTS, json, standIn } from "../support/stand_ins/server.ts";
import { like, postgres } from "../support/stores.ts";
import { nanosecondCheck, parityChecks, spellByCasts } from "./parity_checks.ts";
import { liveTrino, server, trino } from "./trino_store.ts";

conformance(liveTrino ?? trino);
sessionChecks(trino, { remember: "SET SESSION query_priority = 7", recall: "SHOW SESSION LIKE 'query_priority'" });

spellByCasts(trino, {
  single: "REAL",
  text: "VARCHAR",
  char: "CHAR(5)",
  binary: "VARBINARY",
  time: "TIME(6)",
  timestamp: "TIMESTAMP(9)",
  instant: "TIMESTAMP(6) WITH TIME ZONE",
  uuid: "UUID",
}, {
  text: (value) => `from_utf8(X'${new TextEncoder().encode(value).toHex()}')`,
  instant: (value) => `TIMESTAMP '${value} UTC' AT TIME ZONE 'America/New_York'`,
});
parityChecks(trino);
nanosecondCheck(trino, "TIMESTAMP(9)");

trino.test("parity covers a wide table, and Postgres's own table as Trino reads it", async () => {
  const kinds = ["int", "double", "fraction", "date", "text"];
  const columns = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`c${i}`, kinds[i % 5]]));
  const row = Array.from({ length: 200 }, (_, i) => ["1", "0.5", "0.5", "2024-01-01", "a"][i % 5]);
  const [, TABLE] = await makeTable(postgres, columns, [row]);
  ends(await parity([postgres, TABLE], [trino, { TABLE, SCHEMA: "pg.public" }]), 0);
  const arrays = { RELATION: "(SELECT ARRAY[9007199254740993, NULL] AS a) t" };
  ends(await parity([postgres, arrays], [trino, arrays]), 0);
});

trino.test("every type keeps its exact value", async () => {
  const cases = [
    ["BIGINT '-9223372036854775808'", "-9223372036854775808"],
    ["DECIMAL '12345678901234567890123456789012345.670'", "12345678901234567890123456789012345.670"],
    ["CAST(0 AS DECIMAL(20, 10))", "0.0000000000"],
    ["REAL '0.1'", "0.1"],
    ["1e-7", "1.0E-7"],
    ["nan()", '"NaN"'],
    ["-infinity()", '"-Infinity"'],
    ["true", "true"],
    ["X'00ff80'", '"\\\\x00ff80"'],
    [`JSON '{"a": [9007199254740993]}'`, '{"a":[9007199254740993]}'],
    ["TIMESTAMP '2024-03-10 02:30:00.123456789012'", '"2024-03-10 02:30:00.123456789012"'],
    ["TIMESTAMP '2024-03-10 02:30:00.123456 +05:30'", '"2024-03-10 02:30:00.123456 +05:30"'],
    ["current_timezone()", '"UTC"'],
    ["ARRAY[9007199254740993, NULL]", "[9007199254740993,null]"],
    ["ARRAY[nan(), 0.5e0]", '["NaN",0.5]'],
    ["MAP(ARRAY['k\"'], ARRAY[4.50])", '{"k\\"":4.50}'],
    [
      "CAST(ROW(1, X'ff', ARRAY['é😀']) AS ROW(a INT, b VARBINARY, c ARRAY(VARCHAR)))",
      '{"a":1,"b":"\\\\xff","c":["é😀"]}',
    ],
    ["ROW(1, 'a')", '[1,"a"]'],
  ];
  const sql = `SELECT ${cases.map(([value], i) => `${value} AS c${i}`)}`;
  const wanted = `{${cases.map(([, spelled], i) => `"c${i}":${spelled}`)}}\n`;
  assert.equal(await trino.ndjson(sql, { TZ: "America/New_York" }), wanted);
});

trino.test("JSON's null in an array stays JSON in Parquet", async () => {
  const path = await parquetOf(trino, `SELECT ARRAY[JSON 'null', NULL, JSON '"x"'] AS docs`);
  assert.deepEqual(await askDuckDb(`SELECT docs::VARCHAR[] AS docs FROM '${path}'`), [{ docs: ["null", null, '"x"'] }]);
});

trino.test("a script's session carries over: schema, properties, zone and prepared statements", async () => {
  const { folder } = await trino.must(
    `USE system.runtime; SET SESSION query_priority = 7; SET SESSION query_max_cpu_time = '2h';
     RESET SESSION query_max_cpu_time; SET TIME ZONE 'Asia/Tokyo'; PREPARE p FROM SELECT ? || ', é' AS v;
     SELECT current_schema AS s, current_timezone() AS z; SHOW SESSION LIKE 'query_%'; EXECUTE p USING 'a=b'`,
    { SQL_OUTPUT: "o.csv" },
  );
  assert.deepEqual(folder.list(), ["o.7.csv", "o.8.csv", "o.9.csv"]);
  assert.equal(folder.read("o.7.csv"), "s,z\r\nruntime,Asia/Tokyo\r\n");
  assert.match(folder.read("o.8.csv"), /^query_priority,7,/m);
  assert.doesNotMatch(folder.read("o.8.csv"), /^query_max_cpu_time,2h/m);
  assert.equal(folder.read("o.9.csv"), 'v\r\n"a=b, é"\r\n');
});

trino.test("a script's own transaction is one on the server, and is never left open", async () => {
  ends(await trino.script("START TRANSACTION READ ONLY; CREATE TABLE never (n INT)"), 20, /read-only|autocommit/i);
  await trino.must("START TRANSACTION; SELECT 1; COMMIT; START TRANSACTION; ROLLBACK; SELECT 2");
  ends(await trino.script("START TRANSACTION; SELECT 1"), 20, /its own transaction/);
  assert.equal(await trino.value("SELECT count(*) FROM system.runtime.transactions"), "1");
});

trino.test("after SIGKILL the server stops the statement at the deadline", async () => {
  const mark = unique("mark");
  const run = trino.launch("scalar", trino.slow(mark), { SQL_TIMEOUT_SECS: 4 });
  // To ask the server would take a second query, which beside this one can outlast the deadline.
  await run.logged(/^Statement \S+: RUNNING/m);
  run.kill("SIGKILL");
  assert.equal((await run.result).report, undefined);
  await until(async () => !await trino.running(mark), "the server stops it");
  const ending = `SELECT error_code FROM system.runtime.queries WHERE query LIKE ${like(mark)}`;
  assert.equal(await trino.value(ending), "EXCEEDED_TIME_LIMIT");
});

trino.test("a cancelled write says that its outcome is unknown", async () => {
  const sql = `CREATE TABLE ${unique("t")} AS ${trino.slow("n")}`;
  assert.equal(ends(await trino.exec(sql, SHORT_DEADLINE), 41).report.committed, "unknown");
});

/** Stands between sqlstep and the real server. Its next-page addresses lead to `origin`, or else to itself. */
async function proxy(origin) {
  const upstream = `http://127.0.0.1:${server.port}`;
  const self = await standIn(({ method, url, headers, text }) => [
    { POST: "submit", DELETE: "cancel" }[method] ?? (url.includes("/queued/") ? "poll" : "page"),
    async () => {
      const passed = Object.entries(headers).filter(([name]) => name.startsWith("x-trino-"));
      const response = await fetch(upstream + url, { method, headers: passed, body: text || undefined });
      return { status: response.status, body: (await response.text()).replaceAll(upstream, origin ?? self.origin) };
    },
  ]);
  const dsn = `${self.origin.replace("//", "//tester@")}/?catalog=memory&schema=default`;
  return Object.assign(self, { client: trino.with({ SQL_DSN: dsn }) });
}

trino.test("a fault at any step gives the whole result, and one write", async () => {
  const between = await proxy();
  const table = unique("t");
  await trino.must(trino.create(table));
  const sql = `INSERT INTO ${table} VALUES (1); SELECT n, lpad('', 20, 'x') AS pad FROM (${trino.series(50_000)})`;
  for (const [index, [name, fault]] of Object.entries(FAULTS).entries()) {
    between.reset();
    // Each request fails on its first attempt.
    const tried = new Set();
    between.inject(({ url, text }) => tried.size < tried.add(url + text).size, fault, Infinity);
    const { folder } = await between.client.must(sql, { ...UNLIMITED, SQL_OUTPUT: "o.csv" });
    const lines = folder.read("o.2.csv").split("\r\n");
    assert.deepEqual([lines.length, new Set(lines).size], [50_002, 50_002], name);
    assert.equal(await trino.value(`SELECT count(*) FROM ${table}`), `${index + 1}`, name);
  }
});

trino.test("a reply that is not Trino's does not end the statement", async () => {
  const between = await proxy();
  between.inject("page", () => json(200, { status: "ok" }));
  const { file } = ends(await between.client.rows(trino.series(5)), 0, /Trying again.*Cannot read the store's reply/);
  assert.equal(file.trimEnd().split("\n").length, 5);
});

trino.test("a next-page address on another host gets no credential", async () => {
  const elsewhere = await proxy();
  const first = await proxy(elsewhere.origin);
  assert.equal(await first.client.value("SELECT 1"), "1");
  assert.ok(first.requests[0].headers.authorization && elsewhere.requests.length);
  assert.deepEqual(elsewhere.requests.filter(({ headers }) => headers.authorization), []);
});
