import { DASH_COMMENT } from "../sql/scanner.ts";
import { ANSI, type Dialect } from "./dialect.ts";

export const trino: Dialect = {
  ...ANSI,
  syntax: {
    strings: "'",
    names: '"',
    dollarQuote: /\$\$/y,
    lineComment: DASH_COMMENT,
    returnEndsComment: true,
    hasBody: /^(CREATE (OR REPLACE )?|WITH )FUNCTION\b/,
    nestedBodies: true,
  },
  timestamp: (value, zoned) => `TIMESTAMP '${value}${zoned ? " UTC" : ""}'`,
};
