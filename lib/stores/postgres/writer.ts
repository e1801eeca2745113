import type { ListedTable } from "../../core/catalog.ts";
import {
  cannotWrite,
  type ForeignKey,
  hasRows,
  type KeyEnd,
  type Merge,
  nameOf,
  sameKey,
  stagedName,
  type TableOrder,
  type WriteLink,
  type WriteMode,
  type WrittenColumn,
} from "../../core/destination.ts";
import type { ByteSink, Encoder } from "../../core/encoder.ts";
import { Failure } from "../../core/failure.ts";
import { hastenCollection, release } from "../../core/memory.ts";
import type { TextRow } from "../../core/sink.ts";
import { ownStatement } from "../../core/statement.ts";
import { LineEncoder } from "../../files/lines.ts";
import { TabFormat } from "../../files/tab_lines.ts";
import { SqlWriter } from "../shared/sql_writer.ts";
import { BinaryCopyFormat, withTrailer } from "./binary_copy.ts";
import { oidOf } from "./catalog.ts";
import { postgres } from "./dialect.ts";

const columnsOf = (table: string, numbers: string) =>
  `ARRAY(SELECT attname::text FROM unnest(${numbers}) WITH ORDINALITY n (attnum, place)
     JOIN pg_catalog.pg_attribute a ON attrelid = ${table} AND a.attnum = n.attnum ORDER BY place)`;

/** More than the driver's stream lets wait, so it has copied such a piece before it asks for the next. */
const NEVER_QUEUED = 1 << 17;

async function* releasing(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) {
    // TLS makes a copy of its own.
    hastenCollection(piece.length);
    yield piece;
    if (piece.length >= NEVER_QUEUED) release(piece);
  }
}

export class PostgresWriter extends SqlWriter {
  readonly concurrentDdl = { missingTableCode: "42P01" };
  /** The tables that this transaction has made. */
  readonly #made = new Set<string>();
  #ownsTransaction = false;

  constructor(link: WriteLink) {
    super(link, postgres);
  }

  /** `replace` locks its tables instead, as it must also remove what others have only just written. */
  async begin(write: WriteMode | undefined): Promise<void> {
    this.#ownsTransaction = true;
    const level = write === "replace" ? "READ COMMITTED" : "REPEATABLE READ";
    await this.link.run(`SET TRANSACTION ISOLATION LEVEL ${level}`);
    // Rows that a policy would hide are then an error.
    await this.link.run("SET LOCAL row_security = off");
  }

  override async prepare(order: TableOrder): Promise<ListedTable> {
    const table = await super.prepare(order);
    // Somebody else's transaction has no snapshot by which the server would notice that others changed our rows.
    const needsLock = order.write === "replace" || order.write === "upsert" && !this.#ownsTransaction;
    if (order.create) this.#made.add(nameOf(table));
    else if (needsLock) await this.link.run(`LOCK TABLE ${table.relation} IN EXCLUSIVE MODE`);
    return table;
  }

  /**
   * A key of a partition or an heir counts for the table whose rows those are. A partition that is written by itself has
   * its own copy of each of its table's keys.
   */
  async foreignKeys(tables: ListedTable[]): Promise<ForeignKey[]> {
    const written = tables.map((table, i) => `(${oidOf(table)}::oid, ${i}, ${!table.relation.startsWith("ONLY ")}, 0)`);
    const indexOf = (table: string) => `(SELECT place FROM written WHERE id = ${table} ORDER BY depth LIMIT 1)`;
    const entersHere = (end: string) =>
      `k.${end} IN (SELECT id FROM written) AND whole.${end} NOT IN (SELECT id FROM written)`;
    const rows = await this.link.ask(
      `WITH RECURSIVE written (id, place, with_heirs, depth) AS (
         VALUES ${written.join(", ")}
         UNION SELECT inhrelid, place, true, depth + 1 FROM pg_catalog.pg_inherits JOIN written ON inhparent = id AND with_heirs)
       SELECT COALESCE(whole.conname, k.conname),
         k.conrelid::regclass::text, ${indexOf("k.conrelid")}, ${columnsOf("k.conrelid", "k.conkey")},
         k.confrelid::regclass::text, ${indexOf("k.confrelid")}, ${columnsOf("k.confrelid", "k.confkey")}
       FROM pg_catalog.pg_constraint k LEFT JOIN pg_catalog.pg_constraint whole ON whole.oid = k.conparentid
       WHERE k.contype = 'f' AND CASE WHEN whole.oid IS NULL
         THEN EXISTS (SELECT FROM written WHERE id IN (k.conrelid, k.confrelid))
         ELSE ${entersHere("conrelid")} OR ${entersHere("confrelid")} END`,
    );
    const end = ([relation, index, columns]: TextRow): KeyEnd => ({
      relation: relation!,
      index: index === null ? undefined : Number(index),
      columns: JSON.parse(columns!),
    });
    return rows.map((row) => ({ name: row[0]!, child: end(row.slice(1, 4)), parent: end(row.slice(4, 7)) }));
  }

  encoder(columns: WrittenColumn[], sink: ByteSink): Encoder {
    const format = columns[0].ownBinary
      ? new BinaryCopyFormat(columns)
      : new TabFormat(columns, ({ type }) => type.kind === "binary");
    return new LineEncoder(format, columns.length, sink);
  }

  async load(name: string, columns: WrittenColumn[], pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const [{ ownBinary }] = columns;
    // Frozen rows spare every later reader, the proof first, from marking each page.
    const options = `${ownBinary ? "FORMAT binary" : "ENCODING 'UTF8'"}${this.#made.has(name) ? ", FREEZE" : ""}`;
    const sql = `COPY ${name} (${this.columnList(columns)}) FROM STDIN (${options})`;
    await this.link.run({ ...ownStatement(sql), loads: true }, releasing(ownBinary ? withTrailer(pieces) : pieces));
  }

  refusedRow({ message }: Failure): number | undefined {
    return Number(/^(?:Context: )?COPY .*?, line (\d+)/m.exec(message)?.[1]) || undefined;
  }

  async indexStage({ stage }: Merge): Promise<void> {
    await this.link.run(`ANALYZE ${stage}`);
  }

  override async merge(merges: Merge[]): Promise<void> {
    const assignable = [];
    for (const merge of merges) assignable.push(merge.key.length ? await this.#keyedByIdentityToo(merge) : merge);
    await super.merge(assignable);
  }

  /** Behind a pooler the session outlives us, so a staging table goes with the transaction. */
  protected override temporaryTable(name: string): string {
    return `${name} ON COMMIT DROP`;
  }

  /** In somebody else's transaction, a deferred constraint may wait for their later statements. */
  async settle(): Promise<void> {
    if (this.#ownsTransaction) await this.link.run("SET CONSTRAINTS ALL IMMEDIATE");
  }

  async advanceSequences(table: ListedTable, columns: string[]): Promise<void> {
    for (const column of columns) {
      // The sequence that the column owns, or that its default names.
      const [[sequence, ascends] = []] = await this.link.ask(
        `SELECT seqrelid::regclass::text, seqincrement > 0 FROM pg_catalog.pg_sequence WHERE seqrelid IN (
           SELECT pg_catalog.pg_get_serial_sequence(${postgres.text(nameOf(table))}, ${postgres.text(column)})::regclass
           UNION SELECT refobjid FROM pg_catalog.pg_attrdef d
           JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
           JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_attrdef'::regclass AND objid = d.oid
           WHERE adrelid = ${oidOf(table)} AND attname = ${postgres.text(column)})`,
      );
      if (!sequence) continue;
      const [furthest, beyond] = ascends === "true" ? ["max", ">"] : ["min", "<"];
      // Nothing that a user relies on changes if it is moved and the copy then fails.
      const sql = `SELECT setval(${postgres.text(sequence)}, taken) FROM ${sequence},
        (SELECT ${furthest}(${postgres.name(column)})::int8 FROM ${table.relation}) t (taken)
        WHERE taken ${beyond} last_value OR taken = last_value AND NOT is_called`;
      await this.link.run({ ...ownStatement(sql), scratch: true });
    }
  }

  protected async checkWritable({ table }: TableOrder): Promise<void> {
    const name = postgres.text(table.name);
    const [[isCut, longest, kind]] = await this.link.ask(
      `SELECT ${name}::text::name::text <> ${name}, current_setting('max_identifier_length'),
         (SELECT relkind::text FROM pg_catalog.pg_class WHERE oid = ${oidOf(table)})`,
    );
    // Cut short, it could be another table's.
    if (isCut === "true") throw cannotWrite(table, `a table's name has at most ${longest} bytes`);
    if (kind && !/[rp]/.test(kind)) throw cannotWrite(table, "it is a view, or otherwise no base table");
  }

  protected override insertInto(name: string, columns: string): string {
    return `${super.insertInto(name, columns)} OVERRIDING SYSTEM VALUE`;
  }

  protected override async runTogether(statements: string[]): Promise<void> {
    const last = statements.at(-1)!;
    const earlier = statements.slice(0, -1).map((sql, i) => `sqlstep_write_${i} AS (${sql}\n)`);
    await this.link.run({ ...ownStatement(last), text: earlier.length ? `WITH ${earlier.join(", ")} ${last}` : last });
  }

  /** No UPDATE may set a column that is GENERATED ALWAYS AS IDENTITY, even to what it is. A key is never set. */
  async #keyedByIdentityToo(merge: Merge): Promise<Merge> {
    const { table, stage, columns, key, where } = merge;
    const always = await this.link.ask(
      `SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = ${oidOf(table)} AND attidentity = 'a'`,
    );
    const fixed = always.map(([name]) => name!).filter((name) => columns.includes(name) && !key.includes(name));
    for (const name of fixed) {
      const differs = `${postgres.name(name)} IS DISTINCT FROM ${stagedName(columns.indexOf(name))}`;
      if (await hasRows(this.link, `${table.relation}, ${stage}`, sameKey(merge, postgres), where, differs)) {
        throw cannotWrite(
          table,
          `an incoming row would change "${name}", which is GENERATED ALWAYS AS IDENTITY`,
          "data",
        );
      }
    }
    return { ...merge, key: [...key, ...fixed] };
  }
}
