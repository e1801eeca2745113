import type { Writer } from "../../core/destination.ts";
import { asFailure } from "../../core/failure.ts";
import { count, type Position, showProgress } from "../../core/progress.ts";
import { Work } from "../../run/work.ts";
import type { Fill } from "../shared/writing/fill.ts";
import { Filling } from "../shared/writing/filling.ts";
import { discardScratch, linkTo } from "../shared/writing/link.ts";
import { Ends } from "./ends.ts";
import { TableJob } from "./table_job.ts";
import { chooseCopies } from "./tables.ts";

/** What all the tables' rows may take of memory, where they must be read before any is written. */
const READ_AHEAD_BYTES = 1 << 24;

/** A whole copy: plan every table, write every table, prove every table, and only then commit. */
export class Copying {
  jobs: TableJob[] = [];
  #doing = "Connecting";

  constructor(readonly ends: Ends) {}

  async run(): Promise<void> {
    const { ends } = this;
    const { log } = ends.context;
    using _ = showProgress(log, () => this.#position());
    try {
      await this.#plan();
      await ends.target.use((work) => ends.settings.dryRun ? this.#rehearse(work) : this.#write(work, ends.writer!));
    } catch (error) {
      ends.abort(asFailure(error));
      await ends.close();
      await discardScratch(ends.writer, ends.target.connection, ends.context);
      throw ends.failure;
    }
    await ends.close();
  }

  async #plan(): Promise<void> {
    this.jobs = (await chooseCopies(this.ends)).map((copy) => new TableJob(copy, this.ends));
    for (const job of this.jobs) {
      this.#doing = `Planning ${job.copy.name}`;
      await job.plan();
    }
  }

  #rehearse(work: Work): Promise<void> {
    return this.ends.settings.destination.writer(linkTo(work)).rehearse(this.jobs.map(({ order }) => order));
  }

  async #write(work: Work, writer: Writer): Promise<void> {
    const { ends, jobs } = this;
    for (const job of jobs) await job.prepare(writer);
    // In one session, the source must be read before a write can change what it gives.
    for (const { transfer, proof } of ends.shareSession ? jobs : []) {
      await transfer!.readAhead(READ_AHEAD_BYTES / jobs.length);
      await proof!.sumSourceAhead();
    }
    for (const { proof, hadRows } of jobs) {
      if (ends.settings.write === "append" && hadRows) await proof!.sumTargetBefore();
    }

    const fills = jobs.map(({ fill }, index): Fill => Object.assign(fill!, { feed: this.#announcing(fill!, index) }));
    const link = linkTo(work);
    const filling = new Filling({ link, writer, dialect: ends.target.connection.engine.dialect }, fills);
    await filling.run();
    for (const [index, job] of jobs.entries()) {
      this.#doing = `Proving ${this.#title(index)}`;
      await job.prove();
      const { name } = job.copy;
      const rows = job.transfer!.rowCount;
      ends.context.log.info("table", `proved ${name}: ${count(rows, "row")}`, { table: name, rows });
    }

    this.#doing = "Committing";
    await filling.advanceSequences();
    await work.commit();
    await writer.publish?.();
    await work.finish();
  }

  #announcing({ feed }: Fill, index: number): Fill["feed"] {
    return (load) => {
      this.#doing = `Copying ${this.#title(index)}`;
      return feed(load);
    };
  }

  #title(index: number): string {
    const { jobs } = this;
    return jobs[index].copy.name + (jobs.length > 1 ? `, table ${index + 1} of ${jobs.length}` : "");
  }

  #position(): Position {
    const sum = (amount: "rowCount" | "bytes") =>
      this.jobs.reduce((sum, job) => sum + (job.transfer?.[amount] ?? 0), 0);
    return { doing: this.#doing, rows: sum("rowCount"), bytes: sum("bytes") };
  }
}
