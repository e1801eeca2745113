import assert from "node:assert/strict";
import { onStandIn } from "../../support/api_stores.ts";
import { ends, folder, unique, until } from "../../support/command.ts";
import { parity } from "../../support/parity.ts";
import { newKeyPair } from "../../support/stand_ins/jwt.ts";
import { FAULTS, json, silence } from "../../support/stand_ins/server.ts";
import { SHORT_DEADLINE } from "../deadline.ts";
import { EMAIL } from "./stand_in.ts";

const store = await onStandIn("bigquery");
const { api } = store;
const test = (title, fn) => store.test(title, () => (api.reset(), fn()));
const { publicKey, privateKey } = newKeyPair();
api.publicKey = publicKey;

const ON_GOOGLE_CLOUD = { SQL_PASSWORD: undefined };
const withParameter = (parameter) => ({ SQL_DSN: `${api.env.SQL_DSN}&${parameter}` });

function keyed(key) {
  const private_key = key.export({ type: "pkcs8", format: "pem" });
  const account = { type: "service_account", client_email: EMAIL, private_key, token_uri: `${api.origin}/token` };
  return { SQL_PASSWORD: undefined, SQL_KEY_FILE: folder().write("key.json", JSON.stringify(account)) };
}

test("a token comes from a key file or the metadata server, once", async () => {
  assert.equal(await store.value("SELECT 1", keyed(privateKey)), "1");
  assert.equal(await store.value("SELECT 2", ON_GOOGLE_CLOUD), "2");
  const asked = api.seen("token").map(({ method, headers }) => [method, headers.authorization]);
  assert.deepEqual(asked, [["POST", undefined], ["GET", undefined]]);
});

test("without a token, a write is exit 40 and says why", async () => {
  ends(await store.exec("DELETE FROM t", keyed(newKeyPair().privateKey)), 40, /Invalid JWT Signature/);
  api.inject("token", () => json(200, api.tokens.mint()));
  ends(await store.exec("DELETE FROM t", ON_GOOGLE_CLOUD), 40, /not Google's metadata server.*SQL_KEY_FILE/);
  api.inject("token", FAULTS[500], Infinity);
  ends(await store.exec("DELETE FROM t", { ...ON_GOOGLE_CLOUD, SQL_TIMEOUT_SECS: 0.5 }), 40);
  assert.deepEqual(api.seen("submit"), []);
});

test("a decimal parameter is not a float", async () => {
  await store.value("SELECT @{a:NUMBER} + @{b:NUMBER}", { SQL_PARAM_a: "-0.1", SQL_PARAM_b: "0.1234567891" });
  assert.match(api.seen("submit")[0].text, / NUMERIC '-0\.1' .* BIGNUMERIC '0\.1234567891'/);
});

test("the ceiling on bytes billed refuses a query", async () => {
  ends(await store.scalar("SELECT 1", withParameter("maximum_bytes_billed=1MB")), 10, /bytes billed: 1000000/);
  assert.equal(await store.value("SELECT 1", withParameter("maximum_bytes_billed=1GiB")), "1");
  ends(await store.scalar("SELECT 1", withParameter("maximum_bytes_billed=0")), 30, /at least one byte/);
});

test("a rate limit under HTTP 403 is waited out", async () => {
  api.inject("submit", () => json(403, { error: { message: "Slow down", errors: [{ reason: "rateLimitExceeded" }] } }));
  ends(await store.scalar("SELECT 1"), 0, /Trying again.*Slow down/);
});

test("a job whose submission is never answered is cancelled by its name", async () => {
  const mark = unique("mark");
  api.inject("submit", silence);
  ends(
    await store.scalar(store.slow(mark), { ...withParameter(`location=${api.location}`), ...SHORT_DEADLINE }),
    40,
  );
  assert.deepEqual([api.engine.started(mark).length, api.engine.running(mark)], [1, 0]);
});

test("a script has one session, which ends with it", async () => {
  const sql = "CREATE TEMP TABLE kept (n INT); INSERT INTO kept VALUES (4); # a; comment\nSELECT n FROM kept";
  assert.equal((await store.must(sql, { SQL_OUTPUT: "o.csv" })).folder.read("o.3.csv"), "n\r\n4\r\n");
  assert.equal(api.sessions.size, 0);
});

test("a script's own transaction is rolled back when it fails or is left open", async () => {
  const table = unique("t");
  const insert = `BEGIN TRANSACTION; INSERT INTO ${table} VALUES (1)`;
  await store.must(`${store.create(table)}; ${insert}; COMMIT TRANSACTION`);
  assert.equal(ends(await store.script(insert), 20, /its own transaction/).report.committed, "no");
  assert.equal(ends(await store.script(`${insert}; SELECT * FROM missing; COMMIT`), 20).report.committed, "no");
  assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "1");
});

const refusing = (code, reason, message) => () => json(code, { error: { code, message, errors: [{ reason }] } });
const inDataset = (dataset) => ({ SQL_DSN: api.env.SQL_DSN.replace("&dataset=ds", dataset && `&dataset=${dataset}`) });

test("a session starts where its dataset is, though its first statement names no table", async () => {
  const table = unique("t");
  await store.must(`SELECT 1; ${store.create(table)}`);
  await store.must(`SELECT 1; SELECT * FROM ${table}`, withParameter(`location=${api.location}`));
  assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "0");
  assert.equal(api.seen("dataset").length, 1);
  ends(await store.script(`SELECT 1; SELECT * FROM ${table}`, inDataset("")), 20, /in location US.*location=/);
  assert.equal(api.sessions.size, 0);
});

test("a script runs though its dataset cannot be looked up", async () => {
  await store.must("SELECT 1; SELECT 2", inDataset("not_yet_made"));
  api.inject("dataset", refusing(403, "accessDenied", "Access Denied: Dataset proj:ds"));
  await store.must("SELECT 1; SELECT 2");
  assert.equal(api.sessions.size, 0);
});

test("a session whose statement will not stop is ended from outside", async () => {
  const mark = unique("mark");
  api.inject("cancel", () => json(200, {}), Infinity);
  const run = store.launch("script", `SELECT 1; ${store.slow(mark)}`);
  await until(() => api.engine.running(mark), "the statement runs");
  run.kill("SIGTERM");
  ends(await run.result, 143, /not confirmed that the statement stopped/);
  assert.deepEqual([api.engine.started(mark).length, api.engine.running(mark), api.sessions.size], [1, 0, 0]);
});

test("a submission that is refused for what its SQL names is exit 20, and for its project exit 40", async () => {
  const { report } = ends(await store.exec("DELETE FROM t WHERE true", inDataset("absent")), 20, /proj:absent/);
  assert.equal(report.committed, "no");
  const refusals = [
    [403, "accessDenied", "Access Denied: Table proj:ds.t: User does not have permission", 20],
    [409, "duplicate", "Already Exists: Table proj:ds.t", 20],
    [403, "accessDenied", "Access Denied: Project proj: User does not have bigquery.jobs.create", 40],
    [404, "notFound", "Not found: Project proj", 40],
  ];
  for (const [status, reason, message, code] of refusals) {
    api.inject("submit", refusing(status, reason, message));
    assert.equal(ends(await store.exec("CREATE TABLE t (n INT)"), code, RegExp(message)).report.committed, "no");
  }
});

test("a job that already exists, but is not yet to be found, is waited for", async () => {
  const mark = unique("mark");
  api.inject("submit", FAULTS["no reply"]);
  const hidden = api.inject("poll", refusing(404, "notFound", "Not found: Job proj:x"), 3);
  assert.equal(ends(await store.exec(store.create(mark)), 0).report.committed, "yes");
  assert.deepEqual([hidden.met, api.engine.started(mark).length], [3, 1]);
});

test("GOOGLE_APPLICATION_CREDENTIALS names a key, unless another credential is given", async () => {
  const naming = (path) => ({ SQL_PASSWORD: undefined, GOOGLE_APPLICATION_CREDENTIALS: path });
  assert.equal(await store.value("SELECT 1", naming(keyed(privateKey).SQL_KEY_FILE)), "1");
  assert.equal(await store.value("SELECT 1", { GOOGLE_APPLICATION_CREDENTIALS: "absent.json" }), "1");
  assert.equal(await store.value("SELECT 1", { ...naming("absent.json"), ...keyed(privateKey) }), "1");
  const federated = folder().write("key.json", '{"type":"external_account","audience":"canary"}');
  const faults = [["absent.json", /cannot be read/], ['{"key":"canary"}', /cannot be read/], [federated, /JSON key/]];
  for (const [path, message] of faults) {
    const { stderr } = ends(await store.scalar("SELECT 1", naming(path)), 30, message);
    assert.match(stderr, /GOOGLE_APPLICATION_CREDENTIALS/);
    assert.doesNotMatch(stderr, /canary/);
  }
  assert.deepEqual(api.seen("token").map(({ method }) => method), ["POST", "POST"]);
});

test("parity describes a table with its WHERE, since a partition filter may be required", async () => {
  const [source, target] = [unique("partitioned"), unique("partitioned")];
  await store.must(`CREATE TABLE ${source} (n INT, a INT); CREATE TABLE ${target} (n INT, b INT)`);
  const { report } = ends(await parity([store, source], [store, target], { PARITY_WHERE: "n = 1 -- one day" }), 2);
  assert.equal(report.reason, "columns");
});
