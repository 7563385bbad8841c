import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { call, cast } from '../../src/expr/call.ts'
import { compileValue } from '../../src/expr/compile.ts'
import { column, constant, INT32, lambda, STRING } from '../../src/expr/expr.ts'
import { sameExpr, substitute, usedColumns } from '../../src/expr/walk.ts'
import { pruningPredicate } from '../../src/filter/pruning.ts'
import { computeTexts, makeTerm } from './support.ts'

const frameOfKeys = (dictionary, keys, selection) => ({
  length: keys.length,
  columns: new Map([['x', { length: keys.length, values: Uint8Array.from(keys), dictionary }]]),
  selection,
})

test('an entry that no selected row uses cannot fail', async () => {
  const dictionary = columnOf(STRING, ['1', 'x', '3'])
  const number = cast(column('x', STRING), INT32)
  expect(await computeTexts(number, frameOfKeys(dictionary, [2, 1, 0], Uint32Array.of(0, 2)))).toEqual(['3', '1'])
  await expect(computeTexts(number, frameOfKeys(dictionary, [2, 1, 0]))).rejects.toThrow('"x"')
})

test('a dictionary is computed once for all the frames that share it', async () => {
  const dictionary = columnOf(STRING, ['a', 'b'])
  const evaluate = await compileValue(call('upper', [column('x', STRING)]))
  const [first, second] = [[0, 1], [1]].map((keys) => evaluate(frameOfKeys(dictionary, keys)))
  expect(first.dictionary).toEqual(columnOf(STRING, ['A', 'B']))
  expect(second.dictionary).toBe(first.dictionary)
})

test("a lambda's parameter is no column", () => {
  const [x, y] = [column('x', INT32), column('y', INT32)]
  const mapped = (list, added) => call('list_transform', [call('range', [list]), lambda(['x'], call('+', [x, added]))])
  expect([...usedColumns(mapped(constant(1, INT32), y)).keys()]).toEqual(['y'])
  const z = column('z', INT32)
  expect(
    sameExpr(
      substitute(mapped(x, y), (node) => (node.kind === 'column' ? z : undefined)),
      mapped(z, z),
    ),
  ).toBe(true)
  expect(sameExpr(mapped(x, y), mapped(x, z))).toBe(false)
})

test('an expression that doubles at each level is refused', () => {
  const nest = () =>
    Array.from({ length: 60 }).reduce((inner) => call('nullif', [inner, constant(1, INT32)]), column('x', INT32))
  expect(nest).toThrow('over 100000 parts')
})

test.each([
  ['s', 86_400n],
  ['ms', 86_400_000n],
  ['ns', 86_400_000_000_000n],
])('the bounds of a day and of a year are found for a timestamp in %s', async (unit, day) => {
  const time = column('x', { kind: 'timestamp', unit })
  const bounds = async (key, value) => leaves((await pruningPredicate(call('=', [key, value]))).predicate)
  expect(await bounds(cast(time, { kind: 'date' }), constant(3, { kind: 'date' }))).toEqual([
    '$gte',
    3n * day,
    '$lt',
    4n * day,
  ])
  expect(await bounds(call('year', [time]), constant(1969, INT32))).toEqual(['$gte', -365n * day, '$lt', 0n])
})

const micros = (text) => BigInt(Date.parse(text)) * 1000n
const leaves = ({ parts, part, operator, value }) =>
  parts?.flatMap(leaves) ?? (part ? ['not', ...leaves(part)] : [operator, value])

test.each([
  [['=', ['year', 'stamp'], 2024], true, ['$gte', micros('2024-01-01'), '$lt', micros('2025-01-01')]],
  [['>', ['date_trunc', "'month'", 'stamp'], "'2024-03-15'"], true, ['$gte', micros('2024-04-01')]],
  [['<=', ['DATE', 'stamp'], "'2024-03-15'"], true, ['$lt', micros('2024-03-16')]],
  [['>', ['*', 'int', 1000], 4500], true, ['$gte', 5]],
  // NaN is above 2, and statistics leave it out.
  [['>', 'wild', 2], true, ['not', '$lte', 2]],
  [['and', ['<', 'int', 5], ['=', ['month', 'stamp'], 1]], false, ['$lt', 5]],
])('%j prunes by its column', async (term, exact, expected) => {
  const derived = await pruningPredicate(makeTerm(term).expr())
  expect([derived.exact, leaves(derived.predicate)]).toEqual([exact, expected])
})
