/** Settles as `work` does, unless the signal aborts first. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** How `work` settled, or undefined if it has not within `ms`. Never rejects. */
export function within<T>(ms: number, work: Promise<T>): Promise<PromiseSettledResult<T> | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), ms);
    Promise.allSettled([work]).then(([result]) => {
      clearTimeout(timer);
      resolve(result);
    });
  });
}

/** Asks again until `running` settles: a store ignores a cancel request that overtakes its statement. */
export async function insistUntil(running: Promise<unknown>, ask: () => Promise<unknown>): Promise<void> {
  for (let attempt = 0; attempt < 10; attempt++) {
    await ask();
    if (await within(100, running)) return;
  }
  throw new Error("The statement may still be running");
}

/** Resolves after `ms`, or as soon as the signal aborts. */
export async function pause(ms: number, signal = new AbortController().signal): Promise<void> {
  let timer;
  await unlessAborted(new Promise((resolve) => timer = setTimeout(resolve, ms)), signal).catch(() => {});
  clearTimeout(timer);
}

/** The time until a deadline, which counts from the start of the process. The runtime warns of a timer below zero. */
export function msLeft(deadlineSecs: number): number {
  return Math.max(0, deadlineSecs * 1000 - performance.now());
}

/** Lets timers, signals and answers that are due have their turn. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

/** As `Promise.all`, but it fails only once all have settled, so that none is left working. */
export async function allOnceSettled<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(work);
  return await Promise.all(work);
}

/** A controller that aborts when the signal does, and can also be aborted alone. */
export function following(signal: AbortSignal): AbortController {
  const controller = new AbortController();
  if (signal.aborted) controller.abort(signal.reason);
  signal.addEventListener("abort", () => controller.abort(signal.reason));
  return controller;
}
