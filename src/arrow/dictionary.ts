import { getBit, isValid } from './bitmap.ts'
import { bytesOf, byteWidth } from './storage.ts'
import { takeValues } from './take.ts'
import type { Column, DataType, Values } from './types.ts'

/** A dictionary up to this size is kept whole, so that a category which a batch does not use is still listed. */
const SMALL_DICTIONARY = 4096

/** Encodes with a new dictionary of distinct entries, in the order of the old one, or else of first appearance. */
export function encodeColumn(type: DataType, column: Column): Column {
  const { length, validity, dictionary } = column
  const source = dictionary ?? column
  const oldKeys = column.values as Int32Array
  const entryOf = (row: number): number => (dictionary ? oldKeys[row] : row)

  const used = new Uint8Array(source.length)
  if (dictionary && dictionary.length <= SMALL_DICTIONARY) used.fill(1)
  else for (let row = 0; row < length; row++) if (isValid(column, row)) used[entryOf(row)] = 1
  const { distinct, keyOf } = distinctEntries(type, source, used)

  const keys = new Int32Array(length)
  for (let row = 0; row < length; row++) if (isValid(column, row)) keys[row] = keyOf[entryOf(row)]
  const out: Column = { length, values: keys, dictionary: takeValues(type, source, distinct) }
  if (validity) out.validity = validity
  return out
}

function distinctEntries(
  type: DataType,
  source: Column,
  used: Uint8Array,
): { distinct: Uint32Array; keyOf: Int32Array } {
  const { offsets } = source
  const stored = bytesOf(source.values as Values)
  const bytes = type.kind === 'bool' ? used.map((_, entry) => Number(getBit(stored, entry))) : stored
  const width = type.kind === 'bool' ? 1 : byteWidth(type)
  const startOf = (entry: number): number => (offsets ? offsets[entry] : entry * width)
  const same = (a: number, b: number): boolean => {
    const size = startOf(a + 1) - startOf(a)
    if (size !== startOf(b + 1) - startOf(b)) return false
    for (let i = 0, x = startOf(a), y = startOf(b); i < size; i++) if (bytes[x + i] !== bytes[y + i]) return false
    return true
  }

  const most = used.reduce((count, flag) => count + flag, 0)
  const bits = 33 - Math.clz32(most)
  const slots = new Int32Array(2 ** bits).fill(-1)
  // Seeded anew each time, so that no file can be made to collide. The result does not depend on it.
  const seed = (Math.random() * 2 ** 32) | 0
  const distinct = new Uint32Array(most)
  const keyOf = new Int32Array(source.length)
  let count = 0
  for (let entry = 0; entry < source.length; entry++) {
    if (!used[entry]) continue
    let hash = seed
    for (let at = startOf(entry), end = startOf(entry + 1); at < end; at++) {
      hash = Math.imul(hash ^ (hash >>> 15) ^ bytes[at], 0x9e3779b1)
    }
    let slot = hash >>> (32 - bits)
    while (slots[slot] >= 0 && !same(distinct[slots[slot]], entry)) slot = (slot + 1) & (slots.length - 1)
    if (slots[slot] < 0) {
      slots[slot] = count
      distinct[count++] = entry
    }
    keyOf[entry] = slots[slot]
  }
  return { distinct: distinct.subarray(0, count), keyOf }
}
