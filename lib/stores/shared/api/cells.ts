// The hosted stores send every value as a string. These turn it into what its type suggests.
import { ByteBuffer, Memory } from "../../../core/byte_buffer.ts";
import { CellKind, cellKindOf, paddingOf } from "../../../core/cell_kind.ts";
import type { RawColumn } from "../../../core/sink.ts";
import { writeJson } from "../../../files/ndjson.ts";
import { strictJson } from "../loose_json.ts";
import { malformed } from "./json_scan.ts";

/** A type that is not nested, and how the store's strings of it are read. */
export type Leaf = Pick<RawColumn, "type" | "spelling" | "rewrite">;

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const scratch = new ByteBuffer(256);

export function bytesOfBase64(cell: string | Uint8Array): Uint8Array {
  try {
    return Uint8Array.fromBase64(typeof cell === "string" ? cell : decoder.decode(cell));
  } catch {
    throw malformed("a binary value is not base64");
  }
}

export function bytesOfHex(cell: Uint8Array): Uint8Array {
  try {
    return Uint8Array.fromHex(decoder.decode(cell));
  } catch {
    throw malformed("a binary value is not hexadecimal");
  }
}

/** Valid JSON without its indentation. The bytes are lent until the next call. */
export function compactJson(cell: string | Uint8Array): Uint8Array {
  return asJson(CellKind.json, 0, bytesOf(strictJson(bytesOf(cell))));
}

/** Gives a value inside an array, map or struct the JSON that it would have in a column of its own. */
export function leafWriter(leaf: Leaf): (text: string, quotesJson?: boolean) => string {
  const { rewrite } = leaf;
  const [kind, scale] = [cellKindOf(leaf), paddingOf(leaf)];
  if (kind === CellKind.text && !rewrite) return (text) => JSON.stringify(text);
  return (text, quotesJson) => {
    if (kind === CellKind.number && !scale && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return text;
    const cell = encoder.encode(text);
    const json = decoder.decode(asJson(kind, scale, rewrite ? bytesOf(rewrite(cell)) : cell));
    return quotesJson && kind === CellKind.json ? JSON.stringify(json) : json;
  };
}

function bytesOf(cell: string | Uint8Array): Uint8Array {
  return typeof cell === "string" ? encoder.encode(cell) : cell;
}

function asJson(kind: CellKind, scale: number, cell: Uint8Array): Uint8Array {
  const out = scratch.reserve(cell.length * (kind === CellKind.json ? 1 : 6) + scale + 16);
  return out.bytes.subarray(0, writeJson(kind, scale, new Memory(cell), 0, cell.length, out, 0));
}
