import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Field, Int32, Int64, makeData, Struct, Vector, vectorFromArray } from 'apache-arrow'
import { open, parseWhere, scan } from 'parquet-fetch'
import { describe, expect, onTestFinished, test } from 'vitest'
import { failure, idsOf, ints, numbered, parquetOf, serve, strings } from './support.js'

function folderOf(files) {
  const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), bytes)
  }
  return `${pathToFileURL(folder)}/`
}

function structOf(name, values) {
  const type = new Struct([new Field(name, new Int32(), true)])
  return new Vector([makeData({ type, length: values.length, children: ints(values).data })])
}

describe('a name in another case', () => {
  const files = {
    'a.parquet': parquetOf({ id: ints([1]), box: structOf('size', [10]) }),
    'b.parquet': parquetOf({ ID: ints([2]), box: structOf('Size', [20]) }),
  }

  test.each([
    [{}, /"ID" is spelt "id"/],
    [{ columns: ['id'] }, /"ID" is spelt "id"/],
    [{ columns: ['id'], unionByName: true }, /"ID" is spelt "id"/],
    [{ columns: ['box'] }, /"Size" is spelt "size"/],
    [{ columns: ['box.size'] }, /"box.Size" is spelt "box.size"/],
    [{ columns: ['box'], where: { id: 2 } }, /is spelt/],
  ])('is a mismatch that names both spellings, with %j', async (options, message) => {
    const error = await failure(scan(folderOf(files), options).toArray())
    expect([error.code, error.message]).toEqual(['SCHEMA_MISMATCH', expect.stringMatching(message)])
  })

  test.each([false, true])('matches with ignoreCase (unionByName: %s)', async (unionByName) => {
    expect(await scan(folderOf(files), { ignoreCase: true, unionByName }).toArray()).toEqual([
      { id: 1, box: { size: 10 } },
      { id: 2, box: { size: 20 } },
    ])
  })

  test.each([
    [false, /"ID" is spelt "id"/],
    [true, /string.*int32/],
  ])('with another type too, is blamed on what is left to settle (ignoreCase: %s)', async (ignoreCase, message) => {
    const source = folderOf({ ...files, 'b.parquet': parquetOf({ ID: strings(['x']) }) })
    const error = await failure(scan(source, { unionByName: true, ignoreCase }).toArray())
    expect([error.code, error.message]).toEqual(['SCHEMA_MISMATCH', expect.stringMatching(message)])
  })

  test('is another column in a file that has both', async () => {
    const both = parquetOf({ id: ints([1]), ID: ints([2]) })
    const rows = await scan(folderOf({ 'a.parquet': both, 'b.parquet': both }), { ignoreCase: true }).toArray()
    expect(rows).toEqual(Array(2).fill({ id: 1, ID: 2 }))
  })
})

describe('empty files in a listing', () => {
  const noRows = parquetOf({ id: strings([]) })

  test('one of no bytes is skipped, and one of no rows neither sets nor contradicts a type', async () => {
    const [b, d] = [parquetOf({ id: ints([1]) }), parquetOf({ id: ints([2]) })]
    const source = folderOf({
      '0.parquet': '',
      'a.parquet': noRows,
      'b.parquet': b,
      'c.parquet': noRows,
      'd.parquet': d,
    })
    for (const rows of [scan(source), scan(source, { unionByName: true }), (await open(source)).scan()]) {
      expect([await idsOf(rows), await rows.count()]).toEqual([[1, 2], 2])
    }
    expect((await scan(source).explain()).files[0].skipped).toBe('empty')
  })

  test.each([false, true])('a first file without rows keeps its columns and their order (union: %s)', async (union) => {
    const source = folderOf({
      'a.parquet': parquetOf({ note: strings([]), id: vectorFromArray([], new Int64()) }),
      'b.parquet': parquetOf({ id: ints([1]) }),
      'c.parquet': parquetOf({ id: ints([2]), note: strings(['x']) }),
    })
    const rows = scan(source, { unionByName: union })
    expect((await rows.schema()).fields.map(String)).toEqual(['note: Utf8', 'id: Int32'])
    expect(await rows.toArray()).toEqual([
      { note: null, id: 1 },
      { note: 'x', id: 2 },
    ])
  })

  test('a header alone keeps its columns, and an empty text file its folder value', async () => {
    const source = folderOf({ 'hour=09/a.csv': '', 'hour=10/a.csv': 'note,id\n', 'hour=11/a.csv': 'id\n1\n' })
    expect(await scan(source).toArray()).toEqual([{ note: null, id: 1n, hour: '11' }])
  })

  test('files without rows still give a schema, and a named file of no bytes is an error', async () => {
    const source = folderOf({ '0.parquet': '', 'a.parquet': noRows })
    expect((await scan(source).schema()).fields.map(String)).toEqual(['id: Utf8'])
    expect((await failure(scan(`${source}0.parquet`).count())).code).toBe('INVALID_FILE')
  })
})

test.each([true, false])('a filter may name a partition column that the result lacks, prune: %s', async (prune) => {
  const { client, urls } = await serve({ 'day=1/a.parquet': numbered(0, 3), 'day=2/a.parquet': numbered(3, 2) })
  const options = { where: { day: 2 }, prune }
  expect(await idsOf(client.scan(urls, { ...options, columns: ['id'] }))).toEqual([3, 4])
  expect(await client.scan(urls, options).count()).toBe(2)
  const either = { prune, where: { $or: [{ day: 2 }, { id: 1 }] }, select: { total: { $sum: 'id' } } }
  expect(await client.aggregate(urls, either).toArray()).toEqual([{ total: 8n }])
})

describe('a literal and folder text compare by value', () => {
  const files = {
    'month=03/day=2024-01-02/a.parquet': parquetOf({ id: ints([1]) }),
    'month=10/day=2024-01-10/a.parquet': parquetOf({ id: ints([2]) }),
  }

  test.each([
    [{ month: 3 }, [1]],
    [{ month: '03' }, [1]],
    [{ month: { $gt: 9 } }, [2]],
    [{ month: { $nin: [3, 4] } }, [2]],
    [{ day: new Date('2024-01-10') }, [2]],
    [parseWhere("day < DATE '2024-01-03'"), [1]],
    [parseWhere("day >= TIMESTAMP '2024-01-02 00:00:01'"), [2]],
  ])('%j', async (where, ids) => {
    const source = folderOf(files)
    expect([await idsOf(scan(source, { where })), await idsOf(scan(source, { where, prune: false }))]).toEqual([
      ids,
      ids,
    ])
  })

  test('the columns stay text', async () => {
    expect(await scan(folderOf(files), { limit: 1 }).toArray()).toEqual([{ id: 1, month: '03', day: '2024-01-02' }])
  })
})

test('a source that names its version by a weak ETag uses the cached footer', async () => {
  const file = numbered(0, 10)
  const { client, urls } = await serve({ 'a.parquet': file })
  const { headers } = await fetch(urls[0], { method: 'HEAD' })
  const source = { url: urls[0], size: file.length, etag: `W/${headers.get('etag')}` }
  await client.scan(source).count()
  const again = client.scan(source)
  expect(await again.count()).toBe(10)
  expect(again.metrics().footerCacheHits).toBe(1)
})
