import { once } from 'node:events'
import { createServer } from 'node:http'
import { inspect } from 'node:util'
import { createClient } from 'parquet-fetch'
import { expect, onTestFinished, test } from 'vitest'
import { isPattern, rig } from './rig.js'

test("authorize's address and headers reach the host, but not the origin that it redirects to", async () => {
  const target = await rig()
  const authorize = async ({ url }) => ({ url: `${url}?signature=secret`, headers: { 'X-Token': 'secret' } })
  const onRequest = () => ({ status: 302, headers: { location: target.url } })
  const { file, store, events } = await rig({ onRequest, store: { authorize } })
  for (const offset of [0, 50]) expect(isPattern(await file.read(offset, 10, 'data'), offset, 10)).toBe(true)
  expect(store.log.map(({ query, headers }) => [query.get('signature'), headers['x-token']])).toEqual([
    ['secret', 'secret'],
  ])
  expect(JSON.stringify([events, target.store.log.map(({ headers }) => headers)])).not.toContain('secret')
})

test.each([
  ['/mine/b.csv', 'secret'],
  ['/theirs/b.csv', undefined],
  ['/mine-too/b.csv', undefined],
  ['/mine/..%2Ftheirs/b.csv', undefined],
])('after a redirect to %s on the same origin, the header of /mine/ is %s', async (location, expected) => {
  const seen = new Set()
  const server = createServer((request, response) => {
    if (request.url === '/mine/a.csv') return response.writeHead(302, { location }).end()
    seen.add(request.headers['x-token'])
    response.end('a\n1\n')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const prefix = `http://127.0.0.1:${server.address().port}/mine/`
  const client = createClient({ stores: { [prefix]: { headers: { 'X-Token': 'secret' } } } })
  expect(await client.scan(`${prefix}a.csv`).toArray()).toEqual([{ a: 1n }])
  expect([...seen]).toEqual([expected])
})

test('a header that HTTP does not allow is refused without being quoted', async () => {
  const { file } = await rig({ store: { headers: { authorization: 'secret\nline' } } })
  const error = await file.read(0, 1, 'data').catch((reason) => reason)
  expect(error.code).toBe('INVALID_QUERY')
  expect(inspect(error)).not.toContain('secret\n')
})

test('a failing authorize is ACCESS_DENIED, and a silent one does not hang the read', async () => {
  const failing = await rig({ store: { authorize: () => Promise.reject(new Error('signed out')) } })
  await expect(failing.file.read(0, 1, 'data')).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
  const silent = await rig({ store: { authorize: () => new Promise(() => {}) }, io: { retries: 0, idleTimeout: 20 } })
  await expect(silent.file.read(0, 1, 'data')).rejects.toMatchObject({ code: 'NETWORK' })
})

test('a redirect loop ends', async () => {
  const { file, store } = await rig({ onRequest: () => ({ status: 302, headers: { location: '/a' } }) })
  await expect(file.read(0, 1, 'data')).rejects.toMatchObject({ code: 'NETWORK' })
  expect(store.log).toHaveLength(11)
})
