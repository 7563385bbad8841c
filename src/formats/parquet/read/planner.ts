import type { ByteRange } from '../../../base/options.ts'
import { RowSelection } from '../../../base/row-selection.ts'
import { firstWhere } from '../../../base/search.ts'
import { sum } from '../../../base/sum.ts'
import type { ReadRequest } from '../../file-format.ts'
import { canDecodePrefix } from '../decode/choice.ts'
import { parseOffsetIndex } from '../metadata/page-index.ts'
import { parseWriter, writesChecksums } from '../metadata/writers.ts'
import type { Candidates } from '../prune/candidates.ts'
import type { Leaf, RowGroup } from '../types.ts'
import { CostModel } from './cost-model.ts'
import { countPageBytes, type Draft, getLayout, isSettled, readEach } from './draft.ts'
import { estimateRowBytes, sharesPrefixes } from './estimates.ts'
import { fitRows, type GroupPlan, planGroup } from './group-plan.ts'
import { type ChunkLayout, createLayout } from './layout.ts'
import type { Region } from './metadata.ts'
import { splitPages } from './page-walk.ts'
import type { ParquetFile } from './parquet-file.ts'
import type { Pruner } from './pruner.ts'

/** Bounds the chunk descriptions that one wave parses and holds. */
const MAX_CHUNKS_A_WAVE = 4096
/** A full scan has no index reads to merge, so its first requests leave after this many, while the rest is planned. */
const UNFILTERED_CHUNKS = 128
const MEASURED = { leastRows: 4096, wastedBytes: 1 << 20 }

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
  #pruner: Pruner | undefined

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
    const { filter, expectsMatches } = this.#request
    this.#pruner = filter && new (await import('./pruner.ts')).Pruner(this.#file, filter)
    let { first } = this.#request
    let waves = 0
    for await (const wave of this.#readWaves()) {
      if (waves++ === 1 && !filter) await bytes.sent()
      const cost = new CostModel(bytes)
      const indexed = await this.#readIndexes(wave, cost, first)
      const drafts = (await this.#pruner?.useDictionaries(indexed, cost, expectsMatches)) ?? indexed
      const waiting = sum(drafts, (draft) => (isSettled(draft) ? 0 : countPageBytes(draft, this.#untested)))
      const late = filter?.allowsLateMaterialization === true && cost.paysRoundTrip(waiting)
      for (const draft of drafts) {
        const waits = late && !isSettled(draft) && !(expectsMatches && this.#pruner?.testsFewMixedValues(draft))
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
      const candidates = this.#pruner?.useStatistics(group, stretch) ?? matchAll(stretch)
      wave.push({ index, group, requested, candidates, layouts: new Map(), fetched: new Map() })
      toFetch += this.#pruner?.countEvidenceBytes(candidates) ?? 0
      if (toFetch < allowance && wave.length * this.#all.length < chunks) continue
      yield wave
      allowance = Math.min(segmentBytes, allowance * 2)
      wave = []
      toFetch = 0
    }
    if (wave.length > 0) yield wave
  }

  /** One merged round of bloom filters and page indexes: all of them if they can pay for it, else those at hand. */
  async #readIndexes(wave: Draft[], cost: CostModel, first: boolean): Promise<Draft[]> {
    const file = this.#file
    const { metadata, onGrowth } = file.input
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
      const readLayouts = (wanted: Leaf[]): Promise<Map<Leaf, ChunkLayout>> => {
        const offsetIndexes = new Map<Leaf, ByteRange>()
        for (const leaf of wanted) {
          const { offsetIndex, dataPageCount } = group.chunk(leaf)
          if (offsetIndex && dataPageCount !== 1 && affordable(offsetIndex)) offsetIndexes.set(leaf, offsetIndex)
        }
        return readEach(offsetIndexes, (leaf, range) => this.#readLayout(group, leaf, range))
      }
      return (
        this.#pruner?.useIndexes(draft, leaves, pays, readLayouts) ?? { ...draft, layouts: await readLayouts(leaves) }
      )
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
}

/** The candidates of a read without a filter. */
function matchAll(rows: RowSelection): Candidates {
  return { predicate: { kind: 'and', parts: [] }, rows, matched: rows, outcomes: new Map(), open: [] }
}
