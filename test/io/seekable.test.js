import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { isPattern, KIB, MIB, rig, strided } from './rig.js'

const ways = {
  read: (file, offset, length) => {
    file.seek(offset)
    return file.read(length)
  },
  readAt: (file, offset, length) => file.readAt(offset, length),
}

describe.each(Object.keys(ways))('%s', (way) => {
  async function follow(pattern, settings) {
    const { store, session, file } = await rig({ size: 96 * MIB, ...settings })
    const seekable = session.seekable(file)
    for (const [offset, length] of pattern) {
      expect(isPattern(await ways[way](seekable, offset, length), offset, length)).toBe(true)
    }
    return { bytes: store.bytesSent(), gets: session.counters.requests }
  }

  test('far-apart reads fetch exactly their ranges', async () => {
    expect(await follow(strided(40, 12 * KIB, 2 * MIB, 2 * MIB))).toEqual({ bytes: 491_520, gets: 40 })
  })

  test('backward reads fetch exactly their ranges', async () => {
    expect(await follow(strided(5, KIB, -2 * KIB, MIB))).toEqual({ bytes: 5 * KIB, gets: 5 })
  })

  test.each([0, 5 * MIB])('short skips from offset %i are served by read-ahead', async (start) => {
    expect((await follow(strided(100, 4 * KIB, 8 * KIB, start))).gets).toBeLessThanOrEqual(3)
    expect((await follow(strided(100, 4 * KIB, 64 * KIB, start))).gets).toBeLessThanOrEqual(6)
  })

  test('the whole file in order costs no extra byte', async () => {
    const { bytes, gets } = await follow(strided(150, 100_000, 100_000), { size: 15_000_000 })
    expect(bytes).toBe(15_000_000)
    expect(gets).toBeLessThanOrEqual(6)
  })

  test('a large read downloads in parts', async () => {
    const { bytes, gets } = await follow([[MIB, 9 * MIB]])
    expect(bytes).toBe(9 * MIB)
    expect(gets).toBeGreaterThan(1)
  })

  test('preadMaxSize 0 always reads ahead', async () => {
    expect(await follow([[MIB, 10]], { io: { preadMaxSize: 0 } })).toEqual({ bytes: 256 * KIB, gets: 1 })
  })

  test('any pattern, all at once, gives the right bytes', async () => {
    const { session, file } = await rig({ size: 2 * MIB })
    const reads = fc.array(fc.tuple(fc.nat(1_700_000), fc.nat(300_000)), { maxLength: 8 })
    const property = fc.asyncProperty(reads, async (pattern) => {
      const seekable = session.seekable(file)
      const results = await Promise.all(pattern.map((range) => ways[way](seekable, ...range)))
      expect(results.every((bytes, index) => isPattern(bytes, ...pattern[index]))).toBe(true)
    })
    await fc.assert(property, { seed: 3, numRuns: 15 })
  })
})

test('reads clamp to the file, and mistakes are refused', async () => {
  const { session, file } = await rig({ size: 100 })
  const seekable = session.seekable(file)
  expect(seekable.seek(-10, 'end')).toBe(90)
  expect(isPattern(await seekable.readAt(95, 50), 95, 5)).toBe(true)
  expect(isPattern(await seekable.read(50), 90, 10)).toBe(true)
  expect(seekable.seek(5, 'current')).toBe(105)
  expect(await seekable.read(1)).toHaveLength(0)
  expect(() => seekable.seek(-1)).toThrow(expect.objectContaining({ code: 'INVALID_QUERY' }))
  await expect(seekable.read(1.5)).rejects.toMatchObject({ code: 'INVALID_QUERY' })
  await seekable.close()
  await expect(seekable.readAt(0, 1)).rejects.toMatchObject({ code: 'INVALID_QUERY' })
})
