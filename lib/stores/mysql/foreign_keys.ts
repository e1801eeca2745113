// The foreign keys that a write may break.
import type { Ask } from "../../core/catalog.ts";
import type { ForeignKey, KeyEnd } from "../../core/destination.ts";
import { asFailure } from "../../core/failure.ts";
import type { TextRow } from "../../core/sink.ts";
import { pause } from "../../core/waiting.ts";
import { ACCESS_DENIED, NO_SUCH_TABLE } from "./catalog.ts";
import { mysql } from "./dialect.ts";
import type { TableFacts } from "./table_facts.ts";

const TABLE_SKIPPED = "1684";
const NO_SUCH_DATABASE = "1049";
const ASK_AGAIN_MS = 200;

/** The keys that start or end at these tables. A new table has no facts, and no keys. */
export async function foreignKeysOf(tables: (TableFacts | undefined)[], ask: Ask): Promise<ForeignKey[]> {
  const schemas = [...new Set(tables.flatMap((table) => table ? mysql.text(table.schema) : []))].join(", ");
  if (!schemas) return [];
  const endOf = (columns: TextRow[]): KeyEnd => {
    const [[schema, name]] = columns;
    const index = tables.findIndex((table) => table?.schema === schema && table.name === name);
    return {
      relation: `${mysql.name(schema!)}.${mysql.name(name!)}`,
      index: index < 0 ? undefined : index,
      columns: columns.map(([, , column]) => column!),
    };
  };
  const rows = await keyColumnsTouching(schemas, ask);
  return [...Map.groupBy(rows, (row) => JSON.stringify(row.slice(0, 3))).values()].map((key) => ({
    name: key[0][0]!,
    child: endOf(key.map((row) => row.slice(1, 4))),
    parent: endOf(key.map((row) => row.slice(4, 7))),
  })).filter(({ child, parent }) => child.index !== undefined || parent.index !== undefined);
}

/** A row for each column of a key. MariaDB's catalogue leaves out a table that another client's DDL holds. */
async function keyColumnsTouching(schemas: string, ask: Ask): Promise<TextRow[]> {
  for (;;) {
    const rows = await ask(
      `SELECT constraint_name, table_schema, table_name, column_name,
         referenced_table_schema, referenced_table_name, referenced_column_name
       FROM information_schema.key_column_usage
       WHERE referenced_table_name IS NOT NULL AND (table_schema IN (${schemas}) OR referenced_table_schema IN (${schemas}))
       ORDER BY ordinal_position`,
    );
    const [, , warning] = (await ask("SHOW WARNINGS")).find(([, code]) => code === TABLE_SKIPPED) ?? [];
    if (!warning) return rows;
    // In every language, it names the table as 'database'.'table'.
    await awaitDefinition(/'(.*?)'\.'(.*)'/s.exec(warning)!.slice(1).map(mysql.name).join("."), ask);
  }
}

/** Unlike the catalogue, SHOW CREATE waits for the DDL to end. The table may be gone by then, or closed to this user. */
async function awaitDefinition(relation: string, ask: Ask): Promise<void> {
  try {
    await ask(`SHOW CREATE TABLE ${relation}`);
  } catch (error) {
    if (![NO_SUCH_TABLE, NO_SUCH_DATABASE, ACCESS_DENIED].includes(asFailure(error).details.code ?? "")) throw error;
    await pause(ASK_AGAIN_MS);
  }
}
