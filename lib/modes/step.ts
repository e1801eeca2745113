// The four modes, written once for every store.
import { readEngine } from "../config/connection.ts";
import type { Reader } from "../config/reader.ts";
import { REPORTING } from "../config/settings.ts";
import type { Context, Ending } from "../context.ts";
import { asFailure, exitCode, Failure } from "../failure.ts";
import { count, formatBytes, formatDuration, showProgress } from "../output/progress.ts";
import { ResultFile } from "../output/result_file.ts";
import { Staging } from "../output/staging.ts";
import type { Column, Outcome } from "../session.ts";
import type { Bound } from "../sql/parameters.ts";
import { needsFile, numbered, planStep, readMode, type StepPlan } from "./plan.ts";
import { Scalar } from "./scalar.ts";
import { checkFitTransaction, intentOf, isOneTransaction, located, runToCompletion } from "./sequence.ts";
import { checkNeedNoSession, runAsOneRequest } from "./sessionless.ts";
import { Work } from "./work.ts";

export async function run(reader: Reader, context: Context): Promise<Ending> {
  const mode = readMode(reader);
  let step: Step | undefined;
  let failure: Failure | undefined;
  try {
    step = new Step(await planStep(reader, context), context);
    await step.run();
  } catch (error) {
    failure = asFailure(error);
  }
  const wrote = step?.work.wrote ?? false;
  const code = exitCode(failure, wrote);
  const cancelled = failure?.blame === "SIGINT" || failure?.blame === "SIGTERM";
  const report = {
    status: cancelled ? "cancelled" : failure ? "failure" : "success",
    exit_code: code,
    engine: readEngine(reader)?.name ?? null,
    mode,
    sql_type: step?.latest.type ?? "UNKNOWN",
    columns: step?.columns.map(({ name, type }) => ({ name, type })) ?? [],
    rows: step?.plan.budget.rows ?? 0,
    bytes: step?.plan.budget.bytes ?? 0,
    affected_rows: step?.affectedRows ?? null,
    output: (mode === "script" ? step?.outputs.length ? step.outputs : null : step?.outputs[0]) ?? null,
    query_id: step?.work.queryId ?? null,
    duration_ms: Math.round(performance.now()),
    committed: step?.work.committed ?? "no",
    error: context.log.describe(failure),
  };
  return {
    failure,
    exitCode: code,
    undeliveredCode: wrote ? 41 : 40,
    report,
    reportPath: reader.get(REPORTING.report),
  };
}

type How = "run" | "runAlone" | "runAndCommit";

class Step {
  readonly work: Work;
  readonly #staging = new Staging();
  latest: Bound;
  columns: Column[] = [];
  affectedRows?: number;
  outputs: string[] = [];
  #index = 0;
  #printed?: string;

  constructor(readonly plan: StepPlan, readonly context: Context) {
    const { connection, statements, mode } = plan;
    const readsOnly = (mode === "scalar" || mode === "rows") && intentOf(statements) === "read";
    this.work = new Work(connection, { ...context, readsOnly, manyStatements: statements.length > 1 });
    this.latest = statements[0];
  }

  async run(): Promise<void> {
    const { plan, work, context } = this;
    const { statements, budget, connection: { engine } } = plan;
    const lone = statements.length === 1;
    const together = !lone && isOneTransaction(engine, statements, plan.noTransaction);
    if (together) checkFitTransaction(engine, statements);
    const oneRequest = !lone && engine.api?.takesScripts;
    if (!lone && engine.sessionless && !oneRequest) checkNeedNoSession(engine, statements);
    {
      using _ = showProgress(context.log, () => ({
        doing: lone
          ? "Running"
          : `Running statement ${Math.min(this.#index + 1, statements.length)} of ${statements.length}`,
        rows: budget.rows,
        bytes: budget.bytes,
      }));
      this.outputs = await runToCompletion(work, this.#staging, plan.output ? [plan.output] : [], async () => {
        if (together) await work.begin(intentOf(statements));
        const remaining = oneRequest ? await runAsOneRequest(work, statements) : statements;
        await this.#runAll(remaining, lone ? "runAlone" : together ? "run" : "runAndCommit");
      });
    }
    if (this.#printed !== undefined) context.print(this.#printed);
    context.log.info("done", this.#summary(), { rows: budget.rows, bytes: budget.bytes, outputs: this.outputs });
  }

  async #runAll(statements: Bound[], how: How): Promise<void> {
    try {
      while (this.#index < statements.length) {
        this.latest = statements[this.#index];
        const group = this.work.together(statements, this.#index);
        if (group.length > 1) {
          await this.work.runMany(group, (outcome) => this.#count(outcome, statements[this.#index++]));
        } else await this.#runStatement(this.latest, how).then(() => this.#index++);
      }
    } catch (error) {
      const index = Math.min(this.#index, statements.length - 1);
      throw located(error, statements[index], index);
    }
  }

  #count({ affectedRows }: Outcome, { type, text }: Bound): void {
    if (affectedRows !== undefined && (type === "DML" || !text)) {
      this.affectedRows = (this.affectedRows ?? 0) + affectedRows;
    }
  }

  async #runStatement(statement: Bound, how: How): Promise<void> {
    const { mode, output, format, budget, detach } = this.plan;
    if (detach) {
      await this.work.run(statement, { detach });
      this.#printed = `dagron::handle=${this.work.queryId}\n`;
      return;
    }
    const target = output && (mode === "script" ? numbered(output, this.#index + 1) : output);
    const sink = mode === "scalar"
      ? new Scalar()
      : target
      ? new ResultFile(target, format, budget, this.#staging)
      : undefined;
    try {
      const input = needsFile(statement) ? this.plan.input : undefined;
      this.#count(await this.work[how](statement, { sink, input }), statement);
    } finally {
      this.columns = sink?.described ?? this.columns;
    }
    if (sink && !sink.described && mode !== "script") {
      throw new Failure("sql", `The statement gives no result set, which ${mode} mode needs: use exec mode`);
    }
    if (sink instanceof ResultFile) await sink.finish();
    else if (sink) {
      if (sink.value === undefined) throw new Failure("data", "Cannot read one value: the statement gives no row");
      this.#printed = `${sink.value}\n`;
      budget.rows = 1;
      budget.bytes = new TextEncoder().encode(this.#printed).length;
    }
  }

  #summary(): string {
    const { statements, budget } = this.plan;
    const parts = [
      `${this.plan.detach ? "Submitted" : "Ran"} ${count(statements.length, "statement")} in ${
        formatDuration(performance.now())
      }`,
    ];
    if (this.affectedRows !== undefined) parts.push(`${count(this.affectedRows, "row")} affected`);
    if (this.outputs.length) {
      const where = this.outputs.length > 3 ? count(this.outputs.length, "file") : this.outputs.join(", ");
      parts.push(`wrote ${count(budget.rows, "row")} (${formatBytes(budget.bytes)}) to ${where}`);
    }
    return parts.join("; ");
  }
}
