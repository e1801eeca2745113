import { ANSI, anyOf, type Dialect, TRANSACTION_CONTROL } from "./dialect.ts";
import { postgres } from "./postgres.ts";

export const duckdb: Dialect = {
  ...ANSI,
  syntax: {
    ...postgres.syntax,
    hasBody: undefined,
    harmlessCommand: undefined,
    inlineData: undefined,
    writesFile: { COPY: "TO", EXPORT: "DATABASE" },
    clientCommand: /[.#]/y,
  },
  // One DuckDB transaction can write to only one database.
  ownTransaction: anyOf(TRANSACTION_CONTROL, /^ATTACH\b/),
  needsNoTransaction: ({ head }) => /^(FORCE )?CHECKPOINT\b/.test(head),
  attaches: /^ATTACH\b/,
};
