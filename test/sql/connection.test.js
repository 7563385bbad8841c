import { readFileSync } from 'node:fs'
import { tableFromArrays, tableFromIPC } from 'apache-arrow'
import { sql } from 'parquet-fetch'
import { mosaicConnector } from 'parquet-fetch/mosaic'
import { expect, test } from 'vitest'
import { failure, numbered, serve } from '../engine/support.js'

const js = (result) => result.toArray({ values: 'js' })

test('a table is a source, a dataset, an Arrow table or objects', async () => {
  const { client, urls } = await serve({ 'a.parquet': numbered(0, 10) })
  const tables = {
    source: urls[0],
    dataset: await client.open(urls[0]),
    arrow: tableFromArrays({ id: Int32Array.of(1, 2, 3) }),
    objects: [
      { id: 2, label: 'two' },
      { id: 99, label: null },
    ],
  }
  const text = 'SELECT id, label FROM source JOIN dataset USING (id) JOIN arrow USING (id) JOIN objects USING (id)'
  expect(await js(client.sql(text, { tables }))).toEqual([{ id: 2, label: 'two' }])
})

test('FROM reads addresses, with the options of their readers', async () => {
  const files = {
    'a.parquet': numbered(0, 3),
    'b.txt': Buffer.from('1;x\n2;y\n'),
    'c.ndjson': Buffer.from('{"id":2,"ok":true}\n'),
    'd.json': Buffer.from('[\n  {"id": 2,\n   "n": 7}\n]'),
  }
  const { client, urls } = await serve(files)
  const text = `SELECT id, letter, ok, n FROM '${urls[0]}' JOIN read_csv($1, header = false, delim = ';') t (id, letter) USING (id)
    JOIN read_json($2) USING (id) JOIN read_json($3, auto_detect = true, format = 'auto') USING (id)`
  expect(await js(client.sql(text, { params: urls.slice(1) }))).toEqual([{ id: 2, letter: 'y', ok: true, n: 7 }])
})

test('a table stays on the version that it was made from, and an aggregate is held', async () => {
  const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 50_000) }, { cache: false })
  const connection = client.connect()
  await connection.exec(`CREATE TABLE t AS FROM '${urls[0]}'; CREATE VIEW v AS FROM '${urls[0]}';
    CREATE SCHEMA s; CREATE TABLE s.sums AS SELECT id % 2 AS odd, count(*) AS n FROM t GROUP BY 1`)
  store.put('a.parquet', numbered(0, 7))
  store.clearLog()
  expect(await js(connection.sql('SELECT sum(n) AS n FROM s.sums'))).toEqual([{ n: 50_000 }])
  expect(store.log).toEqual([])
  expect(await js(connection.sql('SELECT count(*) AS n FROM v'))).toEqual([{ n: 7 }])
  expect(await failure(js(connection.sql('SELECT sum(a) FROM t')))).toMatchObject({ code: 'FILE_CHANGED' })
})

test('tables are made, replaced and dropped, each in its own connection', async () => {
  const { client } = await serve({})
  const [connection, other] = [client.connect(), client.connect()]
  const refusal = async (text) => (await failure(connection.exec(text)))?.message
  await connection.exec(
    'CREATE TABLE t AS SELECT 1 AS a; CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS a; CREATE VIEW v AS FROM t',
  )
  expect(await refusal('CREATE TABLE t AS SELECT 2')).toContain('exists')
  expect(await js(connection.sql('FROM v'))).toEqual([{ a: 1 }])
  connection.exec('CREATE OR REPLACE TABLE t AS SELECT a + 2 AS a FROM t')
  expect(await js(connection.sql('FROM v'))).toEqual([{ a: 3 }])
  expect(await failure(js(other.sql('FROM t')))).toMatchObject({ code: 'INVALID_QUERY' })
  expect(await refusal('DROP TABLE t; DROP TABLE IF EXISTS t; FROM v')).toContain('no table "t"')
  await connection.close()
  expect(await refusal('SELECT 1')).toContain('closed')
})

test("Mosaic's connector gives Arrow bytes, and keeps an error's code", async () => {
  const connector = mosaicConnector({ tables: { t: [{ a: 1 }] } })
  expect(tableFromIPC(await connector.query({ type: 'arrow', sql: 'DESC t' })).get(0).column_name).toBe('a')
  expect(await failure(connector.query({ sql: "FROM 'x.csv'" }))).toMatchObject({ code: 'ACCESS_DENIED' })
  await connector.close()
})

test('the manual lists exactly the functions that there are', async () => {
  const page = readFileSync(new URL('../../docs/sql.md', import.meta.url), 'utf8')
  const rows = page.split('## Functions')[1].split('\n## ')[0].match(/^\|.*/gm).join()
  const listed = Array.from(rows.matchAll(/`([\w ]+)`/g), ([, names]) => names.split(' ')).flat()
  const known = (await js(sql('FROM duckdb_functions()'))).map((row) => row.function_name)
  // The page says once that `array_` may stand for `list_`.
  const isImplied = (name) => name.startsWith('array_') && known.includes(name.replace('array_', 'list_'))
  expect(listed.sort()).toEqual(known.filter((name) => !isImplied(name)))
  expect(await js(sql("FROM duckdb_keywords() WHERE keyword_name = 'select'"))).toHaveLength(1)
})

test('a statement whose responses stall does not hold up the next', async () => {
  let stalls = false
  const onRequest = ({ path }, normal) =>
    stalls && path === 'a.parquet' ? { ...normal(), stallAfter: 100 } : undefined
  const files = { 'a.parquet': numbered(0, 1_000_000, { pageRows: 100_000 }), 'b.parquet': numbered(0, 200_000) }
  const { client, urls } = await serve(files, { io: { maxRequestBytes: 1e7 } }, { onRequest })
  const connection = client.connect()
  await connection.exec(
    `CREATE TABLE a AS WITH unused AS (FROM '${urls[0]}.missing') FROM '${urls[0]}'; CREATE TABLE b AS FROM '${urls[1]}'`,
  )
  stalls = true
  const [controller, asked] = [new AbortController(), []]
  const stalled = js(
    connection.sql('SELECT sum(a) FROM a', { signal: controller.signal, onRequest: (event) => asked.push(event) }),
  )
  await expect.poll(() => asked.length).toBeGreaterThan(0)
  expect(await js(connection.sql('SELECT sum(id) AS s FROM b'))).toEqual([{ s: 19_999_900_000 }])
  controller.abort()
  await expect(stalled).rejects.toThrow()
})

test('statements that run at once fetch their data in the order in which they came', async () => {
  const files = { 'a.parquet': numbered(0, 40_000), 'b.parquet': numbered(0, 40_000) }
  const { client, urls } = await serve(files, { io: { concurrency: 2, maxRequestBytes: 20_000 } })
  const connection = client.connect()
  await connection.exec(`CREATE TABLE a AS FROM '${urls[0]}'; CREATE TABLE b AS FROM '${urls[1]}'`)
  const paths = []
  const onRequest = ({ url, purpose, state }) => purpose === 'data' && state === 'started' && paths.push(url)
  await Promise.all(['a', 'b'].map((table) => js(connection.sql(`SELECT sum(id) FROM ${table}`, { onRequest }))))
  expect(paths.length).toBeGreaterThan(8)
  expect(paths).toEqual(paths.toSorted())
})
