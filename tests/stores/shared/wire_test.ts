// What the two wire protocols have in common: TLS, sockets, and connections that break.
import assert from "node:assert/strict";
import { freePort } from "../../servers/process.ts";
import { ends, unique, UNLIMITED } from "../../support/command.ts";
import { proxy } from "../../support/proxy.ts";
import { certificate, mariadb, mysql, postgres, SERVERS } from "../../support/stores.ts";

const WIRES = [
  {
    store: postgres,
    modes: { off: "sslmode=disable", on: "sslmode=require", chain: "sslmode=verify-ca", full: "sslmode=verify-full" },
    files: ["sslrootcert", "sslcert", "sslkey"],
    encrypted: "SELECT ssl::int FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
    socket: (server) => `postgres://tester@/test?host=${server.socket}&port=${server.port}`,
  },
  {
    store: mysql,
    modes: {
      off: "ssl-mode=DISABLED",
      on: "ssl-mode=required",
      chain: "ssl-mode=VERIFY_CA",
      full: "ssl-mode=VERIFY_IDENTITY",
    },
    files: ["ssl-ca", "ssl-cert", "ssl-key"],
    encrypted: "SELECT variable_value <> '' FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
    socket: (server) => `mysql://tester@/test?socket=${server.socket}`,
  },
];

for (const { store, modes, files: [root, cert, key], encrypted, socket } of WIRES) {
  const dsn = store.env.SQL_DSN;
  const ca = certificate("ca.pem");

  store.test("TLS is used when offered, and can be required or turned off", async () => {
    assert.equal(await store.value(encrypted), "1");
    assert.equal(await store.value(encrypted, { SQL_DSN: `${dsn}?${modes.on}` }), "1");
    assert.equal(await store.value(encrypted, { SQL_DSN: `${dsn}?${modes.off}` }), "0");
  });

  store.test("a private CA is trusted only when it is given", async () => {
    const SQL_DSN = `${dsn}?${modes.full}`;
    ends(await store.scalar(encrypted, { SQL_DSN }), 40, /SQL_CA_FILE/);
    ends(await store.scalar(encrypted, { SQL_DSN, SQL_CA_FILE: certificate("alone.pem") }), 40, /SQL_CA_FILE/);
    ends(await store.scalar(encrypted, { SQL_DSN: `${dsn}?${modes.chain}` }), 40, /SQL_CA_FILE/);
    assert.equal(await store.value(encrypted, { SQL_DSN, SQL_CA_FILE: ca }), "1");
    assert.equal(await store.value(encrypted, { SQL_DSN, SSL_CERT_FILE: ca }), "1");
    assert.equal(await store.value(encrypted, { SQL_DSN: `${SQL_DSN}&${root}=${ca}` }), "1");
  });

  store.test("a certificate for another name passes a check of the chain, and fails a full one", async () => {
    const byName = dsn.replace("127.0.0.1", "localhost");
    assert.equal(await store.value(encrypted, { SQL_DSN: `${byName}?${modes.chain}`, SQL_CA_FILE: ca }), "1");
    ends(await store.scalar(encrypted, { SQL_DSN: `${byName}?${modes.full}`, SQL_CA_FILE: ca }), 40, /TLS failed/);
  });

  store.test("a client certificate logs in", async () => {
    const base = `${dsn.replace("tester", "certified").replace(/\/test$/, store === mysql ? "" : "/test")}?${modes.on}`;
    const SQL_DSN = `${base}&${cert}=${certificate("client.pem")}&${key}=${certificate("client.key")}`;
    assert.match(await store.value("SELECT current_user", { SQL_DSN, SQL_PASSWORD: "" }), /^certified/);
    ends(await store.scalar("SELECT 1", { SQL_DSN: base, SQL_PASSWORD: "" }), 40);
  });

  store.test("a Unix socket connects", async () => {
    assert.equal(await store.value(encrypted, { SQL_DSN: socket(SERVERS[store.name]) }), "0");
  });

  store.test("a connection cut at any stage is exit 40 and no file; at COMMIT, 41 and the file is kept", async () => {
    const t = unique("t");
    await store.must(store.create(t));
    const sql = `INSERT INTO ${t} VALUES (1); ${store.series(50_000)}`;
    const run = async (decide) => {
      await using via = await proxy(SERVERS[store.name].port, decide);
      return await store.script(sql, {
        ...UNLIMITED,
        SQL_OUTPUT: "o.csv",
        SQL_DSN: `${via.reroute(dsn)}?${modes.off}`,
      });
    };
    for (const bytes of [0, 20, 130, 600, 5000, 200_000]) {
      const { folder, report } = ends(
        await run(({ direction, before, chunk, connection }) =>
          !connection && direction === "down" && before + chunk.length > bytes
            ? { action: "cut", after: bytes - before }
            : undefined
        ),
        40,
      );
      assert.deepEqual([folder.list(), report.committed], [[], "no"]);
    }
    assert.equal(await store.value(`SELECT count(*) FROM ${t}`), "0");

    const atCommit = ({ chunk }) => chunk.includes("COMMIT") ? { action: "cut", after: chunk.length } : undefined;
    const { report, stderr, folder } = ends(await run(atCommit), 41, /outcome is unknown/);
    assert.deepEqual([report.committed, folder.has("o.2.csv")], ["unknown", false]);
    const [, kept] = /kept in "(.*)"/.exec(stderr);
    await store.ndjson("SELECT 1 AS n", { DAGRON_ARTIFACTS: folder.path });
    assert.equal(Deno.readTextFileSync(kept).split("\n").length, 50_002);
  });

  store.test("a connection that goes silent ends at the deadline", async () => {
    await using via = await proxy(
      SERVERS[store.name].port,
      ({ before }) => before > 3000 ? { action: "stall" } : undefined,
    );
    const extra = { ...UNLIMITED, SQL_TIMEOUT_SECS: 1, SQL_DSN: via.reroute(dsn) };
    assert.deepEqual(ends(await store.rows(store.series(50_000), extra), 40, /Timed out/).folder.list(), []);
  });

  store.test("rows that arrive in pieces are the same rows", async () => {
    await using via = await proxy(SERVERS[store.name].port, () => ({ action: "trickle" }));
    const sql = `SELECT n, repeat('é', n) AS t, NULL AS z FROM (${store.series(300)}) s ORDER BY n`;
    assert.equal(await store.ndjson(sql, { SQL_DSN: `${via.reroute(dsn)}?${modes.off}` }), await store.ndjson(sql));
  });

  store.test("a port where nothing listens is exit 40", async () => {
    const SQL_DSN = dsn.replace(/:\d+/, `:${freePort()}`);
    ends(await store.scalar("SELECT 1", { SQL_DSN }), 40, /Cannot connect to 127.0.0.1/);
  });
}

mariadb.test("a server without TLS is used as it is, unless TLS is required", async () => {
  assert.equal(await mariadb.value("SELECT 1"), "1");
  ends(
    await mariadb.scalar("SELECT 1", { SQL_DSN: `${mariadb.env.SQL_DSN}?ssl-mode=REQUIRED` }),
    40,
    /secure connection/,
  );
});
