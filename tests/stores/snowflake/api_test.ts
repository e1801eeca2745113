import assert from "node:assert/strict";
import { onStandIn } from "../../support/api_stores.ts";
import { ends, folder, unique } from "../../support/command.ts";
import { newKeyPair } from "../../support/stand_ins/jwt.ts";
import { FAULTS, json } from "../../support/stand_ins/server.ts";
import { TOKENS } from "./stand_in.ts";

const store = await onStandIn("snowflake");
const { api } = store;
const { publicKey, privateKey } = newKeyPair();
api.publicKey = publicKey;

const keyed = (key, format) => ({
  SQL_USER: "tester",
  SQL_PASSWORD: undefined,
  SQL_KEY_FILE: folder().write("key.p8", key.export({ type: "pkcs8", format: "pem", ...format })),
});

store.test("each token type is named to the store", async () => {
  assert.equal(await store.value("SELECT 1", { SQL_TOKEN_TYPE: "OAuth", SQL_PASSWORD: TOKENS.OAUTH }), "1");
  assert.doesNotMatch(ends(await store.scalar("SELECT 1", { SQL_PASSWORD: TOKENS.OAUTH }), 40, /401/).stderr, /canary/);
  await store.value("SELECT 1", keyed(privateKey));
  const jwt = api.requests.at(-1).headers.authorization.slice("Bearer ".length);
  assert.equal(await store.value("SELECT 2", { SQL_TOKEN_TYPE: "keypair_jwt", SQL_PASSWORD: jwt }), "2");
});

store.test("a private key signs in, in either PEM form and under a passphrase", async () => {
  const locked = keyed(privateKey, { cipher: "aes-256-cbc", passphrase: "open sesame" });
  const regional = api.env.SQL_DSN.replace("org-acct", "org-acct.eu-west-1.aws");
  assert.equal(await store.value("SELECT 1", { ...keyed(privateKey, { type: "pkcs1" }), SQL_DSN: regional }), "1");
  assert.equal(await store.value("SELECT 1", { ...locked, SQL_PASSWORD: "open sesame" }), "1");
  ends(await store.scalar("SELECT 1", locked), 30, /passphrase/);
  ends(await store.scalar("SELECT 1", { ...locked, SQL_PASSWORD: "wrong" }), 30, /passphrase/);
});

store.test("a JWT that is refused is not shown", async () => {
  assert.doesNotMatch(ends(await store.scalar("SELECT 1", keyed(newKeyPair().privateKey)), 40, /401/).stderr, /eyJ/);
});

store.test("a script is one request, so it has one session", async () => {
  api.reset();
  const sql = `CREATE TEMP TABLE kept (n INT); // a comment; here
    BEGIN; INSERT INTO kept VALUES (1), (2); COMMIT; SELECT count(*) AS n, $$a;'b$$ AS t FROM kept -- last`;
  const { folder, report } = await store.must(sql, { SQL_OUTPUT: "o.csv" });
  assert.deepEqual([folder.list(), folder.read("o.5.csv")], [["o.5.csv"], "n,t\r\n2,a;'b\r\n"]);
  assert.deepEqual([api.seen("submit").length, report.affected_rows], [1, 2]);
});

store.test("a script's failure points into its own statement", async () => {
  const { report } = ends(await store.script("SELECT 'é😀';\n-- why\nSELECT 1; SELECT 2,\n 3 WHERE FROM"), 20);
  const { statement, line, column, message } = report.error;
  assert.deepEqual([statement, line, column, report.committed], [3, 4, 10, "no"]);
  assert.doesNotMatch(message, /JavaScript/);
  ends(await store.script(`SELECT 1; ${store.lateError}`), 10);
});

store.test("a script that would leave its transaction open does not run", async () => {
  const mark = unique("mark");
  ends(await store.script(`BEGIN; COMMIT; BEGIN TRANSACTION; ${store.create(mark)}`), 20, /add a COMMIT/);
  assert.deepEqual(api.engine.started(mark), []);
});

store.test("no warehouse is the platform's fault, and nothing was written", async () => {
  ends(await store.exec("DELETE FROM t", { SQL_DSN: api.origin }), 40, /No active warehouse/);
});

const withCode = (code, message) => async (act) => {
  const reply = await act();
  return reply.status === 200 ? json(200, { ...JSON.parse(reply.body), code, message }) : reply;
};

store.test("a result that Snowflake calls incomplete is refused, and any other code is shown", async () => {
  api.inject("poll", withCode("391908"), Infinity);
  assert.deepEqual(ends(await store.rows(store.series(3)), 10, /391908/).folder.list(), []);
  ends(await store.script("SELECT 1; SELECT 2", { SQL_OUTPUT: "o.csv" }), 10, /391908/);
  ends(await store.exec("SELECT 1"), 0);
  api.reset();
  api.inject("poll", withCode("090999", "Something of note"), Infinity);
  ends(await store.scalar("SELECT 1"), 0, /Something of note \[090999\]/);
  api.reset();
});

store.test("a write whose submission goes unanswered is not sent again while it may be running", async () => {
  const mark = unique("mark");
  api.inject("submit", FAULTS["no reply"]);
  ends(await store.exec(`CREATE TABLE ${mark} AS SELECT wait(1) AS n`), 41, /not confirmed/);
  assert.equal(api.engine.started(mark).length, 1);
  api.inject("submit", FAULTS["no reply"]);
  assert.equal(await store.value("SELECT 1"), "1");
});

store.test("a 429 that has a handle is a running statement, which is not sent again", async () => {
  const mark = unique("mark");
  api.runningStatus = 429;
  const result = await store.exec(`CREATE TABLE ${mark} AS SELECT wait(0.3) AS n`, { SQL_TIMEOUT_SECS: 30 });
  api.runningStatus = 202;
  assert.doesNotMatch(ends(result, 0).stderr, /Trying again/);
  assert.equal(api.engine.started(mark).length, 1);
  api.inject("submit", () => json(429, { code: "390505", message: "Too many requests." }));
  ends(await store.scalar("SELECT 1"), 0, /Trying again.*Too many requests/);
});

store.test("SQLSTATE 22 is not always bad data, and a failure shows its SQLSTATE and handle", async () => {
  const failures = [
    ["090105", "22000", "Cannot perform SELECT. This session does not have a current database.", 20],
    ["090106", "22000", "Cannot perform CREATE TABLE. This session does not have a current schema.", 20],
    ["090073", "22000", "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.", 40],
    ["001045", "22023", "SQL compilation error:\nargument needs to be a string: '1'", 20],
    ["100038", "22018", "Numeric value 'warehouse: SQL compilation error' is not recognized", 10],
  ];
  for (const [code, sqlState, message, exitCode] of failures) {
    api.inject("poll", () => json(422, { code, sqlState, message }));
    const { report, stderr } = ends(await store.scalar("SELECT 1"), exitCode);
    assert.ok(stderr.includes(`SQLSTATE ${sqlState}, handle ${report.query_id}`), stderr);
    const wrapped = 'Execution of multiple statements failed on statement "SELECT 1" (at line 1, position 0).\n' +
      `${message} in SYSTEM$MULTISTMT`;
    api.inject("poll", () => json(422, { code: "100132", sqlState: "P0000", message: wrapped }));
    ends(await store.script("SELECT 1; SELECT 2"), exitCode);
  }
});

store.test("the DSN's time zone goes with the statement", async () => {
  api.reset();
  await store.value("SELECT 1", { SQL_DSN: `${api.env.SQL_DSN}&timezone=Europe/Berlin` });
  assert.equal(JSON.parse(api.seen("submit")[0].text).parameters.timezone, "Europe/Berlin");
});
