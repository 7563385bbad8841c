import { afterAll, beforeAll, expect, test } from 'vitest'
import { deltaEvents, LIVE_IDS } from '../sources/delta-writer.js'
import { under } from '../sources/hosts.js'
import { paimonEvents } from '../sources/paimon-writer.js'
import { bundle, serve } from './fixtures.js'

let service
beforeAll(async () => {
  const files = { ...under('delta/', await deltaEvents()), ...under('paimon/', await paimonEvents()) }
  service = await serve(await bundle('delta-paimon'), { files, bindings: { PUBLIC: 'true' } })
})
afterAll(() => service?.close())

test.each([
  ['delta', 100],
  ['paimon', 85],
])('a %s table in the bucket is read, at any version', async (format, first) => {
  const source = `${format}/`
  expect((await service.rows({ source })).map(({ id }) => id).sort((a, b) => a - b)).toEqual(LIVE_IDS)
  expect(await service.json('count', { source, format, asOf: '2025-01-01T01:30:00Z' })).toEqual({ count: first })
  expect(service.stderr()).toBe('')
})
