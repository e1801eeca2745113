// What a writer must know of a table.
import type { Ask, ListedTable, TableName } from "../../core/catalog.ts";
import { cannotWrite } from "../../core/destination.ts";
import { catalog } from "./catalog.ts";
import { mysql } from "./dialect.ts";

function unquoted(part: string): string {
  return part.startsWith("`") ? part.slice(1, -1).replaceAll("``", "`") : part;
}

/** `schema` is SQL that gives the name of its database. */
export function placeOf({ parts }: TableName): { schema: string; name: string } {
  const [name, schema] = parts.map(unquoted).reverse();
  return { schema: schema === undefined ? "DATABASE()" : mysql.text(schema), name };
}

/** Another table of the same database. */
export function beside({ parts }: TableName, name: string): ListedTable {
  const own = [...parts.slice(0, -1), mysql.name(name)];
  return { name, parts: own, relation: own.join(".") };
}

export interface TableFacts {
  /** These two as the catalogue spells them. */
  schema: string;
  name: string;
  /** A view has none. */
  engine: string | null;
  transactions: boolean;
  temporary?: boolean;
}

/** Undefined if there is no such table or view. */
export async function factsOf(table: TableName, ask: Ask): Promise<TableFacts | undefined> {
  const { schema, name } = placeOf(table);
  const [row] = await ask(
    `SELECT table_schema, table_name, t.engine, transactions
     FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
     WHERE table_schema = ${schema} AND table_name = ${mysql.text(name)}`,
  );
  return row && { schema: row[0]!, name: row[1]!, engine: row[2], transactions: row[3] === "YES" };
}

/**
 * Undefined unless the table is temporary, which the catalogue does not say. It has no foreign keys, and so no schema
 * here. A failure ends its session, which undoes any write, whatever its engine.
 */
export async function temporaryFactsOf({ name, relation }: ListedTable, ask: Ask): Promise<TableFacts | undefined> {
  const [[, ddl]] = await ask(`SHOW CREATE TABLE ${relation}`);
  return ddl?.startsWith("CREATE TEMPORARY")
    ? { schema: "", name, engine: "any", transactions: true, temporary: true }
    : undefined;
}

/** The catalogue shows no key that starts at a table on which the user has no right. */
export async function checkSeesReferrers(table: ListedTable, ask: Ask): Promise<void> {
  if (!await catalog.withholdsTables!(table.parts.slice(0, -1).map(unquoted), ask)) return;
  throw cannotWrite(table, "a table that this user cannot see may refer to its rows. Grant SELECT on the database");
}

export async function hasOtherUniqueKey({ relation }: ListedTable, ask: Ask): Promise<boolean> {
  return (await ask(`SHOW KEYS FROM ${relation} WHERE Key_name <> 'PRIMARY' AND Non_unique = 0`)).length > 0;
}
