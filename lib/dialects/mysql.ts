import { Scanner, type Syntax } from "../sql/scanner.ts";
import { decodeUtf8 } from "../sql/source.ts";
import { ANSI, anyOf, type Dialect, quoted, TRANSACTION_CONTROL } from "./dialect.ts";

const syntax: Syntax = {
  strings: `'"`,
  names: "`",
  backslash: `'"`,
  lineComment: /--(?=\s|$)|#/y,
  // No server has version 999999: mariadb-dump uses it to talk to the client.
  executableComment: /\/\*M?!(?!999999)\d*/y,
  hasBody: /^(CREATE|ALTER) ((?!TABLE |VIEW )\S+ )*?(FUNCTION|PROCEDURE|TRIGGER|EVENT)\b|^BEGIN$|^BEGIN NOT ATOMIC/,
  nestedBodies: true,
  clientCommand: /(source|system|tee|notee|pager|nopager|connect|quit|exit|prompt|charset|warnings|nowarning)\b/iy,
  delimiterCommand: true,
};

const hex = (value: string) => new TextEncoder().encode(value).toHex();

/** A dump writes BLOBs as raw bytes between quotes. Those strings become hex literals, and the rest must be UTF-8. */
function decodeDump(bytes: Uint8Array): string {
  try {
    return decodeUtf8(bytes);
  } catch (error) {
    // One character a byte, so offsets carry over.
    const scanner = new Scanner(new TextDecoder("latin1").decode(bytes), syntax);
    if (!/^-- (MySQL|MariaDB) dump |_binary '/m.test(scanner.text)) throw error;
    const lenient = new TextDecoder();
    let text = "";
    let copied = 0;
    for (let token; (token = scanner.next()) !== "end";) {
      if (token !== "string") continue;
      const content = bytes.subarray(scanner.start + 1, scanner.end - 1);
      if (!lenient.decode(content).includes("\ufffd")) continue;
      text += `${decodeUtf8(bytes.subarray(copied, scanner.start))}X'${unescaped(content).toHex()}'`;
      copied = scanner.end;
    }
    return text + decodeUtf8(bytes.subarray(copied));
  }
}

/** `\0`, `\b`, `\n`, `\r`, `\t` and `\Z`. */
const ESCAPES: Record<number, number> = { 48: 0, 98: 8, 110: 10, 114: 13, 116: 9, 90: 26 };

function unescaped(content: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(content.length);
  let length = 0;
  for (let i = 0; i < content.length; i++) {
    const byte = content[i];
    if (byte === 92) bytes[length++] = ESCAPES[content[++i]] ?? content[i];
    else bytes[length++] = byte === 39 ? content[++i] : byte;
  }
  return bytes.subarray(0, length);
}

/** Outside the years that it knows, CONVERT_TZ changes nothing, so the offset comes from a leap year within them. */
function inSessionZone(value: string): string {
  const convert = (time: string) => `CONVERT_TZ(TIMESTAMP '${time}', '+00:00', @@session.time_zone)`;
  const year = parseInt(value);
  if (year > 1970 && year < 2038) return convert(value);
  const like = (year < 2038 ? 1972 : 2036) + value.slice(4);
  return `(TIMESTAMP '${value}' + INTERVAL TIMESTAMPDIFF(SECOND, TIMESTAMP '${like}', ${convert(like)}) SECOND)`;
}

export const mysql: Dialect = {
  ...ANSI,
  syntax,
  // What a backslash means depends on sql_mode, so text with one goes as hex.
  text: (value) => value.includes("\\") ? `_utf8mb4 X'${hex(value)}'` : quoted(value, "'"),
  timestamp: (value, zoned) => zoned ? inSessionZone(value) : `TIMESTAMP '${value}'`,
  name: (identifier) => quoted(identifier, "`"),
  decode: decodeDump,
  ownTransaction: anyOf(TRANSACTION_CONTROL, /^XA\b/, /^SET\b.* AUTOCOMMIT (: )?=/),
  commitsImplicitly:
    /^((CREATE|DROP)(?!( OR REPLACE)? TEMPORARY)|ALTER|RENAME|TRUNCATE|GRANT|REVOKE|LOCK|UNLOCK|ANALYZE|OPTIMIZE|REPAIR|CHECK|FLUSH|INSTALL|UNINSTALL|SET PASSWORD|BEGIN(?! NOT)|START TRANSACTION)\b/,
  commitsInside: ({ head }) => /^(CALL|EXECUTE|BEGIN NOT ATOMIC)\b/.test(head),
};

/** StarRocks and Doris: no character-set introducers, no stored routines, and DATETIME has no zone. */
export const starrocks: Dialect = {
  ...ANSI,
  syntax: { ...syntax, hasBody: undefined },
  text: (value) => value.includes("\\") ? `unhex('${hex(value)}')` : quoted(value, "'"),
  timestamp: (value, zoned) =>
    zoned ? `convert_tz(CAST('${value}' AS DATETIME), '+00:00', @@time_zone)` : `CAST('${value}' AS DATETIME)`,
  name: mysql.name,
};

export const doris: Dialect = {
  ...starrocks,
  timestamp: (value, zoned) => starrocks.timestamp(value, zoned)!.replace("DATETIME", "DATETIME(6)"),
};
