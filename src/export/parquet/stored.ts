// A leaf's values in the form that pages hold, with or without a dictionary.

import { castColumn } from '../../arrow/cast.ts'
import { KeyTable } from '../../arrow/key-table.ts'
import { expandColumn } from '../../arrow/layout.ts'
import { columnBytes } from '../../arrow/size.ts'
import { bytesOf, byteWidth, newValues, valuesOver, viewOf, wordsOf } from '../../arrow/storage.ts'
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
  const column = changeEntries(source, (entries) => convertValues(leaf, stored, entries))
  return { type: stored, ...(encodeDictionary(stored, column) ?? { entries: expandColumn(stored, column) }) }
}

function changeEntries(column: Column, change: (plain: Column) => Column): Column {
  return column.dictionary ? { ...column, dictionary: change(column.dictionary) } : change(column)
}

/** Undefined where values repeat so seldom that the dictionary would hold much of the data, with the keys on top. */
function encodeDictionary(type: DataType, column: Column): Omit<StoredValues, 'type'> | undefined {
  if (type.kind === 'bool') return undefined
  // As integers, floats keep the sign of a zero and the bits of a NaN.
  const keyType: DataType = type.kind === 'float' ? { kind: 'int', bits: type.bits, signed: true } : type
  const bits = changeEntries(column, (entries) => viewAs(keyType, entries))
  const most = column.length < LEAST_JUDGED_VALUES ? column.length : column.length * MOST_DISTINCT_SHARE
  if (!column.dictionary && column.length > 2 * SAMPLED_VALUES) {
    const step = column.length / SAMPLED_VALUES
    const rows = new Uint32Array(SAMPLED_VALUES).map((_, i) => i * step)
    const sample = new KeyTable([keyType])
    sample.add([takeValues(keyType, bits, rows)])
    // What a sample is expected to hold where `most` values are equally common.
    if (sample.size > most * (1 - Math.exp(-SAMPLED_VALUES / most))) return undefined
  }
  const table = new KeyTable([keyType])
  const keys = table.add([bits])
  if (table.size > most) return undefined
  const entries = viewAs(type, table.keys()[0])
  return columnBytes(entries) > MAX_DICTIONARY_BYTES ? undefined : { entries, keys }
}

/** The same bytes as values of another type of that width. */
function viewAs(type: DataType, column: Column): Column {
  if (column.offsets) return column
  const { buffer, byteOffset } = column.values as Values
  const Typed = valuesOver(type, new ArrayBuffer(0)).constructor as typeof Int32Array
  const count = (column.length * byteWidth(type)) / Typed.BYTES_PER_ELEMENT
  return type.kind === 'bool' ? column : { ...column, values: new Typed(buffer as ArrayBuffer, byteOffset, count) }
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
