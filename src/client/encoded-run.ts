import { buffersOf } from '../arrow/transfer.ts'
import type { Batch, TableSchema } from '../arrow/types.ts'
import { free } from '../base/free.ts'
import { inBrowser } from '../base/runtime.ts'
import type { Consumer, Rows, Run, RunItem } from '../engine/types.ts'
import { encode, type OutputChunk, prefetchEncoder } from '../export/encode.ts'
import { type EncodeOptions, reordersRows } from '../export/options.ts'
import { checkSameCrs } from '../geo/crs.ts'
import type { Output } from './host.ts'

/** An encoder is slower than a scan, so rows that are read far ahead of it would only wait in memory. */
export function encoderAsConsumer({ format }: Output, memory: number): Consumer {
  const statesCrs = format !== 'csv' && format !== 'ndjson'
  return {
    readAheadBytes: Math.max(16 << 20, memory / (inBrowser() ? 2 : 4)),
    batchBytes: (columns) => Math.max(2 << 20, columns * (8 << 10)),
    borrowsBatches: true,
    keepsDictionaries: format !== 'arrow',
    checkFile: statesCrs ? checkSameCrs : undefined,
  }
}

/** A run of rows in an output format. `cursor` is where the run starts. */
export async function* encodedRun(
  rows: Run<Rows>,
  { format, options }: Output,
  { cursor, ...tools }: Pick<EncodeOptions, 'wasm' | 'sortSpace' | 'workers'> & { cursor: string | undefined },
): Run<OutputChunk | undefined> {
  prefetchEncoder(format)
  // Most errors show by the first batch, so no header goes out before it.
  let latest = (await rows.next()).value as RunItem<Rows>
  // A batch may be only partly encoded, so the cursor of a chunk is the one from before that batch.
  const cursors = [cursor]
  const progress = { batches: Infinity }
  let written = 0

  async function* batches(): AsyncGenerator<Batch> {
    for (;;) {
      const { batch } = latest.value
      if (batch) {
        yield batch
        free(buffersOf(batch))
        if (!reordersRows(options)) cursors.push(latest.cursor)
        const isFull = Math.max(written, latest.metrics.bytesWanted) >= (options.piece?.bytes ?? Infinity)
        if (isFull && latest.cursor !== undefined) return
      }
      const step = await rows.next()
      if (step.done) return
      latest = step.value
    }
  }

  try {
    for await (const value of encode(latest.value.schema as TableSchema, batches(), format, {
      ...options,
      ...tools,
      progress,
    })) {
      written += value.length
      yield { value, cursor: cursors[Math.min(progress.batches, cursors.length - 1)], metrics: latest.metrics }
    }
    yield { ...latest, value: undefined }
  } finally {
    await rows.return()
  }
}
