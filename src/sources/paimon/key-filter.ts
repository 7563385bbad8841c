// All versions of a row have the same key, so a condition on the key may be applied before merging. No other may.

import { textOf } from '../../arrow/convert.ts'
import type { DataType, Scalar } from '../../arrow/types.ts'
import type { Predicate } from '../../expr/predicate.ts'
import type { Literal, Where } from '../../filter/types.ts'
import type { SourceFilter } from '../table-source.ts'
import type { PaimonSchema } from './schema.ts'

/** What every matching row's key passes, given the names of the key's columns in one file. */
export type KeyFilter = (names: string[]) => Where | undefined

export function makeKeyFilter({ keyFields }: PaimonSchema, filter: SourceFilter | undefined): KeyFilter | undefined {
  if (!filter) return undefined
  /** Undefined: any key may pass. */
  function toWhere(predicate: Predicate, names: string[]): Where | undefined {
    if (predicate.kind === 'and' || predicate.kind === 'or') {
      const parts = predicate.parts.map((part) => toWhere(part, names))
      const known = parts.filter((part) => part !== undefined)
      if (predicate.kind === 'and') return known.length > 0 ? { $and: known } : undefined
      return known.length === parts.length ? { $or: known } : undefined
    }
    if (predicate.kind !== 'in' && predicate.kind !== 'compare') return undefined
    const name = names[keyFields.findIndex((field) => field.name === filter?.pathOf(predicate)?.[0])]
    if (name === undefined || name.startsWith('$')) return undefined
    const literal = (value: Scalar): Literal => toLiteral(predicate.type, value)
    if (predicate.kind === 'in') return { [name]: { $in: predicate.values.map(literal) } }
    return { [name]: { [predicate.operator]: literal(predicate.value) } }
  }
  return (names) => toWhere(filter.predicate, names)
}

function toLiteral(type: DataType, value: Scalar): Literal {
  const isText = type.kind === 'decimal' || type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp'
  return isText ? textOf(type)(value) : value
}
