import type { Column } from '../arrow/types.ts'
import { compileCondition } from '../expr/compile.ts'
import { usedColumns } from '../expr/walk.ts'
import { lowerPredicate } from './lower.ts'
import type { Predicate } from './predicate.ts'

/** The rows where the predicate is true, ascending. */
export async function selectRows(
  predicate: Predicate,
  columnOf: (name: string) => Column,
  length: number,
): Promise<Uint32Array> {
  const condition = lowerPredicate(predicate)
  const columns = new Map([...usedColumns(condition).keys()].map((name) => [name, columnOf(name)]))
  return (await compileCondition(condition))({ length, columns })
}
