// Arrow layouts that others write and that our columns do not have: narrow values, and dictionaries of any kind.

import { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
import { getBit, newBitmap, setBit } from './bitmap.ts'
import { isNested, newValues, viewOf } from './storage.ts'
import { takeValues } from './take.ts'
import type { Column, Field, Values } from './types.ts'

/** From values of `width` bytes: 32- and 64-bit decimals, dates in milliseconds, and the two older kinds of interval. */
export function convertWidth(
  { name, type }: Field,
  stored: Values,
  width: number,
  { length, validity }: Column,
): Values {
  const values = newValues(type, length)
  const source = viewOf(stored)
  const target = viewOf(values)
  for (let row = 0; row < length; row++) {
    if (validity && !getBit(validity, row)) continue
    const value = width === 8 ? source.getBigInt64(row * 8, true) : BigInt(source.getInt32(row * 4, true))
    if (type.kind === 'decimal') {
      target.setBigInt64(row * 16, value, true)
      target.setBigInt64(row * 16 + 8, value >> 64n, true)
    } else if (type.kind === 'date') {
      values[row] = Number(value / 86_400_000n)
      if (BigInt(values[row]) * 86_400_000n === value) continue
      throw new ParquetFetchError('UNSUPPORTED', `Column '${name}' has a date with a time of day. Make it a timestamp.`)
    } else if (width === 4) {
      target.setInt32(row * 16, Number(value), true)
    } else {
      target.setInt32(row * 16 + 4, source.getInt32(row * 8, true), true)
      target.setBigInt64(row * 16 + 8, (value >> 32n) * 1_000_000n, true)
    }
  }
  return values
}

/** The column that `indices` pick from `entries`, which may have nulls or be nested. `code` is for an index outside them. */
export function applyDictionary({ name, type }: Field, entries: Column, indices: Column, code: ErrorCode): Column {
  const { length, validity: given } = indices
  const stored = indices.values as Values
  const keys = new Uint32Array(length)
  const validity = given || entries.validity ? newBitmap(length) : undefined
  for (let row = 0; row < length; row++) {
    if (given && !getBit(given, row)) continue
    const key = Number(stored[row])
    if (!(key >= 0 && key < entries.length))
      throw new ParquetFetchError(code, `Column '${name}' has a key outside its dictionary.`)
    keys[row] = key
    if (validity && (!entries.validity || getBit(entries.validity, key))) setBit(validity, row)
  }
  if (isNested(type)) return { ...takeValues(type, entries, keys, validity), validity }
  const dictionary = entries.validity ? { ...entries, validity: undefined } : entries
  return { length, validity, values: new Int32Array(keys.buffer), dictionary }
}
