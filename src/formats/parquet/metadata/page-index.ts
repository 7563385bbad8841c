import type { Statistics } from '../../../filter/types.ts'
import { damaged, unlessDamaged } from '../damaged.ts'
import { ThriftReader } from '../thrift/reader.ts'
import type { Chunk, Leaf, PageLocation } from '../types.ts'
import { boundsOf, nullFacts } from './statistics.ts'

/** Undefined unless the pages lie in order within the chunk, and their rows in order within the row group. */
export function parseOffsetIndex(bytes: Uint8Array, chunk: Chunk, numRows: number): PageLocation[] | undefined {
  const reader = new ThriftReader(bytes, 0, 'an offset index')
  const chunkEnd = chunk.range.offset + chunk.range.length
  let pages: PageLocation[] = []
  let end = chunk.range.offset
  let lastRow = -1
  const readPage = (index: number): PageLocation => {
    const page = readLocation(reader)
    // A gap could hide a page that the index leaves out.
    const placed = index === 0 ? page.offset >= end && page.firstRow === 0 : page.offset === end
    end = page.offset + page.length
    if (!placed || page.length <= 0 || end > chunkEnd || page.firstRow <= lastRow || page.firstRow >= numRows) {
      throw damaged('an offset index is out of order')
    }
    lastRow = page.firstRow
    return page
  }
  return unlessDamaged(() => {
    reader.struct((id) => {
      if (id === 1) pages = reader.list(readPage)
    })
    return pages.length > 0 ? pages : undefined
  })
}

function readLocation(reader: ThriftReader): PageLocation {
  const page: PageLocation = { offset: -1, length: -1, firstRow: -1 }
  reader.struct((id) => {
    if (id === 1) page.offset = reader.int()
    else if (id === 2) page.length = reader.int()
    else if (id === 3) page.firstRow = reader.int()
  })
  return page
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
  const reader = new ThriftReader(bytes, 0, 'a column index')
  const perPage = <T>(read: () => T): T[] =>
    reader.list(read, (length) => {
      if (length !== pageRows.length) throw damaged('a column index has the wrong number of pages')
    })
  let nullPages: boolean[] | undefined
  let mins: Uint8Array[] = []
  let maxes: Uint8Array[] = []
  let nullCounts: number[] = []
  return unlessDamaged(() => {
    reader.struct((id) => {
      if (id === 1) nullPages = perPage(() => reader.boolItem())
      else if (id === 2) mins = perPage(() => reader.binary())
      else if (id === 3) maxes = perPage(() => reader.binary())
      else if (id === 5) nullCounts = perPage(() => reader.int())
    })
    return nullPages?.map((allNulls, page) => {
      const count: number | undefined = nullCounts[page]
      if (leaf.repeated ? allNulls && !(count >= pageRows[page]) : contradicts(leaf, allNulls, count, pageRows[page])) {
        // Polars marks a page that holds a NaN as null, and describes the other pages rightly.
        if (allNulls && leaf.valueType.kind === 'float' && count >= 0) return {}
        throw damaged('a column index contradicts its null counts')
      }
      const bounds = allNulls || leaf.bounds !== 'ordered' ? {} : boundsOf(leaf, mins[page], maxes[page])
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
