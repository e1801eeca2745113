// How Databricks spells values: each as a string, and a nested one as JSON text whose leaves are strings again.
import type { Rewrite } from "../../core/sink.ts";
import { isNested, type Type } from "../../core/type.ts";
import { bytesOfBase64, leafWriter } from "../shared/api/cells.ts";
import { plainIso } from "../shared/api/iso_times.ts";
import { malformed } from "../shared/api/json_scan.ts";
import { strictJson } from "../shared/loose_json.ts";

const decoder = new TextDecoder();

export function rewriteOf(type: Type): Rewrite | undefined {
  if (type.kind === "binary") return bytesOfBase64;
  if (type.kind === "timestamp") return plainIso;
  if (type.kind === "json") return strictJson;
  if (type.kind === "decimal") return (type.scale ?? 0) > 6 ? withoutExponent : undefined;
  if (!isNested(type)) return undefined;
  const read = readerOf(type);
  return (cell, quotesJson) => {
    const tokens = new Tokens(decoder.decode(cell), quotesJson);
    const json = read(tokens);
    return tokens.ended ? json : misfit();
  };
}

/** Java spells a decimal below a millionth as `1.5E-9`, or `0E-10`. */
function withoutExponent(cell: Uint8Array): string | Uint8Array {
  if (!cell.includes(69)) return cell;
  const [, sign, first, rest = "", places] = /^(-?)(\d)(?:\.(\d+))?E-([1-9]\d?)$/.exec(decoder.decode(cell)) ??
    misfit();
  return `${sign}0.${"0".repeat(+places - 1)}${first}${rest}`;
}

/** JSON, piece by piece. To parse it whole would reorder a map's numeric keys, and merge two fields of one name. */
class Tokens {
  readonly #tokens: string[];
  #at = 0;

  constructor(text: string, readonly quotesJson?: boolean) {
    this.#tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+|\S/gs) ?? [];
  }

  get ended(): boolean {
    return this.#at === this.#tokens.length;
  }

  /** Passes over the token if it is next. */
  skip(token: string): boolean {
    if (this.#tokens[this.#at] !== token) return false;
    this.#at++;
    return true;
  }

  /** What the next string says. Any other value gives its JSON. */
  text(): string {
    const start = this.#at;
    let depth = 0;
    do {
      const token = this.#tokens[this.#at++] ?? misfit();
      depth += token === "[" || token === "{" ? 1 : token === "]" || token === "}" ? -1 : 0;
    } while (depth > 0);
    const first = this.#tokens[start];
    if (first[0] !== '"') return this.#tokens.slice(start, this.#at).join("");
    try {
      return JSON.parse(first);
    } catch {
      return misfit();
    }
  }

  key(): string {
    const key = this.text();
    return this.skip(":") ? key : misfit();
  }

  /** Reads the items between two brackets, and gives them back between the same. */
  items(open: string, close: string, item: (index: number) => string): string {
    if (!this.skip(open)) misfit();
    const items: string[] = [];
    while (!this.skip(close)) items.push(!items.length || this.skip(",") ? item(items.length) : misfit());
    return open + items.join(",") + close;
  }
}

/** Takes one value, and gives its JSON. */
type Reader = (tokens: Tokens) => string;

function readerOf(type: Type): Reader {
  const read = notNullReaderOf(type);
  return (tokens) => tokens.skip("null") ? "null" : read(tokens);
}

function notNullReaderOf(type: Type): Reader {
  if (type.kind === "list") {
    const element = readerOf(type.element);
    return (tokens) => tokens.items("[", "]", () => element(tokens));
  }
  if (type.kind === "map") {
    const [key, value] = [keyWriter(type.key), readerOf(type.value)];
    return (tokens) => tokens.items("{", "}", () => `${key(tokens.key())}:${value(tokens)}`);
  }
  if (type.kind === "struct") {
    const fields = type.fields.map((field) => readerOf(field.type));
    return (tokens) =>
      tokens.items("{", "}", (i) => `${JSON.stringify(tokens.key())}:${fields[i]?.(tokens) ?? misfit()}`);
  }
  const write = leafWriter({ type, rewrite: rewriteOf(type) });
  return (tokens) => write(tokens.text(), tokens.quotesJson);
}

/** A key in JSON is a string, whatever its type. */
function keyWriter(type: Type): (text: string) => string {
  if (isNested(type)) return (text) => JSON.stringify(text);
  const write = leafWriter({ type, rewrite: rewriteOf(type) });
  return (text) => {
    const json = write(text);
    return json[0] === '"' ? json : JSON.stringify(json);
  };
}

function misfit(): never {
  throw malformed("a value does not match its column's type");
}
