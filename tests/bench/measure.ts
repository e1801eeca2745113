import { COMMAND, folder } from "../support/command.ts";
import { watchMemory } from "../support/memory.ts";

export const scratch = folder();

/** A command to time. Its standard output goes to the file `out`. */
export const job = (argv, { env = {}, out = "/dev/null", input = "/dev/null", code = 0 } = {}) => ({
  argv,
  env,
  out,
  input,
  code,
});
export const ours = (store, args, options = {}) =>
  job([...COMMAND, ...args], { ...options, env: { ...store.env, LOG_LEVEL: "error", ...options.env } });

async function once(jobs) {
  const started = performance.now();
  const results = await Promise.all(
    [jobs].flat().map(async ({ argv, env, out, input, code }) => {
      const args = ["-c", 'i=$1; shift; exec "$@" <"$i" >"$0"', out, input, ...argv];
      const child = new Deno.Command("/bin/sh", { args, env, cwd: scratch.path, stdout: "null", stderr: "piped" })
        .spawn();
      const peak = watchMemory(child.pid, 20);
      const result = await child.output();
      if (result.code !== code) {
        throw new Error(`${argv.join(" ").slice(0, 300)}\n${new TextDecoder().decode(result.stderr)}`);
      }
      return peak();
    }),
  );
  return { ms: performance.now() - started, mb: results[0] };
}

/**
 * Runs the contenders in turn, `runs` times after one warm-up, and gives each one's median time and highest peak.
 * A contender that is a list runs its jobs at once. `reset` runs, untimed, before each.
 */
export async function race(contenders, { runs = 3, reset } = {}) {
  const samples = contenders.map(() => []);
  for (let run = 0; run <= runs; run++) {
    for (const [i, contender] of contenders.entries()) {
      await reset?.(i);
      samples[i].push(await once(contender));
    }
  }
  return samples.map(([, ...timed]) => ({
    ms: timed.map(({ ms }) => ms).sort((a, b) => a - b)[timed.length >> 1],
    mb: Math.max(...timed.map(({ mb }) => mb)),
  }));
}

const time = (ms) => ms === undefined ? "" : ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`;

export function printHeader() {
  console.log("| Work | sqlstep | Baseline | Ratio | Target | Store alone | Peak MB |\n|---|--:|--:|--:|---|--:|--:|");
}

export const atLeast = (ratio) => ({ text: `${ratio}x`, met: (ms, baseline) => baseline / ms >= ratio });
export const within = (factor) => ({ text: `${factor}x its time`, met: (ms, baseline) => ms <= baseline * factor });
export const plus = (extra) => ({ text: `+${extra} ms`, met: (ms, baseline) => ms <= baseline + extra });
export const under = (limit) => ({ text: time(limit), met: (ms) => ms <= limit });

export function printRow(name, { ms, mb }, baseline, target, alone) {
  const verdict = target ? `${target.text}${target.met(ms, baseline?.ms) ? "" : " **missed**"}` : "";
  const cells = [
    name,
    time(ms),
    time(baseline?.ms),
    baseline ? `${(baseline.ms / ms).toFixed(2)}x` : "",
    verdict,
    time(alone?.ms),
    ms > 200 ? mb : "",
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
