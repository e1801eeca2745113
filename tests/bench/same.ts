// Whether two programs wrote the same rows. Each has its own spelling, and some have their own order.
import assert from "node:assert/strict";

const FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r?\n)/y;
const ESCAPES = { n: "\n", t: "\t" };
const unescape = (cell) => cell === "NULL" ? null : cell.replace(/\\(.)/g, (_, char) => ESCAPES[char] ?? char);

async function eachRecord(path, format, take) {
  let rest = "";
  for await (const text of (await Deno.open(path)).readable.pipeThrough(new TextDecoderStream())) {
    rest += text;
    let taken = 0;
    if (format === "csv") {
      FIELD.lastIndex = 0;
      for (let row = [], match; (match = FIELD.exec(rest)) && !match[2]?.startsWith('"');) {
        row.push(match[1]?.replaceAll('""', '"') ?? (match[2] || null));
        if (match[3] === ",") continue;
        taken = FIELD.lastIndex;
        take(row.splice(0));
      }
    } else {
      for (const line of rest.slice(0, taken = rest.lastIndexOf("\n") + 1).split("\n").slice(0, -1)) {
        if (format === "ndjson") take(JSON.parse(line));
        else take(line.split("\t").map(unescape));
      }
    }
    rest = rest.slice(taken);
  }
}

/** Floats go to 32 bits, because `sqlite3` prints 15 digits. */
const plainNumber = (number) => Number.isInteger(number) ? number : Math.fround(number);
const BOOLEANS = new Map([["t", 1], ["true", 1], ["f", 0], ["false", 0]]);

function plainText(text) {
  if (text.length < 6 && BOOLEANS.has(text)) return BOOLEANS.get(text);
  if (text.length < 26 && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) return plainNumber(+text);
  if (/^\d{4}-\d\d-\d\d[T ]/.test(text)) return text.replace("T", " ").replace(/(\.0+)?(\+00(:00)?)?$/, "");
  return text.length >= 64 && /^(\\x|0x)?[\da-f]+$/i.test(text) ? text.replace(/^.x/, "").toLowerCase() : text;
}

const FLOAT = new Float64Array(1);
const HALVES = new Int32Array(FLOAT.buffer);
const mix = (hash, value) => (hash = Math.imul(hash ^ value, 0x9e3779b1)) ^ hash >>> 15;

/** The order of an object's keys does not count. */
function hashOf(value) {
  let hash = 1;
  if (value === null) return hash;
  if (typeof value === "object") {
    if (Array.isArray(value)) return value.reduce((hash, item) => mix(hash, hashOf(item)), 2);
    for (const key in value) hash = hash + mix(mix(3, hashOfText(key)), hashOf(value[key])) | 0;
    return mix(4, hash);
  }
  const plain = typeof value === "string" ? plainText(value) : plainNumber(+value);
  if (typeof plain === "string") return hashOfText(plain);
  FLOAT[0] = plain + 0;
  return mix(mix(5, HALVES[0]), HALVES[1]);
}

function hashOfText(text) {
  let hash = 6;
  for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  return hash;
}

async function digest(path, format) {
  let [rows, sum] = [0, 0];
  await eachRecord(path, format, (record) => {
    rows++;
    sum = (sum + (hashOf(record) >>> 0)) % 2 ** 48;
  });
  return { rows, sum };
}

export async function assertSameRows(ours, theirs, format, theirFormat) {
  const found = await digest(ours, format);
  assert.ok(found.rows > 0);
  assert.deepEqual(found, await digest(theirs, theirFormat), "The two files hold different rows");
}
