// Drives the stages in prune/, and fetches what they ask for where that pays. Only a read with a filter loads it.

import type { ByteRange } from '../../../base/options.ts'
import { RowSelection } from '../../../base/row-selection.ts'
import { sum } from '../../../base/sum.ts'
import { ANY_OUTCOME } from '../../../filter/types.ts'
import type { FileFilter } from '../../file-format.ts'
import { bloomFilterLength, parseBloomFilter } from '../metadata/bloom.ts'
import { parseColumnIndex } from '../metadata/page-index.ts'
import { bloomFilterRanges, pruneByBloomFilters } from '../prune/bloom-filter.ts'
import { type Candidates, withRows } from '../prune/candidates.ts'
import { dictionaryRanges, pruneByDictionaries } from '../prune/dictionary.ts'
import { columnIndexRanges, type PageStatistics, pruneByPageIndex } from '../prune/page-index.ts'
import { pruneByStatistics } from '../prune/statistics.ts'
import type { BloomFilter, Leaf, RowGroup } from '../types.ts'
import type { CostModel } from './cost-model.ts'
import { decodeDictionaryPage } from './dictionary-page.ts'
import { countPageBytes, type Draft, readEach } from './draft.ts'
import type { ChunkLayout } from './layout.ts'
import type { Region } from './metadata.ts'
import type { ParquetFile } from './parquet-file.ts'
import { countBytes } from './plan-reads.ts'

/** A dictionary this small has some dozens of entries. */
const FEW_VALUES_BYTES = 512

export class Pruner {
  readonly #file: ParquetFile
  readonly #filter: FileFilter

  constructor(file: ParquetFile, filter: FileFilter) {
    this.#file = file
    this.#filter = filter
  }

  useStatistics(group: RowGroup, rows: RowSelection): Candidates {
    const filter = this.#filter
    return pruneByStatistics(rows, filter.predicate, (predicate) => {
      const subject = filter.subject(predicate)
      const leaf =
        typeof subject === 'number' ? undefined : this.#file.findSoleLeaf(subject, predicate.kind === 'contains')
      return leaf ? { leaf, chunk: group.chunk(leaf) } : typeof subject === 'number' ? subject : ANY_OUTCOME
    })
  }

  /** Of the bloom filters and dictionaries that later stages may fetch. */
  countEvidenceBytes(candidates: Candidates): number {
    const { size } = this.#file.input.bytes
    return countBytes([...bloomFilterRanges(candidates, size).values(), ...dictionaryRanges(candidates).values()])
  }

  /** Uses the bloom filters and page indexes that are at hand, and if that `pays`, fetches the others too. */
  async useIndexes(
    draft: Draft,
    leaves: Leaf[],
    pays: boolean,
    readLayouts: (leaves: Leaf[]) => Promise<Map<Leaf, ChunkLayout>>,
  ): Promise<Draft> {
    const file = this.#file
    const { group, requested, candidates } = draft
    const stake = candidates.open.length > 0 ? countPageBytes(draft, leaves) : 0
    const blooms = select(bloomFilterRanges(candidates, file.input.bytes.size), (range) => {
      return file.findHeld(range) !== undefined || (pays && range.length < stake)
    })
    const columnIndexes = select(columnIndexRanges(candidates), (range) => pays || file.findHeld(range) !== undefined)
    const [filters, layouts, columnIndexBytes] = await Promise.all([
      readEach(blooms, (leaf, range) => this.#readBloomFilter(group, leaf, range)),
      readLayouts([...leaves, ...columnIndexes.keys()]),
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

  /** A dictionary is needed anyway; looking at it first costs a round trip, and may save the data pages. */
  async useDictionaries(wave: Draft[], cost: CostModel, expectsMatches: boolean): Promise<Draft[]> {
    const file = this.#file
    const wanted = wave.map(({ candidates, group }) =>
      select(
        dictionaryRanges(candidates),
        ({ length }, leaf) => !expectsMatches || cost.paysDictionary(length, group.chunk(leaf).range.length),
      ),
    )
    const saved = sum(
      wave.entries(),
      ([at, draft]) => countPageBytes(draft, wanted[at].keys()) - countBytes(wanted[at].values()),
    )
    if (!cost.paysRoundTrip(saved)) return wave

    const withDictionaries = async (draft: Draft, at: number): Promise<Draft> => {
      const { group } = draft
      const fetched = await readEach(wanted[at], async (leaf, range): Promise<Region> => {
        return { offset: range.offset, bytes: await file.openChunk(group.chunk(leaf)).read(range) }
      })
      const entries = await readEach(fetched, (leaf, { bytes }) =>
        decodeDictionaryPage(file, leaf, group.chunk(leaf), bytes),
      )
      return { ...draft, fetched, candidates: pruneByDictionaries(draft.candidates, entries) }
    }
    return Promise.all(wave.map(withDictionaries))
  }

  /** Whether the filter is one test of a column with a few mixed values. It matches in every page, so waiting spares none. */
  testsFewMixedValues({ candidates: { open, predicate }, group }: Draft): boolean {
    if (open.length !== 1 || open[0].predicate !== predicate) return false
    const { chunk, leaf } = open[0]
    const dictionaryBytes = (chunk.dataOffset ?? Number.POSITIVE_INFINITY) - chunk.range.offset
    const hasFew = chunk.whollyDictionary && !leaf.repeated && dictionaryBytes <= FEW_VALUES_BYTES
    // Values that come in runs take less than a bit for each row.
    return hasFew && chunk.range.length >= group.numRows / 8
  }

  async #readBloomFilter(group: RowGroup, leaf: Leaf, range: ByteRange): Promise<BloomFilter | undefined> {
    const head = await this.#file.readIndex(range)
    const length = bloomFilterLength(head)
    if (length === undefined || length <= head.length) return parseBloomFilter(head, leaf)
    if (length > group.bytes || range.offset + length > this.#file.input.bytes.size) return undefined
    return parseBloomFilter(await this.#file.readIndex({ offset: range.offset, length }), leaf)
  }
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

function select(ranges: Map<Leaf, ByteRange>, keep: (range: ByteRange, leaf: Leaf) => boolean): Map<Leaf, ByteRange> {
  return new Map([...ranges].filter(([leaf, range]) => keep(range, leaf)))
}
