import { DASH_COMMENT } from "../sql/scanner.ts";
import { ANSI, anyOf, type Dialect, TRANSACTION_CONTROL } from "./dialect.ts";

export const sqlite: Dialect = {
  ...ANSI,
  syntax: {
    strings: "'",
    names: '"`[',
    lineComment: DASH_COMMENT,
    hasBody: /^(EXPLAIN (QUERY PLAN )?)?CREATE (TEMP |TEMPORARY )?TRIGGER\b/,
    writesFile: { VACUUM: "INTO" },
    clientCommand: /\./y,
  },
  // SQLite keeps dates and times as text, spelled as its own functions spell them.
  date: ANSI.text,
  timestamp: ANSI.text,
  ownTransaction: anyOf(TRANSACTION_CONTROL, /^ATTACH\b/),
  // Inside a transaction, most of these pragmas are ignored without a word.
  needsNoTransaction: ({ head }) =>
    /^(VACUUM|DETACH|PRAGMA (\S+ \. )?WAL_CHECKPOINT)\b/.test(head) ||
    /^PRAGMA (\S+ \. )?(FOREIGN_KEYS|JOURNAL_MODE|SYNCHRONOUS|PAGE_SIZE|AUTO_VACUUM|ENCODING) [=(]/.test(head),
  attaches: /^ATTACH\b/,
};
