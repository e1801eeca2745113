import { join } from "node:path";
import { entriesIn, ignoringErrors, statOf, syncOne } from "./disk.ts";

const PARTIAL = /^\.sqlstep-[\da-f]{16}\.partial$/;
/** A file by this name says that the folder may hold the only copy of some rows. */
const PROTECTED = "protected";

/**
 * A hidden folder, locked for as long as its run lives. The lock dies with the process, in any container. All of a
 * run's folders on one file system can share one lock file, through hard links, so that they take one descriptor.
 */
export class Area {
  path!: string;
  #lock?: Deno.FsFile;
  #protected = false;

  /** `sibling` is an area of the same run, which must not be removed before this one. */
  constructor(parent: string, sibling?: Area) {
    sweep(parent);
    // Another run's sweep can take the folder before we lock it.
    for (let attempt = 0; !this.#claim(parent, sibling); attempt++) {
      if (attempt === 20) throw new Error("The staging folder keeps being removed");
    }
  }

  /** From here on, a later run that finds the folder abandoned keeps it. */
  protect(): void {
    if (this.#protected) return;
    Deno.writeFileSync(join(this.path, PROTECTED), new Uint8Array());
    ignoringErrors(() => syncOne(this.path));
    this.#protected = true;
  }

  /** Takes the folder out of every sweep's reach. */
  keep(): void {
    this.path = markAsKept(this.path);
    this.#unlock();
    for (const name of ["lock", PROTECTED]) ignoringErrors(() => Deno.removeSync(join(this.path, name)));
  }

  remove(): void {
    ignoringErrors(() => Deno.removeSync(join(this.path, PROTECTED)));
    this.#unlock();
    ignoringErrors(() => Deno.removeSync(this.path, { recursive: true }));
  }

  #unlock(): void {
    ignoringErrors(() => this.#lock?.close());
  }

  #claim(parent: string, sibling?: Area): boolean {
    this.path = newPathIn(parent);
    Deno.mkdirSync(this.path);
    if (sibling && sharesLock(sibling.path, this.path)) return true;
    try {
      this.#lock = undefined;
      this.#lock = openLock(this.path);
      if (this.#lock.tryLockSync(true) && statOf(lockOf(this.path))?.ino === this.#lock.statSync().ino) return true;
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
}

function newPathIn(parent: string): string {
  return join(parent, `.sqlstep-${crypto.getRandomValues(new Uint8Array(8)).toHex()}.partial`);
}

function lockOf(folder: string): string {
  return join(folder, "lock");
}

/** False where the file system has no hard links. */
function sharesLock(holder: string, folder: string): boolean {
  try {
    Deno.linkSync(lockOf(holder), lockOf(folder));
    return true;
  } catch {
    return false;
  }
}

function openLock(folder: string): Deno.FsFile {
  return Deno.openSync(lockOf(folder), { write: true, create: true });
}

function markAsKept(folder: string): string {
  const kept = folder.replace(/\.partial$/, ".kept");
  Deno.renameSync(folder, kept);
  return kept;
}

/** Clears what killed runs left. */
function sweep(parent: string): void {
  for (const { name, isDirectory } of entriesIn(parent)) {
    if (!isDirectory || !PARTIAL.test(name)) continue;
    const folder = join(parent, name);
    ignoringErrors(() => {
      using lock = openLock(folder);
      if (!lock.tryLockSync(true)) return;
      if (statOf(join(folder, PROTECTED))) {
        markAsKept(folder);
        return;
      }
      // If it were emptied in place, a run that has only just made it could lock a new file there, and go on to use it.
      const doomed = newPathIn(parent);
      Deno.renameSync(folder, doomed);
      Deno.removeSync(doomed, { recursive: true });
    });
  }
}
