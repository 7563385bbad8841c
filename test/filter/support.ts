import { compileCondition } from '../../src/expr/compile.ts'
import { usedColumns } from '../../src/expr/walk.ts'
import { lowerPredicate } from '../../src/filter/lower.ts'

/** The rows where the predicate is true. */
export async function selectRows(predicate, readColumn, length) {
  const condition = lowerPredicate(predicate)
  const columns = new Map([...usedColumns(condition).keys()].map((name) => [name, readColumn(name)]))
  return (await compileCondition(condition))({ length, columns })
}
