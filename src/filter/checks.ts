import { sortedSet } from '../arrow/scalar.ts'
import { isNested, isUuid } from '../arrow/storage.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Field, Scalar } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import { parsePattern } from '../expr/like.ts'
import type { Check, Comparison } from '../expr/predicate.ts'
import { coercionFor, type Placed } from './literals.ts'

export function invalidFilter(message: string): ParquetFetchError {
  return new ParquetFetchError('INVALID_QUERY', `where: ${message}`)
}

/** A user's value, short enough for a message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value)
  if (typeof value === 'number' || typeof value === 'bigint') return `the number ${value}`
  if (typeof value === 'function') return 'a function'
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Date) return Number.isNaN(+value) ? 'an invalid Date' : 'a Date'
  if (value instanceof Uint8Array) return `${value.length} bytes`
  if ('$number' in value && typeof value.$number === 'string') return `the number ${value.$number.slice(0, 60)}`
  return Array.isArray(value) ? 'an array' : 'an object'
}

export function compareCheck(field: Field, operator: Comparison, literal: unknown): Check {
  const placed = placer(field)(literal)
  if (!placed) return { kind: 'in', values: [] }
  const { value, side } = placed
  if (side === 'on') return { kind: 'compare', operator, value }
  const less = operator === '$lt' || operator === '$lte'
  if (side === 'above') return { kind: 'compare', operator: less ? '$lte' : '$gt', value }
  return { kind: 'compare', operator: less ? '$lt' : '$gte', value }
}

export function inCheck(field: Field, literals: Iterable<unknown>): Check {
  const place = placer(field)
  const values: Scalar[] = []
  for (const literal of literals) {
    const placed = place(literal)
    if (placed) refuseNearMiss(field, literal, placed)
    if (placed?.side === 'on') values.push(placed.value)
  }
  return { kind: 'in', values: sortedSet(values) }
}

/** Literals that would find no row, or another row, though they look as if they named one value. */
function refuseNearMiss({ name, type }: Field, literal: unknown, { side }: Placed): void {
  if (type.kind === 'date' && literal instanceof Date && side !== 'on') {
    const cause = `${describe(name)} holds dates, and the Date ${literal.toISOString()} is not a midnight in UTC.`
    throw invalidFilter(`${cause} Give the day as text, such as '2024-01-31'.`)
  }
  const isExact = type.kind === 'int' || type.kind === 'decimal'
  if (isExact && side === 'on' && typeof literal === 'number' && Math.abs(literal) > Number.MAX_SAFE_INTEGER) {
    const cause = `${describe(name)} is compared with ${describe(literal)}, whose last digits may have been rounded.`
    throw invalidFilter(`${cause} Give it as a bigint or as text.`)
  }
}

export function likeCheck(field: Field, text: unknown, ignoreCase: boolean): Check {
  const { kind } = field.type
  if (!['string', 'binary', 'fixedBinary', 'null'].includes(kind) || isUuid(field)) {
    throw invalidFilter(`${columnIs(field)}, and patterns match only text. Use a comparison or $in.`)
  }
  if (typeof text !== 'string') {
    throw invalidFilter(`the pattern for ${describe(field.name)} must be text, not ${describe(text)}.`)
  }
  const pattern = parsePattern(text, ignoreCase)
  return pattern.rest === 'nothing' ? { kind: 'in', values: [pattern.prefix] } : { kind: 'like', pattern }
}

export function containsCheck(field: Field, literal: unknown): Check {
  if (field.type.kind === 'null') return inCheck(field, [literal])
  if (!('item' in field.type) || isNested(field.type.item.type)) {
    const remedy = field.type.kind === 'string' ? " To search within text, use { $like: '%text%' }." : ''
    throw invalidFilter(`${columnIs(field)}, and $contains takes a list of plain values.${remedy}`)
  }
  const item = { ...field.type.item, name: `${field.name}[]` }
  return { kind: 'contains', item: { ...inCheck(item, [literal]), column: field.name, type: item.type } }
}

/** The function gives undefined for a literal that no value equals, precedes or follows. */
function placer(field: Field): (literal: unknown) => Placed | undefined {
  const coercion = coercionFor(field)
  return (literal) => {
    if (literal === null || literal === undefined) {
      throw invalidFilter(`${describe(field.name)} is compared with ${literal}. To find nulls, use { $isNull: true }.`)
    }
    if (field.type.kind === 'null') return undefined
    if (!coercion) {
      const remedy = field.type.kind === 'struct' ? ` Compare one of its fields, as '${field.name}.field'.` : ''
      const operators = 'item' in field.type ? '$isNull and $contains' : '$isNull'
      throw invalidFilter(`${columnIs(field)}, which takes only ${operators}.${remedy}`)
    }
    const placed = coercion.place(literal)
    if (!placed) {
      throw invalidFilter(
        `${columnIs(field)} and cannot be compared with ${describe(literal)}. Give ${coercion.accepts}.`,
      )
    }
    return Number.isNaN(placed.value) ? undefined : placed
  }
}

export function columnIs(field: Field): string {
  return `column ${describe(field.name)} is ${isUuid(field) ? 'uuid' : typeName(field.type)}`
}
