// Signals and the deadline end a run wherever it waits.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, writeSync } from "node:fs";
import { ends, folder, sqlstep, start, unique, until } from "../support/command.ts";
import { launchPipeline } from "../support/pipeline.ts";
import { chdb, clickhouse, duckdb, mariadb, mysql, postgres, sqlite } from "../support/stores.ts";

const MEMORY = { SQL_DSN: "sqlite::memory:" };
const SIGNALS = { SIGHUP: 129, SIGQUIT: 131 };
const hasStaged = (place) => place.list().some((name) => name.includes(".partial"));

for (const store of [postgres, mysql, mariadb, clickhouse, chdb, sqlite, duckdb]) {
  store.test("SIGHUP and SIGQUIT stop the query and leave no file", async () => {
    for (const [signal, code] of Object.entries(SIGNALS)) {
      const mark = unique("mark");
      const run = store.launch("rows", store.slow(mark));
      await until(() => store.running ? store.running(mark) : hasStaged(run.folder), "the query runs");
      run.kill(signal);
      assert.equal(ends(await run.result, code, new RegExp(signal)).report.status, "cancelled");
      assert.deepEqual(run.folder.list(), []);
      if (store.running) await until(async () => !await store.running(mark), "the query has stopped");
    }
  });
}

Deno.test("SIGHUP cancels a pipeline, unless it was ignored at the start", async () => {
  for (const [wrapper, code] of [[[], 129], [["nohup"], 131]]) {
    const run = launchPipeline(`--@pipeline p\n--@export e o.csv\n${sqlite.slow("n")}`, { env: MEMORY, wrapper });
    await until(() => hasStaged(run.folder), "the query runs");
    run.kill("SIGHUP");
    if (wrapper.length) run.kill("SIGQUIT");
    assert.equal(ends(await run.result, code).report.status, "cancelled");
  }
});

duckdb.test("under nohup, the CLI ignores SIGHUP too", async () => {
  const SQL_DUCKDB = folder().write("cli", `#!/bin/sh\nkill -HUP $$\nexec "${duckdb.env.SQL_DUCKDB}" "$@"\n`);
  Deno.chmodSync(SQL_DUCKDB, 0o755);
  ends(await sqlstep({ ...duckdb.env, SQL_DUCKDB }, ["exec", "SELECT 1"], { wrapper: ["nohup"] }), 0);
});

postgres.test("SIGHUP stops both sides of a parity check", async () => {
  const mark = unique("mark");
  const sides = ["SOURCE", "TARGET"].flatMap((side) => [
    [`PARITY_${side}_DSN`, postgres.env.SQL_DSN],
    [`PARITY_${side}_PASSWORD`, postgres.env.SQL_PASSWORD],
    [`PARITY_${side}_RELATION`, `(SELECT 1 AS ${mark} FROM pg_sleep(60)) s`],
  ]);
  const run = start(Object.fromEntries(sides), ["parity"]);
  await until(async () => await postgres.running(mark) === 2, "both sides run");
  run.kill("SIGHUP");
  ends(await run.result, 1, /SIGHUP/);
  await until(async () => !await postgres.running(mark), "both have stopped");
});

function fifo() {
  const path = folder().at("pipe");
  execFileSync("mkfifo", [path]);
  return path;
}

/** A pipe that is open for reading, and takes no more. */
function fullPipe() {
  const path = fifo();
  const descriptor = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  assert.throws(() => {
    for (;;) writeSync(descriptor, new Uint8Array(4096));
  }, /EAGAIN|temporarily/);
  return { path, [Symbol.dispose]: () => closeSync(descriptor) };
}

/** A run that ignores its deadline is killed, so that the test fails soon. */
const BOUNDED = ["timeout", "-s", "KILL", "10"];
const hurried = (env, args, wrapper = []) =>
  sqlstep({ SQL_TIMEOUT_SECS: 1, ...env }, args, { wrapper: [...BOUNDED, ...wrapper] });

Deno.test("a pipe with nobody at its other end cannot outlast the deadline", async () => {
  const sides = ["source", "target"].flatMap((
    side,
  ) => [`--${side}-dsn=sqlite::memory:`, `--${side}-relation=(SELECT 1 AS n) s`]);
  const calls = [
    [40, "exec", "--report", fifo(), "SELECT 1"],
    [40, "exec", "--password-file", fifo(), "SELECT 1"],
    [40, "exec", "--ca-file", fifo(), "SELECT 1"],
    [40, "exec", "--dsn", `postgres://127.0.0.1:1/d?sslkey=${fifo()}`, "SELECT 1"],
    [40, "exec", "--statement-file", fifo()],
    [40, "run", fifo()],
    [1, "parity", ...sides, "--report", fifo()],
    [1, "parity", ...sides, "--source-password-file", fifo()],
  ];
  await Promise.all(calls.map(async ([code, ...args]) => ends(await hurried(MEMORY, args), code, /Timed out/)));
});

Deno.test("a report that nobody reads does not hold off SIGTERM", async () => {
  const place = folder();
  const run = start(MEMORY, ["rows", "--output", place.at("o.csv"), "--report", fifo(), "SELECT 1"], {
    wrapper: BOUNDED,
  });
  await until(() => place.has("o.csv"), "the work is done");
  run.kill("SIGTERM");
  ends(await run.result, 143, /SIGTERM while waiting for a reader/);
});

Deno.test("a full standard output or error cannot outlast the deadline", async () => {
  using full = fullPipe();
  const redirected = (stream) => ["/bin/sh", "-c", `exec "$@" ${stream}>${full.path}`, "sh"];
  const place = folder();
  const [value, log] = await Promise.all([
    // This one must have its value before the deadline, even after a slow start.
    hurried({ ...MEMORY, SQL_TIMEOUT_SECS: 3 }, ["scalar", "--report", place.at("r.json"), "SELECT 7"], redirected(1)),
    hurried(MEMORY, ["exec", sqlite.slow("n")], redirected(2)),
  ]);
  ends(value, 40, /reader of standard output/);
  assert.equal(JSON.parse(place.read("r.json")).status, "failure");
  ends(log, 40);
});

postgres.test("a password can come through a pipe, and a report can leave through one", async () => {
  const [password, report] = [fifo(), fifo()];
  const args = ["exec", "--password-file", password, "--report", report, "SELECT 1"];
  const run = sqlstep({ SQL_DSN: postgres.env.SQL_DSN }, args);
  await Deno.writeTextFile(password, `${postgres.env.SQL_PASSWORD}\n`);
  assert.equal(JSON.parse(await Deno.readTextFile(report)).status, "success");
  ends(await run, 0);
});

Deno.test("a deadline that passes during start-up ends the run with our message alone", async () => {
  const relation = ["--source-relation", sqlite.slow("n"), "--target-relation", sqlite.slow("n")];
  const parity = ["parity", "--source-dsn", MEMORY.SQL_DSN, "--target-dsn", MEMORY.SQL_DSN, ...relation];
  for (const [code, args] of [[40, ["scalar", sqlite.slow("n")]], [1, parity]]) {
    const { stderr } = ends(await sqlstep({ ...MEMORY, SQL_TIMEOUT_SECS: 0.001 }, args), code, /timed out/i);
    assert.doesNotMatch(stderr, /Warning/);
  }
});
