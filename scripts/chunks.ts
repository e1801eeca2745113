// Deno's bundler makes a chunk for each set of lazy imports that share some code, so a run would load some seventy
// files, at a price for each. This joins those that are loaded together anyway.
import { type GetModuleInfo, rollup } from "rollup";
import { ROOT } from "./deno.ts";
import { sourcesOf } from "./source_maps.ts";

/** In the order in which a run needs them. Each takes what its source files import, and an earlier one has not. */
const STAGES: Record<string, string[]> = {
  start: ["main.ts"],
  settings: ["lib/commands/index.ts", "lib/cli/arguments.ts", "lib/cli/reader.ts"],
  running: ["lib/commands/step/command.ts"],
};

function stagesByChunk(chunks: string[], infoOf: GetModuleInfo): Map<string, string> {
  const stages = new Map<string, string>();
  const take = (chunk: string, stage: string) => {
    if (stages.has(chunk) || !chunks.includes(chunk)) return;
    stages.set(chunk, stage);
    for (const imported of infoOf(chunk)!.importedIds) take(imported, stage);
  };
  for (const [stage, sources] of Object.entries(STAGES)) {
    for (const source of sources) {
      const holder = chunks.find((chunk) => sourcesOf(chunk).includes(ROOT + source));
      if (!holder) throw new Error(`Cannot join the bundle's chunks: ${source} is not in it`);
      // The entry stays apart: it waits at its top level for lazy imports, which must not wait for it in turn.
      const { isEntry, importedIds } = infoOf(holder)!;
      for (const chunk of isEntry ? importedIds : [holder]) take(chunk, stage);
    }
  }
  return stages;
}

/** Writes sqlstep.js and its chunks into `folder`. */
export async function joinChunks(entry: string, chunks: string[], folder: string): Promise<void> {
  await using bundle = await rollup({
    input: { sqlstep: entry },
    external: /^node:/,
    preserveEntrySignatures: false,
    treeshake: false,
  });
  let stages: Map<string, string> | undefined;
  await bundle.write({
    dir: folder,
    compact: true,
    hoistTransitiveImports: false,
    manualChunks: (chunk, { getModuleInfo }) => (stages ??= stagesByChunk(chunks, getModuleInfo)).get(chunk),
  });
}
