import { checkFileTarget, onDisk, Staging, statOf } from "./staging.ts";
import { checkReplacesNone } from "./targets.ts";
import { writeAll } from "./write_all.ts";

const STREAMS = new Map([["/dev/stdout", Deno.stdout], ["/dev/stderr", Deno.stderr]]);

function isStream(target: string): boolean {
  const info = statOf(target);
  return STREAMS.has(target) || !!info && !info.isFile && !info.isDirectory;
}

/** Writes a report whole or not at all. A device or pipe is written directly. */
export function writeReport(target: string, text: string, taken: Iterable<string>): void {
  if (isStream(target)) {
    return onDisk(target, () => {
      using opened = STREAMS.has(target) ? undefined : Deno.openSync(target, { append: true });
      writeAll(opened ?? STREAMS.get(target)!, text);
    });
  }
  checkReplacesNone([target], taken);
  const staging = new Staging();
  try {
    onDisk(target, () => Deno.writeTextFileSync(staging.pathFor(target), text));
    staging.sync();
    staging.publish();
  } finally {
    staging.discard();
  }
}

/** Fails now if `writeReport` is bound to fail later. */
export function checkReportTarget(target: string | undefined, taken: Iterable<string>): void {
  if (!target || isStream(target)) return;
  checkFileTarget(target);
  checkReplacesNone([target], taken);
  const staging = new Staging();
  staging.prepare(target);
  staging.discard();
}
