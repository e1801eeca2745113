// What another client commits during a write must cost neither of them a row.
import assert from "node:assert/strict";
import { ends, unique, until } from "../../support/command.ts";
import { load } from "../../support/load.ts";
import { pipeline } from "../../support/pipeline.ts";
import { postgres } from "../../support/stores.ts";

const untilItBlocks = (mark) =>
  `DO $$ BEGIN -- ${mark}
  WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))
  LOOP PERFORM pg_sleep(0.02); END LOOP; END $$`;

async function family(columns) {
  const [parent, child] = [unique("p"), unique("c")];
  await postgres.must(`CREATE TABLE ${parent} (id int PRIMARY KEY, u int UNIQUE);
    INSERT INTO ${parent} VALUES (1, 10), (2, 20); CREATE TABLE ${child} (${columns(parent)})`);
  return { parent, child };
}

/** Runs `write` while another transaction has made `change`, which commits once it holds the write up. */
async function during(change, write) {
  const mark = unique("m");
  const other = postgres.must(`BEGIN; ${change}; ${untilItBlocks(mark)}; COMMIT`, { SQL_TIMEOUT_SECS: "30" });
  await until(() => postgres.running(mark), "the change is made");
  const result = await write();
  await other.catch(() => assert.fail(`The write was never held up:\n${result.stderr}`));
  return result;
}

postgres.test("replace lands nothing if a table that refers to it changes its name", async () => {
  for (const isSwapped of [true, false]) {
    const { parent, child } = await family((parent) => `id int REFERENCES ${parent} ON DELETE CASCADE`);
    await postgres.must(`INSERT INTO ${child} VALUES (2)`);
    const change = `ALTER TABLE ${child} RENAME TO ${child}_old${isSwapped ? `; CREATE TABLE ${child} (id int)` : ""}`;
    const result = await during(
      change,
      () => load(postgres, parent, "id,u\n1,10\n", { flags: ["--write", "replace"] }),
    );
    ends(result, 40, /Another client/);
    assert.equal(await postgres.value(`SELECT id FROM ${child}_old`), "2");
  }
});

const MOVES_U = "id,u\n2,21\n";
const upsert = (table) => load(postgres, table, MOVES_U, { flags: ["--write", "upsert"] });
const upsertInPipeline = (table) =>
  pipeline(`--@pipeline p\n--@load read INTO ${table} FROM in.csv UPSERT\n`, {
    env: postgres.env,
    files: { "in.csv": MOVES_U },
  });

postgres.test("upsert does not cascade into a row that is added while it waits", async () => {
  for (const [write, code] of [[upsert, 40], [upsertInPipeline, 10]]) {
    const { parent, child } = await family((parent) => `u int REFERENCES ${parent} (u) ON UPDATE CASCADE`);
    ends(await during(`INSERT INTO ${child} VALUES (20)`, () => write(parent)), code);
    assert.equal(await postgres.value(`SELECT u FROM ${child}`), "20");
  }
});

postgres.test("upsert never passes over a row that is deleted and put back while it waits", async () => {
  for (const [write, code, value] of [[upsert, 40, "22"], [upsertInPipeline, 0, "21"]]) {
    const { parent } = await family(() => "u int");
    const change = `DELETE FROM ${parent} WHERE id = 2; INSERT INTO ${parent} VALUES (2, 22)`;
    ends(await during(change, () => write(parent)), code);
    assert.equal(await postgres.value(`SELECT u FROM ${parent} WHERE id = 2`), value);
  }
});

postgres.test("a key that the write's own trigger makes is not another client's", async () => {
  const { parent } = await family(() => "u int");
  await postgres.must(`CREATE FUNCTION ${parent}_f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      EXECUTE format('CREATE TABLE ${parent}_%s (id int REFERENCES ${parent})', NEW.id); RETURN NULL; END $$;
    CREATE TRIGGER makes AFTER INSERT ON ${parent} FOR EACH ROW EXECUTE FUNCTION ${parent}_f()`);
  for (const [id, write] of [[3, "append"], [4, "upsert"]]) {
    ends(await load(postgres, parent, `id\n${id}\n`, { flags: ["--write", write] }), 0);
    assert.equal(await postgres.value(`SELECT count(*) FROM ${parent}_${id}`), "0");
  }
});
