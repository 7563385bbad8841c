// Numbers keys of a few 32-bit words each. While every word stays within a narrow range, as counters, dates and the ids
// of texts do, a key's cell in a grid is computed from its words. Otherwise keys are hashed.

import { free } from '../base/free.ts'
import type { Account } from '../base/ledger.ts'
import { CACHED_BYTES, prefetch } from './prefetch.ts'
import { BLOCK_ROWS, getSeeds, growSlots, guessIds, NOT_FOUND, prefetchSlots } from './slots.ts'

/** A grid may have so many cells for each row that has come, within `FREE_CELLS` and its leeway, or else so many for each key. */
const CELLS_PER_ROW = 32
const FREE_CELLS = 1 << 20
const CELLS_PER_KEY = 8

const scratch = /* @__PURE__ */ new Int32Array(BLOCK_ROWS)

/** The values of one word that a grid has room for. */
interface Axis {
  least: number
  span: number
}

export class WordTable {
  readonly width: number
  size = 0
  /** The keys, in the order of their ids. */
  words: Int32Array = new Int32Array(0)
  readonly #account: Account
  /** Undefined once keys are hashed. */
  #axes: Axis[] | undefined
  /** The grid, each cell with an id plus one or 0; or else the hash table's slots. */
  #index: Int32Array = new Int32Array(0)
  #rows = 0

  constructor(width: number, account: Account) {
    this.width = width
    this.#account = account
    this.#axes = Array.from({ length: width }, () => ({ least: 0, span: 0 }))
  }

  /** Says that so many rows are about to be added. */
  expect(rows: number): void {
    this.#rows += rows
  }

  /** Fills in the ids of a block of keys. One that is new is added, or else NOT_FOUND. */
  lookUp(keys: Int32Array, ids: Int32Array, adds: boolean): void {
    const { width, size } = this
    if (adds) this.words = this.#account.grow(this.words, (size + ids.length) * width)
    while (this.#axes && !findCells(keys, this.#axes, ids) && adds) this.#widenGrid(this.#axes, keys)
    if (this.#axes) {
      if (adds) this.size = addToGrid(this.#index, this.words, width, size, keys, ids)
      else findInGrid(this.#index, ids)
      return
    }
    if (adds) this.#makeRoom(ids.length)
    const slots = this.#index
    prefetchSlots(slots, hashKeys(keys, width, ids))
    if (size * width * 4 > CACHED_BYTES) prefetch(this.words, guessIds(slots, ids, scratch), width)
    this.size = probe(slots, this.words, width, size, keys, ids, adds)
  }

  /** Gives a table of the same keys, filled up with zeros to a greater width. This one is of no further use. */
  widen(width: number): WordTable {
    const wider = new WordTable(width, this.#account)
    wider.expect(this.#rows)
    const [keys, ids] = [new Int32Array(BLOCK_ROWS * width), new Int32Array(BLOCK_ROWS)]
    for (let first = 0; first < this.size; first += BLOCK_ROWS) {
      const count = Math.min(BLOCK_ROWS, this.size - first)
      for (let key = 0, from = first * this.width; key < count; key++) {
        for (let at = 0; at < this.width; at++) keys[key * width + at] = this.words[from++]
      }
      wider.lookUp(keys.subarray(0, count * width), ids.subarray(0, count), true)
    }
    this.#account.charge(-this.words.byteLength - this.#index.byteLength)
    free([this.words.buffer, this.#index.buffer])
    return wider
  }

  #block(first: number, end: number): Int32Array {
    return this.words.subarray(first * this.width, end * this.width)
  }

  #makeRoom(more: number): void {
    this.#index = growSlots(this.#index, this.size, more, this.#account, (first, end) =>
      hashKeys(this.#block(first, end), this.width, scratch.subarray(0, end - first)),
    )
  }

  /** Makes a grid that has room for these keys too, or gives it up. */
  #widenGrid(old: Axis[], keys: Int32Array): void {
    const most = Math.max(
      Math.min(CELLS_PER_ROW * this.#rows, FREE_CELLS, this.#account.leeway / 4),
      CELLS_PER_KEY * this.size,
    )
    // Room to spare keeps the grids few while keys ascend. It multiplies where several words vary.
    const slacks = old.filter(({ span }) => span > 1).length > 1 ? [1 / 4] : [1, 1 / 4]
    const axes = slacks
      .map((slack) => old.map((axis, at) => widenAxis(axis, slack, keys, at, this.width)))
      .find((wider) => countCells(wider) <= most)
    const cells = axes ? countCells(axes) : 0
    this.#account.charge((cells - this.#index.length) * 4)
    free([this.#index.buffer])
    this.#axes = axes
    this.#index = new Int32Array(cells)
    for (let first = 0; axes && first < this.size; first += BLOCK_ROWS) {
      const places = scratch.subarray(0, Math.min(BLOCK_ROWS, this.size - first))
      findCells(this.#block(first, first + places.length), axes, places)
      fillGrid(this.#index, places, first)
    }
  }
}

function countCells(axes: Axis[]): number {
  return axes.reduce((cells, { span }) => cells * span, 1)
}

function widenAxis({ least, span }: Axis, slack: number, keys: Int32Array, word: number, width: number): Axis {
  let [low, high] = span > 0 ? [least, least + span - 1] : [keys[word], keys[word]]
  for (let at = word; at < keys.length; at += width) {
    low = Math.min(low, keys[at])
    high = Math.max(high, keys[at])
  }
  const spare = Math.floor(span * slack)
  if (high >= least + span) high = Math.min(2 ** 31 - 1, high + spare)
  if (low < least) low = Math.max(-(2 ** 31), low - spare)
  return { least: low, span: high - low + 1 }
}

/** Fills in each key's cell, or NOT_FOUND outside the grid. False if there is any such key. */
function findCells(keys: Int32Array, axes: Axis[], cells: Int32Array): boolean {
  let outside = 0
  for (let word = 0; word < axes.length; word += 2) {
    const { least, span } = axes[word]
    // An odd word out is paired with itself, and counts once.
    const other = Math.min(word + 1, axes.length - 1)
    outside = addAxes(keys, axes.length, word, least, span, other, axes[other].least, axes[other].span, cells)
  }
  return outside >= 0
}

/** A pass takes two words, since a loop costs as much as its work. Gives the bits of all cells together. */
function addAxes(
  keys: Int32Array,
  width: number,
  word: number,
  least: number,
  span: number,
  other: number,
  otherLeast: number,
  otherSpan: number,
  cells: Int32Array,
): number {
  const [keeps, step] = [word === 0 ? 0 : -1, other === word ? 0 : span]
  const factor = step === 0 ? span : span * otherSpan
  let all = 0
  for (let row = 0, at = 0; row < cells.length; row++, at += width) {
    const before = cells[row] & keeps
    const a = (keys[at + word] - least) >>> 0
    const b = (keys[at + other] - otherLeast) >>> 0
    // All bits are set if the key is outside. Whether it is follows no pattern in a join.
    const outside = (Number(a < span) & Number(b < otherSpan)) - 1
    const cell = (Math.imul(before, factor) + Math.imul(b, step) + a) | outside | (before >> 31)
    cells[row] = cell
    all |= cell
  }
  return all
}

function fillGrid(grid: Int32Array, cells: Int32Array, firstId: number): void {
  for (let at = 0; at < cells.length; at++) grid[cells[at]] = firstId + at + 1
}

/** Turns cells into ids. */
function findInGrid(grid: Int32Array, ids: Int32Array): void {
  if (grid.length === 0) return
  for (let row = 0; row < ids.length; row++) {
    const outside = ids[row] >> 31
    ids[row] = (grid[ids[row] & ~outside] - 1) | outside
  }
}

/** Turns cells into ids, and gives the new size. */
function addToGrid(
  grid: Int32Array,
  words: Int32Array,
  width: number,
  known: number,
  keys: Int32Array,
  ids: Int32Array,
): number {
  let size = known
  for (let row = 0; row < ids.length; row++) {
    let entry = grid[ids[row]]
    if (entry === 0) {
      for (let at = 0; at < width; at++) words[size * width + at] = keys[row * width + at]
      entry = ++size
      grid[ids[row]] = entry
    }
    ids[row] = entry - 1
  }
  return size
}

/** Each word's upper half has a seed of its own: a product alone would let a flip of the top bit cancel out. */
function hashKeys(keys: Int32Array, width: number, hashes: Int32Array): Int32Array {
  for (let word = 0; word < width; word += 2) mixWords(keys, width, word, getSeeds(), hashes)
  return hashes
}

function mixWords(keys: Int32Array, width: number, word: number, seeds: Int32Array, hashes: Int32Array): void {
  const [state, low, high, otherLow, otherHigh] = [word === 0 ? 0 : seeds[0], seeds[1], seeds[2], seeds[3], seeds[4]]
  const [next, keeps] = word + 1 < width ? [1, -1] : [0, 0]
  for (let row = 0, at = word; row < hashes.length; row++, at += width) {
    const a = keys[at]
    const b = keys[at + next] & keeps
    let hash = (Math.imul(hashes[row], state) + Math.imul(a, low) + Math.imul(a >>> 16, high)) | 0
    hash = (hash + Math.imul(b, otherLow) + Math.imul(b >>> 16, otherHigh)) | 0
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
    hashes[row] = hash ^ (hash >>> 15)
  }
}

/** Turns hashes into ids, and gives the new size. The first and the last word need no loop, and most keys have no others. */
function probe(
  slots: Int32Array,
  words: Int32Array,
  width: number,
  known: number,
  keys: Int32Array,
  ids: Int32Array,
  adds: boolean,
): number {
  const mask = slots.length - 1
  const last = width - 1
  let size = known
  for (let row = 0, from = 0; row < ids.length; row++, from += width) {
    const hash = ids[row]
    let id = NOT_FOUND
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = slots[slot]
      if (entry === 0) {
        if (!adds) break
        id = size++
        const start = id * width
        words[start] = keys[from]
        words[start + last] = keys[from + last]
        for (let at = 1; at < last; at++) words[start + at] = keys[from + at]
        slots[slot] = (hash & ~mask) | size
        break
      }
      if (((entry ^ hash) & ~mask) !== 0) continue
      const start = ((entry & mask) - 1) * width
      let differs = (words[start] ^ keys[from]) | (words[start + last] ^ keys[from + last])
      for (let at = 1; at < last; at++) differs |= words[start + at] ^ keys[from + at]
      if (differs !== 0) continue
      id = (entry & mask) - 1
      break
    }
    ids[row] = id
  }
  return size
}
