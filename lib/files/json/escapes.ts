// The escapes in JSON's strings.

const [BACKSLASH, LETTER_U] = [92, 117];

/** For the letter after a backslash, the byte that the two stand for. */
export const ESCAPED: Uint8Array = new Uint8Array(256);
for (const [letter, byte] of ['""', "\\\\", "//", "n\n", "r\r", "t\t", "b\b", "f\f"]) {
  ESCAPED[letter.charCodeAt(0)] = byte.charCodeAt(0);
}

/** The number that four hex digits spell, or -1. */
export function hexAt(bytes: Uint8Array, start: number): number {
  let code = 0;
  for (let at = start; at < start + 4; at++) {
    const digit = parseInt(String.fromCharCode(bytes[at]), 16);
    if (Number.isNaN(digit)) return -1;
    code = code << 4 | digit;
  }
  return code;
}

/**
 * Undoes the escapes of a string's content in place, and returns its new end, or -1 if one is broken. Half a surrogate
 * pair stays, as bytes that are not UTF-8.
 */
export function unescape(bytes: Uint8Array, start: number, end: number): number {
  let to = start;
  for (let at = start; at < end;) {
    if (bytes[at] !== BACKSLASH) {
      bytes[to++] = bytes[at++];
      continue;
    }
    const letter = bytes[at + 1];
    at += 2;
    if (letter !== LETTER_U) {
      if (!ESCAPED[letter]) return -1;
      bytes[to++] = ESCAPED[letter];
      continue;
    }
    let code = hexAt(bytes, at);
    at += 4;
    if (code < 0 || at > end) return -1;
    if (code >> 10 === 0x36 && at + 6 <= end && bytes[at] === BACKSLASH && bytes[at + 1] === LETTER_U) {
      const low = hexAt(bytes, at + 2);
      if (low >> 10 === 0x37) {
        code = 0x10000 + (code - 0xd800 << 10) + low - 0xdc00;
        at += 6;
      }
    }
    to = writeUtf8(code, bytes, to);
  }
  return to;
}

function writeUtf8(code: number, bytes: Uint8Array, at: number): number {
  const more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  bytes[at++] = more ? 0xff80 >> more & 0xff | code >> 6 * more : code;
  for (let shift = 6 * more - 6; shift >= 0; shift -= 6) bytes[at++] = 0x80 | code >> shift & 0x3f;
  return at;
}
