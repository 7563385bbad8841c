// A leaf's values in the form that pages hold, with or without a dictionary.

import { castColumn } from '../../arrow/cast.ts'
import { DistinctValues, viewAs } from '../../arrow/distinct-values.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { columnBytes } from '../../arrow/size.ts'
import { bytesOf, byteWidth, dictionaryKeys, newValues, viewOf, wordsOf } from '../../arrow/storage.ts'
import { takeValues } from '../../arrow/take.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { valueReader } from '../../arrow/values.ts'
import { toWords } from '../../arrow/words.ts'
import { LEAST_JUDGED_VALUES, MAX_DICTIONARY_BYTES, MOST_DISTINCT_SHARE, SAMPLED_VALUES } from './limits.ts'
import { type Leaf, storedType, unwritable, withoutSeconds } from './schema.ts'

export interface StoredValues {
  type: DataType
  /** The values, or with `keys` the distinct ones in order of first appearance. Never encoded, and without nulls. */
  entries: Column
  keys?: Int32Array
}

/** `values` has no nulls. */
export function storeValues(leaf: Leaf, values: Column): StoredValues {
  const { type } = leaf.field
  const stored = storedType(type)
  if (values.length === 0) return { type: stored, entries: { length: 0, values: newValues(stored, 0) } }
  // An entry that no row uses must not be refused.
  const mayRefuse = type.kind === 'interval' || withoutSeconds(type) !== type
  const source = mayRefuse ? expandColumn(type, values) : values
  const column = source.dictionary
    ? { ...source, dictionary: convertValues(leaf, stored, source.dictionary) }
    : convertValues(leaf, stored, source)
  // With more distinct values than this, a dictionary would hold much of the data, and the keys would come on top.
  const most = column.length < LEAST_JUDGED_VALUES ? column.length : column.length * MOST_DISTINCT_SHARE
  const isEncodable = stored.kind !== 'bool'
  let encoded = isEncodable && column.dictionary ? keepUsedEntries(stored, column, most) : undefined
  const plain = encoded ? undefined : expandColumn(stored, column)
  if (isEncodable && plain && mayRepeat(stored, plain, most)) encoded = findDistinct(stored, plain)
  if (encoded && encoded.entries.length <= most && columnBytes(encoded.entries) <= MAX_DICTIONARY_BYTES) return encoded
  return { type: stored, entries: plain ?? expandColumn(stored, column) }
}

function findDistinct(type: DataType, column: Column): Required<StoredValues> {
  const distinct = new DistinctValues(type)
  const keys = distinct.add(column)
  return { type, entries: distinct.entries(), keys }
}

/** Renumbers an encoded column, which hashes only the entries that it uses. Undefined if it uses more than `most`. */
function keepUsedEntries(type: DataType, column: Column, most: number): StoredValues | undefined {
  const dictionary = column.dictionary as Column
  const keys = new Int32Array(dictionaryKeys(column).subarray(0, column.length))
  const used = renumber(keys, dictionary.length, most)
  if (!used) return undefined
  // A dictionary that was joined from several may hold a value twice.
  const { entries, keys: merged } = findDistinct(type, takeValues(type, dictionary, used))
  if (entries.length < used.length) for (let at = 0; at < keys.length; at++) keys[at] = merged[keys[at]]
  return { type, entries, keys }
}

/** Numbers keys by first appearance, in place, and gives the old number of each. */
function renumber(keys: Int32Array, entries: number, most: number): Uint32Array | undefined {
  const places = new Int32Array(entries)
  const used = new Uint32Array(Math.min(entries, most))
  let count = 0
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at]
    if (places[key] === 0) {
      if (count === used.length) return undefined
      used[count] = key
      places[key] = ++count
    }
    keys[at] = places[key] - 1
  }
  return used.subarray(0, count)
}

/** False where a sample has more distinct values than it would if `most` values were equally common. */
function mayRepeat(type: DataType, column: Column, most: number): boolean {
  if (column.length <= 2 * SAMPLED_VALUES) return true
  const step = column.length / SAMPLED_VALUES
  const rows = new Uint32Array(SAMPLED_VALUES).map((_, i) => i * step)
  const sample = new DistinctValues(type)
  sample.add(takeValues(type, column, rows))
  return sample.size <= most * (1 - Math.exp(-SAMPLED_VALUES / most))
}

function convertValues(leaf: Leaf, stored: DataType, column: Column): Column {
  const { type } = leaf.field
  const { length } = column
  if (type.kind === 'interval') return { length, values: convertIntervals(leaf, column) }
  if (type.kind === 'decimal') return { length, values: convertDecimals(leaf, stored, column) }
  if (type.kind === 'int' && type.bits < 32) return viewAs(stored, { length, values: toWords(type, column).words })
  const converted = castColumn(column, type, withoutSeconds(type), (_row, text) => {
    throw unwritable(leaf.name, `has ${text}, which is out of Parquet's range`)
  })
  return viewAs(stored, converted)
}

/** Cuts off the words that only repeat the sign. Fixed bytes are big-endian. */
function convertDecimals({ field: { type }, name }: Leaf, stored: DataType, { length, values }: Column): Values {
  const [width, storedWidth] = [byteWidth(type), byteWidth(stored)]
  const out = newValues(stored, length)
  const isFixed = stored.kind === 'fixedBinary'
  const [from, to] = [values as Values, out].map((each) =>
    isFixed ? new Int8Array(bytesOf(each).buffer, each.byteOffset) : wordsOf(each),
  )
  const [step, kept] = isFixed ? [width, storedWidth] : [width / 4, storedWidth / 4]
  let lost = 0
  for (let row = 0; row < length; row++) {
    for (let i = 0; i < kept; i++) to[row * kept + (isFixed ? kept - 1 - i : i)] = from[row * step + i]
    const sign = from[row * step + kept - 1] >> 31
    for (let i = kept; i < step; i++) lost |= from[row * step + i] ^ sign
  }
  if (lost !== 0) throw unwritable(name, `has a value with more digits than ${typeName(type)} allows`)
  return out
}

function convertIntervals({ field, name }: Leaf, column: Column): Values {
  const source = viewOf(column.values as Values)
  const words = new Uint32Array(column.length * 3)
  for (let row = 0; row < column.length; row++) {
    const nanos = source.getBigInt64(row * 16 + 8, true)
    const parts = [source.getInt32(row * 16, true), source.getInt32(row * 16 + 4, true), Number(nanos / 1_000_000n)]
    if (nanos % 1_000_000n !== 0n || parts.some((part) => part !== part >>> 0)) {
      const text = valueReader(field, column, 'exact')(row)
      throw unwritable(
        name,
        `has ${text}, but a Parquet interval is never negative and has under 2^32 whole milliseconds`,
      )
    }
    words.set(parts, row * 3)
  }
  return new Uint8Array(words.buffer)
}
