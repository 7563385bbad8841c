import { buffersOf } from '../../arrow/transfer.ts'
import type { Column } from '../../arrow/types.ts'
import type { LoadWasm } from '../../client/wasm.ts'
import { createDecoder } from '../../formats/parquet/decode/decoder.ts'
import { outcomeOf } from '../outcome.ts'
import {
  type BatchReply,
  type JobBatch,
  keptDictionaries,
  listColumns,
  type PoolMessage,
  perform,
  unpackJobs,
} from './decode-jobs.ts'

/** A decode worker: answers the batches that come through `port`, in order. */
export function serveDecoding(port: MessagePort, wasm: LoadWasm): void {
  const decoder = createDecoder(wasm)
  // Jobs are cancelled before they are sent, or not at all.
  const { signal } = new AbortController()
  const dictionaries = keptDictionaries<Uint8Array>()
  let previous = Promise.resolve()

  async function answer(batch: JobBatch): Promise<void> {
    const reply: BatchReply = { outcomes: [], spare: batch.bytes.buffer }
    const columns: Column[] = []
    for (const job of unpackJobs(batch, dictionaries)) {
      const outcome = await outcomeOf(() => perform(decoder, job, signal))
      if ('value' in outcome) columns.push(...listColumns(job.call, outcome.value))
      reply.outcomes.push(outcome)
    }
    port.postMessage(reply, [...buffersOf(columns), reply.spare])
  }

  port.onmessage = ({ data }: MessageEvent<PoolMessage>) => {
    if ('prepare' in data) decoder.prepare(data.prepare)
    else if ('warmUp' in data) outcomeOf(decoder.ready).then((ready) => port.postMessage({ ready }))
    else if ('forget' in data) previous = previous.then(() => dictionaries.clear())
    // A reply that cannot be sent must reach the page as this worker's failure, or the scan would wait forever.
    else previous = previous.then(() => answer(data)).catch(reportError)
  }
}
