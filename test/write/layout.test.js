// `sortBy`, `partitionBy`, `bloomFilters` and `pageBytes`, with DuckDB as the judge.

import { mkdtemp, readdir, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parquetMetadata } from 'hyparquet'
import { createClient, scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { afterAll, describe, expect, test } from 'vitest'
import { useDuckDb } from '../export/duckdb.ts'
import { readBytes } from '../stores/bytes.js'

const duckdb = useDuckDb()
const root = await mkdtemp(join(tmpdir(), 'parquet-fetch-layout-'))
const store = await openStore(pathToFileURL(root))
afterAll(() => rm(root, { recursive: true }))

const list = async (folder) => {
  const paths = []
  for await (const { path } of store.list(folder)) paths.push(path.slice(folder.length))
  return paths
}

let made
function makeSource() {
  const columns = `i::INTEGER AS id, (hash(i) % 1000000)::BIGINT AS code, 'user ' || hash(i + 1) % 5000 AS name,
    CASE WHEN i % 7 > 0 THEN (hash(i + 2) % 900 / 10)::DECIMAL(6,1) END AS price, DATE '2024-01-01' + (hash(i + 3) % 5)::INTEGER AS day,
    {'n': (i % 11)::INTEGER} AS box, CASE WHEN i % 5 > 0 THEN range(i % 3) END AS tags`
  made ??= duckdb.query(`COPY (SELECT ${columns} FROM range(30000) t(i)) TO '${root}/source.parquet'`)
  return made.then(() => `${root}/source.parquet`)
}

const digest = (from, order = '') =>
  duckdb.query(
    `SELECT md5(string_agg([id, code]::TEXT || {'n': name, 'p': price, 'd': day, 'b': box, 't': tags}::TEXT ${order})) FROM ${from}`,
  )

test.each([
  ['in memory', undefined],
  ['in many runs', 100_000],
])('sortBy is a stable sort %s, and the footer states it', async (_, memory) => {
  const source = await makeSource()
  const client = createClient({ memory })
  const sortBy = [{ column: 'price', direction: 'desc' }, 'box.n']
  await write(store, 'sorted.parquet', client.scan(source, { batchRows: 700 }), { sortBy, overwrite: true })
  await client.close()
  expect(await digest(`'${root}/sorted.parquet'`)).toEqual(
    await digest(`'${source}'`, 'ORDER BY price DESC NULLS LAST, box.n, id'),
  )
  const { buffer } = Uint8Array.from(await readBytes(store, 'sorted.parquet'))
  expect(parquetMetadata(buffer).row_groups[0].sorting_columns).toEqual([
    { column_idx: 3, descending: true, nulls_first: false },
    { column_idx: 5, descending: false, nulls_first: false },
  ])
})

test.each(['csv', 'ndjson', 'arrow'])('sortBy orders a stream of %s', async (format) => {
  const query = { columns: ['name', 'id'], limit: 500 }
  const read = async (rows, options) => Buffer.from(await (await rows.toResponse(format, options)).arrayBuffer())
  const sorted = await read(scan(await makeSource(), query), { sortBy: ['name'] })
  const ordered = await read(
    scan(await makeSource(), { ...query, where: { id: { $lt: 500 } }, orderBy: { column: 'name' } }),
  )
  expect(sorted.equals(ordered)).toBe(true)
})

test('bloom filters hold every value, and DuckDB and we prune by them', async () => {
  const path = `${root}/bloom.parquet`
  const bloomFilters = ['code', 'name', 'price', 'box.n']
  await write(store, 'bloom.parquet', scan(await makeSource()), { bloomFilters, rowGroupRows: 1000 })
  const probe = (column, value) =>
    duckdb.query(
      `SELECT count(*) FILTER (bloom_filter_excludes)::INTEGER FROM parquet_bloom_probe('${path}', '${column}', ${value})`,
    )
  for (const { id, code, name } of await scan(path, { offset: 17_000, limit: 4 }).toArray()) {
    expect((await probe('code', code))[0][0]).toBeGreaterThan(26)
    expect(await duckdb.query(`SELECT id FROM '${path}' WHERE code = ${code} AND name = '${name}'`)).toEqual([[id]])
    const lookup = scan(path, { where: { code, name }, columns: ['id'] })
    expect(await lookup.toArray()).toEqual([{ id }])
  }
  expect((await probe('name', "'user 77x'"))[0][0]).toBeGreaterThan(26)
  const [[count]] = await duckdb.query(`SELECT count(*)::INTEGER FROM '${await makeSource()}' WHERE price = 12.3`)
  expect(await scan(path, { where: { price: '12.3' } }).count()).toBe(count)
})

test('pageBytes ends pages, between rows', async () => {
  const source = await makeSource()
  await write(store, 'pages.parquet', scan(source), { pageBytes: 1000 })
  expect(await digest(`'${root}/pages.parquet'`)).toEqual(await digest(`'${source}'`))
  const rows = scan(`${root}/pages.parquet`, { columns: ['id', 'tags'], where: { id: 20_002 } })
  expect(await rows.toArray()).toEqual([{ id: 20_002, tags: [0n] }])
  expect((await rows.explain()).bytes).toBeLessThan(4000)
})

test.each([
  [{ sortBy: 'id' }, /array of different columns/],
  [{ sortBy: ['di'] }, /"di".*not a column/],
  [{ sortBy: ['tags'] }, /has no order/],
  [{ sortBy: [{ column: 'id', direction: 'down' }] }, /asc, desc/],
  [{ bloomFilters: ['nam'] }, /Did you mean `name`/],
  [{ bloomFilters: ['id'], format: 'csv' }, /Only Parquet/],
  [{ pageBytes: 0 }, /above 0/],
  [{ partitionBy: ['tags'] }, /makes no folder/],
  [{ partitionBy: ['id', 'code', 'name', 'price', 'day', 'box', 'tags'] }, /leaves none/],
])('%j is refused', async (options, message) => {
  const writing = write(store, 'refused', scan(await makeSource()), options)
  await expect(writing).rejects.toMatchObject({ code: 'INVALID_QUERY', message: expect.stringMatching(message) })
  expect(await list('refused')).toEqual([])
})

test.each(['bool', 'float16', 'decimal(39,0)'])('a %s column takes no bloom filter', async (type) => {
  const writing = write(store, 'refused', [{ a: 1 }], { types: { a: type }, bloomFilters: ['a'] })
  await expect(writing).rejects.toThrow('takes no bloom filter')
})

describe('partitionBy', () => {
  const rows = (count, mark) => Array.from({ length: count }, (_, id) => ({ id, key: `k${id % 20}`, mark }))
  const partitionBy = ['key']

  test('gives each value one sorted file', async () => {
    const source = await makeSource()
    const result = await write(store, 'days/', scan(source), { partitionBy: ['day'], sortBy: ['name'] })
    const folders = (await list('days/')).map((path) => path.split('/')[0])
    expect([result.rows, folders]).toEqual([
      30_000,
      ['_SUCCESS', ...[1, 2, 3, 4, 5].map((day) => `day=2024-01-0${day}`)],
    ])
    expect(await digest(`'${root}/days/*/*.parquet'`)).toEqual(await digest(`'${source}'`, 'ORDER BY day, name, id'))
  })

  test('any text comes back, and stays inside the folder', async () => {
    const keys = [
      '../../out',
      'a/b',
      'a\\b',
      '..',
      '.',
      '',
      ' ',
      'a=b',
      '50%',
      '%2F',
      'a+b c',
      '*?#[x]',
      'é😀',
      '\n\0',
      'x.',
    ]
    keys.push(null, 'NULL', 'null', '__HIVE_DEFAULT_PARTITION__', '007', 'up', 'UP', '字'.repeat(60))
    const written = keys.map((key, id) => ({ id, key }))
    await write(store, 'odd/values', written, { partitionBy })
    const names = await readdir(`${root}/odd/values`)
    expect([await readdir(`${root}/odd`), new Set(names.map((name) => name.toLowerCase())).size]).toEqual([
      ['values'],
      keys.length + 1,
    ])
    expect((await scan(`${root}/odd/values/`).toArray()).sort((a, b) => a.id - b.id)).toEqual(written)
    expect((await duckdb.query(`SELECT key FROM '${root}/odd/values/*/*.parquet' ORDER BY id`)).flat()).toEqual(keys)
    await expect(write(store, 'long/', [{ id: 1, key: 'x'.repeat(300) }], { partitionBy })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
    })
  })

  test('a folder with files needs overwrite, which replaces its data and nothing else', async () => {
    await write(store, 'again/', rows(20, 'old'), { partitionBy })
    await write(store, 'again/_notes.csv', rows(1, 'note'))
    await expect(write(store, 'again', rows(2, 'new'), { partitionBy })).rejects.toMatchObject({
      code: 'ALREADY_EXISTS',
    })
    await write(store, 'again/', rows(2, 'new'), { partitionBy, overwrite: true })
    expect(await scan(`${root}/again/`).toArray()).toEqual(rows(2, 'new'))
    expect((await list('again/')).slice(0, 2)).toEqual(['_SUCCESS', '_notes.csv'])
  })

  test.each(['fails', 'is aborted'])('a write that %s leaves the old files, and none of its own', async (how) => {
    const folder = `${how}/`
    await write(store, folder, rows(3, 'old'), { partitionBy })
    const before = await list(folder)
    const controller = new AbortController()
    let during
    async function createAtomic(path, options) {
      if (path.includes('key=k5/')) {
        during = await list(folder)
        if (how === 'fails') throw new Error('stop')
        controller.abort(new Error('stop'))
      }
      return store.createAtomic(path, options)
    }
    const options = { partitionBy, overwrite: true, signal: controller.signal }
    await expect(write({ ...store, createAtomic }, folder, rows(40, 'new'), options)).rejects.toThrow('stop')
    expect(during).toEqual(expect.arrayContaining(before.slice(1)))
    expect([during.length > 8, during.includes('_SUCCESS')]).toEqual([true, false])
    expect(await list(folder)).toEqual(before)
    expect((await readdir(join(root, folder), { recursive: true })).filter((name) => name.endsWith('.tmp'))).toEqual([])
  })
})
