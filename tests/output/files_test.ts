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
  const { stderr } = ends(await sqlstep({ ...MEMORY, SQL_TIMEOUT_SECS: 7 }, ["scalar", sqlite.slow("n")]), 40);
  assert.match(stderr, /^Running: [\d.]+ s\n/);
});

Deno.test("fifty runs at once into one name leave one whole file", async () => {
  const place = folder();
  const runs = Array.from(
    { length: 50 },
    (_, i) => sqlstep(MEMORY, rowsTo(place.at("o.csv"), `SELECT ${i} AS i FROM (${sqlite.series(2000)})`)),
  );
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
