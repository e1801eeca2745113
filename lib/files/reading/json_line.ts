// The tokens of a line of NDJSON. The bytes end in a line end, at which every loop here stops.
import { isUtf8 } from "node:buffer";
import { unescape } from "../json/escapes.ts";
import { afterJson, afterString } from "../json/grammar.ts";
import { Misfit } from "../values/misfit.ts";

const [LF, CR, QUOTE, BACKSLASH] = [10, 13, 34, 92];

export function notJson(): Misfit {
  return new Misfit("is not one JSON object");
}

export function afterSpaces(bytes: Uint8Array, at: number): number {
  while (bytes[at] === 32 || bytes[at] === 9) at++;
  return at;
}

/** Where the latest string's content ends. */
export let contentEnd = 0;

/** Undoes, in place, the escapes of the string whose quote is at `start`. Returns where the string ends. */
export function takeString(bytes: Uint8Array, start: number): number {
  let at = start + 1;
  let byte = bytes[at];
  while (byte !== QUOTE && byte !== BACKSLASH && byte >= 32) byte = bytes[++at];
  contentEnd = at;
  if (byte === QUOTE) return at + 1;
  const end = afterString(bytes, at, bytes.length);
  if (end > bytes.length) throw notJson();
  contentEnd = unescape(bytes, at, end - 1);
  if (!isUtf8(bytes.subarray(at, contentEnd))) throw new Misfit("has half of a character's \\u pair");
  return end;
}

/** Checks the value that starts here, leaves it as it is, and returns where it ends. */
export function afterValue(bytes: Uint8Array, start: number): number {
  const end = afterJson(bytes, start, bytes.length);
  if (end > bytes.length) throw notJson();
  // JSON itself lets an array or an object go on in the next line.
  if ((bytes[start] | 32) === 123) {
    for (let at = start; at < end; at++) if (bytes[at] === LF || bytes[at] === CR) throw notJson();
  }
  return end;
}
