import { getBit } from './bitmap.ts'
import { bytesOf, byteWidth, wordsOf } from './storage.ts'
import type { Column, DataType, Values } from './types.ts'

/** Values of a fixed width as 32-bit words, the lowest first, so that one loop serves every type and makes no bigint. */
export interface Words {
  words: Int32Array
  /** From one value to the next. */
  stride: number
}

/** The words of a value that count. A decimal's further words only repeat its sign. */
export function wordCount(type: DataType): number {
  if (type.kind === 'decimal' && type.precision <= 18) return 2
  return type.kind === 'null' ? 0 : Math.max(1, Math.ceil(byteWidth(type) / 4))
}

/** For a column that is neither encoded, nested nor of bytes. Narrow integers and booleans are widened. */
export function toWords(type: DataType, { length, values }: Column): Words {
  if (type.kind === 'null') return { words: new Int32Array(0), stride: 0 }
  const stored = values as Values
  if (byteWidth(type) >= 4) {
    return {
      words: wordsOf(stored.byteOffset % 4 === 0 ? stored : bytesOf(stored).slice()),
      stride: byteWidth(type) / 4,
    }
  }
  const words = new Int32Array(length)
  if (type.kind !== 'bool') words.set((stored as Int16Array).subarray(0, length))
  else for (let row = 0; row < length; row++) words[row] = Number(getBit(stored as Uint8Array, row))
  return { words, stride: 1 }
}

/** Gives all NaNs the same bits, and −0 those of 0, so that floats are equal where their words are. It may copy. */
export function normaliseFloats(bits: number, words: Int32Array): Int32Array {
  const stride = bits === 64 ? 2 : 1
  const sign = bits === 16 ? 0x8000 : 1 << 31
  const infinity = bits === 16 ? 0x7c00 : bits === 32 ? 0x7f800000 : 0x7ff00000
  let normal = words
  for (let top = stride - 1; top < words.length; top += stride) {
    const magnitude = words[top] & ~sign
    if (words[top] !== sign && magnitude < infinity) continue
    const low = stride === 2 ? words[top - 1] : 0
    const isZero = magnitude === 0
    if (isZero ? low !== 0 : magnitude === infinity && low === 0) continue
    if (normal === words) normal = words.slice()
    normal[top - stride + 1] = 0
    normal[top] = isZero ? 0 : infinity | (infinity >>> 1)
  }
  return normal
}
