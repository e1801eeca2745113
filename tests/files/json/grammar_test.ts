import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isJson } from "../../../lib/files/json/grammar.ts";

function parses(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

Deno.test("the JSON check agrees with JSON.parse on documents, whole and with one edit", async () => {
  const piece = fc.constantFrom(...' \n\t\0,:[]{}"\\-+.eE01u', "", "null", "NaN", "\\u00e", "é");
  const edited = fc.tuple(fc.json({ maxDepth: 3 }), fc.nat(), fc.nat(2), piece).map(([text, seed, cut, added]) => {
    const at = seed % (text.length + 1);
    return [text, text.slice(0, at) + added + text.slice(at + cut)];
  });
  const scraps = fc.array(piece, { maxLength: 6 }).map((pieces) => [pieces.join("")]);
  const agrees = (text, following) => {
    const bytes = new TextEncoder().encode(text);
    assert.equal(isJson(bytes), parses(text), text);
    const among = new TextEncoder().encode(`[${text}${following}`);
    assert.equal(isJson(among, 1, 1 + bytes.length), parses(text), `${text} before ${following}`);
  };
  const following = fc.constantFrom("]", "}", '"', "1", ".5", "e1", "e", "l", ",1]", ":1}", " ");
  await fc.assert(
    fc.property(fc.oneof(edited, scraps), following, (texts, after) => texts.forEach((text) => agrees(text, after))),
    {
      seed: 1,
      numRuns: 20_000,
    },
  );
});
