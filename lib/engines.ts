// The one table of stores: name -> transport, dialect, capabilities.
import { fileText, oneOf, onOff, type Parser, whole } from "./config/parsers.ts";
import { clickhouse } from "./dialects/clickhouse.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { duckdb } from "./dialects/duckdb.ts";
import { doris, mysql, starrocks } from "./dialects/mysql.ts";
import type { ParityDialect } from "./dialects/parity/dialect.ts";
import { postgres, redshift } from "./dialects/postgres.ts";
import { sqlite } from "./dialects/sqlite.ts";
import type { Connect } from "./session.ts";

export interface DsnParameter {
  parse?: Parser<unknown>;
  /** The variable that fills it when the DSN does not. */
  variable?: string;
  required?: boolean;
}

export interface Engine {
  name: string;
  alias?: string;
  schemes: string[];
  /** Well-known hosts, which imply this engine. */
  hosts?: RegExp;
  example: string;
  parameters: Record<string, DsnParameter>;
  /** Unknown DSN parameters go to the store, which checks them. */
  passesParameters?: boolean;
  /** The store's own variable for a password. */
  passwordVariable?: string;
  /** The default deadline; 0 is none. */
  timeoutSecs: number;
  /** It runs on this machine: its DSN is a path, and it sees our files. */
  local?: boolean;
  /** Whether sqlstep opens a transaction around its work. */
  transactions: boolean;
  /** Its API keeps no state between requests, so it cannot run a pipeline. */
  sessionless?: boolean;
  dialect: Dialect;
  /** Loaded only when used. */
  transport(): Promise<Connect>;
  parity?(): Promise<{ parity: ParityDialect }>;
}

const port = whole(1, 65535);
const reserved: DsnParameter = {
  parse() {
    throw new Error("is for sqlstep to set");
  },
};

const POSTGRES_WIRE = {
  schemes: ["postgres", "postgresql", "redshift"],
  example: "postgres://user@host:5432/db",
  parameters: {
    host: { variable: "PGHOST" },
    port: { variable: "PGPORT", parse: port },
    user: { variable: "PGUSER" },
    dbname: { variable: "PGDATABASE" },
    sslmode: {
      variable: "PGSSLMODE",
      parse: oneOf("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
    },
    sslrootcert: { variable: "PGSSLROOTCERT", parse: (path) => path === "system" ? path : fileText(path) },
    sslcert: { variable: "PGSSLCERT", parse: fileText },
    sslkey: { variable: "PGSSLKEY", parse: fileText },
    channel_binding: { variable: "PGCHANNELBINDING", parse: oneOf("disable", "prefer", "require") },
    connect_timeout: { variable: "PGCONNECT_TIMEOUT", parse: whole(0) },
    options: { variable: "PGOPTIONS" },
    application_name: { variable: "PGAPPNAME" },
    timezone: { variable: "PGTZ" },
  },
  passwordVariable: "PGPASSWORD",
  timeoutSecs: 0,
  transactions: true,
} satisfies Partial<Engine>;

const MYSQL_WIRE = {
  schemes: ["mysql", "mariadb", "starrocks", "doris"],
  example: "mysql://user@host:3306/db",
  parameters: {
    socket: {},
    "ssl-mode": {
      parse: (mode) =>
        oneOf("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")(mode.replace("-", "_")),
    },
    "ssl-ca": { parse: fileText },
    "ssl-cert": { parse: fileText },
    "ssl-key": { parse: fileText },
    timezone: {},
  },
  timeoutSecs: 0,
} satisfies Partial<Engine>;

const postgresWire = () => import("./transports/postgres/flavours.ts");
const mysqlWire = () => import("./transports/mysql/flavours.ts");

/** Where a pipeline runs if it is given no store. */
export const PIPELINE_DSN = "duckdb::memory:";

export const ENGINES: Engine[] = [
  {
    ...POSTGRES_WIRE,
    name: "postgres",
    alias: "postgresql",
    dialect: postgres,
    parity: () => import("./dialects/parity/postgres.ts"),
    transport: async () => (await postgresWire()).postgres,
  },
  {
    ...POSTGRES_WIRE,
    name: "redshift",
    hosts: /\.redshift(-serverless)?\.amazonaws\.com(\.cn)?$/,
    example: "postgres://user@host:5439/db",
    dialect: redshift,
    parity: () => import("./dialects/parity/redshift.ts"),
    transport: async () => (await postgresWire()).redshift,
  },
  {
    ...MYSQL_WIRE,
    name: "mysql",
    transactions: true,
    dialect: mysql,
    parity: () => import("./dialects/parity/mysql.ts"),
    transport: async () => (await mysqlWire()).mysql,
  },
  {
    ...MYSQL_WIRE,
    name: "mariadb",
    transactions: true,
    dialect: mysql,
    parity: () => import("./dialects/parity/mysql.ts"),
    transport: async () => (await mysqlWire()).mysql,
  },
  {
    ...MYSQL_WIRE,
    name: "starrocks",
    example: "mysql://user@host:9030/db",
    transactions: false,
    dialect: starrocks,
    parity: () => import("./dialects/parity/starrocks.ts"),
    transport: async () => (await mysqlWire()).warehouse,
  },
  {
    ...MYSQL_WIRE,
    name: "doris",
    example: "mysql://user@host:9030/db",
    transactions: false,
    dialect: doris,
    parity: () => import("./dialects/parity/starrocks.ts"),
    transport: async () => (await mysqlWire()).warehouse,
  },
  {
    name: "clickhouse",
    schemes: ["http", "https"],
    hosts: /\.clickhouse\.cloud$/,
    example: "http://user@host:8123/?database=db",
    parameters: {
      database: {},
      user: {},
      query: reserved,
      query_id: reserved,
      default_format: reserved,
      compress: reserved,
    },
    passesParameters: true,
    timeoutSecs: 300,
    transactions: false,
    dialect: clickhouse,
    parity: () => import("./dialects/parity/clickhouse.ts"),
    transport: async () => (await import("./transports/clickhouse/session.ts")).connect,
  },
  {
    name: "duckdb",
    schemes: ["duckdb"],
    example: "duckdb:path/to/file.duckdb",
    parameters: { access_mode: { parse: oneOf("read_only", "read_write") } },
    timeoutSecs: 300,
    local: true,
    transactions: true,
    dialect: duckdb,
    parity: () => import("./dialects/parity/duckdb.ts"),
    transport: async () => (await import("./transports/duckdb/session.ts")).connect,
  },
  {
    name: "sqlite",
    alias: "sqlite3",
    schemes: ["sqlite", "sqlite3"],
    example: "sqlite:path/to/file.db",
    parameters: { mode: { parse: oneOf("ro", "rw", "rwc") }, foreign_keys: { parse: onOff } },
    timeoutSecs: 300,
    local: true,
    transactions: true,
    dialect: sqlite,
    parity: () => import("./dialects/parity/sqlite.ts"),
    transport: async () => (await import("./transports/sqlite/session.ts")).connect,
  },
];
