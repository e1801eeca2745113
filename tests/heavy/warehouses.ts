// The hosted stores' SQL, through their stand-ins: Databricks's on real Spark; Snowflake's and BigQuery's parsed by
// sqlglot and translated to run on DuckDB.
import assert from "node:assert/strict";
import { onStandIn } from "../support/api_stores.ts";
import { ends, folder } from "../support/command.ts";
import { parity } from "../support/parity.ts";
import { DUCKDB, duckdb } from "../support/stores.ts";
import { bridge } from "./bridge.ts";
import { nanosecondCheck, parityChecks, spellByCasts } from "./parity_checks.ts";

const sparkEngine = await bridge(["spark", folder().path]);
// Spark is slow to start, which must not count against the time that a run is given.
await sparkEngine.start([{ source: "SELECT 1" }]).finished;
const spark = await onStandIn("databricks", sparkEngine);
spellByCasts(spark, {
  single: "FLOAT",
  text: "STRING COLLATE UTF8_LCASE",
  binary: "BINARY",
  timestamp: "TIMESTAMP_NTZ",
  instant: "TIMESTAMP",
  uuid: "STRING",
}, {
  text: (value) => `CAST(X'${new TextEncoder().encode(value).toHex()}' AS STRING)`,
  instant: (value) => `TIMESTAMP '${value}Z'`,
});
parityChecks(spark);

spark.test("Spark reads each parameter as its value", async () => {
  const text = "\\'; -- ${env:HOME} \\${x} \"\n\\u0041 é😀";
  const sql = "SELECT @{s} AS s, @{d:DATE} AS d, @{t:TIMESTAMP} AS t, unix_micros(@{z:TIMESTAMP}) AS z";
  const given = {
    SQL_PARAM_s: text,
    SQL_PARAM_d: "2024-02-29",
    SQL_PARAM_t: "2024-03-10 02:30",
    SQL_PARAM_z: "1970-01-01T02:00:01+02",
  };
  assert.deepEqual(JSON.parse(await spark.ndjson(sql, given)), {
    s: text,
    d: "2024-02-29",
    t: "2024-03-10 02:30:00",
    z: 1000000,
  });
});

/** Each API's names for DuckDB's types. */
const TYPE_NAMES = {
  snowflake: {
    INT: "fixed",
    DECIMAL: "fixed",
    "DOUBLE|FLOAT": "real",
    BOOLEAN: "boolean",
    BLOB: "binary",
    DATE: "date",
    ZONE: "timestamp_tz",
    TIMESTAMP: "timestamp_ntz",
    TIME: "time",
    "": "text",
  },
  bigquery: {
    "^BIGINT": "INTEGER",
    "INT|DECIMAL": "BIGNUMERIC",
    DOUBLE: "FLOAT",
    BOOLEAN: "BOOLEAN",
    BLOB: "BYTES",
    DATE: "DATE",
    ZONE: "TIMESTAMP",
    TIMESTAMP: "DATETIME",
    TIME: "TIME",
    "": "STRING",
  },
};

for (const [name, names] of Object.entries(TYPE_NAMES)) {
  const typeOf = (type) => Object.entries(names).find(([pattern]) => RegExp(pattern).test(type))[1];
  const engine = await bridge([name, DUCKDB, duckdb.env.SQL_DSN.replace("duckdb:", "")], typeOf);
  const store = await onStandIn(name, engine);
  // Neither store has these types; and DuckDB's own text for a DECIMAL(4,4) lacks its first zero.
  parityChecks(store, duckdb, (kind) => !/^(single|uuid|enum|fraction)$/.test(kind));
  if (name === "snowflake") nanosecondCheck(store, "TIMESTAMP(9)");

  store.test("a kind of value that the store misspells is refused", async () => {
    const { start } = engine;
    engine.start = ([{ source }]) => start([{ source: source.replaceAll("0.30000000000000004", "0.3") }]);
    const side = [store, {
      RELATION: `(SELECT CAST(1 AS ${name === "bigquery" ? "FLOAT64" : "DOUBLE"}) AS x, 'a' AS y) t`,
    }];
    ends(await parity(side, side), 1, /Column "x" cannot be compared/);
    ends(await parity(side, side, { PARITY_EXCLUDE: "x" }), 0);
    engine.start = start;
  });
}
