// Where a statement's rows go.
import { type Batch, BatchBuilder } from "./batch.ts";
import { Failure } from "./failure.ts";
import { type Column, withZone } from "./type.ts";

/** Takes a statement's rows. Any method may throw to refuse them; `Session.run` then rejects with that error. */
export interface RowSink {
  /** Starts a result set. */
  columns(columns: Column[]): void;
  /** The batch and its bytes are only lent. */
  rows(batch: Batch): void;
  /**
   * If the sink is behind, a promise that resolves when it can take more, and never rejects. The transport stops reading
   * until then, though it may still hand over what it has already read.
   */
  backlog?(): Promise<void> | undefined;
  /** The most bytes that a transport may hold for one row that is still arriving. */
  room(): number;
  /** Throws the refusal for a row that outgrew `room()`. */
  overflow(): never;
  /** Refuses early when the store says how many rows are coming. */
  announce?(rows: number): void;
  /** The result is expected to be small, whatever `room()` allows. */
  readonly small?: boolean;
  /**
   * Dates and times will be read, not just passed on. The transport then spells them year first, and gives each zoned
   * timestamp an offset, or its type a `zone`. Where it can do neither, `files/values/times.ts` refuses the value.
   */
  readonly readsTimes?: boolean;
  /** It reads `packed` columns, which spares a binary protocol the spelling of values that would only be parsed. */
  readonly takesPacked?: boolean;
  /** JSON inside a list, a struct or a map comes as a string of its text, so that its `null` is not taken for NULL. */
  readonly takesQuotedJson?: boolean;
  /** It passes every cell on unread, in the store's binary form. The store's `OwnBinary` says for which columns it may. */
  readonly takesOwnBinary?: boolean;
}

/** A row of a small result, as text. */
export type TextRow = (string | null)[];

export type RowTarget = Pick<RowSink, "rows" | "backlog" | "room" | "overflow">;

/** A plain object that passes every call on, to be spread into one that changes some. */
export function forwardingTo(sink: RowSink): RowSink {
  return {
    columns: (columns) => sink.columns(columns),
    rows: (batch) => sink.rows(batch),
    backlog: () => sink.backlog?.(),
    room: () => sink.room(),
    overflow: () => sink.overflow(),
    announce: (rows) => sink.announce?.(rows),
    small: sink.small,
    readsTimes: sink.readsTimes,
    takesPacked: sink.takesPacked,
    takesQuotedJson: sink.takesQuotedJson,
    takesOwnBinary: sink.takesOwnBinary,
  };
}

/** Tells the sink that the store spells instants in this zone, where their type names none. */
export function spelledIn(zone: string | undefined, sink: RowSink): RowSink {
  if (!zone) return sink;
  const placed = (column: Column) => ({ ...column, type: withZone(column.type, zone) });
  return { ...forwardingTo(sink), columns: (columns) => sink.columns(columns.map(placed)) };
}

/** `quotesJson` is the sink's `takesQuotedJson`. */
export type Rewrite = (cell: Uint8Array, quotesJson?: boolean) => string | Uint8Array;

/** A column whose cells have to be rewritten to fit its description. */
export type RawColumn = Column & { rewrite?: Rewrite };

/** Starts a result set. Returns where to send its batches, so that the columns with a rewrite get it on the way. */
export function startResult(sink: RowSink, columns: RawColumn[]): RowTarget {
  sink.columns(columns);
  const direct = forwardingTo(sink);
  if (!columns.some((column) => column.rewrite)) return direct;
  const builder = new BatchBuilder();
  return {
    ...direct,
    rows({ bytes, spans, used }) {
      for (let i = 0; i < used;) {
        for (const { rewrite } of columns) {
          const start = spans[i++];
          const end = spans[i++];
          if (start < 0) builder.addNull();
          else if (rewrite) builder.add(rewrite(bytes.subarray(start, end), direct.takesQuotedJson));
          else builder.addBytes(bytes, start, end);
        }
      }
      builder.drainInto(sink);
    },
  };
}

export function secondResult(): Failure {
  return new Failure("sql", "Cannot take the result: the statement gave a second result set");
}
