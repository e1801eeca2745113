import assert from "node:assert/strict";
import { signed } from "../../../lib/stores/dms/acs3.ts";
import { onStandIn } from "../../support/api_stores.ts";
import { ends, folder, sqlstep, unique, until } from "../../support/command.ts";
import { FAULTS, json, silence } from "../../support/stand_ins/server.ts";
import { SHORT_DEADLINE } from "../deadline.ts";
import { SESSION_TOKEN } from "./stand_in.ts";

const store = await onStandIn("dms");
const { api } = store;
const test = (title, fn) => store.test(title, () => (api.reset(), api.cap = 200, fn()));
const at = (query) => ({ SQL_DSN: `${api.origin}/?${query}` });

Deno.test("signed() reproduces Alibaba Cloud's worked example", () => {
  const { headers } = signed({
    host: "ecs.cn-shanghai.aliyuncs.com",
    query: { RegionId: "cn-shanghai", ImageId: "win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd" },
    headers: {
      "x-acs-action": "RunInstances",
      "x-acs-version": "2014-05-26",
      "x-acs-date": "2023-10-26T10:22:32Z",
      "x-acs-signature-nonce": "3156853299f313e23d1673dc12e1703d",
    },
    keyId: "YourAccessKeyId",
    secret: "YourAccessKeySecret",
  });
  assert.match(headers.authorization, /,Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0$/);
});

test("a temporary key's token is signed for", async () => {
  const temporary = { SQL_USER: "STS.tester", SQL_PASSWORD: "temporary-canary" };
  assert.equal(await store.value("SELECT '!*(+ ~é'", { ...temporary, SQL_SESSION_TOKEN: SESSION_TOKEN }), "!*(+ ~é");
  ends(await store.scalar("SELECT 1", temporary), 40, /InvalidSecurityToken/);
});

test("the database is found by its exact names, or is refused", async () => {
  assert.equal(await store.value("SELECT 1", at("instance=Production&database=shop")), "1");
  assert.equal(await store.value("SELECT 1", at("db_id=42")), "1");
  assert.equal(api.seen("search").length, 2);
  ends(await store.exec("DELETE FROM t", at("instance=pro&database=shop")), 30, /no database "shop"/);
  ends(await store.exec("DELETE FROM t", at("instance=twin&database=shop")), 30, /several .* 41, 43/);
});

test("a failure at each of the three levels is one", async () => {
  ends(await store.exec("DELETE FROM t", { ...at("db_id=42"), SQL_PASSWORD: "wrong" }), 40, /SignatureDoesNotMatch/);
  ends(await store.exec("DELETE FROM t", at("db_id=41")), 40, /no permission/);
  ends(await store.exec("DELETE FROM missing"), 20, /no such table/);
  api.inject("submit", () => json(200, { Success: true }));
  ends(await store.exec("DELETE FROM t"), 41, /0 results/);
});

test("throttling is waited out under a fresh nonce", async () => {
  api.inject("submit", () => json(400, { Code: "Throttling.User", Message: "Flow control" }), 2);
  ends(await store.exec(store.create(unique("t"))), 0, /Flow control/);
});

test("a result that DMS has capped is refused, wherever the cap is", async () => {
  assert.deepEqual(ends(await store.rows(store.series(201)), 10, /200 rows, but the query has 201/).folder.list(), []);
  api.cap = 7;
  ends(await store.rows(store.series(8)), 10, /7 rows, but the query has 8/);
  api.cap = 1000;
  assert.equal(ends(await store.rows(store.series(999)), 0).report.rows, 999);
  api.inject("count", FAULTS[500]);
  assert.deepEqual(ends(await store.rows(store.series(5)), 40).folder.list(), []);
});

test("what cannot be counted passes only below the cap, and a write is never counted", async () => {
  const table = unique("t");
  const rows = (n) => `WITH s AS (${store.series(n)}) INSERT INTO ${table} SELECT n FROM s RETURNING n`;
  await store.must(store.create(table));
  assert.equal(ends(await store.rows(rows(199)), 0).report.rows, 199);
  ends(await store.rows(rows(200)), 10, /cannot be counted/);
  assert.deepEqual(api.seen("count"), []);
  assert.equal(await store.value(`SELECT count(*) FROM ${table}`), "399");
});

test("a cap below the default is found for what cannot be counted, and one above it is no bar", async () => {
  await store.must(["x", "y", "z"].map((name) => store.create(unique(name))).join(";"));
  for (api.cap of [1, 2]) ends(await store.rows("SHOW TABLES"), 10, /cannot be counted/);
  api.cap = 1;
  ends(await store.scalar(store.series(2)), 10, /cap/);
  api.cap = 1000;
  const table = unique("t");
  await store.must(store.create(table));
  assert.equal(ends(await store.rows(`INSERT INTO ${table} ${store.series(300)} RETURNING n`), 0).report.rows, 300);
});

test("a query that may call a stored function runs once", async () => {
  const mark = unique("mark");
  assert.equal(
    ends(await store.rows(`SELECT to_number('1') AS ${mark} FROM (${store.series(3)}) s`), 0).report.rows,
    3,
  );
  assert.equal(api.engine.started(mark).length, 1);
});

test("a query that DMS has lost, or a count that is left running, is not called stopped", async () => {
  api.inject("submit", () => json(200, { Success: false, ErrorCode: "InternalError", ErrorMessage: "Read timed out" }));
  assert.equal(ends(await store.scalar("SELECT 1"), 40, /not confirmed/).report.committed, "no");
  api.inject("count", silence);
  const run = store.launch("rows", store.series(3));
  await until(() => api.seen("count").length, "the count is sent");
  run.kill("SIGTERM");
  ends(await run.result, 143, /not confirmed/);
});

test("what DMS says of a statement that worked is shown", async () => {
  api.inject("submit", () => json(200, { Success: true, Results: [{ Success: true, Message: "2 rows were masked" }] }));
  ends(await store.exec("SELECT 1"), 0, /2 rows were masked/);
});

test("two SHOW statements give two files", async () => {
  await store.must(store.create("orders"));
  const { folder } = await store.must("SHOW DATABASES; SHOW TABLES;", { SQL_OUTPUT: "o.csv", SQL_CSV_NULL: "null" });
  assert.deepEqual([folder.list(), folder.read("o.1.csv")], [["o.1.csv", "o.2.csv"], "Database\r\nshop\r\n"]);
  assert.match(folder.read("o.2.csv"), /^Tables_in_shop\r\norders\r\n/);
});

test("two columns of one name are refused in every format", async () => {
  ends(await store.rows("SELECT 1 AS id, 2 AS id", { SQL_OUTPUT: "o.csv" }), 20, /"id"/);
});

test("a deadline says that a write's outcome is unknown", async () => {
  const sql = `CREATE TABLE ${unique("t")} AS ${store.slow("n")}`;
  ends(await store.exec(sql, SHORT_DEADLINE), 41, /not confirmed[^]*outcome is unknown/);
});

test("a dump with bytes that are not UTF-8 is refused, since the API carries only text", async () => {
  const path = folder().at("dump.sql");
  const dump = "-- MySQL dump 10.13\nSELECT 1;\nINSERT INTO t VALUES (_binary '\xff');\n";
  Deno.writeFileSync(path, Uint8Array.from(dump, (char) => char.charCodeAt(0)));
  ends(await sqlstep(store.env, ["script", "--statement-file", path]), 30, /not UTF-8/);
  assert.equal(api.seen("submit").length, 0);
});
