import { onTestFinished } from 'vitest'
import { Lru } from '../../src/base/lru.ts'
import { createIo } from '../../src/io/io.ts'
import { createResolver } from '../../src/stores/resolve.ts'
import { startLoopback } from '../support/loopback.js'

export const KIB = 1024
export const MIB = 1024 * KIB

/** Bytes that depend on their place, so that a misplaced range shows. */
export function patternAt(offset, length, seed = 0) {
  const bytes = new Uint8Array(length)
  for (let index = 0; index < length; index++) {
    const at = offset + index
    bytes[index] = Math.imul(at + Math.floor(at / 2 ** 32) + seed, 0x9e3779b1) >>> 24
  }
  return bytes
}

export const patterned = (size, seed) => ({ size, read: (offset, length) => patternAt(offset, length, seed) })
export const isPattern = (bytes, offset, length) => Buffer.compare(bytes, patternAt(offset, length)) === 0

/** A loopback store with one file, and an I/O session on it. */
export async function rig({ size = 8 * MIB, io: options, store: storeOptions, budget, ...settings } = {}) {
  const store = await startLoopback({ files: { a: patterned(size) }, ...settings })
  const stores = createResolver({ stores: { [`${store.origin}/`]: storeOptions ?? {} } })
  const io = createIo({ stores, options, downloads: new Lru(128 * MIB) })
  const controller = new AbortController()
  const events = []
  const onRequest = (event) => events.push(event)
  const session = io.session({ signal: controller.signal, onRequest, ...budget })
  onTestFinished(() => {
    controller.abort()
    return store.close()
  })
  const url = store.url('a')
  const another = () => io.session({ signal: new AbortController().signal })
  const ranges = () => store.log.map((request) => request.range)
  return { store, session, another, controller, events, url, ranges, file: await session.open({ url, size }) }
}

export const readAll = (file, ranges, purpose = 'data') =>
  Promise.all(ranges.map(([offset, length]) => file.read(offset, length, purpose)))

export const strided = (count, length, stride, start = 0) =>
  Array.from({ length: count }, (_, index) => [start + index * stride, length])
