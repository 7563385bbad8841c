import { KeyTable } from '../../arrow/key-table.ts'
import { bytesOf, byteWidth } from '../../arrow/storage.ts'
import type { Values } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import { MAX_BLOOM_FILTER_BYTES } from '../../formats/parquet/limits.ts'
import { BLOCK_BYTES, SALTS } from '../../formats/parquet/metadata/bloom.ts'
import { xxHash64 } from '../../formats/parquet/metadata/xxhash64.ts'
import { writeThrift } from '../../formats/parquet/thrift/writer.ts'
import type { StoredValues } from './stored.ts'
import * as thrift from './structs.ts'

/** The specification's figure for 1% of false positives. */
const BITS_PER_VALUE = 10.5

/** A split-block bloom filter of the values, with its header. */
export function encodeBloomFilter({ type, entries }: StoredValues): Uint8Array {
  const { length, offsets } = entries
  const source = bytesOf(entries.values as Values)
  const width = byteWidth(type)
  const hashes = new BigUint64Array(length)
  for (let row = 0; row < length; row++) {
    hashes[row] = xxHash64(
      source.subarray(offsets ? offsets[row] : row * width, offsets ? offsets[row + 1] : (row + 1) * width),
    )
  }
  const distinct = new KeyTable([{ kind: 'int', bits: 64, signed: false }])
  distinct.add([{ length, values: hashes }])
  // Arrow C++ reads only sizes that are a power of two.
  const wanted = 2 ** Math.ceil(Math.log2((distinct.size * BITS_PER_VALUE) / 8))
  const numBytes = Math.min(Math.max(BLOCK_BYTES, wanted), MAX_BLOOM_FILTER_BYTES)
  const words = new Int32Array(numBytes / 4)
  const halves = new Uint32Array(hashes.buffer)
  for (let row = 0; row < length; row++) {
    const block = Math.floor((halves[2 * row + 1] / 2 ** 32) * (numBytes / BLOCK_BYTES)) * SALTS.length
    for (let i = 0; i < SALTS.length; i++) words[block + i] |= 1 << (Math.imul(halves[2 * row], SALTS[i]) >>> 27)
  }
  const header = thrift.bloomFilterHeader({
    numBytes,
    algorithm: thrift.bloomFilterKind({ BLOCK: {} }),
    hash: thrift.bloomFilterKind({ XXHASH: {} }),
    compression: thrift.bloomFilterKind({ UNCOMPRESSED: {} }),
  })
  return joinBytes([writeThrift(header), bytesOf(words)])
}
