import { pickRows } from '../../arrow/row-lists.ts'
import { findRowsUpTo, sortRows } from '../../arrow/sort.ts'
import type { SortColumn } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column } from '../../arrow/types.ts'
import { compileValue } from '../../expr/compile.ts'
import type { Frame } from '../../expr/expr.ts'
import type { SortKey } from '../plan/nodes.ts'

/** Leaves out rows that cannot be among the first `size`. `bound` is one value of the first key: no row after it can. */
export type SelectBest = (frame: Frame, size: number, bound: Column | undefined) => Frame

export async function compileBestRows(keys: readonly SortKey[]): Promise<SelectBest> {
  const evaluators = await Promise.all(keys.map(({ expr }) => compileValue(expr)))
  const withValues = (key: SortKey, column: Column): SortColumn => ({ ...key, type: key.expr.type, column })
  return (frame, size, bound) => {
    const [first] = keys
    const rows = bound
      ? keepRanks(frame, findRowsUpTo(withValues(first, evaluators[0](frame)), withValues(first, bound)))
      : frame
    if ((rows.selection ?? rows).length <= 2 * size) return rows
    const ranks = findContendingRows(withValues(first, evaluators[0](rows)), size)
    const contenders = ranks ? keepRanks(rows, ranks) : rows
    const columns = keys.map((key, at) => withValues(key, evaluators[at](contenders)))
    return keepRanks(contenders, sortRows(columns, 0, size).sort())
  }
}

/** Rows that include the first `size` by a key, and all that tie with them. Undefined where that leaves out too few. */
export function findContendingRows(key: SortColumn, size: number): Uint32Array | undefined {
  const { type, column } = key
  // The bound of a sample is no tighter than that of all rows, and passes about the same share of them.
  const sampleRows = Math.ceil(Math.sqrt(column.length * size) * 4)
  if (sampleRows > column.length / 2) return undefined
  const sample = takeColumn(type, column, spreadRows(sampleRows, column.length))
  const bound = takeColumn(type, sample, sortRows([{ ...key, column: sample }], size - 1, size))
  return findRowsUpTo(key, { ...key, column: bound })
}

function spreadRows(count: number, length: number): Uint32Array {
  const rows = new Uint32Array(count)
  for (let at = 0; at < count; at++) rows[at] = at * (length / count)
  return rows
}

function keepRanks(frame: Frame, ranks: Uint32Array): Frame {
  const { selection } = frame
  return { ...frame, selection: selection ? pickRows(selection, ranks) : ranks }
}
