// Queries whose rows are filtered and reduced in the pool.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest'
import { fragmentTask } from '../../src/engine/execute/fragment-task.ts'
import { checked, column, INT32 } from '../../src/expr/expr.ts'
import { dropPageIndex } from '../bench/data/drop-page-index.js'
import { query } from '../formats/parquet/duckdb.ts'
import { DeltaWriter } from '../sources/delta-writer.js'
import { makeBallast } from '../support/ballast.js'

const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
const FILES = {
  'one page to a chunk': 'duckdb/*/*.parquet',
  'pages that end at different rows': 'paged.parquet',
  'row groups so small that they are read together': 'small.parquet',
}
// Only the last keeps columns, which takes them away from the workers.
const clients = [{ workers: 0 }, { workers: 2 }, { workers: 1, memory: 8 << 20 }]
  .map((options) => createClient({ ...options, cache: { data: false } }))
  .concat(createClient({ workers: 1 }))

beforeAll(async () => {
  const rows = `SELECT i::INT AS id, (i // 250000)::INT AS part, (hash(i) % 7)::INT AS few, (hash(i, 1) % 300000)::INT AS many,
    CASE WHEN i % 11 > 0 THEN 'word ' || hash(i, 2) % 200000 END AS word, (hash(i, 3) % 100000 / 100)::DECIMAL(12, 2) AS price,
    CASE WHEN i % 13 > 0 THEN (hash(i, 4) % 5000)::DOUBLE / 7 END AS score, {'x': (i % 5)::INT} AS point FROM range(500000) t(i)`
  await query(`COPY (${rows}) TO '${folder}/duckdb' (FORMAT parquet, PARTITION_BY part)`)
  const source = clients[0].scan(join(folder, FILES['one page to a chunk']))
  await write(await openStore(pathToFileURL(folder)), 'paged.parquet', source, {
    pageBytes: 50_000,
    rowGroupRows: 400_000,
  })
  await write(await openStore(pathToFileURL(folder)), 'small.parquet', source, { rowGroupRows: 500 })
  writeFileSync(join(folder, 'ballast.parquet'), await makeBallast())
  await Promise.all(clients.map((client) => client.ready()))
})
// Clients with the same number of workers share them.
beforeEach(async () => {
  const scans = [1, 2].map((workers) => createClient({ workers }).scan(join(folder, 'ballast.parquet')))
  const paused = scans.map((scan) => scan[Symbol.asyncIterator]())
  await Promise.all(paused.map((batches) => batches.next()))
  return () => Promise.all(paused.map((batches) => batches.return()))
})
afterAll(() => rmSync(folder, { recursive: true }))

const STATEMENTS = [
  `SELECT count(*)::INT AS n FROM t WHERE word LIKE '%123%' AND score > 100`,
  'SELECT part::INT AS part, few, point.x, count(score)::INT AS n, sum(price)::TEXT AS total, min(word) AS least FROM t GROUP BY ALL ORDER BY ALL',
  'SELECT few, count(DISTINCT many)::INT AS n, median(id) AS middle, first(id) AS first FROM t WHERE price < 900 GROUP BY 1 ORDER BY 1',
  'SELECT many, count(*)::INT AS n, max(word) AS most, last(id) AS last FROM t GROUP BY 1 ORDER BY n DESC, many LIMIT 20 OFFSET 5',
  `SELECT count(*)::INT AS groups, sum(n * length(word))::INT AS check, sum(kinds)::INT AS kinds, max(ids) AS ids FROM (SELECT word,
    count(*) FILTER (few > 2) AS n, count(DISTINCT few) AS kinds, string_agg(id::TEXT, ' ') AS ids FROM t GROUP BY 1)`,
  'SELECT n, count(*)::INT AS groups FROM (SELECT many + 1, few % 2, count(*)::INT AS n FROM t WHERE id % 9 > 0 GROUP BY ALL) GROUP BY 1 ORDER BY 1',
  'SELECT id, word, score FROM t WHERE few <> 3 ORDER BY score DESC NULLS FIRST, word, id LIMIT 30',
  'SELECT id, many FROM t ORDER BY price, id LIMIT 10 OFFSET 200000',
  'SELECT id, few FROM t ORDER BY few DESC, many, id LIMIT 10 OFFSET 140000',
  `SELECT id, word, part::INT AS part FROM t WHERE word LIKE '%9999%' OR price = 5`,
]

test.each(Object.keys(FILES).flatMap((layout) => STATEMENTS.map((text) => [layout, text])))(
  'with %s: %s',
  async (layout, text) => {
    const path = join(folder, FILES[layout])
    const expected = await query(`WITH t AS (FROM '${path}') ${text}`)
    expect(expected.length).toBeGreaterThan(0)
    for (const client of clients)
      expect(await client.sql(text, { tables: { t: path } }).toArray({ values: 'js' })).toEqual(expected)
  },
)

test.each(['with', 'without'])(
  'deleted rows and whole deleted pages are left out, %s a page index',
  async (index) => {
    const path = join(folder, 'paged.parquet')
    const isDeleted = 'file_row_number % 17 = 0 OR file_row_number // 40000 = 2 OR file_row_number > 490000'
    const numbered = `read_parquet('${path}', file_row_number = true)`
    const deleted = await query(`SELECT file_row_number::INT AS row FROM ${numbered} WHERE ${isDeleted} ORDER BY 1`)
    const table = new DeltaWriter(
      { id: 'integer', few: 'integer', word: 'string', score: 'double' },
      { features: ['deletionVectors'] },
    )
    table.files['a.parquet'] = index === 'with' ? readFileSync(path) : dropPageIndex(readFileSync(path))
    const add = { path: 'a.parquet', size: table.files['a.parquet'].length, modificationTime: 1, partitionValues: {} }
    table.commit({ add })
    table.commit(...table.deletions([[add, deleted.map(({ row }) => row)]]))
    for (const [name, bytes] of Object.entries(table.files)) {
      mkdirSync(dirname(join(folder, index, name)), { recursive: true })
      writeFileSync(join(folder, index, name), bytes)
    }
    for (const text of [
      'SELECT few, count(score)::INT AS n, sum(id % 100)::INT AS s, max(word) AS w FROM t GROUP BY 1 ORDER BY 1',
      STATEMENTS[0],
      STATEMENTS[6],
      "SELECT id, word FROM t WHERE word LIKE '%9999%'",
    ]) {
      const expected = await query(`WITH t AS (FROM ${numbered} WHERE NOT (${isDeleted})) ${text}`)
      const tables = { t: `${join(folder, index)}/` }
      for (const client of [...clients, clients[3], clients[3]])
        expect(await client.sql(text, { tables }).toArray({ values: 'js' })).toEqual(expected)
    }
  },
  60_000,
)

test('many groups come in one order and with the same float sums, whatever the workers and the memory', async () => {
  const tables = { t: join(folder, 'paged.parquet') }
  const text = 'SELECT many, sum(score) AS total FROM t GROUP BY 1 LIMIT 50 OFFSET 200000'
  const [first, ...others] = await Promise.all(clients.map((client) => client.sql(text, { tables }).toArray()))
  expect(first).toHaveLength(50)
  expect(others).toEqual([first, first, first])
})

test('the threads take fragments, and a fault in one is reported with its code', async () => {
  const tables = { t: join(folder, 'paged.parquet') }
  const sent = vi.spyOn(MessagePort.prototype, 'postMessage')
  await clients[1].sql('SELECT few, sum(many) FROM t GROUP BY 1', { tables }).toArray()
  expect(sent.mock.calls.flatMap(([message]) => message?.jobs ?? []).map(({ task }) => task)).toContain('fragment')
  sent.mockRestore()
  await expect(clients[1].sql('SELECT sum(word::INT) FROM t', { tables }).toArray()).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
  })
})

test('the few rows that pass a filter come back without the columns that only it has read', async () => {
  const numbers = () => ({ length: 10, values: Int32Array.from({ length: 10 }, (_, row) => row) })
  const { partial } = await fragmentTask.run(
    {
      length: 10,
      columns: [],
      constants: ['tested', 'key'].map((name) => [name, numbers()]),
      condition: checked(column('tested', INT32), { kind: 'compare', operator: '$gt', value: 7 }),
      fields: [],
      reduction: { kind: 'aggregate', steps: [], keys: [{ name: 'key', expr: column('key', INT32) }], measures: [] },
    },
    {},
  )
  expect([...partial.columns].map(([name, { values }]) => [name, [...values]])).toEqual([['key', [8, 9]]])
})
