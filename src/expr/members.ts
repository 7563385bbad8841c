// `IN` with a long list.

import { columnOf } from '../arrow/build.ts'
import { KeyTable, NOT_FOUND } from '../arrow/key-table.ts'
import { takeValues } from '../arrow/take.ts'
import type { DataType, Scalar } from '../arrow/types.ts'
import type { NarrowValues } from './bounds.ts'

export function memberNarrower(members: Scalar[], type: DataType): NarrowValues {
  const table = new KeyTable([type])
  table.add([columnOf(type, members)])
  return (column, rows, wanted) => {
    const ids = table.find([rows.length === column.length ? column : takeValues(type, column, rows)])
    let count = 0
    for (let i = 0; i < rows.length; i++) {
      rows[count] = rows[i]
      count += Number((ids[i] !== NOT_FOUND) === wanted)
    }
    return rows.subarray(0, count)
  }
}
