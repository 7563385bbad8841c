import { expect, test } from 'vitest'
import { raceTables } from './race-tables.js'

const cells = (ours, peer) => ({
  cells: { 'parquet-fetch': { time: ours }, ...(peer && { hyparquet: { time: peer } }) },
})

test('the tables show every link that was raced, and mark only a clear winner', () => {
  const race = {
    phone: { column: cells(100, 105) },
    home: { column: cells(100, 200) },
    wan: { column: cells(200, 100) },
    lan: { column: cells(100, 105) },
    h1: { column: cells(100) },
  }
  const rows = raceTables(race)
    .loaded.split('\n')
    .slice(2)
    .map((line) => line.split(' | '))
  expect(rows.map((row) => [row[0].slice(2), row[2], row[3], row.at(-1)])).toEqual([
    ['home', '**100**', '200', '2.00 |'],
    ['wan', '200', '**100**', '0.50 |'],
    ['h1', '100', '–', '– |'],
    ['lan', '100', '105', '1.05, a tie |'],
  ])
  expect(raceTables(race).slow).toMatch(/home \| 1 \| 0 \| 0 \| 2.00: One.*\n\| phone \| 0 \| 1 \| 0 \| 1.05: One/)
})
