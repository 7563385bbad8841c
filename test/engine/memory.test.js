import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { Binary, makeData, Vector } from 'apache-arrow'
import { expect, test } from 'vitest'
import { firstDifference, idsOf, ints, numbered, parquetOf, range, serve } from './support.js'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

function heldBytes() {
  // Buffers are freed in the background, which the next collection waits for.
  collectGarbage()
  collectGarbage()
  return process.memoryUsage().arrayBuffers
}

test('orderBy drops the pages between its winners in a chunk without a page index', async () => {
  const rows = range(0, 12_000)
  const last = rows.length - 1
  const valueOffsets = Int32Array.from([...rows, rows.length], (row) => row * 4000)
  const file = parquetOf(
    {
      id: ints(rows),
      score: ints(rows.map((row) => Number(row === 0 || row === last))),
      payload: new Vector([makeData({ type: new Binary(), valueOffsets, data: new Uint8Array(valueOffsets.at(-1)) })]),
    },
    { pageRows: 50, pageIndex: false },
  )
  const { client, store, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20 })
  await client.ready()
  const before = heldBytes()
  let nearTheEnd
  const onRequest = () => {
    if (store.bytesSent() > file.length * 0.8) nearTheEnd ??= heldBytes()
  }
  const winners = client.scan(urls[0], { orderBy: { column: 'score', direction: 'desc' }, limit: 2, onRequest })
  expect(await idsOf(winners)).toEqual([0, last])
  expect(nearTheEnd - before).toBeLessThan(file.length / 2)
})

test('paused scans give up their dictionaries when memory runs short, and then go on', async () => {
  const ROWS = 200_000
  const file = parquetOf({ id: ints(range(0, ROWS)) }, { pageRows: 5000, dictionary: true })
  const { client, store, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20 })
  const scans = range(0, 12).map(() => client.scan(urls[0])[Symbol.asyncIterator]())
  const firsts = await Promise.all(scans.map(async (scan) => (await scan.next()).value))
  await expect.poll(() => store.active()).toBe(0)
  const before = heldBytes()
  await expect.poll(heldBytes, { interval: 300, timeout: 10_000 }).toBeLessThan(before - 4 * file.length)
  const rest = await idsOf({ [Symbol.asyncIterator]: () => scans.at(-1) })
  expect(firstDifference(rest, range(firsts.at(-1).numRows, ROWS))).toBe('')
})

test('an iterator that is dropped unfinished ends its run', async () => {
  let stalled = 0
  const onRequest = (request, normal) => {
    const start = Number(/^bytes=(\d+)-\d/.exec(request.range)?.[1] ?? 0)
    if (start < 1_200_000) return undefined
    stalled++
    return { ...normal(), stallAfter: 1 }
  }
  const { client, store, urls } = await serve(
    { 'a.parquet': numbered(0, 200_000, { groupRows: 50_000 }) },
    {},
    { onRequest },
  )
  await client.scan(urls[0])[Symbol.asyncIterator]().next()
  await expect.poll(() => stalled).toBeGreaterThan(0)
  const activeAfterCollection = () => {
    collectGarbage()
    return store.active()
  }
  await expect.poll(activeAfterCollection, { timeout: 10_000 }).toBe(0)
})
