// Finding the rows in a reply's JSON, and parsing what is around them.
import { parseExactly } from "../../../core/exact_json.ts";
import { Failure } from "../../../core/failure.ts";
import { MORE, skipSpace, skipString, skipValue } from "../../../files/json/skipping.ts";

const decoder = new TextDecoder();

/** It is in doubt, as a reply that breaks off is: something between us and the store may have answered. */
export function malformed(why: string): Failure {
  return new Failure("store", `Cannot read the store's reply: ${why}`, { inDoubt: true });
}

/** The `[` of the array that these keys lead to. MORE also if there is none. */
export function findArray(bytes: Uint8Array, keys: string[]): number {
  let at = skipSpace(bytes, 0);
  for (const wanted of keys) {
    if (bytes[at] !== 123) return MORE;
    for (;;) {
      const key = skipSpace(bytes, at + 1);
      if (bytes[key] !== 34 || (at = skipString(bytes, key)) === MORE) return MORE;
      const found = decoder.decode(bytes.subarray(key + 1, at - 1)) === wanted;
      at = skipSpace(bytes, skipSpace(bytes, at) + 1);
      if (found) break;
      if ((at = skipValue(bytes, at)) === MORE || bytes[at = skipSpace(bytes, at)] !== 44) return MORE;
    }
  }
  return bytes[at] === 91 ? at : MORE;
}

/** Parses what stands around an array of rows, which is left empty. */
export function parseEnvelope(...pieces: Uint8Array[]): unknown {
  try {
    return JSON.parse(pieces.map((piece) => decoder.decode(piece)).join("[]"));
  } catch {
    throw malformed("it is not whole JSON");
  }
}

/** Numbers keep their digits. */
export function parseCell(bytes: Uint8Array): unknown {
  try {
    return parseExactly(decoder.decode(bytes));
  } catch {
    throw malformed("a value is not JSON");
  }
}
