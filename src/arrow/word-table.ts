// Numbers keys of a few 32-bit words each. While every word stays within a narrow range, as counters, dates and the ids
// of texts do, a key's cell in a grid is computed from its words. Otherwise keys are hashed.

import { allocate } from '../base/free.ts'
import { BATCH } from '../base/kernel.ts'
import type { Account } from '../base/ledger.ts'
import { sum } from '../base/sum.ts'
import { HashTable } from './hash-table.ts'
import { ENTRIES, INDEX, KEYS } from './table-memory.ts'
import type { Keys } from './types.ts'
import type { Words } from './words.ts'

/** A grid may always have so many cells for each key. */
const CELLS_PER_KEY = 8
/** Within its account's leeway, it may have so many, and more for each row that is looked up at once. */
const SPARE_CELLS_PER_KEY = 64
const CELLS_PER_ROW = 4
/** A sparse grid that is larger leaves the processor's cache, and is no quicker than hashing. */
const MOST_SPARE_CELLS = 1 << 21
/** The axes of a wider key would not fit the stage. */
const MOST_AXES = 4096

/** One column's part of the keys. */
export interface Source extends Words {
  /** How many words of each value count. */
  count: number
  /** Which of the values each row has, if not its own. */
  keys?: Keys
  validity?: Uint8Array
}

/** The values of one word that a grid has room for. */
interface Axis {
  least: number
  span: number
}

export class WordTable extends HashTable {
  readonly #account: Account
  /** Undefined once keys are hashed. */
  #axes: Axis[] | undefined
  /** While keys are hashed: a grid is not tried again until it may have so many cells. */
  #leastCells = Number.POSITIVE_INFINITY

  constructor(words: number, account: Account) {
    super(4 * words, account)
    this.#account = account
    if (words <= MOST_AXES) this.#axes = emptyAxes(words)
  }

  /** The words of one key. */
  get stride(): number {
    return this.width / 4
  }

  /** The keys, in the order of their ids. Valid until any table is used. */
  get words(): Int32Array {
    return this.memory.open().words(this.memory.address(KEYS), this.size * this.stride)
  }

  /**
   * Gives each row's id. A key that is new is added, or else NOT_FOUND. Any words after those of the sources have a bit
   * for each source that is null.
   */
  lookUp(sources: Source[], length: number, adds: boolean): Int32Array {
    const { memory, width } = this
    const ids = allocate(Int32Array, length)
    const entries = this.#holdEntries(sources)
    const most = this.#allowCells(length)
    if (!this.#axes && Math.min(most, MOST_SPARE_CELLS) >= this.#leastCells) this.#widenGrid(this.words, most)
    for (let first = 0; first < length; first += BATCH) {
      const count = Math.min(BATCH, length - first)
      const block = this.reserveBlock(this.size * width, count * width)
      this.#pack(sources, entries, first, count, block)
      while (this.#axes && !this.#findCells(block, count) && adds) {
        this.#widenGrid(memory.open().words(block, count * this.stride), this.#allowCells(length))
      }
      if (this.#axes) this.#probeCells(block, count, adds)
      else {
        this.reserveSlots(adds ? count : 0)
        this.probeSlots(block, 0, count, adds)
      }
      ids.set(memory.open().batch.subarray(0, count), first)
    }
    return ids
  }

  /** Gives a table of the same keys, filled up with zeros to so many words. This one is of no further use. */
  widen(words: number): WordTable {
    const wider = new WordTable(words, this.#account)
    const { stride } = this
    for (let first = 0; first < this.size; first += BATCH) {
      const keys = this.words.slice(first * stride, (first + BATCH) * stride)
      const count = keys.length / stride
      const own = Int32Array.from({ length: count }, (_, row) => row)
      wider.lookUp([{ words: keys, stride, count: stride, keys: own }], count, true)
    }
    this.memory.free()
    return wider
  }

  /** Copies the dictionaries to where the kernel can reach them, and gives the place of each in their region. */
  #holdEntries(sources: Source[]): number[] {
    const { memory } = this
    let end = 0
    return sources.map(({ words, keys }) => {
      if (!keys) return 0
      memory.reserve(ENTRIES, end + words.byteLength)
      memory
        .open()
        .words(memory.address(ENTRIES) + end, words.length)
        .set(words)
      end += words.byteLength
      return end - words.byteLength
    })
  }

  #pack(sources: Source[], entries: number[], first: number, rows: number, block: number): void {
    const { memory, width } = this
    const workspace = memory.open()
    const { routines, stage, batch } = workspace
    const flags = 4 * sum(sources, ({ count }) => count)
    if (flags < width) workspace.bytes.fill(0, block, block + rows * width)
    let to = block
    for (const [at, { words, stride, count, keys, validity }] of sources.entries()) {
      const isWhole = !keys && 4 * stride === width && 4 * count === width
      const from = keys ? memory.address(ENTRIES) + entries[at] : isWhole ? block : stage.byteOffset
      if (keys) batch.set(keys.subarray(first, first + rows))
      else workspace.words(from, rows * stride).set(words.subarray(first * stride, (first + rows) * stride))
      const lastEntry = keys ? Math.max(0, words.length / stride - 1) : -1
      for (let word = 0; word < count && !isWhole; word++) {
        routines.packWords(from + 4 * word, 4 * stride, lastEntry, to + 4 * word, width, rows)
      }
      if (validity) {
        stage.set(validity.subarray(first / 8, (first + BATCH) / 8))
        routines.packNulls(to, 4 * count, block + flags + 4 * (at >>> 5), 1 << at, width, rows)
      }
      to += 4 * count
    }
  }

  #findCells(block: number, count: number): boolean {
    const workspace = this.memory.open()
    const axes = (this.#axes as Axis[]).flatMap(({ least, span }) => [least, span])
    workspace.words(workspace.stage.byteOffset, axes.length).set(axes)
    return workspace.routines.findCells(block, this.width, count)
  }

  #probeCells(block: number, count: number, adds: boolean): void {
    const { memory, width, size } = this
    const { routines } = memory.open()
    this.size = routines.probeCells(memory.address(KEYS), width, size, memory.address(INDEX), block, count, adds)
  }

  #allowCells(rows: number): number {
    const spare = Math.min(
      SPARE_CELLS_PER_KEY * this.size + CELLS_PER_ROW * rows,
      MOST_SPARE_CELLS,
      this.#account.leeway / 4,
    )
    return Math.max(CELLS_PER_KEY * this.size, spare)
  }

  /** Makes a grid that has room for these keys too, or gives it up. */
  #widenGrid(keys: Int32Array, most: number): void {
    const { memory, stride } = this
    const old = this.#axes ?? emptyAxes(stride)
    // Room to spare keeps the grids few while keys ascend. It multiplies where several words vary.
    const slacks = old.filter(({ span }) => span > 1).length > 1 ? [1 / 4] : [1, 1 / 4]
    const ranges = old.map((axis, word) => findRange(axis, keys, word, stride))
    const grids = slacks.map((slack) => old.map((axis, word) => widenAxis(axis, slack, ranges[word])))
    this.#axes = grids.find((axes) => countCells(axes) <= most)
    this.#leastCells = Math.max(1.5 * most, countCells(grids[grids.length - 1]))
    if (!this.#axes) return
    this.slots = 0
    memory.clear(INDEX, 4 * countCells(this.#axes))
    this.reindex((first, known) => {
      const own = memory.address(KEYS) + first * this.width
      this.#findCells(own, known)
      this.#probeCells(own, known, true)
    })
  }
}

function emptyAxes(words: number): Axis[] {
  return Array.from({ length: words }, () => ({ least: 0, span: 0 }))
}

function countCells(axes: Axis[]): number {
  return axes.reduce((cells, { span }) => cells * span, 1)
}

function findRange({ least, span }: Axis, keys: Int32Array, word: number, stride: number): [number, number] {
  let low = span > 0 ? least : keys[word]
  let high = span > 0 ? least + span - 1 : low
  for (let at = word; at < keys.length; at += stride) {
    low = Math.min(low, keys[at])
    high = Math.max(high, keys[at])
  }
  return [low, high]
}

function widenAxis({ least, span }: Axis, slack: number, [low, high]: [number, number]): Axis {
  const spare = Math.floor(span * slack)
  const top = high >= least + span ? Math.min(2 ** 31 - 1, high + spare) : high
  const bottom = low < least ? Math.max(-(2 ** 31), low - spare) : low
  return { least: bottom, span: top - bottom + 1 }
}
