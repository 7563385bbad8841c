import fc from 'fast-check'
import { createClient, scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { dataMeter, failure, idsOf, noise, numbered, range, serve } from './support.js'

const parquet = (first, rows, options) => new File([numbered(first, rows, options)], `${first}.parquet`)
const csv = (first, rows) => new File([`id\n${range(first, first + rows).join('\n')}\n`], `${first}.csv`)

test('gives the rows in the order asked, and fetches only their pages', async () => {
  const files = Object.fromEntries(range(0, 3).map((n) => [`${n}.parquet`, numbered(n * 100_000, 100_000)]))
  const { client, urls } = await serve(files)
  const meter = dataMeter()
  const options = { take: [5, 277_777n, 5, 60_000], columns: ['id', 'a'], rowColumn: 'row' }
  const taken = client.scan(urls, { ...options, onRequest: meter.onRequest })
  expect(await taken.toArray()).toEqual(
    [5, 277_777, 5, 60_000].map((id) => ({ id, a: noise(id), row: BigInt(id % 100_000) })),
  )
  // Three pages of 4 kB in each of two columns.
  expect(meter.bytes).toBeLessThan(25_000)
  expect(taken.cursor()).toBeUndefined()
  const plan = await client.scan(urls, options).explain()
  expect(plan.likely.bytes).toBe(meter.bytes)
  expect(await taken.count()).toBe(4)
})

test('any positions, in files with and without an index, a footer or rows', async () => {
  const layout = { groupRows: 700, pageRows: 100 }
  const sources = [
    [parquet(0, 2000, layout), parquet(2000, 0), parquet(2000, 1000, { ...layout, pageIndex: false })],
    [csv(0, 1000), csv(1000, 2000)],
    [parquet(0, 1000, layout), csv(1000, 500), parquet(1500, 1500, layout)],
  ]
  const client = createClient()
  const datasets = await Promise.all(sources.map((files) => client.open(files, { types: { id: 'int32' } })))
  const property = fc.asyncProperty(fc.nat(2), fc.array(fc.nat(2999), { maxLength: 30 }), async (at, take) => {
    expect(await idsOf(client.scan(sources[at], { take, columns: ['id'], types: { id: 'int32' } }))).toEqual(take)
    expect(await idsOf(datasets[at].scan({ take, columns: ['id'] }))).toEqual(take)
  })
  await fc.assert(property, { seed: 1, numRuns: 20, examples: [[0, []]] })
})

test.each([[parquet(0, 10)], [csv(0, 10)]])('a position past the end names the length (%#)', async (file) => {
  const error = await failure(scan(file, { take: [1, 10] }).toArray())
  expect(error).toMatchObject({
    code: 'INVALID_QUERY',
    message: expect.stringContaining('row 10, but the source has 10 rows'),
  })
})

test.each([
  [{ take: 5 }, 'an array'],
  [{ take: [1, -1] }, '`take[1]`'],
  [{ take: [1.5] }, '`take[0]`'],
  [{ take: [undefined] }, '`take[0]`'],
  [{ take: [1], where: { id: 1 } }, 'cannot go with `where`'],
  [{ take: [1], limit: 1 }, 'cannot go with `limit`'],
  [{ take: [1], shard: { index: 0, count: 2 } }, 'cannot go with `shard`'],
])('%j is INVALID_QUERY', async (options, words) => {
  const error = await failure(scan(parquet(0, 10), options).toArray())
  expect(error).toMatchObject({ code: 'INVALID_QUERY', message: expect.stringContaining(words) })
})
