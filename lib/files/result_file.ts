import type { Batch } from "../core/batch.ts";
import type { Encoder } from "../core/encoder.ts";
import { Failure } from "../core/failure.ts";
import { type RowSink, secondResult } from "../core/sink.ts";
import type { Column } from "../core/type.ts";
import type { Budget } from "./budget.ts";
import { type FormatOptions, kindOf, loadEncoder, type OpenEncoder } from "./formats.ts";
import type { Staging } from "./staging.ts";

/** One result set on its way to a staged file, under the budget. */
export class ResultFile implements RowSink {
  /** Undefined until the result set starts. */
  described?: Column[];
  #encoder?: Encoder;
  /** How much of the encoder's size the budget has admitted. */
  #admitted = 0;

  private constructor(
    readonly target: string,
    readonly openEncoder: OpenEncoder,
    /** Its encoder reads values, rather than passing their text on. */
    readonly typed: boolean,
    readonly budget: Budget,
    readonly staging: Staging,
  ) {}

  static async open(target: string, options: FormatOptions, budget: Budget, staging: Staging): Promise<ResultFile> {
    const typed = kindOf(target, options) === "parquet";
    return new ResultFile(target, await loadEncoder(target, options), typed, budget, staging);
  }

  get readsTimes(): boolean {
    return this.typed;
  }

  get takesPacked(): boolean {
    return this.typed;
  }

  get takesQuotedJson(): boolean {
    return this.typed;
  }

  columns(columns: Column[]): void {
    if (this.described) throw secondResult();
    if (!columns.length) throw new Failure("sql", "Cannot write the result: it has no columns");
    this.described = columns;
    this.#encoder = this.openEncoder(columns, this.staging.sinkFor(this.target));
    this.#admit(0, this.#encoder);
  }

  rows(batch: Batch): void {
    const rows = batch.used / 2 / this.described!.length;
    this.budget.expect(rows);
    this.#encoder!.add(batch);
    this.#admit(rows, this.#encoder!);
  }

  backlog(): Promise<void> | undefined {
    return this.#encoder?.backlog?.();
  }

  room(): number {
    return this.budget.room();
  }

  overflow(): never {
    this.budget.overflow();
  }

  announce(rows: number): void {
    this.budget.expect(rows);
  }

  async finish(): Promise<void> {
    const encoder = this.#encoder;
    if (!encoder) return;
    this.#encoder = undefined;
    await encoder.finish();
    this.#admit(0, encoder);
  }

  #admit(rows: number, { size }: Encoder): void {
    this.budget.admit(rows, size - this.#admitted);
    this.#admitted = size;
  }
}
