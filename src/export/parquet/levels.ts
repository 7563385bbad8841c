// Takes a nested column apart into its leaves, with Parquet's definition and repetition levels.

import { isValid } from '../../arrow/bitmap.ts'
import { childFields, childOf, isNested } from '../../arrow/storage.ts'
import { takeValues } from '../../arrow/take.ts'
import type { Column, Field } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import { unwritable } from './schema.ts'

/** The row of an entry that stands for a null or an empty list further out. */
const ENDED = -1

/** A leaf has one entry for each value, and one for each null or empty list on the way to it. */
export interface Levels {
  length: number
  /** Absent where every entry has a value. */
  definition?: Int32Array
  repetition?: Int32Array
  maxDefinition: number
  maxRepetition: number
}

interface Entries extends Levels {
  /** Each entry's row in the column that has been reached. Absent: its own number. Only ENDED ones have a definition yet. */
  rows?: Int32Array
}

export interface LeafValues {
  levels: Levels
  /** Without nulls. It may be encoded. */
  values: Column
}

/** One leaf at a time, so that only one's levels are held. */
export function shredColumn(top: Field, whole: Column): Generator<LeafValues> {
  function* visit(field: Field, column: Column, outer: Entries): Generator<LeafValues> {
    const { type } = field
    let entries = outer
    if (column.validity || type.kind === 'null') entries = endAtNulls(field, column, entries)
    if (field.nullable) entries = { ...entries, maxDefinition: entries.maxDefinition + 1 }
    if (!isNested(type)) return yield takeLeaf(field, column, entries)
    if (type.kind !== 'struct') entries = enterLists(column, type.kind === 'fixedList' ? type.size : 0, entries)
    for (const [i, child] of childFields(type).entries()) yield* visit(child, childOf(column, i), entries)
  }

  function endAtNulls(field: Field, column: Column, entries: Entries): Entries {
    const rows = new Int32Array(entries.length)
    const definition = entries.definition?.slice() ?? new Int32Array(entries.length)
    const allNull = field.type.kind === 'null'
    let nulls = 0
    for (let at = 0; at < rows.length; at++) {
      const row = entries.rows ? entries.rows[at] : at
      const isNull = row !== ENDED && (allNull || !isValid(column, row))
      rows[at] = isNull ? ENDED : row
      if (!isNull) continue
      definition[at] = entries.maxDefinition
      nulls++
    }
    if (nulls > 0 && !field.nullable) throw unwritable(top.name, `has a null in '${field.name}', which is required`)
    return nulls > 0 || allNull ? { ...entries, rows, definition } : entries
  }

  return visit(top, whole, { length: whole.length, maxDefinition: 0, maxRepetition: 0 })
}

/** Gives an entry for each item. `size` is that of a list without offsets. */
function enterLists({ offsets }: Column, size: number, outer: Entries): Entries {
  const findRow = (at: number): number => (outer.rows ? outer.rows[at] : at)
  const findStart = (row: number): number => (offsets ? offsets[row] : row * size)
  const countItems = (row: number): number => (row === ENDED ? 0 : findStart(row + 1) - findStart(row))
  let length = 0
  for (let at = 0; at < outer.length; at++) length += countItems(findRow(at)) || 1
  const maxRepetition = outer.maxRepetition + 1
  const rows = new Int32Array(length)
  const definition = new Int32Array(length)
  const repetition = new Int32Array(length).fill(maxRepetition)
  for (let at = 0, to = 0; at < outer.length; at++) {
    const row = findRow(at)
    const count = countItems(row)
    repetition[to] = outer.repetition ? outer.repetition[at] : 0
    if (count > 0) {
      for (let item = findStart(row), end = item + count; item < end; item++) rows[to++] = item
    } else {
      definition[to] = row === ENDED ? (outer.definition as Int32Array)[at] : outer.maxDefinition
      rows[to++] = ENDED
    }
  }
  return { length, rows, definition, repetition, maxDefinition: outer.maxDefinition + 1, maxRepetition }
}

function takeLeaf({ type }: Field, column: Column, { rows, ...levels }: Entries): LeafValues {
  const whole = { ...column, validity: undefined }
  if (!rows) return { levels, values: whole }
  const definition = (levels.definition as Int32Array).slice()
  const present = new Uint32Array(rows.length)
  let count = 0
  for (let at = 0; at < rows.length; at++) {
    if (rows[at] === ENDED) continue
    definition[at] = levels.maxDefinition
    present[count++] = rows[at]
  }
  const values = count === column.length ? whole : takeValues(type, column, present.subarray(0, count))
  free([present.buffer])
  return {
    levels: { ...levels, definition: count < rows.length ? definition : undefined },
    values,
  }
}
