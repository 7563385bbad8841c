import { once } from 'node:events'
import { availableParallelism } from 'node:os'
import type { ClientOptions } from '../client/types.ts'
import type { LoadWasm } from '../client/wasm.ts'
import { createDecoder } from '../formats/parquet/decode/decoder.ts'
import { countWorkers } from '../threads/limits.ts'
import { outcomeOf } from '../threads/outcome.ts'
import { createPool, type Pool } from '../threads/worker/pool.ts'

/** In bytes of pages, as measured on two cores. Threads are then used from about 40 ms of work on. */
const OVERHEAD = 12 * 2 ** 20

/** By their size. Clients share threads, since a thread that has run for a while is much faster than a new one. */
const pools = new Map<number, Pool>()

/** Undefined where everything runs on the calling thread. */
export function findNodePool({ workers, wasm: ownWasm }: ClientOptions, wasm: LoadWasm): Pool | undefined {
  const size = countWorkers(workers, availableParallelism() - 1)
  if (size === 0) return undefined
  const pool =
    (ownWasm ? undefined : pools.get(size)) ??
    createPool({
      tools: { decoder: createDecoder(wasm), wasm },
      size,
      spawn: () => startThreads(size, wasm),
      overhead: OVERHEAD,
      defer: setImmediate,
    })
  if (!ownWasm) pools.set(size, pool)
  return pool
}

/** A script that is text starts under every bundler. Threads that cannot start are left out. */
async function startThreads(count: number, wasm: LoadWasm): Promise<MessagePort[]> {
  const [{ MessageChannel, Worker }, script] = await Promise.all([
    import('node:worker_threads'),
    import('virtual:node-worker'),
  ])
  const starts = Array.from({ length: count }, async () => {
    const { port1, port2 } = new MessageChannel()
    // The process's own flags and preloads are not meant for it.
    const worker = new Worker(script.default, {
      eval: true,
      execArgv: [],
      env: {},
      workerData: port2,
      transferList: [port2],
    })
    await once(worker, 'message')
    worker.on('message', async () => worker.postMessage(await outcomeOf(wasm)))
    // The pool learns of a failure by its port, which closes.
    worker.on('error', () => {}).unref()
    return port1 as unknown as MessagePort
  })
  return (await Promise.allSettled(starts)).flatMap((start) => (start.status === 'fulfilled' ? [start.value] : []))
}
