import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { ends, folder, unique, until } from "../../support/command.ts";
import { DUCKDB, duckdb } from "../../support/stores.ts";

const memory = duckdb.with({ SQL_DSN: "duckdb::memory:" });

/** The ids of the processes that have `mark` in their arguments. */
function processes(mark) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return Deno.readTextFileSync(`/proc/${pid}/cmdline`).includes(mark);
    } catch {
      return false;
    }
  });
}

function program(script) {
  const path = folder().write("duckdb", `#!/bin/sh\n${script}\n`);
  Deno.chmodSync(path, 0o755);
  return path;
}

duckdb.test("values keep their digits, also when nested, and also from RETURNING", async () => {
  const list =
    `4.50 AS d, -0.5::DECIMAL(1,1) AS small, 0.1::FLOAT AS f, 'nan'::DOUBLE AS nan, '-inf'::DOUBLE AS inf, NULL::INT AS z,
    '' AS e, 170141183460469231731687303715884105727::HUGEINT AS h, true AS b, '\\x00\\xFFa\\x5C'::BLOB AS bin,
    'a' || chr(0) || '",' || chr(13) || chr(10) AS "s,""", '{"n": 9007199254740993, "x": NaN,}'::JSON AS j, [4.50, NULL] AS l,
    {'a "b': 'x, ''y''\\', n: 'NULL', z: NULL::INT[], e: '', f: [0.1::FLOAT, 'nan'], bin: '\\x00'::BLOB, j: '{"a":[1]}'::JSON} AS st,
    MAP {'k=': [DATE '2024-01-01']} AS m`;
  const expected = '{"d":4.50,"small":-0.5,"f":0.1,"nan":"NaN","inf":"-Infinity","z":null,"e":"",' +
    '"h":170141183460469231731687303715884105727,"b":true,"bin":"\\\\x00ff615c","s,\\"":"a\\u0000\\",\\r\\n",' +
    '"j":{"n":9007199254740993,"x":"NaN"},"l":[4.50,null],"st":{"a \\"b":"x, \'y\'\\\\","n":"NULL","z":null,"e":"",' +
    '"f":[0.1,"NaN"],"bin":"\\\\x00","j":{"a":[1]}},"m":{"k=":["2024-01-01"]}}\n';
  assert.equal(await memory.ndjson(`SELECT ${list}`), expected);
  const sql = `CREATE TABLE t (n INT); INSERT INTO t VALUES (1) RETURNING ${list}`;
  assert.equal((await memory.must(sql, { SQL_OUTPUT: "o.ndjson" })).folder.read("o.2.ndjson"), expected);
});

duckdb.test("SHOW, DESCRIBE, CALL, PRAGMA and EXPLAIN give rows", async () => {
  assert.equal(await memory.csv("SHOW TABLES"), "name\r\n");
  assert.match(await memory.ndjson("DESCRIBE SELECT 1 AS a"), /^\{"column_name":"a","column_type":"INTEGER"/);
  assert.equal(await memory.ndjson("CALL range(1)"), '{"range":0}\n');
  assert.match(await memory.ndjson("PRAGMA version"), /^\{"library_version":"v1/);
  assert.match(await memory.ndjson("EXPLAIN SELECT 1"), /PROJECTION/);
});

duckdb.test("a late error in RETURNING fails the run and writes nothing", async () => {
  const t = unique("t");
  await duckdb.must(duckdb.create(t));
  const sql = `INSERT INTO ${t} FROM range(1000000) RETURNING (CASE n WHEN 900000 THEN 'x' ELSE '1' END)::INT`;
  ends(await duckdb.exec(sql), 10);
  assert.deepEqual(
    ends(await duckdb.rows(sql, { SQL_MAX_ROWS: "unlimited", SQL_MAX_BYTES: "1GiB" }), 10).folder.list(),
    [],
  );
  assert.equal(await duckdb.value(`SELECT count(*) FROM ${t}`), "0");
});

duckdb.test("SQL never acts as a command of the CLI, and ~/.duckdbrc has no effect", async () => {
  const home = folder({ ".duckdbrc": ".shell touch ran\n.mode box\n" });
  const shell = ";\n.shell touch ran\n";
  const texts = [
    [`E'a\\'${shell}'`, `a'${shell}`],
    [`/* /* */ ${shell} */ 'b'`, "b"],
    [`$x$'\\${shell}$x$`, `'\\${shell}`],
    ["'c\r\n#d\n\x03'", "c\r\n#d\n\x03"],
    ["(SELECT (8\n/\n2)::TEXT AS a$b$)", "4.0"],
  ];
  const { file, folder: place } = ends(
    await memory.rows(`SELECT ${texts.map(([sql], i) => `${sql} AS c${i}`)}`, { HOME: home.path }),
    0,
  );
  assert.deepEqual(Object.values(JSON.parse(file)), texts.map(([, text]) => text));
  assert.deepEqual(place.list(), ["result.ndjson"]);
  for (const sql of [`SELECT 1${shell}`, "SELECT 'open", "SELECT (1", "FROM read_csv('/dev/stdin')"]) {
    assert.deepEqual(ends(await memory.script(sql), 20).folder.list(), []);
  }
});

duckdb.test("an error's caret stands under the fault", async () => {
  const { error } = (await memory.scalar("SELECT $a$x'y$a$, /* c */ 'a\nb',\n  nope")).report;
  assert.deepEqual([error.line, error.column], [3, 3]);
});

duckdb.test("a CLI that is missing, too old or dies is named, with what to do", async () => {
  ends(await memory.scalar("SELECT 1", { SQL_DUCKDB: "/no/such/duckdb" }), 30, /not there; install DuckDB/);
  ends(await memory.scalar("SELECT 1", { SQL_DUCKDB: program("echo v0.9.2,abc") }), 30, /too old \(v0.9.2\): install/);
  const mark = unique("db");
  const run = duckdb.launch("exec", `CREATE TABLE t AS ${duckdb.slow("n")}`, { SQL_DSN: `duckdb:${mark}` });
  await until(() => run.folder.has(mark), "the database is open");
  Deno.kill(+processes(mark)[0], "SIGKILL");
  ends(await run.result, 40, /killed by SIGKILL/);
});

duckdb.test("no child or spilled file outlives a signal, SIGKILL included", async () => {
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const [mark, temporary] = [unique("db"), folder()];
    const sql =
      "SET memory_limit = '30MB'; SET threads = 1; CREATE TABLE made (n INT); CREATE TEMP TABLE t AS SELECT md5(range::TEXT) FROM range(1000000000)";
    const run = duckdb.launch("script", sql, { SQL_DSN: `duckdb:${mark}`, TMPDIR: temporary.path });
    await until(() => temporary.list().length, "it spills");
    run.kill(signal);
    await run.result;
    await until(
      // A recursive listing fails if the folder goes while it is being read.
      () => !processes(mark).length && !readdirSync(temporary.path).length,
      "all is gone",
      signal === "SIGKILL" ? 5000 : 0,
    );
  }
});

duckdb.test("the password reaches the child as PGPASSWORD, and in no argument", async () => {
  const SQL_DUCKDB = program(`echo "$@" > arguments; exec ${DUCKDB} "$@"`);
  const { stdout, folder } = ends(
    await memory.scalar("SELECT md5(getenv('PGPASSWORD')) = md5('canary')", { SQL_DUCKDB, SQL_PASSWORD: "canary" }),
    0,
  );
  assert.equal(stdout, "true\n");
  assert.doesNotMatch(folder.read("arguments"), /canary/);
});

duckdb.test("the copy job reads CSV, JSON and Parquet, and writes Parquet", async () => {
  const files = { "a.csv": "n\n1\n2\n", "b.json": '{"n":4}\n' };
  const sql = `COPY (FROM 'a.csv' UNION ALL FROM 'b.json') TO 'c.parquet'; ATTACH 'x.duckdb' AS x;
    CREATE TABLE x.t AS FROM 'c.parquet'; CREATE TABLE u AS FROM x.t; SELECT sum(n) AS total FROM u`;
  const { folder, report } = await memory.must(sql, { SQL_OUTPUT: "o.csv" }, files);
  assert.deepEqual([folder.read("o.5.csv"), report.affected_rows], ["total\r\n7\r\n", 3]);
});

duckdb.test("readers share a file, a query does not create one, and a sequence still advances", async () => {
  const s = unique("s");
  await duckdb.must(`CREATE SEQUENCE ${s}`);
  assert.deepEqual(
    await Promise.all([1, 2, 3].map(() => duckdb.value("SELECT count(*) FROM range(100000000)"))),
    Array(3).fill("100000000"),
  );
  assert.equal(await duckdb.value(`SELECT nextval('${s}')`), "1");
  assert.deepEqual(
    ends(await duckdb.scalar("FROM t", { SQL_DSN: "duckdb:typo.db" }), 30, /typo.db/).folder.list(),
    [],
  );
});

duckdb.test("the CLI's warnings go to standard error, and nothing that it prints can pass for a row", async () => {
  const { stdout } = ends(
    await memory.scalar("SELECT list_transform([1], x -> x + 1)"),
    0,
    /warning: Deprecated lambda/,
  );
  assert.equal(stdout, "[2]\n");
  const slow =
    "PRAGMA enable_progress_bar; SET progress_bar_time = 1; SELECT count(*)::TEXT AS n FROM range(300000000)";
  assert.equal((await memory.must(slow, { SQL_OUTPUT: "o.csv" })).folder.read("o.3.csv"), "n\r\n300000000\r\n");
  const chatty = "SET logging_storage = 'stdout'; SELECT list_transform([1], x -> x + 1)::TEXT";
  assert.deepEqual(ends(await memory.script(chatty, { SQL_OUTPUT: "o.csv" }), 40).folder.list(), []);
});

duckdb.test("JSON in a list is kept whole, whatever commas, brackets and quotes it holds", async () => {
  const items = [`{"a":"x, y's \\\\ \\" ])","b":[1,2.50]}`, '"Smith, John"', '"NULL"', "null", "[]", "1.50"];
  const list = `[${items.map((item) => `'${item.replaceAll("'", "''")}'::JSON`)}, NULL]`;
  const json = `[${items},null]`;
  assert.equal(
    await memory.ndjson(`SELECT l, {f: l, g: l[1]} AS s, [l] AS ll FROM (SELECT ${list} AS l)`),
    `{"l":${json},"s":{"f":${json},"g":${items[0]}},"ll":[${json}]}\n`,
  );
});

duckdb.test("an instant keeps the seconds of its offset, in any zone that the machine has", async () => {
  const t = unique("t");
  const instants = "(TIMESTAMPTZ '1960-01-01 12:00:00+00'), (TIMESTAMPTZ '2026-01-01 12:00:00+00')";
  const env = { TZ: "Africa/Monrovia" };
  await duckdb.must(`CREATE TABLE ${t} (v TIMESTAMPTZ)`);
  const expected = ["1960-01-01 11:15:30-00:44:30", "2026-01-01 12:00:00+00"]
    .map((v) => `${JSON.stringify({ v, l: [v] })}\n`).join("");
  assert.equal(await duckdb.ndjson(`INSERT INTO ${t} VALUES ${instants} RETURNING v, [v] AS l`, env), expected);
  assert.equal(await duckdb.ndjson(`SELECT v, [v] AS l FROM ${t}`, env), expected);
  const printed = await duckdb.value(`SELECT min(v) FROM ${t}`, env);
  assert.equal(await duckdb.value(`SELECT count(*) FROM ${t} WHERE v = '${printed}'`), "1");
});
