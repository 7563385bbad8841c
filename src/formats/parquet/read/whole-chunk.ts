// Most reads want every row of a chunk. They need no plan of pages, which costs more than a small chunk's decoding.

import type { FetchedColumn } from '../../fetched-column.ts'
import { parsePageHeader } from '../metadata/page-header.ts'
import type { ChunkPlan, GroupPlan } from './group-plan.ts'
import { damagedChunk } from './page-walk.ts'
import type { ParquetFile } from './parquet-file.ts'

export type WholeChunk = Required<Omit<FetchedColumn, 'assembly'>>

/** `borders` count values, which are rows unless the leaf is repeated. */
export async function fetchWholeChunk(file: ParquetFile, group: GroupPlan, plan: ChunkPlan): Promise<WholeChunk> {
  const { leaf, chunk, rows } = plan.layout
  const fetched = group.fetched.get(leaf)
  const source = file.openChunk(chunk, fetched && [fetched])
  const bytes = await source.read(chunk.range)
  const end = rows.start + (leaf.repeated ? chunk.numValues : rows.end - rows.start)
  const pages: Uint8Array[] = []
  const borders = [rows.start]
  let dictionary: Uint8Array | undefined
  let entries = 0
  let usesDictionary = false
  for (let at = 0, values = rows.start; values < end && at < bytes.length; ) {
    const header = parsePageHeader(bytes, at)
    if (!header || at + header.length > bytes.length) throw damagedChunk(leaf, 'its last page is cut off')
    const page = bytes.subarray(at, at + header.length)
    if (header.kind === 'dictionary' && at === 0) {
      dictionary = page
      entries = header.numValues
    }
    if (header.kind === 'data' && header.numValues > 0) {
      values += header.numValues
      pages.push(page)
      borders.push(values)
      usesDictionary ||= header.usesDictionary
    }
    at += header.length
  }
  const found = borders[pages.length] - rows.start
  if (!leaf.repeated && found !== rows.end - rows.start)
    throw damagedChunk(leaf, `its pages hold ${found} rows, not ${rows.end - rows.start}`)
  // Keys into nearly as many numbers would only be one more step.
  const encoded = plan.encoded && (2 * entries <= found || leaf.physicalType.endsWith('BYTE_ARRAY'))
  const run = file.describeRun(plan.layout, usesDictionary ? dictionary : undefined, pages, encoded)
  const release = (): void => {
    for (const spent of source.listFetched()) file.input.bytes.recycle(spent)
  }
  return { run, borders, release }
}
