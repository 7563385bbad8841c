// Mistakes, limits and aborts.

import { createClient } from 'parquet-fetch'
import { afterAll, expect, test } from 'vitest'
import { failure } from '../engine/support.js'

const client = createClient()
afterAll(() => client.close())
const tables = { trips: [{ city: 'Lyon', total: 1 }] }
const refusal = (text, options) => failure(client.sql(text, { tables, ...options }).toArray())

test.each([
  ['SELECT city,\n  totl FROM trips', 'INVALID_QUERY', 'Did you mean "total"? (line 2, column 3)'],
  ['SELECT * FROM trip', 'INVALID_QUERY', 'Did you mean "trips"? (line 1, column 15)'],
  ['SELECT medain(total) FROM trips', 'INVALID_QUERY', 'Did you mean "median"? (line 1, column 8)'],
  ['SELECT city FORM trips', 'INVALID_QUERY', 'Did you mean FROM? (line 1, column 18)'],
  [
    'SELECT list_first(city, 2) FROM trips',
    'INVALID_QUERY',
    'takes one argument, and nothing else. (line 1, column 8)',
  ],
  ['SELECT list_unique(city) FROM trips', 'INVALID_QUERY', '(line 1, column 8)'],
  ['SELECT ‘a’', 'INVALID_QUERY', 'straight single quotes'],
  ['SELECT $from', 'INVALID_QUERY', '`params`'],
  ['SELECT 1; SELECT 2', 'INVALID_QUERY', 'Give one statement'],
  ['SELECT printf(city) FROM trips', 'UNSUPPORTED', 'The function "printf"'],
  ['PIVOT trips ON city', 'UNSUPPORTED', 'PIVOT'],
  ['FROM trips t WHERE EXISTS (FROM trips WHERE city = t.city)', 'UNSUPPORTED', 'correlated subquery'],
  ["FROM read_parquet('other.parquet')", 'ACCESS_DENIED', '`tables`'],
  ['SELECT 9223372036854775807 + 1', 'LIMIT_EXCEEDED', 'wider type'],
  ['SELECT city::INTEGER FROM trips', 'SCHEMA_MISMATCH', 'TRY_CAST'],
])('%j is %s', async (text, code, message) => {
  expect(await refusal(text)).toMatchObject({ code, message: expect.stringContaining(message) })
})

const doubling = (first, next) => Array.from({ length: 40 }, (_, at) => (at === 0 ? first : next(at))).join(', ')

test.each([
  ['characters', `SELECT '${'x'.repeat(1_000_000)}'`],
  ['parentheses', `SELECT ${'('.repeat(100_000)}1${')'.repeat(100_000)}`],
  ['operators', `SELECT 1${' + 1'.repeat(10_000)}`],
  ['signs', `SELECT ${'- '.repeat(10_000)}1`],
  ['subqueries', `${'FROM ('.repeat(5000)}SELECT 1${')'.repeat(5000)}`],
  ['joins', `FROM trips${', trips'.repeat(5000)}`],
  ['list types', `SELECT NULL::INT${'[]'.repeat(5000)}`],
  [
    'CTEs that double',
    `WITH ${doubling('t0 AS (FROM trips)', (at) => `t${at} AS (FROM t${at - 1} UNION ALL FROM t${at - 1})`)} FROM t39`,
  ],
  ['calls that double', `SELECT ${'nullif('.repeat(40)}total${', 1)'.repeat(40)} FROM trips`],
  ['grouping sets', `SELECT 1 FROM trips GROUP BY CUBE (${'city, '.repeat(30)}city)`],
  ['replacements', "SELECT replace(repeat('x', 100000), 'x', repeat('y', 100000))"],
  ['padding', "SELECT lpad('x', 1000000000, 'y')"],
  ['repeats', "SELECT repeat('x', 1e9::BIGINT)"],
  ['times', "FROM range(DATE '2000-01-01', DATE '2100-01-01', INTERVAL 1 SECOND)"],
])('too many %s are refused', async (_, text) => {
  expect(await refusal(text)).toMatchObject({ code: 'LIMIT_EXCEEDED' })
})

test('a parameter is a value, and never SQL', async () => {
  const ask = (text, params) => client.sql(text, { tables, params }).toArray({ values: 'js' })
  const text = "x' OR 1 = 1 --"
  expect(await ask('SELECT $text AS t, count(*) AS n FROM trips WHERE city = $text', { text })).toEqual([
    { t: text, n: 0 },
  ])
  expect(
    await ask('SELECT city FROM trips WHERE city IN ? AND total = ANY (?) LIMIT ?', [['Lyon'], [1, 2], 1]),
  ).toHaveLength(1)
  expect(await ask('FROM trips WHERE city IN $1', [[]])).toEqual([])
  expect(await ask('SELECT $1 AS at', [new Date(5)])).toEqual([{ at: new Date(5) }])
})

test('patterns that make a backtracking engine run away are answered', async () => {
  const text = `SELECT regexp_matches(t, '^(a+)+$') AS a, regexp_matches(t, 'a*a*a*a*a*b') AS b, t LIKE '${'%a'.repeat(30)}%b' AS c
    FROM (SELECT repeat('a', 5000) || '!' AS t)`
  expect(await client.sql(text).toArray()).toEqual([{ a: false, b: false, c: false }])
})

const ENDLESS = 'range(1000000000000)'

test.each([
  ['a filter that no row passes', `FROM ${ENDLESS} WHERE range % 2 = 3`],
  ['an aggregate', `SELECT sum(range) FROM ${ENDLESS}`],
  ['a join without partners', 'FROM range(500000) a JOIN range(500000) b ON a.range + b.range < 0'],
  ['a subquery', `SELECT (SELECT max(range) FROM ${ENDLESS})`],
  ['a window', 'SELECT median(range) OVER (ORDER BY range) FROM range(100000)'],
])('%s can be aborted', async (_, text) => {
  expect(await refusal(text, { signal: AbortSignal.timeout(60) })).toMatchObject({ name: 'TimeoutError' })
})
