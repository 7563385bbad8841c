import { nullColumn } from '../arrow/build.ts'
import { hasCode } from '../base/errors.ts'
import { outcomesOf, valueOutcomes } from '../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE } from '../filter/types.ts'
import { partitionValue } from './hive-partitions.ts'
import type { DataFile, SourceFilter } from './table-source.ts'

/** Whether a file's `key=value` folders allow a row that passes the filter. */
export function folderMayMatch(file: DataFile, { predicate, pathOf }: SourceFilter): boolean {
  try {
    const outcomes = outcomesOf(predicate, (leaf) =>
      pathOf(leaf)
        ? valueOutcomes(leaf, partitionValue(file, leaf.column, leaf.type) ?? nullColumn(leaf.type, 1))
        : ANY_OUTCOME,
    )
    return (outcomes & MAY_BE_TRUE) !== 0
  } catch (error) {
    // The file may have a column of this name, which wins. If not, reading the file reports the same.
    if (hasCode(error, 'SCHEMA_MISMATCH')) return true
    throw error
  }
}
