import { type Connect, type Connection, storeTimeoutMs } from "../../core/engine.ts";
import { asFailure } from "../../core/failure.ts";
import { assignments, lacking, laterSettings, optionSettings, refuseBare } from "./asked_settings.ts";
import { connectPostgres } from "./connect.ts";
import { holdsPlainBytes } from "./encodings.ts";
import type { Flavour } from "./session.ts";

function startup({ dsn: { parameters } }: Connection): Record<string, string> {
  const options = parameters.get("options");
  return { application_name: parameters.get("application_name") ?? "sqlstep", ...options && { options } };
}

function setByUser({ dsn }: Connection, setting: string): boolean {
  return dsn.parameters.get("options")?.toLowerCase().replaceAll("-", "_").includes(`${setting}=`) ?? false;
}

function timezone(connection: Connection): string | undefined {
  const zone = connection.dsn.parameters.get("timezone");
  if (!zone) return setByUser(connection, "timezone") ? undefined : "UTC";
  // Postgres reads a bare "+02:00" the POSIX way, as two hours west.
  return zone.replace(
    /^([+-])(\d\d:\d\d)$/,
    (all, sign, offset) => `<${all.replace(":", "")}>${sign === "+" ? "-" : "+"}${offset}`,
  );
}

/** A transaction gets an id with its first write. */
const TRANSACTION_ID = "txid_current_if_assigned";

const POSTGRES: Flavour = {
  port: 5432,
  hasToJson: true,
  packs: true,
  queriesCanWrite: true,
  // With row security off, rows that a policy would hide are an error instead.
  snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL row_security = off",
  // A pooler keeps these apart for each client, and refuses any it does not know.
  startup(connection) {
    const zone = timezone(connection);
    return { ...startup(connection), ...zone && { TimeZone: zone } };
  },
  async configure(session) {
    const { connection, link } = session;
    const facts = [
      "pg_backend_pid()",
      "current_setting('statement_timeout')",
      "current_setting('extra_float_digits')::int > 0 AND current_setting('bytea_output') = 'hex'",
      `EXISTS (SELECT 1 FROM pg_catalog.pg_proc WHERE proname = '${TRANSACTION_ID}')`,
    ];
    const probe = (extra: string) => session.ask(`SELECT ${facts.join(", ")}, ${extra}`, facts.length + 1);
    // Before version 14, and on some systems, the server cannot watch for a vanished client.
    const [[pid, ownTimeout, exactByDefault, tellsOfWrites, watches]] = await probe(
      "set_config('client_connection_check_interval', '500', true)",
    ).catch((error) => asFailure(error).blame === "store" ? Promise.reject(error) : probe("NULL"));
    const timeout = storeTimeoutMs(connection);
    const exact = [
      "extra_float_digits = 3",
      "bytea_output = hex",
    ];
    const settings = [
      ...watches ? ["client_connection_check_interval = 500"] : [],
      ...timeout && timeout < (milliseconds(ownTimeout!) || Infinity) ? [`statement_timeout = ${timeout}`] : [],
      ...setByUser(connection, "datestyle") ? [] : ["datestyle = ISO"],
      // Otherwise the server refuses to send bytes that are not UTF-8.
      ...holdsPlainBytes(link) ? ["client_encoding = SQL_ASCII"] : [],
      ...exact,
    ];
    // A pooler makes up the process id that it announces, and would pass a session's settings to its next client.
    const pooled = Number(pid) !== link.key?.readInt32BE();
    const zone = timezone(connection);
    const later = laterSettings(connection);
    const asked = new Map([...optionSettings(connection), ...zone ? [["timezone", zone] as const] : [], ...later]);
    const missing = pooled ? await lacking(asked, connection, (sql, width) => session.ask(sql, width)) : new Map();
    settings.unshift(...assignments(new Map([...missing, ...later]), connection, pooled));
    const set = (setting: string) => `SET ${pooled ? "LOCAL " : ""}${setting}`;
    if (!pooled) await session.ask(settings.map(set).join("; "));
    return {
      prelude: pooled ? settings.map(set) : [],
      exactValues: exact.map(set),
      checkBare: (statement) => refuseBare(missing, statement),
      inexactWhenBare: pooled && exactByDefault !== "t",
      hasWrittenQuery: tellsOfWrites === "t" ? `SELECT pg_catalog.${TRANSACTION_ID}() IS NOT NULL` : undefined,
    };
  },
};

function milliseconds(setting: string): number {
  const units: Record<string, number> = { s: 1e3, min: 6e4, h: 36e5, d: 864e5 };
  return parseInt(setting) * (units[setting.replace(/^\d+/, "")] ?? 1);
}

/** Only what Redshift's configuration reference lists. */
const REDSHIFT: Flavour = {
  port: 5439,
  hasToJson: false,
  queriesCanWrite: false,
  snapshot: "BEGIN READ ONLY",
  startup,
  async configure(session) {
    const { connection } = session;
    const zone = timezone(connection);
    const timeout = storeTimeoutMs(connection);
    const settings = [
      "SET extra_float_digits TO 2",
      ...setByUser(connection, "datestyle") ? [] : ["SET datestyle TO ISO"],
      ...assignments(laterSettings(connection), connection, false).map((assignment) => `SET ${assignment}`),
      ...zone ? [`SET timezone TO ${connection.engine.dialect.text(zone)}`] : [],
      ...timeout ? [`SET statement_timeout TO ${timeout}`] : [],
    ];
    await session.ask(settings.join("; "));
    return { prelude: [], exactValues: settings.slice(0, 1), inexactWhenBare: false };
  },
};

export const postgres: Connect = (connection, context) => connectPostgres(POSTGRES, connection, context);
export const redshift: Connect = (connection, context) => connectPostgres(REDSHIFT, connection, context);
