import { sortedSet } from '../arrow/scalar.ts'
import { hasCode, ParquetFetchError } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import { nearestName } from '../base/nearest.ts'
import type { Check, LeafPredicate, Predicate } from '../expr/predicate.ts'
import { columnIs, compareCheck, containsCheck, describe, inCheck, invalidFilter, likeCheck } from './checks.ts'
import { folderCheck } from './folder-values.ts'
import { MAX_FILTER_CONDITIONS, MAX_FILTER_DEPTH } from './limits.ts'
import type { FilterField, Where } from './types.ts'

export type { LeafPredicate, Predicate }

const OPERATORS = [
  '$eq',
  '$ne',
  '$lt',
  '$lte',
  '$gt',
  '$gte',
  '$in',
  '$nin',
  '$like',
  '$ilike',
  '$isNull',
  '$contains',
  '$bbox',
]

export type BindBox = (field: FilterField, operand: unknown) => Check

/** Checks a filter against the columns' types and puts its literals into their storage units. */
export function bindWhere(where: Where, typeOf: (column: string) => FilterField, bindBox?: BindBox): Predicate {
  let conditions = 0

  function bind(node: unknown, depth: number): Predicate {
    if (depth > MAX_FILTER_DEPTH) throw tooLarge(`is nested more than ${MAX_FILTER_DEPTH} levels deep`)
    if (!isRecord(node)) {
      const remedy = typeof node === 'string' ? ' Pass text through parseWhere.' : ''
      throw invalidFilter(`expected an object such as { country: 'DE' }, not ${describe(node)}.${remedy}`)
    }
    const entries = Object.entries(node)
    conditions += Math.max(1, entries.length)
    if (conditions > MAX_FILTER_CONDITIONS) throw tooLarge(`has more than ${MAX_FILTER_CONDITIONS} conditions`)
    return allOf(entries.map(([key, value]) => bindEntry(key, value, depth)))
  }

  function bindEntry(key: string, value: unknown, depth: number): Predicate {
    if (key === '$not') return not(bind(value, depth + 1))
    if (key !== '$and' && key !== '$or') return bindColumn(fieldOf(key), value, bindBox)
    if (!Array.isArray(value)) throw invalidFilter(`${key} takes an array of conditions, not ${describe(value)}.`)
    const parts = Array.from(value, (part) => bind(part, depth + 1))
    return key === '$and' ? allOf(parts) : anyOf(parts)
  }

  function fieldOf(name: string): FilterField {
    try {
      return { ...typeOf(name), name }
    } catch (error) {
      if (!name.startsWith('$') || !hasCode(error, 'INVALID_QUERY')) throw error
      throw invalidFilter(`${describe(name)} is not a column, nor one of $and, $or and $not.`)
    }
  }

  return bind(where, 0)
}

/** Whether an operator may be among the keys of a filter that is not checked yet. */
export function mentions(where: unknown, operator: string): boolean {
  const nodes = new Set([where])
  for (const node of nodes) {
    if (!isRecord(node) && !Array.isArray(node)) continue
    for (const [key, value] of Object.entries(node)) {
      if (key === operator) return true
      if (key !== '$in' && key !== '$nin') nodes.add(value)
    }
  }
  return false
}

/** Those that rows are tested by. */
export function testedLeavesOf(predicate: Predicate): LeafPredicate[] {
  if (predicate.kind === 'not') return testedLeavesOf(predicate.part)
  return predicate.kind === 'and' || predicate.kind === 'or' ? predicate.parts.flatMap(testedLeavesOf) : [predicate]
}

/** Also those that serve only for pruning. */
export function leafPredicatesOf(predicate: Predicate): LeafPredicate[] {
  return testedLeavesOf(predicate).flatMap((leaf) =>
    leaf.kind === 'bbox' && leaf.implies ? [leaf, ...testedLeavesOf(leaf.implies)] : leaf,
  )
}

function bindColumn(field: FilterField, condition: unknown, bindBox: BindBox | undefined): Predicate {
  if (Array.isArray(condition)) {
    throw invalidFilter(`${describe(field.name)} is compared with an array. To match any of its values, use $in.`)
  }
  if (!isRecord(condition) || isExactNumber(condition)) return bindOperator(field, '$eq', condition)
  const entries = Object.entries(condition)
  if (entries.length === 0) throw invalidFilter(`the condition on ${describe(field.name)} has no operator.`)
  return allOf(entries.map(([operator, operand]) => bindOperator(field, operator, operand, bindBox)))
}

function bindOperator(field: FilterField, operator: string, operand: unknown, bindBox?: BindBox): Predicate {
  const test = (check: Check): LeafPredicate => ({ ...check, column: field.name, type: field.type })
  const wrongOperand = (wanted: string): Error =>
    invalidFilter(`${operator} on ${describe(field.name)} takes ${wanted}, not ${describe(operand)}.`)
  switch (operator) {
    case '$eq':
    case '$ne': {
      const equal = test(
        operand === null ? { kind: 'isNull' } : (folderCheck(field, '$in', [operand]) ?? inCheck(field, [operand])),
      )
      return operator === '$eq' ? equal : not(equal)
    }
    case '$lt':
    case '$lte':
    case '$gt':
    case '$gte':
      return test(folderCheck(field, operator, [operand]) ?? compareCheck(field, operator, operand))
    case '$in':
    case '$nin': {
      if (!Array.isArray(operand)) throw wrongOperand('an array')
      // As in SQL, not even a null is in an empty list.
      const member =
        operand.length === 0 ? anyOf([]) : test(folderCheck(field, '$in', operand) ?? inCheck(field, operand))
      return operator === '$in' ? member : not(member)
    }
    case '$like':
    case '$ilike':
      return test(likeCheck(field, operand, operator === '$ilike'))
    case '$isNull':
      if (typeof operand !== 'boolean') throw wrongOperand('true or false')
      return operand ? test({ kind: 'isNull' }) : not(test({ kind: 'isNull' }))
    case '$contains':
      return test(containsCheck(field, operand))
    case '$bbox':
      if (!bindBox) throw invalidFilter(`${columnIs(field)}, and $bbox takes a geometry.`)
      return test(bindBox(field, operand))
    default:
      throw unknownOperator(field, operator)
  }
}

function unknownOperator(field: FilterField, operator: string): Error {
  const nearest = nearestName(operator, OPERATORS)
  let remedy = nearest ? `Did you mean ${nearest}?` : `The operators are ${OPERATORS.join(', ')}.`
  if (field.type.kind === 'struct' && !operator.startsWith('$')) {
    remedy = `To reach into the struct, write ${describe(`${field.name}.${operator}`)}.`
  }
  return invalidFilter(`unknown operator ${describe(operator)} on ${describe(field.name)}. ${remedy}`)
}

function not(part: Predicate): Predicate {
  return part.kind === 'not' ? part.part : { kind: 'not', part }
}

function allOf(given: Predicate[]): Predicate {
  const parts = given.flatMap((part) => (part.kind === 'and' ? part.parts : [part]))
  return parts.length === 1 ? parts[0] : { kind: 'and', parts }
}

/** Equalities on one column become one list, which takes one pass over the rows however long it is. */
function anyOf(given: Predicate[]): Predicate {
  const parts: Predicate[] = []
  const lists = new Map<string, (LeafPredicate & { kind: 'in' })[]>()
  for (const part of given.flatMap((each) => (each.kind === 'or' ? each.parts : [each]))) {
    if (part.kind !== 'in') parts.push(part)
    else if (!lists.get(part.column)?.push(part)) lists.set(part.column, [part])
  }
  for (const tests of lists.values()) {
    parts.push(tests.length === 1 ? tests[0] : { ...tests[0], values: sortedSet(tests.flatMap((test) => test.values)) })
  }
  return parts.length === 1 ? parts[0] : { kind: 'or', parts }
}

function isExactNumber(value: Record<string, unknown>): boolean {
  return Object.hasOwn(value, '$number') && Object.keys(value).length === 1
}

function tooLarge(fault: string): Error {
  return new ParquetFetchError('LIMIT_EXCEEDED', `where: the filter ${fault}. Flatten it, and list values with $in.`)
}
