// The loops over the items of lists that kernels are made of.

import { isValid } from '../../arrow/bitmap.ts'
import { nullColumn } from '../../arrow/build.ts'
import { checkOffset } from '../../arrow/limits.ts'
import { childFields, childOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { isPresent, markRows, takeAcross, type Validity } from './kernels.ts'

export function itemType(list: DataType): DataType {
  return childFields(list)[0].type
}

/** Takes the item at the place that `pick` gives for each row, or null if that lies outside the row's list. */
export function pickItems(
  type: DataType,
  list: Column,
  offsets: Int32Array,
  validity: Validity,
  pick: (row: number) => number,
): Column {
  const [{ length }, items] = [list, childOf(list)]
  const found = new Uint32Array(length)
  const isFound = markRows(length, (row) => {
    const at = isPresent(validity, row) ? pick(row) : -1
    if (at < offsets[row] || at >= offsets[row + 1]) return false
    found[row] = at
    return isValid(items, at)
  })
  return items.length === 0 ? nullColumn(type, length) : { ...takeColumn(type, items, found), validity: isFound }
}

/** Makes lists of the items that `pick` takes for each row, by their places in the sources laid end to end. */
export function assemble(
  type: DataType,
  sources: Column[],
  length: number,
  validity: Validity,
  pick: (row: number, take: (place: number) => void) => void,
): Column {
  const offsets = new Int32Array(length + 1)
  const places: number[] = []
  const take = (place: number): void => void places.push(place)
  for (let row = 0; row < length; row++) {
    if (isPresent(validity, row)) pick(row, take)
    checkOffset(places.length)
    offsets[row + 1] = places.length
  }
  return { length, offsets, children: [takeAcross(itemType(type), sources, Uint32Array.from(places))] }
}

/** The row that each item belongs to. */
export function parentRows(offsets: Int32Array, items: Column): Uint32Array {
  const rows = new Uint32Array(items.length)
  for (let row = 0; row < offsets.length - 1; row++)
    for (let at = offsets[row]; at < offsets[row + 1]; at++) rows[at] = row
  return rows
}
