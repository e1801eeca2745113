// JSON rows to batches. A cell is a span of the reply's own bytes, so no value is ever parsed.
import { Batch } from "../../../core/batch.ts";
import { ByteBuffer } from "../../../core/byte_buffer.ts";
import { Failure } from "../../../core/failure.ts";
import type { RowTarget } from "../../../core/sink.ts";
import { unescape } from "../../../files/json/escapes.ts";
import { isJson } from "../../../files/json/grammar.ts";
import { hadEscape, MORE, skipSpace, skipString, skipValue } from "../../../files/json/skipping.ts";
import { findArray, malformed, parseEnvelope } from "./json_scan.ts";

/** What stands before, between and after the cells of a row. */
export type Framing = [open: string, between: string, close: string];

const ROW_SEPARATOR = Uint8Array.of(44);

/** Passes over these bytes, with any white space before each. */
function expect(bytes: Uint8Array, at: number, pattern: Uint8Array): number {
  for (let i = 0; i < pattern.length; at++) {
    if (at >= bytes.length) return MORE;
    if (bytes[at] === pattern[i]) i++;
    else if (bytes[at] > 32) throw malformed("a row does not fit the columns");
  }
  return at;
}

/** Reads the pages of one result set. */
export class JsonRows {
  /** How many rows have been handed over. */
  count = 0;
  readonly #batch = new Batch();
  readonly #framing: Uint8Array[];
  /** Where `spans` has the current row's strings that hold escapes. */
  readonly #escaped: Int32Array;
  #seen = 0;
  #closed = false;

  constructor(readonly target: RowTarget, readonly width: number, framing: Framing = ["[", ",", "]"]) {
    this.#framing = framing.map((text) => new TextEncoder().encode(text));
    this.#escaped = new Int32Array(width);
  }

  /**
   * Hands over the rows of the array that `keys` lead to, while they arrive, but for the first `skip`. A page without
   * that array has no rows.
   */
  async read(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, keys: string[], skip = 0): Promise<void> {
    const held = new ByteBuffer(1 << 12);
    let before: Uint8Array | undefined;
    let stuckAt = 0;
    this.#seen = 0;
    this.#closed = false;
    const advance = () => {
      if (!before) {
        const open = findArray(held.bytes, keys);
        if (open === MORE) return;
        before = held.bytes.slice(0, open);
        held.drop(open + 1);
      }
      if (!this.#closed) held.drop(this.#takeRows(held.bytes, skip));
    };
    for await (const chunk of chunks) {
      held.add(chunk);
      // Waiting for twice the bytes keeps a row of many chunks from being scanned once for each.
      if (held.size < stuckAt * 2 && held.size <= this.target.room()) continue;
      advance();
      if ((stuckAt = held.size) > this.target.room()) this.target.overflow();
      await this.target.backlog?.();
    }
    advance();
    await this.target.backlog?.();
    if (before && !this.#closed) throw malformed("it ends among the rows");
    parseEnvelope(...before ? [before] : [], held.bytes);
  }

  /** Returns how many bytes it used. */
  #takeRows(bytes: Uint8Array, skip: number): number {
    const batch = this.#batch;
    let used = 0;
    batch.used = 0;
    for (let at; (at = skipSpace(bytes, used)) < bytes.length;) {
      if (bytes[at] === 93) {
        this.#closed = true;
        used = at + 1;
        break;
      }
      if (this.#seen) at = expect(bytes, at, ROW_SEPARATOR);
      if ((at = this.#readRow(bytes, at)) === MORE) break;
      used = at;
      if (this.#seen++ >= skip) batch.used += this.width * 2;
    }
    this.count += batch.used / 2 / this.width;
    batch.bytes = bytes.subarray(0, used);
    this.#handOver();
    return used;
  }

  /** Asking for the page again would pass over these rows, so a fault in one of their values is final. */
  #handOver(): void {
    try {
      this.#batch.drainInto(this.target);
    } catch (error) {
      if (error instanceof Failure && error.details.inDoubt) error.details.inDoubt = false;
      throw error;
    }
  }

  /** Writes a row's spans after those in use. The bytes are changed only once the row is known to be whole. */
  #readRow(bytes: Uint8Array, at: number): number {
    const framing = this.#framing;
    const spans = this.#batch.reserve(this.width);
    const length = bytes.length;
    let span = this.#batch.used;
    let escapes = 0;
    for (let column = 0; column < this.width; column++, span += 2) {
      if ((at = expect(bytes, at, framing[column ? 1 : 0])) === MORE) return MORE;
      if ((at = skipSpace(bytes, at)) >= length) return MORE;
      const first = bytes[at];
      if (first === 34) {
        spans[span] = at + 1;
        if ((at = skipString(bytes, at)) === MORE) return MORE;
        spans[span + 1] = at - 1;
        if (hadEscape) this.#escaped[escapes++] = span;
        continue;
      }
      const start = at;
      if ((at = skipValue(bytes, at)) === MORE) return MORE;
      const isNull = at - start === 4 && first === 110 && bytes[at - 3] === 117 && bytes[at - 2] === 108 &&
        bytes[at - 1] === 108;
      if (!isNull && (first | 32) !== 123 && !isJson(bytes, start, at)) throw malformed("a value is not JSON");
      spans[span] = isNull ? -1 : start;
      spans[span + 1] = at;
    }
    if ((at = expect(bytes, at, framing[2])) === MORE) return MORE;
    while (escapes) {
      const cell = this.#escaped[--escapes];
      spans[cell + 1] = unescape(bytes, spans[cell], spans[cell + 1]);
      if (spans[cell + 1] < 0) throw malformed("a string has a broken escape");
    }
    return at;
  }
}
