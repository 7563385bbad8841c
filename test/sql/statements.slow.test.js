import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openOracle } from './oracle.js'
import { addShop } from './shop.js'

let oracle
beforeAll(async () => {
  oracle = await openOracle()
  await addShop(oracle)
})
afterAll(() => oracle.close())

for (const file of ['queries.sql', 'more-queries.sql']) {
  const [, ...sections] = readFileSync(new URL(file, import.meta.url), 'utf8').split(/^-- section: /m)
  for (const section of sections) {
    test(`${file}: the statements under "${section.split('\n')[0]}" give what DuckDB gives`, async () => {
      const faults = []
      for (const block of section.replace(/.*/, '').split(/;$/m)) {
        const text = block.replace(/^--.*$/gm, '').trim()
        const code = /^-- refuse: (\w+)$/m.exec(block)?.[1]
        const refusal = code && (await oracle.askOurs(text).catch((error) => error))
        if (code && refusal.code !== code)
          faults.push(`${text}\n    must be ${code}, but gave ${refusal.message ?? 'rows'}`)
        else if (text && !code) faults.push(await oracle.findFault(text, [{}, { keeps: true }]))
      }
      expect(faults.filter(Boolean).join('\n')).toBe('')
    }, 60_000)
  }
}

test.each([
  'SELECT s, unnest(l) AS u FROM listed WHERE l[1] < 1200 ORDER BY u, s LIMIT 4000',
  'SELECT DISTINCT s, l FROM (SELECT s, l, unnest(l) AS u FROM listed)',
  'SELECT count(DISTINCT (s, l)) AS n FROM (SELECT upper(s) AS s, l, unnest(l) AS u FROM listed)',
])('text that UNNEST repeats outlasts its frame: %s', async (text) => {
  await oracle.addTable('listed', 'SELECT md5(i::TEXT) AS s, [i, i + 1] AS l FROM range(5000) r (i)')
  expect(await oracle.findFault(text)).toBeUndefined()
})

test.each(['snappy', 'brotli'])('a few scattered rows of every type are picked out of %s pages', async (codec) => {
  const path = `${oracle.folder}/${codec}.parquet`
  await oracle.duckdb.run(`COPY orders TO '${path}' (COMPRESSION ${codec}); CREATE TABLE ${codec} AS FROM orders`)
  oracle.tables[codec] = path
  expect(await oracle.findFault(`FROM ${codec} ORDER BY big LIMIT 20`)).toBeUndefined()
})

test('measures of one group that read the same dictionary each get their own answer', async () => {
  const measures =
    'sum(quantity), sum(quantity * 3), min(quantity), max(-quantity), count(DISTINCT quantity % 7), min(status)'
  for (const where of ['true', 'id % 3 = 0', 'id > 5990']) {
    const text = `SELECT ${measures}, sum(quantity) FILTER (gift), max(country) FROM orders WHERE ${where}`
    expect(await oracle.findFault(text)).toBeUndefined()
  }
})

test.each(['i / 7', 'if(i = 3, 1e300, i / 7)', 'pow(10, i % 40 - 20)', "if(i = 9, 'inf'::DOUBLE, i)"])(
  'running and sliding sums of %s lose nothing to the rows before their frames',
  async (value) => {
    await oracle.addTable('floats', `SELECT i, nullif((${value})::DOUBLE, 1) AS x FROM range(500) r (i)`)
    const frames = [
      'ROWS 2 PRECEDING',
      'ROWS UNBOUNDED PRECEDING',
      'ROWS BETWEEN 1 PRECEDING AND 30 FOLLOWING EXCLUDE CURRENT ROW',
    ]
    const sums = frames.map((frame) => `ln(1e-30 + sum(x) OVER (ORDER BY i ${frame}))`)
    expect(await oracle.findFault(`SELECT i, ${sums} FROM floats`)).toBeUndefined()
  },
)

test.each([
  'SELECT sum(x) OVER (ORDER BY i ROWS CURRENT ROW) = x FROM (VALUES (1, 0.1::DOUBLE), (2, 0.3), (3, 0.1)) t (i, x)',
  'SELECT sum(x) OVER (ORDER BY i ROWS 1 PRECEDING) = 0 FROM (VALUES (1, 1e20::DOUBLE), (2, 1000.1), (3, 100.3), (4, -100.3)) t (i, x)',
  'SELECT skewness(x), kurtosis(x) FROM (SELECT 0.1::DOUBLE AS x FROM range(10))',
  'SELECT median(x), median(x + 0.03), median(-x), quantile_cont(x * 3 + 0.07, 0.5) FROM (VALUES (-0.03), (-0.02)) t (x)',
  "SELECT '2020-01-02 24:00:00'::DATE, hour(TIME '24:00:00'), minute(TIME '24:00:00'), '2020-1-2 3:4:5'::TIME",
  `SELECT t::TIMESTAMP_MS::TEXT, t::TIMESTAMP_S::TEXT, t::TIMESTAMP::TEXT FROM (VALUES ('2020-01-01 00:00:00.7409'),
    ('1960-01-01 00:00:00.7405'), ('1960-01-01 00:00:00.5'), ('1960-01-01 00:00:00.5000001'), ('2020-01-01 23:59:59.9999999')) v (t)`,
  'SELECT i - 1, i, coalesce(i, 7) * j, j, count(*) AS n FROM (SELECT nullif(range % 5, 0) AS i, range % 3 AS j FROM range(99)) GROUP BY ALL ORDER BY n, 1, 4 LIMIT 9',
  'SELECT i, i % 2, count(*) FROM range(5) r (i) GROUP BY ROLLUP (i, i % 2) HAVING i % 2 IS DISTINCT FROM 1',
  "SELECT count(*) FROM (SELECT x, DATE '2024-02-01' + x FROM (VALUES (INTERVAL 1 MONTH), (INTERVAL 30 DAY)) t (x) GROUP BY ALL)",
  'SELECT i % 2, sum(x), avg(x::DOUBLE), min(x), count(x), count(DISTINCT x) FROM (SELECT i, nullif(i, i) AS x FROM range(9) r (i)) GROUP BY 1',
])('an edge of the numbers: %s', async (text) => {
  expect(await oracle.findFault(text)).toBeUndefined()
})

test('intervals of one length are one key, however their months, days and hours are divided', async () => {
  // With so many values DuckDB writes no dictionary, in which it would merge the equal ones.
  await oracle.addTable(
    'spans',
    'SELECT i, if(i % 11 = 0, NULL, to_months(i % 3) + to_days(i % 61) + to_hours(i % 50)) AS v FROM range(5000) r (i)',
  )
  const { rows } = await oracle.askOurs('SELECT count(DISTINCT v) < count(DISTINCT v::TEXT) FROM spans')
  expect(rows).toEqual([['true']])
  for (const text of [
    'SELECT count(DISTINCT v), entropy(v) FROM spans',
    'SELECT v, count(*) FROM spans GROUP BY v',
    'SELECT DISTINCT ON (v) i FROM spans ORDER BY v, i',
    'SELECT a.i, b.i FROM spans a JOIN spans b USING (v) WHERE b.i < 40',
    'SELECT i FROM spans WHERE v IN (SELECT v FROM spans WHERE i < 40)',
    'SELECT i, count(*) OVER (PARTITION BY v) FROM spans',
    'SELECT count(*) FROM (SELECT v FROM spans EXCEPT SELECT v FROM spans WHERE i < 900)',
  ])
    expect(await oracle.findFault(text, [{}, { keeps: true }])).toBeUndefined()
})
