import { scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { beforeEach, expect, test } from 'vitest'
import { fromArrowSchema } from '../../src/arrow/from-arrow.ts'
import { typeName } from '../../src/arrow/type-names.ts'
import { readBytes } from '../stores/bytes.js'

let store
let stores = 0
beforeEach(async () => {
  store = await openStore(`memory://objects-${stores++}/`)
})

async function written(objects, options) {
  const result = await write(store, 'f.parquet', objects, options)
  const rows = scan(new Blob([await readBytes(store, 'f.parquet')]))
  const { fields } = fromArrowSchema(await rows.schema())
  const types = Object.fromEntries(fields.map(({ name, type }) => [name, typeName(type)]))
  return { result, types, rows: await rows.toArray() }
}

test('types are inferred so that every value comes back', async () => {
  const plain = {
    n: 1,
    long: -(2n ** 63n),
    huge: 2n ** 64n - 1n,
    wide: 2n ** 70n,
    ok: true,
    text: 'é😀',
    bytes: Uint8Array.of(1),
  }
  const nested = { tags: ['a', null], place: { zip: '01' }, nothing: null }
  const others = { at: new Date(1), vector: Float32Array.of(0.5), counts: new Map([['a', 1]]) }
  const { result, types, rows } = await written([
    { ...plain, ...nested, ...others },
    { n: 0.1, long: 5, place: { city: 'Oslo' }, tags: [] },
  ])
  expect(types).toEqual({
    n: 'float64',
    long: 'int64',
    huge: 'uint64',
    wide: 'decimal(38,0)',
    ok: 'bool',
    text: 'string',
    bytes: 'binary',
    tags: 'list<string>',
    place: 'struct<zip: string, city: string>',
    nothing: 'null',
    at: 'timestamp(ms, UTC)',
    vector: 'list<float32>',
    counts: 'map<string, float64>',
  })
  expect(result.rows).toBe(2)
  const changed = { wide: `${2n ** 70n}`, place: { zip: '01', city: null }, at: '1970-01-01T00:00:00.001Z' }
  expect(rows[0]).toEqual({ ...plain, ...nested, ...changed, vector: [0.5], counts: [['a', 1]] })
  expect(rows[1]).toMatchObject({
    n: 0.1,
    long: 5n,
    ok: null,
    place: { zip: null, city: 'Oslo' },
    tags: [],
    counts: null,
  })
})

test('with `types`, the rows of a scan are written back as they were', async () => {
  const types = {
    id: 'int32',
    price: 'decimal(10,2)',
    day: 'date',
    at: 'timestamp(ns)',
    pair: 'list<float32, 2>',
    counts: 'map<string, int64>',
    absent: 'string',
  }
  const row = {
    id: 1,
    price: '19.90',
    day: '2024-02-29',
    at: '2024-01-01T00:00:00.000000001',
    pair: [1, 2],
    counts: [['a', 1n]],
  }
  const nulls = Object.fromEntries(Object.keys(types).map((name) => [name, null]))
  expect(await written([row, {}], { types })).toMatchObject({ types, rows: [{ ...nulls, ...row }, nulls] })
})

test('the numbers among bigints count towards their type', async () => {
  const { types, rows } = await written([
    { signed: -1, large: 1n },
    { signed: 2n ** 63n, large: 2 ** 63 },
  ])
  expect(types).toEqual({ signed: 'decimal(38,0)', large: 'uint64' })
  expect(rows).toEqual([
    { signed: '-1', large: 1n },
    { signed: '9223372036854775808', large: 2n ** 63n },
  ])
})

test('`types` reaches into a struct, as it does in a scan', async () => {
  const options = { types: { 'item.price': 'decimal(5,2)', 'item.added': 'int8' } }
  const { types, rows } = await written([{ item: { price: '19.9', name: 'a' } }], options)
  expect(types).toEqual({ item: 'struct<price: decimal(5,2), name: string, added: int8>' })
  expect(rows).toEqual([{ item: { price: '19.90', name: 'a', added: null } }])
  // Only the named field is cast.
  await expect(written([{ item: { name: 'a' } }, { item: { name: 1 } }], options)).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
  })
})

test('no objects need `types`', async () => {
  await expect(write(store, 'g.parquet', [])).rejects.toMatchObject({ code: 'INVALID_QUERY' })
  expect(await written([], { types: { id: 'int8' } })).toMatchObject({ types: { id: 'int8' }, rows: [] })
})

test('a source may use one object again and again', async () => {
  async function* objects() {
    const object = { box: { ids: [0] } }
    for (let id = 0; id < 10_500; id++) {
      object.box.ids[0] = id
      yield object
    }
  }
  const { rows } = await written(objects())
  expect([rows.length, rows.every((row, id) => row.box.ids[0] === id)]).toEqual([10_500, true])
})

const cyclic = {}
cyclic.a = cyclic
test.each([
  [1, '1', /row 10001 .* column "a": "1" does not fit float64.*first 10000 rows/],
  [1n, 1.5, /row 10001 .* column "a": the number 1.5 does not fit int64/],
  [1, 2n ** 53n + 1n, /does not fit float64/],
  ['x', 1, /does not fit string/],
  ['x', '\ud83d', /does not fit string/],
  [null, true, /does not fit null/],
  [new Date(0), new Date(Number.NaN), /an invalid Date/],
  [[{ b: 1 }], [{ b: 1 }, { b: () => 1 }], /row 10001 .* column "a.b": a function/],
  [{ b: 1 }, { c: 1 }, /column "a.c": the schema has no such field/],
  [[1], new Set(), /does not fit list<float64>/],
])('after %o, %o is a mismatch that leaves no file', async (usual, odd, message) => {
  let closed = false
  function* objects() {
    try {
      for (let row = 0; row < 30_000; row++) yield { a: row === 10_001 ? odd : usual }
    } finally {
      closed = true
    }
  }
  await expect(write(store, 'f.csv', objects())).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringMatching(message),
  })
  expect([closed, await store.exists('f.csv')]).toEqual([true, false])
})

test.each([
  ['an object that holds itself', [cyclic], {}, 'LIMIT_EXCEEDED'],
  ['a row that is no object', [{ a: 1 }, null], {}, 'INVALID_QUERY'],
  ['a value outside its given type', [{ a: 300 }], { types: { a: 'int8' } }, 'SCHEMA_MISMATCH'],
  ['`types` for a scan', scan(new Blob([])), { types: { a: 'int8' } }, 'INVALID_QUERY'],
])('%s is refused', async (_, data, options, code) => {
  await expect(write(store, 'f.parquet', data, options)).rejects.toMatchObject({ code })
})

test('getters are columns, and `toJSON` says what an object stands for', async () => {
  class Person {
    #name = 'Ada'
    get name() {
      return this.#name
    }
  }
  class Customer extends Person {
    id = 1
    site = new URL('https://example.org/')
    account = { password: 'secret', toJSON: () => ({ user: 'ada' }) }
    get twice() {
      return this.id * 2
    }
    greet() {}
  }
  const row = { id: 1, site: 'https://example.org/', account: { user: 'ada' }, name: 'Ada', twice: 2 }
  expect((await written([new Customer(), { hidden: 1, toJSON: () => row }])).rows).toEqual([row, row])
})

test('the rows of an Arrow table keep their types, in any order', async () => {
  const types = { id: 'int32', price: 'decimal(10,2)', at: 'timestamp(ns)', tags: 'list<string>' }
  const rows = [0, 1, 2, 3, 4].map((id) => ({
    id,
    price: `${id}.90`,
    at: `2024-01-01T00:00:00.00000000${id}`,
    tags: [`${id}`],
  }))
  await write(store, 'source.parquet', rows, { types })
  const table = await scan(new Blob([await readBytes(store, 'source.parquet')]), { batchRows: 3 }).toTable()
  const order = [4, 1, 3, 2, 1]
  expect(await written(order.map((id) => table.get(id)))).toMatchObject({ types, rows: order.map((id) => rows[id]) })
  await expect(write(store, 'g.parquet', [{ ...table.get(0) }])).rejects.toThrow(/Arrow decimal/)
  await expect(write(store, 'g.parquet', [table.get(0), rows[0]])).rejects.toThrow(/not both/)
  await expect(write(store, 'g.parquet', [table, table])).rejects.toThrow(/pass their batches/)
})

test('`json` and `uuid` name annotated columns, for objects and for a scan', async () => {
  const id = '123e4567-e89b-12d3-a456-426614174000'
  const types = { id: 'uuid', ids: 'list<uuid>', doc: 'json' }
  const objects = [{ id, ids: [id], doc: { n: 2n ** 60n, at: new Date(0) } }, { doc: '[1]' }, { doc: 5 }]
  const { rows } = await written(objects, { types })
  expect(rows[0]).toEqual({ id, ids: [id], doc: '{"n":1152921504606846976,"at":"1970-01-01T00:00:00.000Z"}' })
  const decoded = await scan(new Blob([await readBytes(store, 'f.parquet')]), { offset: 1 }).toArray({ decode: true })
  expect(decoded.map(({ doc }) => doc)).toEqual([[1], 5])
  for (const misfit of [{ id: 'sixteen letters!' }, { doc: 'text' }, { doc: [Number.NaN] }]) {
    await expect(write(store, 'g.parquet', [misfit], { types })).rejects.toThrow(/does not fit (uuid|json)/)
  }

  const readCsv = (doc) => scan(new File([`id,doc\n${id},${doc}\n`], 'a.csv'), { types: { id: 'uuid', doc: 'json' } })
  await write(store, 'h.parquet', readCsv('[1]'))
  expect(await scan(new Blob([await readBytes(store, 'h.parquet')])).toArray({ decode: true })).toEqual([
    { id, doc: [1] },
  ])
  await expect(readCsv('[1').toArray()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
})
