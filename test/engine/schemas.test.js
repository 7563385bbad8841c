import { Field, Float64, Int8, Int32, Int64, List, Struct, Utf8, vectorFromArray } from 'apache-arrow'
import { open, scan } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'
import { describe, expect, test } from 'vitest'
import { failure, ints, parquetOf, range, serve, strings } from './support.js'

const named = (name, columns) => new File([parquetOf(columns)], name)
const longs = (values) => vectorFromArray(values, new Int64())
const structs = (values, types) =>
  vectorFromArray(values, new Struct(Object.entries(types).map(([name, type]) => new Field(name, type, true))))

const old = named('old.parquet', { id: ints([1]), name: strings(['a']) })
const wider = named('wider.parquet', { name: strings(['b']), id: longs([2n ** 40n]) })
const extra = named('extra.parquet', { id: ints([3]), more: ints([9]) })

describe('the first file sets the schema', () => {
  test('later files match by name, are widened, and read nulls for what they lack', async () => {
    const narrow = named('narrow.parquet', { id: vectorFromArray([-5], new Int8()) })
    expect(await scan([wider, old, narrow], { where: { id: { $lt: 2n ** 41n } } }).toArray()).toEqual([
      { name: 'b', id: 2n ** 40n },
      { name: 'a', id: 1n },
      { name: null, id: -5n },
    ])
    expect(await scan([wider, old, narrow], { where: { name: null } }).count()).toBe(1)
  })

  test.each([wider, extra])('$name is a mismatch that names both files and the remedy', async (later) => {
    const { code, message } = await failure(scan([old, later]).toTable())
    expect(code).toBe('SCHEMA_MISMATCH')
    for (const words of ['old.parquet', later.name, 'unionByName']) expect(message).toContain(words)
  })

  test('only among the columns asked for', async () => {
    const rows = await scan([old, wider, extra], { columns: ['name'] }).toArray()
    expect(rows).toEqual([{ name: 'a' }, { name: 'b' }, { name: null }])
  })
})

describe('unionByName', () => {
  test('takes the lossless union, in structs too', async () => {
    const first = named('1.parquet', { s: structs([{ x: 1 }], { x: new Int32() }) })
    const second = named('2.parquet', {
      n: ints([7]),
      s: structs([{ y: 'b', x: 2n }], { y: new Utf8(), x: new Int64() }),
    })
    expect(await scan([first, second], { unionByName: true }).toArray()).toEqual([
      { s: { x: 1n, y: null }, n: null },
      { s: { x: 2n, y: 'b' }, n: 7 },
    ])
    const dataset = await open([first, second], { unionByName: true })
    expect(await dataset.scan({ columns: ['s.y'], where: { 's.x': { $gt: 0 } } }).toArray()).toEqual([
      { 's.y': null },
      { 's.y': 'b' },
    ])
  })

  test('refuses what no type holds, unless `types` settles it', async () => {
    const files = [wider, named('float.parquet', { id: vectorFromArray([0.5], new Float64()) })]
    expect(await failure(scan(files, { unionByName: true }).toTable())).toMatchObject({ code: 'SCHEMA_MISMATCH' })
    expect(await scan(files, { unionByName: true, columns: ['name'] }).count()).toBe(2)
    const rows = await scan(files, { unionByName: true, columns: ['id'], types: { id: 'string' } }).toArray()
    expect(rows).toEqual([{ id: '1099511627776' }, { id: '0.5' }])
  })
})

describe('types', () => {
  test('override a column, or add one', async () => {
    const rows = await scan([old, extra], { types: { id: 'int64', more: 'int32', none: 'string' } }).toArray()
    expect(rows).toEqual([
      { id: 1n, name: 'a', more: null, none: null },
      { id: 3n, name: null, more: 9, none: null },
    ])
  })

  test('add a struct field that only a later file has, or settle one in a union', async () => {
    const first = named('1.parquet', { s: structs([{ x: 1 }], { x: new Int32() }) })
    const second = named('2.parquet', { s: structs([{ x: 'a', y: 2 }], { x: new Utf8(), y: new Int32() }) })
    const rows = [{ s: { x: '1', y: null } }, { s: { x: 'a', y: 2 } }]
    expect(await scan([first, second], { types: { 's.x': 'string', 's.y': 'int32' } }).toArray()).toEqual(rows)
    expect(await scan([first, second], { types: { 's.x': 'string' }, unionByName: true }).toArray()).toEqual(rows)
  })

  test('a misfit names file, column and row', async () => {
    const error = await failure(
      scan(named('big.parquet', { n: ints([1, 2, 300]) }), { types: { n: 'int8' }, offset: 1 }).toTable(),
    )
    expect(error).toMatchObject({
      code: 'SCHEMA_MISMATCH',
      message: expect.stringMatching(/big\.parquet.*300.*"n", row 2/),
    })
  })

  test('statistics of a cast column are not trusted', async () => {
    const file = named('n.parquet', { n: ints([9, 10]) })
    expect(await scan(file, { types: { n: 'string' }, where: { n: { $lt: '5' } } }).toArray()).toEqual([{ n: '10' }])
  })
})

test("a dotted name reaches into structs, but not past an exact name or to a list's item", async () => {
  const file = named('s.parquet', {
    s: structs([{ x: 1, y: 2 }, null], { x: new Int32(), y: new Int32() }),
    's.y': ints([8, 9]),
    list: vectorFromArray([[1], []], new List(new Field('item', new Int32(), true))),
  })
  expect(await scan(file, { columns: ['s.x', 's.y', 's'] }).toArray()).toEqual([
    { 's.x': 1, 's.y': 8, s: { x: 1, y: 2 } },
    { 's.x': null, 's.y': 9, s: null },
  ])
  expect(await scan(file, { columns: ['s.y'], where: { s: null } }).toArray()).toEqual([{ 's.y': 9 }])
  expect(await failure(scan(file, { columns: ['list.item'] }).toTable())).toMatchObject({ code: 'INVALID_QUERY' })
})

describe('partitions', () => {
  async function folder(name, files) {
    const store = await openStore(`memory://${name}/`)
    for (const [path, bytes] of Object.entries(files)) {
      const writer = await store.createAtomic(path)
      await writer.write(bytes)
      await writer.commit()
    }
    return `memory://${name}/`
  }
  const row = (id) => parquetOf({ id: ints([id]) })

  test('folders below the fixed prefix become typed columns', async () => {
    const root = await folder('typed', {
      'env=prod/year=2023/zip=007/a.parquet': row(1),
      'env=prod/year=2024/zip=a%2Fb/a.parquet': row(2),
      'env=prod/year=__HIVE_DEFAULT_PARTITION__/zip=1/a.parquet': row(3),
    })
    expect(await scan(`${root}env=prod/`).toArray()).toEqual([
      { id: 1, year: 2023n, zip: '007' },
      { id: 2, year: 2024n, zip: 'a/b' },
      { id: 3, year: null, zip: '1' },
    ])
  })

  test('a file that its folder rules out gets no request', async () => {
    const { client, store, urls } = await serve(
      Object.fromEntries(range(1, 5).map((n) => [`day=${n}/a.parquet`, row(n)])),
    )
    const where = { id: { $gt: 0 }, $or: [{ day: 2 }, { day: 4, id: 0 }], $not: { day: 1 } }
    expect(await client.scan(urls, { where }).toArray()).toEqual([{ id: 2, day: 2n }])
    expect(store.log.map(({ path }) => path).sort()).toEqual(['day=2/a.parquet', 'day=4/a.parquet'])
    const plan = await client.scan(urls, { where }).explain()
    expect(plan.files.map(({ skipped }) => skipped)).toEqual(['partition', undefined, 'partition', 'statistics'])
    expect(await client.scan(urls, { where: { $not: { day: 1, id: 2 } } }).count()).toBe(4)
  })

  test("a column in the file wins over a folder's", async () => {
    const root = await folder('shadow', { 'id=1/a.parquet': row(10), 'id=2/a.parquet': row(20) })
    expect(await scan(root, { where: { id: 20 } }).toArray()).toEqual([{ id: 20 }])
  })

  test("in a dataset, so does a later file's", async () => {
    const later = parquetOf({ id: ints([2]), n: ints([1]) })
    const dataset = await open(await folder('later', { 'n=1/a.parquet': row(1), 'n=2/a.parquet': later }))
    expect(await dataset.scan({ columns: ['id'], where: { n: 1 } }).toArray()).toEqual([{ id: 1 }, { id: 2 }])
  })

  test('10,000 files', async () => {
    const bytes = row(1)
    const root = await folder('many', Object.fromEntries(range(0, 10_000).map((n) => [`n=${n}/a.parquet`, bytes])))
    expect(await scan(root).count()).toBe(10_000)
    expect(await scan(root, { where: { n: 9876 } }).toArray()).toEqual([{ id: 1, n: 9876n }])
  })
})
