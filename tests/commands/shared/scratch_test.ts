// A target without transactional DDL is written through tables of our own, which a failure must not leave.
import assert from "node:assert/strict";
import { inDatabase } from "../../stores/mysql/databases.ts";
import { ends } from "../../support/command.ts";
import { copy, into } from "../../support/copy.ts";
import { load } from "../../support/load.ts";
import { proxy } from "../../support/proxy.ts";
import { mysql, SERVERS, sqlite } from "../../support/stores.ts";

const REFUSED = {
  load: (target) => load(target, "t", `a,b\n${"1,2\n".repeat(100_000)}3\n`),
  copy: (target) => copy(sqlite, target, into("SELECT random() AS n", "t")),
};

for (const [command, refused] of Object.entries(REFUSED)) {
  mysql.test(`a refused ${command} leaves no table on a server that is slow to connect to`, async () => {
    await using db = await inDatabase(mysql);
    const slowGreeting = ({ direction, before }) => direction === "down" && !before ? { lateMs: 1000 } : undefined;
    await using far = await proxy(SERVERS.mysql.port, slowGreeting);
    ends(await refused(mysql.with({ SQL_DSN: far.reroute(db.env.SQL_DSN) })), 10);
    assert.equal(await db.own("SHOW TABLES"), "");
  });
}
