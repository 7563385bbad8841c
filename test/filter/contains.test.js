import { parseWhere, scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { expect, test } from 'vitest'
import { query, writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { readBytes } from '../stores/bytes.js'

const SELECT = `SELECT i::INTEGER AS id,
  CASE WHEN i % 11 > 0 THEN [CASE WHEN j % 3 > 0 THEN 't' || (i + j) % 9 END FOR j IN range(i % 5)] END AS tags,
  { near: [i, i + 1] } AS box, [[1]] AS grid, 'a' AS word FROM range(6144) t(i)`
const file = new Blob([await writtenByDuckDb(SELECT, ', ROW_GROUP_SIZE 2048')])
const idsWhere = async (source, where, options) =>
  (await scan(source, { columns: ['id'], where, ...options }).toArray()).map((row) => row.id)

test.each([
  ["tags CONTAINS 't4'", "list_contains(tags, 't4')"],
  ["tags NOT CONTAINS 't4'", "NOT list_contains(tags, 't4')"],
  ["tags NOT CONTAINS 'z'", 'tags IS NOT NULL'],
  [
    "box.near CONTAINS 2048 OR (tags CONTAINS 't1' AND tags CONTAINS 't2')",
    "list_contains(box.near, 2048) OR list_has_all(tags, ['t1', 't2'])",
  ],
])('%s', async (text, sql) => {
  const expected = (await query(`SELECT id FROM (${SELECT}) WHERE ${sql} ORDER BY id`)).map((row) => row.id)
  expect((await idsWhere(file, parseWhere(text))).join()).toBe(expected.join())
})

test('a list of fixed size', async () => {
  const types = { 'box.near': 'list<int32, 2>' }
  expect(await idsWhere(file, { 'box.near': { $contains: 7 } }, { types })).toEqual([6, 7])
})

test.each([
  [{ word: { $contains: 'a' } }, /\$like/],
  [{ grid: { $contains: 1 } }, /list of plain values/],
  [{ tags: { $contains: 1 } }, /"tags\[\]" is string/],
  [{ tags: 'a' }, /\$contains/],
])('%j is INVALID_QUERY', async (where, message) => {
  await expect(idsWhere(file, where)).rejects.toMatchObject({
    code: 'INVALID_QUERY',
    message: expect.stringMatching(message),
  })
})

test.each([
  ['statistics', { 'box.near': { $contains: 3000 } }, [2999, 3000], ['statistics', undefined, 'statistics']],
  ['a bloom filter', { tags: { $contains: 't45' } }, [], new Array(3).fill('bloom-filter')],
])("row groups are skipped by the items' %s", async (_, where, ids, reasons) => {
  expect(await idsWhere(file, where)).toEqual(ids)
  const [{ rowGroups }] = (await scan(file, { where }).explain()).files
  expect(rowGroups.map((group) => group.skipped)).toEqual(reasons)
})

test("pages are skipped by the items' index, and row groups by their dictionary", async () => {
  const rows = Array.from({ length: 60_000 }, (_, id) => ({ id, near: [id, id + 0.5], tags: ['a', 'z'] }))
  const store = await openStore('memory://contains/')
  await write(store, 'f.parquet', rows)
  const paged = new Blob([await readBytes(store, 'f.parquet')])
  const where = { near: { $contains: 45_000.5 } }
  expect(await idsWhere(paged, where)).toEqual([45_000])
  expect(JSON.stringify(await scan(paged, { where }).explain())).toContain('page-index')
  const absent = scan(paged, { where: { tags: { $contains: 'm' } } })
  expect([await absent.toArray(), (await absent.explain()).files[0].rowGroups[0].skipped]).toEqual([[], 'dictionary'])
})
