// `IN` with a long list.

import { columnOf } from '../arrow/build.ts'
import { KeyTable, NOT_FOUND } from '../arrow/key-table.ts'
import { isBytes } from '../arrow/storage.ts'
import { takeValues } from '../arrow/take.ts'
import type { Column, DataType, Scalar } from '../arrow/types.ts'
import { toWords, type Words } from '../arrow/words.ts'
import type { NarrowValues } from './bounds.ts'

/** A sieve has a flag for each value of an integer's low 16 bits. With more members than this, it lets too much pass. */
const MAX_SIEVED = 1 << 14

export function memberNarrower(members: Scalar[], type: DataType): NarrowValues {
  const listed = columnOf(type, members)
  const table = new KeyTable([type])
  table.add([listed])
  const sieve =
    isBytes(type) || type.kind === 'float' || members.length > MAX_SIEVED ? undefined : makeSieve(type, listed)
  return (column, rows, wanted) => {
    const left = sieve && wanted ? sift(toWords(type, column), rows, sieve) : rows
    const ids = table.find([left.length === column.length ? column : takeValues(type, column, left)])
    return keepFound(ids, left, wanted)
  }
}

function keepFound(ids: Int32Array, rows: Uint32Array, wanted: boolean): Uint32Array {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    rows[count] = rows[i]
    count += Number((ids[i] !== NOT_FOUND) === wanted)
  }
  return rows.subarray(0, count)
}

function makeSieve(type: DataType, members: Column): Uint8Array {
  const { words, stride } = toWords(type, members)
  const sieve = new Uint8Array(1 << 16)
  for (let at = 0; at < members.length; at++) sieve[words[at * stride] & 0xffff] = 1
  return sieve
}

/** Drops most rows that are no members, several times as fast as hashing them. */
function sift({ words, stride }: Words, rows: Uint32Array, sieve: Uint8Array): Uint32Array {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    rows[count] = row
    count += sieve[words[row * stride] & 0xffff]
  }
  return rows.subarray(0, count)
}
