import assert from "node:assert/strict";
import { onStandIn } from "../../support/api_stores.ts";
import { ends, unique, UNLIMITED } from "../../support/command.ts";
import { FAULTS } from "../../support/stand_ins/server.ts";
import { CLIENT, stillRunning } from "./stand_in.ts";

const store = await onStandIn("databricks");
const { api } = store;
const test = (title, fn) => store.test(title, () => (api.reset(), api.storage.reset(), fn()));
const OAUTH = { SQL_CLIENT_ID: CLIENT.id, SQL_PASSWORD: CLIENT.secret };
const WHOLE = "n\r\n1\r\n2\r\n3\r\n4\r\n5\r\n";
api.pageRows = 2;

/** Changes the text of a true reply. */
const replacing = (from, to) => async (act) => {
  const reply = await act();
  return { ...reply, body: reply.body.replace(from, to) };
};

test("a small budget keeps the result inline; a large one takes links, which get no token", async () => {
  assert.equal(await store.csv(store.series(5)), WHOLE);
  assert.deepEqual(api.storage.requests, []);
  assert.equal(await store.csv(store.series(5), UNLIMITED), WHOLE);
  assert.deepEqual(api.storage.requests.map(({ headers }) => headers.authorization), [undefined, undefined, undefined]);
});

test("a download that fails or has expired is tried again, and its address is never shown", async () => {
  for (const fault of [...Object.values(FAULTS), (act) => (api.expireLinks(), act())]) {
    const injected = api.storage.inject("page", fault);
    const { file, stderr } = ends(await store.rows(store.series(5), { ...UNLIMITED, SQL_OUTPUT: "o.csv" }), 0);
    assert.deepEqual([file, injected.met], [WHOLE, 1]);
    assert.doesNotMatch(stderr, /canary/);
  }
});

test("a truncated or expired result is a failure", async () => {
  const cases = [['"truncated":false', '"truncated":true', 10, /truncated/], ["SUCCEEDED", "CLOSED", 40, /expired/]];
  for (const [from, to, code, message] of cases) {
    api.reset();
    api.inject("poll", replacing(from, to), Infinity);
    assert.deepEqual(ends(await store.rows(store.series(5)), code, message).folder.list(), []);
  }
});

test("a result past the inline limit is over the budget", async () => {
  ends(await store.rows(`SELECT ${store.text(27_000_000)} AS v`), 10, /SQL_MAX_BYTES/);
});

test("a minted token is renewed before it expires, and when it is refused", async () => {
  // The store goes on taking these tokens, so only their stated life, shorter than a poll's pause, can renew them.
  api.inject("token", replacing('"expires_in":3600', '"expires_in":0.01'), Infinity);
  api.inject("poll", stillRunning, 2);
  assert.equal(await store.value("SELECT 1", OAUTH), "1");
  assert.ok(api.seen("token").length > 2);
  api.reset();
  for (const step of ["submit", "poll", "page"]) api.inject(step, (act) => (api.tokens.expireMinted(), act()));
  const mark = unique("mark");
  assert.equal(await store.csv(`${store.series(5)} /* ${mark} */ LIMIT 5`, OAUTH), WHOLE);
  assert.equal(api.engine.started(mark).length, 1);
});

test("a wrong client secret is exit 40", async () => {
  ends(await store.exec("DELETE FROM t", { ...OAUTH, SQL_PASSWORD: "wrong" }), 40, /Client authentication failed/);
});

test("a parameter is not one of Spark's variables", async () => {
  assert.equal(await store.value("SELECT @{p}", { SQL_PARAM_p: "\\${env:HOME}" }), "\\${env:HOME}");
});

test("the last chunk closes the statement, so it is asked for once and after all the others", async () => {
  assert.equal(await store.csv(store.series(1), UNLIMITED), "n\r\n1\r\n");
  assert.deepEqual(api.seen("page"), []);
  for (const budget of [{}, UNLIMITED]) {
    api.inject(({ url }) => url.endsWith("/chunks/1"), FAULTS[500]);
    assert.equal(await store.csv(store.series(5), budget), WHOLE);
  }
  const injected = api.storage.inject("page", FAULTS["a cut body"]);
  assert.deepEqual([await store.csv(store.series(2), UNLIMITED), injected.met], ["n\r\n1\r\n2\r\n", 1]);
});

test("a refusal whose code is a number shows its message", async () => {
  ends(await store.scalar("SELECT 1", { SQL_PASSWORD: "wrong" }), 40, /HTTP 401: Credential was not sent/);
});
