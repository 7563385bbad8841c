import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import { expect, onTestFinished, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { dataMeter, ints, noise, parquetOf, range, serve, strings } from './support.js'

const ROWS = 40_000
const ids = range(0, ROWS)
// The long texts come first, so that prefixes fall short.
const text = (id) =>
  range(0, id < 300 ? 40 : 4)
    .map((part) => noise(id * 40 + part).toString(36))
    .join('')
const columns = {
  id: ints(ids),
  key: ints(ids.map(noise)),
  kind: ints(ids.map((id) => noise(id) & 15)),
  text: strings(ids.map(text)),
}

/** The plan of a scan, and the data that it then fetches. */
async function compare(client, url, options) {
  const plan = await client.scan(url, options).explain()
  const meter = dataMeter()
  await client.scan(url, { ...options, onRequest: meter.onRequest }).toTable()
  return { plan, bytes: meter.bytes }
}

test('no scan passes the upper bound, whatever the layout', async () => {
  const store = await startLoopback()
  onTestFinished(() => store.close())
  const layout = fc.record({
    groupRows: fc.constantFrom(3000, 15_000, ROWS),
    pageRows: fc.constantFrom(500, 5000, ROWS),
    dictionary: fc.constantFrom(false, true, 50_000),
    pageIndex: fc.boolean(),
  })
  const row = fc.oneof(fc.nat(300), fc.nat(ROWS - 1))
  const where = row.chain((id) =>
    fc.constantFrom({ id }, { key: noise(id) }, { kind: 3 }, { id: { $gt: id } }, { text: text(id) }),
  )
  const query = fc.record(
    { where, offset: row, limit: fc.nat(400), orderBy: fc.constant({ column: 'key' }) },
    { requiredKeys: [] },
  )
  const queries = fc.array(query, { minLength: 5, maxLength: 5 })
  const property = fc.asyncProperty(
    layout,
    fc.constantFrom(1 << 20, undefined),
    queries,
    async (shape, memory, all) => {
      store.put('a.parquet', parquetOf(columns, shape))
      const client = createClient({ memory, io: { mergeGap: 0 } })
      for (const { orderBy, ...options } of all) {
        const order = orderBy && { orderBy, limit: 20, offset: 0 }
        const { plan, bytes } = await compare(client, store.url('a.parquet'), { ...options, ...order })
        expect(bytes).toBeLessThanOrEqual(plan.bytes)
        expect(plan.likely.bytes).toBeLessThanOrEqual(plan.bytes)
      }
      await client.close()
    },
  )
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.LAYOUTS ?? 6), endOnFailure: true })
})

const paged = parquetOf(columns, { groupRows: 10_000, pageRows: 500 })
const unindexed = parquetOf(columns, { groupRows: 10_000, pageRows: 500, pageIndex: false })
const lookup = { where: { key: { $in: range(1, 17).map((at) => noise(at * 2345)) } } }

test.each([
  ['a lookup with a page index', paged, lookup],
  ['a lookup without one', unindexed, lookup],
  ['a common value', paged, { where: { kind: 3 } }],
  ['a common value and a limit', paged, { where: { kind: 3 }, limit: 10 }],
  ['the top of an unsorted key', paged, { orderBy: { column: 'key' }, limit: 10 }],
  ['the top of a sorted key', paged, { orderBy: { column: 'id', direction: 'desc' }, limit: 10 }],
])('the likely cost of %s is within a factor of two', async (_, file, options) => {
  const { client, urls } = await serve({ 'a.parquet': file })
  const { plan, bytes } = await compare(client, urls[0], options)
  expect(Math.abs(Math.log2(plan.likely.bytes / bytes)), `${plan.summary}\n${bytes}`).toBeLessThan(1)
})

test('the likely cost counts merged gaps and the cache, and the summary names them', async () => {
  const { client, urls } = await serve({ 'a.parquet': paged }, { io: { mergeGap: 50_000 }, cache: { data: {} } })
  const options = { columns: ['id', 'kind'], where: { id: { $lt: 20_000 } } }
  const { plan, bytes } = await compare(client, urls[0], options)
  expect(plan.likely).toEqual({ bytes, requests: 2 })
  expect(plan.summary.split('\n')).toEqual([
    expect.stringMatching(/^Likely 24\d\.\d kB in 2 requests; at most 16\d\.\d kB before merging\.$/),
    'Reads 1 of 1 file.',
    'Reads 2 of 4 row groups. Skipped: 2 (statistics).',
    expect.stringMatching(/kB {2}(id|kind)$/),
    expect.stringMatching(/kB {2}(id|kind)$/),
    expect.stringMatching(/kB {2}gaps between/),
  ])
  const again = await client.scan(urls[0], options).explain()
  expect(again.likely).toEqual({ bytes: 0, requests: 0 })
  expect(again.summary).toContain('are cached')
})
