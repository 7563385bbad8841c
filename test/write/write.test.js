import {
  Dictionary,
  Field,
  Int32,
  List,
  makeData,
  makeTable,
  makeVector,
  RecordBatch,
  Schema,
  Struct,
  Table,
  tableFromIPC,
  Utf8,
  vectorFromArray,
} from 'apache-arrow'
import { scan } from 'parquet-fetch'
import { openCheckpoints, openStore, write } from 'parquet-fetch/store'
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { MIB, noise, outcome, paths, put, readBytes, readText } from '../stores/bytes.js'
import { startS3 } from '../support/s3-server.js'

const table = makeTable({ n: Int32Array.of(1, 2, 3) })
const largeBatch = () =>
  new RecordBatch({ n: makeData({ type: new Int32(), data: new Int32Array(noise(6 * MIB).buffer) }) })

let root
let store
beforeEach(async ({ task }) => {
  root = `memory://${task.id}/`
  store = await openStore(root)
})

test('the format comes from the option, else the extension, else is Parquet', async () => {
  for (const path of ['a.csv', 'a.ndjson', 'a.arrow', 'a.bin']) await write(store, path, table)
  expect(await write(store, 'b.parquet', table, { format: 'ndjson' })).toEqual({ rows: 3, bytes: 24 })
  expect((await readText(store, 'a.csv')).trim().split(/\r?\n/)).toEqual(['n', '1', '2', '3'])
  expect(await readText(store, 'a.ndjson')).toBe('{"n":1}\n{"n":2}\n{"n":3}\n')
  expect(await readText(store, 'b.parquet')).toBe(await readText(store, 'a.ndjson'))
  expect([...tableFromIPC(await readBytes(store, 'a.arrow')).getChild('n')]).toEqual([1, 2, 3])
  expect(await scan(`${root}a.bin`).toArray()).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }])
  expect(await outcome(write(store, 'c', table, { format: 'xlsx' }))).toBe('INVALID_QUERY')
  expect(await store.exists('c')).toBe(false)
})

test('a scan is written, and an empty result keeps its schema', async () => {
  await write(store, 'in.parquet', table)
  expect(await write(store, 'some.parquet', scan(`${root}in.parquet`, { where: { n: { $gt: 1 } } }))).toMatchObject({
    rows: 2,
  })
  expect(await scan(`${root}some.parquet`).toArray()).toEqual([{ n: 2 }, { n: 3 }])
  for (const empty of [scan(`${root}in.parquet`, { where: { n: 9 } }), new Table(table.schema)]) {
    expect(await write(store, 'none.parquet', empty, { overwrite: true })).toMatchObject({ rows: 0 })
    expect((await scan(`${root}none.parquet`).schema()).names).toEqual(['n'])
  }
})

test.each(['parquet', 'arrow', 'ndjson', 'csv'])('a source that fails leaves the old %s file', async (format) => {
  const failure = new Error('source broke')
  async function* batches() {
    yield* table.batches
    throw failure
  }
  await put(store, 'f', 'old')
  await expect(write(store, 'f', batches(), { format, overwrite: true })).rejects.toThrow('source broke')
  expect(await outcome(write(store, 'f', table, { format }))).toBe('ALREADY_EXISTS')
  expect([await paths(store), await readText(store, 'f')]).toEqual([['f'], 'old'])
})

test.each([
  ['the source', undefined],
  ['the store', ({ operation }) => (operation === 'part' ? new Promise(() => {}) : undefined)],
])('a signal ends an upload while %s stalls', async (_, intercept) => {
  const s3 = await startS3()
  onTestFinished(() => s3.close())
  s3.intercept = intercept
  async function* batches() {
    yield largeBatch()
    do yield largeBatch()
    while (intercept)
    await new Promise(() => {})
  }
  const controller = new AbortController()
  const writing = write(await openStore('s3://data/', s3.options), 'f.arrow', batches(), { signal: controller.signal })
  await vi.waitFor(() => expect(s3.requests.map(({ operation }) => operation)).toContain('part'), 30_000)
  controller.abort('enough')
  await expect(writing).rejects.toBe('enough')
  expect([s3.objects.size, s3.uploads.size]).toEqual([0, 0])
})

test.each(['a.tsv', 'a.json', 'a.CSV.gz'])('%s does not become a Parquet file unasked', async (path) => {
  await expect(write(store, path, table)).rejects.toMatchObject({ code: 'INVALID_QUERY' })
  expect(await store.exists(path)).toBe(false)
  expect(await write(store, path, table, { format: 'ndjson' })).toEqual({ rows: 3, bytes: 24 })
})

test.each([
  ['a dictionary, then plain', [true, false]],
  ['plain, then a dictionary', [false, true]],
])('batches that are %s keep their values in Arrow', async (_, encodings) => {
  async function* batches() {
    for (const [index, encoded] of encodings.entries()) {
      const type = () => (encoded ? new Dictionary(new Utf8(), new Int32()) : new Utf8())
      const lists = vectorFromArray([[`b${index}`]], new List(new Field('item', type(), true)))
      yield* new Table({ a: vectorFromArray([`a${index}`], type()), b: lists }).batches
    }
  }
  await write(store, 'f.arrow', batches())
  const rows = tableFromIPC(await readBytes(store, 'f.arrow')).toArray()
  expect(rows.flatMap(({ a, b }) => [a, ...b])).toEqual(['a0', 'b0', 'a1', 'b1'])
})

test('columns that share a name but not a type are refused, since apache-arrow mislabels one', async () => {
  const children = [makeVector(Int32Array.of(1)).data[0], makeVector(Float32Array.of(2)).data[0]]
  const fields = children.map(({ type }) => new Field('x', type))
  const batch = new RecordBatch(new Schema(fields), makeData({ type: new Struct(fields), length: 1, children }))
  await expect(write(store, 'a.csv', new Table(batch))).rejects.toMatchObject({
    code: 'INVALID_QUERY',
    message: expect.stringContaining("'x'"),
  })
  expect(await store.exists('a.csv')).toBe(false)
})

test('arguments of the wrong kind are INVALID_QUERY, and write nothing', async () => {
  const refusal = { code: 'INVALID_QUERY', message: expect.stringContaining('takes a scan') }
  for (const data of [undefined, 'text', [1], [table], Promise.resolve(table), table.batches[0]]) {
    await expect(write(store, 'f', data)).rejects.toMatchObject(refusal)
  }
  expect(await outcome(write(openStore(root), 'f', table))).toBe('INVALID_QUERY')
  expect(() => openCheckpoints(openStore(root), 'c')).toThrow('not a store')
  expect(() => openCheckpoints(store)).toThrow('needs a folder')
  expect(await paths(store)).toEqual([])
})

test('a signal ends a write whose store answers nothing', async () => {
  const s3 = await startS3()
  onTestFinished(() => s3.close())
  const controller = new AbortController()
  s3.intercept = () => new Promise(() => controller.abort('enough'))
  const silent = await openStore('s3://data/', { ...s3.options, io: { retries: 0 } })
  const writing = write(silent, 'f.arrow', [largeBatch(), largeBatch()], { signal: controller.signal })
  await expect(writing).rejects.toBe('enough')
  expect(s3.objects.size).toBe(0)
})
