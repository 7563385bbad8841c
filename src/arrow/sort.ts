// A radix sort that takes the most significant digit first, and so can leave alone whatever lies outside a window.

import { compareSortKeys, Digits, encodeSortKeys, type SortColumn } from './sort-key.ts'
import type { DataType } from './types.ts'

/** A pass sorts by this many bits at most, so that its counts and the places that it writes to stay in the cache. */
const PASS_BITS = 11
const INSERTION_ROWS = 24
const RANK: DataType = { kind: 'int', bits: 32, signed: false }

/**
 * Sorts the rows of some columns, and gives the numbers of those that come from place `from` up to place `to`. Rows
 * with equal keys keep their order. It takes 16 bytes a row.
 */
export function sortRows(columns: readonly SortColumn[], from = 0, to = Number.POSITIVE_INFINITY): Uint32Array {
  const { length } = columns[0].column
  const rows = new Uint32Array(length)
  for (let row = 0; row < length; row++) rows[row] = row
  if (from < Math.min(to, length)) new RadixSort(columns, rows, from, to).run()
  return from === 0 && to >= length ? rows : rows.slice(from, to)
}

class RadixSort {
  readonly #columns: readonly SortColumn[]
  /** Made when first needed, since a later key often settles no tie. */
  readonly #keys: Digits[] = []
  readonly #rows: Uint32Array
  /** Beside `#rows`: each row's digit at the place that its run has reached. */
  readonly #digits: Int32Array
  readonly #spareRows: Uint32Array
  readonly #spareDigits: Int32Array
  readonly #counts = new Int32Array((1 << PASS_BITS) + 1)
  /** Runs that are still to be sorted, five numbers each: start, end, key, place, and whether their digits are read. */
  readonly #runs: number[] = []
  readonly #from: number
  readonly #to: number

  constructor(columns: readonly SortColumn[], rows: Uint32Array, from: number, to: number) {
    this.#columns = columns
    this.#rows = rows
    this.#digits = new Int32Array(rows.length)
    this.#spareRows = new Uint32Array(rows.length)
    this.#spareDigits = new Int32Array(rows.length)
    this.#from = from
    this.#to = Math.min(to, rows.length)
  }

  run(): void {
    const runs = this.#runs
    runs.push(0, this.#rows.length, 0, 0, 0)
    while (runs.length > 0) {
      const isRead = runs.pop() as number
      const place = runs.pop() as number
      const key = runs.pop() as number
      const end = runs.pop() as number
      const start = runs.pop() as number
      if (isRead) this.#split(start, end, key, place)
      else this.#read(start, end, key, place)
    }
  }

  /** Reads the next digit of rows that are equal so far. */
  #read(start: number, end: number, key: number, place: number): void {
    const rows = this.#rows
    const digits = this.#digits
    this.#keys[key] ??= new Digits(withRanks(this.#columns[key]))
    const source = this.#keys[key]
    if (place === 0 && !source.hasNulls) place++
    if (source.has(rows[start], place)) {
      // The flip lets signed comparisons order the digits.
      for (let at = start; at < end; at++) digits[at] = source.at(rows[at], place) ^ (1 << 31)
      this.#split(start, end, key, place)
    } else if (key + 1 < this.#columns.length) this.#runs.push(start, end, key + 1, 0, 0)
  }

  /** Sorts a run by the highest bits in which its digits differ. */
  #split(start: number, end: number, key: number, place: number): void {
    if (end - start <= INSERTION_ROWS) {
      this.#insert(start, end, key, place)
      return
    }
    const digits = this.#digits
    let least = digits[start]
    let most = least
    for (let at = start + 1; at < end; at++) {
      if (digits[at] < least) least = digits[at]
      if (digits[at] > most) most = digits[at]
    }
    if (least === most) {
      this.#runs.push(start, end, key, place + 1, 0)
      return
    }
    const bits = Math.min(PASS_BITS, 32 - Math.clz32(end - start))
    const shift = Math.max(0, 32 - Math.clz32(most - least) - bits)
    const buckets = ((most - least) >>> shift) + 1
    const ends = this.#scatter(start, end, least, shift, buckets)
    for (let bucket = 0, first = start; bucket < buckets && first < this.#to; first = ends[bucket++]) {
      const last = ends[bucket]
      if (last - first < 2 || last <= this.#from) continue
      if (shift === 0) this.#runs.push(first, last, key, place + 1, 0)
      else if (last - first <= INSERTION_ROWS) this.#insert(first, last, key, place)
      else this.#runs.push(first, last, key, place, 1)
    }
  }

  /** Moves the rows that may end up in the window to their buckets, and gives where each bucket ends. */
  #scatter(start: number, end: number, least: number, shift: number, buckets: number): Int32Array {
    const rows = this.#rows
    const digits = this.#digits
    const spareRows = this.#spareRows
    const spareDigits = this.#spareDigits
    const places = this.#counts.fill(0, 0, buckets + 1)
    for (let at = start; at < end; at++) places[((digits[at] - least) >>> shift) + 1]++
    places[0] = start
    for (let bucket = 0; bucket < buckets; bucket++) places[bucket + 1] += places[bucket]
    let low = 0
    let high = buckets
    while (places[low + 1] <= this.#from) low++
    while (places[high - 1] >= this.#to) high--
    const first = places[low]
    const last = places[high]
    for (let at = start; at < end; at++) {
      const bucket = (digits[at] - least) >>> shift
      if (bucket < low || bucket >= high) continue
      const to = places[bucket]++
      spareRows[to] = rows[at]
      spareDigits[to] = digits[at]
    }
    for (let at = first; at < last; at++) {
      rows[at] = spareRows[at]
      digits[at] = spareDigits[at]
    }
    return places.fill(first, 0, low)
  }

  #insert(start: number, end: number, key: number, place: number): void {
    const rows = this.#rows
    const digits = this.#digits
    for (let next = start + 1; next < end; next++) {
      const row = rows[next]
      const digit = digits[next]
      let at = next
      for (; at > start && digits[at - 1] > digit; at--) {
        rows[at] = rows[at - 1]
        digits[at] = digits[at - 1]
      }
      rows[at] = row
      digits[at] = digit
    }
    for (let first = start, last = start + 1; last <= end; last++) {
      if (last < end && digits[last] === digits[first]) continue
      if (last - first > 1) this.#runs.push(first, last, key, place + 1, 0)
      first = last
    }
  }
}

/** Replaces a dictionary by its entries' ranks, which are one digit each, where that is less work than the rows are. */
function withRanks(key: SortColumn): SortColumn {
  const { dictionary, length } = key.column
  if (!dictionary || dictionary.length * 8 > length) return key
  const entries = [{ ...key, column: dictionary }]
  const order = sortRows(entries)
  const encoded = encodeSortKeys(entries)
  const ranks = new Uint32Array(order.length)
  // A dictionary that was joined from several may hold a value twice.
  for (let at = 1; at < order.length; at++) {
    ranks[order[at]] = ranks[order[at - 1]] + Number(compareSortKeys(encoded, order[at - 1], encoded, order[at]) !== 0)
  }
  const column = { ...key.column, dictionary: { length: ranks.length, values: ranks } }
  return { type: RANK, column, nullsFirst: key.nullsFirst }
}
