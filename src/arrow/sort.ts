// Sorts rows by the first digit of their keys, and those that tie by the next. The kernel sorts each run.

import { allocate, free } from '../base/free.ts'
import { firstWhere } from '../base/search.ts'
import { giveBackWorkspace, takeWorkspace } from '../base/workspace.ts'
import { isValid } from './bitmap.ts'
import { narrowBlocks } from './blocks.ts'
import { fitsDoubles, toDoubles } from './doubles.ts'
import { checkSortedRows } from './limits.ts'
import { countFrom, keepByBit, listRows } from './row-lists.ts'
import { compareSortKeys, Digits, encodeSortKeys, type SortColumn } from './sort-key.ts'
import { freeArrays } from './transfer.ts'
import type { DataType } from './types.ts'

/** Rows are compared with a bound this many at a time, so that their digits stay in the cache. */
const BLOCK_ROWS = 4096
/** A run of up to so many rows is sorted sooner than the places that it must get right are found. */
const SHORT_RUN = 32
const RANK: DataType = { kind: 'int', bits: 32, signed: false }
/** A row's number and its digit, and as much spare room. */
const BYTES_PER_ROW = 16

/** For `keepFloats`. */
const NOT_ABOVE = 0b0111
const NOT_BELOW = 0b1101

/** Rows that are equal up to a place among the digits of a key. */
interface Run {
  start: number
  end: number
  key: number
  place: number
}

export interface SortExtras {
  /** No other places than these need get the right row. They ascend. */
  only?: Float64Array
  /** Gets a 1 at each place whose row is equal to the one before it. */
  ties?: Uint8Array
}

/**
 * Sorts the rows of some columns, and gives the numbers of those that come from place `from` up to place `to`. Rows
 * with equal keys keep their order. It takes 16 bytes a row.
 */
export function sortRows(
  columns: readonly SortColumn[],
  from = 0,
  to = Number.POSITIVE_INFINITY,
  { only, ties }: SortExtras = {},
): Uint32Array {
  const { length } = columns[0].column
  const end = Math.min(to, length)
  if (from >= end) return new Uint32Array(0)
  checkSortedRows(length)
  const workspace = takeWorkspace(BYTES_PER_ROW * length)
  workspace.reserve(BYTES_PER_ROW * length)
  const digits = workspace.words(workspace.start, length)
  const rows = countFrom(0, new Uint32Array(digits.buffer, digits.byteOffset + digits.byteLength, length))
  // Made when first needed, since a later key often settles no tie.
  const keys: Digits[] = []
  const runs: Run[] = [{ start: 0, end: length, key: 0, place: 0 }]
  for (let run = runs.pop(); run; run = runs.pop()) {
    const { start, key } = run
    if (key === columns.length) {
      ties?.fill(1, start + 1, run.end)
      continue
    }
    const [first, last] = only && run.end - start > SHORT_RUN ? findWindow(only, run) : [from, end]
    if (first >= last) continue
    keys[key] ??= new Digits(withRanks(columns[key]))
    const place = run.place === 0 && !keys[key].hasNulls ? 1 : run.place
    if (!keys[key].has(rows[start], place)) {
      runs.push({ start, end: run.end, key: key + 1, place: 0 })
      continue
    }
    keys[key].read(rows, start, run.end, place, digits)
    const differ = workspace.routines.sortDigits(digits.byteLength, start, run.end, first, last)
    if (key === columns.length - 1 && keys[key].isLast(place) && !ties) continue
    const next = { start, end: run.end, key, place: place + 1 }
    if (differ) listTies(digits, next, first, last, runs)
    else runs.push(next)
  }
  const window = allocate(Uint32Array, end - from)
  window.set(rows.subarray(from, end))
  giveBackWorkspace(workspace)
  return window
}

function findWindow(places: Float64Array, { start, end }: Run): [from: number, to: number] {
  const [first, past] = [start, end].map((edge) => firstWhere(places.length, (at) => places[at] >= edge))
  return first < past ? [places[first], places[past - 1] + 1] : [0, 0]
}

/** Adds to `runs` the parts of a sorted run that have equal digits, and reach into the window. */
function listTies(digits: Int32Array, { start, end, key, place }: Run, from: number, to: number, runs: Run[]): void {
  let first = Math.max(start, from)
  while (first > start && digits[first - 1] === digits[first]) first--
  for (let last = first + 1; first < Math.min(end, to); first = last++) {
    while (last < end && digits[last] === digits[first]) last++
    if (last - first > 1) runs.push({ start: first, end: last, key, place })
  }
}

/** The rows that do not come after the one row of `bound`, ascending. NaNs and numbers very near it may be there too. */
export function findRowsUpTo(key: SortColumn, bound: SortColumn): Uint32Array {
  const { type, column } = key
  const found = listRows(0, column.length)
  const isNumeric = fitsDoubles(type) && isValid(bound.column, 0) && !(key.nullsFirst && column.validity)
  const edge = isNumeric ? toDoubles(type, bound.column)[0] : Number.NaN
  if (!Number.isFinite(edge)) return keepFirst(found, listDigitsUpTo(new Digits(key), new Digits(bound), found))
  const numbers = toDoubles(type, column)
  const rows = column.validity ? keepByBit(column.validity, found, true) : found
  // Wide integers are rounded on their way.
  const loose = edge + (Math.abs(edge) / 2 ** 50) * (key.descending ? -1 : 1)
  const { length } = narrowBlocks({ rows, inputs: [[numbers, 8]] }, (routines, count, base) =>
    routines.keepFloats(count, base, true, loose, key.descending ? NOT_BELOW : NOT_ABOVE),
  )
  freeArrays([numbers], [column])
  return keepFirst(found, length)
}

/** `found` has room for all rows. Gives how many it now holds. */
function listDigitsUpTo(source: Digits, limit: Digits, found: Uint32Array): number {
  const { length } = found
  const tied = new Uint32Array(Math.min(length, BLOCK_ROWS))
  const digits = new Int32Array(tied.length)
  const passes = new Uint8Array(tied.length)
  let count = 0
  for (let first = 0; first < length; first += BLOCK_ROWS) {
    const rows = Math.min(BLOCK_ROWS, length - first)
    let tiedCount = countFrom(first, tied.subarray(0, rows)).length
    let before = 0
    for (let place = source.hasNulls || limit.hasNulls ? 0 : 1; tiedCount > 0 && limit.has(0, place); place++) {
      source.read(tied, 0, tiedCount, place, digits)
      const most = limit.at(0, place) ^ (1 << 31)
      let left = 0
      for (let at = 0; at < tiedCount; at++) {
        if (digits[at] === most) tied[left++] = tied[at]
        else if (digits[at] < most) before = passes[tied[at] - first] = 1
      }
      tiedCount = left
    }
    if (before + tiedCount === 0) continue
    for (let at = 0; at < tiedCount; at++) passes[tied[at] - first] = 1
    for (let at = 0; at < rows; at++) {
      found[count] = first + at
      count += passes[at]
    }
    passes.fill(0)
  }
  return count
}

/** Frees the rest. */
function keepFirst(rows: Uint32Array, count: number): Uint32Array {
  if (count === rows.length) return rows
  const part = rows.slice(0, count)
  free([rows.buffer])
  return part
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
