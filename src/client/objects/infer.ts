// The Arrow type that holds JavaScript values without loss.

import { makeField, parseType } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { isRecord } from '../../base/is-record.ts'

const NULL: DataType = { kind: 'null' }
const INT64: DataType = { kind: 'int', bits: 64, signed: true }
const WIDE_INTEGER: DataType = { kind: 'decimal', bits: 128, precision: 38, scale: 0 }

/** The type in which each kind of flat value comes. */
export const FLAT_TYPES = {
  boolean: { kind: 'bool' },
  number: { kind: 'float', bits: 64 },
  bigint: WIDE_INTEGER,
  string: { kind: 'string' },
  Date: { kind: 'timestamp', unit: 'ms', zone: 'UTC' },
  bytes: { kind: 'binary' },
} satisfies Record<string, DataType>

export type FlatKind = keyof typeof FLAT_TYPES
export type Kind = FlatKind | 'array' | 'Map' | 'object'

/** Undefined for null, and for what no column can hold, such as a function or a Set. */
export function kindOf(value: unknown): Kind | undefined {
  const kind = typeof value
  if (kind === 'boolean' || kind === 'number' || kind === 'bigint' || kind === 'string') return kind
  if (value instanceof Date) return 'Date'
  if (value instanceof Uint8Array) return 'bytes'
  if (value instanceof Map) return 'Map'
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)) return 'array'
  return isRecord(value) ? 'object' : undefined
}

/** The first value decides. One that does not fit is reported when the column is built, with its row. */
function inferType(sample: unknown[]): DataType {
  const kind = kindOf(sample.find((value) => kindOf(value) !== undefined))
  if (kind === undefined) return NULL
  const values = sample.filter((value) => kindOf(value) === kind)
  if (kind === 'object') return { kind: 'struct', fields: inferFields(values as object[]) }
  if (kind === 'array') return { kind: 'list', item: makeField('item', itemType(values as ArrayLike<unknown>[])) }
  if (kind === 'Map') {
    const entries = (values as Map<unknown, unknown>[]).flatMap((map) => [...map])
    const [key, value] = [0, 1].map((part) => inferType(entries.map((entry) => entry[part])))
    const fields = [
      { ...makeField('key', key === NULL ? FLAT_TYPES.string : key), nullable: false },
      makeField('value', value),
    ]
    return { kind: 'map', entries: { name: 'entries', type: { kind: 'struct', fields }, nullable: false } }
  }
  const hasLongs = (kind === 'number' || kind === 'bigint') && sample.some((value) => typeof value === 'bigint')
  if (!hasLongs) return FLAT_TYPES[kind]
  // The numbers among them must fit too.
  const whole = sample.filter((value) => typeof value === 'bigint' || Number.isInteger(value)) as (number | bigint)[]
  if (whole.every((value) => value >= -(2 ** 63) && value < 2 ** 63)) return INT64
  return whole.every((value) => value >= 0 && value < 2 ** 64) ? { kind: 'int', bits: 64, signed: false } : WIDE_INTEGER
}

/** In the order in which their keys first appear. */
export function inferFields(objects: object[]): Field[] {
  const samples = new Map<string, unknown[]>()
  for (const object of objects) {
    for (const [name, value] of Object.entries(object)) if (!samples.get(name)?.push(value)) samples.set(name, [value])
  }
  return Array.from(samples, ([name, sample]) => makeField(name, inferType(sample)))
}

/** A typed array names its items' type, so that a Float32Array stays 32 bits wide. */
function itemType(arrays: ArrayLike<unknown>[]): DataType {
  const names = new Set(arrays.map((array) => array.constructor.name))
  const typed = names.size === 1 && /^(?:Big)?((?:Ui|I)nt\d+|Float\d+)Array$/.exec([...names][0])
  return typed ? parseType(typed[1]) : inferType(arrays.flatMap((array) => Array.from(array)))
}
