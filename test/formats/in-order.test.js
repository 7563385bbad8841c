import { setTimeout as pause } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { awaitInOrder } from '../../src/formats/in-order.ts'

test.each([
  [1, 1, 1],
  [3, 1, 6],
  [3, 8 << 20, 2],
])(
  'for %i threads and jobs of %i bytes, %i are under way, and results keep their order',
  async (threads, bytes, most) => {
    const [results, ahead] = [[], []]
    async function* jobs() {
      for (let job = 0; job < 12; job++) {
        ahead.push(job + 1 - results.length)
        yield { bytes, result: pause((job * 7) % 5, job) }
      }
    }
    for await (const result of awaitInOrder(jobs(), threads)) results.push(result)
    expect([results, Math.max(...ahead)]).toEqual([[...Array(12).keys()], most])
  },
)

test('a result does not wait for a source that has stalled, and nor does leaving', async () => {
  async function* jobs() {
    yield { bytes: 1, result: pause(1, 'first') }
    await new Promise(() => {})
  }
  const results = awaitInOrder(jobs(), 4)
  expect([(await results.next()).value, (await results.return()).done]).toEqual(['first', true])
})

test('a failure of the source comes after the results before it', async () => {
  async function* jobs() {
    yield { bytes: 1, result: pause(5, 'first') }
    throw new Error('broke')
  }
  const results = awaitInOrder(jobs(), 4)
  expect((await results.next()).value).toBe('first')
  await expect(results.next()).rejects.toThrow('broke')
})
