import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** The source files that gave code to a bundled file. */
export function sourcesOf(bundled: string): string[] {
  const { sources }: { sources: string[] } = JSON.parse(readFileSync(`${bundled}.map`, "utf8"));
  return sources.map((source) => resolve(dirname(bundled), decodeURI(source)));
}
