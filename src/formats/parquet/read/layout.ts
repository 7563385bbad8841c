// Where a chunk's pages lie, as far as that is known. Rows are numbered from the file's start, everywhere in read/.

import { between, endOf } from '../../../base/byte-range.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { RowRange } from '../../../base/row-selection.ts'
import { firstWhere } from '../../../base/search.ts'
import type { Chunk, Leaf, PageLocation, RowGroup } from '../types.ts'

/** A data page, and the rows that start in it. */
export interface DataPage extends RowRange, Readonly<ByteRange> {
  readonly usesDictionary: boolean
  /** It begins with the rest of the row before. That never happens under an offset index. */
  readonly continues: boolean
  /** It stands for all the remaining pages of the chunk, whose borders are not known. */
  readonly isRest?: boolean
}

export interface ChunkLayout {
  readonly leaf: Leaf
  readonly chunk: Chunk
  readonly rows: RowRange
  /**
   * How the pages are found: by the offset index, by a walk over their headers, or not at all. An undivided chunk is
   * always decoded from its start, which spares counting the rows in each page of a list.
   */
  readonly kind: 'indexed' | 'walked' | 'undivided'
  /** Empty if there is none, or if only its header will show it. */
  readonly dictionary: ByteRange
  /** They cover all rows. */
  readonly pages: readonly DataPage[]
  /** The first page header that has not been read, and the values before it. Absent if there is no more to find. */
  readonly frontier: { readonly offset: number; readonly values: number } | undefined
}

export function createLayout(group: RowGroup, leaf: Leaf, locations?: readonly PageLocation[]): ChunkLayout {
  const chunk = group.chunk(leaf)
  const { rows } = group
  const { offset } = chunk.range
  // The footer's own dictionary offset may be missing or 0; whatever lies before the first page is the dictionary.
  const dictionary = between(offset, locations?.[0].offset ?? chunk.dataOffset ?? offset)
  if (!locations) {
    const pages = [describeRest({ leaf, chunk, rows }, endOf(dictionary))]
    return { leaf, chunk, rows, kind: 'walked', dictionary, pages, frontier: { offset, values: 0 } }
  }
  const pages = locations.map(({ offset, length, firstRow }, index): DataPage => {
    const end = rows.start + (locations[index + 1]?.firstRow ?? group.numRows)
    // A writer that outgrows its dictionary never returns to it, so the pages that use it come first.
    const usesDictionary = index < (chunk.dictionaryPageCount ?? locations.length)
    return { offset, length, start: rows.start + firstRow, end, usesDictionary, continues: false }
  })
  return { leaf, chunk, rows, kind: 'indexed', dictionary, pages, frontier: undefined }
}

/** The pages from `offset` on, which follow the page `before`. */
export function describeRest(
  { leaf, chunk, rows }: Pick<ChunkLayout, 'leaf' | 'chunk' | 'rows'>,
  offset: number,
  before?: DataPage,
): DataPage {
  return {
    offset,
    length: endOf(chunk.range) - offset,
    start: before?.end ?? rows.start,
    end: rows.end,
    usesDictionary: before?.usesDictionary ?? true,
    continues: leaf.repeated && before !== undefined,
    isRest: true,
  }
}

/** The index of the first page that reaches past `row`; the number of pages if none does. */
export function findPage(pages: readonly DataPage[], row: number): number {
  return firstWhere(pages.length, (index) => pages[index].end > row)
}
