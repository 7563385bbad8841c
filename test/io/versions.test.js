import { expect, test } from 'vitest'
import { patterned, rig } from './rig.js'

const size = 1000
const changed = { code: 'FILE_CHANGED' }
const identityOf = async (session, url) => {
  const { version } = await session.open({ url })
  return { size, version }
}

test('confirm is one request with no body, or none beside a read', async () => {
  const { store, session, url } = await rig({ size })
  const identity = await identityOf(session, url)
  store.clearLog()
  await session.assume({ url }, identity).confirm()
  expect(store.log).toMatchObject([{ method: 'HEAD', bytesSent: 0 }])

  store.clearLog()
  const file = session.assume({ url }, identity)
  await Promise.all([file.confirm(), file.read(0, 10, 'data')])
  expect(store.log).toMatchObject([{ method: 'GET' }])
})

test.each([
  ['another ETag', size, { etag: '"new"' }],
  ['another size under the same ETag', size + 1, { etag: '"v1"' }],
  ['no validator any more', size, { etag: undefined, modified: undefined }],
])('confirm notices %s', async (_, newSize, version) => {
  const { store, session, url } = await rig({ size })
  const identity = await identityOf(session, url)
  store.put('a', patterned(newSize), version)
  await expect(session.assume({ url }, identity).confirm()).rejects.toMatchObject(changed)
})

test('a listing confirms or refutes without a request', async () => {
  const { store, session, url } = await rig({ size })
  const ref = { url, size, etag: 'v1', listed: true }
  await session.assume(ref, { size, version: 'v1' }).confirm()
  await expect(session.assume(ref, { size, version: 'v0' }).confirm()).rejects.toMatchObject(changed)
  expect((await session.open(ref)).version).toBe('v1')
  expect(store.log).toEqual([])
})

test("a listing's ETag is not compared with a date, but dates are with each other", async () => {
  const { store, session, url } = await rig({ size, headers: { etag: undefined } })
  const file = await session.open({ url, size, etag: 'listed', listed: true })
  await file.read(0, 10, 'data')
  expect(file.version).toBe('listed')
  store.put('a', patterned(size, 1))
  await expect(file.read(0, 10, 'data')).rejects.toMatchObject(changed)
})

test('a given size skips the open, and a wrong size or ETag is noticed', async () => {
  const { session, url, ranges } = await rig({ size })
  const { file } = await session.openTail({ url, size, etag: 'W/"v1"' }, () => 100)
  expect(ranges()).toEqual(['bytes=900-999'])
  expect(file.version).toBe('v1')
  await expect(session.openTail({ url, size: 900 }, () => 100)).rejects.toMatchObject(changed)
  await expect(session.openTail({ url, size, etag: 'v0' }, () => 100)).rejects.toMatchObject(changed)
})

test('an empty file opens', async () => {
  const { session, url } = await rig({ size: 0 })
  expect(await session.openTail({ url }, () => 100)).toMatchObject({ file: { size: 0 }, tail: { length: 0 } })
})

test('a file downloaded whole serves later runs until it changes', async () => {
  const onRequest = (_, normal) => normal({ range: undefined })
  const { store, file, another, url } = await rig({ size, onRequest, io: { mergeGap: 0, concurrency: 1 } })
  await Promise.all([file.read(0, 10, 'data'), file.read(500, 10, 'data')])
  await (await another().openTail({ url }, () => 100)).file.read(0, 10, 'data')
  expect(store.bytesSent()).toBe(size)

  store.put('a', Buffer.alloc(size, 7))
  expect([...(await another().openTail({ url }, () => 8)).tail]).toEqual(Array(8).fill(7))
})
