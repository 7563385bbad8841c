import { endOf } from '../../../base/byte-range.ts'
import type { Statistics } from '../../../filter/types.ts'
import { damaged, unlessDamaged } from '../damaged.ts'
import { ThriftReader } from '../thrift/reader.ts'
import { ColumnIndex, OffsetIndex } from '../thrift/structs.ts'
import type { Chunk, Leaf, PageLocation } from '../types.ts'
import { decodeBounds, nullFacts } from './statistics.ts'

const LEAST_LOCATION_BYTES = 7

/** Undefined unless the pages lie in order within the chunk, and their rows in order within the row group. */
export function parseOffsetIndex(bytes: Uint8Array, chunk: Chunk, numRows: number): PageLocation[] | undefined {
  const reader = new ThriftReader(bytes, 0, 'an offset index', Math.min(numRows, bytes.length / LEAST_LOCATION_BYTES))
  const pages = (unlessDamaged(() => OffsetIndex(reader).page_locations) ?? []).map((stated): PageLocation => {
    const { offset = -1, compressed_page_size: length = -1, first_row_index: firstRow = -1 } = stated
    return { offset, length, firstRow }
  })
  const isInOrder = pages.every((page, at) => {
    const before = pages[at - 1]
    // A gap could hide a page that the index leaves out.
    const follows = before
      ? page.offset === endOf(before) && page.firstRow > before.firstRow
      : page.offset >= chunk.range.offset && page.firstRow === 0
    return follows && page.length > 0 && endOf(page) <= endOf(chunk.range) && page.firstRow < numRows
  })
  return pages.length > 0 && isInOrder ? pages : undefined
}

/**
 * One summary for each of `pageRows`, the pages' numbers of rows. Undefined where the index is damaged or contradicts
 * itself. Unless the chunk is `tested`, only bounds are given.
 */
export function parseColumnIndex(
  bytes: Uint8Array,
  leaf: Leaf,
  pageRows: number[],
  tested = true,
): Statistics[] | undefined {
  return unlessDamaged(() => {
    const index = ColumnIndex(new ThriftReader(bytes, 0, 'a column index', pageRows.length))
    if (Object.values(index).some(({ length }) => length !== pageRows.length)) return undefined
    const { null_pages: nullPages, min_values: mins = [], max_values: maxes = [], null_counts: nullCounts = [] } = index
    return nullPages?.map((allNulls, page) => {
      const count: number | undefined = nullCounts[page]
      if (leaf.repeated ? allNulls && !(count >= pageRows[page]) : contradicts(leaf, allNulls, count, pageRows[page])) {
        // Polars marks a page that holds a NaN as null, and describes the other pages rightly.
        if (allNulls && leaf.valueType.kind === 'float' && count >= 0) return {}
        throw damaged('a column index contradicts its null counts')
      }
      const bounds = allNulls || leaf.bounds !== 'ordered' ? {} : decodeBounds(leaf, mins[page], maxes[page])
      return tested ? { ...bounds, ...nullFacts(leaf, count >= 0 ? count : undefined, allNulls) } : bounds
    })
  })
}

/** parquet-mr has marked pages as null when it merely kept no statistics for them. */
function contradicts(leaf: Leaf, allNulls: boolean, nullCount: number | undefined, rows: number): boolean {
  if (!allNulls) return nullCount !== undefined && nullCount >= rows
  // Without a count, a page of floats that is marked as null may just as well hold a NaN.
  return leaf.maxDefinition === 0 || (nullCount === undefined ? leaf.valueType.kind === 'float' : nullCount !== rows)
}
