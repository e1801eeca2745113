import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, ROOT } from "../servers/tools.ts";
import { checkout } from "./checkout.ts";

const task = (cwd, name, env) => call(Deno.execPath(), ["task", name], { cwd, env });
const read = (...path) => readFileSync(join(...path), "utf8");

Deno.test("the notices have each bundled package with its licence, and none that only the tests use", () => {
  const notices = read(ROOT, "dist/THIRD_PARTY_NOTICES.txt");
  const locked = Object.keys(JSON.parse(read(ROOT, "deno.lock")).npm).map((id) => /^(.+?)@([^_]+)/.exec(id));
  const listed = locked.filter(([, name, version]) => notices.includes(`\n${name} ${version} (`)).map((id) => id[1]);
  // Through mysql2, and in a worker.
  for (const name of ["mysql2", "postgres", "iconv-lite", "safer-buffer", "@uwdata/flechette", "parquet-wasm"]) {
    assert.ok(listed.includes(name), name);
  }
  for (const name of ["ajv", "fast-check", "rollup", "yaml"]) assert.ok(!listed.includes(name), name);
  const licence = readFileSync(
    new URL("../LICENSE_MIT", import.meta.resolve("parquet-wasm/esm/parquet_wasm_bg.wasm")),
    "utf8",
  );
  assert.ok(notices.includes(licence.trim()));
  assert.match(notices, /^ {2}parquet \d+\.\d+\.\d+$/m);
});

Deno.test("compile embeds every chunk, worker and WebAssembly, and turns the code cache off", async () => {
  const source = await checkout();
  // Deno stands in for the runtime that compile would download. The result does not run, but holds all that it embeds.
  await task(source, "compile", { DENORT_BIN: Deno.execPath() });
  const dist = join(source, "dist");
  const files = readdirSync(dist);
  const code = files.filter((name) => name.endsWith(".js")).map((name) => read(dist, name)).join("\n");
  const named = [...code.matchAll(/"\.\/(\w+_worker\.js|\w+\.bin)"/g)].map(([, name]) => name);
  assert.ok(named.length >= 3 && files.length > 20);
  for (const name of named) assert.ok(files.includes(name), name);
  for (const architecture of ["amd64", "arm64"]) {
    const executable = readFileSync(join(source, `out/sqlstep-linux-${architecture}`));
    const embedded = executable.subarray(executable.lastIndexOf('{"argv":'));
    for (const name of files) assert.ok(embedded.includes(readFileSync(join(dist, name))), name);
    assert.ok(embedded.includes('"code_cache_key":null'));
    assert.ok(embedded.includes('"--max-semi-space-size=4"]'));
  }
  assert.match(read(source, "out/sqlstep-THIRD_PARTY_NOTICES.txt"), /^mysql2 [^]*^deno [^]*the Deno authors/m);
  assert.equal(read(source, "out/sqlstep-LICENSE.txt"), read(ROOT, "LICENSE"));
});

Deno.test("the demo runs", async () => {
  const shown = await task(await checkout(), "demo");
  assert.match(
    shown,
    /9007199254740993[^]*\(exit 10\)[^]*3 row\(s\), proved equal[^]*copy.db +payments.parquet +shop.db/,
  );
});
