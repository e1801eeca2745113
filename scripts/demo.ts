// A tour on embedded SQLite. It needs no server, and writes only under out/.
import { ROOT } from "./deno.ts";

async function show(title: string, expected: number, args: string[], file?: string): Promise<void> {
  const typed = args.map((argument) => argument.includes(" ") ? `"${argument}"` : argument);
  console.log(`\n# ${title}\n$ sqlstep ${typed.join(" ")}`);
  const command = ["run", "-A", "dist/sqlstep.js", ...args];
  const { code } = await new Deno.Command(Deno.execPath(), { args: command, cwd: ROOT, env: { SQL_DSN: dsn } }).spawn()
    .status;
  console.log(`(exit ${code})`);
  if (code !== expected) Deno.exit(1);
  if (file) console.log(`$ cat ${file}\n${Deno.readTextFileSync(ROOT + file).trimEnd()}`);
}

const dsn = "sqlite:out/shop.db";
Deno.mkdirSync(`${ROOT}out`, { recursive: true });
console.log(`$ export SQL_DSN=${dsn}`);
await show("A script, in one transaction", 0, ["script", "--statement-file", "examples/shop.sql"]);
await show("A check: one value on standard output", 0, [
  "scalar",
  "--param",
  "day=2026-01-02",
  "SELECT count(*) FROM orders WHERE day = @{day}",
]);
await show(
  "An export: every digit kept",
  0,
  ["rows", "--output", "out/orders.ndjson", "SELECT * FROM orders"],
  "out/orders.ndjson",
);
await show("Over budget: refused, never truncated", 10, [
  "rows",
  "--max-rows",
  "2",
  "--output",
  "out/orders.ndjson",
  "SELECT * FROM orders",
]);
await show(
  "A pipeline with assertions",
  0,
  ["run", "examples/daily_revenue.sql", "--param", "target=out/revenue.csv"],
  "out/revenue.csv",
);
