// JSON's grammar, checked on the bytes, which is faster than decoding and parsing them.
import { ESCAPED, hexAt } from "./escapes.ts";

const encoder = new TextEncoder();
const WORDS = ["true", "false", "null"].map((word) => encoder.encode(word));
const QUOTE = 34;
const COMMA = 44;
const COLON = 58;
const END_OBJECT = 125;
/** For each byte, whether it is a string's content and nothing more. */
const IS_PLAIN = Uint8Array.from({ length: 256 }, (_, byte) => Number(byte >= 32 && byte !== QUOTE && byte !== 92));

// Each takes where to start and returns where it stopped, which is beyond `end` if it failed.

function afterSpace(bytes: Uint8Array, at: number, end: number): number {
  for (; at < end; at++) {
    const byte = bytes[at];
    if (byte > 32 || byte !== 32 && byte !== 10 && byte !== 13 && byte !== 9) break;
  }
  return at;
}

function afterDigits(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] - 48 >>> 0 < 10) at++;
  return at > start ? at : end + 1;
}

/** `at` is past the opening quote. */
export function afterString(bytes: Uint8Array, at: number, end: number): number {
  const isPlain = IS_PLAIN;
  while (at < end) {
    const byte = bytes[at++];
    if (isPlain[byte] === 1) continue;
    if (byte === QUOTE) return at;
    at = byte === 92 ? afterEscape(bytes, at, end) : end;
  }
  return end + 1;
}

function afterEscape(bytes: Uint8Array, at: number, end: number): number {
  if (bytes[at] !== 117) return ESCAPED[bytes[at]] ? at + 1 : end + 1;
  return hexAt(bytes, at + 1) < 0 ? end + 1 : at + 5;
}

function afterWord(bytes: Uint8Array, at: number, end: number): number {
  const word = WORDS[bytes[at] === 116 ? 0 : bytes[at] === 102 ? 1 : 2];
  for (let i = 0; i < word.length; i++) if (bytes[at++] !== word[i]) return end + 1;
  return at;
}

function afterNumber(bytes: Uint8Array, at: number, end: number): number {
  if (bytes[at] === 45) at++;
  at = bytes[at] === 48 ? at + 1 : afterDigits(bytes, at, end);
  if (at < end && bytes[at] === 46) at = afterDigits(bytes, at + 1, end);
  if (at >= end || (bytes[at] | 32) !== 101) return at;
  return afterDigits(bytes, bytes[at + 1] === 43 || bytes[at + 1] === 45 ? at + 2 : at + 1, end);
}

/** The brackets that would close the containers around the innermost. Reused, as each value would pay for its own. */
const outerClosers: number[] = [];

/** `at` is at the opening bracket. */
function afterContainer(bytes: Uint8Array, at: number, end: number): number {
  let depth = 0;
  let closer = -1;
  let wantsKey = false;
  for (; at < end; at = afterSpace(bytes, at, end)) {
    const first = bytes[at];
    if (wantsKey && first !== QUOTE) break;
    if (first === 91 || first === 123) {
      outerClosers[depth++] = closer;
      // A closing bracket's code is two above its opening one's.
      closer = first + 2;
      at = afterSpace(bytes, at + 1, end);
      if (bytes[at] !== closer) {
        wantsKey = closer === END_OBJECT;
        continue;
      }
    } else at = afterSpace(bytes, afterScalar(bytes, at, end), end);

    for (; !wantsKey && at < end && bytes[at] === closer; at = afterSpace(bytes, at + 1, end)) {
      closer = outerClosers[--depth];
      if (depth === 0) return at + 1;
    }
    if (bytes[at++] !== (wantsKey ? COLON : COMMA)) break;
    wantsKey = !wantsKey && closer === END_OBJECT;
  }
  return end + 1;
}

function afterScalar(bytes: Uint8Array, at: number, end: number): number {
  const first = bytes[at];
  if (first === QUOTE) return afterString(bytes, at + 1, end);
  return first > 57 ? afterWord(bytes, at, end) : afterNumber(bytes, at, end);
}

/** `at` is at the value's first byte. */
export function afterJson(bytes: Uint8Array, at: number, end: number): number {
  return bytes[at] === 91 || bytes[at] === 123 ? afterContainer(bytes, at, end) : afterScalar(bytes, at, end);
}

export function isJson(bytes: Uint8Array, start = 0, end = bytes.length): boolean {
  return afterSpace(bytes, afterJson(bytes, afterSpace(bytes, start, end), end), end) === end;
}
