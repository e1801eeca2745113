const decoder = new TextDecoder();

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * For stores whose JSON type admits more than JSON does. Bare NaN and infinities become our strings, trailing commas
 * go, and what is still not JSON becomes one string. The parse is only a check: numbers keep their digits.
 */
export function strictJson(cell: Uint8Array): string | Uint8Array {
  const text = decoder.decode(cell);
  if (isJson(text)) return cell;
  const mended = text.replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|(-?)\b(nan|inf(?:inity)?)\b|,(?=\s*[\]}])/gis,
    (all, sign, word) => {
      if (word) return /^n/i.test(word) ? '"NaN"' : `"${sign}Infinity"`;
      return all === "," ? "" : all;
    },
  );
  return isJson(mended) ? mended : JSON.stringify(text);
}
