// `takeColumn` by the kernel, which is several times as fast where most of a column's rows are taken.

import { allocate } from '../base/free.ts'
import { sum } from '../base/sum.ts'
import { holdTable, type RunBlock, runBlocks } from './blocks.ts'
import { byteWidth, newValues } from './storage.ts'
import { takeBits, takeColumn } from './take.ts'
import type { Column, DataType, Values } from './types.ts'

const MOST_BYTES = 16
/** The kernel is handed the rows in between too, which fewer rows do not repay. */
const LEAST_SHARE = 1 / 16
/** A larger column is not copied whole. */
const MOST_HELD_BYTES = 64 << 20

/** For rows that never go back, as those of a selection do not. */
export function takeAscending(type: DataType, column: Column, rows: Uint32Array): Column {
  const step = findStep(type, column)
  if (!step || !(rows.length > LEAST_SHARE * (rows[rows.length - 1] - rows[0]))) return takeColumn(type, column, rows)
  const workspace = holdTable()
  const taken = newColumn(type, column, rows)
  runBlocks(
    { rows, inputs: [[column.values, step]], output: [taken.values, step] },
    (routines, count, base) => routines.takeValues(count, workspace.stage.byteOffset - base * step, step),
    workspace,
  )
  return taken
}

/** Gives a column for each list of rows, which are in any order. */
export function takeParts(type: DataType, column: Column, parts: Uint32Array[]): Column[] {
  const step = findStep(type, column)
  const isDense = sum(parts, ({ length }) => length) > LEAST_SHARE * column.length
  if (!step || !isDense || column.length * step > MOST_HELD_BYTES)
    return parts.map((rows) => takeColumn(type, column, rows))
  const workspace = holdTable(column.values)
  return parts.map((rows) => {
    const taken = newColumn(type, column, rows)
    const take: RunBlock = (routines, count, _, done) => {
      workspace.batch.set(rows.subarray(done, done + count))
      routines.takeValues(count, workspace.start, step)
    }
    runBlocks({ rows: rows.length, inputs: [], output: [taken.values, step] }, take, workspace)
    return taken
  })
}

/** The bytes of a value or a key, or 0 if the kernel does not take such a column. */
function findStep(type: DataType, { values, dictionary }: Column): number {
  const step = dictionary ? (values as Values).BYTES_PER_ELEMENT : byteWidth(type)
  return MOST_BYTES % step === 0 ? step : 0
}

/** These rows of a column, with zeros for their values. */
function newColumn(type: DataType, { values, dictionary, validity }: Column, rows: Uint32Array): Column {
  const { length } = rows
  const taken: Column = dictionary
    ? { length, values: allocate((values as Values).constructor as typeof Int32Array, length), dictionary }
    : { length, values: newValues(type, length) }
  if (validity) taken.validity = takeBits(validity, rows)
  return taken
}
