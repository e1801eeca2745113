import { Budget } from "../output/budget.ts";
import type { FileFormat } from "../output/result_file.ts";
import type { Reader } from "./reader.ts";
import { EXECUTION } from "./settings.ts";

/** The settings that a step and a pipeline share. */
export interface Execution {
  budget: Budget;
  format: FileFormat;
  noTransaction: boolean;
}

export function readExecution(reader: Reader): Execution {
  return {
    budget: new Budget(reader.get(EXECUTION.maxRows), reader.get(EXECUTION.maxBytes)),
    format: { format: reader.get(EXECUTION.format), nullText: reader.get(EXECUTION.csvNull) },
    noTransaction: reader.get(EXECUTION.noTransaction),
  };
}
