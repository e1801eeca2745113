// A million rows from each statement API, with 50 ms of latency a page, against a plain fetch, parse and write loop.
// On its own: `deno task build && deno run -A tests/bench/api.ts [API…]`.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { bigqueryStandIn } from "../standins/bigquery.ts";
import { databricksStandIn } from "../standins/databricks.ts";
import { standIn } from "../standins/server.ts";
import { snowflakeStandIn } from "../standins/snowflake.ts";
import { inChunks } from "../standins/warehouse.ts";
import { callTool, obtain } from "../stores/tools.ts";
import { COMMAND, folder, UNLIMITED } from "../support/command.ts";

const LATENCY_MS = 50;
const PAGE_ROWS = 10_000;
const MAX_PEAK_MB = 200;
const NAMES = ["id", "user_id", "amount", "score", "ok", "dt", "ts", "token", "note"];

function eventRow(id) {
  const time = new Date(1_767_225_600_000 + id * 1234).toISOString();
  const token = (id * 2654435761).toString(16).padStart(32, "a7");
  const note = id % 10 ? `note "${id}" héllo wörld` : null;
  return [
    id,
    id * 7919 % 100_000,
    (id * 31 % 1e6 / 100).toFixed(2),
    Math.sin(id) * 1000,
    id % 3 === 0,
    time.slice(0, 10),
    time,
    token,
    note,
  ];
}

/** Answers at once with rows that are already made, so that the client is what is measured. */
function engineOf(rows) {
  const results = [{ columns: NAMES.map((name) => ({ name, type: "text" })), rows, pages: new Map() }];
  return { start: () => ({ done: true, results, finished: Promise.resolve() }) };
}

/** Trino's pages, which only name the next. The protocol itself is tested on the real server. */
async function trinoPages(rows) {
  const types = ["bigint", "integer", "varchar", "double", "boolean", "date", "timestamp", "varchar", "varchar"];
  const columns = NAMES.map((name, i) => ({
    name,
    type: types[i],
    typeSignature: { rawType: types[i], arguments: [] },
  }));
  const self = await standIn(({ method, path }) =>
    method === "POST" ? ["submit", () => pages[0]] : ["page", () => pages[path.slice(1)]]
  );
  const pages = [undefined, ...inChunks(rows, PAGE_ROWS)].map((data, i, { length }) => {
    const nextUri = i + 1 < length ? `${self.origin}/${i + 1}` : undefined;
    const page = {
      id: "q",
      nextUri,
      columns: data && columns,
      data,
      stats: { state: nextUri ? "RUNNING" : "FINISHED" },
    };
    return { status: 200, body: new TextEncoder().encode(JSON.stringify(page)) };
  });
  return Object.assign(self, { env: { SQL_ENGINE: "trino", SQL_DSN: self.origin, SQL_USER: "tester" } });
}

const APIS = {
  snowflake: { target: 2, start: (rows) => snowflakeStandIn(engineOf(rows)) },
  // A BigQuery page ends at 10 MB, which is about this many of these rows.
  bigquery: { target: 2, pageRows: 40_000, start: (rows) => bigqueryStandIn(engineOf(rows)) },
  databricks: { target: 2, start: (rows) => databricksStandIn(engineOf(rows)) },
  trino: { target: 1, start: trinoPages },
};

/** One entry an API. Times are the best of `runs`; `met` is whether both the ratio and the memory are within target. */
export async function benchApis({ rows: count = 1_000_000, runs = 3, names = Object.keys(APIS) } = {}) {
  const time = await obtain("time");
  const place = folder();
  const rows = Array.from({ length: count }, (_, i) => eventRow(i + 1));
  const baseline = [Deno.execPath(), "run", "-A", "--no-config", join(import.meta.dirname, "api_baseline.ts")];

  async function measure(command, env) {
    const found = { seconds: Infinity, peakMb: 0 };
    // The first run has the stand-in render its pages, and is not timed.
    for (let run = 0; run <= runs; run++) {
      await callTool(time, "time", ["-f", "%e %M", "-o", place.at("time"), ...command, place.at("rows.ndjson")], {
        env,
      });
      const [seconds, kilobytes] = place.read("time").split(" ").map(Number);
      if (run) found.seconds = Math.min(found.seconds, seconds);
      found.peakMb = Math.max(found.peakMb, Math.round(kilobytes * 1024 / 1e6));
    }
    return { ...found, digest: createHash("sha256").update(Deno.readFileSync(place.at("rows.ndjson"))).digest("hex") };
  }

  const results = [];
  for (const name of names) {
    const { target, start, pageRows = PAGE_ROWS } = APIS[name];
    const api = await start(rows);
    for (const server of [api, api.storage ?? api]) Object.assign(server, { pageRows, pageLatency: LATENCY_MS });
    const env = { ...api.env, ...UNLIMITED, SQL_STATEMENT: "SELECT * FROM events" };
    const plain = await measure(baseline, env);
    const { seconds, peakMb, digest } = await measure([...COMMAND, "rows", "--output"], env);
    assert.equal(digest, plain.digest, `${name}: sqlstep and the baseline wrote different files`);
    const ratio = +(plain.seconds / seconds).toFixed(2);
    const met = ratio >= target && peakMb <= MAX_PEAK_MB;
    results.push({
      name,
      seconds,
      baselineSeconds: plain.seconds,
      ratio,
      target,
      peakMb,
      baselinePeakMb: plain.peakMb,
      met,
    });
  }
  return results;
}

if (import.meta.main) {
  const results = await benchApis({ names: Deno.args.length ? Deno.args : undefined });
  console.table(results);
  Deno.exit(results.every(({ met }) => met) ? 0 : 1);
}
