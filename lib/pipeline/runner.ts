// The loop over a pipeline's blocks.
import type { Connection } from "../config/connection.ts";
import type { Execution } from "../config/execution.ts";
import type { Context } from "../context.ts";
import { Failure } from "../failure.ts";
import { checkFitTransaction, intentOf, isOneTransaction, located, runToCompletion } from "../modes/sequence.ts";
import { Work } from "../modes/work.ts";
import { formatDuration, showProgress } from "../output/progress.ts";
import { ResultFile } from "../output/result_file.ts";
import { Staging } from "../output/staging.ts";
import { formatTable } from "../output/table.ts";
import { bind, type Bound } from "../sql/parameters.ts";
import type { Source } from "../sql/source.ts";
import { Assertion, Unmet } from "./assertion.ts";
import { checkWritten } from "./paths.ts";
import type { ReadyBlock, Resolved } from "./resolve.ts";

export interface Pipeline extends Resolved, Execution {
  source: Source;
  connection: Connection;
  evidenceRows: number;
}

/** A block's line in the report. */
export interface BlockResult {
  name: string;
  kind: "step" | "assert" | "export";
  status: "passed" | "failed" | "skipped" | "planned";
  line: number;
  duration_ms: number;
  expect?: string;
  rows?: number;
  affected_rows?: number;
  evidence?: Record<string, unknown>[];
}

export class Runner {
  readonly work: Work;
  readonly results: BlockResult[];
  outputs: string[] = [];
  readonly #staging = new Staging();
  readonly #together: boolean;
  /** For a dry run and for judging atomicity: a staged parameter is marked, but still holds its target. */
  readonly #planned: Bound[];

  constructor(readonly pipeline: Pipeline, readonly context: Context) {
    const { blocks, connection, noTransaction } = pipeline;
    const statements = this.#planned = this.#bind((target) => target);
    this.work = new Work(connection, { ...context, readsOnly: intentOf(statements) === "read", manyStatements: true });
    // In memory there is nothing to undo, and DuckDB reads a committed table a quarter faster.
    this.#together = !this.work.ephemeral && isOneTransaction(connection.engine, statements, noTransaction);
    this.results = blocks.map(({ name, line, role }) => {
      const expect = role.kind === "assert" ? role.expectation.expects : undefined;
      return { name, kind: role.kind, status: "skipped", line, duration_ms: 0, expect };
    });
  }

  /** Whether a failure undoes everything. */
  get atomic(): boolean {
    const { dialect } = this.pipeline.connection.engine;
    const escapes = (statement: Bound) =>
      statement.writesFile || dialect.attaches?.test(statement.head) ||
      dialect.commitsImplicitly?.test(statement.head) ||
      dialect.commitsInside?.(statement, true);
    return (this.#together || this.work.ephemeral) && !this.#planned.some(escapes) && this.work.committed !== "partial";
  }

  /** Checks what can be checked without a connection. */
  check(): void {
    if (this.#together) checkFitTransaction(this.pipeline.connection.engine, this.#planned);
  }

  async run(): Promise<void> {
    const { pipeline: { blocks, targets, outputs, budget }, work, context: { log } } = this;
    const staging = this.#staging;
    let doing = "Connecting";
    using _ = showProgress(log, () => ({ doing, rows: budget.rows, bytes: budget.bytes }));
    this.outputs = await runToCompletion(work, staging, targets, async () => {
      const statements = this.#bind((target) => staging.pathFor(target));
      if (this.#together) await work.begin(intentOf(statements));
      for (const [index, block] of blocks.entries()) {
        const result = this.results[index];
        const started = performance.now();
        doing = `${block.role.kind} ${block.name}`;
        try {
          result.status = "failed";
          await this.#runBlock(block, statements[index], result);
          result.status = "passed";
        } catch (error) {
          throw located(error, statements[index], index);
        } finally {
          result.duration_ms = Math.round(performance.now() - started);
          this.#show(result);
        }
      }
      for (const target of outputs) checkWritten(target, staging.pathFor(target));
    });
  }

  #bind(pathFor: (target: string) => string): Bound[] {
    const { blocks, source, staged, connection } = this.pipeline;
    const parameters = new Map(this.pipeline.parameters);
    for (const name of staged) {
      parameters.set(name, { value: pathFor(parameters.get(name)!.value), type: "PATH", staged: true });
    }
    return blocks.map(({ draft }) => bind(source, draft, parameters, connection.engine.dialect, new Set()));
  }

  async #runBlock({ name, role }: ReadyBlock, statement: Bound, result: BlockResult): Promise<void> {
    const { format, budget, evidenceRows, targets } = this.pipeline;
    const how = this.#together ? "run" : "runAndCommit";
    if (role.kind === "step") {
      const input = role.from && targets.includes(role.from) ? this.#staging.pathFor(role.from) : role.from;
      const { affectedRows } = await this.work[how](statement, { input });
      if (statement.type === "DML") result.affected_rows = affectedRows;
    } else if (role.kind === "export") {
      const sink = new ResultFile(role.to, format, budget, this.#staging);
      const before = budget.rows;
      await this.work[how](statement, { sink });
      if (!sink.described) throw new Failure("sql", "The statement gives no result set to export");
      await sink.finish();
      result.rows = budget.rows - before;
    } else {
      const sink = new Assertion(name, role.expectation, evidenceRows, this.context.log);
      try {
        await this.work[how](statement, { sink });
        sink.judge();
      } catch (error) {
        if (error instanceof Unmet) result.evidence = sink.evidence;
        throw error;
      }
    }
  }

  #show({ evidence, ...result }: BlockResult): void {
    const { log } = this.context;
    const { status, kind, name, duration_ms } = result;
    log.info(
      "block",
      `${status === "passed" ? "ok    " : "FAILED"} ${kind.padEnd(6)} ${name} (${formatDuration(duration_ms)})`,
      result,
    );
    if (!evidence?.length || !log.interactive) return;
    const spell = (cell: unknown) => cell === null ? "NULL" : typeof cell === "string" ? cell : JSON.stringify(cell);
    log.info("evidence", formatTable(Object.keys(evidence[0]), evidence.map((row) => Object.values(row).map(spell))));
  }
}
