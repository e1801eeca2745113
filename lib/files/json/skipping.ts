// Passing over JSON by its quotes and brackets alone, with no check of its grammar. Each function returns where it
// stopped, or MORE if the bytes end first.

export const MORE = -1;

export function skipSpace(bytes: Uint8Array, at: number, end = bytes.length): number {
  while (at < end && bytes[at] <= 32) at++;
  return at;
}

/** Whether the string that was last passed over has a backslash. */
export let hadEscape = false;

/** From an opening quote to just past the closing one. */
export function skipString(bytes: Uint8Array, at: number, end = bytes.length): number {
  hadEscape = false;
  for (at++; at < end; at++) {
    const byte = bytes[at];
    if (byte === 34) return at + 1;
    if (byte !== 92) continue;
    hadEscape = true;
    at++;
  }
  return MORE;
}

/** From a value's first byte to just past its last. A number or a word ends only where something follows it. */
export function skipValue(bytes: Uint8Array, at: number, end = bytes.length): number {
  for (let depth = 0; at < end;) {
    const byte = bytes[at];
    if (byte === 34) {
      at = skipString(bytes, at, end);
      if (at === MORE || depth === 0) return at;
    } else if ((byte | 32) === 123) {
      depth++;
      at++;
    } else if ((byte | 32) === 125) {
      if (depth === 0) return at;
      at++;
      if (--depth === 0) return at;
    } else if (depth === 0 && (byte === 44 || byte <= 32)) return at;
    else at++;
  }
  return MORE;
}
