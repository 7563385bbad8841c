import { allocate } from '../base/free.ts'
import { narrowBlocks } from './blocks.ts'

/** Most lists lie within a frame's first so many rows, and are copied from one that is kept. */
const KEPT_ROWS = 1 << 18

let kept: Uint32Array = new Uint32Array(0)

/** Fills a list with consecutive row numbers. */
export function countFrom(first: number, rows: Uint32Array): Uint32Array {
  const end = first + rows.length
  if (end > KEPT_ROWS) return fillRows(first, rows)
  if (end > kept.length) kept = fillRows(0, new Uint32Array(Math.min(KEPT_ROWS, 2 * end)))
  rows.set(kept.subarray(first, end))
  return rows
}

function fillRows(first: number, rows: Uint32Array): Uint32Array {
  for (let at = 0; at < rows.length; at++) rows[at] = first + at
  return rows
}

export function listRows(from: number, to: number): Uint32Array {
  return countFrom(from, allocate(Uint32Array, to - from))
}

/** Overwrites `rows` with those whose bit is set, or else with those whose bit is clear. */
export function keepByBit(bits: Uint8Array, rows: Uint32Array, set: boolean): Uint32Array {
  return narrowBlocks({ rows, inputs: [[bits, 1 / 8]] }, (routines, count, base) =>
    routines.keepByBit(count, base, Number(!set)),
  )
}

/** Overwrites `rows` with those whose flag is `wanted`, which is 0 or 1 as the flags are. */
export function keepByFlag(flags: Uint8Array, rows: Uint32Array, wanted: number): Uint32Array {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    rows[count] = row
    count += 1 ^ flags[row] ^ wanted
  }
  return rows.subarray(0, count)
}

export function flagRows(flags: Uint8Array, rows: Uint32Array): Uint8Array {
  for (let i = 0; i < rows.length; i++) flags[rows[i]] = 1
  return flags
}

/** Overwrites `picked` with the rows that have these ascending ranks in a list. */
export function pickRows(rows: Uint32Array, ranks: Uint32Array, picked = ranks): Uint32Array {
  for (let i = 0; i < ranks.length; i++) picked[i] = rows[ranks[i]]
  return picked.subarray(0, ranks.length)
}
