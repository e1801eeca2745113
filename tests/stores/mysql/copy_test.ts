import assert from "node:assert/strict";
import { sourceWith, writing } from "../../commands/copy/writing.ts";
import { PASSWORD } from "../../servers/process.ts";
import { ends, unique, until } from "../../support/command.ts";
import { copy, launchCopy } from "../../support/copy.ts";
import { watchMemory } from "../../support/memory.ts";
import { like, mariadb, mysql, postgres } from "../../support/stores.ts";
import { inDatabase, withParameters } from "./databases.ts";

for (const store of [mysql, mariadb]) {
  writing(store);

  store.test("replace keeps grants, indexes, views and triggers, takes key 0, and leaves a fresh key", async () => {
    await using db = await inDatabase(store);
    await db.own(`CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT, twice INT AS (v * 2) STORED, KEY by_v (v));
      CREATE VIEW seen AS SELECT * FROM t; GRANT SELECT ON t TO certified; INSERT INTO t (v) VALUES (1);
      CREATE TABLE log (id INT); CREATE TRIGGER logs AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id)`);
    const source = await sourceWith(
      "CREATE TABLE t (id INT, v INT, twice INT); INSERT INTO t VALUES (0, 1, 2), (40, 2, 5)",
    );
    const write = (how) => copy(source, db, ["--table", "t", "--write", how]);
    ends(await write("replace"), 10, /Columns that differ: twice/);
    await source.must("UPDATE t SET twice = v * 2");
    ends(await write("replace"), 0);
    await source.must("DELETE FROM t WHERE id = 40");
    for (const how of ["replace", "upsert"]) ends(await write(how), 0);
    assert.equal(
      await db.own(`INSERT INTO t (v) VALUES (3); SELECT * FROM seen ORDER BY id; SELECT id FROM log ORDER BY id;
        SELECT count(*) FROM t FORCE INDEX (by_v);
        SELECT privilege_type FROM information_schema.table_privileges WHERE table_schema = DATABASE();
        REVOKE SELECT ON t FROM certified`),
      "0 1 2|41 3 6|0|0|40|41|2|SELECT",
    );
  });

  store.test("a duplicate, a loss or a rewriting trigger is refused, by file and by INSERT", async () => {
    await using db = await inDatabase(store);
    await db.own(
      `CREATE TABLE t (id INT PRIMARY KEY, v TINYTEXT CHARACTER SET latin1, u INT UNIQUE); INSERT INTO t VALUES (0, 'old', 0);
      CREATE TRIGGER up BEFORE INSERT ON t FOR EACH ROW SET NEW.v = IF(NEW.id = 9, 'changed', NEW.v)`,
    );
    const write = (target, query, how = "append") =>
      copy(postgres, target, ["--source-relation", query, "--target-table", "t", "--write", how]);
    const late = "SELECT g AS id, CASE g WHEN 30000 THEN '日' ELSE 'é' END AS v FROM generate_series(10, 30000) g";
    for (const target of [db, withParameters(db, "local-infile=0")]) {
      ends(await write(target, "SELECT 0 AS id, 'a' AS v"), 10, /Duplicate entry '0'/);
      ends(await write(target, late), 10, /v['`] at row 29991/);
      ends(await write(target, "SELECT 1 AS id, repeat('a', 256) AS v"), 10, /'v' at row 1/);
    }
    ends(await write(db, "SELECT 1 AS id, 0 AS u", "upsert"), 10, /Duplicate entry '0'/);
    ends(await write(db, "SELECT 9 AS id, 'a' AS v"), 10, /a trigger may rewrite/);
    assert.equal(await db.own("SELECT * FROM t"), "0 old 0");
  });

  store.test("what cannot be done safely is refused before anything is written", async () => {
    await using db = await inDatabase(store);
    const user = unique("u");
    await db.own(
      `CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (7); CREATE TABLE isam (id INT) ENGINE = MyISAM;
      CREATE TABLE hidden (id INT, FOREIGN KEY (id) REFERENCES a (id)); INSERT INTO hidden VALUES (7);
      CREATE VIEW seen AS SELECT * FROM a; CREATE USER ${user} IDENTIFIED BY '${PASSWORD}'; GRANT ALL ON a TO ${user}`,
    );
    const long = "n".repeat(65);
    const source = await sourceWith(
      ["a", "b", "isam", "seen", long].map((t) => `CREATE TABLE ${t} AS SELECT 1 AS id`).join(";"),
    );
    const write = (tables, target = db) => copy(source, target, ["--tables", tables, "--write", "replace"]);
    const { report } = ends(await write("b,isam"), 30, /MyISAM, has no transactions/);
    assert.equal(report.committed, "no");
    ends(await write("b,seen"), 30, /a view/);
    ends(await write(long), 30, /at most 64 characters/);
    for (const [table, why] of [["isam", /MyISAM/], ["seen", /a view/], [long, /at most 64/]]) {
      ends(await copy(source, db, ["--tables", table, "--dry-run"]), 30, why);
    }
    ends(await write("a", db.with({ SQL_DSN: db.env.SQL_DSN.replace("tester", user) })), 30, /cannot see may refer/);
    assert.equal(
      await db.own(`DROP USER ${user}; SHOW TABLES; SELECT * FROM isam; SELECT * FROM a`),
      "a|hidden|isam|seen|7",
    );
  });

  store.test("a run clears what a killed one left, and leaves a living one's table alone", async () => {
    await using db = await inDatabase(store);
    const scratchTables = async () => (await db.own("SHOW TABLES LIKE 'sqlstep%'")).split("|").filter(Boolean);
    const endless = (table) =>
      launchCopy(postgres, db, ["--source-relation", "SELECT 1 AS id FROM pg_sleep(20)", "--target-table", table]);
    const isLoading = async () =>
      +await db.own(
        "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'LOAD DATA%'",
      );
    const quick = async (table) =>
      ends(await copy(postgres, db, ["--source-relation", "SELECT 1 AS id", "--target-table", table]), 0);

    const killed = endless("never");
    await until(isLoading, "it loads");
    await quick("a");
    const [left] = await scratchTables();
    assert.ok(left);
    killed.kill("SIGKILL");
    await killed.result;
    await until(
      async () => await db.own(`SELECT IS_FREE_LOCK('${left.replace(/_\d+$/, "")}')`) === "1",
      "its session has ended",
    );
    assert.deepEqual(await scratchTables(), [left]);
    assert.doesNotMatch(ends(await copy(db, postgres, ["--tables", "*", "--dry-run"]), 0).stdout, /sqlstep_new/);

    const stopped = endless("never");
    await until(isLoading, "it loads");
    stopped.kill("SIGTERM");
    assert.equal((await stopped.result).report.committed, "no");
    assert.equal(await db.own("SHOW TABLES"), "a");
  });

  store.test("runs that replace rows of one table take turns", async () => {
    await using db = await inDatabase(store);
    await db.own("CREATE TABLE t (id INT PRIMARY KEY, day INT); INSERT INTO t VALUES (-1, 1), (-2, 2), (-3, 3)");
    const replace = (day) =>
      copy(postgres, db, [
        ...["--source-relation", `SELECT g * 3 + ${day} AS id, ${day} AS day FROM generate_series(1, 5000) g`],
        ...["--target-table", "t", "--where", `day = ${day}`, "--write", "replace"],
      ]);
    for (const result of await Promise.all([1, 2, 3].map(replace))) ends(result, 0);
    assert.equal(await db.own("SELECT count(*), min(id) FROM t"), "15000 4");
  });
}

mysql.test("a target that stalls holds back a source that comes over TLS", async () => {
  await using db = await inDatabase(mysql);
  await db.own("CREATE TABLE t (v TEXT); CREATE TRIGGER stall BEFORE INSERT ON t FOR EACH ROW DO SLEEP(20)");
  const mark = unique("m");
  const relation = `SELECT repeat('x', 1000) AS v FROM generate_series(1, 300000) ${mark}`;
  const run = launchCopy(withParameters(postgres, "sslmode=require"), db, [
    "--source-relation",
    relation,
    "--target-table",
    "t",
  ]);
  const peak = watchMemory(run.pid);
  try {
    const waiting = `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'ClientWrite' AND query LIKE ${
      like(mark)
    }`;
    let times = 0;
    await until(async () => (times = +await postgres.value(waiting) ? times + 1 : 0) === 8, "the source stays held");
  } finally {
    run.kill("SIGTERM");
    await run.result;
    assert.ok(peak() < 150, `${peak()} MB`);
  }
});

mysql.test("rows that go as INSERTs take no more memory", async () => {
  await using db = await inDatabase(mysql);
  const relation = "SELECT g, md5(g::text) AS v, g * 1.5 AS n, now() AS t FROM generate_series(1, 300000) g";
  const flags = ["--source-relation", relation, "--target-table", "t"];
  const run = launchCopy(postgres, withParameters(db, "local-infile=0"), flags);
  const peak = watchMemory(run.pid);
  ends(await run.result, 0);
  assert.ok(peak() < 150, `${peak()} MB`);
});
