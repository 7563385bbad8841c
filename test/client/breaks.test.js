import { afterEach, expect, test, vi } from 'vitest'
import { ints, parquetOf, range, serve } from '../engine/support.js'

afterEach(() => vi.restoreAllMocks())

test('other work gets a turn within one batch of row objects', async () => {
  const { client, urls } = await serve({ 'a.parquet': parquetOf({ id: ints(range(0, 2000)) }) })
  let now = performance.now()
  vi.spyOn(performance, 'now').mockImplementation(() => now)
  const ids = []
  let seenAtTurn
  for await (const { id } of client.scan(urls[0]).rows()) {
    if (ids.push(id) === 1) setImmediate(() => (seenAtTurn = ids.length))
    now++
  }
  expect(ids).toEqual(range(0, 2000))
  expect(seenAtTurn).toBeLessThan(500)
})
