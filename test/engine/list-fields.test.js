import { createClient, scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { query, writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { dataMeter, failure, serve } from './support.js'

const CHATS = `SELECT i::INT AS id,
  CASE WHEN i % 13 > 0 THEN [CASE WHEN (i + j) % 11 > 0 THEN {
    role: CASE WHEN i % 1000 = 7 AND j = 1 THEN 'tool' ELSE ['user', 'assistant'][j % 2 + 1] END,
    content: md5((i * 9 + j)::VARCHAR) || md5((i * 7 - j)::VARCHAR),
    meta: CASE WHEN j > 0 THEN { calls: [{ name: 'f' || k, n: k::INT } FOR k IN range(j)] } END
  } END FOR j IN range(i % 4)] END AS messages FROM range(6000) t(i)`
const chats = await writtenByDuckDb(CHATS, ', ROW_GROUP_SIZE 2048')
const blob = new Blob([chats])
const fromSql = async (select) => new Blob([await writtenByDuckDb(select)])

test("a dotted name gives a list of that field, as DuckDB's list_transform does", async () => {
  const expected = await query(`SELECT [m.role FOR m IN messages] AS "messages.role",
    [m.meta FOR m IN messages] AS "messages.meta",
    [[c.n FOR c IN m.meta.calls] FOR m IN messages] AS "messages.meta.calls.n" FROM (${CHATS}) LIMIT 300 OFFSET 1900`)
  const columns = Object.keys(expected[0])
  expect(await scan(blob, { columns, offset: 1900, limit: 300 }).toArray()).toEqual(expected)
})

test('a filter by such a name reads only its leaf', async () => {
  const { client, urls } = await serve({ 'a.parquet': chats }, { cache: false })
  const { rowGroups } = await (await client.open(urls[0])).metadata(0)
  const chunks = rowGroups.flatMap((group) => group.chunks).filter(({ column }) => column.endsWith('.role'))
  const meter = dataMeter()
  const where = { 'messages.role': { $contains: 'tool' } }
  const [{ n }] = await query(`SELECT count(*)::INT AS n FROM (${CHATS}) WHERE 'tool' IN [m.role FOR m IN messages]`)
  expect(n).toBeGreaterThan(3)
  expect(await client.scan(urls[0], { where, onRequest: meter.onRequest }).count()).toBe(n)
  expect(meter.bytes).toBe(chunks.reduce((sum, { length }) => sum + length, 0))
  expect(meter.bytes).toBeLessThan(chats.length / 20)
  const absent = await client.scan(urls[0], { where: { 'messages.role': { $contains: 'zebra' } } }).explain()
  expect(absent.bytes).toBe(0)
})

test('files may lack the field, order it otherwise, or hold it in a narrower type or another case', async () => {
  const files = await Promise.all(
    ['[{ a: 1, b: 2::BIGINT }]', '[{ b: 3::INT, c: 0 }]', '[{ a: 1 }, NULL]', '[{ a: 1, B: 4 }]'].map((list) =>
      fromSql(`SELECT ${list} AS l`),
    ),
  )
  files.push(await fromSql('SELECT 1 AS other'))
  const rows = await scan(files, { columns: ['l.b'], ignoreCase: true }).toArray()
  expect(rows.map((row) => row['l.b'])).toEqual([[2n], [3n], [null, null], [4n], null])
})

test('the list may be cast, but not the field alone', async () => {
  const file = await fromSql('SELECT [{ a: 1, b: 2 }] AS l')
  const types = { l: 'list<struct<a: int32, b: string>>' }
  expect(await scan(file, { columns: ['l.b'], types }).toArray()).toEqual([{ 'l.b': ['2'] }])
  expect((await failure(scan(file, { types: { 'l.b': 'string' } }).toArray())).message).toContain('whole list')
})

test('a misspelt field is named', async () => {
  const error = await failure(
    createClient()
      .scan(blob, { columns: ['messages.rolle'] })
      .toArray(),
  )
  expect(error.message).toContain('Did you mean "messages.role"')
})
