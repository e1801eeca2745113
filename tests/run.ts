// `deno task test [ARGS]`: starts the stores, runs `deno test ARGS` against them, and stops them.
import { startStores } from "./stores/start.ts";

const { file, missing, stop } = await startStores();
const args = ["test", "-A", "--no-check", "--parallel", ...Deno.args];
const { success } = await new Deno.Command(Deno.execPath(), { args, env: { SQLSTEP_STORES: file } }).spawn().status;
await stop();

for (const [name, why] of Object.entries(missing)) console.log(`Skipped the tests that need ${name}: ${why}`);
const skipIsFailure = Object.keys(missing).length > 0 && !!Deno.env.get("CI");
Deno.exit(success && !skipIsFailure ? 0 : 1);
