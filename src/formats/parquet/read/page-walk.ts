// Finds pages by their headers.

import { between, endOf } from '../../../base/byte-range.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import type { RowRange } from '../../../base/row-selection.ts'
import { parsePageHeader } from '../metadata/page-header.ts'
import type { Leaf, PageHeader, PageRows } from '../types.ts'
import type { ChunkBytes } from './chunk-bytes.ts'
import { type ChunkLayout, type DataPage, describeRest } from './layout.ts'
import type { Region } from './metadata.ts'

/** Enough for a page header that is cut off, unless it carries long statistics. */
const HEADER_BYTES = 16 << 10

export interface WalkInput {
  bytes: ChunkBytes
  /** The most that one step fetches. */
  stepBytes: number
  /** Whether a read may still ask for any of these rows. Other pages are dropped as they pass. */
  isWanted(rows: RowRange): boolean
  /** For a repeated leaf, whose headers count only values. */
  countRows(pages: Uint8Array[]): Promise<PageRows[]>
}

export function damagedChunk(leaf: Leaf, cause: string): ParquetFetchError {
  const message = `column "${leaf.path.join('.')}" is damaged: ${cause}. Write or upload the file again, or leave the column out.`
  return new ParquetFetchError('INVALID_FILE', message)
}

/** The data pages in the first bytes of `page`: itself, checked against the index, or those that a rest stands for. */
export function splitPages(
  { leaf, chunk, kind }: ChunkLayout,
  page: Omit<DataPage, 'usesDictionary' | 'continues'>,
  bytes: Uint8Array,
): (Region & Partial<Pick<PageHeader, 'usesDictionary' | 'numValues'>>)[] {
  const pages = []
  for (let at = 0, values = 0; at < bytes.length && (at === 0 || (page.isRest && values < chunk.numValues)); ) {
    const header = parsePageHeader(bytes, at)
    if (kind === 'indexed' && (header || bytes.length === page.length)) {
      if (header?.kind !== 'data' || header.length > page.length) throw damagedChunk(leaf, 'its page index is wrong')
      if (((leaf.repeated ? header.numRows : header.numValues) ?? page.end - page.start) !== page.end - page.start) {
        throw damagedChunk(leaf, 'a page and the page index disagree about its rows')
      }
    }
    const end = at + (header?.length ?? bytes.length)
    if (!header || header.kind === 'data') {
      pages.push({ ...header, offset: page.offset + at, bytes: bytes.subarray(at, end) })
      values += header?.numValues ?? 0
    }
    at = end
  }
  return pages
}

/** Divides the rest of a chunk that has no offset index into pages, as far as reads reach. */
export class PageWalk {
  layout: ChunkLayout
  readonly #input: WalkInput
  readonly #origin: number
  /** Where the pages that nobody wants begin; undefined if the last one is wanted. */
  #unwantedFrom: number | undefined
  /** Of the last page in which a row starts. */
  #lastRowsWanted = true
  #turn: Promise<void> = Promise.resolve()

  constructor(layout: ChunkLayout, input: WalkInput) {
    this.layout = layout
    this.#input = input
    this.#origin = layout.frontier?.offset ?? 0
  }

  /** Walks until it knows the pages of the rows before `row`, which probably end at `likelyEnd`. */
  reach(row: number, likelyEnd: number): Promise<void> {
    this.#turn = this.#turn.then(async () => {
      for (let next = this.layout.frontier; next; next = this.layout.frontier) {
        const last = this.layout.pages.at(-2)
        // Only the next row's start shows where a list ends.
        if (last && (this.layout.leaf.repeated ? last.start >= row && last.end > last.start : last.end >= row)) return
        await this.#step(next.offset, next.values, await this.#readHeader(next.offset, likelyEnd))
      }
    })
    return this.#turn
  }

  /** Takes the page at `from`, and all that follow in the same response. */
  async #step(from: number, valuesBefore: number, block: Uint8Array): Promise<void> {
    const { leaf, chunk, rows, kind } = this.layout
    const { bytes, countRows } = this.#input
    const allValues = leaf.repeated ? chunk.numValues : rows.end - rows.start
    const found: (PageHeader & { offset: number })[] = []
    let { dictionary } = this.layout
    let [offset, values] = [from, valuesBefore]
    while (values < allValues && offset - from < block.length) {
      const header = parsePageHeader(block, offset - from)
      if (!header || (leaf.repeated && offset > from && offset + header.length > from + block.length)) break
      if (offset + header.length > endOf(chunk.range)) throw damagedChunk(leaf, 'its last page is cut off')
      // Some writers state the first data page's offset wrongly, so the dictionary's own header decides.
      if (offset === chunk.range.offset)
        dictionary = { offset, length: header.kind === 'dictionary' ? header.length : 0 }
      if (kind === 'undivided') {
        const pages = [describeRest(this.layout, endOf(dictionary))]
        this.layout = { ...this.layout, dictionary, pages, frontier: undefined }
        return
      }
      if (header.kind === 'data' && header.numValues > 0) {
        found.push({ ...header, offset })
        values += header.numValues
      }
      offset += header.length
    }

    const needsCounts = leaf.repeated && found.length > 0
    const counts = needsCounts ? await countRows(await Promise.all(found.map((page) => bytes.read(page)))) : []
    const pages = this.layout.pages.slice(0, -1)
    for (const [at, { offset, length, usesDictionary, numValues }] of found.entries()) {
      const { rows: count, continues } = counts[at] ?? { rows: numValues, continues: false }
      if (continues && pages.length === 0) throw damagedChunk(leaf, 'it begins in the middle of a row')
      const start = pages.at(-1)?.end ?? rows.start
      pages.push(this.#pass({ offset, length, start, end: start + count, usesDictionary, continues }))
    }
    if (this.#unwantedFrom !== undefined) bytes.drop(between(this.#unwantedFrom, offset))
    const row = pages.at(-1)?.end ?? rows.start
    const finished = values >= allValues || offset >= endOf(chunk.range)
    if (finished ? row !== rows.end : row > rows.end) {
      throw damagedChunk(leaf, `its pages hold ${row - rows.start} rows, not ${rows.end - rows.start}`)
    }
    if (!finished) pages.push(describeRest(this.layout, offset, pages.at(-1)))
    this.layout = { ...this.layout, dictionary, pages, frontier: finished ? undefined : { offset, values } }
  }

  /** Drops the unwanted pages that a wanted one follows. */
  #pass(page: DataPage): DataPage {
    const endsWantedRow = page.continues && this.#lastRowsWanted
    if (page.end > page.start) this.#lastRowsWanted = this.#input.isWanted(page)
    const wanted = endsWantedRow || this.#lastRowsWanted
    if (wanted && this.#unwantedFrom !== undefined) this.#input.bytes.drop(between(this.#unwantedFrom, page.offset))
    this.#unwantedFrom = wanted ? undefined : (this.#unwantedFrom ?? page.offset)
    return page
  }

  /** Bytes from `offset` on that hold at least the header there. */
  async #readHeader(offset: number, likelyEnd: number): Promise<Uint8Array> {
    const { bytes, stepBytes } = this.#input
    const chunkEnd = endOf(this.layout.chunk.range)
    if (bytes.reach(offset) === offset) {
      const last = this.layout.pages.at(-2)
      // Once the estimate has fallen short, a request for each page would make small pages slow.
      const overshoot = Math.max((offset - this.#origin) / 4, 1.25 * (last?.length ?? 0))
      const ahead = Math.max(HEADER_BYTES, Math.min(stepBytes, likelyEnd > offset ? likelyEnd - offset : overshoot))
      // The rest of a wanted page comes along. That of an unwanted one is passed over.
      const from = last && this.#unwantedFrom === undefined ? Math.max(last.offset, bytes.furthest) : offset
      bytes.request(between(Math.min(from, offset), Math.min(chunkEnd, offset + Math.ceil(ahead))))
    }
    let block = offset < chunkEnd ? await bytes.readOn(offset) : new Uint8Array(0)
    while (block.length > 0 && !parsePageHeader(block, 0)) {
      const end = offset + block.length
      if (end >= chunkEnd) throw damagedChunk(this.layout.leaf, 'its last page is cut off')
      const further = Math.min(chunkEnd, end + Math.max(HEADER_BYTES, block.length))
      block = await bytes.read(between(offset, bytes.reach(end) > end ? Math.min(bytes.reach(end), further) : further))
    }
    return block
  }
}
