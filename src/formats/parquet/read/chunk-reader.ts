import type { Column } from '../../../arrow/types.ts'
import { between, endOf } from '../../../base/byte-range.ts'
import type { RowRange, RowSelection } from '../../../base/row-selection.ts'
import { sum } from '../../../base/sum.ts'
import type { FetchedColumn } from '../../fetched-column.ts'
import type { ChunkBytes } from './chunk-bytes.ts'
import { type DecodeJob, decodeJob } from './decode-job.ts'
import { type ChunkPlan, type GroupPlan, type SegmentMode, sizeRequest } from './group-plan.ts'
import { type ChunkLayout, findPage } from './layout.ts'
import type { Region } from './metadata.ts'
import { damagedChunk, PageWalk, splitPages } from './page-walk.ts'
import type { ParquetFile } from './parquet-file.ts'
import { extendRead, joinRanges, type PageRead, planReads, type ReadMode } from './plan-reads.ts'

export interface ChunkReaderInput {
  readonly file: ParquetFile
  readonly group: GroupPlan
  readonly plan: ChunkPlan
  /** The plan's own, or one that an earlier scan has walked further. */
  readonly layout: ChunkLayout
  /** Bytes of the chunk that an earlier scan has kept. */
  readonly held: Region[]
  /** Whether a read may still ask for any of these rows. */
  isWanted(rows: RowRange): boolean
  /** Data pages that were read for the first time, and pages of any kind of which only the start was. */
  onPages(read: number, prefixes: number): void
}

/** Carries out the reads that `planReads` gives for one chunk. No byte that it holds is fetched twice. */
export class ChunkReader {
  readonly #input: ChunkReaderInput
  readonly #bytes: ChunkBytes
  readonly #walk: PageWalk
  /** The offsets of the pages that `onPages` knows of. */
  readonly #counted = new Set<number>()
  #reads = 0
  #dictionary: { length: number; bytes: Promise<Uint8Array> } | undefined

  constructor(input: ChunkReaderInput) {
    const { file, group, plan, layout, held, isWanted } = input
    const { decoder, signal } = file.input
    this.#input = input
    // The gaps between these reads are other segments' bytes, which merging would fetch and drop.
    const exact = group.split || group.head !== undefined
    this.#bytes = file.openChunk(layout.chunk, held.concat(group.fetched.get(layout.leaf) ?? []), { exact })
    this.#walk = new PageWalk(layout, {
      bytes: this.#bytes,
      stepBytes: plan.stepBytes,
      isWanted,
      countRows: (pages) => decoder.countRows(file.describeRun(layout, undefined, pages), signal),
    })
  }

  get layout(): ChunkLayout {
    return this.#walk.layout
  }

  /** Asks for the bytes of these rows at once, and finds their pages. Gives the mode in which to plan their reads. */
  async locate(rows: RowSelection, mode: SegmentMode): Promise<ReadMode> {
    const { group, plan } = this.#input
    const { ranges } = planReads(this.layout, rows, mode)
    this.#reads++
    const sized = ranges.map((range) => sizeRequest(plan, this.layout, range, rows, mode, this.#bytes.furthest))
    // In a split row group the dictionary outlasts the pages, so it must not share their buffer.
    for (const range of group.split ? sized : joinRanges(sized)) this.#bytes.request(range)
    if (!this.layout.frontier) return mode
    const requested = ranges[ranges.length - 1]
    await this.#walk.reach(rows.end, endOf(requested))
    return { ...mode, requested }
  }

  /** Fetches more for as long as a prefix falls short. */
  async decode(read: PageRead, shortfalls = 0): Promise<Column> {
    const { file, onPages } = this.#input
    const job = await this.#fetch(read)
    const { leaf, kind, dictionary } = this.layout
    const end = endOf(read.pages[read.pages.length - 1])
    // Bytes should not outlast their decoding, unless the next rows of a list may start in them.
    const release = this.#handOver(job.rows)
    if (!release && !read.isSpan && !(leaf.repeated && kind === 'walked')) {
      for (const range of joinRanges(read.pages)) this.#bytes.drop(range)
    }
    const dictionaryBytes = job.run.dictionary?.length ?? dictionary.length
    const { column, needs } = await decodeJob(file.input.decoder, job, file.input.signal)
    release?.()
    if (column) {
      onPages(0, Number(read.end < end) + Number(dictionaryBytes < dictionary.length))
      return column
    }
    const longer = extendRead(this.layout, job.run.dictionary ? { ...read, dictionaryBytes } : read, needs, shortfalls)
    if (!longer) throw damagedChunk(leaf, 'its pages hold fewer values than it states')
    return this.decode(longer, shortfalls + 1)
  }

  /** The whole pages of consecutive rows of a leaf that is not repeated. */
  async fetchPages(rows: RowSelection, mode: SegmentMode): Promise<Omit<FetchedColumn, 'assembly'>> {
    const located = await this.locate(rows, mode)
    const [read] = planReads(this.layout, rows, located).reads
    const { run, pageValues, rows: fetched } = await this.#fetch(read)
    const borders = [read.pages[0].start]
    for (const values of pageValues) borders.push(borders[borders.length - 1] + values)
    if (borders.at(-1) !== read.pages.at(-1)?.end)
      throw damagedChunk(run.leaf, 'its pages do not hold the rows that it states')
    return { run, borders, release: this.#handOver(fetched) }
  }

  /** Asks for those of the plan's bytes that lie beyond what reads have asked for. */
  prefetch(): void {
    for (const range of this.#input.plan.ranges) {
      this.#bytes.request(between(Math.max(range.offset, this.#bytes.furthest), endOf(range)))
    }
  }

  /** Copies of the bytes that the rows after a read will need: the dictionary, and what there is of their pages. */
  copyNext({ pages, pieces, isSpan }: PageRead): Region[] {
    const offset = isSpan ? pages[0].offset : this.#findOffset(pieces[pieces.length - 1].end)
    return [this.layout.dictionary, between(offset, this.#bytes.reach(offset))].flatMap((range) =>
      this.#bytes.copyArrived(range),
    )
  }

  /** Forgets the pages that end at or before this row. */
  release(row: number): void {
    this.#bytes.drop(between(endOf(this.layout.dictionary), this.#findOffset(row)))
  }

  /** Lets go of its bytes, and gives the function that frees them once no read uses them. */
  giveUpBytes(): () => void {
    const spent = this.#bytes.listFetched()
    this.trim()
    return () => {
      for (const bytes of spent) this.#input.file.input.bytes.recycle(bytes)
    }
  }

  /** Lets go of all its bytes. */
  trim(): void {
    this.#bytes.drop(this.layout.chunk.range)
    this.#dictionary = undefined
  }

  /**
   * If a job has all of the chunk's rows, and no other read has used the chunk, lets go of the bytes, and gives what to
   * call once the job is done.
   */
  #handOver(rows: DecodeJob['rows']): (() => void) | undefined {
    return rows === this.layout.rows.end - this.layout.rows.start && this.#reads <= 1 ? this.giveUpBytes() : undefined
  }

  async #fetch({
    pages,
    end,
    dictionaryBytes,
    pieces,
    isSpan,
    picks,
  }: PageRead): Promise<DecodeJob & { pageValues: number[] }> {
    const { file, plan, onPages } = this.#input
    const { layout } = this
    const [first, last] = [pages[0], pages[pages.length - 1]]
    if (first.usesDictionary) this.#bytes.request({ offset: layout.dictionary.offset, length: dictionaryBytes })
    const bytes = await Promise.all(
      pages.map((page) => this.#bytes.read(between(page.offset, Math.min(end, endOf(page))))),
    )
    const found = pages.flatMap((page, at) => splitPages(layout, page, bytes[at]))
    const dictionary = found.some((page) => page.usesDictionary)
      ? await this.#readDictionary(dictionaryBytes)
      : undefined

    const counted = this.#counted.size
    for (const { offset } of found) this.#counted.add(offset)
    onPages(this.#counted.size - counted, 0)
    const run = file.describeRun(
      layout,
      dictionary,
      found.map((page) => page.bytes),
      plan.encoded,
    )
    const pageValues = found.map(({ numValues = 0 }) => numValues)
    if (!isSpan) return { run, pageValues, rows: sum(pages, (page) => page.end - page.start) }
    const [span] = pieces
    return {
      run,
      pageValues,
      rows: { start: span.start - first.start, end: span.end - first.start, endsRow: end >= endOf(last), picks },
    }
  }

  /** Where the page of a row starts, or else where the chunk ends. */
  #findOffset(row: number): number {
    const { pages, chunk } = this.layout
    return pages[findPage(pages, row)]?.offset ?? endOf(chunk.range)
  }

  /** At least `length` bytes of it. The decoder keeps the entries for as long as the array lives. */
  async #readDictionary(length: number): Promise<Uint8Array | undefined> {
    const { offset } = this.layout.dictionary
    if (length > (this.#dictionary?.length ?? 0))
      this.#dictionary = { length, bytes: this.#bytes.read({ offset, length }) }
    const bytes = await this.#dictionary?.bytes
    return this.#input.plan.keepsDictionary ? bytes : bytes?.subarray()
  }
}
