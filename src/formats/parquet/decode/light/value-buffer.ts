import { keyArray } from '../../../../arrow/storage.ts'
import type { Column, Keys } from '../../../../arrow/types.ts'
import { allocate, allocateLoosely } from '../../../../base/free.ts'
import type { Leaf } from '../../types.ts'
import { physicalWidth } from '../convert.ts'
import { checkDecodedSize } from '../decoded-size.ts'
import { grown } from './buffers.ts'

/** The `width` of byte arrays. */
export const VARIABLE = 0
export const KEY_BYTES = 4

/** A boolean takes a word until its column is finished, so that it shares the integers' code. */
export function bufferWidth(leaf: Leaf): number {
  if (leaf.physicalType === 'BYTE_ARRAY') return VARIABLE
  return leaf.physicalType === 'BOOLEAN' ? 4 : physicalWidth(leaf)
}

/** Physical values or keys, end to end, with no room left for nulls. */
export class ValueBuffer {
  readonly leaf: Leaf
  readonly width: number
  count = 0
  bytes: Uint8Array
  /** Only byte arrays use it. */
  offsets: Int32Array

  /** `bytes` and `capacity` are a first size. */
  constructor(leaf: Leaf, width: number, bytes: Uint8Array = new Uint8Array(0), capacity = 0) {
    this.leaf = leaf
    this.width = width
    this.bytes = bytes
    this.offsets = allocate(Int32Array, width === VARIABLE ? capacity + 1 : 0)
  }

  get usedBytes(): number {
    return this.width === VARIABLE ? this.offsets[this.count] : this.count * this.width
  }

  /** Makes room for `count` more values; byte arrays must say how many `bytes` they take. */
  reserve(count: number, bytes = count * this.width): void {
    const isVariable = this.width === VARIABLE
    const end = this.usedBytes + bytes
    checkDecodedSize(isVariable ? end + 4 * (this.count + count) : end, this.leaf)
    this.bytes = isVariable && this.bytes.length === 0 ? allocateLoosely(end) : grown(this.bytes, end)
    if (isVariable) this.offsets = grown(this.offsets, this.count + count + 1)
  }

  /** A view of keys. */
  keys({ buffer, byteOffset }: Uint8Array = this.bytes): Keys {
    return new (keyArray(256 ** this.width))(buffer as ArrayBuffer, byteOffset, this.count)
  }

  /** A view of byte arrays. */
  asColumn(): Column {
    const { count } = this
    return {
      length: count,
      offsets: this.offsets.subarray(0, count + 1),
      values: this.bytes.subarray(0, this.usedBytes),
    }
  }
}
