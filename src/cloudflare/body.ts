import type { Reading } from '../client/reading.ts'
import { ParquetFetchError } from '../errors.ts'
import type { OutputFormat } from '../options.ts'
import { spoiler } from './spoiler.ts'

export interface Ending {
  error?: unknown
  disconnected?: boolean
}

/** Rejects if the scan fails before its first byte. After that, `ended` tells how the body ended. */
export async function startBody(
  reading: Reading,
  format: OutputFormat,
  clientTimeout: number,
): Promise<{ body: ReadableStream<Uint8Array>; ended: Promise<Ending> }> {
  let ready = await reading.nextChunk(format, {})
  let timer: ReturnType<typeof setTimeout> | undefined
  let stalled: ParquetFetchError | undefined
  let report: (ending: Ending) => void
  const ended = new Promise<Ending>((resolve) => {
    report = resolve
  })

  function end(ending: Ending): void {
    clearTimeout(timer)
    reading.close()
    report(ending)
  }

  function watchClient(): void {
    timer = setTimeout(() => {
      stalled = new ParquetFetchError('LIMIT_EXCEEDED', `The client took no byte for ${clientTimeout} ms.`)
      ready = spoiler(format, stalled.code)
      end({ error: stalled })
    }, clientTimeout)
  }

  const source: UnderlyingDefaultSource<Uint8Array> = {
    start: watchClient,
    async pull(controller) {
      clearTimeout(timer)
      if (stalled && !ready) throw stalled
      try {
        const chunk = ready ?? (await reading.nextChunk(format, {}))
        ready = undefined
        if (!chunk) {
          end({})
          return controller.close()
        }
        controller.enqueue(chunk)
        if (!stalled) watchClient()
      } catch (error) {
        end({ error })
        throw error
      }
    },
    cancel: () => end({ disconnected: true }),
  }
  return { body: new ReadableStream(source, { highWaterMark: 0 }), ended }
}
