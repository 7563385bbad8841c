import { allocate } from '../base/free.ts'
import { runBlocks } from './blocks.ts'
import { byteWidth, newValues } from './storage.ts'
import { takeBits, takeColumn } from './take.ts'
import type { Column, DataType, Values } from './types.ts'

const MOST_BYTES = 16
/** The kernel is handed the rows in between too, which fewer rows do not repay. */
const LEAST_SHARE = 1 / 16

/** As `takeColumn`, and several times as fast where the rows never go back, as those of a selection do not. */
export function takeAscending(type: DataType, column: Column, rows: Uint32Array): Column {
  const { length } = rows
  const { dictionary, validity } = column
  const values = column.values as Values
  const step = dictionary ? values.BYTES_PER_ELEMENT : byteWidth(type)
  const isDense = length > LEAST_SHARE * (rows[length - 1] - rows[0])
  if (!isDense || step > MOST_BYTES || MOST_BYTES % step !== 0) return takeColumn(type, column, rows)
  const taken = dictionary ? allocate(values.constructor as typeof Int32Array, length) : newValues(type, length)
  runBlocks({ rows, inputs: [[values, step]], output: [taken, step] }, (routines, count, base) =>
    routines.takeValues(count, base, step),
  )
  return {
    length,
    values: taken,
    ...(dictionary && { dictionary }),
    ...(validity && { validity: takeBits(validity, rows) }),
  }
}
