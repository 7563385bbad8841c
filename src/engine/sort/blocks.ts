// Columns as one run of bytes, for a scratch file. Each column, depth first, is a head and then its three buffers. The
// head has its length, the buffers' sizes, and the width of its keys if it has any. A dictionary is not stored.

import { bytesOf, childFields, isNested, newKeys, newValues } from '../../arrow/storage.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { sum } from '../../base/sum.ts'

const HEAD_WORDS = 5
/** The size of a buffer that a column does not have. */
const ABSENT = -1

/** Every buffer starts at a multiple of eight, so that it can be read where it lies. */
const align = (bytes: number): number => Math.ceil(bytes / 8) * 8

export function packColumns(columns: Column[]): Uint8Array {
  const listArrays = ({ length, validity, offsets, values, dictionary, children = [] }: Column): Values[] => {
    const arrays = [validity, offsets, values]
    const head = Int32Array.of(
      length,
      ...arrays.map((array) => array?.byteLength ?? ABSENT),
      dictionary ? (values as Values).BYTES_PER_ELEMENT : 0,
    )
    return [head, ...arrays.filter((array) => array !== undefined), ...children.flatMap(listArrays)]
  }
  const arrays = columns.flatMap(listArrays)
  const bytes = new Uint8Array(sum(arrays, ({ byteLength }) => align(byteLength)))
  let at = 0
  for (const array of arrays) {
    bytes.set(bytesOf(array), at)
    at += align(array.byteLength)
  }
  return bytes
}

/** The columns are views of `bytes`. */
export function unpackColumns(
  types: readonly DataType[],
  { buffer, byteOffset }: Uint8Array,
  dictionaries: (Column | undefined)[],
): Column[] {
  let at = byteOffset
  function view<T extends Values>(like: T, bytes: number): T | undefined {
    if (bytes === ABSENT) return undefined
    const Typed = like.constructor as new (buffer: ArrayBufferLike, offset: number, length: number) => T
    at += align(bytes)
    return new Typed(buffer, at - align(bytes), bytes / like.BYTES_PER_ELEMENT)
  }
  function unpack(type: DataType, dictionary?: Column): Column {
    const [length, validity, offsets, values, keyWidth] = view(new Int32Array(), HEAD_WORDS * 4) as Int32Array
    return {
      length,
      validity: view(new Uint8Array(), validity),
      offsets: view(new Int32Array(), offsets),
      values: view(keyWidth > 0 ? newKeys(256 ** keyWidth, 0) : newValues(type, 0), values),
      dictionary: keyWidth > 0 ? dictionary : undefined,
      children: isNested(type) ? childFields(type).map((child) => unpack(child.type)) : undefined,
    }
  }
  return types.map((type, at) => unpack(type, dictionaries[at]))
}
