// Writing rows into tables, so that foreign keys hold and no cascade of ours reaches another table's rows.
import { type ForeignKey, isStaged, type KeyEnd, type Merge, nameOf, sameKey } from "../../../core/destination.ts";
import type { Dialect } from "../../../core/dialect.ts";
import { Failure } from "../../../core/failure.ts";
import type { Fill, Target } from "./fill.ts";
import { withForeignKeys } from "./key_changes.ts";
import { parentsFirst } from "./order.ts";
import { brokenKey, countOrphans, isInUse, isReferredTo, watchKey } from "./references.ts";
import { stageRows } from "./stage.ts";

export class Filling {
  #keys: ForeignKey[] = [];
  /** The fills that remove their old rows first. Any other `replace` updates the rows that come back. */
  #cleared = new Set<Fill>();

  constructor(readonly target: Target, readonly fills: Fill[]) {}

  run(): Promise<void> {
    return withForeignKeys(this.target.writer, this.fills, (keys) => this.#fill(keys));
  }

  async #fill(keys: ForeignKey[]): Promise<void> {
    const { target, fills } = this;
    const { writer } = target;
    const checkedAfter = writer.ignoresForeignKeys ? keys.filter((key) => this.#mayBreak(key)) : [];
    this.#keys = writer.ignoresForeignKeys ? [] : keys;
    this.#cleared = this.#clearable();
    const groups = parentsFirst(fills.length, this.#keys).map((group) => group.map((index) => fills[index]));
    const mergeKeys = new Map(fills.map((fill) => [fill, this.#mergeKeyOf(fill)]));

    // A table may have orphans already. Those of one that loses all its rows go with them.
    const orphans = [];
    for (const key of checkedAfter) orphans.push(this.#losesAllRows(key.child) ? 0 : await countOrphans(target, key));

    for (const group of groups.toReversed()) {
      const cleared = group.filter((fill) => this.#cleared.has(fill));
      if (cleared.length) await writer.remove(cleared);
    }
    for (const group of groups) await this.#write(group, mergeKeys);
    for (const group of groups.toReversed()) await this.#removeUnreturned(group);
    await writer.settle?.();
    for (const [i, key] of checkedAfter.entries()) {
      if (await countOrphans(target, key) > orphans[i]) throw brokenKey(key);
    }
  }

  /** Once the rows are known to be right. */
  async advanceSequences(): Promise<void> {
    for (const { table, columns, listed } of this.fills) {
      const numbered = listed.filter(({ name, identity }) => identity && columns.some((one) => one.name === name));
      if (numbered.length) await this.target.writer.advanceSequences?.(table, numbered.map(({ name }) => name));
    }
  }

  #fillAt({ index }: KeyEnd): Fill | undefined {
    return index === undefined ? undefined : this.fills[index];
  }

  #mayBreak({ child, parent }: ForeignKey): boolean {
    return !!this.#fillAt(child) || /replace|upsert/.test(this.#fillAt(parent)?.write ?? "");
  }

  #losesAllRows(end: KeyEnd): boolean {
    const fill = this.#fillAt(end);
    return !!fill && (!fill.hadRows && !fill.where || this.#cleared.has(fill) && !fill.where);
  }

  /** A table can lose its rows at once if every table that refers to it loses all of its own. */
  #clearable(): Set<Fill> {
    this.#cleared = new Set(this.fills.filter(({ write, hadRows }) => write === "replace" && hadRows));
    for (let before = Infinity; this.#cleared.size < before;) {
      before = this.#cleared.size;
      for (const { child, parent } of this.#keys) {
        const fill = this.#fillAt(parent);
        if (fill && !this.#losesAllRows(child)) this.#cleared.delete(fill);
      }
    }
    return this.#cleared;
  }

  /** The columns by which incoming rows take the place of old ones; none if they only join them. */
  #mergeKeyOf(fill: Fill): string[] {
    if (fill.write === "upsert") return fill.key;
    if (fill.write !== "replace" || !fill.hadRows || this.#cleared.has(fill)) return [];
    const candidates = [fill.key, ...this.#keysTo(fill).map(({ parent }) => parent.columns)];
    const key = candidates.find((key) =>
      key.length && key.every((name) => fill.columns.some((one) => one.name === name))
    );
    if (key) return key;
    throw new Failure("call", `Cannot replace "${fill.name}" without its key, by which other tables refer to it`);
  }

  #keysTo(fill: Fill): ForeignKey[] {
    return this.#keys.filter(({ parent }) => this.#fillAt(parent) === fill);
  }

  async #write(group: Fill[], mergeKeys: Map<Fill, string[]>): Promise<void> {
    const { writer } = this.target;
    const [first] = group;
    if (group.length === 1 && !mergeKeys.get(first)!.length) {
      return await first.feed((pieces) => writer.load(nameOf(first.table), first.columns, pieces));
    }
    const merges = [];
    for (const fill of group) merges.push(fill.merge = await stageRows(this.target, fill, mergeKeys.get(fill)!));
    for (const fill of group) await this.#checkNoKeyMoves(fill);
    for (const fill of group) await this.#removeUnreturnedAndUnused(fill);
    const checks = [];
    for (const fill of group) {
      for (const key of this.#keysToGenerated(fill)) checks.push(await watchKey(this.target, key, fill.merge!));
    }
    await writer.merge(merges);
    for (const check of checks) await check();
  }

  /** What an update does to these shows only afterwards. */
  #keysToGenerated(fill: Fill): ForeignKey[] {
    const isGenerated = (column: string) => fill.listed.some(({ name, generated }) => generated && name === column);
    return fill.merge!.key.length ? this.#keysTo(fill).filter(({ parent }) => parent.columns.some(isGenerated)) : [];
  }

  /** These go first, as an incoming row may take over their unique values. */
  async #removeUnreturnedAndUnused(fill: Fill): Promise<void> {
    const { writer, dialect } = this.target;
    const unreturned = this.#unreturned(fill);
    if (!unreturned) return;
    const unused = this.#keysTo(fill).map((key) => `NOT ${isReferredTo(key, dialect)}`);
    await writer.remove([{ table: fill.table, where: [unreturned, ...unused].join(" AND ") }]);
  }

  /** The condition for the rows that `replace` has left in place and that have not come back. */
  #unreturned({ write, merge, where = "1 = 1" }: Fill): string | undefined {
    if (write !== "replace" || !merge?.key.length) return undefined;
    return `(${where}\n) AND ${isUnstaged(merge, this.target.dialect)}`;
  }

  /** An update of a value that another table refers to could cascade into that table. */
  async #checkNoKeyMoves(fill: Fill): Promise<void> {
    const { dialect } = this.target;
    const merge = fill.merge!;
    for (const key of merge.key.length ? this.#keysTo(fill) : []) {
      const moving = key.parent.columns.filter((name) => !merge.key.includes(name));
      if (!moving.some((name) => merge.columns.includes(name) || merge.reset.includes(name))) continue;
      const unmoved = { ...merge, key: [...merge.key, ...moving.filter((name) => merge.columns.includes(name))] };
      const resets = moving.some((name) => merge.reset.includes(name));
      const moves = isStaged(merge, dialect) + (resets ? "" : ` AND ${isUnstaged(unmoved, dialect)}`);
      if (await isInUse(this.target, key, moves)) throw brokenKey(key);
    }
  }

  /** The rows that referred to these may have gone or changed by now. */
  async #removeUnreturned(group: Fill[]): Promise<void> {
    const { writer } = this.target;
    const going = new Map<Fill | undefined, string>();
    for (const fill of group) {
      const unreturned = this.#unreturned(fill);
      if (unreturned) going.set(fill, unreturned);
    }
    for (const key of this.#keys) {
      const [parentGoes, childGoes] = [key.parent, key.child].map((end) => going.get(this.#fillAt(end)));
      const childStays = childGoes && `(${childGoes}) IS NOT TRUE`;
      if (parentGoes && await isInUse(this.target, key, parentGoes, childStays)) throw brokenKey(key);
    }
    if (going.size) await writer.remove([...going].map(([fill, where]) => ({ table: fill!.table, where })));
  }
}

function isUnstaged(merge: Merge, dialect: Dialect): string {
  return `NOT EXISTS (SELECT 1 FROM ${merge.stage} WHERE ${sameKey(merge, dialect)})`;
}
