// Engines differ in their regular expressions, case folding and parsing of dates, on all of which a filter may rest.
import { expect, test } from 'vitest'
import { makeBallast } from '../support/ballast.js'
import { selectedFile } from '../support/sample-file.js'
import { range, useBrowser } from './setup.js'

const NAMES = ['Émile', 'éa_b', 'zoë', '😀', 'ｚ']
const LARGE_ROWS = 2 ** 19
const t = useBrowser(async () => ({
  'a.parquet': await selectedFile(
    `SELECT i::INT AS id, ['${NAMES.join("', '")}'][i % 5 + 1] AS name, 9007199254740992 + i AS big,
      CASE i % 4 WHEN 0 THEN NULL WHEN 1 THEN 'NaN'::DOUBLE ELSE i END AS x, (i / 100)::DECIMAL(12, 2) AS price,
      TIMESTAMP '1969-12-31 23:00:00' + to_seconds(i) AS moment, DATE '2024-01-01' + i::INT AS day
      FROM range(5000) t(i)`,
    2048,
  ),
  'ballast.parquet': await makeBallast(),
  'large.parquet': await selectedFile(
    `SELECT i::INT AS id, hash(i) % 3 AS part, CASE WHEN i % 7 > 0 THEN i END AS holes, 'k' || i % 5 AS kind, [i % 9] AS list
      FROM range(${LARGE_ROWS}) t(i)`,
    LARGE_ROWS / 2,
  ),
}))

const FILTERS = [
  ['id IN (7, 2048, 4999) OR id BETWEEN 10 AND 12', (i) => [7, 2048, 4999, 10, 11, 12].includes(i)],
  ["name ILIKE 'é%'", (i) => i % 5 < 2],
  ["name LIKE '_'", (i) => i % 5 > 2],
  ["name > 'ｚ'", (i) => i % 5 === 3],
  ['big = 9007199254740993', (i) => i === 1],
  ['x < 100', (i) => i < 100 && i % 4 > 1],
  ['x IS NULL AND NOT id < 4900', (i) => i >= 4900 && i % 4 === 0],
  ['price = 19.99', (i) => i === 1999],
  ["moment < '1970-01-01 01:00:00+01:00'", (i) => i < 3600],
  ["day = DATE '2024-02-29'", (i) => i === 59],
]

test('each kind of filter gives the rows that match', async () => {
  for (const [text, matches] of FILTERS) {
    const found = await t.run((text) => ids(lib.scan(at('a.parquet'), { where: lib.parseWhere(text) })), text)
    expect(found, text).toEqual(range(5000).filter(matches))
  }
})

test('large columns are right when they are decoded into the memory of earlier ones', async () => {
  const totals = await t.run(async () => {
    const client = lib.createClient({ workers: 2 })
    await client.scan(at('ballast.parquet'))[Symbol.asyncIterator]().next()
    const totals = { rows: 0, holes: 0, kinds: 0, wrong: 0 }
    for (const part of [0, 1, 2]) {
      const options = { columns: ['id', 'holes', 'kind'], where: { part, list: { $contains: 4 } } }
      const table = await client.scan(at('large.parquet'), options).toTable()
      const stored = table.getChild('holes').toArray()
      for (const [row, { id, holes, kind }] of table.toArray().entries()) {
        totals.rows++
        if (holes === null && stored[row] === 0n) totals.holes++
        if (kind === `k${id % 5}`) totals.kinds++
        if (id % 9 !== 4 || (holes !== null && holes !== BigInt(id))) totals.wrong++
      }
    }
    return totals
  })
  const matching = range(LARGE_ROWS).filter((id) => id % 9 === 4)
  const holes = matching.filter((id) => id % 7 === 0).length
  expect(totals).toEqual({ rows: matching.length, holes, kinds: matching.length, wrong: 0 })
})
