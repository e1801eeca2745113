// Faults at every step of each API: never a short file, a hang or a second write.
import assert from "node:assert/strict";
import { onStandIn } from "../../../support/api_stores.ts";
import { ends, unique, UNLIMITED, until } from "../../../support/command.ts";
import { FAULTS, json, silence, standIn } from "../../../support/stand_ins/server.ts";
import { stillRunning } from "../../databricks/stand_in.ts";
import { SHORT_DEADLINE } from "../../deadline.ts";

const ROWS = 35;
const WHOLE = `n\r\n${Array.from({ length: ROWS }, (_, i) => `${i + 1}\r\n`).join("")}`;
const CSV = { SQL_OUTPUT: "out.csv" };
/** The faults that come before the store acts, or are none. */
const HARMLESS = ["429", "a slow reply"];
/** Those that give a handle to poll, and their rows in pages. */
const POLLED = ["snowflake", "bigquery", "databricks"];

for (const name of [...POLLED, "dms"]) {
  const store = await onStandIn(name);
  const { api } = store;
  const test = (title, fn) => store.test(title, () => (api.reset(), fn()));
  const repeatsSafely = name === "bigquery";
  const steps = name === "dms" ? ["search"] : ["poll", "describe", "page"];
  api.pageRows = 10;

  test("a passing fault at each step of a read still gives the whole result", async () => {
    for (const [title, fault] of Object.entries(FAULTS)) {
      api.reset();
      const injected = steps.map((step) => api.inject(step, fault));
      assert.equal(await store.csv(store.series(ROWS)), WHOLE, title);
      assert.equal(injected.at(-1).met, 1);
    }
  });

  test("a write whose submission meets a fault runs once at most, and the exit code tells", async () => {
    const table = unique("t");
    await store.must(store.create(table));
    for (const [index, [title, fault]] of Object.entries(FAULTS).entries()) {
      api.reset();
      api.inject("submit", fault);
      const insert = `INSERT INTO ${table} VALUES (${index})`;
      const succeeds = repeatsSafely || HARMLESS.includes(title);
      const { report } = ends(await store.exec(insert), succeeds ? 0 : 41);
      assert.equal(report.committed, succeeds ? "yes" : "unknown", title);
      assert.equal(api.engine.started(insert).length, succeeds || title !== "500" ? 1 : 0, title);
    }
  });

  test("a redirect is not followed", async () => {
    const elsewhere = await standIn(() => undefined);
    api.inject("submit", () => ({ status: 307, body: "", headers: { location: elsewhere.origin } }));
    ends(await store.scalar("SELECT 1"), 40, /redirect/);
    assert.deepEqual(elsewhere.requests, []);
  });

  test("a reply without end is refused while it arrives", async () => {
    const start =
      { snowflake: '{"data":[["', bigquery: '{"rows":[{"f":[{"v":"', databricks: '{"data_array":[["' }[name];
    const endless = () => ({ status: 200, body: start ?? '{"Results":["', endless: "x".repeat(65536) });
    for (const step of { dms: ["submit"], bigquery: ["page"] }[name] ?? ["poll", "page"]) {
      api.reset();
      api.inject(step, endless);
      assert.deepEqual(ends(await store.rows(store.series(ROWS)), 10, /SQL_MAX_BYTES/).folder.list(), []);
    }
  });

  test("each poll logs its handle and status, and the report has them too", async () => {
    // Its submission says only PENDING, and the statement may have ended by the first poll.
    if (name === "databricks") api.inject("poll", stillRunning);
    const { stderr, report } = ends(await store.scalar("SELECT wait(0.2) AS w", { LOG_FORMAT: "json" }), 0);
    const events = stderr.trim().split("\n").map((line) => JSON.parse(line)).filter(({ event }) => event === "status");
    assert.equal(events.length, api.seen("poll").length + 1);
    assert.match(
      events.map(({ status }) => status).join(" "),
      name === "dms" ? /^SUCCESS$/ : /^(WAITING )?(RUNNING )+SUCCESS$/,
    );
    assert.ok(report.query_id && events.every(({ handle }) => handle === report.query_id));
    ends(await store.exec("SELECT * FROM missing"), 20, /: FAILURE\n/);
  });

  if (name === "dms") continue;

  test("a page that is cut after some of its rows were written repeats none of them", async () => {
    api.pageRows = 30_000;
    api.inject("page", FAULTS["a cut body"], 2);
    const lines = (await store.csv(store.series(90_000), { SQL_MAX_ROWS: 90_000 })).split("\r\n");
    api.pageRows = 10;
    assert.ok(lines.length === 90_002 && lines.slice(1, -1).every((line, i) => line === `${i + 1}`));
  });

  test("a result that announces too many rows costs no page", async () => {
    ends(await store.rows(store.series(ROWS), { ...UNLIMITED, SQL_MAX_ROWS: ROWS - 1 }), 10, /SQL_MAX_ROWS/);
    assert.deepEqual(api.seen("page"), []);
  });

  test("a signal before the first reply, or during a poll that hangs, still cancels", async () => {
    for (const step of ["submit", "poll"]) {
      const mark = unique("mark");
      const signalled = Promise.withResolvers();
      api.reset();
      api.inject(step, step === "poll" ? silence : async (act) => [await act(), await signalled.promise][0]);
      const run = store.launch("exec", `CREATE TABLE ${mark} AS ${store.slow("n")}`, { LOG_LEVEL: "debug" });
      await until(() => api.seen(step).length, "the request arrives");
      run.kill("SIGTERM");
      await run.logged(/Stopping the statement/).then(signalled.resolve);
      const { stderr } = ends(await run.result, 143);
      assert.doesNotMatch(stderr, /not confirmed/);
      assert.deepEqual([api.engine.started(mark).length, api.engine.running(mark)], [1, 0]);
    }
  });

  test("a write that finishes before its cancel is reported as landed", async () => {
    const run = store.launch("exec", `CREATE TABLE ${unique("t")} (n INT)`, { SQL_POLL_SECS: 60 });
    await run.logged(/^Statement \S+: /m);
    run.kill("SIGINT");
    assert.equal(ends(await run.result, 130).report.committed, "partial");
  });

  test("a detached statement runs on, and its handle collects it", async () => {
    const mark = unique("mark");
    const sql = `SELECT n FROM (${store.series(ROWS)}) ${mark} WHERE wait(0.6) ORDER BY n`;
    const { stdout, folder } = ends(await store.rows(sql, { SQL_DETACH: 1, SQL_TIMEOUT_SECS: 60 }), 0);
    const [, handle] = /^dagron::handle=(\S+)\n$/.exec(stdout);
    assert.deepEqual([folder.list(), api.seen("poll"), api.seen("cancel")], [[], [], []]);
    assert.doesNotMatch(api.seen("submit")[0].text, /"(timeout|jobTimeoutMs)"/);
    const { file, report } = ends(await store.rows(undefined, { ...CSV, SQL_HANDLE: handle }), 0);
    assert.deepEqual([file, report.query_id, api.engine.started(mark).length], [WHOLE, handle, 1]);
  });

  test("a detached write is not called committed, and its handle gives its verdict", async () => {
    const table = unique("t");
    await store.must(store.create(table));
    const collect = async (sql) => {
      const { report } = ends(await store.exec(sql, { SQL_DETACH: 1 }), 0);
      assert.equal(report.committed, "unknown");
      return store.exec(undefined, { SQL_HANDLE: report.query_id });
    };
    const { report } = ends(await collect(`INSERT INTO ${table} VALUES (1), (2)`), 0);
    assert.deepEqual([report.committed, report.affected_rows], ["yes", 2]);
    ends(await collect("DELETE FROM missing"), 20, /missing/i);
    ends(await store.exec(undefined, { SQL_HANDLE: "unheard-of" }), 30, /does not know this handle/);
  });

  test("a block is one statement, and its failure may have left part of its work", async () => {
    const table = unique("t");
    const block = `BEGIN ${store.create(table)}; INSERT INTO ${table} VALUES (1); SELECT * FROM missing; END`;
    assert.equal(ends(await store.exec(block), 20).report.committed, "unknown");
    assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "1");
  });
}

/** One step for each store, on a stand-in of its own. They run at once, so that their deadlines pass together. */
function testAtOnce(names, title, check) {
  Deno.test(title, async (t) => {
    const stores = await Promise.all(names.map((name) => onStandIn(name)));
    // Deno runs steps at once only without its sanitizers.
    const options = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };
    await Promise.all(
      stores.map((store) => t.step({ ...options, name: store.name, fn: () => check(store, store.api) })),
    );
  });
}

testAtOnce([...POLLED, "dms"], "a write that is only ever turned away is exit 40", async (store, api) => {
  api.inject("submit", FAULTS[429], Infinity);
  const { report } = ends(await store.exec("DELETE FROM t", SHORT_DEADLINE), 40, /429[^]*Timed out/);
  assert.equal(report.committed, "no");
  ends(await store.exec("DELETE FROM t", { SQL_DSN: api.env.SQL_DSN.replace(/:\d+/, ":2") }), 40, /Cannot connect/);
});

const isLastPage = ({ step, url }) => step === "page" && /partition=3|startIndex=30|chunks\/3/.test(url);

for (
  const [title, fault, message, deadline] of [
    ["keeps failing", FAULTS[500], /500[^]*Timed out/, SHORT_DEADLINE],
    ["never comes", silence, /Timed out/, SHORT_DEADLINE],
    ["is short", () => json(200, { data: [], data_array: [] }), /announced .* rows/],
    ["is refused", () => json(403, {}), /HTTP 403/],
  ]
) {
  testAtOnce(POLLED, `a last page that ${title} leaves no file`, async (store, api) => {
    api.pageRows = 10;
    api.inject(isLastPage, fault, Infinity);
    const { folder } = ends(await store.rows(store.series(ROWS), { ...CSV, ...deadline }), 40, message);
    assert.deepEqual(folder.list(), []);
  });
}

testAtOnce(
  POLLED,
  "a poll that is refused cancels the statement, and a cancel that is refused is admitted",
  async (store, api) => {
    const mark = unique("mark");
    api.inject("poll", () => json(403, {}));
    ends(await store.scalar(store.slow(mark)), 40, /403/);
    assert.equal(api.engine.running(mark), 0);
    api.inject("cancel", FAULTS[500], Infinity);
    const sql = `CREATE TABLE ${mark} AS ${store.slow("n")}`;
    ends(await store.exec(sql, SHORT_DEADLINE), 41, /not confirmed[^]*outcome is unknown/);
  },
);

testAtOnce(
  POLLED,
  "a handle whose polls are all turned away is still cancelled at the deadline",
  async (store, api) => {
    const mark = unique("mark");
    const { report } = ends(await store.exec(`CREATE TABLE ${mark} AS ${store.slow("n")}`, { SQL_DETACH: 1 }), 0);
    api.inject(({ step }) => step === "poll" && !api.seen("cancel").length, FAULTS[429], Infinity);
    const { stderr } = await store.exec(undefined, { SQL_HANDLE: report.query_id, ...SHORT_DEADLINE });
    assert.doesNotMatch(stderr, /not confirmed/);
    assert.equal(api.engine.running(mark), 0);
  },
);

testAtOnce(
  ["snowflake", "bigquery"],
  "after SIGKILL the store stops the statement at the deadline",
  async (store, api) => {
    const mark = unique("mark");
    const run = store.launch("scalar", store.slow(mark), SHORT_DEADLINE);
    await until(() => api.engine.running(mark), "the statement runs");
    run.kill("SIGKILL");
    await run.result;
    await until(() => !api.engine.running(mark), "the store stops it");
    assert.equal(api.engine.started(mark)[0].error.kind, "timeout");
  },
);
