// Which JSON values each type takes, and how a flat column is made of them.

import { converterOf } from '../../../arrow/convert.ts'
import { isTemporal, textParser } from '../../../arrow/parse.ts'
import type { Column, DataType, Field, Scalar } from '../../../arrow/types.ts'
import { type Cells, copyCells, parseCells } from '../cells.ts'
import { INT64, suitsGuess } from '../guesses.ts'
import { QUOTE } from '../lines.ts'
import { ARRAY, BOOLEAN, FRACTION, INTEGER, OBJECT, TEXT } from './scanner.ts'

const EXTENSION = 'ARROW:extension:name'
const ANY_KIND = BOOLEAN | INTEGER | FRACTION | TEXT | OBJECT | ARRAY
/** JSON has no such numbers, so writers put them in quotes. */
export const QUOTED_FLOAT = /^(?:NaN|-?Infinity)$/

/** A column that keeps each value as its JSON text. */
export function createJsonField(name: string): Field {
  return { name, type: { kind: 'string' }, nullable: true, metadata: new Map([[EXTENSION, 'arrow.json']]) }
}

export function isJsonField({ type, metadata }: Field): boolean {
  return (type.kind === 'string' && type.extension === 'arrow.json') || metadata?.get(EXTENSION) === 'arrow.json'
}

/** The kinds of value that may fit. A type that the user named also takes `"12"` as a number, and `12` as text. */
export function findAcceptedKinds(field: Field, declared: boolean): number {
  const { kind } = field.type
  if (kind === 'struct' || kind === 'map') return OBJECT
  if (kind === 'list') return ARRAY
  if (declared || isJsonField(field)) return ANY_KIND
  if (kind === 'int' || kind === 'float' || kind === 'decimal') return INTEGER | FRACTION
  return kind === 'bool' ? BOOLEAN : TEXT
}

/** The column, or the first row that does not fit. */
export function readLeaf(type: DataType, cells: Cells, declared: boolean): Column | number {
  const parse = textParser(type)
  if (!parse) return copyCells(cells)
  const fromCount = declared && isTemporal(type) ? converterOf(INT64, type) : undefined
  return parseCells(type, cells, (text, row) => {
    // A bare integer counts days or the type's unit, as in a cast.
    const isCount = fromCount && cells.bytes[cells.spans[2 * row] - 1] !== QUOTE && /^-?\d{1,19}$/.test(text)
    if (isCount) return fromCount(BigInt(text)) as Scalar | undefined
    // A number of JSON is a quantity however it is spelt, but a long integer must not be rounded.
    const isQuantity = !isTemporal(type) && (type.kind !== 'float' || /[.e]/i.test(text))
    return declared || isQuantity || suitsGuess(type, text) ? parse(text) : undefined
  })
}
