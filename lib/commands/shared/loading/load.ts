// One file into one table, for `sqlstep load` and for a pipeline's `--@load`.
import type { ListedTable } from "../../../core/catalog.ts";
import { type Destination, hasRows, isStaged, type WriteMode, type Writer } from "../../../core/destination.ts";
import { asFailure, Failure } from "../../../core/failure.ts";
import { isStandardInput } from "../../../core/parsers.ts";
import { count } from "../../../core/progress.ts";
import { ownStatement } from "../../../core/statement.ts";
import { unlessAborted } from "../../../core/waiting.ts";
import { chunksOf } from "../../../files/reading/chunks.ts";
import { Input } from "../../../files/reading/input.ts";
import { openRowFile } from "../../../files/reading/open.ts";
import { BadLine, type ReadOptions, type RowFile, wordFor } from "../../../files/reading/row_file.ts";
import { Work } from "../../../run/work.ts";
import { cannotWriteTo } from "../connection.ts";
import { checkFill, defaultMinRows, type Fill } from "../writing/fill.ts";
import { Filling } from "../writing/filling.ts";
import { discardScratch, linkTo } from "../writing/link.ts";
import { Feed } from "./feed.ts";
import { LoadedTable } from "./loaded_table.ts";

export interface LoadOptions extends ReadOptions {
  /** A path, or `-` for standard input. */
  file: string;
  table: string;
  write?: WriteMode;
  /** What `upsert` goes by, in place of the primary key. */
  key?: string[];
  /** Default: 1 where `replace` would remove rows, else 0. */
  minRows?: number;
  /** The session ends with this load, so its settings need not be kept. */
  ownsSession?: boolean;
}

/** Inside an open transaction, a load commits nothing. Outside any, it makes one of its own and commits that. */
export class Load {
  /** Whether the table was missing. */
  creates = false;
  readonly #input: Input;
  #file?: RowFile;
  #feed?: Feed;
  #writer?: Writer;

  constructor(readonly work: Work, readonly options: LoadOptions) {
    this.#input = new Input(chunksOf(options.file), options);
  }

  /** These three say how far it has come. */
  get rows(): number {
    return this.#feed?.rows ?? 0;
  }

  get bytes(): number {
    return this.#input.size;
  }

  get skippedLines(): number {
    return this.#file?.skipped ?? 0;
  }

  /** Gives the number of rows. After a failure the caller must abandon the work, as after any statement's. */
  async run(): Promise<number> {
    const { work, options, work: { connection, context: { log } } } = this;
    try {
      const destination = (await connection.engine.destination?.())?.destination;
      if (!destination) throw new Failure("call", cannotWriteTo(connection.engine));
      await this.#write(destination);
    } catch (error) {
      if (this.#writer?.hasScratch) {
        await work.abandon();
        await discardScratch(this.#writer, connection, work.context);
      }
      throw this.#named(error);
    } finally {
      this.#input.close();
    }
    const { rows, skippedLines: skipped } = this;
    const message = `Skipped ${count(skipped, "line")} of ${this.#fileName}, above the header or blank`;
    if (skipped) log.info("skipped", message, { table: options.table, lines: skipped });
    const repeated = this.#file?.repeatedHeaders;
    if (repeated) {
      const what = `${count(repeated.rows, "row")} of ${this.#fileName} with the same cells as its header`;
      log.warn("header", `Loaded ${what}, the first at line ${repeated.firstLine}. Were two files joined?`);
    }
    return rows;
  }

  async #write(destination: Destination): Promise<void> {
    const { work, options, options: { write } } = this;
    const isJoining = work.inTransaction;
    if (!isJoining) await work.begin("write");
    const link = linkTo(work);
    const feed = this.#feed = new Feed(options, work.context.signal);
    const writer = this.#writer = destination.writer(feed.counting(link));
    if (options.ownsSession) await writer.begin?.(write);

    const table = await LoadedTable.find(work, destination, options);
    const opening = openRowFile(options.file, this.#input, table.exists ? table.names : undefined);
    const file = this.#file = await unlessAborted(opening, work.context.signal);
    const working = await this.#prepare(writer, table, file, isJoining);
    const hadRows = !this.creates && await hasRows(link, table.table.relation);
    const key = await table.key();
    // An NDJSON file with no line names no column.
    const named = file.columns.length ? file.columns : table.writable;
    const absent = write === "upsert" && key.find((name) => !named.includes(name));
    if (absent) throw refusal(`upsert goes by the column "${absent}", which the file lacks`);
    const columns = table.columnsNamed(named, file.format);
    const fill: Fill = {
      name: options.table,
      table: working,
      write,
      hadRows,
      columns,
      listed: table.listed,
      key,
      feed: (load) => feed.run(file, columns, writer, load).then(() => this.#checkEnoughRows(hadRows)),
    };
    checkFill(fill, wordFor("write", options), wordFor("key", options));
    // A later line may have a key that the first ones lack. Where the default is NULL, that changes no other row.
    if (file.format === "ndjson" && write !== "upsert") columns.push(...table.nullByDefault(named));

    const filling = new Filling({ link, writer, dialect: work.connection.engine.dialect }, [fill]);
    await filling.run();
    await this.#checkAllLanded(fill);
    await filling.advanceSequences();
    if (!options.ownsSession) await writer.leave?.();
    if (isJoining) return;
    await work.commit();
    await writer.publish?.();
  }

  /** Gives the table to write to. */
  async #prepare(writer: Writer, table: LoadedTable, file: RowFile, isJoining: boolean): Promise<ListedTable> {
    const { work, options: { write, table: name } } = this;
    if (table.exists) return await writer.prepare({ table: table.table, write });
    if (!file.columns.length) throw refusal("the table is missing, and the file names no column to give it");
    this.creates = true;
    const create = await table.design(file.columns);
    const ddl = ownStatement(create(table.table.relation));
    if (isJoining && work.connection.engine.dialect.commitsImplicitly?.test(ddl.head)) {
      throw new Failure(
        "call",
        `There is no table "${name}", and creating it would commit the transaction. ` +
          "Create it beforehand, or as a temporary table",
      );
    }
    let working: ListedTable;
    try {
      working = await writer.prepare({ table: table.table, create, write });
    } catch (error) {
      // The statement is ours, so no script's owner can mend it.
      const { blame, message, details: { code } } = asFailure(error);
      throw blame === "sql" ? new Failure("call", `Cannot create the table "${name}": ${message}`, { code }) : error;
    }
    await table.describe(working);
    const changed = file.columns.find((name) => !table.names.includes(name));
    if (changed) throw refusal(`the store cannot give a column the name "${changed}"`);
    return working;
  }

  #checkEnoughRows(hadRows: boolean): void {
    const { write, minRows = defaultMinRows(write, hadRows), ownsSession } = this.options;
    if (this.rows >= minRows) return;
    const advice = minRows === 1 && write === "replace" && ownsSession ? ". To empty the table, set --min-rows 0" : "";
    throw refusal(`the file has ${count(this.rows, "row")}, fewer than ${minRows}${advice}`);
  }

  /** A trigger or a table's engine can drop rows without a word. With no transaction, the table is a twin of only ours. */
  async #checkAllLanded({ table, merge }: Fill): Promise<void> {
    const { rows, work: { connection: { engine } } } = this;
    let landed = this.#feed!.taken;
    if (merge?.key.length) {
      // The key need not be unique in the table.
      const staged = isStaged(merge, engine.dialect);
      landed = Math.min(rows, await this.#count(table, ` WHERE ${staged}`));
    } else if (!engine.transactions) landed = await this.#count(table);
    if (landed !== rows) throw refusal(`the file has ${count(rows, "row")}, but the table took ${landed}`);
  }

  async #count({ relation }: ListedTable, where = ""): Promise<number> {
    const [[rows]] = await linkTo(this.work).ask(`SELECT count(*) FROM ${relation}${where}`);
    return Number(rows);
  }

  get #fileName(): string {
    return isStandardInput(this.options.file) ? "standard input" : `"${this.options.file}"`;
  }

  /** Says which file and table a refusal of the data is about. */
  #named(error: unknown): unknown {
    const prefix = `Cannot load ${this.#fileName} into "${this.options.table}": `;
    if (error instanceof BadLine) return new Failure("data", `${prefix}line ${error.line}: ${error.message}`);
    if (error instanceof Failure && error.blame === "data") {
      error.message = prefix + error.message.replace(/^(Refused|Cannot write ".*?"): /, "");
    }
    return error;
  }
}

function refusal(why: string): Failure {
  return new Failure("data", why);
}
