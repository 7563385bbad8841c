import { holdTable, type Lane, mapBlocks, runBlocks } from '../arrow/blocks.ts'
import type { Column } from '../arrow/types.ts'
import { allocate, free } from '../base/free.ts'

/** The most entries, and the fewest rows for each, with which a dictionary pays. */
const MAX_ENTRIES = 1 << 16
const ROWS_PER_ENTRY = 4

/**
 * Computes a function of whole numbers, such as days or the indexes of bins. Where they lie close together it is
 * computed once for each number between them, and the result is encoded, which also makes grouping by it cheap.
 * The caller gives up `numbers`. `compute` may overwrite its own, and gives no nulls.
 */
export function computeByRange(
  numbers: Float64Array,
  validity: Uint8Array | undefined,
  compute: (numbers: Float64Array, validity?: Uint8Array) => Column,
): Column {
  const { length } = numbers
  const [least, most] = findRange(numbers, validity)
  const count = most - least + 1
  if (!(count > 0 && count <= Math.min(MAX_ENTRIES, length / ROWS_PER_ENTRY))) return compute(numbers, validity)
  const keys = mapBlocks(allocate(Uint16Array, length), [[numbers, 8]], (routines, rows) =>
    routines.numberFrom(rows, least, count - 1),
  )
  free([numbers.buffer])
  return { length, values: keys, dictionary: compute(new Float64Array(count).map((_, at) => least + at)) }
}

function findRange(numbers: Float64Array, validity: Uint8Array | undefined): Float64Array {
  const workspace = holdTable(Float64Array.of(Infinity, -Infinity))
  const inputs: Lane[] = [
    [numbers, 8],
    [validity, 1 / 8],
  ]
  runBlocks({ rows: numbers.length, inputs }, (routines, count) => routines.widenRange(count, !!validity), workspace)
  return new Float64Array(workspace.bytes.buffer, workspace.start, 2)
}
