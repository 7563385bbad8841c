import { afterAll, beforeAll, expect, test } from 'vitest'
import { eventsTable, FIRST_TIME, IcebergWriter } from '../sources/iceberg-writer.js'
import { startLoopback } from '../support/loopback.js'
import { bundle, linesOf, refusal, serve } from './fixtures.js'

let events
let host
let service

beforeAll(async () => {
  events = await eventsTable()
  host = await startLoopback({ files: events.under('public/events/') })
  const leaky = new IcebergWriter({ schema: [[1, 'id', 'long']] })
  const file = await leaky.data('SELECT 1::BIGINT AS id', {
    name: 'a.parquet',
    rows: 1,
    file_path: host.url('private/a.parquet'),
  })
  leaky.commit([file])
  host.put('private/a.parquet', leaky.files['a.parquet'])
  for (const [path, bytes] of Object.entries(leaky.under('public/leaky/'))) host.put(path, bytes)
  const bindings = { PUBLIC: 'true', WRITE_TOKEN: 'write', ALLOWED_URLS: host.url('public/') }
  service = await serve(await bundle('tables'), { files: events.under('events/'), bindings })
})
afterAll(() => Promise.all([service?.close(), host?.close()]))

test('a folder of the bucket is read as the table that it is, at any version', async () => {
  const source = 'events/'
  expect((await service.rows({ source })).map(({ id }) => id)).toEqual(events.ids)
  expect(await service.json('count', { source, version: events.first })).toEqual({ count: 30 })
  expect(await service.json('count', { source, asOf: new Date(FIRST_TIME + 1500).toISOString() })).toEqual({
    count: 30,
  })
  expect(await refusal(service.get('count', { source, version: '1' }))).toEqual([404, 'NOT_FOUND'])
})

test("`format` names a table's format or the output's, and `output` goes beside the first", async () => {
  const lines = async (parameters) => linesOf(await (await service.get('scan', { limit: 1, ...parameters })).text())
  const source = host.url('public/events/')
  expect(await lines({ source, format: 'iceberg' })).toEqual(['{"id":1,"part":0}'])
  expect(await lines({ source, format: 'iceberg', output: 'csv' })).toEqual(['id,part', '1,0'])
  expect(await lines({ source: 'events/', format: 'csv' })).toEqual(['id,part', '1,0'])
  expect(await refusal(service.get('scan', { source, format: 'csv', output: 'csv' }))).toEqual([400, 'INVALID_QUERY'])
})

test('an export takes a snapshot id as a JSON number, with every digit', async () => {
  const body = `{"source":"events/","target":"all.csv","format":"iceberg","version":${events.first}}`
  const response = await fetch(`${service.origin}/export`, {
    method: 'POST',
    headers: { authorization: 'Bearer write' },
    body,
  })
  expect(await response.json()).toMatchObject({ rows: 30 })
})

test('ALLOWED_URLS holds for the files that metadata names', async () => {
  const source = host.url('public/leaky/')
  expect(await refusal(service.get('scan', { source, format: 'iceberg' }))).toEqual([403, 'ACCESS_DENIED'])
  expect(host.log.filter(({ path }) => path.startsWith('private/'))).toEqual([])
})
