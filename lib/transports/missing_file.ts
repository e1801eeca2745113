import { dirname } from "node:path";
import { asFailure, Failure } from "../failure.ts";
import { statOf } from "../output/staging.ts";
import type { Connect } from "../session.ts";

/**
 * A local store creates a missing file even to read it, so a mistyped path would leave an empty database behind. A
 * command that only reads gets an empty one in memory instead, and is told of the file if it looks for a table.
 */
export function withoutCreating(connect: Connect): Connect {
  return async (connection, context) => {
    const { path } = connection.dsn;
    const missing = context.readsOnly && !/^\w*:/.test(path) && !statOf(path) && statOf(dirname(path));
    if (!missing) return await connect(connection, context);
    const session = await connect({
      ...connection,
      dsn: { ...connection.dsn, path: ":memory:", parameters: new Map() },
    }, context);
    const run = session.run.bind(session);
    session.run = (statement, io) =>
      run(statement, io).catch((error) => {
        const { message, details } = asFailure(error);
        if (!/^no such table|^(Table|Schema) with name/.test(message)) throw error;
        throw new Failure("call", `There is no file "${path}": ${message.split("\n")[0]}`, details);
      });
    return session;
  };
}
