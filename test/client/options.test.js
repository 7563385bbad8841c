import { createClient, open, scan } from 'parquet-fetch'
import { expect, onTestFinished, test, vi } from 'vitest'
import { failure, idsOf, numbered, range, serve } from '../engine/support.js'

const file = new Blob([numbered(0, 250)])

test.each(['count', 'schema', 'explain'])('%s() inside a paging loop leaves the cursor alone', async (method) => {
  const ids = []
  let cursor
  for (const _ of range(0, 3)) {
    const page = scan(file, { limit: 100, cursor })
    ids.push(...(await idsOf(page)))
    await page[method]()
    cursor = page.cursor()
  }
  expect([ids, cursor]).toEqual([range(0, 250), undefined])
})

test.each([
  ['groupBy on scan', () => scan(file, { groupBy: ['id'] }).toArray(), '`aggregate`'],
  ['distinct on scan', () => scan(file, { distinct: true }).count(), '`aggregate`'],
  ['where on open', () => open(file, { where: { id: 1 } }), "the dataset's `scan`"],
  ['limit on open', () => open(file, { limit: 1 }), "the dataset's `scan`"],
  ['types on Dataset.scan', async () => (await open(file)).scan({ types: { id: 'string' } }).toArray(), 'to `open`'],
  [
    'csv on Dataset.aggregate',
    async () => (await open(file)).aggregate({ groupBy: 'id', csv: {} }).toArray(),
    '`open`',
  ],
])('%s is refused, and told where it belongs', async (_, call, place) => {
  const error = await failure(call())
  expect([error.code, error.message]).toEqual(['INVALID_QUERY', expect.stringContaining(place)])
})

test("a dataset's scan may repeat the options that it was opened with", async () => {
  const options = { types: { id: 'string' } }
  expect(await idsOf((await open(file, options)).scan({ ...options, limit: 1 }))).toEqual(['0'])
})

test('any other unknown key keeps working, and warns once', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  onTestFinished(() => warn.mockRestore())
  for (const _ of range(0, 2))
    expect(
      await createClient({ colour: 1 })
        .scan(file, { label: () => {} })
        .count(),
    ).toBe(250)
  expect(warn.mock.calls.flat()).toEqual([expect.stringContaining('`colour`'), expect.stringContaining('`label`')])
})

test('rows() gives the objects of toArray, and leaving it early stops the scan', async () => {
  const { client, urls, store } = await serve({ 'a.parquet': numbered(0, 1_000_000) }, { memory: 1 << 20 })
  const seen = []
  for await (const row of client.scan(urls).rows()) if (seen.push(row) === 5) break
  expect(seen).toEqual(await client.scan(urls, { limit: 5 }).toArray())
  await expect.poll(store.active).toBe(0)
  expect(store.bytesSent()).toBeLessThan(4e6)
})

test('fileColumn and rowColumn tell where each row is, under any query', async () => {
  const { client, urls } = await serve({ 'a.parquet': numbered(0, 3000), 'b.parquet': numbered(3000, 3000) })
  const signed = urls.map((url) => `${url}?token=secret`)
  const options = { columns: ['id'], fileColumn: 'file', rowColumn: 'row' }
  const found = [
    { id: 2999, file: urls[0], row: 2999n },
    { id: 4500, file: urls[1], row: 1500n },
  ]
  const where = { id: { $in: [2999, 4500] } }
  expect(await client.scan(signed, { ...options, where }).toArray()).toEqual(found)
  const orderBy = { column: 'id', direction: 'desc' }
  expect(await client.scan(signed, { ...options, where, orderBy, limit: 1 }).toArray()).toEqual([found[1]])
  expect(await client.scan(signed, { ...options, where: { file: urls[1], row: 1500 } }).toArray()).toEqual([found[1]])
  expect(await (await client.open(signed)).scan({ ...options, offset: 4500, limit: 1 }).toArray()).toEqual([found[1]])
  const perFile = client.aggregate(signed, { fileColumn: 'file', groupBy: 'file', select: { n: { $count: '*' } } })
  expect(await perFile.toArray()).toEqual(urls.map((url) => ({ file: url, n: 3000n })))
  expect((await failure(client.scan(urls, { rowColumn: 'id' }).toArray())).code).toBe('INVALID_QUERY')
})
