import { expect, onTestFinished, test, vi } from 'vitest'
import { Ledger } from '../../src/base/ledger.ts'
import { SpareBuffers } from '../../src/threads/worker/spare-buffers.ts'

const MIB = 2 ** 20
const LIFETIME = 2000

/** Buffers of these many MiB, recycled under a budget of 16. */
function sparesOf(...sizes: number[]) {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const budget = new Ledger(16 * MIB)
  const spares = new SpareBuffers(LIFETIME)
  spares.add(
    sizes.map((size) => new ArrayBuffer(size * MIB)),
    budget,
  )
  return { budget, spares, kept: () => sizes.filter((size) => spares.take(size * MIB)) }
}

test('a large buffer is given once, to a column of just its size', () => {
  const { spares, kept } = sparesOf(0.5, 2, 4)
  expect(spares.take(3 * MIB)).toBeUndefined()
  expect(kept()).toEqual([2, 4])
  expect(kept()).toEqual([])
})

test('the oldest give way to segments and to cached pages', () => {
  const { budget, spares, kept } = sparesOf(2, 3, 4)
  budget.reserve(8 * MIB)
  budget.cache.set('page', {}, 3 * MIB)
  spares.giveWay(() => [])
  expect(kept()).toEqual([4])
})

test('a full budget leaves only those that waiting columns will take', () => {
  const { budget, spares, kept } = sparesOf(2, 2, 3, 4)
  budget.reserve(20 * MIB)
  spares.giveWay(() => [2 * MIB, 4 * MIB, 5 * MIB])
  expect(kept()).toEqual([2, 4])
})

test('all go once none has come for a while', () => {
  const { kept } = sparesOf(2, 4)
  vi.advanceTimersByTime(LIFETIME)
  expect(kept()).toEqual([])
})
