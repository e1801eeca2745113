// A kind of store, and what it takes to reach one. docs/architecture.md says how to add one.
import type { Catalog } from "./catalog.ts";
import type { Destination } from "./destination.ts";
import type { Dialect } from "./dialect.ts";
import type { Dsn } from "./dsn.ts";
import { Log } from "./log.ts";
import type { ParityDialect } from "./parity.ts";
import type { Parser } from "./parsers.ts";
import type { Session } from "./session.ts";
import type { Synonyms } from "./synonyms.ts";
import { msLeft } from "./waiting.ts";

export interface DsnParameter {
  parse?: Parser<unknown>;
  /** The variable that fills it when the DSN does not. */
  variable?: string;
  /** The part of the address that says the same, and so wins over the variable. */
  inAddress?: "host" | "port" | "path";
  required?: boolean;
  /** Its values from the least safe to the safest. Where two spellings disagree, the safer stands. */
  ranks?: readonly string[];
}

export interface Engine {
  name: string;
  alias?: string;
  schemes: string[];
  /** Well-known hosts, which imply this engine. */
  hosts?: RegExp;
  example: string;
  parameters: Record<string, DsnParameter>;
  /** What other clients' parameters mean here. */
  synonyms?: Synonyms;
  /** The synonym that each of these variables gives, where the DSN does not. */
  synonymVariables?: Record<string, string>;
  /** Turns another client's address into ours, once the parameters are read. Throws the rest of a sentence. */
  respell?(dsn: Dsn): void;
  /** Parameters from a file that the DSN or the environment names. They rank between those two. */
  filedParameters?(dsn: Dsn, env: Environment): [string, string][];
  /** A variable that stands for a whole DSN. */
  impliedBy?: string;
  /** `key=value` with spaces between is this store's own spelling. */
  ownsKeywords?: boolean;
  /** For a store whose DSN may list several hosts: how many logins it may try. */
  mostLogins?(dsn: Dsn): number;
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
  /** A transaction can go back to a savepoint, and so outlive a statement that fails. */
  savepoints?: boolean;
  /** For a local store whose transaction ends at any error: the files that hold all of a database. */
  filesOf?(path: string): string[];
  /** Its API keeps no state between requests, so it cannot run a pipeline. */
  sessionless?: boolean;
  /** Only for a statement API. */
  api?: {
    settings: (keyof ApiSettings)[];
    check: ConnectionCheck;
    /** Given no credential, it gets one from the machine. */
    findsCredential?: boolean;
    /** A statement outlives its client, and can be found again by its handle. */
    detaches?: boolean;
    /** One request can carry a whole script, which then has a session. */
    takesScripts?: boolean;
  };
  dialect: Dialect;
  /** Loaded only when used. */
  transport(): Promise<Connect>;
  /** A store has both of these, or neither. */
  catalog?(): Promise<{ catalog: Catalog }>;
  /** Absent where sqlstep cannot write rows into it. */
  destination?(): Promise<{ destination: Destination }>;
  parity?(): Promise<{ parity: ParityDialect }>;
}

export interface ApiSettings {
  /** The file's text. */
  keyFile?: string;
  clientId?: string;
  sessionToken?: string;
  tokenType?: string;
  pollSecs?: number;
}

/** What is wrong with a connection, each as a sentence. */
export type ConnectionCheck = (connection: Connection) => (string | false | undefined)[];

export type Environment = Readonly<Record<string, string>>;

/** All that a transport needs to reach a store. */
export interface Connection {
  engine: Engine;
  /** Its parameters are checked, and those that name a PEM file hold the file's text. */
  dsn: Dsn;
  user?: string;
  password?: string;
  api: ApiSettings;
  /** PEM text of the extra trusted CAs. */
  extraCas: string[];
  /** Counted from the start of the process; 0 is none. */
  timeoutSecs: number;
  /** What this connection's variables start with, for messages. */
  prefix: string;
  /** The program to start, for a store that is a child process. */
  program: string;
  /** For the variables that a store's own client would read. */
  env: Environment;
}

export interface SessionContext {
  log: Log;
  signal: AbortSignal;
  /** Every statement looks like a read, so a local database that is missing is not to be created. */
  readsOnly: boolean;
  /** A query may yet write, so a local database is not to be opened read-only. */
  keepsWritable?: boolean;
  /** Whether several statements will share state. */
  manyStatements: boolean;
}

export type Connect = (connection: Connection, context: SessionContext) => Promise<Session>;

/**
 * The time limit to give the store, or 0 for none. It is a second later than ours, so it acts only if we are killed:
 * some stores answer their own time-out with a wrong result rather than an error.
 */
export function storeTimeoutMs({ timeoutSecs }: Connection): number {
  return timeoutSecs && Math.ceil(msLeft(timeoutSecs)) + 1000;
}

/** The same in whole seconds, for a store that takes no more than `most`. */
export function storeTimeoutSecs(connection: Connection, most: number): number {
  return Math.min(most, Math.ceil(storeTimeoutMs(connection) / 1000));
}

/** How long one host may take to let us in. */
export function connectSecs({ dsn }: Connection): number {
  return Number(dsn.parameters.get("connect_timeout")) || 30;
}
