import { type Blame, blameSqlState, Failure } from "../../core/failure.ts";
import { connectionLost } from "../shared/socket.ts";
import type { DriverError } from "./driver.ts";

/** By error number, where the SQLSTATE is the catch-all HY000 or misleads. */
// deno-fmt-ignore
const BLAMES: [Blame, number[]][] = [
  ["data", [
    1261, 1262, 1263, 1264, 1265, 1292, 1300, 1364, 1366, 1367, 1369, 1411, 1526, 1644, 3140, 3141, 3819, 3854,
  ]],
  ["store", [
    3, 5, 1021, 1026, 1030, 1036, 1037, 1038, 1040, 1041, 1053, 1114, 1180, 1205, 1206, 1220, 1226, 1290, 1317, 1412,
    1684, 1792, 1836, 1927, 1969, 3024, 3572, 3948, 4031, 4166,
  ]],
  ["sql", [1052, 1136, 1222, 1241]],
];
/** The server is going away, or has ended this connection. */
const FATAL = [1053, 1152, 1153, 1927, 4031];

/** `sql` is what was sent, and `written` the text in which to place the error. */
export function toFailure(error: DriverError, sql: string, written: string): Failure {
  if (error instanceof Failure) return error;
  const { errno = 0, sqlState, message } = error;
  if (sqlState === undefined) return connectionLost(error.code === "PROTOCOL_CONNECTION_LOST" ? undefined : error);
  const exhausted = (errno === 1064 || errno === 1105) && saysExhausted(message);
  const blame = exhausted ? "store" : BLAMES.find(([, numbers]) => numbers.includes(errno))?.[0];
  return new Failure(blame ?? blameSqlState(sqlState), message, {
    code: String(errno),
    offset: carryOver(offsetOf(message, sql), sql, written),
    inDoubt: FATAL.includes(errno) || errno === 1180,
    neverStarted: isRefusedCall(errno, message, sql),
    needsNoTransaction: errno === 1568 || errno === 1179 || errno === 1694 || errno === 1679,
  });
}

/** StarRocks and Doris report most things as 1064 or 1105, with the cause in the text. The user's names are no cause. */
function saysExhausted(message: string): boolean {
  const words = message.replace(/(?<!\w)'[^']*'|`[^`]*`|"[^"]*"/g, "");
  return !/syntax|analyzing error|cannot be resolved|unknown (column|table|database)/i.test(words) &&
    /\b((query_|insert_)?timeout|timed out|memory|mem_limit_exceeded|backends?|cancel(l?ed)?)\b/i.test(words);
}

/** A procedure that is missing or is given the wrong arguments has run nothing, unless another has called it. */
function isRefusedCall(errno: number, message: string, sql: string): boolean {
  const named = (errno === 1305 || errno === 1318) && /PROCEDURE [^.]+\.(\w+)/.exec(message)?.[1];
  return !!named && new RegExp(`^\\s*CALL\\s+(\\S+\\.)?\`?${named}\\b`, "i").test(sql);
}

/** The server gives no position, only a quote: of the text from a syntax error on, or of an unknown name. */
function offsetOf(message: string, sql: string): number | undefined {
  const [, near, line] = /near '(.*)' at line (\d+)$/s.exec(message) ?? [];
  if (near === "") return sql.trimEnd().length;
  const name = /^(?:Unknown column '([^']+)'|Table '[^'.]*\.([^']+)' doesn't exist)/.exec(message);
  const quoted = near?.replace(/\.\.\.$/, "") ?? name?.[1] ?? name?.[2];
  if (!quoted) return undefined;
  const from = sql.split("\n", Number(line ?? 1) - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const found = near && sql.trimEnd().endsWith(near) ? sql.trimEnd().length - near.length : sql.indexOf(quoted, from);
  return found < 0 ? undefined : found;
}

/** The texts differ only in a mark at the start, or in literals. A place between those moves to the first of them. */
function carryOver(offset: number | undefined, sent: string, written: string): number | undefined {
  if (offset === undefined) return undefined;
  const rest = sent.slice(offset);
  if (written.endsWith(rest)) return written.length - rest.length;
  let same = 0;
  while (same < offset && sent[same] === written[same]) same++;
  return same;
}
