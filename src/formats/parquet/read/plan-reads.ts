// Which bytes of a chunk some rows take, and how they are to be decoded. Nothing here fetches or keeps anything.

import { between, endOf } from '../../../base/byte-range.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { RowSelection } from '../../../base/row-selection.ts'
import { sum } from '../../../base/sum.ts'
import type { Shortfall } from '../types.ts'
import type { PlacedRows } from './decode-job.ts'
import { estimateDictionaryPrefix, estimatePagePrefix, estimateWholePages } from './estimates.ts'
import { type ChunkLayout, type DataPage, findPage } from './layout.ts'

export interface ReadMode {
  /** The dictionary, and the last page of each run, end where the rows probably do. */
  readonly prefixes: boolean
  /**
   * What is decoded of pages that are there whole: all of them; only the rows; or whichever is less work, for a read
   * that stands alone or for one whose neighbours will want the pages' other rows.
   */
  readonly decodes: 'pages' | 'rows' | 'alone' | 'series'
  /** So many rows before the wanted ones are decoded too, as far as they lie in the same page. */
  readonly rowsBefore?: number
  /** Bytes that were asked for before their pages were known. A prefix that starts in them ends with them. */
  readonly requested?: ByteRange
}

/** The pages of one call of the decoder. */
export interface PageRead {
  readonly pages: readonly DataPage[]
  /** Where the bytes of the last page end. */
  readonly end: number
  readonly dictionaryBytes: number
  /** The rows that it gives. */
  readonly pieces: readonly PlacedRows[]
  /** Only the rows of the one piece are decoded, and not all of the pages. */
  readonly isSpan: boolean
  /** Of a span: only these of its rows are wanted. */
  readonly picks?: Uint32Array
}

export interface ChunkReads {
  /** In order: the dictionary if it is needed, and each run of consecutive pages. */
  readonly ranges: readonly ByteRange[]
  /** To be planned again once a walk has found the pages. */
  readonly reads: readonly PageRead[]
}

/** So few of the rows that are decoded are picked out by the thread that decodes them. */
export const FEW_ROWS_SHARE = 1 / 64

export const WHOLE_PAGES: ReadMode = { prefixes: false, decodes: 'pages' }

export function planReads(layout: ChunkLayout, rows: RowSelection, mode: ReadMode): ChunkReads {
  const { leaf, dictionary } = layout
  const dictionaryBytes = mode.prefixes ? estimateDictionaryPrefix(layout, rows.end) : dictionary.length
  const runs = findRuns(layout.pages, rows).map((pages): PageRead => {
    const [first, last] = [pages[0], pages[pages.length - 1]]
    const wanted = rows.intersect({ start: first.start, end: last.end })
    const end = last.offset + measureLastPage(layout, last, wanted.end, mode)
    const isCut = end < endOf(last) || (first.usesDictionary && dictionaryBytes < dictionary.length)
    const share = (wanted.end - wanted.start) / (last.end - first.start)
    // Decoding the pages at the borders twice costs less than copying most of their rows out of them.
    const isFew = share < 0.5 || wanted.size < FEW_ROWS_SHARE * (last.end - first.start)
    const isCheaper = isFew ? mode.decodes === 'alone' : share < 1 && rows.contiguous && !leaf.repeated
    const isSpan = isCut || mode.decodes === 'rows' || (mode.decodes !== 'pages' && isCheaper)
    // A page that only ends the last wanted row has not all of its own last row here.
    const piece = isSpan
      ? { start: Math.max(first.start, wanted.start - (mode.rowsBefore ?? 0)), end: wanted.end, at: 0 }
      : { start: first.start, end: pages[findPage(pages, wanted.end - 1)].end, at: 0 }
    return { pages, end, dictionaryBytes: isSpan ? dictionaryBytes : dictionary.length, pieces: [piece], isSpan }
  })
  const ranges = runs.map(({ pages, end }) => between(pages[0].offset, end))
  if (dictionaryBytes > 0 && runs.some(({ pages }) => pages[0].usesDictionary)) {
    ranges.unshift({ offset: dictionary.offset, length: dictionaryBytes })
  }
  // A page of a list may begin mid-row, and would then add to the last row of whichever page came before.
  return { ranges, reads: leaf.repeated ? runs : joinWholeReads(runs) }
}

/**
 * The same read with the bytes that the decoder lacked, or undefined if there are no more. Each shortfall costs a round
 * trip, so from the second on it asks for much more.
 */
export function extendRead(
  { dictionary }: ChunkLayout,
  read: PageRead,
  needs: Shortfall,
  earlierShortfalls: number,
): PageRead | undefined {
  const { pages, end, dictionaryBytes } = read
  const pagesEnd = endOf(pages[pages.length - 1])
  if ((needs.pages > 0 && end >= pagesEnd) || (needs.dictionary > 0 && dictionaryBytes >= dictionary.length)) return
  const more = (needed: number, held: number): number => needed && Math.max(needed, 3 * held * earlierShortfalls)
  return {
    ...read,
    end: Math.min(pagesEnd, end + more(needs.pages, end - pages[0].offset)),
    dictionaryBytes: Math.min(dictionary.length, dictionaryBytes + more(needs.dictionary, dictionaryBytes)),
  }
}

export function countBytes(ranges: Iterable<ByteRange>): number {
  return sum(ranges, ({ length }) => length)
}

/** Joins those of the ordered ranges that touch. */
export function joinRanges(ranges: readonly ByteRange[]): ByteRange[] {
  const joined: ByteRange[] = []
  for (const range of ranges) {
    const last = joined.at(-1)
    if (last && range.offset <= endOf(last)) last.length = Math.max(last.length, endOf(range) - last.offset)
    else joined.push({ ...range })
  }
  return joined
}

/** The runs of consecutive pages that hold `rows`. Each reaches to the page in which its last row ends. */
function findRuns(pages: readonly DataPage[], rows: RowSelection): DataPage[][] {
  const runs: DataPage[][] = []
  let taken = -1
  for (let at = findPage(pages, rows.start); at < pages.length && pages[at].start < rows.end; at++) {
    if (!rows.overlaps(pages[at])) continue
    if (runs.length === 0 || at > taken + 1) runs.push([])
    const run = runs[runs.length - 1]
    if (at > taken) run.push(pages[at])
    for (taken = at; pages[taken + 1]?.continues && (taken === at || pages[taken].end === pages[at].end); ) {
      run.push(pages[++taken])
    }
  }
  return runs
}

/** How many bytes to fetch of a run's last page, for the rows before `row`. */
function measureLastPage(layout: ChunkLayout, page: DataPage, row: number, { prefixes, requested }: ReadMode): number {
  const isEstimated = page.isRest && (prefixes || layout.kind === 'walked')
  const whole = isEstimated ? estimateWholePages(layout, page, row) : page.length
  if (!prefixes || page.continues) return whole
  const isRequested = requested && requested.offset <= page.offset && page.offset < endOf(requested)
  return Math.min(whole, isRequested ? endOf(requested) - page.offset : estimatePagePrefix(layout, page, row))
}

/** Makes one read of all that take whole pages, since each call of the decoder has a fixed cost. */
function joinWholeReads(reads: PageRead[]): PageRead[] {
  const whole = reads.filter((read) => !read.isSpan)
  if (whole.length < 2) return reads
  let rows = 0
  const pieces = whole.map(({ pieces: [{ start, end }] }) => {
    rows += end - start
    return { start, end, at: rows - (end - start) }
  })
  const joined = { ...whole[whole.length - 1], pages: whole.flatMap((read) => read.pages), pieces }
  return [...reads.filter((read) => read.isSpan), joined]
}
