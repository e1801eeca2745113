// The edge of the program: it alone reads the environment, owns the deadline and signals, prints failures and exits.
import manifest from "./package.json" with { type: "json" };
import type { Context } from "./lib/cli/context.ts";
import { Delivery } from "./lib/cli/delivery.ts";
import type { Reader } from "./lib/cli/reader.ts";
import { CONNECTION, REPORTING } from "./lib/cli/settings.ts";
import { onSignals } from "./lib/cli/signals.ts";
import type { Command } from "./lib/commands/index.ts";
import { asFailure, exitCode, Failure } from "./lib/core/failure.ts";
import { Log } from "./lib/core/log.ts";
import { shownIfName, suggestion } from "./lib/core/nearest.ts";
import { drainPipes } from "./lib/core/pipes.ts";
import { standardOutput } from "./lib/core/stream.ts";
import { msLeft, unlessAborted } from "./lib/core/waiting.ts";

const log = new Log();
/** Stops a command's work. */
const work = new AbortController();
/** Stops the waiting for pipes, before and after that work. */
const patience = new AbortController();
const delivery = new Delivery(log, patience.signal);

function abortAfter(seconds: number, controller: AbortController): void {
  const expire = () => controller.abort(new Failure("store", `Timed out after ${seconds} s (SQL_TIMEOUT_SECS)`));
  if (seconds) setTimeout(expire, msLeft(seconds));
}

function createContext(): Context {
  onSignals((failure) => {
    work.abort(failure);
    patience.abort(failure);
  });
  // A stray exception takes the ordinary way out, so that the store's work is stopped and secrets are masked.
  const abortFor = (event: Event, error: unknown) => {
    event.preventDefault();
    work.abort(asFailure(error));
  };
  addEventListener("error", (event) => abortFor(event, event.error));
  addEventListener("unhandledrejection", (event) => abortFor(event, event.reason));
  return {
    log,
    print: (text) => delivery.print(text),
    signal: work.signal,
    setDeadline: (seconds) => abortAfter(seconds, work),
  };
}

/** A first look at the connections, which notes their pipes. Gives the last of their deadlines; 0 is none. */
async function previewConnections({ groups, defaults }: Command, reader: Reader): Promise<number> {
  const { readConnection } = await import("./lib/commands/shared/connection.ts");
  const limits = groups.filter(({ settings }) => settings.includes(CONNECTION.dsn)).map(({ scope }) =>
    readConnection(reader, log, scope, defaults)?.timeoutSecs ?? reader.get(CONNECTION.timeoutSecs) ?? 0
  );
  return limits.includes(0) ? 0 : Math.max(...limits);
}

async function main(args: string[]): Promise<number> {
  const wantsHelp = args.includes("--help") || args.includes("-h");
  if (!wantsHelp && (args[0] === "--version" || args[0] === "-V")) {
    await standardOutput.write(`sqlstep ${manifest.version}\n`);
    return 0;
  }
  // These bring in the description of every store, which the version has no need of.
  const [{ COMMANDS }, { parseArguments }, { Reader }] = await Promise.all([
    import("./lib/commands/index.ts"),
    import("./lib/cli/arguments.ts"),
    import("./lib/cli/reader.ts"),
  ]);
  const name = args[0] === undefined || args[0].startsWith("-") ? "" : args[0];
  if (!Object.hasOwn(COMMANDS, name)) {
    const shown = shownIfName(name);
    throw new Failure("call", `Unknown command${shown}${suggestion(name, Object.keys(COMMANDS).filter(Boolean))}`);
  }
  if (wantsHelp) {
    await standardOutput.write((await import("./lib/commands/help.ts")).helpText(name));
    return 0;
  }

  const context = createContext();
  const command = COMMANDS[name];
  const call = parseArguments(args.slice(name ? 1 : 0), command.groups);
  const reader = new Reader(name, call, Deno.env.toObject());
  log.level = reader.get(REPORTING.logLevel);
  log.json = reader.get(REPORTING.logFormat) === "json";
  if (!command.operand && reader.operands.length) {
    reader.faults.add("Unexpected argument: the command's name goes first");
  }
  abortAfter(await previewConnections(command, new Reader(name, call, reader.env)), patience);
  await unlessAborted(drainPipes(), patience.signal).catch((failure) => reader.interruption = failure);
  const { read, run } = await command.load();
  return await delivery.conclude(await run(await read(reader, context), context), reader.files);
}

const code = await main(Deno.args).catch((error) => {
  const failure = asFailure(error);
  const code = exitCode(failure, false);
  log.failure(failure, code);
  return code;
});
log.flush();
await delivery.flushLog();
Deno.exit(code);
