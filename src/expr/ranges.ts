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
  const range = Float64Array.of(Infinity, -Infinity)
  findRange(numbers, validity, range)
  const [least, most] = range
  const count = most - least + 1
  if (!(count > 0 && count <= Math.min(MAX_ENTRIES, length / ROWS_PER_ENTRY))) return compute(numbers, validity)
  const keys = new Uint16Array(length)
  subtract(numbers, least, validity, keys)
  return { length, values: keys, dictionary: compute(new Float64Array(count).map((_, at) => least + at)) }
}

function findRange(numbers: Float64Array, validity: Uint8Array | undefined, range: Float64Array): void {
  let least = Infinity
  let most = -Infinity
  for (let row = 0; row < numbers.length; row++) {
    const value = numbers[row]
    if ((value >= least && value <= most) || (validity && !getBit(validity, row))) continue
    least = range[0] = Math.min(least, value)
    most = range[1] = Math.max(most, value)
  }
}

function subtract(numbers: Float64Array, least: number, validity: Uint8Array | undefined, keys: Uint16Array): void {
  for (let row = 0; row < keys.length; row++) keys[row] = !validity || getBit(validity, row) ? numbers[row] - least : 0
}
