import { UNLIMITED } from "../support/command.ts";
import { clickhouse, duckdb, mysql, postgres, sqlite } from "../support/stores.ts";
import { CLIENTS } from "./clients.ts";
import { atLeast, ours, printRow, race, scratch, under, within } from "./measure.ts";
import { assertSameRows } from "./same.ts";
import { hasShape, SHAPES, tableOf } from "./tables.ts";

function targetFor(store, shape, format) {
  if (SHAPES[shape][0] <= 1000) return undefined;
  if (format === "csv" || store === sqlite) return atLeast(1);
  if (store === postgres || store === mysql) return atLeast(shape.startsWith("events") ? 2.5 : 2);
  return shape === "events" ? within(store === duckdb ? 1.3 : 1.15) : undefined;
}

async function compare(name, store, shape, format, { tls, parameter } = {}) {
  const client = CLIENTS.get(store);
  const table = await tableOf(store, shape);
  const reached = store.with({ SQL_DSN: store.env.SQL_DSN + (!tls && client.plain || "") });
  const { columns } = (await store.rows(`SELECT * FROM ${table} LIMIT 0`)).report;
  const [mine, theirs] = [scratch.at(`ours.${format}`), scratch.at(`theirs.${format}`)];
  const sql = `SELECT * FROM ${table}${parameter ? " WHERE id >= @{first:INT}" : ""}`;
  const env = { ...UNLIMITED, SQL_PARAM_FIRST: "1" };
  const routes = client[format](reached, parameter ? `(SELECT * FROM ${table} WHERE id >= 1)` : table, columns, {
    out: theirs,
  });
  const contenders = [
    ours(reached, ["rows", "--output", mine, sql], { env }),
    ours(reached, ["exec", sql], { env }),
    ...routes,
  ];
  // Each starts without its file, so that none pays for freeing the last one.
  const reset = (i) => i !== 1 && Deno.remove(i ? theirs : mine).catch(() => {});
  const [us, alone, ...others] = await race(contenders, {
    runs: SHAPES[shape][0] <= 1000 ? 11 : SHAPES[shape][0] > 5e6 ? 1 : 3,
    reset,
  });
  await assertSameRows(mine, theirs, format, format === "csv" && client.csvIsTabs ? "tabs" : format);
  printRow(
    name,
    us,
    others.reduce((a, b) => a.ms < b.ms ? a : b),
    tls ? undefined : targetFor(store, shape, format),
    alone,
  );
}

export function* rowsCases() {
  for (const store of [postgres, mysql, sqlite, duckdb, clickhouse].filter((store) => store.available)) {
    const client = CLIENTS.get(store);
    for (const format of ["ndjson", "csv"].filter((format) => client[format])) {
      const title = `${store.name} rows, ${format.toUpperCase()}`;
      for (const shape of Object.keys(SHAPES).filter((shape) => hasShape(store, shape))) {
        if (format === "ndjson" || !shape.startsWith("events,")) {
          yield [`${title}: ${shape}`, (name) => compare(name, store, shape, format)];
        }
      }
      if (format === "csv") continue;
      if (client.plain) {
        yield [`${title}: events over TLS`, (name) => compare(name, store, "events", format, { tls: true })];
      }
      if (store === postgres) {
        yield [
          `${title}: events by a parameter`,
          (name) => compare(name, store, "events", format, { parameter: true }),
        ];
      }
    }
    yield [`${store.name} rows: refusing an endless result`, async (name) => {
      const [us] = await race([ours(store, ["rows", "--output", "o.ndjson", store.endless("n")], { code: 10 })]);
      printRow(name, us, undefined, under(2000));
    }];
  }
}
