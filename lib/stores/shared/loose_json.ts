import { isJson } from "../../files/json/grammar.ts";

/**
 * For stores whose JSON type admits more than JSON does. Bare NaN and infinities become our strings, trailing commas
 * go, and what is still not JSON becomes one string. Numbers keep their digits.
 */
export function strictJson(cell: Uint8Array): string | Uint8Array {
  if (isJson(cell)) return cell;
  const text = new TextDecoder().decode(cell);
  const mended = text.replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|(-?)\b(nan|inf(?:inity)?)\b|,(?=\s*[\]}])/gis,
    (all, sign, word) => {
      if (word) return /^n/i.test(word) ? '"NaN"' : `"${sign}Infinity"`;
      return all === "," ? "" : all;
    },
  );
  return isJson(new TextEncoder().encode(mended)) ? mended : JSON.stringify(text);
}
