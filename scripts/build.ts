// Writes the bundle. It is split, so that a run loads only the command and transport that it uses.
const root = new URL("..", import.meta.url).pathname;

async function bundle(...args: string[]): Promise<void> {
  const command = ["bundle", "--quiet", "--frozen", "--platform=deno", "--minify", ...args];
  const { success } = await new Deno.Command(Deno.execPath(), { args: command, cwd: root }).spawn().status;
  if (!success) Deno.exit(1);
}

await Deno.remove(`${root}dist`, { recursive: true }).catch(() => {});
await bundle("--code-splitting", "--outdir=dist", "main.ts");
await bundle("--output=dist/sqlite_worker.js", "lib/transports/sqlite/worker.ts");
await Deno.rename(`${root}dist/main.js`, `${root}dist/sqlstep.js`);

// The bundler's shim for require() loads Node's whole module system, 10 ms, into every run. What is left to require
// after bundling is built in, and only the MySQL driver asks for it.
const EAGER_REQUIRE = 'import{createRequire as __deno_internal_createRequire} from "node:module";';
const LAZY_REQUIRE = "const __deno_internal_createRequire=()=>(name)=>process.getBuiltinModule(name);";
for (const { name } of Deno.readDirSync(`${root}dist`)) {
  const path = `${root}dist/${name}`;
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace(EAGER_REQUIRE, LAZY_REQUIRE));
}
