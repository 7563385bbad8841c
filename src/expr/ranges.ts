import { getBit } from '../arrow/bitmap.ts'
import type { Column } from '../arrow/types.ts'

/** The most entries, and the fewest rows for each, with which a dictionary pays. */
const MAX_ENTRIES = 1 << 16
const ROWS_PER_ENTRY = 4

/**
 * Computes a function of whole numbers, such as days or the indexes of bins. Where they lie close together it is
 * computed once for each number between them, and the result is encoded, which also makes grouping by it cheap.
 * `compute` may overwrite its numbers, and gives no nulls.
 */
export function computeByRange(
  numbers: Float64Array,
  validity: Uint8Array | undefined,
  compute: (numbers: Float64Array, validity?: Uint8Array) => Column,
): Column {
  const { length } = numbers
  let least = Infinity
  let most = -Infinity
  for (let row = 0; row < length; row++) {
    if (validity && !getBit(validity, row)) continue
    if (numbers[row] < least) least = numbers[row]
    if (numbers[row] > most) most = numbers[row]
  }
  const count = most - least + 1
  if (!(count > 0 && count <= Math.min(MAX_ENTRIES, length / ROWS_PER_ENTRY))) return compute(numbers, validity)
  const keys = new Uint16Array(length)
  for (let row = 0; row < length; row++) keys[row] = !validity || getBit(validity, row) ? numbers[row] - least : 0
  return { length, values: keys, dictionary: compute(new Float64Array(count).map((_, at) => least + at)) }
}
