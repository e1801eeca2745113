import assert from "node:assert/strict";
import { onStandIn } from "../../support/api_stores.ts";
import { ends, unique, until } from "../../support/command.ts";
import { FAULTS, json } from "../../support/stand_ins/server.ts";
import { SHORT_DEADLINE } from "../deadline.ts";

const store = await onStandIn("databricks");
const { api } = store;
const test = (title, fn) =>
  store.test(title, async () => {
    api.reset();
    api.sessions.clear();
    await fn();
    assert.equal(api.sessions.size, 0, "a session is left open");
  });

test("a script has one session, in the DSN's catalog and schema; a lone statement has none", async () => {
  await store.value("SELECT 1");
  const sql = "CREATE TEMP VIEW kept AS SELECT 4 AS n; SELECT n FROM kept";
  assert.equal((await store.must(sql, { SQL_OUTPUT: "o.csv" })).folder.read("o.2.csv"), "n\r\n4\r\n");
  const opened = api.seen("open").map(({ text }) => JSON.parse(text));
  assert.deepEqual(opened.map(({ catalog, schema }) => [catalog, schema]), [["main", "default"]]);
});

test("a session ends after an error, a refused result, a deadline or a signal", async () => {
  ends(await store.script("SELECT 1; SELECT * FROM missing"), 20);
  ends(await store.script(`SELECT 1; ${store.series(5)}`, { SQL_OUTPUT: "o.csv", SQL_MAX_ROWS: 2 }), 10);
  const mark = unique("mark");
  const run = store.launch("script", `SELECT 1; ${store.slow(mark)}`);
  await until(() => api.engine.running(mark), "the statement runs");
  run.kill("SIGTERM");
  ends(await run.result, 143);
  api.inject("cancel", FAULTS[500], Infinity);
  ends(await store.script(`SELECT 1; ${store.slow(mark)}`, SHORT_DEADLINE), 40);
  assert.deepEqual([api.seen("close").length, api.engine.running(mark)], [4, 0]);
});

test("a signal while the session opens ends it, and nothing runs", async () => {
  const signalled = Promise.withResolvers();
  api.inject("open", async (act) => [await act(), await signalled.promise][0]);
  const run = store.launch("script", "DELETE FROM a; DELETE FROM b", { LOG_LEVEL: "debug" });
  await until(() => api.sessions.size, "the session is made");
  run.kill("SIGTERM");
  await run.logged(/Stopping the statement/).then(signalled.resolve);
  assert.deepEqual([ends(await run.result, 143).report.committed, api.seen("submit")], ["no", []]);
});

test("a session that cannot be opened is exit 40, and one that has expired fails the script", async () => {
  api.inject("open", FAULTS[500]);
  api.inject("open", () => json(403, { error_code: 403, message: "No access" }));
  const { report } = ends(await store.script("DELETE FROM a; DELETE FROM b"), 40, /Cannot open a session.*No access/);
  assert.deepEqual([report.committed, api.seen("submit")], ["no", []]);
  api.inject(({ text }) => text.includes("SELECT 2"), (act) => (api.sessions.clear(), act()));
  ends(await store.script("SELECT 1; SELECT 2"), 40, /session .* was not found/);
});

test("a script's own transaction is rolled back when it fails or is left open", async () => {
  const table = unique("t");
  const insert = `BEGIN TRANSACTION; INSERT INTO ${table} VALUES (1)`;
  await store.must(`${store.create(table)}; ${insert}; COMMIT`);
  assert.equal(ends(await store.script(insert), 20, /its own transaction/).report.committed, "no");
  assert.equal(ends(await store.script(`${insert}; SELECT * FROM missing; COMMIT`), 20).report.committed, "no");
  assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "1");
});

test("a write with autocommit off needs its COMMIT", async () => {
  const table = unique("t");
  await store.must(store.create(table));
  // SQLite has no such setting, and BEGIN does the same up to the first COMMIT.
  const asBegin = (act, request) => (request.text = request.text.replace("SET AUTOCOMMIT = FALSE", "BEGIN"), act());
  api.inject("submit", asBegin, Infinity);
  const insert = `SET AUTOCOMMIT = FALSE; INSERT INTO ${table} VALUES (1)`;
  assert.equal(ends(await store.script(insert), 20, /its own transaction/).report.committed, "no");
  await store.must(`${insert}; COMMIT`);
  assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "1");
});

test("after SIGKILL the session's time limit stops the statement", async () => {
  const mark = unique("mark");
  const run = store.launch("script", `${store.slow(mark)}; SELECT 1`, SHORT_DEADLINE);
  await until(() => api.engine.running(mark), "the statement runs");
  run.kill("SIGKILL");
  await run.result;
  await until(() => !api.engine.running(mark), "the store stops it");
  assert.equal(api.engine.started(mark)[0].error.kind, "timeout");
  api.sessions.clear();
});

test("a session ends though the first request to close it is turned away", async () => {
  api.inject("close", () => json(429, {}, { "retry-after": "1" }));
  await store.must("SELECT 1; SELECT 2");
});
