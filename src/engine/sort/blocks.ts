// Plain columns as one run of bytes, for a scratch file. Each column, depth first, is its length and the sizes of its
// three buffers, and then those buffers.

import { bytesOf, childFields, isNested, newValues } from '../../arrow/storage.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { sum } from '../../base/sum.ts'

const HEAD_WORDS = 4
/** The size of a buffer that a column does not have. */
const ABSENT = -1

/** Every buffer starts at a multiple of eight, so that it can be read where it lies. */
const align = (bytes: number): number => Math.ceil(bytes / 8) * 8

export function packColumns(columns: Column[]): Uint8Array {
  const listArrays = ({ length, validity, offsets, values, children = [] }: Column): Values[] => {
    const arrays = [validity, offsets, values]
    const head = Int32Array.of(length, ...arrays.map((array) => array?.byteLength ?? ABSENT))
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
export function unpackColumns(types: readonly DataType[], { buffer, byteOffset }: Uint8Array): Column[] {
  let at = byteOffset
  function view<T extends Values>(like: T, bytes: number): T | undefined {
    if (bytes === ABSENT) return undefined
    const Typed = like.constructor as new (buffer: ArrayBufferLike, offset: number, length: number) => T
    at += align(bytes)
    return new Typed(buffer, at - align(bytes), bytes / like.BYTES_PER_ELEMENT)
  }
  function unpack(type: DataType): Column {
    const [length, validity, offsets, values] = view(new Int32Array(), HEAD_WORDS * 4) as Int32Array
    return {
      length,
      validity: view(new Uint8Array(), validity),
      offsets: view(new Int32Array(), offsets),
      values: view(newValues(type, 0), values),
      children: isNested(type) ? childFields(type).map((child) => unpack(child.type)) : undefined,
    }
  }
  return types.map(unpack)
}
