// Writes the bundle. It is split, so that a run loads only the command and transport that it uses.
import { fileURLToPath } from "node:url";
import { joinChunks } from "./chunks.ts";
import { deno, ROOT } from "./deno.ts";
import { bundleNotices, NOTICES, packageOf } from "./notices.ts";
import { sourcesOf } from "./source_maps.ts";

const dist = `${ROOT}dist`;
/** The bundler's own chunks, before they are joined. */
const split = `${dist}/split`;
const wasm = fileURLToPath(import.meta.resolve("parquet-wasm/esm/parquet_wasm_bg.wasm"));
const bundle = (...args: string[]) =>
  deno("bundle", "--quiet", "--frozen", "--platform=deno", "--minify", "--sourcemap=external", ...args);
const filesIn = (folder: string, ending: string) =>
  [...Deno.readDirSync(folder)].filter(({ name }) => name.endsWith(ending)).map(({ name }) => `${folder}/${name}`);

function patch(paths: string[], what: string, pattern: RegExp, replacement: string): void {
  let matched = false;
  for (const path of paths) {
    const code = Deno.readTextFileSync(path);
    const patched = code.replace(pattern, replacement);
    matched ||= patched !== code;
    Deno.writeTextFileSync(path, patched);
  }
  if (!matched) throw new Error(`Cannot patch the bundle: ${what} is not in it`);
}

await Deno.remove(dist, { recursive: true }).catch(() => {});
await bundle("--code-splitting", `--outdir=${split}`, "main.ts");
await bundle("--output=dist/sqlite_worker.js", "lib/stores/sqlite/worker.ts");
await bundle("--output=dist/parquet_worker.js", "lib/files/parquet/worker.ts");
// Under a name that ends in .wasm, `deno compile` could take it for a module.
await Deno.copyFile(wasm, `${dist}/parquet_wasm.bin`);
await Deno.copyFile(`${ROOT}bin/sqlstep`, `${dist}/sqlstep`);

const chunks = filesIn(split, ".js");
const bundled = [...chunks, ...filesIn(dist, ".js")];
const ours = packageOf(`${ROOT}main.ts`);
const packages = bundled.flatMap(sourcesOf).map(packageOf).filter((folder) => folder !== ours);
Deno.writeTextFileSync(`${dist}/${NOTICES}`, bundleNotices(packages, wasm));

// It would load Node's module system, 10 ms, into every run. All that is left to require is built in.
patch(
  bundled,
  "the bundler's shim for require()",
  /import\{createRequire as __deno_internal_createRequire\} from "node:module";/g,
  "const __deno_internal_createRequire=()=>(name)=>process.getBuiltinModule(name);",
);
await joinChunks(`${split}/main.js`, chunks, dist);
// Deno reads every import that it can see before it starts, even a lazy one.
patch(filesIn(dist, ".js"), "a lazy import", /\bimport\(('\.\/[\w-]+\.js')\)/g, "import(String($1))");

// The source maps were made only to learn what each file holds.
for (const path of [split, ...filesIn(dist, ".map")]) Deno.removeSync(path, { recursive: true });
