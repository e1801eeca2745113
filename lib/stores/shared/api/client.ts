// Requests to a statement API: who gets the credential, what a status means, and how much of a reply is held.
import * as z from "zod/mini";
import manifest from "../../../../package.json" with { type: "json" };
import { ByteBuffer } from "../../../core/byte_buffer.ts";
import { isLoopback } from "../../../core/dsn.ts";
import type { Connection } from "../../../core/engine.ts";
import { Failure } from "../../../core/failure.ts";
import type { Log } from "../../../core/log.ts";
import type { RowSink } from "../../../core/sink.ts";
import { within } from "../../../core/waiting.ts";
import { MAX_ROW_BYTES } from "../../../files/budget.ts";
import { MORE, skipValue } from "../../../files/json/skipping.ts";
import { chunksOf, excerptOf, Http, originOf } from "../http.ts";
import { findArray, malformed, parseEnvelope } from "./json_scan.ts";
import { Busy, retrying } from "./retry.ts";

export interface ApiRequest {
  /** A path on the store's host, or a whole address. */
  url: string;
  method?: "POST" | "DELETE";
  headers?: Record<string, string>;
  /** An object goes as JSON. */
  body?: string | object;
  /** It goes without the store's credential, whatever its host. */
  anonymous?: boolean;
  /** Error statuses whose replies the caller reads. */
  accepts?: number[];
  /** Whether the caller reads the reply to another error status, judging by its text. */
  acceptsText?(status: number, text: string): boolean;
  /** The reply comes only when the statement ends, so silence is no fault. */
  blocks?: boolean;
}

export interface Credential {
  headers(signal: AbortSignal): Record<string, string> | Promise<Record<string, string>>;
  /** After a 401. Returns whether there is another token to try. */
  forget?(): boolean;
}

/** A vendor's account of an error status. */
export interface Refusal {
  message: string;
  code?: string;
  /** A rate limit, under another status than 429. */
  busy?: boolean;
}

/** What limits a reply that is held whole. */
export type Room = Pick<RowSink, "room" | "overflow">;

export interface Call<T> {
  signal: AbortSignal;
  schema: z.ZodMiniType<T>;
  /** The keys that lead to the reply's rows, which are then left as bytes. */
  rowsAt?: string[];
  room?: Room;
  /** It may start a statement, and the protocol cannot tell a repeat from a second one. */
  once?: boolean;
  /** An abort ends only the waits between attempts: the reply names the statement that is to be cancelled. */
  awaited?: boolean;
}

export interface Reply<T> {
  status: number;
  headers: Headers;
  body: T;
  rows?: Uint8Array;
}

const OauthError = z.object({ error: z.string(), error_description: z.optional(z.string()) });

const FIRST_ANSWER_MS = 30_000;
const SILENCE_MS = 120_000;
const NEVER = new AbortController().signal;

function fixedRoom(bytes: number): Room {
  return {
    room: () => bytes,
    overflow() {
      throw new Failure("store", `The store's reply is larger than the limit of ${bytes / 2 ** 20} MiB`);
    },
  };
}

/** A path with its query. Undefined values are left out. */
export function withQuery(path: string, query: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}` : path;
}

export class Client {
  credential?: Credential;
  readonly #origin: string;
  readonly #http: Http;
  #reached = false;

  constructor(connection: Connection, readonly log: Log, readonly explain: (body: unknown) => Refusal | undefined) {
    this.#origin = new URL(originOf(connection.dsn)).origin;
    this.#http = new Http(connection);
  }

  retrying<T>(attempt: (number: number) => Promise<T>, signal: AbortSignal, once?: boolean): Promise<T> {
    return retrying(attempt, { signal, once, log: this.log, reached: () => this.#reached });
  }

  /** A request and its whole reply, tried again where that is safe. */
  call<T>(request: ApiRequest | ((attempt: number) => ApiRequest), call: Call<T>): Promise<Reply<T>> {
    const attempt = async (number: number) => {
      const asked = typeof request === "function" ? request(number) : request;
      return await this.read(await this.send(asked, call.signal, call.awaited), call);
    };
    return this.retrying(attempt, call.signal, call.once);
  }

  /** One attempt. An error status is a Failure. */
  async send(request: ApiRequest, signal: AbortSignal, awaited = false): Promise<Response> {
    const url = this.#resolve(request.url);
    const credential = url.origin === this.#origin && !request.anonymous ? this.credential : undefined;
    const { method, body } = request;
    const fetchOnce = async () => {
      const headers = {
        "accept": "application/json",
        "user-agent": `sqlstep/${manifest.version}`,
        ...typeof body === "object" && { "content-type": "application/json" },
        ...request.headers,
        ...await credential?.headers(signal),
      };
      if (signal.aborted) throw new Failure("store", "Cancelled before the request was sent", { unsent: true });
      const text = typeof body === "object" ? JSON.stringify(body) : body;
      const fetching = this.#http.fetch(url, { method, headers, body: text, signal: awaited ? NEVER : signal });
      return await (request.blocks ? fetching : unlessSilent(fetching, this.#reached ? SILENCE_MS : FIRST_ANSWER_MS));
    };
    let response = await fetchOnce();
    this.#reached = true;
    if (response.status === 401 && credential?.forget?.()) {
      await excerptOf(response);
      response = await fetchOnce();
    }
    if (response.ok || request.accepts?.includes(response.status)) return response;
    const text = await excerptOf(response);
    if (request.acceptsText?.(response.status, text)) return new Response(new Blob([text]).stream(), response);
    throw this.#refusal(response, text);
  }

  /** Holds a reply whole, and refuses it while it arrives if it outgrows its room. */
  async read<T>(response: Response, { schema, rowsAt, room }: Omit<Call<T>, "signal">): Promise<Reply<T>> {
    const limit = room ?? fixedRoom(rowsAt ? MAX_ROW_BYTES : 2 ** 26);
    const held = new ByteBuffer(1 << 12);
    for await (const chunk of bodyOf(response)) {
      if (held.size + chunk.length > limit.room()) limit.overflow();
      held.add(chunk);
    }
    const { bytes } = held;
    const start = rowsAt ? findArray(bytes, rowsAt) : MORE;
    const end = start === MORE ? MORE : skipValue(bytes, start);
    const pieces = end === MORE ? [bytes] : [bytes.subarray(0, start), bytes.subarray(end)];
    const parsed = schema.safeParse(bytes.length ? parseEnvelope(...pieces) : undefined);
    if (!parsed.success) {
      throw malformed(`"${parsed.error.issues[0].path.join(".") || "its body"}" is not as the API describes it`);
    }
    const { status, headers } = response;
    return { status, headers, body: parsed.data, rows: end === MORE ? undefined : bytes.subarray(start, end) };
  }

  #refusal(response: Response, text: string): Failure {
    const { status, headers } = response;
    let refusal;
    try {
      const body = JSON.parse(text);
      const oauth = OauthError.safeParse(body).data;
      refusal = oauth ? { message: oauth.error_description ?? oauth.error, code: oauth.error } : this.explain(body);
    } catch {
      // A proxy's page, most likely.
    }
    // Masked before the cut, which could halve a secret.
    const plain = this.log.mask(text).replace(/<[^>]*>|\s/g, " ").replace(/ +/g, " ").trim().slice(0, 300);
    const why = status < 400 ? "a redirect, which is never followed" : refusal?.message ?? plain;
    const message = `${new URL(response.url).host} answered HTTP ${status}${why && `: ${why}`}`;
    const code = refusal?.code ?? String(status);
    if (status === 429 || refusal?.busy) return new Busy(message, code, Number(headers.get("retry-after")) * 1000 || 0);
    return new Failure("store", message, { code, inDoubt: status >= 500 || status === 408 });
  }

  #resolve(address: string): URL {
    const url = URL.parse(address, this.#origin);
    const plainIsSafe = url && (isLoopback(url.hostname) || this.#origin.startsWith("http:"));
    if (url?.protocol === "https:" || url?.protocol === "http:" && plainIsSafe) return url;
    throw new Failure("store", `Refused to go to ${url?.host || "an address that the store gave"}: it is not HTTPS`);
  }
}

/** A connection can die without a word, which would hang a run that has no deadline. */
async function unlessSilent<T>(work: Promise<T>, ms: number): Promise<T> {
  if (await within(ms, work)) return work;
  throw new Failure("store", `The store did not answer within ${ms / 1000} s`, { inDoubt: true });
}

/** Each chunk is only lent. */
export async function* bodyOf(response: Response): AsyncGenerator<Uint8Array> {
  const chunks = chunksOf(response);
  try {
    for (let next; !(next = await unlessSilent(chunks.next(), SILENCE_MS)).done;) yield next.value;
  } finally {
    chunks.return(undefined);
  }
}
