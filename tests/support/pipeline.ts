import { folder, start } from "./command.ts";
import { parseReport } from "./reports.ts";
import { DUCKDB } from "./stores.ts";

/** Starts `sqlstep run` on this text, in a fresh folder that also holds `files`. */
export function launchPipeline(text, { env = {}, args = [], files = {}, wrapper } = {}) {
  const place = folder({ "p.sql": text, ...files });
  const run = start({ SQL_DUCKDB: DUCKDB, ...env }, ["run", "p.sql", ...args], { cwd: place.path, wrapper });
  const result = run.result.then((result) => ({
    ...result,
    folder: place,
    report: result.stdout && parseReport(result.stdout),
  }));
  return { ...run, result, folder: place };
}

export const pipeline = (text, options) => launchPipeline(text, options).result;
export const params = (values) => Object.entries(values).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
