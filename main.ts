// The edge of the program: it alone reads the environment, owns the deadline and signals, prints failures and exits.
import manifest from "./package.json" with { type: "json" };
import { parseArguments } from "./lib/config/arguments.ts";
import { COMMANDS } from "./lib/config/commands.ts";
import { suggestion } from "./lib/config/nearest.ts";
import { Reader } from "./lib/config/reader.ts";
import { REPORTING } from "./lib/config/settings.ts";
import type { Context, Ending } from "./lib/context.ts";
import { asFailure, exitCode, Failure, messageOf } from "./lib/failure.ts";
import { Log } from "./lib/output/log.ts";
import { writeAll } from "./lib/output/write_all.ts";

const log = new Log();

function print(text: string): void {
  try {
    writeAll(Deno.stdout, text);
  } catch (error) {
    throw new Failure("store", `Cannot write to standard output: ${messageOf(error)}`);
  }
}

function createContext(): Context {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(name, () => controller.abort(new Failure(name, `Cancelled by ${name}`)));
  }
  // A stray exception takes the ordinary way out, so that the store's work is stopped and secrets are masked.
  addEventListener("error", (event) => (event.preventDefault(), controller.abort(asFailure(event.error))));
  addEventListener(
    "unhandledrejection",
    (event) => (event.preventDefault(), controller.abort(asFailure(event.reason))),
  );
  return {
    log,
    print,
    signal: controller.signal,
    setDeadline(seconds) {
      const expire = () => controller.abort(new Failure("store", `Timed out after ${seconds} s (SQL_TIMEOUT_SECS)`));
      if (seconds) setTimeout(expire, seconds * 1000 - performance.now());
    },
  };
}

async function conclude(ending: Ending, { files }: Reader): Promise<number> {
  if (ending.failure) log.failure(ending.failure, ending.exitCode);
  const text = `${JSON.stringify(ending.report, null, 2)}\n`;
  let code = ending.exitCode;
  const deliver = (write: () => void) => {
    try {
      write();
    } catch (error) {
      code ||= ending.undeliveredCode;
      if (messageOf(error) !== ending.failure?.message) log.failure(asFailure(error), code);
    }
  };
  if (ending.reportPath) {
    const { writeReport } = await import("./lib/output/report_file.ts");
    deliver(() => writeReport(ending.reportPath!, text, files));
  }
  if (ending.printsReport) deliver(() => print(text));
  return code;
}

async function main(args: string[]): Promise<number> {
  const name = args[0] === undefined || args[0].startsWith("-") ? "" : args[0];
  if (!Object.hasOwn(COMMANDS, name)) {
    const shown = /^[\w-]{1,24}$/.test(name) ? ` "${name}"` : "";
    throw new Failure("call", `Unknown command${shown}${suggestion(name, Object.keys(COMMANDS).filter(Boolean))}`);
  }
  if (args.includes("--help") || args.includes("-h")) {
    print((await import("./lib/config/help.ts")).helpText(name));
    return 0;
  }
  if (args[0] === "--version" || args[0] === "-V") {
    print(`sqlstep ${manifest.version}\n`);
    return 0;
  }

  const context = createContext();
  const command = COMMANDS[name];
  const reader = new Reader(name, parseArguments(args.slice(name ? 1 : 0), command.groups), Deno.env.toObject());
  log.level = reader.get(REPORTING.logLevel);
  log.json = reader.get(REPORTING.logFormat) === "json";
  if (!command.operand && reader.operands.length) {
    reader.faults.add("Unexpected argument: the command's name goes first");
  }
  return await conclude(await (await command.load()).run(reader, context), reader);
}

Deno.exit(
  await main(Deno.args).catch((error) => {
    const failure = asFailure(error);
    const code = exitCode(failure, false);
    log.failure(failure, code);
    return code;
  }),
);
