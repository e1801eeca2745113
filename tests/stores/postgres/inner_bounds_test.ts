// JSON and Parquet have no place for an array's bounds, at whatever depth the array is.
import assert from "node:assert/strict";
import { ends, unique } from "../../support/command.ts";
import { parity } from "../../support/parity.ts";
import { TO_PARQUET } from "../../support/parquet.ts";
import { postgres } from "../../support/stores.ts";

postgres.test("the bounds of an array inside an array's element are not dropped", async () => {
  const [list, row] = [unique("list"), unique("row")];
  await postgres.must(`CREATE DOMAIN ${list} AS int[]; CREATE TYPE ${row} AS (a int[])`);
  const cases = [
    [(array) => `ARRAY['${array}'::${list}]`, '{"[2:3]={1,2}"}', [[1, 2]]],
    [(array) => `ARRAY[ROW('${array}')::${row}]`, String.raw`{"(\"[2:3]={1,2}\")"}`, [{ a: [1, 2] }]],
  ];
  for (const [around, text, json] of cases) {
    const [shifted, plain] = ["[2:3]={1,2}", "{1,2}"].map((array) => `SELECT ${around(array)} AS v`);
    assert.deepEqual(JSON.parse(await postgres.ndjson(plain)), { v: json });
    ends(await parity([postgres, { RELATION: shifted }], [postgres, { RELATION: plain }]), 2);
    assert.deepEqual(JSON.parse(await postgres.ndjson(shifted)), { v: text });
    ends(await postgres.rows(shifted, TO_PARQUET), 10, /another shape/);
  }
  await postgres.must(`DROP DOMAIN ${list}; DROP TYPE ${row}`);
});
