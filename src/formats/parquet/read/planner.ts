// Drives the stages in prune/, and fetches what they ask for where the cost model says that it pays.

import type { Column } from '../../../arrow/types.ts'
import type { ByteRange } from '../../../base/options.ts'
import { RowSelection } from '../../../base/row-selection.ts'
import { firstWhere } from '../../../base/search.ts'
import { sum } from '../../../base/sum.ts'
import { ANY_OUTCOME } from '../../../filter/types.ts'
import type { FileFilter, ReadRequest } from '../../file-format.ts'
import { canDecodePrefix } from '../decode/choice.ts'
import { bloomFilterLength, parseBloomFilter } from '../metadata/bloom.ts'
import { parsePageHeader } from '../metadata/page-header.ts'
import { parseColumnIndex, parseOffsetIndex } from '../metadata/page-index.ts'
import { parseWriter, writesChecksums } from '../metadata/writers.ts'
import { bloomFilterRanges, pruneByBloomFilters } from '../prune/bloom-filter.ts'
import { allMatched, type Candidates, withRows } from '../prune/candidates.ts'
import { dictionaryRanges, pruneByDictionaries } from '../prune/dictionary.ts'
import { columnIndexRanges, type PageStatistics, pruneByPageIndex } from '../prune/page-index.ts'
import { pruneByStatistics } from '../prune/statistics.ts'
import type { BloomFilter, Leaf, RowGroup } from '../types.ts'
import { CostModel } from './cost-model.ts'
import { estimateRowBytes, sharesPrefixes } from './estimates.ts'
import { fitRows, type GroupPlan, type PrunedGroup, planGroup, planRanges } from './group-plan.ts'
import { type ChunkLayout, createLayout } from './layout.ts'
import type { Region } from './metadata.ts'
import { splitPages } from './page-walk.ts'
import type { ParquetFile } from './parquet-file.ts'
import { countBytes } from './plan-reads.ts'

/** Bounds the chunk descriptions that one wave parses and holds. */
const MAX_CHUNKS_A_WAVE = 4096
/** A full scan has no index reads to merge, so its first requests leave after this many, while the rest is planned. */
const UNFILTERED_CHUNKS = 128
/** A dictionary this small has some dozens of entries. */
const FEW_VALUES_BYTES = 512
const MEASURED = { leastRows: 4096, wastedBytes: 1 << 20 }

/** A row group between two stages. */
interface Draft extends PrunedGroup {
  /** Of the chunks whose offset index has been read. */
  readonly layouts: ReadonlyMap<Leaf, ChunkLayout>
}

const isSettled = ({ candidates }: Draft): boolean => candidates.matched.size === candidates.rows.size
const getLayout = ({ layouts, group }: Draft, leaf: Leaf): ChunkLayout => layouts.get(leaf) ?? createLayout(group, leaf)

/** Decides what to read of a file's row groups, a wave of them at a time so that their index reads merge. */
export class Planner {
  readonly #file: ParquetFile
  readonly #request: ReadRequest
  readonly #output: Leaf[]
  /** In the output, and not tested by the filter. */
  readonly #untested: Set<Leaf>
  readonly #all: Leaf[]
  /** Those of columns that are not to stay encoded. */
  readonly #plain: Set<Leaf>
  /** By value. One chunk of a leaf is measured, and stands for the others. */
  readonly #sharedBytes = new Map<Leaf, number>()
  readonly #picksRows: boolean

  /** `picksRows`: only a few of the rows will be read, so it finds all pages that an index can place. */
  constructor(file: ParquetFile, request: ReadRequest, picksRows = false) {
    this.#picksRows = picksRows
    this.#file = file
    this.#request = request
    this.#output = file.listLeaves(request.columns)
    const tested = new Set(file.listLeaves(request.filter?.columns ?? []))
    this.#untested = new Set(this.#output.filter((leaf) => !tested.has(leaf)))
    this.#all = [...tested, ...this.#untested]
    const columns = [...request.columns, ...(request.filter?.columns ?? [])]
    this.#plain = new Set(file.listLeaves(columns.filter((column) => !column.encoded)))
  }

  /** Every row group that has requested rows, skipped or not, in order. Only `forReading` may fetch a data page. */
  async *plans(forReading: boolean): AsyncGenerator<GroupPlan> {
    const { bytes } = this.#file.input
    let { first } = this.#request
    let waves = 0
    for await (const wave of this.#readWaves()) {
      if (waves++ === 1 && !this.#request.filter) await bytes.sent()
      const cost = new CostModel(bytes)
      const drafts = await this.#readDictionaries(await this.#readIndexes(wave, cost, first), cost)
      const waiting = sum(drafts, (draft) => (isSettled(draft) ? 0 : this.#countBytes(draft, this.#untested)))
      const late = this.#request.filter?.allowsLateMaterialization === true && cost.paysRoundTrip(waiting)
      for (const draft of drafts) {
        const waits = late && !isSettled(draft) && !(this.#request.expectsMatches && testsFewMixedValues(draft))
        yield this.#plan(forReading ? await this.#measureStrings(draft, waits) : draft, cost, waits, first)
        first &&= draft.candidates.skipped !== undefined
      }
    }
  }

  /** The waves of the row groups whose metadata is there, and then of those whose metadata is read for them. */
  async *#readWaves(): AsyncGenerator<Draft[]> {
    const { rows, filter, stopsEarly } = this.#request
    const { metadata, bytes } = this.#file.input
    for (let planned = 0; ; ) {
      const { unreadGroups, numRows } = metadata.footer
      const groups = this.#file.rowGroups
      yield* this.#cutWaves(groups, planned)
      planned = groups.length
      // Only all row groups can show that the stated number of rows is right.
      if (!unreadGroups || (groups[planned - 1].rows.end >= rows.end && rows.end < numRows)) return
      // The rows that were planned so far go first.
      await bytes.sent()
      if (metadata.footer.rowGroups.length === planned)
        await this.#file.readGroups(filter && stopsEarly ? rows.start : rows.end)
    }
  }

  /** A wave ends once it has enough chunks, or enough bytes of bloom filters and dictionaries to fetch. */
  *#cutWaves(groups: RowGroup[], planned: number): Generator<Draft[]> {
    const { rows, filter, segmentBytes } = this.#request
    const { bytes } = this.#file.input
    // Scattered rows need offset indexes, as a filter does.
    const chunks = filter || !rows.contiguous ? MAX_CHUNKS_A_WAVE : UNFILTERED_CHUNKS
    let allowance = this.#request.pruneBytes
    let wave: Draft[] = []
    let toFetch = 0
    const from = firstWhere(groups.length, (index) => groups[index].rows.end > rows.start)
    for (let index = Math.max(from, planned); index < groups.length && groups[index].firstRow < rows.end; index++) {
      const group = groups[index]
      const requested = rows.intersect(group.rows)
      if (requested.size === 0) continue
      const stretch = RowSelection.range(requested.start, requested.end)
      const candidates = filter ? this.#pruneByStatistics(group, stretch, filter) : allMatched(stretch)
      wave.push({ index, group, requested, candidates, layouts: new Map(), fetched: new Map() })
      toFetch += countBytes([
        ...bloomFilterRanges(candidates, bytes.size).values(),
        ...dictionaryRanges(candidates).values(),
      ])
      if (toFetch < allowance && wave.length * this.#all.length < chunks) continue
      yield wave
      allowance = Math.min(segmentBytes, allowance * 2)
      wave = []
      toFetch = 0
    }
    if (wave.length > 0) yield wave
  }

  #pruneByStatistics(group: RowGroup, rows: RowSelection, filter: FileFilter): Candidates {
    return pruneByStatistics(rows, filter.predicate, (predicate) => {
      const subject = filter.subject(predicate)
      const leaf =
        typeof subject === 'number' ? undefined : this.#file.findSoleLeaf(subject, predicate.kind === 'contains')
      return leaf ? { leaf, chunk: group.chunk(leaf) } : typeof subject === 'number' ? subject : ANY_OUTCOME
    })
  }

  /** One merged round of bloom filters and page indexes: all of them if they can pay for it, else those at hand. */
  async #readIndexes(wave: Draft[], cost: CostModel, first: boolean): Promise<Draft[]> {
    const file = this.#file
    const { metadata, bytes, onGrowth } = file.input
    const pays = cost.paysRoundTrip(sum(wave, (draft) => this.#estimateIndexStake(draft)))
    const affordable = (range: ByteRange): boolean => pays || file.findHeld(range) !== undefined

    const withIndexes = async (draft: Draft, at: number): Promise<Draft> => {
      const { group, requested, candidates } = draft
      if (candidates.skipped) return draft
      const leaves = this.#listLeaves(draft)
      const rowBytes = sum(leaves, (leaf) => estimateRowBytes(leaf, group.chunk(leaf), group.numRows))
      const inOnePiece = fitRows(rowBytes, this.#request) >= group.numRows
      const isWhole = isSettled(draft) && requested.size === group.numRows && !this.#picksRows
      if (isWhole && inOnePiece && !(first && at === 0)) return draft
      const stake = candidates.open.length > 0 ? this.#countBytes(draft, leaves) : 0
      const blooms = select(bloomFilterRanges(candidates, bytes.size), (range) => {
        return file.findHeld(range) !== undefined || (pays && range.length < stake)
      })
      const columnIndexes = select(columnIndexRanges(candidates), affordable)
      const offsetIndexes = new Map<Leaf, ByteRange>()
      for (const leaf of [...leaves, ...columnIndexes.keys()]) {
        const { offsetIndex, dataPageCount } = group.chunk(leaf)
        if (offsetIndex && dataPageCount !== 1 && affordable(offsetIndex)) offsetIndexes.set(leaf, offsetIndex)
      }
      const [filters, layouts, columnIndexBytes] = await Promise.all([
        readEach(blooms, (leaf, range) => this.#readBloomFilter(group, leaf, range)),
        readEach(offsetIndexes, (leaf, range) => this.#readLayout(group, leaf, range)),
        readEach(columnIndexes, (_, range) => file.readIndex(range)),
      ])
      const pruned = pruneByPageIndex(
        pruneByBloomFilters(candidates, filters),
        parsePageStatistics(columnIndexBytes, layouts),
      )
      const isEmpty = pruned.rows.intersect(requested).size === 0
      const { NONE } = RowSelection
      return { ...draft, layouts, candidates: isEmpty ? withRows(pruned, NONE, NONE, 'page-index') : pruned }
    }

    const held = metadata.byteLength
    const drafts = await Promise.all(wave.map(withIndexes))
    if (metadata.byteLength > held) onGrowth()
    return drafts
  }

  /** The bytes that indexes could save. A walk over page headers needs none to stop where the rows end. */
  #estimateIndexStake(draft: Draft): number {
    const { group, requested, candidates } = draft
    if (candidates.skipped) return 0
    const passedOver =
      isSettled(draft) && !this.#picksRows ? (requested.end - group.firstRow - requested.size) / group.numRows : 1
    return passedOver * sum(this.#listLeaves(draft), (leaf) => group.chunk(leaf).range.length)
  }

  async #readLayout(group: RowGroup, leaf: Leaf, range: ByteRange): Promise<ChunkLayout | undefined> {
    const locations = parseOffsetIndex(await this.#file.readIndex(range), group.chunk(leaf), group.numRows)
    return locations && createLayout(group, leaf, locations)
  }

  async #readBloomFilter(group: RowGroup, leaf: Leaf, range: ByteRange): Promise<BloomFilter | undefined> {
    const head = await this.#file.readIndex(range)
    const length = bloomFilterLength(head)
    if (length === undefined || length <= head.length) return parseBloomFilter(head, leaf)
    if (length > group.bytes || range.offset + length > this.#file.input.bytes.size) return undefined
    return parseBloomFilter(await this.#file.readIndex({ offset: range.offset, length }), leaf)
  }

  /** A dictionary is needed anyway; looking at it first costs a round trip, and may save the data pages. */
  async #readDictionaries(wave: Draft[], cost: CostModel): Promise<Draft[]> {
    const file = this.#file
    const { decoder, signal } = file.input
    const wanted = wave.map(({ candidates }) => dictionaryRanges(candidates))
    const saved = sum(
      wave.entries(),
      ([at, draft]) => this.#countBytes(draft, wanted[at].keys()) - countBytes(wanted[at].values()),
    )
    if (!cost.paysRoundTrip(saved)) return wave

    const withDictionaries = async (draft: Draft, at: number): Promise<Draft> => {
      const { group } = draft
      const fetched = await readEach(wanted[at], async (leaf, range): Promise<Region> => {
        return { offset: range.offset, bytes: await file.openChunk(group.chunk(leaf)).read(range) }
      })
      const entries = await readEach(fetched, async (leaf, { bytes: page }): Promise<Column | undefined> => {
        // Some writers state the first data page's offset wrongly.
        const header = parsePageHeader(page, 0)
        if (header?.kind !== 'dictionary' || header.length > page.length) return undefined
        return decoder.decodeDictionary(file.describeRun({ leaf, chunk: group.chunk(leaf) }, page, []), signal)
      })
      return { ...draft, fetched, candidates: pruneByDictionaries(draft.candidates, entries) }
    }
    return Promise.all(wave.map(withDictionaries))
  }

  /**
   * Measures how far DELTA_BYTE_ARRAY strings expand, since a few kilobytes of them can decode to gigabytes. It is for
   * footers that do not say, and chunks that will mostly be read anyway.
   */
  async #measureStrings(draft: Draft, late: boolean): Promise<Draft> {
    const { group, candidates } = draft
    if (candidates.rows.size <= MEASURED.leastRows) return draft
    const unknown = this.#listLeaves(draft).filter((leaf) => {
      const chunk = group.chunk(leaf)
      if (!sharesPrefixes(chunk) || chunk.byteArrayBytes !== undefined || this.#sharedBytes.has(leaf)) return false
      const unread = late && this.#untested.has(leaf) ? 1 : 1 - candidates.rows.size / group.numRows
      return leaf.physicalType === 'BYTE_ARRAY' && chunk.range.length * unread <= MEASURED.wastedBytes
    })
    if (sum(unknown, (leaf) => group.chunk(leaf).range.length) > this.#request.segmentBytes) return draft
    const { decoder, signal } = this.#file.input
    const measure = async (leaf: Leaf): Promise<[Leaf, Region]> => {
      const layout = createLayout(group, leaf)
      const { range, numValues } = layout.chunk
      const bytes = await this.#file.openChunk(layout.chunk).read(range)
      const pages = splitPages(layout, { ...layout.pages[0], ...range }, bytes).map((page) => page.bytes)
      const counts = await decoder.countRows(this.#file.describeRun(layout, undefined, pages), signal)
      this.#sharedBytes.set(leaf, sum(counts, ({ sharedBytes = 0 }) => sharedBytes) / numValues)
      return [leaf, { offset: range.offset, bytes }]
    }
    return { ...draft, fetched: new Map([...draft.fetched, ...(await Promise.all(unknown.map(measure)))]) }
  }

  #plan(draft: Draft, cost: CostModel, late: boolean, first: boolean): GroupPlan {
    const { metadata, verifyChecksums } = this.#file.input
    // A checksum covers all of its page, so a prefix would only cost a round trip more.
    const needsWholePages = verifyChecksums && writesChecksums(parseWriter(metadata.footer.createdBy))
    const chunks = (draft.candidates.skipped ? [] : this.#listLeaves(draft)).map((leaf) => {
      const layout = getLayout(draft, leaf)
      const { chunk } = layout
      const canCut =
        !needsWholePages && canDecodePrefix(chunk) && (layout.kind === 'indexed' || chunk.dataOffset !== undefined)
      const rowBytes = estimateRowBytes(leaf, chunk, draft.group.numRows, this.#sharedBytes.get(leaf))
      return { layout, canCut, rowBytes, late: late && this.#untested.has(leaf), encoded: !this.#plain.has(leaf) }
    })
    return planGroup(draft, chunks, this.#request, cost, first)
  }

  #listLeaves(draft: Draft): Leaf[] {
    return isSettled(draft) ? this.#output : this.#all
  }

  #countBytes(draft: Draft, leaves: Iterable<Leaf>): number {
    const rows = draft.candidates.rows.intersect(draft.requested)
    return sum(leaves, (leaf) => countBytes(planRanges(getLayout(draft, leaf), rows, false)))
  }
}

/** Whether the filter is one test of a column with a few mixed values. It matches in every page, so waiting spares none. */
function testsFewMixedValues({ candidates: { open, predicate }, group }: Draft): boolean {
  if (open.length !== 1 || open[0].predicate !== predicate) return false
  const { chunk, leaf } = open[0]
  const dictionaryBytes = (chunk.dataOffset ?? Number.POSITIVE_INFINITY) - chunk.range.offset
  const hasFew = chunk.whollyDictionary && !leaf.repeated && dictionaryBytes <= FEW_VALUES_BYTES
  // Values that come in runs take less than a bit for each row.
  return hasFew && chunk.range.length >= group.numRows / 8
}

function parsePageStatistics(
  indexes: Map<Leaf, Uint8Array>,
  layouts: Map<Leaf, ChunkLayout>,
): Map<Leaf, PageStatistics[]> {
  const parsed = new Map<Leaf, PageStatistics[]>()
  for (const [leaf, bytes] of indexes) {
    const pages = layouts.get(leaf)?.pages
    const pageRows = pages?.map(({ start, end }) => end - start)
    const byPage = pageRows && parseColumnIndex(bytes, leaf, pageRows, layouts.get(leaf)?.chunk.tested)
    if (pages && byPage)
      parsed.set(
        leaf,
        pages.map(({ end }, at) => ({ end, statistics: byPage[at] })),
      )
  }
  return parsed
}

function select(ranges: Map<Leaf, ByteRange>, keep: (range: ByteRange) => boolean): Map<Leaf, ByteRange> {
  return new Map([...ranges].filter(([, range]) => keep(range)))
}

/** Starts all reads at once, so that they merge. Leaves out those that give nothing. */
async function readEach<From, To>(
  items: Map<Leaf, From>,
  read: (leaf: Leaf, item: From) => Promise<To | undefined>,
): Promise<Map<Leaf, To>> {
  const results = await Promise.all([...items].map(async ([leaf, item]) => [leaf, await read(leaf, item)] as const))
  return new Map(results.filter((entry): entry is [Leaf, Awaited<To>] => entry[1] !== undefined))
}
