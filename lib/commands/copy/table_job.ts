// One table of a copy, from its plan to its proof.
import type { ListedTable } from "../../core/catalog.ts";
import { hasRows, isStaged, type TableOrder, type Writer } from "../../core/destination.ts";
import { asFailure, Failure } from "../../core/failure.ts";
import { count } from "../../core/progress.ts";
import type { Pair, Precision } from "../parity/judge.ts";
import { bestNamed } from "../parity/names.ts";
import { Side } from "../parity/side.ts";
import { tableNamedBy } from "../parity/table_name.ts";
import { checkFill, defaultMinRows, type Fill } from "../shared/writing/fill.ts";
import { areAlike, pairsOf, writtenType } from "./columns.ts";
import { Ends } from "./ends.ts";
import { designTable } from "./new_table.ts";
import { Proof } from "./proof.ts";
import { checkIsNotItself, type TableCopy } from "./tables.ts";
import { type Route, Transfer } from "./transfer.ts";

const EXACTLY: Precision = { timeDigits: Infinity, copying: true };

export class TableJob {
  readonly source: Side;
  /** For a missing table: its DDL, under a name. */
  create?: (name: string) => string;
  hadRows = false;
  /** These three, once the table is ready to be written. */
  fill?: Fill;
  transfer?: Transfer;
  proof?: Proof;

  constructor(readonly copy: TableCopy, readonly ends: Ends) {
    this.source = new Side(ends.source, copy.source, EXACTLY);
  }

  /** The target's predicate, where the way of writing has a use for it. */
  get where(): string | undefined {
    const { write, target } = this.ends.settings;
    return write === "replace" || write === "append" ? target.relation.where : undefined;
  }

  /** Finds out all that can be without writing, and refuses what cannot work. */
  async plan(): Promise<void> {
    const { copy, ends, source } = this;
    await source.describe();
    const { engine } = ends.source.connection;
    const mentioned = tableNamedBy(source.sql, engine.dialect.syntax);
    // A relation that is only a name is that table.
    const isTable = ends.settings.source.table || mentioned?.parts.join(".") === source.sql.trim();
    const named = copy.listed ?? (ends.settings.source.table ? mentioned : undefined);
    await checkIsNotItself(ends, copy, copy.listed ?? (isTable ? mentioned : undefined));
    if (!copy.exists) {
      this.create = await designTable(ends, source, named);
      return;
    }
    this.hadRows = await hasRows(ends.target, copy.table.relation, this.order.where);
    await this.#pair(copy.table);
  }

  get order(): TableOrder {
    const { write } = this.ends.settings;
    return { table: this.copy.table, create: this.create, write, where: write === "replace" ? this.where : undefined };
  }

  async prepare(writer: Writer): Promise<void> {
    const { order, ends } = this;
    const { table, create, write, where } = order;
    const working = await writer.prepare(order);
    // Until the table was locked, others could still write to it.
    if (write === "replace" && !create) {
      this.hadRows ||= await hasRows(ends.target, table.relation, where);
    }
    if (create || working !== table) await this.#pair(working);
    this.fill!.hadRows = this.hadRows;
  }

  async prove(): Promise<void> {
    const { fill, proof, transfer, ends } = this;
    const key = transfer!.routes.filter(({ inKey }) => inKey).map(({ source }) => source.name);
    const { dialect } = ends.target.connection.engine;
    await proof!.check(key, fill!.write === "upsert" ? isStaged(fill!.merge!, dialect) : undefined);
  }

  async #pair(table: ListedTable): Promise<void> {
    const { copy: { name }, ends, source, hadRows, where } = this;
    const { destination, write, columns: choice } = ends.settings;
    const target = new Side(ends.target, { readings: [table.relation], where }, EXACTLY);
    await target.describe();
    const { catalog } = await ends.target.connection.engine.catalog!();
    const listed = await catalog.columns(table, ends.target.ask);
    const pairs = this.#naming(() => pairsOf(source.columns, target.columns, choice, ends.context.log));
    const key = this.#givenKey(pairs) ?? await catalog.primaryKey(table, ends.target.ask);

    const routes = pairs.flatMap((pair): Route[] => {
      const declared = listed.find((column) => column.name === pair.target.name);
      if (declared?.generated) return [];
      const sql = ends.source.connection.engine.dialect.name(pair.source.name);
      const isSameType = ends.sameKind && pair.source.typeName === pair.target.typeName;
      const own = isSameType ? destination.ownText?.(sql, pair.source) : undefined;
      const { name, typeName } = pair.target;
      return [{
        source: pair.source,
        sql: own ?? sql,
        target: { name, typeName, type: writtenType(pair), ownText: !!own, declared: declared?.declared },
        notNull: !!declared?.notNull,
        inKey: key.includes(name),
      }];
    });
    if (this.#canGoAsBinary(routes)) { for (const { target } of routes) target.ownBinary = true; }
    const transfer = this.transfer = new Transfer(name, ends, source, routes);
    this.proof = new Proof(name, ends, [source, target], pairs);
    this.fill = {
      name,
      table,
      write,
      where: this.order.where,
      hadRows,
      columns: routes.map(({ target }) => target),
      listed,
      key,
      feed: (load) => transfer.feed(load).then(() => this.#checkEnoughRows()),
    };
    checkFill(this.fill, "--write", "--key");
  }

  #canGoAsBinary(routes: Route[]): boolean {
    const { sameKind, settings: { destination: { ownBinary } } } = this.ends;
    if (!sameKind || !ownBinary || !routes.every(({ source, target }) => areAlike(source, target))) return false;
    const sources = (some: Route[]) => some.map(({ source }) => source);
    return ownBinary.carries(sources(routes), sources(routes.filter(({ inKey }) => inKey)));
  }

  /** The target's names for the columns of `--key`. Among many tables, one that lacks them keeps its own key. */
  #givenKey(pairs: Pair[]): string[] | undefined {
    const { key, columns: { looseNames, servesMany } } = this.ends.settings;
    const found = key.map((name) =>
      bestNamed(name, pairs, ({ source, target }) => [source.name, target.name], looseNames)[0]
    );
    const unknown = key.find((_, i) => !found[i]);
    if (unknown && !servesMany) {
      throw new Failure("call", `--key names "${unknown}", which is not a column that is copied`);
    }
    return key.length && !unknown ? found.map(({ target }) => target.name) : undefined;
  }

  #checkEnoughRows(): void {
    const { write, minRows = defaultMinRows(write, this.hadRows) } = this.ends.settings;
    const { rowCount } = this.transfer!;
    if (rowCount >= minRows) return;
    const advice = minRows === 1 && write === "replace" ? ". To empty the target, set --min-rows 0" : "";
    throw new Failure(
      "data",
      `Refused: the source of "${this.copy.name}" has ${count(rowCount, "row")}, fewer than ${minRows}${advice}`,
    );
  }

  #naming<T>(check: () => T): T {
    try {
      return check();
    } catch (error) {
      const failure = asFailure(error);
      failure.message = `Cannot copy "${this.copy.name}": ${failure.message}`;
      throw failure;
    }
  }
}
