// What the report says has landed, and the files that may be the only copy of it.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { ends, folder, unique, until } from "../support/command.ts";
import { pipeline } from "../support/pipeline.ts";
import { duckdb, mariadb, pgbouncer, postgres, SERVERS, sqlite } from "../support/stores.ts";

const keptFile = ({ stderr }) => Deno.readTextFileSync(/kept in "([^"]*)"/.exec(stderr)[1]);

for (const store of [postgres, pgbouncer]) {
  store.test("a committed function that wrote makes a later deadline exit 41, and one that only read exit 40", async () => {
    const t = unique("t");
    await store.must(`${store.create(t)};
      CREATE FUNCTION ${t}_take(really bool) RETURNS void LANGUAGE sql AS 'INSERT INTO ${t} SELECT 1 WHERE really'`);
    const run = (really) =>
      store.script(`BEGIN; SELECT ${t}_take(${really}); COMMIT; SELECT pg_sleep(60)`, { SQL_TIMEOUT_SECS: 2 });
    const [wrote, read] = await Promise.all([run(true), run(false)]);
    assert.deepEqual([ends(wrote, 41).report.committed, ends(read, 40).report.committed], ["partial", "no"]);
    assert.equal(await store.value(`SELECT count(*) FROM ${t}`), "1");
  });
}

postgres.test("a pipeline is not atomic if it does what no rollback undoes", async () => {
  const [sequence, file] = [unique("s"), `${SERVERS.postgres.socket}/${unique("copy")}`];
  await postgres.must(`CREATE SEQUENCE ${sequence}`);
  for (const sql of [`COPY (SELECT 1) TO '${file}'`, `SELECT setval('${sequence}', 77)`]) {
    const text = `--@pipeline p\n--@step a\n${sql}\n--@assert never\nSELECT 1`;
    const { report } = ends(await pipeline(text, { env: postgres.env }), 10);
    assert.equal(report.atomic, false);
    assert.notEqual(report.committed, "no");
  }
  assert.equal(await postgres.value(`SELECT pg_read_file('${file}') || last_value FROM ${sequence}`), "1\n77");
});

postgres.test("a procedure that commits, and then meets a missing function, has not left nothing", async () => {
  const t = unique("t");
  await postgres.must(`${postgres.create(t)}; CREATE PROCEDURE ${t}() LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO ${t} VALUES (1); COMMIT; PERFORM no_such_function(); END $$`);
  assert.equal(ends(await postgres.exec(`CALL ${t}()`), 20).report.committed, "unknown");
  assert.equal(await postgres.value(`SELECT count(*) FROM ${t}`), "1");
  assert.equal(ends(await postgres.exec(`CALL ${t}_missing()`), 20).report.committed, "no");
});

sqlite.test("a write behind WITH is known to have landed", async () => {
  const t = unique("t");
  await sqlite.must(sqlite.create(t));
  const sql = `WITH w AS (SELECT 1) REPLACE INTO ${t} SELECT * FROM w; SELECT * FROM nope`;
  assert.equal(ends(await sqlite.script(sql, { SQL_NO_TRANSACTION: 1 }), 20).report.committed, "partial");
  assert.equal(await sqlite.value(`SELECT count(*) FROM ${t}`), "1");
});

for (const store of [postgres, mariadb, sqlite, duckdb]) {
  const filled = async () => {
    const t = unique("t");
    await store.must(`${store.create(t)}; INSERT INTO ${t} VALUES (7)`);
    return t;
  };

  store.test("rows whose deletion has landed are kept, though the script fails later", async () => {
    const scripts = [
      [(t) => `BEGIN; DELETE FROM ${t} RETURNING n; COMMIT`],
      [(t) => `BEGIN; SELECT n FROM ${t}; DELETE FROM ${t}; COMMIT`],
      [(t) => `DELETE FROM ${t} RETURNING n`, { SQL_NO_TRANSACTION: 1 }],
    ];
    for (const [script, env] of scripts) {
      const t = await filled();
      const sql = `${script(t)}; SELECT 1 AS later; SELECT * FROM nope`;
      const result = ends(await store.script(sql, { SQL_OUTPUT: "q.csv", ...env }), 20);
      assert.equal(keptFile(result), "n\r\n7\r\n");
      assert.equal(result.folder.list().filter((name) => name.endsWith(".csv")).length, 1);
      assert.equal(await store.value(`SELECT count(*) FROM ${t}`), "0");
    }
  });

  store.test("after SIGKILL, a later run keeps rows whose deletion has landed", async () => {
    const t = await filled();
    const sql = `BEGIN; DELETE FROM ${t} RETURNING n; COMMIT; SELECT 1 AS n; ${store.slow("n")}`;
    const run = store.launch("script", sql, { SQL_OUTPUT: "q.csv", SQL_TIMEOUT_SECS: 10 });
    await until(() => run.folder.list().some((name) => name.endsWith("q.4.csv")), "the commit is over");
    run.kill("SIGKILL");
    await run.result;
    await sqlite.ndjson("SELECT 1 AS n", { DAGRON_ARTIFACTS: run.folder.path, SQL_DSN: "sqlite::memory:" });
    assert.equal(run.folder.read(run.folder.list().find((name) => /\.kept.*q\.2\.csv$/.test(name))), "n\r\n7\r\n");
    // DuckDB's CLI outlives the killed run for a moment, and holds the file that the next test opens.
    if (store === duckdb) await until(async () => !(await store.exec(`DROP TABLE ${t}`)).code, "the database is free");
  });

  store.test("a column's name does not make a query a write, nor cost its result", async () => {
    const t = unique("t");
    await store.must(store.create(t, "merge INT, id INT"));
    const sql = `INSERT INTO ${t} VALUES (1, 2); WITH x AS (SELECT merge, id FROM ${t}) SELECT * FROM x`;
    const { folder, report } = await store.must(sql, { SQL_OUTPUT: "m.csv" });
    assert.deepEqual([folder.read("m.2.csv"), report.sql_type], ["merge,id\r\n1,2\r\n", "DQL"]);
  });
}

duckdb.test("a write behind EXPLAIN ANALYZE runs after another write", async () => {
  const t = unique("t");
  await duckdb.must(`${duckdb.create(t)}; INSERT INTO ${t} VALUES (1); EXPLAIN ANALYZE INSERT INTO ${t} VALUES (2)`);
  assert.equal(await duckdb.value(`SELECT sum(n) FROM ${t}`), "3");
});

duckdb.test("an export from an attached store is kept once its deletion has landed, and not before", async () => {
  const other = folder().at("other.duckdb");
  await duckdb.must("CREATE TABLE t AS SELECT 7 AS n", { SQL_DSN: `duckdb:${other}` });
  const failing = (blocks) =>
    pipeline(`--@pipeline p\n--@step attach\nATTACH '${other}' AS o\n${blocks}\n--@assert never\nSELECT 1`);
  const output = "--@param to PATH OUTPUT DEFAULT o.csv\n--@step copy\nCOPY o.t TO @{to}";
  const { report, folder: place } = ends(await failing(output), 10);
  assert.deepEqual([report.committed, readdirSync(place.path)], ["no", ["p.sql"]]);
  assert.equal(keptFile(ends(await failing("--@export e o.csv\nDELETE FROM o.t RETURNING n"), 10)), "n\r\n7\r\n");
});
