import type { Column, DataType } from '../arrow/types.ts'
import { emptyBox, meets } from './box.ts'
import { extendByCurves } from './curves.ts'
import { geometryReader } from './readers.ts'
import type { BoxSearch } from './types.ts'

/** Tells whether the box of a row that is not null meets the one sought. */
export function boxMatcher(
  { name, encoding, sought, flattening }: BoxSearch,
  type: DataType,
): (column: Column) => (row: number) => boolean {
  return (column) => {
    const reader = geometryReader({ name, type, nullable: true }, encoding, column)
    return (row) => {
      const box = emptyBox()
      reader.extend(box, row)
      const isPoint = box.xmin === box.xmax && box.ymin === box.ymax
      if (flattening === undefined || isPoint) return meets(box, sought)
      const curved = emptyBox()
      extendByCurves(curved, reader.geometry(row), flattening)
      return [0, -360, 360].some((turn) =>
        meets({ ...curved, xmin: curved.xmin + turn, xmax: curved.xmax + turn }, sought),
      )
    }
  }
}
