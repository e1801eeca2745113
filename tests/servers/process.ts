// Running a server for the length of a test run.
import { randomInt } from "node:crypto";
import { join } from "node:path";
import { programOf } from "./tools.ts";

/** Servers refuse to run as root. */
export const UNPRIVILEGED = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};

/** It has every character that breaks a URL. */
export const PASSWORD = "k%z#1@/x";

const running = [];

// Below the range that the system gives to clients and to `port: 0`: they could take a port before its server binds it.
const [FIRST_PORT, PORT_COUNT] = [10_000, 22_000];
let portsTried = randomInt(PORT_COUNT);

/** A port on which nothing listens, and a new one each time. */
export function freePort() {
  while (true) {
    const port = FIRST_PORT + portsTried++ % PORT_COUNT;
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}

export function own(path) {
  if (UNPRIVILEGED.uid) Deno.chownSync(path, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  return path;
}

export function serverFolder(parent, name) {
  Deno.mkdirSync(join(parent, name));
  return own(join(parent, name));
}

/** Starts a server, and resolves once `ready` does. */
export async function serve(
  tool,
  program,
  args,
  { folder, ready, env, signal = "SIGKILL", seconds = 90, user = UNPRIVILEGED },
) {
  const log = join(folder, "server.log");
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", 'exec "$@" >"$0" 2>&1', log, programOf(tool, program), ...args],
    env: { ...tool.env, HOME: folder, ...env },
    cwd: folder,
    stdin: "null",
    ...user,
  }).spawn();
  let ended = false;
  child.status.then(() => ended = true);
  running.push(async () => {
    if (!ended) child.kill(signal);
    await child.status;
  });
  for (const deadline = Date.now() + seconds * 1000;; await new Promise((resolve) => setTimeout(resolve, 100))) {
    try {
      return await ready();
    } catch (error) {
      if (!ended && Date.now() < deadline) continue;
      throw new Error(`${program} did not start: ${error.message}\n${Deno.readTextFileSync(log).slice(-2000)}`);
    }
  }
}

export async function stopServers() {
  await Promise.all(running.splice(0).map((stop) => stop()));
}
