import assert from "node:assert/strict";
import { ends, folder, sqlstep, start, UNLIMITED, until } from "../support/command.ts";
import { sqlite } from "../support/stores.ts";

const MEMORY = { SQL_DSN: "sqlite::memory:" };
const rowsTo = (path, sql = "SELECT 1 AS n") => ["rows", "--output", path, sql];

Deno.test("the output name cannot leave its folder, and only a file can be replaced", async () => {
  const place = folder({ "file": "" });
  for (const SQL_OUTPUT_NAME of ["../x", "/tmp/x", "a/../../x", "."]) {
    ends(
      await sqlstep({ ...MEMORY, DAGRON_ARTIFACTS: place.path, SQL_OUTPUT_NAME }, ["rows", "SELECT 1"]),
      30,
      /SQL_OUTPUT_NAME/,
    );
  }
  for (const path of [place.path, "/dev/stdout", place.at("file/x")]) ends(await sqlstep(MEMORY, rowsTo(path)), 30);
  ends(await sqlstep(MEMORY, ["rows", "SELECT 1"]), 30, /DAGRON_ARTIFACTS/);
});

Deno.test("missing folders are made only on success", async () => {
  const place = folder();
  ends(await sqlstep(MEMORY, rowsTo(place.at("a/b/o.csv"), "SELECT nope")), 20);
  assert.deepEqual(place.list(), []);
  ends(await sqlstep(MEMORY, rowsTo(place.at("a/b/o.csv"))), 0);
  assert.deepEqual(place.list(), ["a", "a/b", "a/b/o.csv"]);
});

Deno.test("a replaced file keeps its permissions, and a link stays a link", async () => {
  const place = folder({ "real/o.csv": "old" });
  Deno.chmodSync(place.at("real/o.csv"), 0o600);
  Deno.symlinkSync(place.at("real/o.csv"), place.at("link.csv"));
  ends(await sqlstep(MEMORY, rowsTo(place.at("link.csv"))), 0);
  assert.ok(Deno.lstatSync(place.at("link.csv")).isSymlink);
  assert.deepEqual([place.read("real/o.csv"), Deno.statSync(place.at("real/o.csv")).mode & 0o777], [
    "n\r\n1\r\n",
    0o600,
  ]);
});

Deno.test("a run clears a killed run's partial file, and never a live run's", async () => {
  const place = folder();
  const slow = start(MEMORY, rowsTo(place.at("slow.csv"), sqlite.slow("n")));
  const partial = () => place.list().some((name) => name.endsWith("slow.csv"));
  await until(partial, "the file is staged");
  ends(await sqlstep(MEMORY, rowsTo(place.at("o.csv"))), 0);
  assert.ok(partial());
  slow.kill("SIGKILL");
  await slow.result;
  ends(await sqlstep(MEMORY, rowsTo(place.at("o.csv"))), 0);
  assert.deepEqual(place.list(), ["o.csv"]);
});

Deno.test("a disk that takes no more is exit 40, and leaves the earlier file", async () => {
  const place = folder({ "o.csv": "old" });
  const wrapper = ["/bin/sh", "-c", 'trap "" XFSZ; ulimit -f 20000; exec "$@"', "sh"];
  const sql = `SELECT n, ${sqlite.text(1000)} AS t FROM (${sqlite.series(50_000)})`;
  ends(await sqlstep({ ...MEMORY, ...UNLIMITED }, rowsTo(place.at("o.csv"), sql), { wrapper }), 40, /Cannot write/);
  assert.deepEqual([place.list(), place.read("o.csv")], [["o.csv"], "old"]);
});

Deno.test("a standard output that takes nothing is exit 40", async () => {
  const wrapper = ["/bin/sh", "-c", 'exec "$@" >/dev/full', "sh"];
  ends(await sqlstep(MEMORY, ["scalar", "SELECT 1"], { wrapper }), 40, /standard output/);
});

Deno.test("long work logs its progress as plain lines", async () => {
  const run = start(MEMORY, ["scalar", sqlite.slow("n")]);
  await run.logged(/\n/).finally(() => run.kill("SIGTERM"));
  ends(await run.result, 143, /^Running: [\d.]+ s\n/);
});

Deno.test("fifty runs at once into one name leave one whole file", async () => {
  const place = folder();
  // Or they would hold up for seconds the tests that run beside this one, some of which have a deadline.
  const wrapper = ["nice", "-n", "19"];
  const runs = Array.from({ length: 50 }, (_, i) => {
    const sql = `SELECT ${i} AS i FROM (${sqlite.series(2000)})`;
    return sqlstep(MEMORY, rowsTo(place.at("o.csv"), sql), { wrapper });
  });
  for (const result of await Promise.all(runs)) ends(result, 0);
  assert.deepEqual(place.list(), ["o.csv"]);
  assert.match(place.read("o.csv"), /^i\r\n(\d+\r\n)\1{1999}$/);
});

Deno.test("an empty environment, with no HOME, is enough", async () => {
  assert.equal(
    ends(await sqlstep({}, ["scalar", "--dsn", "sqlite::memory:", "SELECT 1"], { inherit: false }), 0).stdout,
    "1\n",
  );
});

Deno.test("no output or report replaces a file that the command has another use for", async () => {
  const place = folder({
    "q.sql": "SELECT 1 AS n",
    "o.1.csv": "earlier",
    "p.sql": "--@pipeline p\n--@export e @{to}\nSELECT 1",
  });
  const [database, link, sql, pipeline] = ["a.db", "link", "q.sql", "p.sql"].map((name) => place.at(name));
  const env = { SQL_DSN: `sqlite:${database}` };
  ends(await sqlstep(env, ["exec", "CREATE TABLE t AS SELECT 7 AS n"]), 0);
  Deno.symlinkSync(database, link);
  const sides = ["source", "target"].flatMap((side) => [`--${side}-dsn`, env.SQL_DSN, `--${side}-table`, "t"]);
  const calls = [
    rowsTo(database),
    rowsTo(link),
    ["exec", "--report", database, "SELECT 1"],
    ["exec", "--report", sql, "--statement-file", sql],
    ["script", "--output", place.at("o.csv"), "--report", place.at("o.1.csv"), "SELECT 1"],
    ["run", pipeline, "--param", `to=${database}`],
    ["run", pipeline, "--param", `to=${place.at("o.1.csv")}`, "--report", place.at("o.1.csv")],
    ["parity", ...sides, "--report", database],
  ];
  for (const args of calls) ends(await sqlstep(env, args), args[0] === "parity" ? 1 : 30, /already reads or writes/);
  assert.equal((await sqlstep(env, ["scalar", "SELECT n FROM t"])).stdout, "7\n");
  assert.deepEqual([place.read("q.sql"), place.read("o.1.csv")], ["SELECT 1 AS n", "earlier"]);
});

Deno.test("a name that promises another kind of file is refused, unless the format is set", async () => {
  const place = folder();
  for (const name of ["o.xlsx", "o.csv.zst"]) {
    ends(await sqlstep(MEMORY, rowsTo(place.at(name))), 30, /writes no \.\w+ files/);
  }
  ends(await sqlstep({ ...MEMORY, SQL_FORMAT: "ndjson" }, rowsTo(place.at("o.xlsx"))), 0);
});
