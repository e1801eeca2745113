// JSON inside a list, a struct or a map keeps its value in Parquet: its own null is not NULL.
import assert from "node:assert/strict";
import { onStandIn } from "../support/api_stores.ts";
import { ends, unique } from "../support/command.ts";
import { askDuckDb, parquetOf, TO_PARQUET } from "../support/parquet.ts";
import { holdEdges } from "../support/stand_ins/edges.ts";
import { duckdb, postgres } from "../support/stores.ts";

/** The texts of these parts of each row, as DuckDB reads them. */
async function partsOf(path, ...parts) {
  const rows = await askDuckDb(`SELECT ${parts.map((part, i) => `(${part})::VARCHAR AS p${i}`)} FROM '${path}'`);
  return rows.map(Object.values);
}

const ELEMENTS = ["docs[1]", "docs[2]", "docs[3]", "docs[4]"];
const WANTED = ["null", null, '"null"', '[null,"\\\\é"]'];

postgres.test("JSON's null in an array or a row stays JSON in Parquet", async () => {
  const type = unique("holder");
  await postgres.must(`CREATE TYPE ${type} AS (doc jsonb, "a ""b" int[], docs json[], at date)`);
  const docs = String.raw`ARRAY['null', NULL, '"null"', '[null,"\\é"]']::json[]`;
  const full = `ROW('null', ARRAY[7], ${docs}, '2026-01-31')::${type}`;
  const empty = `ROW(NULL, NULL, NULL, NULL)::${type}`;
  const path = await parquetOf(
    postgres,
    `SELECT ${docs} AS docs, ${full} AS one, ARRAY[${full}, NULL, ${empty}] AS many, '{}'::${type}[] AS none,
      NULL::${type}[] AS missing`,
  );
  assert.deepEqual(await partsOf(path, ...ELEMENTS), [WANTED]);
  assert.deepEqual(await partsOf(path, ...ELEMENTS.map((part) => `many[1].${part}`)), [WANTED]);
  assert.deepEqual(
    await partsOf(path, "one.doc", 'one."a ""b"', "one.at", "many[2] IS NULL", "many[3] IS NULL", "many[3].doc"),
    [["null", "[7]", "2026-01-31", "true", "false", null]],
  );
  assert.deepEqual(await partsOf(path, "none", "missing"), [["[]", null]]);

  for (const array of ["'{{1,2},{3,4}}'::jsonb[]", `ARRAY[[${empty}]]`, "'[0:0]={1}'::jsonb[]"]) {
    ends(await postgres.rows(`SELECT ${array} AS v`, TO_PARQUET), 10, /another shape/);
  }
  await postgres.must(`DROP TYPE ${type}`);
});

postgres.test("a row's fields may have the names that our own query uses", async () => {
  const type = unique("holder");
  await postgres.must(`CREATE TYPE ${type} AS (i0 int, c0 json, r int)`);
  const path = await parquetOf(postgres, `SELECT ARRAY[ROW(1, 'null', 2)::${type}] AS a`);
  assert.deepEqual(await partsOf(path, "a[1].i0", "a[1].c0", "a[1].r"), [["1", "null", "2"]]);
  await postgres.must(`DROP TYPE ${type}`);
});

duckdb.test("JSON's null in a list, a struct or a map stays JSON in Parquet", async () => {
  const path = await parquetOf(
    duckdb,
    String.raw`SELECT ['null', NULL, '"null"', '[null,"\\é"]']::JSON[] AS docs,
      {a: 'null'::JSON, b: NULL::JSON} AS s, MAP {'"k"'::JSON: 'null'::JSON} AS m`,
  );
  assert.deepEqual(await partsOf(path, ...ELEMENTS), [WANTED]);
  assert.deepEqual(
    await partsOf(path, "s.a", "s.b", "map_keys(m)[1]", "map_values(m)[1]"),
    [["null", null, '"k"', "null"]],
  );
});

/** Each API's description of a list of JSON, and how it sends one. */
const HOSTED = {
  bigquery: [{ type: "JSON", mode: "REPEATED" }, WANTED.map((v) => ({ v }))],
  databricks: ["ARRAY<VARIANT>", WANTED],
};
for (const [name, [type, sent]] of Object.entries(HOSTED)) {
  const store = await onStandIn(name);
  store.test("JSON's null in an array stays JSON in Parquet", async () => {
    const { table } = holdEdges(store, { docs: [type, [JSON.stringify(sent)]] });
    const [first] = await partsOf(await parquetOf(store, `SELECT * FROM ${table}`), ...ELEMENTS);
    assert.deepEqual(first, WANTED);
  });
}
