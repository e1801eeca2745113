// What the build scripts share.
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** How Deno is to run the bundle. bin/sqlstep has the same list. */
export const RUNTIME_FLAGS = [
  // With anything less, Deno's SQLite refuses ATTACH and VACUUM.
  "--allow-all",
  // The bundle needs no settings, packages or network to start.
  "--no-config",
  "--no-lock",
  "--no-remote",
  "--no-npm",
  // V8 would double its nursery again and again in a long run, so that memory grew with the data, for no gain in speed.
  "--v8-flags=--max-semi-space-size=4",
];

/** Runs Deno in the project's root, and exits if it fails. */
export async function deno(...args: string[]): Promise<void> {
  const { code } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).spawn().status;
  if (code) Deno.exit(code);
}
