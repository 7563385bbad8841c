import { expect, onTestFinished, test, vi } from 'vitest'
import { allocate, allocateLoosely, free } from '../../src/base/free.ts'

const BYTES = 1 << 17

/** Node 20 has no `transfer`. */
function fill(array) {
  const { buffer } = array.fill(7)
  return Object.assign(buffer, { transfer: () => structuredClone(buffer, { transfer: [buffer] }) })
}

test('in a browser, a freed buffer serves again as zeros, until it has lain idle', () => {
  vi.stubGlobal('crossOriginIsolated', false)
  vi.useFakeTimers()
  onTestFinished(() => vi.unstubAllGlobals().useRealTimers())
  const first = allocate(Uint8Array, BYTES)
  free([fill(first)])
  expect(first.length).toBe(0)
  expect(allocate(Int32Array, BYTES / 4 - 1).buffer.byteLength).toBe(BYTES - 4)

  const second = allocateLoosely(BYTES - 1000)
  expect([second.length, second.buffer.byteLength]).toEqual([BYTES - 1000, BYTES])
  expect(new Uint8Array(second.buffer).includes(7)).toBe(false)

  free([fill(second)])
  vi.advanceTimersByTime(1000)
  expect(allocateLoosely(BYTES - 1000).buffer.byteLength).toBe(BYTES - 1000)
})
