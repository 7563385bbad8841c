// A partition column such as `month=03` or `day=2024-01-02` is text, but a number or a time is compared with it by value.

import { compareBytes, sortedSet } from '../arrow/scalar.ts'
import { type Check, type Comparison, passes } from '../expr/predicate.ts'
import { describe, invalidFilter } from './checks.ts'
import { type Ratio, toInstant, toRatio } from './literals.ts'
import type { FilterField } from './types.ts'

/** The folder values that pass, as a list to look for. Undefined where comparing text is right. */
export function folderCheck(field: FilterField, operator: Comparison | '$in', literals: unknown[]): Check | undefined {
  const { folderValues } = field
  if (!folderValues || field.type.kind !== 'string') return undefined
  const byValue = literals.map((literal) => orderByValue(field.name, literal))
  const mayBeText = (literal: unknown, at: number): boolean => typeof literal === 'string' || !!byValue[at]
  if (!byValue.some(Boolean) || !literals.every(mayBeText)) return undefined

  const encoder = new TextEncoder()
  const asText = literals.map(
    (literal) => (text: string) => compareBytes(encoder.encode(text), encoder.encode(String(literal))),
  )
  const passing = (orders: Order[]): string[] =>
    folderValues.filter((text) =>
      orders.some((order, at) => {
        const sign = order?.(text) ?? asText[at](text)
        return operator === '$in' ? sign === 0 : passes(operator, sign)
      }),
    )
  const values = passing(byValue)
  // A file may hold the column itself, with values that no folder has.
  const textIsRight = literals.every((literal) => typeof literal === 'string') && `${values}` === `${passing(asText)}`
  return textIsRight ? undefined : { kind: 'in', values: sortedSet(values.map((text) => encoder.encode(text))) }
}

/** The sign of a folder's value less a literal's; undefined where they compare as text. */
type Order = ((text: string) => number | undefined) | undefined

function orderByValue(column: string, literal: unknown): Order {
  // DATE '…' and TIMESTAMP '…' reach a filter as text.
  const isTime = typeof literal === 'string' || literal instanceof Date
  const bound = isTime ? toInstant(literal) : toRatio(literal)
  if (!bound) return undefined
  return (text) => {
    const value = isTime ? toInstant(padded(text)) : toRatio(text)
    if (value) return compareRatios(value, bound)
    if (typeof literal === 'string') return undefined
    const cause = `the folder value ${describe(text)} of ${describe(column)} is not a ${isTime ? 'date' : 'number'}`
    throw invalidFilter(`${cause}. Compare it with text, or give its type in \`types\`.`)
  }
}

function compareRatios([a, b]: Ratio, [c, d]: Ratio): number {
  return Math.sign(Number(a * d - c * b))
}

/** Scripts that build paths from numbers write 2024-1-2. */
function padded(text: string): string {
  return text.replace(/^\d{4}-\d\d?-\d\d?$/, (day) => day.replace(/\b\d\b/g, '0$&'))
}
