import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { craft, int32s, leaf, page } from '../formats/parquet/craft.ts'
import { ints, noise, parquetOf, range, serve } from './support.js'

const [GROUPS, GROUP_ROWS] = [600, 20]
const ROWS = GROUPS * GROUP_ROWS
const ids = range(0, ROWS)
const others = range(0, 19).map((column) => [`c${column}`, ints(ids.map((id) => noise(id * 19 + column)))])
const file = parquetOf({ id: ints(ids), ...Object.fromEntries(others) }, { groupRows: GROUP_ROWS })
const footerBytes = (bytes) => Buffer.from(bytes).readUInt32LE(bytes.length - 8)

/** Runs a scan, and adds up what it fetches of the footer. */
async function measure(client, url, options, read = (scan) => scan.toArray()) {
  let bytes = 0
  const onRequest = ({ purpose, state, bytesFetched }) => {
    if (purpose !== 'data' && purpose !== 'index' && state === 'done') bytes += bytesFetched
  }
  const result = await read(client.scan(url, { ...options, onRequest }))
  return { result, bytes }
}

test('the first rows take the two ends of a footer, later rows the rest, and nothing is read twice', async () => {
  const { client, urls } = await serve({ 'a.parquet': file })
  expect(footerBytes(file)).toBeGreaterThan(800_000)
  const first = await measure(client, urls[0], { columns: ['id'], limit: 30 })
  expect(first.result).toEqual(range(0, 30).map((id) => ({ id })))
  expect(first.bytes).toBeLessThan(140_000)
  expect((await measure(client, urls[0], { columns: ['id'], offset: 50, limit: 30 })).bytes).toBe(0)
  const last = await measure(client, urls[0], { columns: ['id'], offset: ROWS - 1, limit: 30 })
  expect(last.result).toEqual([{ id: ROWS - 1 }])
  expect(first.bytes + last.bytes).toBe(footerBytes(file) + 8)
  expect(await measure(client, urls[0], {}, (scan) => scan.count())).toEqual({ result: ROWS, bytes: 0 })
})

test('a filter with a limit reads on only until it has its rows', async () => {
  // The budget keeps these tiny row groups from being joined into one segment.
  const { client, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20 })
  const { result, bytes } = await measure(client, urls[0], { columns: ['id'], where: { id: { $gte: 1500 } }, limit: 1 })
  expect(result).toEqual([{ id: 1500 }])
  expect(bytes).toBeLessThan(footerBytes(file) / 2)
})

test('every query gives the same from the two ends as from the whole footer', async () => {
  const { client: whole, urls } = await serve({ 'a.parquet': file, 'b.parquet': file }, { io: {} })
  const datasets = [await whole.open(urls[0]), await whole.open(urls)]
  const row = fc.oneof(fc.nat(1500), fc.nat(ROWS + 10))
  const query = fc.record(
    {
      columns: fc.constantFrom(['id'], ['c7', 'id']),
      limit: fc.nat(200),
      offset: row,
      where: row.chain((id) => fc.constantFrom({ id }, { id: { $gte: id } })),
      orderBy: fc.constant({ column: 'id', direction: 'desc' }),
      shard: fc.constant({ index: 1, count: 3 }),
    },
    { requiredKeys: ['columns', 'limit'] },
  )
  const answer = async (scan) => {
    const rows = await scan.toArray()
    return { rows, more: scan.cursor() !== undefined, schema: String(await scan.schema()) }
  }
  const queries = fc.tuple(
    query.map(({ orderBy, shard, ...rest }) => rest),
    query,
  )
  const property = fc.asyncProperty(fc.nat(1), queries, async (files, both) => {
    const client = createClient()
    const source = files ? urls : urls[0]
    // The second query starts from what the first one has cached.
    for (const options of both) {
      expect(await answer(client.scan(source, options))).toEqual(await answer(datasets[files].scan(options)))
    }
    expect(await client.scan(source).count()).toBe(ROWS * (files + 1))
    await client.close()
  })
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FOOTERS ?? 8), endOnFailure: true })
})

/** One row in each of 700 row groups, whose long statistics fill the footer. */
function crafted(footer) {
  const groups = range(0, 700).map((id) => {
    return { rows: 1, chunks: [{ pages: [page(1, int32s(id))], metadata: { 12: { 5: 'x'.repeat(1000) } } }] }
  })
  return craft({
    fields: [leaf('required', 'INT32', 'id')],
    groups,
    footer: { 6: 'parquet-mr version 1.15.0', ...footer },
  })
}

test.each([
  ['an untested writer', { 6: 'parquet.js' }],
  ['no stated rows', { 3: 0n }],
  ['more column orders than columns', { 7: [{ 1: {} }, { 1: {} }] }],
  ['metadata that is longer than the tail', { 5: [{ 1: 'k', 2: 'v'.repeat(300_000) }] }],
  [
    'a value that imitates the last fields',
    { 5: [{ 1: 'k', 2: `\0\x28\x23parquet-rs${' '.repeat(13)}` }], 6: 'DuckDB v1' },
  ],
])('a footer with %s is read whole', async (_, footer) => {
  const bytes = crafted(footer)
  const { client, urls } = await serve({ 'a.parquet': bytes })
  const { result, bytes: fetched } = await measure(client, urls[0], { limit: 1 })
  expect(result).toEqual([{ id: 0 }])
  expect(fetched).toBe(footerBytes(bytes) + 8)
})

test('a wrong number of rows loses none', async () => {
  const { client, urls } = await serve({ 'a.parquet': crafted({ 3: 705n }) })
  expect((await measure(client, urls[0], { limit: 1 })).bytes).toBeLessThan(140_000)
  expect(await client.scan(urls[0], { offset: 699 }).toArray()).toEqual([{ id: 699 }])
  expect(await client.scan(urls[0]).count()).toBe(700)
})
