import type { Connection } from "../../config/connection.ts";
import { type Connect, storeTimeoutMs } from "../../session.ts";
import { connectMysql, type Flavour } from "./session.ts";

/** Names other than offsets need the server's time zone tables. */
function timeZone({ dsn, engine }: Connection): string {
  return `time_zone = ${
    engine.dialect.text((dsn.parameters.get("timezone") ?? "UTC").replace(/^(UTC|Z)$/i, "+00:00"))
  }`;
}

/** The lower of ours and a limit that the server already has. */
function tighten(setting: string, limit: number, type: string): string {
  return `${setting} = CAST(IF(@@${setting} > 0 AND @@${setting} < ${limit}, @@${setting}, ${limit}) AS ${type})`;
}

const MYSQL: Flavour = {
  port: 3306,
  full: true,
  setup(connection, isMariaDb) {
    const timeout = storeTimeoutMs(connection);
    const settings = [
      "NAMES utf8mb4",
      timeZone(connection),
      "autocommit = 1",
      // A server-wide limit would cut results short without a word.
      "sql_select_limit = 18446744073709551615",
      // So would this one, whose warning a procedure's next statement clears.
      "group_concat_max_len = CAST(GREATEST(@@group_concat_max_len, @@max_allowed_packet) AS UNSIGNED)",
      ...timeout
        ? [
          isMariaDb
            ? tighten("max_statement_time", timeout / 1000, "DOUBLE")
            : tighten("max_execution_time", timeout, "UNSIGNED"),
        ]
        : [],
    ];
    return [`SET ${settings.join(", ")}`];
  },
};

/** StarRocks and Doris get only the two session variables that both document. */
const WAREHOUSE: Flavour = {
  port: 9030,
  full: false,
  setup(connection) {
    // 259200 s is the most that StarRocks takes.
    const timeout = Math.min(259_200, Math.ceil(storeTimeoutMs(connection) / 1000));
    return [`SET ${timeZone(connection)}`, ...timeout ? [`SET query_timeout = ${timeout}`] : []];
  },
};

export const mysql: Connect = (connection, context) => connectMysql(MYSQL, connection, context);
export const warehouse: Connect = (connection, context) => connectMysql(WAREHOUSE, connection, context);
