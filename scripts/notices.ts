// The notices of other people's code, taken from what a build really holds.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const NOTICES = "THIRD_PARTY_NOTICES.txt";

const LICENCE_FILE = /^(un)?licen[cs]e|^notice|^copying/i;
const RULE = "=".repeat(100);

interface Manifest {
  name?: string;
  version?: string;
  license?: string;
}

function manifestIn(folder: string): Manifest {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

/** The folder of the package that a file belongs to. A package may have nameless manifests inside it. */
export function packageOf(path: string): string {
  const folder = dirname(path);
  if (folder === path) throw new Error("Cannot write the notices: a bundled file belongs to no package");
  const { name, version } = manifestIn(folder);
  return name && version ? folder : packageOf(folder);
}

function section(title: string, ...paragraphs: string[]): string {
  return `${RULE}\n${title}\n${RULE}\n\n${paragraphs.map((text) => text.trim()).join("\n\n")}\n\n`;
}

/** A package's name, and the licence and notice files that it was published with. */
function packageNotice(folder: string, ...remarks: string[]): string {
  const { name, version, license } = manifestIn(folder);
  const files = readdirSync(folder).filter((file) => LICENCE_FILE.test(file)).sort();
  if (!files.length) throw new Error(`Cannot write the notices: "${name}" has no licence file`);
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
  return section(`${name} ${version} (${license})`, ...remarks, ...texts);
}

/** Rust leaves the paths of its sources in what it compiles, and they name each crate and its version. */
function cratesNotice(wasm: string): string {
  const paths = readFileSync(wasm, "latin1").matchAll(
    /(?:registry\/src\/[\w.-]+|rust\/deps)\/([\w-]+?)-(\d+\.\d[\w.+-]*)\//g,
  );
  const crates = new Set([...paths].map(([, name, version]) => `  ${name} ${version}`));
  if (!crates.size) throw new Error("Cannot write the notices: the WebAssembly names no crate");
  return section(
    "Rust crates in the WebAssembly of parquet-wasm",
    "It holds Apache Arrow and Apache Parquet, which are developed at The Apache Software Foundation, under the Apache\n" +
      "License 2.0 that is printed above. Each crate is under the licence that was published with its source;\n" +
      "parquet-wasm ships no copy of those.",
    `These are the crates that the WebAssembly names. It may hold others:\n\n${[...crates].sort().join("\n")}`,
  );
}

export function bundleNotices(packages: string[], wasm: string): string {
  const sections = [...new Set([...packages, packageOf(wasm)])].map((folder) => packageNotice(folder)).sort();
  return ["sqlstep holds code from the projects below, under their own licences.\n\n", ...sections, cratesNotice(wasm)]
    .join("");
}

/** For what holds Deno's runtime too. Its licence is in the `deno` package of the same version. */
export async function runtimeNotice(): Promise<string> {
  const specifier = `npm:deno@${Deno.version.deno}`;
  const args = ["info", "--json", "--quiet", "--no-config", "--no-lock", specifier];
  const { success, stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  if (!success) throw new Error(`Cannot write the notices: "${specifier}" was not to be had`);
  return packageNotice(
    JSON.parse(new TextDecoder().decode(stdout)).npmPackages[specifier.slice("npm:".length)].localPath,
    "The executables hold Deno's runtime, and with it V8, ICU, SQLite and many Rust crates. Their licences are with\n" +
      `their sources, which https://github.com/denoland/deno/blob/v${Deno.version.deno}/Cargo.lock names.`,
  );
}
