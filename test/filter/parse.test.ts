import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ParquetFetchError } from '../../src/base/errors.ts'
import { nearestName } from '../../src/base/nearest.ts'
import { parseWhere } from '../../src/filter/parse.ts'

test.each([
  ['a = 1', { a: { $eq: 1 } }],
  ['a<>-1.5', { a: { $ne: -1.5 } }],
  ['a != 1e3', { a: { $ne: 1000 } }],
  ["  größe >= 'it''s $&'\n", { größe: { $gte: "it's $&" } }],
  ['"my ""col""".b.`c d` < .5', { 'my "col".b.c d': { $lt: 0.5 } }],
  ['a between 1 and 2 AND b is not null', { $and: [{ a: { $gte: 1, $lte: 2 } }, { b: { $isNull: false } }] }],
  ['a NOT BETWEEN 1 AND 2', { $not: { a: { $gte: 1, $lte: 2 } } }],
  ["a not in ('x', TRUE, false)", { a: { $nin: ['x', true, false] } }],
  ['a IN ()', { a: { $in: [] } }],
  ["a NOT ILIKE '%\\_'", { $not: { a: { $ilike: '%\\_' } } }],
  ["date > DATE '2024-01-01'", { date: { $gt: '2024-01-01' } }],
  ["notes <= timestamp '2024-01-01 10:00'", { notes: { $lte: '2024-01-01 10:00' } }],
  ['a = 9007199254740993', { a: { $eq: 9007199254740993n } }],
  ['a = 0.12345678901234567890', { a: { $eq: { $number: '0.12345678901234567890' } } }],
  ['a = 1e999', { a: { $eq: { $number: '1e999' } } }],
  [
    'a = 1 OR NOT b = 2 AND (c = 3 OR d IS NULL)',
    {
      $or: [
        { a: { $eq: 1 } },
        { $and: [{ $not: { b: { $eq: 2 } } }, { $or: [{ c: { $eq: 3 } }, { d: { $isNull: true } }] }] },
      ],
    },
  ],
])('reads %s', (text, where) => {
  expect(parseWhere(text)).toEqual(where)
})

test('__proto__ is a column name like any other', () => {
  expect(Object.keys(parseWhere('__proto__ = 1'))).toEqual(['__proto__'])
})

test.each([
  ['', 'a column name at position 1, found the end'],
  ['a', 'BETWEEN at position 2'],
  ['a = ', 'position 5'],
  ['a = DE', "(text goes in 'single quotes') at position 5"],
  ["a = 'DE", "a closing ' for the one at position 5"],
  ['a = NULL', 'IS NULL'],
  ['a = 1 b = 2', 'AND, OR or the end at position 7'],
  ['a = 1 AND AND b = 2', 'a column name at position 11'],
  ['(a = 1', 'AND, OR or ) at position 7'],
  ['a IN (1 2)', 'a comma or ) at position 9'],
  ['a = 12abc', 'position 5'],
])('refuses %j', (text, message) => {
  expect(() => parseWhere(text)).toThrow(
    expect.objectContaining({ code: 'INVALID_QUERY', message: expect.stringContaining(message) }),
  )
})

test.each(['(', 'NOT '])('limits nesting by %j', (opening) => {
  expect(() => parseWhere(`${opening.repeat(100_000)}a = 1`)).toThrow(
    expect.objectContaining({ code: 'LIMIT_EXCEEDED' }),
  )
})

test('any run of tokens gives a filter or a coded error', () => {
  const token = fc.constantFrom(
    ...`a "b 'c' ' ( ) , . = < > ! 1 -2.5 e NOT AND OR IN IS NULL LIKE BETWEEN`.split(' '),
    ' ',
  )
  const property = fc.property(fc.array(token), (tokens) => {
    try {
      return typeof parseWhere(tokens.join(' ')) === 'object'
    } catch (error) {
      return error instanceof ParquetFetchError
    }
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('nearestName finds misspellings and nothing far off', () => {
  const names = ['id', 'country', 'user_id', 'amount_total']
  const nearest = ['contry', 'COUNTRY', 'userId', 'cuontry', 'amount', 'zebra', 'x'].map((name) =>
    nearestName(name, names),
  )
  expect(nearest).toEqual(['country', 'country', 'user_id', 'country', 'amount_total', undefined, undefined])
})
