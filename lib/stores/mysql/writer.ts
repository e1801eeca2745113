import type { ListedTable } from "../../core/catalog.ts";
import {
  cannotWrite,
  type ForeignKey,
  type Merge,
  nameOf,
  stagedName,
  type TableOrder,
  type WriteLink,
  type WrittenColumn,
} from "../../core/destination.ts";
import type { ByteSink, Encoder } from "../../core/encoder.ts";
import { asFailure, type Failure } from "../../core/failure.ts";
import { ownStatement, type Statement } from "../../core/statement.ts";
import { nextTurn } from "../../core/waiting.ts";
import { LineEncoder } from "../../files/lines.ts";
import { TabFormat } from "../../files/tab_lines.ts";
import { SqlWriter } from "../shared/sql_writer.ts";
import { columns as columnsOf, NO_SUCH_TABLE } from "./catalog.ts";
import { mysql } from "./dialect.ts";
import { foreignKeysOf } from "./foreign_keys.ts";
import { filePackets, type Insert, insertStatements, loadStatement } from "./row_input.ts";
import { randomName, scratch, ScratchTables } from "./scratch_tables.ts";
import { exactMode, type Settings, withSettings } from "./session_settings.ts";
import {
  beside,
  checkSeesReferrers,
  factsOf,
  hasOtherUniqueKey,
  type TableFacts,
  temporaryFactsOf,
} from "./table_facts.ts";

const ALL_ROWS = "9223372036854775807";
const TABLE_NAME = /^[^\0\u{10000}-\u{10ffff}]{1,64}(?<! )$/u;
const YEAR_SECS = "31536000";
/** InnoDB checks a key at each row, which no cycle survives, and would cascade. */
const WRITING: Settings = { foreign_key_checks: "0", sql_safe_updates: "0" };
const WRITING_VALUES: Settings = { ...WRITING, sql_mode: exactMode };
/** The server, or the client, has LOAD DATA LOCAL turned off. */
const NO_LOCAL_FILES = ["1148", "3948", "4166"];

export class MysqlWriter extends SqlWriter {
  readonly ignoresForeignKeys = true;
  readonly concurrentDdl = { missingTableCode: NO_SUCH_TABLE };
  readonly latestRows = " LOCK IN SHARE MODE";
  readonly #scratch: ScratchTables;
  /** The prepared tables that were there before. */
  readonly #existing = new Map<ListedTable, TableFacts>();
  /** Without `begin`, the transaction is somebody else's, and only a new table's DDL may end it. */
  #ownsTransaction = false;
  #loadsFiles = true;

  constructor(link: WriteLink) {
    super(link, mysql);
    this.#scratch = new ScratchTables(link);
  }

  get hasScratch(): boolean {
    return this.#scratch.mayExist;
  }

  async begin(): Promise<void> {
    this.#ownsTransaction = true;
    await this.link.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }

  /** No session of a dry run has a temporary table. */
  override rehearse(orders: TableOrder[]): Promise<void> {
    this.#ownsTransaction = true;
    return super.rehearse(orders);
  }

  override async prepare(order: TableOrder): Promise<ListedTable> {
    const { table, create, write } = order;
    const facts = await this.checkWritable(order);
    if (create || this.#ownsTransaction) await this.#scratch.sweepBeside(table);
    if (create) return await this.#scratch.create(table, create);

    this.#existing.set(table, facts!);
    if (this.#ownsTransaction && (write === "replace" || write === "upsert")) await this.#awaitTurn(facts!, write);
    return table;
  }

  /** MySQL shows its catalogue as of the snapshot. But while a table is open, no key that ends at it can change. */
  async foreignKeys(tables: ListedTable[]): Promise<ForeignKey[]> {
    for (const { relation } of this.#existing.keys()) await this.link.ask(`SELECT 1 FROM ${relation} LIMIT 0`);
    return await foreignKeysOf(tables.map((table) => this.#existing.get(table)), this.link.ask);
  }

  override async remove(rows: { table: ListedTable; where?: string }[]): Promise<void> {
    for (const { table } of rows) await checkSeesReferrers(table, this.link.ask);
    await withSettings(this.link, WRITING, () => super.remove(rows));
  }

  /** In the table's own database, as the session may have none. */
  override async stage(table: ListedTable, columns: string[]): Promise<string> {
    const { relation } = beside(table, randomName("sqlstep_stage"));
    const list = columns.map((name, i) => `${mysql.name(name)} AS ${stagedName(i)}`).join(", ");
    const sql = `CREATE TEMPORARY TABLE ${relation} ENGINE = InnoDB AS SELECT ${list} FROM ${table.relation} LIMIT 0`;
    await withSettings(this.link, WRITING_VALUES, () => this.#write(ownStatement(sql)));
    this.staged.push(relation);
    return relation;
  }

  encoder(columns: WrittenColumn[], sink: ByteSink): Encoder {
    return new LineEncoder(new TabFormat(columns), columns.length, sink);
  }

  async load(name: string, columns: WrittenColumn[], pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const maxPacket = Number((await this.link.ask("SELECT @@max_allowed_packet"))[0][0]);
    const required = await this.#requiredBesides(name, columns);
    // The source may take long over its first row.
    const settings: Settings = { ...WRITING_VALUES, net_read_timeout: YEAR_SECS };
    if (columns.some(({ typeName }) => typeName === "timestamp")) settings.time_zone = "+00:00";
    await withSettings(this.link, settings, async () => {
      this.#loadsFiles &&= await this.#loadFile(loadStatement(name, columns, required), filePackets(pieces, maxPacket));
      if (!this.#loadsFiles) await this.#insertAll(insertStatements(name, columns, pieces, maxPacket));
    });
  }

  refusedRow({ message }: Failure): number | undefined {
    return Number(/ at row (\d+)(?: \(\d+ warnings in all\))?$/.exec(message)?.[1]) || undefined;
  }

  override async merge(merges: Merge[]): Promise<void> {
    const isTemporary = merges.length === 1 && this.#existing.get(merges[0].table)?.temporary;
    const action = () => isTemporary ? this.#mergeIntoTemporary(merges[0]) : super.merge(merges);
    await withSettings(this.link, WRITING_VALUES, action);
  }

  override async leave(): Promise<void> {
    if (this.staged.length) await this.link.run(`DROP TEMPORARY TABLE ${this.staged.splice(0).join(", ")}`);
  }

  publish(): Promise<void> {
    return this.#scratch.publish();
  }

  discard(link: WriteLink): Promise<void> {
    return this.#scratch.discard(link);
  }

  protected async checkWritable({ table, create, write }: TableOrder): Promise<TableFacts | undefined> {
    const { ask } = this.link;
    if (create && !TABLE_NAME.test(table.name)) {
      throw cannotWrite(table, "a table's name has at most 64 characters, no emoji and no last space");
    }
    const temporary = create || this.#ownsTransaction ? undefined : await temporaryFactsOf(table, ask);
    const facts = temporary ?? await factsOf(table, ask);
    if (create && facts) throw cannotWrite(table, "a view, or a table that has just been made, has that name");
    if (!create && !facts?.engine) throw cannotWrite(table, "it is a view, or otherwise no base table");
    if (facts && !facts.transactions) {
      throw cannotWrite(table, `its engine, ${facts.engine}, has no transactions, so a failure could not be undone`);
    }
    if (facts && write === "upsert" && await hasOtherUniqueKey(table, ask)) await checkSeesReferrers(table, ask);
    return facts;
  }

  protected override async runTogether(statements: string[]): Promise<void> {
    for (const sql of statements) await this.#write(ownStatement(sql));
  }

  /** The LIMIT has the server work out the subquery first, and index it. The table may have no index on the key. */
  protected override updateFrom(table: string, stage: string, assignments: string, where: string): string {
    return `UPDATE ${table}, (SELECT * FROM ${stage} LIMIT ${ALL_ROWS}) sqlstep_staged SET ${assignments}${where}`;
  }

  /**
   * Two runs that change one table's rows would deadlock, so they take turns. The transaction has only read so far, and
   * starts anew to see what the other wrote. `replace` must also remove what comes later, so it reads no snapshot at all.
   */
  async #awaitTurn({ schema, name }: TableFacts, write: "replace" | "upsert"): Promise<void> {
    const { link } = this;
    await link.ask(
      `SELECT GET_LOCK(CONCAT('sqlstep ', LEFT(SHA2(${mysql.text(`${schema}.${name}`)}, 256), 40)), ${YEAR_SECS})`,
    );
    if (write === "replace") await link.run("SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE");
    await link.run(scratch("COMMIT"));
  }

  /** Where every table is new, nothing has landed until the rename. So the rows are committed as scratch. */
  async #write(statement: Statement, input?: AsyncIterable<Uint8Array>): Promise<void> {
    const isScratch = this.#ownsTransaction && !this.#existing.size;
    await this.link.run({ ...statement, scratch: isScratch }, input);
    if (isScratch) await this.link.run(scratch("COMMIT"));
  }

  /** The columns that an INSERT could not leave out. An ENUM's first value is its default. */
  async #requiredBesides(name: string, given: WrittenColumn[]): Promise<string[]> {
    const table = this.#existing.keys().find((table) => nameOf(table) === name);
    const listed = table ? await columnsOf(table, this.link.ask) : [];
    return listed.filter((column) =>
      column.notNull && !column.hasDefault && !column.generated && !column.declared?.startsWith("enum") &&
      !given.some(({ name }) => name === column.name)
    ).map(({ name }) => name);
  }

  /** A statement can name a temporary table only once, so its new rows are set aside before they go in. */
  async #mergeIntoTemporary(merge: Merge): Promise<void> {
    const { relation } = beside(merge.table, randomName("sqlstep_stage"));
    this.staged.push(relation);
    await this.runTogether([
      `CREATE TEMPORARY TABLE ${relation} AS SELECT * FROM ${merge.stage}${this.whereNew(merge)}`,
      ...this.updates(merge),
    ]);
    await super.merge([{ ...merge, stage: relation, key: [] }]);
  }

  /** False if the server forbids it, which it does before it asks for the file. */
  async #loadFile(sql: string, file: AsyncIterable<Uint8Array>): Promise<boolean> {
    try {
      await this.#write({ ...ownStatement(sql), loads: true }, file);
      return true;
    } catch (error) {
      if (!NO_LOCAL_FILES.includes(asFailure(error).details.code ?? "")) throw error;
      this.link.log.debug("load", "LOAD DATA LOCAL is turned off, so the rows go as INSERTs");
      return false;
    }
  }

  /** The next statement is spelled while the server runs this one. */
  async #insertAll(inserts: AsyncGenerator<Insert>): Promise<void> {
    for (let next = await inserts.next(); !next.done;) {
      const running = this.#insert(next.value);
      const coming = nextTurn().then(() => inserts.next());
      // A failure is met below, once the statement has ended.
      coming.catch(() => {});
      await running;
      next = await coming;
    }
  }

  async #insert({ sql, rowsBefore }: Insert): Promise<void> {
    try {
      // As a load, so that any warning is a refusal.
      await this.#write({ ...ownStatement(sql), loads: true });
    } catch (error) {
      const failure = asFailure(error);
      failure.message = failure.message.replace(/(?<= at row )\d+/, (row) => String(rowsBefore + Number(row)));
      throw failure;
    }
  }
}
