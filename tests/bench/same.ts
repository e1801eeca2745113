// Whether two programs wrote the same rows. Each has its own spelling, and some have their own order.
import assert from "node:assert/strict";
import { hash } from "node:crypto";

const FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r?\n)/y;
const ESCAPES = { n: "\n", t: "\t" };

async function* records(path, format) {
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
        yield row.splice(0);
      }
    } else {
      for (const line of rest.slice(0, taken = rest.lastIndexOf("\n") + 1).split("\n").slice(0, -1)) {
        if (format === "ndjson") yield JSON.parse(line);
        else {yield line.split("\t").map((cell) =>
            cell === "NULL" ? null : cell.replace(/\\(.)/g, (_, char) => ESCAPES[char] ?? char)
          );}
      }
    }
    rest = rest.slice(taken);
  }
}

/** Floats go to 32 bits, because `sqlite3` prints 15 digits. */
function plain(value) {
  if (value === null) return "null";
  if (typeof value === "object") return Object.keys(value).sort().map((key) => `${key}:${plain(value[key])}`).join();
  const text = String(value);
  if (/^(t|true|f|false)$/.test(text)) return text[0] === "t" ? "1" : "0";
  if (text.length < 26 && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text)) {
    return String(Number.isInteger(+text) ? +text : Math.fround(+text));
  }
  if (/^\d{4}-\d\d-\d\d[T ]/.test(text)) return text.replace("T", " ").replace(/\+00(:00)?$/, "").replace(/\.0+$/, "");
  return /^(\\x|0x)?[\da-f]{64,}$/i.test(text) ? text.replace(/^.x/, "").toLowerCase() : text;
}

async function digest(path, format) {
  let [rows, sum] = [0, 0];
  for await (const record of records(path, format)) {
    rows++;
    sum = (sum + parseInt(hash("md5", plain(record)).slice(0, 12), 16)) % 2 ** 48;
  }
  return { rows, sum };
}

export async function assertSameRows(ours, theirs, format, theirFormat) {
  const found = await digest(ours, format);
  assert.ok(found.rows > 0);
  assert.deepEqual(found, await digest(theirs, theirFormat), "The two files hold different rows");
}
