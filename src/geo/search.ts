import type { Column, DataType } from '../arrow/types.ts'
import { emptyBox, meets } from './box.ts'
import { geometryReader } from './readers.ts'
import type { BoxSearch } from './types.ts'

/** Tells whether the box of a row that is not null meets the one sought. */
export function boxMatcher(
  { name, encoding, sought }: BoxSearch,
  type: DataType,
): (column: Column) => (row: number) => boolean {
  return (column) => {
    const reader = geometryReader({ name, type, nullable: true }, encoding, column)
    return (row) => {
      const box = emptyBox()
      reader.extend(box, row)
      return meets(box, sought)
    }
  }
}
