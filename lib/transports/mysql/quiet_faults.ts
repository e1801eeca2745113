// Faults that the server mentions in a warning or a row, and then calls the statement a success.
import { Failure } from "../../failure.ts";
import type { TextRow } from "../../output/text_rows.ts";
import type { Statement } from "../../sql/statement.ts";

/** A value was cut short or replaced by NULL: by GROUP_CONCAT, by the packet size, by a limit. */
const TRUNCATIONS = ["1260", "1301", "1931", "4186"];
/** Deprecated syntax, and a statement that is unsafe for the binary log. */
const HARMLESS = ["1287", "1592", "1681"];

/** `warnings` are the first of `total`: the server keeps only so many. */
export function checkNothingLost(
  { loads, text }: Statement,
  warnings: TextRow[],
  total: number,
  inDoubt: boolean,
): void {
  // LOCAL turns every bad row into a warning, as IGNORE does, and goes on. A rounded value is a mere note.
  const strict = loads && !/\bIGNORE\s+INTO\s+TABLE\b/i.test(text);
  const loss = warnings.find(([, code]) => TRUNCATIONS.includes(code!) || strict && !HARMLESS.includes(code!));
  if (!loss && !(strict && total > warnings.length)) return;
  const [, code = "1265", message = "it does not list why"] = loss ?? [];
  const more = total > 1 ? ` (${total} warnings in all)` : "";
  throw new Failure("data", `Refused: the store changed or dropped data: ${message}${more}`, { code: code!, inDoubt });
}

export function isMaintenance({ head }: Statement): boolean {
  return /^(ANALYZE|OPTIMIZE|CHECK|REPAIR)( NO_WRITE_TO_BINLOG| LOCAL)? TABLES?\b/.test(head);
}

export function checkMaintenance(rows: TextRow[]): void {
  const [table, operation, , message] = rows.find(([, , level]) => level?.toLowerCase() === "error") ?? [];
  if (!message) return;
  const blame = /doesn't exist|is not (of type )?'?BASE TABLE/.test(message) ? "sql" : "store";
  throw new Failure(blame, `Cannot ${operation} ${table}: ${message}`, { code: "HY000" });
}
