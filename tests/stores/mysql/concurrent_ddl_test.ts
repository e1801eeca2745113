// Another client's DDL during a write must not let a foreign key go unchecked.
import assert from "node:assert/strict";
import { sourceWith } from "../../commands/copy/writing.ts";
import { ends, until } from "../../support/command.ts";
import { copy } from "../../support/copy.ts";
import { mariadb, mysql } from "../../support/stores.ts";
import { inDatabase } from "./databases.ts";

const TABLES = `CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (7);
  CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES a (id)); INSERT INTO child VALUES (7);
  CREATE TABLE spare (id INT); CREATE TABLE y (id INT); CREATE TABLE z (id INT)`;
const WAITS = "state = 'Waiting for table metadata lock'";

const sessions = (db, condition) =>
  db.own(`SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND ${condition}`);

/** Reads a table in a transaction, which keeps DDL on it waiting. Gives the way to end that. */
async function hold(db, table) {
  const sleep = `SELECT SLEEP(60) AS holds_${table}`;
  const holder = db.own(`BEGIN; SELECT * FROM ${table}; ${sleep}`).catch(() => {});
  const id = () => sessions(db, `info = '${sleep}'`);
  await until(id, `${table} is held`);
  return async () => {
    await db.own(`KILL ${await id()}`);
    await holder;
  };
}

async function queue(db, ddl) {
  const done = db.own(ddl);
  await until(() => sessions(db, `${WAITS} AND info = '${ddl}'`), "the DDL waits");
  return { done };
}

/** Starts a `replace` that would orphan the child's row. */
async function startReplace(db) {
  const source = await sourceWith("CREATE TABLE a AS SELECT 1 AS id");
  let hasEnded = false;
  const result = copy(source, db, ["--table", "a", "--write", "replace"]).finally(() => hasEnded = true);
  const isBlockedAt = (table) => sessions(db, `${WAITS} AND info LIKE '%\`${table}\`%'`);
  return { result, reaches: (table) => until(async () => hasEnded || await isBlockedAt(table), "the copy waits") };
}

// A RENAME takes its locks in the order of the names, so it holds the child for as long as it waits for "y" or "z".
mariadb.test("the keys of a table that DDL holds are checked, though the catalogue skips it", async () => {
  await using db = await inDatabase(mariadb);
  await db.own(TABLES);
  const [releaseY, releaseZ] = [await hold(db, "y"), await hold(db, "z")];
  const first = await queue(db, "RENAME TABLE child TO child2, y TO yy");
  const second = await queue(db, "RENAME TABLE child2 TO child3, z TO zz");
  const listing = await db.script("DO GET_LOCK(DATABASE(), 0); SHOW KEYS FROM child");
  const replace = await startReplace(db);
  await replace.reaches("child");
  await releaseY();
  await replace.reaches("child2");
  await releaseZ();
  await Promise.all([first.done, second.done]);

  ends(await replace.result, 10, /child3` would refer/);
  assert.equal(await db.own("SELECT * FROM a"), "7");
  ends(listing, 40, /1684/);
});

for (const store of [mysql, mariadb]) {
  for (const ddl of ["RENAME TABLE child TO old, spare TO child", "DROP TABLE child"]) {
    store.test(`a write that meets "${ddl}" lands nothing, and may be tried again`, async () => {
      await using db = await inDatabase(store);
      await db.own(TABLES);
      const release = await hold(db, "child");
      const { done } = await queue(db, ddl);
      const replace = await startReplace(db);
      await replace.reaches("child");
      await release();
      await done;

      ends(await replace.result, 40);
      assert.equal(await db.own("SELECT * FROM a"), "7");
    });
  }
}

// MySQL makes a new key wait for the write.
mariadb.test("a key that appears during a write is not broken", async () => {
  await using db = await inDatabase(mariadb);
  await db.own(`CREATE TABLE a (id INT PRIMARY KEY);
      CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES a (id)); INSERT INTO a VALUES (7)`);
  // The copy has read the keys by the time that it waits to count the child's orphans.
  const release = await hold(db, "child");
  const { done } = await queue(db, "ALTER TABLE child ADD n INT");
  const replace = await startReplace(db);
  await replace.reaches("child");
  await db.own("CREATE TABLE late (id INT, FOREIGN KEY (id) REFERENCES a (id)); INSERT INTO late VALUES (7)");
  await release();
  await done;

  ends(await replace.result, 40);
  assert.equal(await db.own("SELECT * FROM a"), "7");
});
