import { isBytes } from '../../../arrow/storage.ts'
import type { Scalar } from '../../../arrow/types.ts'
import { unlessDamaged } from '../damaged.ts'
import { MAX_BLOOM_FILTER_BYTES } from '../limits.ts'
import { ThriftReader } from '../thrift/reader.ts'
import { BloomFilterHeader } from '../thrift/structs.ts'
import type { BloomFilter, Leaf } from '../types.ts'
import { xxHash64 } from './xxhash64.ts'

export const BLOCK_BYTES = 32
const MAX_DECIMAL_BYTES = 32
export const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31]

/** Header and bitset together. Undefined where the header is cut off, damaged or of an unknown kind. */
export function bloomFilterLength(head: Uint8Array): number | undefined {
  const bitset = locateBitset(head)
  return bitset && bitset.start + bitset.length
}

export function parseBloomFilter(bytes: Uint8Array, leaf: Leaf): BloomFilter | undefined {
  const bitset = locateBitset(bytes)
  const encode = plainEncoder(leaf)
  if (bitset === undefined || encode === undefined || bitset.start + bitset.length > bytes.length) return undefined
  const words = new DataView(bytes.buffer, bytes.byteOffset + bitset.start, bitset.length)
  const blocks = BigInt(bitset.length / BLOCK_BYTES)
  return {
    mayContain(value) {
      const plain = encode(value)
      if (plain === undefined) return true
      const hash = xxHash64(plain)
      const block = Number(((hash >> 32n) * blocks) >> 32n) * BLOCK_BYTES
      const key = Number(BigInt.asIntN(32, hash))
      return SALTS.every((salt, i) => (words.getUint32(block + 4 * i, true) >>> (Math.imul(key, salt) >>> 27)) & 1)
    },
  }
}

function locateBitset(bytes: Uint8Array): { start: number; length: number } | undefined {
  const reader = new ThriftReader(bytes, 0, 'a bloom filter')
  const { numBytes: length = 0, algorithm, hash, compression } = unlessDamaged(() => BloomFilterHeader(reader)) ?? {}
  const isSized = length > 0 && length % BLOCK_BYTES === 0 && length <= MAX_BLOOM_FILTER_BYTES
  // Each of the three unions has one known member.
  return isSized && algorithm === 1 && hash === 1 && compression === 1 ? { start: reader.at, length } : undefined
}

/** A filter hashes a value as it is stored. Undefined, for a leaf or a value, where that form is not certain. */
function plainEncoder(leaf: Leaf): ((value: Scalar) => Uint8Array | undefined) | undefined {
  const type = leaf.valueType
  if (isBytes(type)) return (value) => (value instanceof Uint8Array ? value : undefined)
  switch (leaf.physicalType) {
    case 'INT32':
      return integerEncoder(4, true)
    case 'INT64':
      return integerEncoder(8, true)
    case 'FLOAT':
      return floatEncoder(new Float32Array(1))
    case 'DOUBLE':
      return floatEncoder(new Float64Array(1))
    case 'FIXED_LEN_BYTE_ARRAY':
      if (type.kind !== 'decimal' || leaf.littleEndian || leaf.typeLength > MAX_DECIMAL_BYTES) return undefined
      return integerEncoder(leaf.typeLength, false)
    default:
      return undefined
  }
}

function integerEncoder(length: number, littleEndian: boolean): (value: Scalar) => Uint8Array | undefined {
  const bytes = new Uint8Array(length)
  return (value) => {
    if (typeof value !== 'bigint' && !(typeof value === 'number' && Number.isInteger(value))) return undefined
    let rest = BigInt(value)
    for (let i = 0; i < length; i++, rest >>= 8n) bytes[littleEndian ? i : length - 1 - i] = Number(rest & 0xffn)
    return bytes
  }
}

function floatEncoder(cell: Float32Array | Float64Array): (value: Scalar) => Uint8Array | undefined {
  const bytes = new Uint8Array(cell.buffer)
  return (value) => {
    if (typeof value !== 'number' || Number.isNaN(value)) return undefined
    cell[0] = value
    return bytes
  }
}
