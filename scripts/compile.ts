// `deno task compile [amd64] [arm64]`: Linux executables in out/, from the bundle that the tests run.
import { deno, ROOT, RUNTIME_FLAGS } from "./deno.ts";
import { NOTICES, runtimeNotice } from "./notices.ts";

const TARGETS: Record<string, string> = { amd64: "x86_64-unknown-linux-gnu", arm64: "aarch64-unknown-linux-gnu" };

for (const architecture of Deno.args.length ? Deno.args : Object.keys(TARGETS)) {
  if (!TARGETS[architecture]) throw new Error(`Unknown architecture "${architecture}": use amd64 or arm64`);
  await deno(
    "compile",
    ...RUNTIME_FLAGS,
    "--quiet",
    "--no-check",
    // The cache would be /tmp/deno-compile-NAME.cache, where any user could put code for the next run to execute.
    "--no-code-cache",
    // The workers, the WebAssembly and the lazily loaded chunks, which no import names in a way that Deno can see.
    "--include=dist",
    `--target=${TARGETS[architecture]}`,
    `--output=out/sqlstep-linux-${architecture}`,
    "dist/sqlstep.js",
  );
}

const notices = Deno.readTextFileSync(`${ROOT}dist/${NOTICES}`) + await runtimeNotice();
Deno.writeTextFileSync(`${ROOT}out/sqlstep-${NOTICES}`, notices);
Deno.copyFileSync(`${ROOT}LICENSE`, `${ROOT}out/sqlstep-LICENSE.txt`);
