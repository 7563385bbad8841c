import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { BROWSER_LIMITS, NODE_LIMITS } from '../../src/base/limits.ts'
import { HostQueue } from '../../src/io/host-queue.ts'
import { totalLength, wantedParts } from '../../src/io/merge.ts'
import { NetworkEstimate } from '../../src/io/network-estimate.ts'
import { maxGapBytes, planRequests } from '../../src/io/plan.ts'
import { isPattern, KIB, MIB, patternAt, readAll, rig, strided } from './rig.js'

test('ranges closer than mergeGap become one request, and are counted before and after', async () => {
  const { file, session, ranges, events } = await rig({ io: { mergeGap: 100, concurrency: 1 } })
  await readAll(file, [
    [109, 10],
    [0, 10],
    [219, 10],
  ])
  expect(ranges()).toEqual(['bytes=0-118', 'bytes=219-228'])
  expect(session.counters).toMatchObject({ ranges: 3, bytesWanted: 30, requests: 2, bytesFetched: 129, retries: 0 })
  expect(events.map(({ id, state }) => `${id} ${state}`)).toEqual(['1 started', '1 done', '2 started', '2 done'])
  expect(events[1]).toMatchObject({
    range: { offset: 0, length: 119 },
    bytesFetched: 119,
    wanted: [
      { offset: 0, length: 10 },
      { offset: 109, length: 10 },
    ],
  })
})

test('mergeGap 0 keeps even adjacent ranges apart, and requests leave in the order asked', async () => {
  const { file, ranges } = await rig({ io: { mergeGap: 0, concurrency: 1 } })
  await readAll(file, strided(3, 10, -10, 20))
  expect(ranges()).toEqual(['bytes=20-29', 'bytes=10-19', 'bytes=0-9'])
})

test('any reads give their own bytes, in requests no larger than maxRequestBytes', async () => {
  const options = {}
  const { file, store } = await rig({ size: 20_000, io: options })
  const reads = fc.array(fc.tuple(fc.nat(15_000), fc.nat(5000)), { maxLength: 8 })
  const property = fc.asyncProperty(reads, fc.nat(3000), fc.nat(8000), async (wanted, mergeGap, most) => {
    Object.assign(options, { mergeGap, maxRequestBytes: 1500 + most })
    store.clearLog()
    const results = await readAll(file, wanted)
    expect(results.every((bytes, index) => isPattern(bytes, ...wanted[index]))).toBe(true)
    expect(store.log.every((request) => request.bytesSent <= options.maxRequestBytes)).toBe(true)
  })
  await fc.assert(property, { seed: 7, numRuns: 30 })
})

test('a read resolves while the rest of its request is still on the way', async () => {
  const { file, store } = await rig({ onRequest: (_, normal) => ({ ...normal(), stallAfter: 1500 }) })
  const first = file.read(0, 1000, 'data')
  file.read(1000, 1000, 'data')
  expect(isPattern(await first, 0, 1000)).toBe(true)
  expect(store.log).toMatchObject([{ range: 'bytes=0-1999', endedAt: undefined }])
})

test.each([
  ['short gaps', 20 * KIB, {}, 1],
  ['no long gap', 60 * KIB, {}, 5],
  ['no gap under a budget of bytes', 20, { maxFetchBytes: 50 }, 5],
])('reads of a Blob bridge %s', async (_, stride, budget, requests) => {
  const { session } = await rig({ io: { mergeGap: MIB }, budget })
  const file = await session.open({ url: 'a.bin', blob: new Blob([patternAt(0, MIB)]) })
  const [, second] = await readAll(file, strided(5, 10, stride))
  expect(isPattern(second, stride, 10)).toBe(true)
  expect(session.counters).toMatchObject({ ranges: 5, requests })
})

test.each([
  [100 * KIB, 0],
  [MIB, 3],
])('three reads of a Blob of %i bytes take %i slices', async (size, slices) => {
  const { session } = await rig({ io: { mergeGap: 0 } })
  const blob = new Blob([patternAt(0, size)])
  vi.spyOn(blob, 'slice')
  const wanted = strided(3, 10, 20 * KIB)
  const parts = await readAll(await session.open({ url: 'a.bin', blob }), wanted)
  expect(parts.every((bytes, at) => isPattern(bytes, ...wanted[at]))).toBe(true)
  expect(blob.slice).toHaveBeenCalledTimes(slices)
})

test("a store's options lie over the client's, option by option", async () => {
  const { file, ranges } = await rig({ io: { mergeGap: 0, maxRequestBytes: 25 }, store: { io: { mergeGap: 5 } } })
  await readAll(file, strided(4, 10, 10))
  expect(ranges().sort()).toEqual(['bytes=0-19', 'bytes=20-39'])
})

test.each([{ concurrency: 0 }, { mergeGap: -1 }, { retries: '3' }, { mergegap: 1 }])('%o is refused', async (io) => {
  const { file } = await rig({ io })
  await expect(file.read(0, 1, 'data')).rejects.toMatchObject({ code: 'INVALID_QUERY' })
})

function measured(connections, bytesPerMillisecond, latency) {
  const speed = new NetworkEstimate(connections)
  speed.responded(latency, 0)
  speed.bodyStarted(0)
  for (let now = 1; now <= 60_000; now++) speed.received(bytesPerMillisecond, now)
  return speed
}

test('the defaults follow bandwidth, latency and the connection limit', () => {
  expect(measured(Infinity, 1000, 40).mergeGap(100)).toBeCloseTo(4000, -3)
  expect(measured(Infinity, 50_000, 40).mergeGap(100)).toBeCloseTo(200_000, -3)
  expect(measured(6, 50_000, 40).mergeGap(100)).toBeCloseTo(200_000 + 2_000_000 / 6, -4)
  expect(measured(6, 50_000, 40).mergeGap(2)).toBeLessThanOrEqual(32 * KIB)
  expect(measured(Infinity, 50_000, 40).requestBytes()).toBeCloseTo(4_000_000, -4)
  expect(measured(Infinity, 50_000, 100).window()).toBeCloseTo(15_000_000, -5)
})

test('long gaps stop paying once the host has answered more at once than six connections could', () => {
  const link = measured(Infinity, 50_000, 40)
  const pays = () => [20_000, 150_000].map((gap) => link.paysGap(gap, 300, 3_000_000, 0))
  for (let ahead = 0; ahead < 128; ahead++) link.responded(40 * (1 + Math.floor(ahead / 6)), ahead)
  expect(pays()).toEqual([true, true])
  link.responded(70, 60)
  expect(pays()).toEqual([true, false])
})

test('a busy machine is not taken for a slow link', () => {
  const busy = measured(Infinity, 50_000, 40)
  for (let body = 1; body <= 100; body++) {
    busy.received(20_000, 60_000 + 400 * body, true)
    busy.received(250_000, 60_000 + 400 * body + 200)
  }
  expect(busy.mergeGap(100)).toBeCloseTo(200_000, -3)
})

test.each([
  [100 * KIB, 2],
  [1200 * KIB, 1],
])('two reads of %i bytes that lie 80 KiB apart take %i requests', async (length, requests) => {
  const { file, ranges } = await rig()
  await readAll(file, strided(2, length, length + 80 * KIB))
  expect(ranges()).toHaveLength(requests)
})

test.each([
  ['by default', undefined, (fetched, wanted) => expect(fetched).toBeLessThanOrEqual(3.5 * wanted)],
  ['under a budget of requests', { maxRequests: 40 }, (fetched, wanted) => expect(fetched).toBeGreaterThan(8 * wanted)],
])('the gaps around a narrow column are limited, unless requests run short: %s', async (_, budget, check) => {
  const { file, session } = await rig({ size: 16 * MIB, budget })
  const wanted = strided(128, 12 * KIB, 128 * KIB)
  const predicted = file.predictRequests(wanted.map(([offset, length]) => ({ offset, length })))
  const parts = await readAll(file, wanted)
  expect(parts.every((bytes, at) => isPattern(bytes, ...wanted[at]))).toBe(true)
  check(session.counters.bytesFetched, session.counters.bytesWanted)
  expect(session.counters.bytesFetched).toBeLessThanOrEqual(totalLength(predicted))
})

test('over any layout and link, gaps stay within their allowance and every range is covered', () => {
  const layout = fc.array(fc.tuple(fc.nat(400 * KIB), fc.integer({ min: 1, max: 50 * KIB })), {
    maxLength: 300,
    size: 'max',
  })
  const property = fc.property(
    layout,
    fc.constantFrom(NODE_LIMITS, BROWSER_LIMITS),
    fc.nat(100_000),
    (steps, limits, speed) => {
      let end = 0
      const ranges = steps.map(([gap, length]) => {
        end += gap + length
        return { offset: end - length, length }
      })
      const queue = new HostQueue('http1', limits)
      queue.network.wholeBody(speed * 100, 100)
      const wanted = totalLength(ranges)
      const unlimited = { requestsLeft: Infinity, bytesLeft: Infinity, gapBytesLeft: maxGapBytes(wanted) }
      const requests = planRequests(ranges, {
        queue,
        options: {},
        fileSize: end,
        others: 0,
        bytesWanted: wanted,
        ...unlimited,
      })
      expect(totalLength(requests.flatMap(wantedParts))).toBe(wanted)
      expect(totalLength(requests)).toBeLessThanOrEqual(Math.max(wanted + 2 * MIB, 4 * wanted))
    },
  )
  fc.assert(property, { seed: 3, numRuns: 200 })
})

test('exact reads merge only where they touch, unless requests run short', async () => {
  const readExactly = (file) =>
    Promise.all([0, 10, 30, 50].map((offset) => file.read(offset, 10, 'data', { exact: true })))
  const free = await rig()
  await readExactly(free.file)
  expect(free.ranges().sort()).toEqual(['bytes=0-19', 'bytes=30-39', 'bytes=50-59'])
  const short = await rig({ budget: { maxRequests: 2 } })
  await readExactly(short.file)
  expect(short.ranges()).toEqual(['bytes=0-59'])
})

test('requests that waited leave out their gaps once the link has proved slow', async () => {
  const { file, session } = await rig({ size: 16 * MIB, bandwidth: 4e6 })
  // Pairs of reads 120 KiB apart, which is little for the link that is assumed at first.
  const wanted = [...strided(60, KIB, 256 * KIB), ...strided(60, KIB, 256 * KIB, 120 * KIB)]
  const parts = await readAll(file, wanted)
  expect(parts.every((bytes, at) => isPattern(bytes, ...wanted[at]))).toBe(true)
  expect(session.counters.bytesFetched).toBeLessThan(8 * MIB)
})
