import { makeField, parseType } from '../../arrow/type-names.ts'
import type { Batch, TableStream } from '../../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import { placeOf as dottedPlace, retyped } from '../../engine/plan/field-path.ts'
import { describe } from '../../filter/checks.ts'
import { buildFields, type Place } from './build.ts'
import { inferFields } from './infer.ts'

/** A batch ends at either bound. The first is the sample that types are inferred from. */
const OBJECT_BATCH_ROWS = 10_000
const OBJECT_BATCH_BYTES = 16 << 20
const MAX_OBJECT_DEPTH = 32

/** Reads the sample at once, and the other objects as batches are asked for. */
export async function batchesOfObjects(
  objects: AsyncIterable<unknown>,
  types: Record<string, string> = {},
): Promise<TableStream> {
  if (!isRecord(types)) throw invalidQuery("`types` is an object such as { id: 'int32' }.")
  const declared = new Map(Object.entries(types).map(([name, type]) => [name, parseType(type)]))
  const runs = copyInRuns(objects)
  let run = (await runs.next()).value ?? []
  const byName = new Map(inferFields(run).map((field) => [field.name, field]))
  for (const [name, type] of declared) {
    const [head, ...rest] = byName.has(name) ? [name] : dottedPlace([...byName.values()], name)
    byName.set(head, retyped(byName.get(head) ?? makeField(head, type), rest, type))
  }
  const fields = [...byName.values()]
  const sampled = run.length

  async function* batches(): AsyncGenerator<Batch> {
    for (let first = 0; run.length > 0; first += run.length, run = (await runs.next()).value ?? []) {
      const placeOf = (top: string): Place => ({
        column: top,
        declared: declared.has(top),
        types: declared,
        misfit(index, column, fault) {
          const remedy =
            declared.has(top) || declared.has(column)
              ? 'Change the value, or its entry in `types`.'
              : `Types were inferred from the first ${sampled} rows. Give the type of "${top}" in \`types\`.`
          const place = `In row ${first + index} (counting from 0), column "${column}"`
          throw new ParquetFetchError('SCHEMA_MISMATCH', `${place}: ${fault}. ${remedy}`)
        },
      })
      yield { length: run.length, columns: buildFields(fields, run, placeOf) }
    }
  }
  return { schema: { fields, metadata: new Map() }, batches: batches() }
}

async function* copyInRuns(objects: AsyncIterable<unknown>): AsyncGenerator<object[], undefined> {
  let run: object[] = []
  let bytes = 0
  let row = 0

  const gettersByPrototype = new Map<object, string[]>()

  /** A source may change an object, or use it again, once it has handed it over. */
  function copyValue(value: unknown, depth: number): unknown {
    bytes += 8
    if (typeof value === 'string') bytes += value.length
    if (typeof value !== 'object' || value === null) return value
    if (depth > MAX_OBJECT_DEPTH) {
      const cause = `Row ${row} (counting from 0) is nested more than ${MAX_OBJECT_DEPTH} levels deep, or holds itself.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Flatten it.`)
    }
    if (value instanceof Date) return new Date(value)
    if (Symbol.for('isArrowBigNum') in value) {
      const cause = `Row ${row} (counting from 0) holds an Arrow decimal apart from its column, which has its scale.`
      throw invalidQuery(`${cause} Write the table's own rows, or convert the value to text.`)
    }
    if (ArrayBuffer.isView(value) && 'length' in value) {
      bytes += value.byteLength
      // Not its own `slice`, which for a Buffer is a view.
      return Uint8Array.prototype.slice.call(value)
    }
    const json: unknown = 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value
    if (json !== value) return copyValue(json, depth + 1)
    if (Array.isArray(value)) return Array.from(value, (item) => copyValue(item, depth + 1))
    if (value instanceof Map)
      return new Map(Array.from(value, (entry) => copyValue(entry, depth) as [unknown, unknown]))
    if (!isRecord(value)) return value
    const copy = { ...value }
    for (const key of inheritedKeys(value)) copy[key] = value[key]
    for (const key of Object.keys(copy)) copy[key] = copyValue(copy[key], depth + 1)
    return copy
  }

  function inheritedKeys(object: object): string[] {
    const prototype = Object.getPrototypeOf(object)
    if (prototype === Object.prototype || prototype === null) return []
    if (!gettersByPrototype.has(prototype)) gettersByPrototype.set(prototype, listValueKeys(prototype))
    return gettersByPrototype.get(prototype) as string[]
  }

  for await (const given of objects) {
    const object = copyValue(given, 0)
    if (!isRecord(object)) {
      throw invalidQuery(
        `Row ${row} (counting from 0) is ${describe(object)}. \`write\` takes objects such as { id: 1 }.`,
      )
    }
    run.push(object)
    row++
    if (run.length < OBJECT_BATCH_ROWS && bytes < OBJECT_BATCH_BYTES) continue
    yield run
    run = []
    bytes = 0
    gettersByPrototype.clear()
  }
  if (run.length > 0) yield run
}

/** The keys at which a prototype and those above it give values: getters, and data such as defaults. */
function listValueKeys(prototype: object | null): string[] {
  if (prototype === null) return []
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(
      ([key, { get, enumerable, value }]) =>
        key !== '__proto__' && (get || (enumerable && typeof value !== 'function')),
    )
    .map(([key]) => key)
  return [...new Set([...listValueKeys(Object.getPrototypeOf(prototype)), ...own])]
}
