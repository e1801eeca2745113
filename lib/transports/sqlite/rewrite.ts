// node:sqlite's iterate() swallows errors, and its rows cut text at NUL. A user function has neither fault, so each
// statement is rewritten to hand its rows to one.
import { sqlite } from "../../dialects/sqlite.ts";
import { Scanner } from "../../sql/scanner.ts";

/** Under SQLite's limit of 1000 arguments. */
const CELLS_A_CALL = 500;

/** `sqlstep_cells` returns 1 if some text may not be UTF-8; only then is the same row read again, as bytes. */
function handOver(names: string[]): string {
  const calls = [];
  for (let i = 0; i < names.length; i += CELLS_A_CALL) {
    const cells = names.slice(i, i + CELLS_A_CALL);
    const asBytes = cells.map((name) => `CAST(${name} AS BLOB)`);
    calls.push(`CASE WHEN sqlstep_cells(${cells.join(",")}) THEN sqlstep_bytes(${asBytes.join(",")}) END`);
  }
  return `coalesce(${calls.join(",")}, NULL)`;
}

/** The OFFSET stops SQLite from merging the two queries, which would work out each cell twice. */
function over(query: string, width: number): string {
  const names = Array.from({ length: width }, (_, i) => `c${i}`);
  return `WITH sqlstep_rows(${names.join(",")}) AS (${query}\n) ` +
    `SELECT count(${handOver(names)}) FROM (SELECT * FROM sqlstep_rows LIMIT -1 OFFSET 0)`;
}

/** Undefined for a statement that fits in no subquery: PRAGMA and EXPLAIN, whose results are small. */
export function streaming(sql: string, head: string, columns: string[]): string | undefined {
  if (/^(PRAGMA|EXPLAIN)\b/.test(head)) return undefined;
  const returning = /\breturning\b/i.test(sql) ? returningList(sql) : undefined;
  if (!returning) return over(sql, columns.length);
  // A subquery has no `*` of the changed table, so spell its columns out.
  const { start, items } = returning;
  const stars = items.filter((item) => item === "*").length;
  const perStar = (columns.length - items.length + stars) / stars;
  let at = 0;
  const spelled = items.map((item) =>
    item === "*" ? columns.slice(at, at += perStar).map(sqlite.name).join(",") : (at++, item)
  );
  return `${sql.slice(0, start)} (${over(`SELECT ${spelled.join("\n,")}`, columns.length)})`;
}

function returningList(sql: string): { start: number; items: string[] } | undefined {
  const scanner = new Scanner(sql, sqlite.syntax);
  let start = 0;
  let depth = 0;
  const items: string[][] = [[]];
  for (let end = 0; scanner.nextSignificant() !== "end"; end = scanner.end) {
    const { value } = scanner;
    depth += value === "(" ? 1 : value === ")" ? -1 : 0;
    if (!start) start = depth === 0 && value.toUpperCase() === "RETURNING" ? scanner.end : 0;
    else if (depth === 0 && value === ",") items.push([]);
    else items.at(-1)!.push(scanner.start > end ? ` ${value}` : value);
  }
  return start ? { start, items: items.map((tokens) => tokens.join("").trim()) } : undefined;
}
