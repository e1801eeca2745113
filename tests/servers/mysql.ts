import { join } from "node:path";
import { freePort, PASSWORD, serve, serverFolder, UNPRIVILEGED } from "./process.ts";
import { callTool, obtain } from "./tools.ts";

async function start(name, parent, initialize, extra) {
  const tool = await obtain(name);
  const folder = serverFolder(parent, name);
  const port = freePort();
  const socket = join(folder, "socket");
  // A server that starts deletes all temporary tables in its tmpdir, even those that another server is using.
  const base = ["--no-defaults", `--datadir=${join(folder, "data")}`, `--tmpdir=${serverFolder(folder, "tmp")}`];
  await initialize(tool, base, { cwd: folder, ...UNPRIVILEGED });
  const args = [
    ...base,
    `--port=${port}`,
    `--socket=${socket}`,
    "--bind-address=127.0.0.1",
    "--local-infile=1",
    "--max-allowed-packet=1G",
    "--innodb-buffer-pool-size=512M",
    "--innodb-flush-log-at-trx-commit=0",
    "--character-set-server=utf8mb4",
    "--max-connect-errors=1000000",
    // A default that would change values if sqlstep relied on the server's.
    "--default-time-zone=-05:00",
    ...extra(tool),
  ];
  const client = (sql) => callTool(tool, name, ["--no-defaults", "-S", socket, "-u", "root"], { input: sql });
  await serve(tool, `${name}d`, args, { folder, ready: () => client("SELECT 1") });
  await client(`CREATE DATABASE test; DROP USER IF EXISTS ''@localhost;
    CREATE USER tester IDENTIFIED BY '${PASSWORD}'; GRANT ALL ON *.* TO tester WITH GRANT OPTION;
    CREATE USER certified REQUIRE X509;`);
  return { tool, port, socket };
}

export function startMysql(parent, certificates) {
  return start(
    "mysql",
    parent,
    (tool, base, options) => callTool(tool, "mysqld", [...base, "--initialize-insecure"], options),
    () => [
      "--mysqlx=0",
      "--sync-binlog=0",
      "--log-bin-trust-function-creators=1",
      `--ssl-ca=${certificates}/ca.pem`,
      `--ssl-cert=${certificates}/server.pem`,
      `--ssl-key=${certificates}/server.key`,
    ],
  );
}

/** It has no TLS, so it is also the server that does not offer it. */
export function startMariadb(parent) {
  const basedir = (tool) => tool.home ? [`--basedir=${tool.home}/usr`] : [];
  return start(
    "mariadb",
    parent,
    (tool, base, options) => {
      const args = [...base, ...basedir(tool), "--auth-root-authentication-method=normal", "--skip-test-db"];
      return callTool(tool, "mariadb-install-db", args, options);
    },
    (tool) => [...basedir(tool), "--skip-ssl"],
  );
}
