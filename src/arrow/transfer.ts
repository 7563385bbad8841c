import { free } from '../base/free.ts'
import type { Batch, Column, Values } from './types.ts'

/** Each buffer once, for `postMessage`. Dictionaries are left out, to be copied, since other columns may share them. */
export function buffersOf(data: Batch | readonly Column[], except: readonly Column[] = []): ArrayBuffer[] {
  const buffers = new Set<ArrayBuffer>()
  const shared = new Set<ArrayBuffer>()
  const visit = (column: Column, into: Set<ArrayBuffer>): void => {
    for (const array of [column.validity, column.values, column.offsets]) {
      if (array?.buffer instanceof ArrayBuffer) into.add(array.buffer)
    }
    for (const child of column.children ?? []) visit(child, into)
    if (column.dictionary) visit(column.dictionary, shared)
  }
  for (const column of 'columns' in data ? data.columns : data) visit(column, buffers)
  for (const column of except) visit(column, shared)
  return [...buffers].filter((buffer) => !shared.has(buffer))
}

/** Frees columns that were made from `sources`, but for what they share with those. */
export function freeColumns(columns: Iterable<Column>, sources: Iterable<Column> = []): void {
  free(buffersOf([...columns], [...sources]))
}

/** The same for bare arrays, such as the doubles of a column, which may be its own. */
export function freeArrays(arrays: Values[], sources: Column[]): void {
  freeColumns(
    arrays.map((values) => ({ length: values.length, values })),
    sources,
  )
}
