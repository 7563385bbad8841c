import { buffersOf } from '../../arrow/transfer.ts'
import { kernelHeaps } from '../../base/kernel.ts'
import { quiet } from '../../base/quiet.ts'
import type { LoadWasm } from '../../client/wasm.ts'
import { createDecoder } from '../../formats/parquet/decode/decoder.ts'
import { type Outcome, outcomeOf } from '../outcome.ts'
import {
  type Job,
  type JobBatch,
  keptDictionaries,
  listColumns,
  type Need,
  type PoolMessage,
  perform,
  type TaskCall,
  unpackJobs,
  type WorkerMessage,
} from './decode-jobs.ts'
import { TASKS } from './tasks.ts'

/** A worker of the pool: answers the batches that come through `port`, in order. */
export function servePool(port: MessagePort, wasm: LoadWasm): void {
  const decoder = createDecoder(wasm)
  // Jobs are cancelled before they are sent, or not at all.
  const { signal } = new AbortController()
  const dictionaries = keptDictionaries<Uint8Array>()
  let previous = Promise.resolve()

  async function run(job: Job | TaskCall, transfer: ArrayBuffer[]): Promise<unknown> {
    if ('task' in job) {
      const task = await TASKS[job.task]()
      const output = await task.run(job.input as never, { decoder, wasm, signal, runs: job.runs })
      transfer.push(...(task.transfer?.(output) ?? []))
      return output
    }
    const result = await perform(decoder, job, signal)
    transfer.push(...buffersOf(listColumns(job.call, result)))
    return result
  }

  async function prepare(need: Need): Promise<void> {
    if ('codec' in need) decoder.prepare(need)
    else await (await TASKS[need.task]()).load?.(need.input as never)
  }

  async function answer(batch: JobBatch): Promise<void> {
    const outcomes: Outcome<unknown>[] = []
    const transfer = [batch.bytes.buffer]
    for (const job of unpackJobs(batch, dictionaries)) outcomes.push(await outcomeOf(() => run(job, transfer)))
    const sent = await outcomeOf(() => reply(outcomes, [...new Set(transfer)]))
    // Without an answer the query would wait forever.
    if ('error' in sent) reply(outcomes.map(() => sent))
  }

  function reply(outcomes: Outcome<unknown>[], transfer: ArrayBuffer[] = []): void {
    port.postMessage({ outcomes, spare: transfer[0], heapBytes: kernelHeaps.bytes } satisfies WorkerMessage, transfer)
  }

  async function handle(message: Exclude<PoolMessage, { prepare: Need }>): Promise<void> {
    if ('warmUp' in message) reply([await outcomeOf(decoder.ready)])
    else if ('forget' in message) dictionaries.clear()
    else await answer(message)
  }

  port.onmessage = ({ data }: MessageEvent<PoolMessage>) => {
    if ('prepare' in data) quiet(prepare(data.prepare))
    else previous = previous.then(() => handle(data))
  }
}
