// Finds the fields of a JSON file from the records of a sample.

import { textParser } from '../../../arrow/parse.ts'
import { childFields, isNested, withChildren } from '../../../arrow/storage.ts'
import type { DataType, Field } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { BOOL, FLOAT64, INT64, STRING, TIME_GUESSES } from '../guesses.ts'
import { MAX_JSON_FIELDS } from '../limits.ts'
import { createJsonField, findAcceptedKinds, isJsonField, QUOTED_FLOAT, readLeaf } from './leaves.ts'
import {
  ARRAY,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  createKeyToken,
  FRACTION,
  NULL,
  OBJECT,
  OPEN_BRACE,
  OPEN_BRACKET,
  type Scanner,
  TEXT,
  type Token,
} from './scanner.ts'

/** An inner object with more keys than this has data for keys, and is kept as JSON text. */
const MAX_STRUCT_FIELDS = 1000

/** The first that fits every sampled value wins. */
const GUESSES: DataType[] = [
  BOOL,
  INT64,
  { kind: 'int', bits: 64, signed: false },
  FLOAT64,
  { kind: 'decimal', bits: 128, precision: 38, scale: 0 },
  ...TIME_GUESSES,
  STRING,
]

interface KnownKey {
  token: Token
  shape: Shape
}

/** What the sample holds at one place of its records. */
export class Shape {
  kinds = NULL
  /** Some text is more than a float in quotes. */
  hasWords = false
  /** Where its flat values lie. */
  readonly spans: number[] = []
  readonly keys = new Map<string, KnownKey>()
  item: Shape | undefined
  /** The key that last came first in it, and the one that last came after its own. Trying these spares a string for each key. */
  first: KnownKey | undefined
  next: KnownKey | undefined
}

/** Gathers the shape of a sample's records. */
export class Sampler {
  readonly root = new Shape()
  readonly #scanner: Scanner
  #fieldCount = 0

  constructor(scanner: Scanner) {
    this.#scanner = scanner
  }

  observe(shape: Shape, depth = 0): void {
    const scanner = this.#scanner
    const byte = scanner.peek()
    if (byte === OPEN_BRACE || byte === OPEN_BRACKET) scanner.checkDepth(depth)
    if (byte === OPEN_BRACE) {
      shape.kinds |= OBJECT
      this.#observeFields(shape, depth)
    } else if (byte === OPEN_BRACKET) {
      shape.kinds |= ARRAY
      shape.item ??= new Shape()
      for (let more = scanner.enter(CLOSE_BRACKET); more; more = scanner.hasNext(CLOSE_BRACKET))
        this.observe(shape.item, depth + 1)
    } else {
      const kind = scanner.readValue(true)
      shape.kinds |= kind
      if (kind !== NULL) shape.spans.push(scanner.start, scanner.end)
      if (kind === TEXT) shape.hasWords ||= !QUOTED_FLOAT.test(scanner.toText())
    }
  }

  #observeFields(parent: Shape, depth: number): void {
    const scanner = this.#scanner
    let previous: Shape | undefined
    for (let more = scanner.enter(CLOSE_BRACE); more; more = scanner.hasNext(CLOSE_BRACE)) {
      scanner.peek()
      const likely = previous ? previous.next : parent.first
      const key = likely && scanner.skipToken(likely.token) ? likely : this.#readKey(parent)
      if (previous) previous.next = key
      else parent.first = key
      previous = key?.shape
      if (previous) this.observe(previous, depth + 1)
      else scanner.readValue(false, depth + 1)
    }
  }

  #readKey(shape: Shape): KnownKey | undefined {
    this.#scanner.readKey(true)
    const key = this.#scanner.toText()
    const known = shape.keys.get(key)
    if (known || (shape !== this.root && shape.keys.size > MAX_STRUCT_FIELDS)) return known
    if (++this.#fieldCount > MAX_JSON_FIELDS) {
      const message = `By line ${this.#scanner.findLine()} the file has more than ${MAX_JSON_FIELDS} different keys. Write one object for each row, with the same keys.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', message)
    }
    return shape.keys.set(key, { token: createKeyToken(key), shape: new Shape() }).get(key)
  }
}

export interface Hints {
  /** The sample, with its escapes undone. */
  bytes: Uint8Array
  /** The types that the user asked for, by their dotted names below this place. */
  declared: ReadonlyMap<string, DataType>
}

/** The fields of an object: its own, those that the user named, and those of the scan's first file, which may come later. */
export function inferFields({ keys }: Shape, expected: Field[], { bytes, declared }: Hints): Field[] {
  const shapes = new Map([...keys].map(([key, { shape }]) => [key, shape]))
  const known = new Set([...keys.keys()].map((key) => key.toLowerCase()))
  for (const { name } of expected) if (!known.has(name.toLowerCase())) shapes.set(name, new Shape())
  const expectedByName = new Map(expected.map((field) => [field.name, field]))
  const isStruct = (key: string): boolean =>
    shapes.get(key)?.kinds === OBJECT || expectedByName.get(key)?.type.kind === 'struct'
  for (const name of declared.keys()) {
    const isInner = [...shapes.keys()].some((key) => name.startsWith(`${key}.`) && isStruct(key))
    if (!shapes.has(name) && !known.has(name.toLowerCase()) && !isInner) shapes.set(name, new Shape())
  }
  return [...shapes].map(([name, shape]) => {
    const type = declared.get(name)
    if (type) return { name, type: toReadable(type), nullable: true }
    const below = [...declared].filter(([path]) => path.startsWith(`${name}.`))
    const inner = new Map(below.map(([path, innerType]) => [path.slice(name.length + 1), innerType]))
    return inferField(name, shape, expectedByName.get(name), { bytes, declared: inner })
  })
}

function inferField(name: string, shape: Shape, expected: Field | undefined, hints: Hints): Field {
  const field = (type: DataType): Field => ({ name, type, nullable: true })
  const { kinds, keys } = shape
  const spans = new Int32Array(shape.spans)

  function fits(candidate: Field): boolean {
    const excused = candidate.type.kind === 'float' && !shape.hasWords ? TEXT : 0
    // A writer that spells 1.0 means a float.
    if (kinds & FRACTION && candidate.type.kind !== 'float' && !isJsonField(candidate)) return false
    if ((kinds & ~excused & ~findAcceptedKinds(candidate, false)) !== 0) return false
    return (
      !textParser(candidate.type) || typeof readLeaf(candidate.type, { bytes: hints.bytes, spans }, false) !== 'number'
    )
  }

  const preferred = expected && (isJsonField(expected) ? createJsonField(name) : field(toReadable(expected.type)))
  const followed = preferred && fits(preferred) ? preferred : undefined
  const inner = followed ? childFields(followed.type) : []
  if (followed && followed.type.kind !== 'struct' && followed.type.kind !== 'list') return followed
  if (kinds === ARRAY || followed?.type.kind === 'list') {
    const item = inferField('item', shape.item ?? new Shape(), inner[0], { ...hints, declared: new Map() })
    return field({ kind: 'list', item })
  }
  if (followed || (kinds === OBJECT && keys.size > 0 && keys.size <= MAX_STRUCT_FIELDS)) {
    return field({ kind: 'struct', fields: inferFields(shape, inner, hints) })
  }
  return kinds === NULL ? field(STRING) : (GUESSES.map(field).find(fits) ?? createJsonField(name))
}

/** The nearest type that is read straight from JSON. The engine casts it to the type itself. */
function toReadable(type: DataType): DataType {
  if (!isNested(type)) return textParser(type) || type.kind === 'string' ? type : STRING
  const children = childFields(type).map((child) => ({ ...child, type: toReadable(child.type) }))
  return type.kind === 'fixedList' ? { kind: 'list', item: children[0] } : withChildren(type, children)
}
