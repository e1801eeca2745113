// The package's command, in each state that an install can leave it in.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { RUNTIME_FLAGS } from "../../scripts/deno.ts";
import { call, ROOT } from "../servers/tools.ts";
import { ends, folder } from "../support/command.ts";

const READLINK = (await call("sh", ["-c", "command -v readlink"])).trim();

/** An installed package that has only these parts. PATH is its `path` folder. */
function installed({ built = true, denoAt = "node_modules/sqlstep/node_modules/@deno/linux/deno" } = {}) {
  const place = folder();
  const link = (target, name) => {
    Deno.mkdirSync(join(place.at(name), ".."), { recursive: true });
    Deno.symlinkSync(target, place.at(name));
  };
  cpSync(join(ROOT, "bin"), place.at("node_modules/sqlstep/bin"), { recursive: true });
  link("../sqlstep/bin/sqlstep", "node_modules/.bin/sqlstep");
  link(READLINK, "path/readlink");
  if (built) link(join(ROOT, "dist"), "node_modules/sqlstep/dist");
  if (denoAt) link(Deno.execPath(), denoAt);
  const run = async (env = {}) => {
    const { code, stdout, stderr } = await new Deno.Command(place.at("node_modules/.bin/sqlstep"), {
      args: ["scalar", "--dsn", "sqlite::memory:", "SELECT 6 * 7"],
      cwd: place.path,
      clearEnv: true,
      env: { PATH: place.at("path"), ...env },
    }).output();
    return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
  };
  return { place, run };
}

const ANSWERED = { code: 0, stdout: "42\n", stderr: "" };

Deno.test("the command finds Deno beneath the package, beside it or on PATH", async () => {
  for (const denoAt of [undefined, "node_modules/@deno/linux/deno", "path/deno"]) {
    assert.deepEqual(await installed({ denoAt }).run(), ANSWERED);
  }
});

Deno.test("the command says why it has no Deno, or was not built", async () => {
  const { place, run } = installed({ denoAt: null });
  ends(await run(), 30, /Deno was not installed.*--omit=optional.*glibc.*--include=optional/);
  Deno.chmodSync(place.write("path/deno", "#!/bin/sh\necho 'deno 2.1.4 (stable)'\n"), 0o755);
  ends(await run(), 30, /The Deno on PATH is too old/);
  ends(await installed({ built: false }).run(), 30, /not been built.*--ignore-scripts/);
});

Deno.test("the command keeps a code cache only in a home of the user's own", async () => {
  const { place, run } = installed();
  const caches = () => place.list().filter((name) => /code_cache_v\d+$/.test(name)).map((name) => name.split("/")[0]);
  Deno.mkdirSync(place.at("shared"));
  await call("chmod", ["1777", place.at("shared")]);
  Deno.mkdirSync(place.at("own"));
  const [own, shared] = [place.at("own"), place.at("shared")];
  for (const env of [{ HOME: "" }, { HOME: "own" }, { HOME: shared }, { HOME: own, XDG_CACHE_HOME: shared }]) {
    assert.deepEqual(await run(env), ANSWERED);
    assert.deepEqual(caches(), []);
  }
  assert.deepEqual(await run({ HOME: own }), ANSWERED);
  assert.deepEqual(caches(), ["own"]);
});

Deno.test("the command gives Deno the flags that the tests and the executable do", () => {
  const flags = RUNTIME_FLAGS.join(" ");
  assert.ok(Deno.readTextFileSync(join(ROOT, "bin/sqlstep")).includes(` run ${flags} "`));
});
