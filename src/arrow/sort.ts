// A radix sort that takes the most significant digit first, and so can leave alone whatever lies outside a window.

import { allocate, free } from '../base/free.ts'
import { fitsDoubles, toDoubles } from './doubles.ts'
import { countFrom, listRows } from './row-lists.ts'
import { compareSortKeys, Digits, encodeSortKeys, type SortColumn } from './sort-key.ts'
import { dictionaryKeys } from './storage.ts'
import { freeColumns } from './transfer.ts'
import type { DataType, Keys } from './types.ts'

/** A pass sorts by this many bits at most, so that its counts and the places that it writes to stay in the cache. */
const PASS_BITS = 11
/** Each place that a longer run is written to lies in a page of its own, and the processor remembers few pages. */
const CACHED_ROWS = 1 << 18
const UNCACHED_PASS_BITS = 6
const INSERTION_ROWS = 24
/** Rows are compared with a bound this many at a time, so that their digits stay in the cache. */
const BLOCK_ROWS = 4096
/** From this many rows on, the engine's own copy repays its views. */
const LONG_COPY = 256
const RANK: DataType = { kind: 'int', bits: 32, signed: false }

/**
 * Sorts the rows of some columns, and gives the numbers of those that come from place `from` up to place `to`. Rows
 * with equal keys keep their order. It takes 16 bytes a row.
 */
export function sortRows(columns: readonly SortColumn[], from = 0, to = Number.POSITIVE_INFINITY): Uint32Array {
  const { length } = columns[0].column
  const rows = listRows(0, length)
  if (from < Math.min(to, length)) new RadixSort(columns, rows, from, to).run()
  return keepPart(rows, from, to)
}

/** The rows that do not come after the one row of `bound`, ascending. NaNs and numbers very near it may be there too. */
export function findRowsUpTo(key: SortColumn, bound: SortColumn): Uint32Array {
  const { type, column } = key
  const { length, dictionary } = column
  const found = allocate(Uint32Array, length)
  if (fitsDoubles(type) && !column.validity && !bound.column.validity) {
    const sign = key.descending ? -1 : 1
    const most = sign * toDoubles(type, bound.column)[0]
    const [numbers, keys] = [toDoubles(type, dictionary ?? column), dictionary && dictionaryKeys(column)]
    // Wide integers are rounded on their way.
    const count = Number.isFinite(most) ? listUpTo(numbers, keys, sign, most + Math.abs(most) / 2 ** 50, found) : -1
    freeColumns([{ length, values: numbers }], [column])
    if (count >= 0) return keepPart(found, 0, count)
  }
  const [source, limit] = [new Digits(key), new Digits(bound)]
  const tied = new Uint32Array(Math.min(length, BLOCK_ROWS))
  const digits = new Int32Array(tied.length)
  const passes = new Uint8Array(tied.length)
  let count = 0
  for (let first = 0; first < length; first += BLOCK_ROWS) {
    const rows = Math.min(BLOCK_ROWS, length - first)
    let ties = countFrom(first, tied.subarray(0, rows)).length
    let before = 0
    for (let place = source.hasNulls || limit.hasNulls ? 0 : 1; ties > 0 && limit.has(0, place); place++) {
      source.read(tied, 0, ties, place, digits)
      const most = limit.at(0, place) ^ (1 << 31)
      let left = 0
      for (let at = 0; at < ties; at++) {
        if (digits[at] === most) tied[left++] = tied[at]
        else if (digits[at] < most) before = passes[tied[at] - first] = 1
      }
      ties = left
    }
    if (before + ties === 0) continue
    for (let at = 0; at < ties; at++) passes[tied[at] - first] = 1
    for (let at = 0; at < rows; at++) {
      found[count] = first + at
      count += passes[at]
    }
    passes.fill(0)
  }
  return keepPart(found, 0, count)
}

/** Frees the rest. */
function keepPart(rows: Uint32Array, from: number, to: number): Uint32Array {
  if (from === 0 && to >= rows.length) return rows
  const part = rows.slice(from, to)
  free([rows.buffer])
  return part
}

function listUpTo(
  numbers: Float64Array,
  keys: Keys | undefined,
  sign: number,
  most: number,
  found: Uint32Array,
): number {
  let count = 0
  for (let row = 0; row < found.length; row++)
    if (!(sign * numbers[keys ? keys[row] : row] > most)) found[count++] = row
  return count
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
    free([this.#digits.buffer, this.#spareRows.buffer, this.#spareDigits.buffer])
  }

  /** Reads the next digit of rows that are equal so far. */
  #read(start: number, end: number, key: number, place: number): void {
    const rows = this.#rows
    this.#keys[key] ??= new Digits(withRanks(this.#columns[key]))
    const source = this.#keys[key]
    if (place === 0 && !source.hasNulls) place++
    if (source.has(rows[start], place)) {
      source.read(rows, start, end, place, this.#digits)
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
    const bits = Math.min(end - start > CACHED_ROWS ? UNCACHED_PASS_BITS : PASS_BITS, 32 - Math.clz32(end - start))
    const shift = Math.max(0, 32 - Math.clz32(most - least) - bits)
    const buckets = ((most - least) >>> shift) + 1
    const ends = this.#scatter(start, end, least, shift, buckets)
    if (shift === 0 && this.#isLast(key, place)) return
    // One insertion sort over many tiny buckets costs less than a call for each.
    if (start >= this.#from && end <= this.#to && measureLargest(ends, start, buckets) <= INSERTION_ROWS) {
      this.#insert(start, end, key, place)
      return
    }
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
    if (last - first > LONG_COPY) {
      rows.set(spareRows.subarray(first, last), first)
      digits.set(spareDigits.subarray(first, last), first)
    } else {
      for (let at = first; at < last; at++) {
        rows[at] = spareRows[at]
        digits[at] = spareDigits[at]
      }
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
    if (this.#isLast(key, place)) return
    for (let first = start, last = start + 1; last <= end; last++) {
      if (last < end && digits[last] === digits[first]) continue
      if (last - first > 1) this.#runs.push(first, last, key, place + 1, 0)
      first = last
    }
  }

  /** Whether rows that tie at this digit are equal. */
  #isLast(key: number, place: number): boolean {
    return key === this.#columns.length - 1 && this.#keys[key].isLast(place)
  }
}

function measureLargest(ends: Int32Array, start: number, buckets: number): number {
  let largest = 0
  for (let bucket = 0, first = start; bucket < buckets; first = ends[bucket++]) {
    largest = Math.max(largest, ends[bucket] - first)
  }
  return largest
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
