import type { Account } from '../base/ledger.ts'
import { checkOffset } from './limits.ts'
import { CACHED_BYTES, prefetch } from './prefetch.ts'
import { BLOCK_ROWS, getSeeds, growSlots, guessIds, NOT_FOUND, prefetchSlots } from './slots.ts'
import { viewOf, wordsOf } from './storage.ts'
import type { Column } from './types.ts'

const scratch = /* @__PURE__ */ new Int32Array(BLOCK_ROWS)

/** Numbers the distinct strings or binaries of one column, and keeps them end to end, as a column does. */
export class TextTable {
  readonly #account: Account
  #size = 0
  #slots: Int32Array = new Int32Array(1)
  #bytes: Uint8Array = new Uint8Array(0)
  #offsets: Int32Array = new Int32Array(1)
  /** Kept so that larger slots need not read the texts again. */
  #hashes: Int32Array = new Int32Array(0)

  constructor(account: Account) {
    this.#account = account
  }

  /** Valid until the next text is added. */
  entries(): Column {
    const offsets = this.#offsets.subarray(0, this.#size + 1)
    return { length: this.#size, offsets, values: this.#bytes.subarray(0, offsets[this.#size]) }
  }

  /** Gives the id of each of so many texts. One that is new is added, or else NOT_FOUND. */
  lookUp(bytes: Uint8Array, offsets: Int32Array, length: number, adds: boolean): Int32Array {
    const ids = new Int32Array(length)
    const view = viewOf(bytes)
    for (let first = 0; first < length; first += BLOCK_ROWS) {
      const [block, starts] = [ids.subarray(first, first + BLOCK_ROWS), offsets.subarray(first)]
      if (adds) this.#makeRoom(block.length, starts[block.length] - starts[0])
      hashTexts(view, starts, getSeeds(), block)
      prefetchSlots(this.#slots, block)
      if (this.#offsets[this.#size] > CACHED_BYTES) {
        prefetch(wordsOf(this.#bytes), findWords(this.#offsets, guessIds(this.#slots, block, scratch)), 1)
      }
      const held = viewOf(this.#bytes)
      this.#size = probe(this.#slots, held, this.#offsets, this.#hashes, this.#size, view, starts, block, adds)
    }
    return ids
  }

  #makeRoom(rows: number, bytes: number): void {
    const [account, size] = [this.#account, this.#size]
    checkOffset(this.#offsets[size] + bytes)
    // The last word is whole, for prefetching.
    this.#bytes = account.grow(this.#bytes, this.#offsets[size] + bytes + 4)
    this.#offsets = account.grow(this.#offsets, size + rows + 1)
    this.#hashes = account.grow(this.#hashes, size + rows)
    this.#slots = growSlots(this.#slots, size, rows, account, (first, end) => this.#hashes.subarray(first, end))
  }
}

/** Turns ids into the words at which their texts start. */
function findWords(offsets: Int32Array, ids: Int32Array): Int32Array {
  for (let at = 0; at < ids.length; at++) ids[at] = offsets[ids[at]] >>> 2
  return ids
}

/** Takes eight bytes at a time. The last eight may overlap those before, which is safe since the length counts too. */
function hashTexts(view: DataView, starts: Int32Array, seeds: Int32Array, hashes: Int32Array): void {
  const [state, low, high, otherLow, otherHigh] = [seeds[0], seeds[1], seeds[2], seeds[3], seeds[4]]
  for (let row = 0; row < hashes.length; row++) {
    const start = starts[row]
    const end = starts[row + 1]
    let hash = end - start
    for (let at = start; at < end; at += 8) {
      let a = 0
      let b = 0
      if (end - start >= 4) {
        a = view.getInt32(Math.min(at, end - 4), true)
        b = view.getInt32(Math.min(at + 4, end - 4), true)
      } else a = view.getUint8(start) | (view.getUint8((start + end) >>> 1) << 8) | (view.getUint8(end - 1) << 16)
      const mixed = (Math.imul(a, low) + Math.imul(a >>> 16, high) + Math.imul(b, otherLow)) | 0
      hash = (Math.imul(hash ^ (hash >>> 15), state) + mixed + Math.imul(b >>> 16, otherHigh)) | 0
    }
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
    hashes[row] = hash ^ (hash >>> 15)
  }
}

/** Turns the hashes in `ids` into ids, and gives the new size. */
function probe(
  slots: Int32Array,
  held: DataView,
  offsets: Int32Array,
  hashes: Int32Array,
  known: number,
  view: DataView,
  starts: Int32Array,
  ids: Int32Array,
  adds: boolean,
): number {
  const mask = slots.length - 1
  let size = known
  for (let row = 0; row < ids.length; row++) {
    const hash = ids[row]
    const from = starts[row]
    const length = starts[row + 1] - from
    let id = NOT_FOUND
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = slots[slot]
      if (entry === 0) {
        if (!adds) break
        id = size++
        copyText(view, from, held, offsets[id], length)
        offsets[size] = offsets[id] + length
        hashes[id] = hash
        slots[slot] = (hash & ~mask) | size
        break
      }
      if (((entry ^ hash) & ~mask) !== 0) continue
      const start = offsets[(entry & mask) - 1]
      if (offsets[entry & mask] - start !== length || !areEqual(view, from, held, start, length)) continue
      id = (entry & mask) - 1
      break
    }
    ids[row] = id
  }
  return size
}

function copyText(source: DataView, from: number, target: DataView, to: number, length: number): void {
  let at = 0
  for (; at + 8 <= length; at += 8) {
    target.setInt32(to + at, source.getInt32(from + at, true), true)
    target.setInt32(to + at + 4, source.getInt32(from + at + 4, true), true)
  }
  for (; at < length; at++) target.setUint8(to + at, source.getUint8(from + at))
}

function areEqual(a: DataView, from: number, b: DataView, start: number, length: number): boolean {
  let differs = 0
  if (length < 4) for (let at = 0; at < length; at++) differs |= a.getUint8(from + at) ^ b.getUint8(start + at)
  else {
    for (let at = 0; at < length; at += 8) {
      const first = Math.min(at, length - 4)
      const second = Math.min(at + 4, length - 4)
      differs |= a.getInt32(from + first, true) ^ b.getInt32(start + first, true)
      differs |= a.getInt32(from + second, true) ^ b.getInt32(start + second, true)
    }
  }
  return differs === 0
}
