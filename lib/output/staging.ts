import { basename, dirname, join, resolve } from "node:path";
import { Failure, messageOf } from "../failure.ts";

const PARTIAL = /^\.sqlstep-[\da-f]{16}\.partial$/;

/** Runs a file operation, whose failure is the machine's. */
export function onDisk<T>(target: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure("store", `Cannot write "${target}": ${messageOf(error)}`, { cause: error });
  }
}

export function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path.replace(/(?<=.)\/+$/, ""));
  } catch {
    return undefined;
  }
}

/** Refuses a target that a rename could not, or must not, replace with a file. */
export function checkFileTarget(target: string): void {
  const info = statOf(target);
  // /dev/stdout is a plain file when standard output is redirected to one.
  if (target.endsWith("/") || info && !info.isFile || /^\/(dev\/(fd\/|std)|proc\/)/.test(resolve(target))) {
    throw new Failure("call", `Cannot write "${target}": it is a folder, a device or a pipe, not a file`);
  }
  const folder = nearestExisting(dirname(resolve(target)));
  if (!statOf(folder)!.isDirectory) throw new Failure("call", `Cannot write "${target}": "${folder}" is not a folder`);
}

function nearestExisting(path: string): string {
  return statOf(path) ? path : nearestExisting(dirname(path));
}

/** A hidden folder, locked for as long as its run lives. The lock dies with the process, in any container. */
class Area {
  path!: string;
  #lock!: Deno.FsFile;

  constructor(parent: string) {
    Area.#sweep(parent);
    // Another run's sweep can take the folder before we lock it.
    for (let attempt = 0; !this.#claim(parent); attempt++) {
      if (attempt === 20) throw new Error("The staging folder keeps being removed");
    }
  }

  #claim(parent: string): boolean {
    this.path = join(parent, `.sqlstep-${crypto.getRandomValues(new Uint8Array(8)).toHex()}.partial`);
    Deno.mkdirSync(this.path);
    try {
      this.#lock = Area.#openLock(this.path);
      if (this.#lock.tryLockSync(true) && statOf(join(this.path, "lock"))?.ino === this.#lock.statSync().ino) {
        return true;
      }
      this.#lock.close();
      return false;
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return false;
      // A file system without locks: nobody can sweep here either.
      if (this.#lock) return true;
      Deno.removeSync(this.path, { recursive: true });
      throw error;
    }
  }

  static #openLock(path: string): Deno.FsFile {
    return Deno.openSync(join(path, "lock"), { write: true, create: true });
  }

  /** Removes what killed runs left. */
  static #sweep(parent: string): void {
    for (const { name, isDirectory } of ignoringErrors(() => [...Deno.readDirSync(parent)]) ?? []) {
      if (!isDirectory || !PARTIAL.test(name)) continue;
      ignoringErrors(() => {
        using lock = Area.#openLock(join(parent, name));
        if (lock.tryLockSync(true)) Deno.removeSync(join(parent, name), { recursive: true });
      });
    }
  }

  /** Takes the folder out of the sweep's reach. */
  keep(): void {
    const kept = this.path.replace(/\.partial$/, ".kept");
    Deno.renameSync(this.path, kept);
    this.path = kept;
  }

  remove(): void {
    ignoringErrors(() => this.#lock.close());
    ignoringErrors(() => Deno.removeSync(this.path, { recursive: true }));
  }
}

function ignoringErrors<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

interface Entry {
  target: string;
  /** The target with links followed, so that a link stays a link. */
  destination: string;
  area: Area;
  slot: string;
}

/** Files and folders that appear whole or not at all. Each is written under its own name, beside its target. */
export class Staging {
  readonly #areas = new Map<string, Area>();
  readonly #entries = new Map<string, Entry>();

  /** Where to write what will become `target`. */
  pathFor(target: string): string {
    return stagedPath(this.#entries.get(resolve(target)) ?? onDisk(target, () => this.#add(target)));
  }

  /** Proves that the target's folder takes files, before any work is done. */
  prepare(target: string): void {
    onDisk(target, () => this.#areaFor(realPath(target)));
  }

  /** The targets for which something was written. */
  get targets(): string[] {
    return this.#written().map(({ target }) => target);
  }

  get stagedPaths(): string[] {
    return this.#written().map(stagedPath);
  }

  sync(): void {
    for (const entry of this.#written()) onDisk(entry.target, () => syncTree(stagedPath(entry)));
  }

  /** From here on, what is staged may be the only copy, so no later run may clear it. */
  protect(): void {
    for (const [parent, area] of this.#areas) onDisk(parent, () => area.keep());
  }

  /** Moves everything into place. If one move fails, those before it are undone. */
  publish(): void {
    const entries = this.#written();
    const undo: (() => void)[] = [];
    try {
      for (const entry of entries) onDisk(entry.target, () => moveIntoPlace(entry, entry !== entries.at(-1), undo));
    } catch (error) {
      for (const step of undo.reverse()) ignoringErrors(step);
      throw error;
    }
    for (const folder of new Set(entries.map(({ destination }) => dirname(destination)))) {
      ignoringErrors(() => syncOne(folder));
    }
    this.discard();
  }

  discard(): void {
    for (const area of this.#areas.values()) area.remove();
    this.#areas.clear();
    this.#entries.clear();
  }

  #add(target: string): Entry {
    const destination = realPath(target);
    const entry = { target, destination, area: this.#areaFor(destination), slot: String(this.#entries.size) };
    // A file that replaces a private one must not be readable while it is staged.
    Deno.mkdirSync(dirname(stagedPath(entry)), { mode: 0o700 });
    this.#entries.set(resolve(target), entry);
    return entry;
  }

  /** Missing folders are made only on success, so the area goes in the nearest one that exists. */
  #areaFor(destination: string): Area {
    const parent = nearestExisting(dirname(destination));
    if (!this.#areas.has(parent)) this.#areas.set(parent, new Area(parent));
    return this.#areas.get(parent)!;
  }

  #written(): Entry[] {
    return [...this.#entries.values()].filter((entry) => statOf(stagedPath(entry)));
  }
}

/** The absolute path, with links followed. */
export function realPath(path: string): string {
  const info = statOf(path);
  return info?.isFile || info?.isDirectory ? Deno.realPathSync(resolve(path)) : resolve(path);
}

function stagedPath({ area, slot, target }: Entry): string {
  return join(area.path, slot, basename(resolve(target)));
}

function moveIntoPlace(entry: Entry, moreFollow: boolean, undo: (() => void)[]): void {
  const { destination } = entry;
  const staged = stagedPath(entry);
  const aside = join(entry.area.path, `${entry.slot}.old`);
  const old = statOf(destination);
  const isFolder = statOf(staged)!.isDirectory;
  if (old && old.isDirectory !== isFolder) throw new Error(`A ${old.isDirectory ? "folder" : "file"} is in the way`);
  Deno.mkdirSync(dirname(destination), { recursive: true });
  if (old) {
    ignoringErrors(() => Deno.chmodSync(staged, old.mode! & 0o7777));
    if (isFolder) Deno.renameSync(destination, aside);
    else if (moreFollow) ignoringErrors(() => Deno.linkSync(destination, aside));
    undo.push(() => Deno.renameSync(aside, destination));
  }
  Deno.renameSync(staged, destination);
  undo.push(() => Deno.renameSync(destination, staged));
}

function syncTree(path: string): void {
  if (!statOf(path)!.isDirectory) return syncOne(path);
  for (const { name } of Deno.readDirSync(path)) syncTree(join(path, name));
  ignoringErrors(() => syncOne(path));
}

function syncOne(path: string): void {
  using file = Deno.openSync(path);
  file.syncSync();
}
