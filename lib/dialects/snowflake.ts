import { ANSI, backslashQuoted, type Dialect, runsOthers } from "./dialect.ts";

export const snowflake: Dialect = {
  ...ANSI,
  syntax: {
    strings: "'",
    names: '"',
    backslash: "'",
    dollarQuote: /\$\$/y,
    lineComment: /--|\/\//y,
    hasBody: /^BEGIN\b|^CREATE (OR REPLACE )?(TASK|PROCEDURE)\b/,
    nestedBodies: true,
    clientCommand: /!/y,
  },
  text: (value) => backslashQuoted(value, "'"),
  // What a bare TIMESTAMP means is a setting of the account.
  timestamp: (value, zoned) => zoned ? `CAST('${value} +00:00' AS TIMESTAMP_TZ)` : `CAST('${value}' AS TIMESTAMP_NTZ)`,
  commitsInside: (statement) => runsOthers(statement) || !!statement.parts && statement.type !== "DQL",
};
