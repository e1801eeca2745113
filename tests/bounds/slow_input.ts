// SQL that is made to be slow to read.
import assert from "node:assert/strict";
import process from "node:process";
import { parsePipeline } from "../../lib/commands/pipeline/parse.ts";
import { Failure } from "../../lib/core/failure.ts";
import { splitStatements } from "../../lib/sql/split.ts";
import { ENGINES } from "../../lib/stores/index.ts";

Deno.test("the scanner and the pipeline parser take linear time on input made to be slow", () => {
  const units = [
    "\\",
    "'\\'",
    "''",
    "/*",
    "/**/",
    "$",
    "$a",
    "@{",
    "(",
    ";",
    "BEGIN ",
    "END ",
    "-- \n",
    "--@step a\n",
    "\n",
    " ",
    "COPY t FROM stdin;\n",
    "FORMAT ",
  ];
  const openings = [
    "",
    "SELECT '",
    "CREATE PROCEDURE p() BEGIN ",
    "INSERT INTO t ",
    "INSERT INTO t FORMAT CSV ",
    "DELIMITER $$\n",
  ];
  // CPU time: on a busy machine a short read can run unbroken, and a long one cannot.
  const time = (read, text) => {
    const before = process.cpuUsage();
    try {
      read(text);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  };
  for (const syntax of new Set(ENGINES.map(({ dialect }) => dialect.syntax))) {
    for (const read of [(text) => splitStatements(text, syntax), (text) => parsePipeline(text, syntax)]) {
      for (const [opening, unit] of openings.flatMap((opening) => units.map((unit) => [opening, unit]))) {
        const best = (text) => Math.min(time(read, text), time(read, text));
        const [small, large] = [5000, 40_000].map((times) => best(opening + unit.repeat(times)));
        assert.ok(
          large < 100 || large < small * 30,
          `${JSON.stringify(opening + unit)}: ${small} ms, then ${large} ms`,
        );
      }
    }
  }
});
