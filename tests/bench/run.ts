// `deno task bench [PATTERN]`: times every job, or those whose name matches. docs/performance.md quotes some.
import { withStores } from "../servers/start.ts";

await withStores(async () => {
  // These read where the stores are as they load.
  const { printHeader } = await import("./measure.ts");
  const cases = [
    (await import("./rows.ts")).rowsCases,
    (await import("./parquet.ts")).parquetCases,
    (await import("./gzip.ts")).gzipCases,
    (await import("./statements.ts")).statementCases,
    (await import("./parity.ts")).parityCases,
    (await import("./parity_tables.ts")).tablesCases,
    (await import("./copy.ts")).copyCases,
    (await import("./load.ts")).loadCases,
    (await import("./dumps.ts")).dumpCases,
    (await import("./api.ts")).apiCases,
  ].flatMap((list) => [...list()]);
  const wanted = new RegExp(Deno.args[0] ?? "", "i");
  printHeader();
  for (const [name, run] of cases) {
    if (wanted.test(name)) await run(name);
  }
  return true;
});
