import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { Load } from "../../../lib/commands/shared/loading/load.ts";
import { ask } from "../../../lib/files/text_rows.ts";
import { COMMAND, ends, folder, sqlstep, unique } from "../../support/command.ts";
import { openWork } from "../../support/in_process.ts";
import { isClickHouse, load, TARGETS } from "../../support/load.ts";
import { mariadb, mysql, postgres, sqlite } from "../../support/stores.ts";

const writing = (how, ...flags) => ({ flags: ["--write", how, ...flags] });
// Sorted by a name, because the old ClickHouse takes a column's number for a constant.
const linesOf = async (store, table, key = "id") =>
  (await store.csv(`SELECT * FROM ${table} ORDER BY ${key}`)).split("\r\n").slice(0, -1);

async function made(store, columns) {
  const table = unique("loaded");
  await store.must(`CREATE TABLE ${table} ${columns}`);
  return table;
}

for (const store of TARGETS) {
  store.test("a missing table gets text columns, and then has rows", async () => {
    const table = unique("loaded");
    const { stdout, report } = ends(await load(store, table, '\nZip Code;"a""b; --"\n007;\n'), 0, /Skipped 1 line/);
    assert.equal(stdout, "loaded: 1 row(s)\n");
    assert.deepEqual([report.created, report.rows, report.skipped_lines, report.committed], [true, 1, 1, "yes"]);
    ends(await load(store, table, "zip_code\n1\n"), 30, /it has rows\. Set --write/);
    assert.equal(await store.ndjson(`SELECT * FROM ${table}`), '{"Zip Code":"007","a\\"b; --":null}\n');
    await store.must(`DROP TABLE ${table}`);
    ends(await load(store, table, "a,b\n1,2\n3\n"), 10, /line 3/);
    ends(await store.exec(`SELECT * FROM ${table}`), 20);
  });

  store.test("append, upsert and replace; a column that the file lacks takes its default in new rows only", async () => {
    const table = await made(
      store,
      isClickHouse(store)
        ? "(id Int32, n Int32, tag String DEFAULT 'new') ENGINE = MergeTree ORDER BY id"
        : "(id INT PRIMARY KEY, n INT NOT NULL, tag VARCHAR(9) DEFAULT 'new')",
    );
    ends(await load(store, table, "id,n,tag\n1,1,old\n"), 0);
    ends(await load(store, table, gzipSync('{"id":2,"n":2}\n'), { name: "-", ...writing("append") }), 0);
    ends(await load(store, table, "n,id\n7,1\n3,3\n", writing("upsert", "--key", "ID")), 0);
    ends(await load(store, table, "id,n\n4,4\n4,5\n", writing("upsert", "--key", "id")), 10, /more than one/);
    ends(await load(store, table, "n\n4\n", writing("upsert", "--key", "id")), 10, /"id", which the file lacks/);
    ends(await load(store, table, "id,n\n4,\n", writing("append")), 10, /line 2: in column "n".*cannot be NULL/);
    ends(await load(store, table, "id,n\n", writing("replace")), 10, /--min-rows 0/);
    if (!isClickHouse(store)) {
      ends(await load(store, table, "id,n\n9,9\n1,1\n", writing("append")), 10);
      ends(await load(store, table, "id\n9\n", writing("append")), 10);
    }
    assert.deepEqual(await linesOf(store, table), ["id,n,tag", "1,7,old", "2,2,new", "3,3,new"]);
    ends(await load(store, table, "id,n\n1,8\n", writing("replace")), 0);
    assert.deepEqual(await linesOf(store, table), ["id,n,tag", "1,8,new"]);
    await store.must(`DROP TABLE ${table}`);
  });

  if (isClickHouse(store)) continue;
  store.test("loads share a transaction, and fill a temporary table that hides a real one", async () => {
    const table = await made(store, "(other INT)");
    const kept = await made(store, "(id INT PRIMARY KEY, n INT)");
    const file = folder({ "in.csv": "id,n\n1,5\n" }).at("in.csv");
    {
      await using session = await openWork(store);
      const { work } = session;
      const settings = () => ask(work, SETTINGS.get(store) ?? "SELECT 1");
      await work.begin("write");
      const before = await settings();
      await session.run(`CREATE TEMPORARY TABLE ${table} (id INT PRIMARY KEY, n INT)`);
      for (
        const [into, write] of [[table], [table, "upsert"], [table, "replace"], [kept, "upsert"], [kept, "upsert"]]
      ) {
        assert.equal(await new Load(work, { file, table: into, write }).run(), 1);
      }
      assert.deepEqual(await ask(work, `SELECT * FROM ${table} UNION ALL SELECT * FROM ${kept}`), [["1", "5"], [
        "1",
        "5",
      ]]);
      assert.deepEqual(await settings(), before);
      const creating = new Load(work, { file, table: unique("missing") }).run();
      if (store.transactionalDdl) assert.equal(await creating, 1);
      else await assert.rejects(creating, { blame: "call", message: /would commit/ });
    }
    assert.equal(await store.value(`SELECT count(*) FROM ${kept}`), "0");
    await store.must(`DROP TABLE ${table}; DROP TABLE ${kept}`);
  });
}

const MYSQL_SETTINGS = "SHOW SESSION VARIABLES WHERE Variable_name RLIKE 'mode|zone$|isolation|_checks$|timeout$'";
const SETTINGS = new Map([
  [postgres, "SELECT name, setting FROM pg_settings ORDER BY 1"],
  [mysql, MYSQL_SETTINGS],
  [mariadb, MYSQL_SETTINGS],
]);

for (const [store, column] of [[postgres, "n INT CHECK (n > 0)"], [mysql, "n ENUM('1')"], [mariadb, "n ENUM('1')"]]) {
  store.test("the store's own refusal is traced to the file's line", async () => {
    const table = await made(store, `(s TEXT, ${column})`);
    ends(await load(store, table, 'Title\ns,n\n"a\nb",1\n\nc,-1\nd,1\n'), 10, /: line 6: /);
    await store.must(`DROP TABLE ${table}`);
  });
}

mysql.test("a float with declared places is not rounded to them", async () => {
  const table = await made(mysql, "(f FLOAT(5, 2), d DOUBLE(5, 2))");
  ends(await load(mysql, table, "f,d\n999.99,0.1\n0.1,0.125\n"), 10, /line 3: in column "d".*2 decimal places/);
  ends(await load(mysql, table, "f,d\n999.99,0.1\n"), 0);
  await mysql.must(`DROP TABLE ${table}`);
});

sqlite.test("rows that a trigger drops are missed", async () => {
  const table = await made(sqlite, "(id INT PRIMARY KEY)");
  await sqlite.must(
    `CREATE TRIGGER ${table}_t BEFORE INSERT ON ${table} WHEN new.id = 2 BEGIN SELECT RAISE(IGNORE); END`,
  );
  for (const how of ["append", "upsert"]) {
    ends(await load(sqlite, table, "id\n1\n2\n", writing(how)), 10, /has 2 rows, but the table took 1/);
  }
  assert.equal(await sqlite.value(`SELECT count(*) FROM ${table}`), "0");
});

sqlite.test("a column takes what it declares; one that declares nothing takes text, or NDJSON's kind", async () => {
  const table = await made(sqlite, "(i INTEGER, d DECIMAL, u, twice AS (i * 2))");
  ends(await load(sqlite, table, "i\nabc\n"), 10, /line 2: in column "i" \(INTEGER\), "abc" is not a number/);
  ends(await load(sqlite, table, "d\n0.12345678901234567891\n"), 10, /line 2: in column "d".*more digits/);
  ends(await load(sqlite, table, "i,u,twice\n1,007,2\n"), 0, /works out the column "twice"/);
  const lateKey = `${'{"i":2}\n'.repeat(1500)}{"i":3,"u":7}\n`;
  ends(await load(sqlite, table, lateKey, { name: "in.ndjson", ...writing("append") }), 0);
  assert.equal(await sqlite.value(`SELECT group_concat(quote(u)) FROM ${table} WHERE i <> 2`), "'007',7");
});

postgres.test("a sequence advances past the loaded values, and a name that would be cut is refused", async () => {
  const table = await made(postgres, "(id INT GENERATED ALWAYS AS IDENTITY)");
  ends(await load(postgres, table, "id\n41\n"), 0);
  assert.equal(await postgres.value(`INSERT INTO ${table} DEFAULT VALUES RETURNING id`), "42");
  await postgres.must(`DROP TABLE ${table}`);
  ends(await load(postgres, table, `${"x".repeat(70)}\n1\n`), 10, /cannot give a column the name/);
});

postgres.test("a silent pipe does not hold off the deadline, or a signal", async () => {
  const table = await made(postgres, "(n INT)");
  for (const [code, env] of [[40, { SQL_TIMEOUT_SECS: "1" }], [143, {}]]) {
    const child = new Deno.Command(COMMAND[0], {
      args: [...COMMAND.slice(1), "load", "--table", table, "-"],
      env: { ...postgres.env, ...env },
      stdin: "piped",
      stderr: "null",
    }).spawn();
    const pipe = child.stdin.getWriter();
    // More than the pipe and the head hold, so the load is under way when this returns.
    await pipe.write(new TextEncoder().encode(`n\n${"1234567\n".repeat(100_000)}`)).catch(() => {});
    if (code === 143) child.kill("SIGTERM");
    assert.equal((await child.status).code, code);
    await pipe.close().catch(() => {});
  }
  assert.equal(await postgres.value(`SELECT count(*) FROM ${table}`), "0");
  await postgres.must(`DROP TABLE ${table}`);
});

Deno.test("every fault of the call is reported at once, and settings have their variables", async () => {
  const flags = ["--encoding", "klingon", "--key", "id", "--dates", "ymd"];
  const { stderr } = ends(await sqlstep(sqlite.env, ["load", ...flags, "nowhere.csv"]), 30);
  for (const fault of [/no table/, /cannot be read/, /unknown encoding/, /--key has no use/, /--dates/]) {
    assert.match(stderr, fault);
  }
  const table = await made(sqlite, "(d DATE, n REAL)");
  const SQL_INPUT = folder({ "in.csv": "d;n\n01/02/2026;1,5\n" }).at("in.csv");
  const env = { ...sqlite.env, SQL_INPUT, SQL_TABLE: table, SQL_DATES: "dmy", SQL_DECIMAL_COMMA: "1" };
  ends(await sqlstep({ ...env, SQL_REPORT: SQL_INPUT }, ["load"]), 30);
  ends(await sqlstep(env, ["load"]), 0);
  assert.deepEqual(await linesOf(sqlite, table, "d"), ["d,n", "2026-02-01,1.5"]);
});

sqlite.test("a missing table's delimiter and header are not guessed", async () => {
  ends(await load(sqlite, unique("t"), "a,b;c\n1,2;3\n"), 10, /line 1: .* "," or ";"\. Say which with --csv-delimiter/);
  ends(await load(sqlite, unique("t"), "Title\na;b\n1;2\n"), 10, /line 1: the first record has one cell/);
  ends(await load(sqlite, unique("t"), "a,A\n1,2\n"), 10, /named twice/);
});
