// Finding a server, and the way of logging in that it accepts.
import postgres from "postgres";
import { type Connection, connectSecs, type SessionContext } from "../../core/engine.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import type { Session } from "../../core/session.ts";
import { within } from "../../core/waiting.ts";
import { type Address, cannotConnect } from "../shared/socket.ts";
import { firstSuitable } from "./hosts.ts";
import { type Encryption, sslMode } from "./link.ts";
import { type Flavour, PostgresSession } from "./session.ts";

const ATTEMPTS: Record<string, Encryption[]> = { disable: ["no"], allow: ["no", "yes"], prefer: ["if offered", "no"] };

export async function connectPostgres(
  flavour: Flavour,
  connection: Connection,
  context: SessionContext,
): Promise<Session> {
  const session = await firstSuitable(
    connection,
    flavour.port,
    (address) => logInAt(address, flavour, connection, context),
  );
  return await session.configure();
}

async function logInAt(
  address: Address,
  flavour: Flavour,
  connection: Connection,
  context: SessionContext,
): Promise<PostgresSession> {
  const attempts: Encryption[] = address.path ? ["no"] : ATTEMPTS[sslMode(connection)] ?? ["yes"];
  const patience = connectSecs(connection);

  let first: Failure | undefined;
  for (const encryption of attempts) {
    const session = new PostgresSession(flavour, connection, address, context);
    const result = await within(patience * 1000, session.logIn(encryption));
    if (!result) throw cannotConnect(address, `the store did not answer within ${patience} s`);
    if (result.status === "fulfilled") return session;
    const { reason } = result;
    const code = reason instanceof postgres.PostgresError ? reason.code : undefined;
    first ??= reason instanceof Failure ? reason : cannotConnect(address, messageOf(reason), code);
    // As libpq does, try the other way only if pg_hba.conf has no line for this one.
    if (code !== "28000") break;
  }
  throw first;
}
