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
  return (await keysTouching(schemas, ask)).map((key) => ({
    name: key[0][0]!,
    child: endOf(key.map((row) => row.slice(1, 4))),
    parent: endOf(key.map((row) => row.slice(4, 7))),
  })).filter(({ child, parent }) => child.index !== undefined || parent.index !== undefined);
}

/**
 * Each key as a row for each of its columns. MariaDB's catalogue leaves out a table that another client's DDL holds, so
 * it is read again until every table has been seen once.
 */
async function keysTouching(schemas: string, ask: Ask): Promise<TextRow[][]> {
  const keys = new Map<string, TextRow[]>();
  let unseen: Set<string> | undefined;
  do {
    for (const relation of unseen ?? []) await awaitDefinition(relation, ask);
    const rows = await ask(
      `SELECT constraint_name, table_schema, table_name, column_name,
         referenced_table_schema, referenced_table_name, referenced_column_name
       FROM information_schema.key_column_usage
       WHERE referenced_table_name IS NOT NULL AND (table_schema IN (${schemas}) OR referenced_table_schema IN (${schemas}))
       ORDER BY ordinal_position`,
    );
    for (const [name, key] of Map.groupBy(rows, (row) => JSON.stringify(row.slice(0, 3)))) keys.set(name, key);
    const skipped = await skippedTables(ask);
    unseen = unseen?.intersection(skipped) ?? skipped;
  } while (unseen.size);
  return [...keys.values()];
}

/** Those that the latest statement left out. In every language, its warnings name them as 'database'.'table'. */
async function skippedTables(ask: Ask): Promise<Set<string>> {
  const warnings = (await ask("SHOW WARNINGS")).filter(([, code]) => code === TABLE_SKIPPED);
  return new Set(
    warnings.map(([, , message]) => /'(.*?)'\.'(.*)'/s.exec(message!)!.slice(1).map(mysql.name).join(".")),
  );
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
