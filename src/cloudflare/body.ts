import { ParquetFetchError } from '../base/errors.ts'
import type { OutputFormat } from '../base/options.ts'
import type { EncodedRun } from '../client/scan.ts'
import { noticeAfterCut } from './cut-chunks.ts'

/** workerd's own. A write to it fails once the client is gone, whereas a ReadableStream is not always cancelled. */
declare const IdentityTransformStream: new () => TransformStream<Uint8Array, Uint8Array>

export interface Ending {
  error?: unknown
  disconnected?: boolean
}

/** Whether a client that has taken nothing for so many milliseconds must give up its memory. */
export type IsStalled = (idle: number) => boolean

type Delivery = 'taken' | 'gone' | 'stalled'

const POLL_MILLISECONDS = 100

/** Rejects if the scan fails before its first byte. After that, `ended` tells how the body ended. */
export async function startBody(
  run: EncodedRun,
  format: OutputFormat,
  isStalled: IsStalled,
): Promise<{ body: ReadableStream<Uint8Array>; ended: Promise<Ending> }> {
  const first = await run.next()
  const { readable, writable } = new IdentityTransformStream()
  const writer = writable.getWriter()

  function deliver(chunk: Uint8Array): Promise<Delivery> {
    let timer: ReturnType<typeof setInterval>
    // Polls are counted, not timed, so that another request's long stretch of CPU work is not held against this client.
    let polls = 0
    return new Promise<Delivery>((resolve) => {
      timer = setInterval(() => isStalled(++polls * POLL_MILLISECONDS) && resolve('stalled'), POLL_MILLISECONDS)
      writer.write(chunk).then(
        () => resolve('taken'),
        () => resolve('gone'),
      )
    }).finally(() => clearInterval(timer))
  }

  async function pump(): Promise<Ending> {
    // Nothing below waits for the client, which may never read again.
    const ignore = (): void => {}
    try {
      for (let chunk = first; chunk; chunk = await run.next()) {
        const delivery = await deliver(chunk)
        if (delivery === 'gone') return { disconnected: true }
        if (delivery === 'stalled') {
          const error = new ParquetFetchError('LIMIT_EXCEEDED', 'The client stopped taking data.')
          writer.write(noticeAfterCut(format, error.code)).then(() => writer.abort(error), ignore)
          return { error }
        }
      }
      writer.close().catch(ignore)
      return {}
    } catch (error) {
      writer.abort(error).catch(ignore)
      return { error }
    } finally {
      run.close()
    }
  }

  return { body: readable, ended: pump() }
}
