import { concatColumns } from '../../../arrow/concat.ts'
import { sliceColumn } from '../../../arrow/slice.ts'
import { takeColumn } from '../../../arrow/take.ts'
import type { Column, DataType } from '../../../arrow/types.ts'
import { intersect, type RowSpan } from '../../spans.ts'

/** Rows `start` to `end` of a row group lie in `column` from `at` on. */
export interface DecodedRows extends RowSpan {
  column: Column
  at: number
}

/** Joins neighbours that are neighbours in the same column too, so that a whole column is passed on uncopied. */
function joined(pieces: DecodedRows[]): DecodedRows[] {
  const result: DecodedRows[] = []
  for (const piece of pieces) {
    const last = result.at(-1)
    const follows = last?.column === piece.column && last.end === piece.start
    if (follows && last.at + last.end - last.start === piece.at) last.end = piece.end
    else result.push({ ...piece })
  }
  return result
}

export function gatherSpan(type: DataType, pieces: DecodedRows[], span: RowSpan): Column {
  const slices = joined(pieces).map((piece) => {
    const { start, end } = intersect(piece, span)
    return sliceColumn(type, piece.column, piece.at + start - piece.start, piece.at + end - piece.start)
  })
  return concatColumns(type, slices)
}

/** `rows` ascend and count from `base`. */
export function gatherRows(type: DataType, pieces: DecodedRows[], rows: Uint32Array, base: number): Column {
  const indices = new Uint32Array(rows.length)
  const taken: Column[] = []
  let from = 0
  let to = 0
  for (const [index, piece] of pieces.entries()) {
    for (; to < rows.length && base + rows[to] < piece.end; to++) indices[to] = piece.at + base + rows[to] - piece.start
    if (pieces[index + 1]?.column === piece.column) continue
    taken.push(takeColumn(type, piece.column, indices.subarray(from, to)))
    from = to
  }
  return concatColumns(type, taken)
}
