// Paimon's `deduplicate` engine. Each file is sorted by key, so one pass over the keys of overlapping files finds the
// rows that are replaced or deleted. The scan then reads each file by itself, without those rows.

import { columnOf } from '../../arrow/build.ts'
import { compareSortKeys } from '../../arrow/sort-key.ts'
import { type RowRange, RowSelection } from '../../base/row-selection.ts'
import { firstWhere } from '../../base/search.ts'
import { primed } from '../../base/wave.ts'
import { damaged, overLimit } from '../tables/errors.ts'
import type { KeyBatch } from './key-stream.ts'
import type { PaimonSchema } from './schema.ts'

/** Files that are opened before the merge reaches their keys. */
export const FILES_AHEAD = 16
/** The last is the option's present name. */
const IGNORE_DELETE = ['first-row.', 'partial-update.', 'deduplicate.', ''].map((prefix) => `${prefix}ignore-delete`)

export interface MergeInput {
  url: string
  minKey: Uint8Array
  /** The most separate runs of rows that may be dropped. */
  maxRuns: number
  /** Its keys, and the rows that its deletion vector takes out before they are merged. */
  open(): { batches: AsyncIterable<KeyBatch>; deleted: Promise<RowSelection> }
}

/** One file's place in the merge. */
class Stream {
  readonly input: MergeInput
  batch = undefined as unknown as KeyBatch
  row = 0
  readonly #batches: AsyncIterator<KeyBatch>
  readonly #opening: Promise<RowSelection>
  #deleted = RowSelection.NONE
  /** The start and the end of each run of dropped rows in turn. */
  readonly #edges: number[] = []

  constructor(input: MergeInput) {
    const { batches, deleted } = input.open()
    this.input = input
    this.#batches = primed(batches, () => {})[Symbol.asyncIterator]()
    this.#opening = deleted
  }

  /** False at the end of the file. */
  async nextBatch(): Promise<boolean> {
    this.#deleted = await this.#opening
    for (;;) {
      const { done, value } = await this.#batches.next()
      if (done) return false
      this.batch = value
      this.row = 0
      if (value.length > 0) return true
    }
  }

  isDeleted(row: number): boolean {
    if (this.#deleted.size === 0) return false
    const start = Number(this.batch.positions[row])
    return this.#deleted.overlaps({ start, end: start + 1 })
  }

  drop({ positions }: KeyBatch, row: number): void {
    const position = Number(positions[row])
    const edges = this.#edges
    if (edges[edges.length - 1] === position) edges[edges.length - 1]++
    else if (edges.push(position, position + 1) > 2 * this.input.maxRuns) {
      throw overLimit(this.input.url, 'runs of replaced rows', this.input.maxRuns)
    }
  }

  /** Gives the file's deleted rows. */
  finish(): [MergeInput, RowSelection] {
    const edges = this.#edges
    // Only a file that holds one key twice drops rows out of order.
    const order = Uint32Array.from({ length: edges.length / 2 }, (_, run) => 2 * run).sort(
      (a, b) => edges[a] - edges[b],
    )
    function* ranges(): Generator<RowRange> {
      for (const at of order) yield { start: edges[at], end: edges[at + 1] }
    }
    const dropped = RowSelection.ofRanges(ranges())
    return [this.input, this.#deleted.size > 0 ? dropped.union(this.#deleted) : dropped]
  }
}

/** Gives each input's deleted rows as soon as the merge has passed its last key. `inputs` ascend by their least keys. */
export async function* mergeKeys(
  inputs: MergeInput[],
  schema: PaimonSchema,
): AsyncGenerator<[MergeInput, RowSelection]> {
  const ignoresDeletes = schema.isOn(IGNORE_DELETE.findLast((option) => schema.options.has(option)) ?? '')
  const isBelow = (a: Stream, b: Stream): boolean => compareSortKeys(a.batch.keys, a.row, b.batch.keys, b.row) < 0
  const minKeys = inputs.map(({ minKey }) => minKey)
  const leastKeys = columnOf({ kind: 'binary' }, minKeys)

  const opened = inputs.slice(0, FILES_AHEAD).map((input) => new Stream(input))
  /** Those with rows left, the least key last. */
  const active: Stream[] = []
  const ended: Stream[] = []
  let started = 0
  // The row that is winning the present key.
  let best: Stream | undefined
  let bestBatch = undefined as unknown as KeyBatch
  let bestRow = 0

  function enter(stream: Stream): void {
    const isLeast = active.length === 0 || !isBelow(active[active.length - 1], stream)
    const at = isLeast ? active.length : firstWhere(active.length, (other) => isBelow(active[other], stream))
    if (isLeast) active.push(stream)
    else active.splice(at, 0, stream)
  }
  function settle(): void {
    if (best && isRetraction(bestBatch, bestRow)) best.drop(bestBatch, bestRow)
    best = undefined
  }
  function beatsBest({ batch, row }: Stream): boolean {
    const [own, other] = [batch.sequenceFields, bestBatch.sequenceFields]
    const order = own && other ? compareSortKeys(own, row, other, bestRow) : 0
    return order === 0 ? batch.sequenceNumbers[row] > bestBatch.sequenceNumbers[bestRow] : order > 0
  }
  function offer(stream: Stream): void {
    const { batch, row } = stream
    if (stream.isDeleted(row)) return
    if ((ignoresDeletes && isRetraction(batch, row)) || (best && !beatsBest(stream))) {
      stream.drop(batch, row)
      return
    }
    best?.drop(bestBatch, bestRow)
    best = stream
    bestBatch = batch
    bestRow = row
  }

  while (started < inputs.length || active.length > 0) {
    const least = active.at(-1)
    if (!least || (started < inputs.length && compareSortKeys(leastKeys, started, least.batch.keys, least.row) <= 0)) {
      const stream = opened.shift() as Stream
      if (started + FILES_AHEAD < inputs.length) opened.push(new Stream(inputs[started + FILES_AHEAD]))
      started++
      if (await stream.nextBatch()) enter(stream)
      else ended.push(stream)
      continue
    }
    const order = best ? compareSortKeys(least.batch.keys, least.row, bestBatch.keys, bestRow) : 1
    if (order < 0)
      throw damaged(least.input.url, 'its keys are out of order, or lie below those that its manifest gives')
    if (order > 0) {
      settle()
      while (ended.length > 0) yield (ended.pop() as Stream).finish()
    }
    offer(least)
    active.pop()
    if (++least.row < least.batch.length || (await least.nextBatch())) enter(least)
    else ended.push(least)
  }
  settle()
  yield* ended.map((stream) => stream.finish())
}

/** The kinds are insert, before an update, after an update, and delete. */
function isRetraction({ kinds }: KeyBatch, row: number): boolean {
  return kinds[row] === 1 || kinds[row] === 3
}
