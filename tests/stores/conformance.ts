// What every engine must do, through the built command. An engine joins with one call of `conformance`.
import assert from "node:assert/strict";
import { ends, unique, UNLIMITED, until } from "../support/command.ts";

export function conformance(store) {
  modes(store);
  values(store);
  budget(store);
  failures(store);
  cancellation(store);
  if (store.transactions) transactions(store);
}

/** Some statement APIs give every value as a string. */
const number = (store, digits) => store.textual ? `"${digits}"` : `${digits}`;

async function table(store, ...rows) {
  const name = unique("t");
  ends(await store.exec(store.create(name)), 0);
  if (rows.length) ends(await store.exec(`INSERT INTO ${name} VALUES (${rows.join("), (")})`), 0);
  return { name, count: async () => +await store.value(`SELECT count(*) FROM ${name}`) };
}

function modes(store) {
  store.test("exec runs a statement and prints nothing", async () => {
    const t = await table(store);
    const { stdout, report } = ends(await store.exec(`INSERT INTO ${t.name} VALUES (1), (2)`), 0);
    assert.equal(stdout, "");
    assert.deepEqual([report.status, report.sql_type, report.committed, report.error], ["success", "DML", "yes", null]);
    if (!store.countsNoRows) assert.equal(report.affected_rows, 2);
    assert.equal(await t.count(), 2);
  });

  store.test("exec refuses a second statement and runs neither", async () => {
    const t = await table(store);
    ends(await store.exec(`INSERT INTO ${t.name} VALUES (1); INSERT INTO ${t.name} VALUES (2)`), 20, /script mode/);
    assert.equal(await t.count(), 0);
  });

  store.test("scalar prints one trimmed value", async () => {
    assert.equal(ends(await store.scalar("SELECT '  a b ' AS v"), 0).stdout, "a b\n");
    assert.equal(await store.value("SELECT NULL AS v"), "null");
  });

  store.test("scalar refuses any other shape, and prints nothing", async () => {
    const cases = [
      [`SELECT n FROM (${store.series(3)}) s WHERE n < 0`, 10, /no row/],
      [store.series(2), 10, /more than one row/],
      ["SELECT 1 AS a, 2 AS b", 20, /2 columns/],
      [`SELECT '${"x".repeat(1025)}' AS v`, 10, /1 KiB/],
    ];
    for (const [sql, code, message] of cases) assert.equal(ends(await store.scalar(sql), code, message).stdout, "");
    assert.equal((await store.value(`SELECT '${"x".repeat(1024)}' AS v`)).length, 1024);
  });

  store.test("rows writes NDJSON and reports it", async () => {
    const { file, stdout, report, folder } = ends(await store.rows(store.series(3)), 0);
    assert.equal(file, [1, 2, 3].map((n) => `{"n":${number(store, n)}}\n`).join(""));
    assert.equal(stdout, "");
    assert.deepEqual(folder.list(), ["result.ndjson"]);
    assert.deepEqual([report.rows, report.bytes, report.output], [3, file.length, folder.at("result.ndjson")]);
    assert.deepEqual([report.sql_type, report.columns.map(({ name }) => name)], ["DQL", ["n"]]);
  });

  store.test("no rows is an empty NDJSON file, or a CSV header", async () => {
    const sql = `SELECT n FROM (${store.series(3)}) s WHERE n < 0`;
    assert.equal(await store.ndjson(sql, { SQL_MAX_ROWS: 0 }), "");
    assert.equal(await store.csv(sql), "n\r\n");
  });

  store.test("a result of many batches arrives whole and in order", async () => {
    const rows = store.manyRows ?? 60_000;
    const lines = (await store.csv(store.series(rows), UNLIMITED)).split("\r\n");
    assert.deepEqual(lines, ["n", ...Array.from({ length: rows }, (_, i) => `${i + 1}`), ""]);
  });

  store.test("script runs in order, and numbers its result files", async () => {
    const t = unique("t");
    const sql = `${store.create(t)}; INSERT INTO ${t} VALUES (7);\nSELECT n FROM ${t}; SELECT 'x' AS b;`;
    const { folder, stdout } = await store.must(sql, { SQL_OUTPUT: "out.csv" });
    assert.equal(stdout, "");
    assert.deepEqual(folder.list(), ["out.3.csv", "out.4.csv"]);
    assert.deepEqual([folder.read("out.3.csv"), folder.read("out.4.csv")], ["n\r\n7\r\n", "b\r\nx\r\n"]);
  });

  store.test("script stops at its first failure, and says truthfully what landed", async () => {
    const t = await table(store);
    const sql = `INSERT INTO ${t.name} VALUES (1);\nSELECT * FROM ${t.name}_missing;\nINSERT INTO ${t.name} VALUES (3)`;
    const { report } = ends(await store.script(sql), 20);
    if (!store.scriptIsOneRequest) assert.deepEqual([report.error.statement, report.error.line], [2, 2]);
    assert.equal(await t.count(), store.transactions ? 0 : 1);
    assert.ok((store.transactions ? ["no"] : ["partial", "unknown"]).includes(report.committed), report.committed);
  });

  store.test("a semicolon in a string or a last comment is not a delimiter", async () => {
    const sql = "SELECT ';' AS v -- it's; fine";
    assert.equal(await store.value(sql), ";");
    assert.equal(await store.ndjson(sql), '{"v":";"}\n');
    ends(await store.exec(sql), 0);
    await store.must(`${sql}\n; /* only; a comment */`);
  });

  store.test("a CRLF inside a string is a value, in a file that has no other line end", async () => {
    // BigQuery takes no line break between single quotes.
    const quote = store.name.endsWith("bigquery") ? "'''" : "'";
    const files = { "q.sql": `SELECT ${quote}a\r\nb${quote} AS v` };
    assert.equal(ends(await store.rows("", { SQL_STATEMENT_FILE: "q.sql" }, files), 0).file, '{"v":"a\\r\\nb"}\n');
  });

  store.test("a file with a byte-order mark and CRLF reads as the clean file", async () => {
    const files = { "q.sql": "\ufeff-- a header\r\n\r\nSELECT 'a' AS v\r\n;\r\n" };
    assert.equal(ends(await store.scalar("SELECT 'ignored'", { SQL_STATEMENT_FILE: "q.sql" }, files), 0).stdout, "a\n");
  });
}

function values(store) {
  store.test("an integer beyond 2^53 keeps every digit in every format", async () => {
    const sql = "SELECT 9007199254740993 AS n";
    assert.equal(await store.value(sql), "9007199254740993");
    assert.equal(await store.ndjson(sql), `{"n":${number(store, "9007199254740993")}}\n`);
    assert.equal(await store.csv(sql), "n\r\n9007199254740993\r\n");
  });

  store.test("NULL, empty text and the word NULL stay distinct", async () => {
    const sql = "SELECT NULL AS a, '' AS b, 'NULL' AS c";
    assert.equal(await store.ndjson(sql), '{"a":null,"b":"","c":"NULL"}\n');
    assert.equal(await store.csv(sql), 'a,b,c\r\n,"",NULL\r\n');
    assert.equal(await store.csv(sql, { SQL_CSV_NULL: "NULL" }), 'a,b,c\r\nNULL,,"NULL"\r\n');
  });

  if (!store.refusesRepeatedNames) {
    store.test("two columns of one name: CSV keeps both, NDJSON refuses by name", async () => {
      const sql = store.repeatedNames ?? "SELECT 1 AS id, 2 AS id";
      assert.match(await store.csv(sql), /^id,id\r\n1,[12]\r\n$/);
      assert.deepEqual(ends(await store.rows(sql), 20, /"id"/).folder.list(), []);
    });
  }

  store.test("a parameter is that text, whatever it holds", async () => {
    const texts = [
      "true",
      '{"a":1}',
      "\\'; DROP TABLE t; --",
      "a\nb\r\n\tc",
      "@{other}",
      "",
      "é😀 \\",
      "$$ ? :x */ '' \"",
    ];
    const sql = `SELECT ${texts.map((_, i) => `@{p${i}} AS p${i}`).join(", ")}`;
    const given = Object.fromEntries(texts.map((text, i) => [`SQL_PARAM_P${i}`, text]));
    assert.deepEqual(Object.values(JSON.parse(await store.ndjson(sql, given))), texts);
  });

  store.test("typed parameters are values of their type", async () => {
    assert.equal(await store.value("SELECT 10-@{n:INT} AS v", { SQL_PARAM_n: "-5" }), "15");
    const sql = "SELECT CASE WHEN @{yes:BOOL} AND @{x:NUMBER} < 0 AND @{d:DATE} < @{e:DATE} " +
      "AND @{t:TIMESTAMP} = @{u:TIMESTAMP} THEN 'all' ELSE 'not' END AS v";
    const given = {
      yes: "Yes",
      x: "-1.5",
      d: "2024-02-29",
      e: "2024-03-01",
      t: "2024-01-01T02:00:00+02:00",
      u: "2024-01-01 00:00Z",
    };
    const env = Object.fromEntries(Object.entries(given).map(([name, value]) => [`SQL_PARAM_${name}`, value]));
    assert.equal(await store.value(sql, env), "all");
  });

  store.test("spreadsheet format defuses formulas, and CSV does not", async () => {
    const sql = "SELECT '=1+1' AS a, 'x,\"y\"' AS b";
    assert.equal(await store.csv(sql), 'a,b\r\n=1+1,"x,""y"""\r\n');
    assert.equal(await store.csv(sql, { SQL_FORMAT: "spreadsheet" }), '\ufeffa,b\r\n\'=1+1,"x,""y"""\r\n');
  });
}

function budget(store) {
  store.test("the budget admits exactly its limit", async () => {
    const bytes = (await store.ndjson(store.series(5), { SQL_MAX_ROWS: 5 })).length;
    await store.ndjson(store.series(5), { SQL_MAX_BYTES: bytes });
    ends(await store.rows(store.series(5), { SQL_MAX_ROWS: 4 }), 10, /SQL_MAX_ROWS/);
    ends(await store.rows(store.series(5), { SQL_MAX_BYTES: bytes - 1 }), 10, /SQL_MAX_BYTES/);
  });

  store.test("a refusal leaves an earlier file as it was, and nothing else", async () => {
    const { folder, file } = ends(
      await store.rows(store.series(1), { SQL_MAX_ROWS: 0 }, { "result.ndjson": "old" }),
      10,
    );
    assert.deepEqual([file, folder.list()], ["old", ["result.ndjson"]]);
  });

  store.test("one budget covers all of a script's files", async () => {
    const sql = `${store.series(3)}; ${store.series(3)}`;
    assert.deepEqual(ends(await store.script(sql, { SQL_OUTPUT: "o.csv", SQL_MAX_ROWS: 5 }), 10).folder.list(), []);
  });

  if (store.endless) {
    store.test("a billion rows are refused, and the store stops", async () => {
      const mark = unique("mark");
      const { stdout, folder, stderr } = ends(await store.rows(store.endless(mark)), 10, /SQL_MAX_ROWS.*10000/);
      assert.deepEqual([stdout, folder.list()], ["", []]);
      assert.doesNotMatch(stderr, /not confirmed/);
      await checkStopped(store, mark);
    });
  }

  if (store.text) {
    store.test("one cell over the budget is refused, and under a larger one is whole", async () => {
      const sql = `SELECT ${store.text(20_000_000)} AS v`;
      assert.deepEqual(ends(await store.rows(sql), 10, /SQL_MAX_BYTES/).folder.list(), []);
      assert.ok(await store.ndjson(sql, { SQL_MAX_BYTES: "64MiB" }) === `{"v":"${"x".repeat(20_000_000)}"}\n`);
    });
  }
}

function failures(store) {
  store.test("broken SQL is exit 20, with its place", async () => {
    const { report, stderr } = ends(await store.scalar("SELECT 1 AS a,\n  2 AS b WHERE WHERE x"), 20);
    assert.deepEqual([report.status, report.exit_code, report.error.statement], ["failure", 20, 1]);
    assert.match(stderr, /--> SQL_STATEMENT:\d+:\d+\n\d \| .*\n {2}\| *\^/);
    if (!store.givesNoPosition) assert.equal(report.error.line, 2);
  });

  if (store.lateError) {
    store.test("an error after many rows is a failure and no file", async () => {
      for (const format of ["ndjson", "csv"]) {
        assert.deepEqual(
          ends(await store.rows(store.lateError, { ...UNLIMITED, SQL_FORMAT: format }), 10).folder.list(),
          [],
        );
      }
      ends(await store.exec(store.lateError), 10);
    });
  }

  if (store.env.SQL_PASSWORD) {
    store.test("a wrong password is exit 40, and is not shown", async () => {
      const { stderr, report } = ends(await store.scalar("SELECT 1", { SQL_PASSWORD: "wrong-canary" }), 40);
      assert.doesNotMatch(stderr + JSON.stringify(report), /canary/);
    });
  }

  store.test("a secret that the store echoes is masked", async () => {
    const secret = store.env.SQL_PASSWORD ?? "canary-secret";
    const sql = `SELECT 1 AS a '${secret}' '${secret}' WHERE WHERE`;
    for (const LOG_FORMAT of ["text", "json"]) {
      const { stderr, report } = ends(
        await store.exec(sql, { SQL_PASSWORD: secret, LOG_FORMAT, LOG_LEVEL: "debug" }),
        20,
      );
      assert.ok(!(stderr + JSON.stringify(report)).includes(secret), stderr);
    }
  });
}

/** Waits until the store is at work on the statement. A local one has by then started its result's file. */
function underWay(store, run, mark) {
  const staged = () => run.folder.list().some((name) => name.endsWith("result.ndjson"));
  return until(() => store.running ? store.running(mark) : staged(), "the statement runs");
}

async function checkStopped(store, mark) {
  if (store.stopsAfterSayingSo) await until(async () => !await store.running(mark), "the statement stops");
  else if (store.running) assert.equal(await store.running(mark), 0);
}

function cancellation(store) {
  if (!store.slow) return;
  store.test("the deadline stops the statement on the store", async () => {
    const mark = unique("mark");
    const { stdout, report } = ends(await store.scalar(store.slow(mark), { SQL_TIMEOUT_SECS: 1 }), 40, /Timed out/);
    assert.deepEqual([stdout, report.committed], ["", "no"]);
    if (!store.cannotCancel) await checkStopped(store, mark);
  });

  for (const [signal, code] of [["SIGTERM", 143], ["SIGINT", 130]]) {
    store.test(`${signal} stops the statement on the store`, async () => {
      const mark = unique("mark");
      const run = store.launch("rows", store.slow(mark));
      await underWay(store, run, mark);
      run.kill(signal);
      const { report, folder } = ends(await run.result, code);
      assert.deepEqual([report.status, folder.list()], ["cancelled", []]);
      if (!store.cannotCancel) await checkStopped(store, mark);
    });
  }
}

function transactions(store) {
  store.test("a write that is cancelled or killed never lands", async () => {
    const t = await table(store);
    for (const signal of ["SIGTERM", "SIGKILL"]) {
      // The first write is done, and would land if anything committed it. The second is under way, or about to be.
      const sql = `INSERT INTO ${t.name} VALUES (1); SELECT 1 AS n; ${store.slowInsert(t.name)}`;
      const run = store.launch("script", sql, { SQL_OUTPUT: "o.csv" });
      await until(() => run.folder.list().some((name) => name.endsWith("o.2.csv")), "the first write is done");
      if (store.running) await until(() => store.running(`INTO ${t.name} SELECT`), "the second runs");
      run.kill(signal);
      const { report } = await run.result;
      if (signal === "SIGTERM") assert.deepEqual([report.exit_code, report.committed], [143, "no"]);
    }
    if (store.running) await until(async () => !await store.running(t.name), "the statement ends");
    // A local store holds its file's lock until its process has gone.
    else await until(async () => !(await store.scalar("SELECT 1")).code, "the database is free");
    assert.equal(await t.count(), 0);
  });

  store.test("a broken constraint is the data's fault", async () => {
    const t = unique("t");
    await store.must(`${store.create(t, "n INT PRIMARY KEY")}; INSERT INTO ${t} VALUES (1)`);
    assert.equal(ends(await store.exec(`INSERT INTO ${t} VALUES (2), (1)`), 10).report.committed, "no");
  });

  store.test("a long run of writes is counted, and a failure in it is placed and undoes it", async () => {
    const t = await table(store);
    const inserts = Array.from({ length: 1200 }, (_, i) => `INSERT INTO ${t.name} VALUES (${i});`);
    const { report } = ends(
      await store.script(inserts.with(777, `INSERT INTO ${t.name}\nVALUES (nope);`).join("\n")),
      20,
    );
    assert.deepEqual([report.error.statement, report.error.line, report.committed], [778, 779, "no"]);
    assert.equal((await store.must(inserts.join("\n"))).report.affected_rows, 1200);
    assert.equal(await t.count(), 1200);
  });

  store.test("SQL_NO_TRANSACTION commits statement by statement", async () => {
    const t = await table(store);
    const sql =
      `INSERT INTO ${t.name} VALUES (1); SELECT 1; INSERT INTO ${t.name} VALUES (2); SELECT * FROM missing_table`;
    assert.equal(ends(await store.script(sql, { SQL_NO_TRANSACTION: 1 }), 20).report.committed, "partial");
    assert.equal(await t.count(), 2);
  });

  store.test("a script's own transactions are left to it", async () => {
    const t = await table(store);
    const insert = `INSERT INTO ${t.name} VALUES (1)`;
    await store.must(`BEGIN; ${insert}; ROLLBACK; BEGIN; ${insert}; COMMIT; ${insert}`);
    assert.equal(await t.count(), 2);
    assert.equal(ends(await store.script(`BEGIN; ${insert}`), 20, /its own transaction/).report.committed, "no");
    assert.equal(
      ends(await store.script(`BEGIN; ${insert}; COMMIT; BEGIN; ${insert}`), 20).report.committed,
      "partial",
    );
    assert.equal(await t.count(), 3);
  });

  store.test("DDL in a failed script is undone, or reported as committed", async () => {
    const t = unique("t");
    const { report } = ends(
      await store.script(`${store.create(t)}; INSERT INTO ${t} VALUES (1); SELECT * FROM missing_table`),
      20,
    );
    assert.equal(report.committed, store.transactionalDdl ? "no" : "partial");
    const after = await store.scalar(`SELECT count(*) FROM ${t}`);
    assert.deepEqual([after.code, after.stdout], store.transactionalDdl ? [20, ""] : [0, "0\n"]);
  });

  store.test("a write in scalar mode that gives no result is rolled back", async () => {
    const t = await table(store);
    ends(await store.scalar(`INSERT INTO ${t.name} VALUES (1)`), 20, /no result set/);
    assert.equal(await t.count(), 0);
  });

  if (!store.returning) return;
  store.test("a refused DELETE … RETURNING deletes nothing; an admitted one deletes", async () => {
    const t = await table(store, 1, 2, 3);
    const sql = `DELETE FROM ${t.name} RETURNING n`;
    assert.equal(ends(await store.rows(sql, { SQL_MAX_ROWS: 2 }), 10).report.committed, "no");
    assert.equal(await t.count(), 3);
    const { file, report, folder } = ends(await store.rows(sql), 0);
    assert.deepEqual([file, report.affected_rows, folder.list()], ['{"n":1}\n{"n":2}\n{"n":3}\n', 3, [
      "result.ndjson",
    ]]);
    assert.equal(await t.count(), 0);
  });
}
