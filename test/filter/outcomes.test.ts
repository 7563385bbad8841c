import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { compareScalars, scalarAt } from '../../src/arrow/scalar.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { bindWhere, leafPredicatesOf } from '../../src/filter/bind.ts'
import { outcomesOf, soughtValues, statisticsOutcomes, valueOutcomes } from '../../src/filter/outcomes.ts'
import { parseWhere } from '../../src/filter/parse.ts'
import { MAY_BE_FALSE, MAY_BE_NULL, MAY_BE_TRUE } from '../../src/filter/types.ts'
import { selectRows } from './support.ts'

const COLUMNS = {
  i: { type: parseType('int64'), values: [-2n, 0n, 1n, 3n], literals: [-2, 0, 0.5, 1, 2, 3n, 1e30] },
  f: { type: parseType('float64'), values: [-1, -0, 0, 2, Number.NaN], literals: [-1, -0, 0, 1, 2, Number.NaN] },
  s: { type: parseType('string'), values: ['', 'a', 'ab', 'abé', 'b', 'B'], literals: ['', 'a', 'aa', 'ab', 'b'] },
}
const bind = (where) => bindWhere(where, (name) => ({ name, type: COLUMNS[name].type, nullable: true }))
const bytes = (text) => new TextEncoder().encode(text)

const leaves = Object.entries(COLUMNS).flatMap(([name, { literals }]) => {
  const literal = fc.constantFrom(...literals)
  const operands = [
    fc.tuple(fc.constantFrom('$eq', '$ne', '$lt', '$lte', '$gt', '$gte'), literal),
    fc.tuple(fc.constantFrom('$in', '$nin'), fc.array(literal, { maxLength: 3 })),
    fc.tuple(fc.constant('$isNull'), fc.boolean()),
  ]
  const patterns = fc.constantFrom('a%', 'ab%', 'a_', '%', '%b', 'b', 'b%', 'a%é')
  if (name === 's') operands.push(fc.tuple(fc.constantFrom('$like', '$ilike'), patterns))
  return operands.map((pair) => pair.map(([operator, operand]) => ({ [name]: { [operator]: operand } })))
})
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(...leaves),
    fc.record({ $not: tie('filter') }),
    fc.record({ $and: fc.array(tie('filter'), { maxLength: 3 }) }),
    fc.record({ $or: fc.array(tie('filter'), { maxLength: 3 }) }),
  ),
}))
const row = fc.record(
  Object.fromEntries(Object.entries(COLUMNS).map(([name, { values }]) => [name, fc.constantFrom(null, ...values)])),
)
const unknownFacts = fc.subarray(['min', 'max', 'hasNulls', 'allNulls'])

function summarise(type, column, unknown) {
  const all = Array.from({ length: column.length }, (_, at) => scalarAt(type, column, at))
  const sorted = all.filter((value) => value !== null && !Number.isNaN(value)).sort(compareScalars)
  const facts = {
    min: sorted[0],
    max: sorted.at(-1),
    hasNulls: all.includes(null),
    allNulls: all.every((v) => v === null),
  }
  return Object.fromEntries(Object.entries(facts).filter(([fact]) => !unknown.includes(fact)))
}

test('outcomes include every value that a row takes, and are exact for the values of one row', async () => {
  const rows = fc.array(row, { minLength: 1, maxLength: 3 })
  const property = fc.asyncProperty(filter, rows, unknownFacts, async (where, table, unknown) => {
    const predicate = bind(where)
    const column = (name) =>
      columnOf(
        COLUMNS[name].type,
        table.map((each) => each[name]),
      )
    const holding = (await selectRows(predicate, column, table.length)).length
    const failing = (await selectRows(bind({ $not: where }), column, table.length)).length
    const taken =
      (holding ? MAY_BE_TRUE : 0) | (failing ? MAY_BE_FALSE : 0) | (holding + failing < table.length ? MAY_BE_NULL : 0)
    const bySummary = outcomesOf(predicate, (t) => statisticsOutcomes(t, summarise(t.type, column(t.column), unknown)))
    const byValues = outcomesOf(predicate, (t) => valueOutcomes(t, column(t.column)))
    expect(bySummary & taken).toBe(taken)
    expect(table.length === 1 ? byValues : byValues & taken).toBe(taken)
  })
  await fc.assert(property, { seed: 3, numRuns: 5000 })
})

test.each([
  ['i > 5', { min: 0, max: 5 }, MAY_BE_FALSE],
  ['i >= 0 AND i < 5.5', { min: 0n, max: 5n }, MAY_BE_TRUE],
  ['i IN (1, 9)', { min: 2n, max: 8n }, MAY_BE_FALSE],
  ['i <> 3', { min: 3n, max: 3n }, MAY_BE_FALSE],
  ['f <> 3', { min: 3, max: 3 }, MAY_BE_TRUE | MAY_BE_FALSE],
  ['i IS NULL', {}, MAY_BE_FALSE],
  ['i = 1', { hasNulls: true, allNulls: true }, MAY_BE_NULL],
  ["s LIKE 'b%x'", { min: bytes('c'), max: bytes('d') }, MAY_BE_FALSE],
  ["s LIKE 'b%'", { min: bytes('ba'), max: bytes('bz') }, MAY_BE_TRUE],
  ["s ILIKE 'b%'", { min: bytes('B'), max: bytes('C') }, MAY_BE_TRUE | MAY_BE_FALSE],
])('bounds settle %s as far as they can', (text, summary, expected) => {
  const outcomes = outcomesOf(bind(parseWhere(text)), (t) => statisticsOutcomes(t, { hasNulls: false, ...summary }))
  expect(outcomes).toBe(expected)
})

test('sought values lie within the bounds, with both zeros for floats', () => {
  const sought = (text, summary) => soughtValues(leafPredicatesOf(bind(parseWhere(text)))[0], summary)
  expect(sought('i = 9 OR i IN (5, 1, 3, 3, 4.5)', { min: 2, max: 8 })).toEqual([3n, 5n])
  expect(sought('f IN (0, 7)', { min: 0, max: 1 })).toEqual([-0, 0])
  expect(sought('i > 1', {})).toBeUndefined()
})
