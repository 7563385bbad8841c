// What a chunk's dictionary tells without its data pages.

import type { Column } from '../../../arrow/types.ts'
import type { Statistics } from '../../../filter/types.ts'
import { parsePageHeader } from '../metadata/page-header.ts'
import type { Chunk, Leaf } from '../types.ts'
import type { ParquetFile } from './parquet-file.ts'

/** Writers give up a dictionary at about this size. */
const MAX_BYTES = 1 << 20

/** Undefined if the bytes hold none: some writers state the first data page's offset wrongly. */
export async function decodeDictionaryPage(
  file: ParquetFile,
  leaf: Leaf,
  chunk: Chunk,
  page: Uint8Array,
): Promise<Column | undefined> {
  const header = parsePageHeader(page, 0)
  if (header?.kind !== 'dictionary' || header.length > page.length) return undefined
  const { decoder, signal } = file.input
  return decoder.decodeDictionary(file.describeRun({ leaf, chunk }, page, []), signal)
}

/** Completes the statistics of a chunk of floats from its dictionary, which is read only if that spares half the chunk. */
export async function completeStatistics(file: ParquetFile, leaf: Leaf, chunk: Chunk): Promise<Statistics> {
  const { range, dataOffset = range.offset, whollyDictionary, codec, summary } = chunk
  const length = dataOffset - range.offset
  if (!whollyDictionary || length <= 0 || length > Math.min(MAX_BYTES, range.length / 2)) return summary
  file.input.decoder.prepare({ codec })
  const page = await file.openChunk(chunk, [], { exact: true }).read({ offset: range.offset, length })
  const values = (await decodeDictionaryPage(file, leaf, chunk, page))?.values
  if (!(values instanceof Float64Array || values instanceof Float32Array)) return summary
  // They stay with the footer, so that no later query has to ask.
  summary.hasNaNs ??= values.includes(Number.NaN)
  const zeros = values.filter((value) => value === 0)
  if (summary.lacksSign && zeros.length === 1) {
    if (summary.min === 0) Object.assign(summary, { min: zeros[0], minExact: true })
    if (summary.max === 0) Object.assign(summary, { max: zeros[0], maxExact: true })
  }
  summary.lacksSign = false
  return summary
}
