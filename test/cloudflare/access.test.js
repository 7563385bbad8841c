import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { bearer, bundle, eventsFile, refusal, serve } from './fixtures.js'

const source = 'events.parquet'
const DENIED = [403, 'ACCESS_DENIED']
let bundled
let file
let allowed
let other
let open

async function serveWith(bindings) {
  const service = await serve(bundled, { files: { [source]: file }, bindings })
  onTestFinished(service.close)
  return service
}

beforeAll(async () => {
  ;[bundled, file] = await Promise.all([bundle('access'), eventsFile(10)])
  other = await startLoopback({ files: { 'public/a.parquet': file } })
  const redirects = {
    'public/inside': '/public/a.parquet',
    'public/up': '../private/a.parquet',
    'public/away': other.url('public/a.parquet'),
    'public/twice': '/public/away',
  }
  allowed = await startLoopback({
    files: { 'public/a.parquet': file, 'private/a.parquet': file, 'public-too/a.parquet': file },
    onRequest: ({ path }) => redirects[path] && { status: 302, headers: { location: redirects[path] } },
  })
  const bindings = {
    PUBLIC: 'true',
    WRITE_TOKEN: 'write',
    ALLOWED_URLS: ` ${allowed.origin}/public ,`,
    ALLOWED_ORIGINS: 'https://app.example',
  }
  open = await serve(bundled, { files: { [source]: file }, bindings })
})
afterAll(() => Promise.all([open, allowed, other].map((server) => server?.close())))

test('with nothing set, every route refuses and says what to set', async () => {
  const service = await serveWith({ PUBLIC: 'false', READ_TOKEN: '' })
  const reads = ['scan', 'page', 'schema', 'count'].map((route) => service.get(route, { source }))
  for (const response of await Promise.all([...reads, service.post({ source, target: 'a.csv' }, '')])) {
    expect(response.status).toBe(403)
    expect((await response.json()).message).toMatch(/READ_TOKEN.*WRITE_TOKEN.*PUBLIC/)
  }
})

test('each token opens what it should', async () => {
  const service = await serveWith({ READ_TOKEN: 'read-secret', WRITE_TOKEN: 'write-secret' })
  const statuses = async (token) => [
    (await service.get('count', { source }, { headers: bearer(token) })).status,
    (await service.post({ source, target: 'a.csv' }, token)).status,
  ]
  for (const token of [undefined, '', 'read', 'read-secret2']) expect(await statuses(token)).toEqual([401, 401])
  expect(await statuses('read-secret')).toEqual([200, 403])
  expect(await statuses('write-secret')).toEqual([200, 200])
  await expect.poll(() => service.logs.length).toBe(12)
  expect(JSON.stringify(service.logs)).not.toContain('secret')
})

test('PUBLIC opens only reading, and only the bucket', async () => {
  const service = await serveWith({ PUBLIC: 'true' })
  expect(await service.json('count', { source })).toEqual({ count: 10 })
  expect(await refusal(service.post({ source, target: 'a.csv' }, 'undefined'))).toEqual(DENIED)
  expect(await refusal(service.get('count', { source: other.url('public/a.parquet') }))).toEqual(DENIED)
  expect(other.log).toEqual([])
})

test('an allowed URL is read, also through a redirect that stays inside', async () => {
  for (const path of ['public/a.parquet?sig=hidden', 'public/inside']) {
    expect(await open.json('count', { source: `${allowed.origin}/${path}` })).toEqual({ count: 10 })
  }
  await expect.poll(() => open.logs.length).toBe(2)
  expect(JSON.stringify(open.logs)).not.toContain('hidden')
})

test.each([
  'private/a.parquet',
  'public-too/a.parquet',
  'public/../private/a.parquet',
  'public/%2e%2e/private/a.parquet',
  'public/..%2fprivate/a.parquet',
  'public/up',
  'public/away',
  'public/twice',
])('%s is refused, and nothing outside the prefix is asked', async (path) => {
  expect(await refusal(open.get('count', { source: `${allowed.origin}/${path}` }))).toEqual(DENIED)
  expect(allowed.log.filter((request) => !/^public\/[a-z.]+$/.test(request.path))).toEqual([])
  expect(other.log).toEqual([])
})

test('a key cannot leave the bucket', async () => {
  const keys = ['../events.parquet', 'a/../events.parquet', '/events.parquet', 'memory://a/b', 'r2://other/a.parquet']
  for (const key of [...keys, `//127.0.0.1:${other.port}/public/a.parquet`, other.url('public/a.parquet')]) {
    expect(await refusal(open.get('scan', { source: key }))).toEqual(DENIED)
    expect(await refusal(open.post({ source, target: key }, 'write'))).toEqual(DENIED)
  }
  expect(other.log).toEqual([])
})

test('CORS headers go to the listed origins alone, on errors too', async () => {
  const from = async (origin, method) => (await open.get('count', {}, { method, headers: { origin } })).headers
  expect((await from('https://app.example', 'GET')).get('access-control-allow-origin')).toBe('https://app.example')
  expect((await from('https://app.example', 'OPTIONS')).get('access-control-allow-headers')).toContain('Authorization')
  expect((await from('https://other.example', 'GET')).has('access-control-allow-origin')).toBe(false)
})
