// Lists, maps and structs, whose cells are JSON.
import * as arrow from "@uwdata/flechette";
import type { Memory } from "../../core/byte_buffer.ts";
import type { Field, Type } from "../../core/type.ts";
import { BRACE, BRACKET, JsonCursor, type Token, wrongShape } from "../json/cursor.ts";
import { textOf } from "../values/misfit.ts";
import { addEach, type ArrowData, type Leaf, Offsets, type PartBuilder, Validity } from "./builder.ts";
import { BytesBuilder } from "./bytes_builder.ts";
import { FixedBuilder } from "./fixed_builder.ts";

/** For a stored type. `inHex`: its binary values are spelled `\x00ff`, as they always are inside JSON. */
export function builderFor(type: Type, inHex = true): PartBuilder {
  switch (type.kind) {
    case "list":
      return new ListBuilder(type, builderFor(type.element));
    case "map":
      return new MapBuilder(type, builderFor(type.key), builderFor(type.value));
    case "struct":
      return new StructBuilder(type, type.fields);
    case "binary":
      return new BytesBuilder(type, inHex);
    case "text":
    case "json":
    case "other":
      return new BytesBuilder(type);
    default:
      return new FixedBuilder(type);
  }
}

function addPart(builder: PartBuilder, cursor: JsonCursor): void {
  if (cursor.skipsNull()) builder.addNull();
  else builder.addJson(cursor);
}

abstract class NestedBuilder implements PartBuilder {
  abstract readonly arrowType: arrow.DataType;
  abstract readonly length: number;
  protected readonly validity = new Validity();
  readonly #cursor = new JsonCursor();

  constructor(readonly type: Type, readonly parts: PartBuilder[]) {}

  abstract addNull(): void;
  abstract addJson(cursor: JsonCursor): void;
  abstract take(): ArrowData;

  get size(): number {
    return this.parts.reduce((sum, part) => sum + part.size, this.length * 4);
  }

  add(source: Memory, start: number, end: number): void {
    addPart(this, this.#cursor.open(source, start, end));
  }

  addCells(source: Memory, spans: Int32Array, first: number, last: number, step: number): void {
    addEach(this, source, spans, first, last, step);
  }

  leaves(): Leaf[] {
    return this.parts.flatMap((part) => part.leaves());
  }
}

/** Any number of items a row. */
abstract class RepeatedBuilder extends NestedBuilder {
  protected readonly offsets = new Offsets();

  get length(): number {
    return this.offsets.length;
  }

  addNull(): void {
    this.validity.markNull(this.length);
    this.endRow();
  }

  protected endRow(): void {
    this.offsets.add(this.parts[0].length);
  }

  protected takeWith(items: ArrowData): ArrowData {
    return { ...this.validity.take(this.arrowType, this.length), offsets: this.offsets.take(), children: [items] };
  }
}

class ListBuilder extends RepeatedBuilder {
  readonly arrowType: arrow.DataType;

  constructor(type: Type, readonly element: PartBuilder) {
    super(type, [element]);
    this.arrowType = arrow.list(arrow.field("element", element.arrowType));
  }

  addJson(cursor: JsonCursor): void {
    for (let more = cursor.enter(BRACKET); more; more = cursor.more()) addPart(this.element, cursor);
    this.endRow();
  }

  take(): ArrowData {
    return this.takeWith(this.element.take());
  }
}

class MapBuilder extends RepeatedBuilder {
  readonly arrowType: arrow.DataType;
  readonly #entry: arrow.DataType;

  constructor(type: Type, readonly key: PartBuilder, readonly value: PartBuilder) {
    super(type, [key, value]);
    this.#entry = arrow.struct([arrow.field("key", key.arrowType, false), arrow.field("value", value.arrowType)]);
    this.arrowType = {
      typeId: arrow.Type.Map,
      keysSorted: false,
      children: [arrow.field("key_value", this.#entry, false)],
      offsets: Int32Array,
    };
  }

  /** A key of any type is a string, which holds its text or its JSON. */
  addJson(cursor: JsonCursor): void {
    for (let more = cursor.enter(BRACE); more; more = cursor.more()) {
      const { source, start, end } = cursor.key();
      if (this.key instanceof BytesBuilder) this.key.addFromJson(source, start, end);
      else this.key.add(source, start, end);
      addPart(this.value, cursor);
    }
    this.endRow();
  }

  take(): ArrowData {
    return this.takeWith({
      ...new Validity().take(this.#entry, this.key.length),
      children: [this.key.take(), this.value.take()],
    });
  }
}

class StructBuilder extends NestedBuilder {
  readonly arrowType: arrow.DataType;
  length = 0;
  /** A tuple has none: its cells are arrays, and its fields are numbered. */
  readonly #names?: Uint8Array[];

  constructor(type: Type, readonly fields: Field[]) {
    super(type, fields.map((field) => builderFor(field.type)));
    this.arrowType = arrow.struct(
      fields.map(({ name }, i) => arrow.field(name ?? `${i + 1}`, this.parts[i].arrowType)),
    );
    if (fields[0].name !== undefined) this.#names = fields.map(({ name }) => new TextEncoder().encode(name));
  }

  addNull(): void {
    for (const part of this.parts) part.addNull();
    this.validity.markNull(this.length++);
  }

  addJson(cursor: JsonCursor): void {
    for (let i = 0, more = cursor.enter(this.#names ? BRACE : BRACKET); more; i++, more = cursor.more()) {
      const part = this.parts[this.#names ? this.#indexOf(cursor.key(), i) : i];
      if (part?.length !== this.length) throw wrongShape();
      addPart(part, cursor);
    }
    // A store may leave out the fields that are NULL.
    for (const part of this.parts) if (part.length === this.length) part.addNull();
    this.length++;
  }

  take(): ArrowData {
    const data = {
      ...this.validity.take(this.arrowType, this.length),
      children: this.parts.map((part) => part.take()),
    };
    this.length = 0;
    return data;
  }

  #indexOf({ source: { bytes }, start, end }: Token, expected: number): number {
    const name = this.#names![expected];
    let same = name?.length === end - start;
    for (let i = 0; same && i < name.length; i++) same = name[i] === bytes[start + i];
    if (same) return expected;
    const key = textOf(bytes, start, end);
    return this.fields.findIndex((field) => field.name === key);
  }
}
