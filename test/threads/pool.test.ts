// The pool and its workers, joined by message channels on one thread.
import { expect, onTestFinished, test, vi } from 'vitest'
import type { Task } from '../../src/formats/tasks.ts'
import { createPool } from '../../src/threads/worker/pool.ts'
import { servePool } from '../../src/threads/worker/pool-service.ts'
import { TASKS } from '../../src/threads/worker/tasks.ts'
import { dictionaryPage, int32s, leaf, oneColumn, page, varints } from '../formats/parquet/craft.ts'
import { firstRun, lightDecoder, signal, wasmModule } from '../formats/parquet/whole-file.ts'

const ENTRIES = 400_000

const tools = { decoder: lightDecoder, wasm: () => wasmModule }

function poolOfOne(overhead = 0) {
  const state = {
    spawned: 0,
    sent: [] as (number | undefined)[],
    announced: [] as unknown[],
    port: undefined as MessagePort | undefined,
  }
  const spawn = async () => {
    state.spawned++
    const { port1, port2 } = new MessageChannel()
    onTestFinished(() => port1.close())
    port1.addEventListener('message', ({ data }) => {
      for (const job of data.jobs ?? []) if (job.run) state.sent.push(job.run.dictionary)
      if (data.prepare) state.announced.push(data.prepare.codec)
    })
    servePool(port1, () => wasmModule)
    state.port = port1
    return [port2]
  }
  const { decoder, offload } = createPool({ tools, size: 1, spawn, overhead })
  return { state, pool: decoder, offload }
}

/** One row, which is `value`, from a dictionary of 1.6 MB. */
function runOf(value: number) {
  const entries = dictionaryPage(ENTRIES, new Uint8Array(new Int32Array(ENTRIES).fill(value).buffer))
  const pages = [entries, page(1, [0, ...varints(2)], { encoding: 'RLE_DICTIONARY' })]
  return firstRun(oneColumn(leaf('required', 'INT32', 'a'), 1, { pages }))
}

const runs = [0, 1, 2].map(runOf)

test('workers are started, and later used, only while the runs under way have much to decode', async () => {
  const { state, pool } = poolOfOne(4e6)
  const [small, large] = [new AbortController(), new AbortController()]
  const decode = async ({ signal }: AbortController, bytes: number) => {
    pool.prepare({ codec: 'SNAPPY', pages: { bytes, rows: 1, signal } })
    await pool.decode(runOf(0), 1, signal)
    return [state.spawned, state.sent.length]
  }
  expect(await decode(small, 1e6)).toEqual([0, 0])
  expect(await decode(large, 1e8)).toEqual([1, 1])
  expect(await decode(small, 1e6)).toEqual([1, 2])
  large.abort()
  expect(await decode(small, 1e6)).toEqual([1, 2])
})

test('the workers hear of each codec once', async () => {
  const { state, pool } = poolOfOne()
  await pool.ready()
  for (const codec of [...Array(7).fill('SNAPPY'), 'ZSTD']) {
    pool.prepare({ codec })
    await pool.decode(runOf(0), 1, signal)
  }
  expect(state.announced).toEqual(['SNAPPY', 'ZSTD'])
})

test('a worker keeps the dictionaries that come again, as many as fit, until it is idle', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const { state, pool } = poolOfOne()
  await pool.ready()
  const wasSent = async (order: number[]) => {
    const columns = await Promise.all(order.map((value) => pool.decode(runs[value], 1, signal)))
    expect(columns.map(([column]) => column.values?.[0])).toEqual(order)
    return state.sent.splice(0).map((length) => Number(length !== undefined))
  }
  expect(await wasSent([0, 0, 0, 1, 1, 0, 1])).toEqual([1, 1, 0, 1, 1, 0, 0])
  expect(await wasSent([2, 2, 1, 0, 0])).toEqual([1, 1, 0, 1, 0])
  vi.advanceTimersByTime(2000)
  expect(await wasSent([0, 0])).toEqual([1, 0])
})

test('the encoded results of one chunk share one dictionary', async () => {
  const { pool } = poolOfOne()
  await pool.ready()
  const pages = [dictionaryPage(1, int32s(7)), page(1, [0, ...varints(2)], { encoding: 'RLE_DICTIONARY' })]
  const run = { ...firstRun(oneColumn(leaf('required', 'INT32', 'a'), 1, { pages })), encoded: true }
  const [first] = await pool.decode(run, 1, signal)
  const [second] = await pool.decode(run, 1, signal)
  expect(first.dictionary?.values).toEqual(Int32Array.of(7))
  expect(second.dictionary).toBe(first.dictionary)
})

const reverse: Task<Uint8Array<ArrayBuffer>, unknown> = {
  name: 'reverse',
  run(bytes) {
    if (bytes[0] === 9) throw new RangeError('nine')
    return bytes[0] === 8 ? () => 'cannot be cloned' : bytes[0] === 7 ? new Promise(() => {}) : bytes.toReversed()
  },
}
TASKS.reverse = async () => reverse

test('a large task goes to a worker with its buffers, and a small one stays', async () => {
  const { offload } = poolOfOne(4e6)
  for (const [work, left] of [
    [1e3, 2],
    [1e8, 0],
    [1e3, 2],
  ]) {
    const bytes = Uint8Array.of(1, 2)
    expect(await offload(reverse, bytes, { work, signal, transfer: [bytes.buffer] })).toEqual(Uint8Array.of(2, 1))
    expect(bytes.length).toBe(left)
  }
})

test('a task that fails, that cannot answer or whose worker ends is rejected, and the pool goes on', async () => {
  const { offload, state } = poolOfOne()
  const run = (first: number) => offload(reverse, Uint8Array.of(first), { work: 1e8, signal })
  await expect(run(9)).rejects.toThrow(new RangeError('nine'))
  await expect(run(8)).rejects.toThrow(/clone/)
  const endless = run(7)
  setTimeout(() => state.port?.close())
  await expect(endless).rejects.toMatchObject({ code: 'INTERNAL' })
  expect([await run(1), state.spawned]).toEqual([Uint8Array.of(1), 2])
})

test('a thread with a core of its own does all the work where no worker can start', async () => {
  const spawn = () => Promise.reject(new Error('no threads'))
  const { decoder } = createPool({ tools, size: 1, spawn, overhead: 1, defer: setImmediate })
  const columns = await Promise.all(runs.map((run) => decoder.decode(run, 1, signal)))
  expect(columns.map(([column]) => column.values?.[0])).toEqual([0, 1, 2])
})
