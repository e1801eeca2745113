import { certificate } from "./stores.ts";

/** A loopback HTTP server for the length of a test. `secure` names one of the test certificates. */
export function web(handler, secure) {
  const tls = secure && {
    cert: Deno.readTextFileSync(certificate(`${secure}.pem`)),
    key: Deno.readTextFileSync(certificate(`${secure}.key`)),
  };
  const stop = new AbortController();
  const onError = () => new Response(null, { status: 500 });
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, onError, signal: stop.signal, ...tls },
    handler,
  );
  return {
    url: `${secure ? "https" : "http"}://127.0.0.1:${server.addr.port}`,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await server.finished;
    },
  };
}

/** A handler that passes each request on to one of our own servers. */
export const forwardTo = (port) => async (request) => {
  const headers = { Authorization: request.headers.get("Authorization") ?? "", "Accept-Encoding": "identity" };
  return await fetch(`http://127.0.0.1:${port}/${new URL(request.url).search}`, {
    method: "POST",
    headers,
    body: await request.bytes(),
  });
};
