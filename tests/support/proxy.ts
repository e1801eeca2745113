import net from "node:net";

/**
 * A loopback proxy in front of one of our servers. `decide` sees each chunk, with its direction, its connection's
 * number and the bytes that went before it in that direction. It may answer `{ action, after }`: pass `after` bytes of
 * the chunk, then "cut" the connection, "stall" it, or "trickle" all that follows in small pieces. `decide` may also
 * change the chunk in place, or answer `{ lateMs }` to hold it back. Given several ports, it sends each connection to the next, as a balancer does.
 */
export async function proxy(port, decide = () => undefined) {
  const sockets = new Set();
  const ports = [port].flat();
  let connections = 0;
  const server = net.createServer((client) => {
    const connection = connections++;
    const upstream = net.connect(ports[connection % ports.length], "127.0.0.1");
    let state;
    const relay = (from, to, direction) => {
      let before = 0;
      let queue = Promise.resolve();
      const later = (step) => queue = queue.then(step);
      sockets.add(from.setNoDelay(true));
      from.on("error", () => {}).on("close", () => later(() => to.end()));
      from.on("data", (chunk) => {
        if (state === "stall" || state === "cut") return;
        const verdict = state ? undefined : decide({ chunk, direction, connection, before });
        before += chunk.length;
        state ??= verdict?.action;
        const passed = state === "cut" || state === "stall" ? chunk.subarray(0, verdict.after ?? 0) : chunk;
        const piece = state === "trickle" ? Math.max(3, Math.ceil(chunk.length / 13)) : passed.length;
        from.pause();
        if (verdict?.lateMs) later(() => new Promise((resolve) => setTimeout(resolve, verdict.lateMs)));
        for (let at = 0; at < passed.length; at += piece) {
          later(() => new Promise((resolve) => to.write(passed.subarray(at, at + piece), resolve)));
          if (state === "trickle") later(() => new Promise((resolve) => setTimeout(resolve, 1)));
        }
        later(() => state === "cut" ? (from.destroy(), to.end()) : from.resume());
      });
    };
    relay(client, upstream, "up");
    relay(upstream, client, "down");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    port: server.address().port,
    /** The same DSN, through the proxy. */
    reroute: (dsn) => dsn.replace(`:${ports[0]}`, `:${server.address().port}`),
    async [Symbol.asyncDispose]() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
