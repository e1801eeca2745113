import { DASH_COMMENT, TAGGED_DOLLAR_QUOTE } from "../sql/scanner.ts";
import type { Statement } from "../sql/statement.ts";
import { ANSI, type Dialect, quoted, TRANSACTION_CONTROL } from "./dialect.ts";

/** A procedure or DO block may commit, but only when no transaction is around it. */
function mayCommit({ head, text }: Statement): boolean {
  return /^CALL\b/.test(head) || /^DO\b/.test(head) && /\b(commit|rollback)\s*(;|and\b)/i.test(text);
}

const doubledBackslashes = (value: string) => quoted(value.replaceAll("\\", "\\\\"), "'");

export const postgres: Dialect = {
  ...ANSI,
  syntax: {
    strings: "'",
    names: '"',
    escapePrefix: true,
    dollarQuote: TAGGED_DOLLAR_QUOTE,
    lineComment: DASH_COMMENT,
    returnEndsComment: true,
    nestedComments: true,
    hasBody: /^CREATE (OR REPLACE )?(FUNCTION|PROCEDURE)\b/,
    harmlessCommand: /\\(un)?restrict\b/y,
    inlineData: "copy",
  },
  text: (value) => `E${doubledBackslashes(value)}`,
  ownTransaction: TRANSACTION_CONTROL,
  commitsInside: (statement, inTransaction) =>
    !inTransaction && (mayCommit(statement) || /\bCONCURRENTLY\b/.test(statement.head)),
};

/** Redshift has no E'' strings; a backslash escapes in every string. */
export const redshift: Dialect = {
  ...postgres,
  syntax: { ...postgres.syntax, backslash: "'", escapePrefix: false, hasBody: undefined, inlineData: undefined },
  text: doubledBackslashes,
  commitsImplicitly: /^TRUNCATE\b/,
  commitsInside: ({ head }) => /^CALL\b/.test(head),
};
