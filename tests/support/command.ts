// Running the built command as a user would.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { RUNTIME_FLAGS } from "../../scripts/deno.ts";
import { ROOT } from "../servers/tools.ts";
import { reportAt } from "./reports.ts";

const binary = Deno.env.get("SQLSTEP_BIN");
export const COMMAND = binary ? [binary] : [Deno.execPath(), "run", ...RUNTIME_FLAGS, join(ROOT, "dist/sqlstep.js")];
const INHERITED = Object.fromEntries(
  ["PATH", "HOME", "DENO_DIR"].map((name) => [name, Deno.env.get(name)]).filter(([, value]) => value),
);

const scratch = Deno.makeTempDirSync({ prefix: "sqlstep-test-" });
addEventListener("unload", () => Deno.removeSync(scratch, { recursive: true }));

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const unique = (prefix) => `${prefix}_${crypto.randomUUID().slice(0, 8)}`;

/** A fresh folder, holding the given files. */
export function folder(files = {}) {
  const path = Deno.makeTempDirSync({ dir: scratch });
  const self = {
    path,
    at: (name) => join(path, name),
    read: (name) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(self.at(name))),
    has: (name) => existsSync(self.at(name)),
    list: () => readdirSync(path, { recursive: true }).sort(),
    write(name, content) {
      Deno.mkdirSync(join(self.at(name), ".."), { recursive: true });
      Deno.writeFileSync(self.at(name), typeof content === "string" ? new TextEncoder().encode(content) : content);
      return self.at(name);
    },
  };
  for (const [name, content] of Object.entries(files)) self.write(name, content);
  return self;
}

/** Starts sqlstep with only the given variables. `result` is its exit code, output and time; `logged` waits for a line. */
export function start(env = {}, args = [], { cwd = scratch, input, wrapper = [], inherit = true, ms = 120_000 } = {}) {
  const [program, ...rest] = [...wrapper, ...COMMAND, ...args];
  const given = Object.entries(env).filter(([, value]) => value !== undefined).map((
    [name, value],
  ) => [name, `${value}`]);
  const started = performance.now();
  const child = new Deno.Command(program, {
    args: rest,
    cwd,
    clearEnv: true,
    env: { ...inherit && INHERITED, ...Object.fromEntries(given) },
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const feeding = input === undefined ? null : new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const kill = (signal) => {
    try {
      child.kill(signal);
    } catch {
      // It has already ended.
    }
  };
  const watchdog = setTimeout(() => kill("SIGKILL"), ms);
  const heard = { stdout: "", stderr: "" };
  const listening = Object.keys(heard).map(async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) heard[name] += text;
  });
  const result = Promise.all([child.status, feeding, ...listening]).then(([{ code }]) => {
    clearTimeout(watchdog);
    return { code, ...heard, ms: performance.now() - started };
  });
  const logged = (pattern) => until(() => pattern.test(heard.stderr), `the log says ${pattern}`);
  return { pid: child.pid, kill, result, logged };
}

export const sqlstep = (env, args, options) => start(env, args, options).result;

/** Asserts the exit code, and that standard error matches. */
export function ends(result, code, pattern) {
  assert.equal(result.code, code, `exit ${result.code}, not ${code}:\n${result.stderr.slice(-3000)}`);
  if (pattern) assert.match(result.stderr, pattern);
  return result;
}

export async function until(check, what, ms = 15_000) {
  for (const deadline = Date.now() + ms; !await check(); await sleep(50)) {
    assert.ok(Date.now() < deadline, `Timed out waiting until ${what}`);
  }
}

/** A store's variables, with one method for each mode. Each result has the run's `report` and `folder`. */
export function client(base, adjust = (result) => result) {
  const launch = (mode, sql, extra = {}, files = {}) => {
    const place = folder(files);
    const report = `${place.path}.json`;
    const env = {
      ...base,
      SQL_MODE: mode,
      SQL_STATEMENT: sql,
      SQL_REPORT: report,
      DAGRON_ARTIFACTS: place.path,
      ...extra,
    };
    const run = start(env, [], { cwd: place.path });
    const name = extra.SQL_OUTPUT ?? extra.SQL_OUTPUT_NAME ?? "result.ndjson";
    const result = run.result.then((result) => ({
      ...result,
      folder: place,
      file: place.has(name) ? place.read(name) : undefined,
      report: reportAt(report),
    })).then(adjust);
    return { ...run, result, folder: place };
  };
  const mode = (name) => (sql, extra, files) => launch(name, sql, extra, files).result;
  const self = {
    env: base,
    launch,
    exec: mode("exec"),
    script: mode("script"),
    scalar: mode("scalar"),
    rows: mode("rows"),
    /** These three assert success. */
    value: async (sql, extra) => ends(await self.scalar(sql, extra), 0).stdout.slice(0, -1),
    ndjson: async (sql, extra) => ends(await self.rows(sql, extra), 0).file,
    csv: async (sql, extra) => ends(await self.rows(sql, { SQL_OUTPUT: "out.csv", ...extra }), 0).file,
    must: async (sql, extra, files) => ends(await self.script(sql, extra, files), 0),
    with: (extra) => client({ ...base, ...extra }, adjust),
  };
  return self;
}

export const UNLIMITED = { SQL_MAX_ROWS: "unlimited", SQL_MAX_BYTES: "unlimited" };
