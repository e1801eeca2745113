import {
  type Ask,
  type Catalog,
  type ListedColumn,
  type ListedTable,
  listedTable,
  type TableName,
} from "../../core/catalog.ts";
import { asFailure } from "../../core/failure.ts";
import { mysql } from "./dialect.ts";

const LISTS_GENERATED_KEY = "show_gipk_in_create_table_and_information_schema";
export const NO_SUCH_TABLE = "1146";
export const ACCESS_DENIED = "1142";

/** A table that a writer has yet to give its name. The first part names the writer's lock. */
export const SCRATCH_TABLE = /^(sqlstep_new_[0-9a-f]{32})_\d+$/;

/** The sessions that have been asked already. */
const listingAll = new WeakSet<Ask>();

/** A server can be set to leave the primary key that it generates, my_row_id, out of its lists. */
async function listGeneratedKeys(ask: Ask): Promise<void> {
  if (listingAll.has(ask)) return;
  const [[, lists] = []] = await ask(`SHOW VARIABLES LIKE '${LISTS_GENERATED_KEY}'`);
  if (lists === "OFF") await ask(`SET SESSION ${LISTS_GENERATED_KEY} = ON`);
  listingAll.add(ask);
}

export async function tables(schema: string[], ask: Ask): Promise<ListedTable[]> {
  const rows = await ask(`SHOW FULL TABLES${schema.length ? ` FROM ${schema.map(mysql.name).join(".")}` : ""}`);
  return rows.filter(([name, type]) => !/VIEW|SEQUENCE|TEMPORARY/.test(type!) && !SCRATCH_TABLE.test(name!))
    .map(([name]) => listedTable(schema, name!, mysql));
}

export async function columns({ parts, call }: TableName, ask: Ask): Promise<ListedColumn[]> {
  if (call) return [];
  const rows = await ask(`SHOW COLUMNS FROM ${parts.join(".")}`);
  return rows.map(([name, declared, nullable, , fallback, extra]) => {
    const generated = /(VIRTUAL|STORED) GENERATED|PERSISTENT|ROW (START|END)/.test(extra ?? "");
    const identity = /auto_increment/i.test(extra ?? "");
    return {
      name: name!,
      declared: declared!,
      stored: !extra?.includes("VIRTUAL"),
      generated,
      notNull: /^(NO|false)$/i.test(nullable!),
      identity,
      hasDefault: !generated && (identity || fallback !== null),
    };
  });
}

export const catalog: Catalog = {
  hidesColumns: true,
  enforcesKeys: true,
  tables,

  // The server lists only tables on which the user has some right. It admits that a table does not exist only to a
  // user who may read the whole database.
  async withholdsTables(schema, ask) {
    const { relation } = listedTable(schema, `sqlstep_${crypto.randomUUID()}`, mysql);
    try {
      await ask(`SELECT 1 FROM ${relation}`);
      return false;
    } catch (error) {
      const { code } = asFailure(error).details;
      if (code !== NO_SUCH_TABLE && code !== ACCESS_DENIED) throw error;
      return code === ACCESS_DENIED;
    }
  },

  async columns(table, ask) {
    await listGeneratedKeys(ask);
    return await columns(table, ask);
  },

  async primaryKey({ parts, call }, ask) {
    if (call) return [];
    await listGeneratedKeys(ask);
    const rows = await ask(`SHOW KEYS FROM ${parts.join(".")} WHERE Key_name = 'PRIMARY'`);
    return rows.map(([, , , , column]) => column!);
  },
};
