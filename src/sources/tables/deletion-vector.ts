// Delta, Iceberg and Paimon frame a vector alike: a big-endian length, a magic number and a bitmap, then their CRC-32.

import { viewOf } from '../../arrow/storage.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import { crc32 } from '../../formats/parquet/decode/crc32.ts'
import type { FileRef } from '../../io/types.ts'
import { openRecorded } from '../recorded-file.ts'
import type { SourceContext } from '../table-source.ts'
import { onTrial } from '../trial.ts'
import { damaged } from './errors.ts'
import { readRange } from './files.ts'
import { maxDeletedRuns } from './limits.ts'
import { readRoaring32, readRoaring64 } from './roaring.ts'

/** As big-endian numbers. The 32-bit form is Paimon's. */
const MAGIC_64 = 0xd1d33964
const MAGIC_32 = 1581511376
/** The bytes of the length and of the checksum. */
export const FRAME_BYTES = 8

export interface VectorLocation {
  ref: FileRef
  offset: number
  /** With its frame. */
  length: number
  /** The number of rows that the metadata says it deletes. */
  cardinality?: number
}

export async function readDeletionVector(vector: VectorLocation, context: SourceContext): Promise<RowSelection> {
  const { ref, offset, length, cardinality } = vector
  return openRecorded(ref, (found) =>
    onTrial(context, async (tried) =>
      parseFramedVector(
        await readRange(found, offset, length, tried),
        ref.url,
        cardinality,
        maxDeletedRuns(context.session.limits),
      ),
    ),
  )
}

/** `bytes` may go on after the checksum. */
export function parseFramedVector(
  bytes: Uint8Array,
  url: string,
  cardinality?: number,
  maxRuns?: number,
): RowSelection {
  const view = viewOf(bytes)
  if (bytes.length < FRAME_BYTES || view.getUint32(0) > bytes.length - FRAME_BYTES) {
    throw damaged(url, 'a deletion vector is not as long as the metadata says')
  }
  const data = bytes.subarray(4, 4 + view.getUint32(0))
  if (crc32(data) !== view.getInt32(4 + data.length)) throw damaged(url, 'the checksum of a deletion vector is wrong')
  return parseVector(data, url, cardinality, maxRuns)
}

/** A magic number and a bitmap, with no frame. */
export function parseVector(data: Uint8Array, url: string, cardinality?: number, maxRuns?: number): RowSelection {
  const magic = data.length >= 4 ? viewOf(data).getUint32(0) : undefined
  if (magic !== MAGIC_64 && magic !== MAGIC_32) throw damaged(url, 'a deletion vector has an unknown magic number')
  const rows = (magic === MAGIC_64 ? readRoaring64 : readRoaring32)(data.subarray(4), url, maxRuns)
  if (rows.size === (cardinality ?? rows.size)) return rows
  throw damaged(url, `a deletion vector holds ${rows.size} rows, where the metadata says ${cardinality}`)
}
