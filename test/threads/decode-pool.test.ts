// The pool and its workers, joined by message channels on one thread.
import { expect, onTestFinished, test, vi } from 'vitest'
import { createDecodePool } from '../../src/threads/worker/decode-pool.ts'
import { serveDecoding } from '../../src/threads/worker/decode-service.ts'
import { dictionaryPage, int32s, leaf, oneColumn, page, varints } from '../formats/parquet/craft.ts'
import { firstRun, lightDecoder, signal, wasmModule } from '../formats/parquet/whole-file.ts'

const ENTRIES = 400_000

// Node lacks it.
vi.stubGlobal('reportError', (error: unknown) => expect.unreachable(String(error)))

function poolOfOne() {
  const state = { spawned: 0, sent: [] as (number | undefined)[], announced: [] as unknown[] }
  const pool = createDecodePool(lightDecoder, async () => {
    state.spawned++
    const { port1, port2 } = new MessageChannel()
    onTestFinished(() => port1.close())
    port1.addEventListener('message', ({ data }) => {
      for (const job of data.jobs ?? []) state.sent.push(job.dictionary)
      if (data.prepare) state.announced.push(data.prepare)
    })
    serveDecoding(port1, () => wasmModule)
    return [port2]
  })
  return { state, pool }
}

/** One row, which is `value`, from a dictionary of 1.6 MB. */
function runOf(value: number) {
  const entries = dictionaryPage(ENTRIES, new Uint8Array(new Int32Array(ENTRIES).fill(value).buffer))
  const pages = [entries, page(1, [0, ...varints(2)], { encoding: 'RLE_DICTIONARY' })]
  return firstRun(oneColumn(leaf('required', 'INT32', 'a'), 1, { pages }))
}

const runs = [0, 1, 2].map(runOf)

test('a little work is done on the spot, and the workers start once there is more', async () => {
  const { state, pool } = poolOfOne()
  pool.prepare({ codec: 'SNAPPY', bytes: 1e6 })
  await pool.decode(runOf(0), 1, signal)
  expect(state.spawned).toBe(0)
  pool.prepare({ codec: 'SNAPPY', bytes: 1e8 })
  await pool.decode(runOf(0), 1, signal)
  expect([state.spawned, state.sent.length]).toEqual([1, 1])
})

test('the workers hear of each codec once', async () => {
  const { state, pool } = poolOfOne()
  await pool.ready()
  for (const codec of [...Array(7).fill('SNAPPY'), 'ZSTD']) {
    pool.prepare({ codec, bytes: 400_000 })
    await pool.decode(runOf(0), 1, signal)
  }
  expect(state.announced).toEqual([
    { codec: 'SNAPPY', bytes: 0 },
    { codec: 'ZSTD', bytes: 0 },
  ])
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
  vi.runAllTimers()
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
