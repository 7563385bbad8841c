import { joinBytes } from '../../base/bytes.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { inBrowser } from '../../base/runtime.ts'
import { type Meter, TransientError } from '../store.ts'
import { contentLength } from './headers.ts'

export function discardBody(response: Response): void {
  response.body?.cancel().catch(() => undefined)
}

/** Leaving early cancels the download. */
export async function* chunksOf(response: Response): AsyncGenerator<Uint8Array> {
  if (response.body === null) return
  const reader = response.body.getReader()
  let ended = false
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
    ended = true
  } catch (cause) {
    throw brokenBody(cause)
  } finally {
    if (!ended) reader.cancel().catch(() => undefined)
  }
}

/** All of a body as one chunk. A browser does that for far less than it takes to set up a stream. */
export async function* readAsOneChunk(response: Response, onBreak: () => void): AsyncGenerator<Uint8Array> {
  const buffer = await response.arrayBuffer().catch((cause) => {
    onBreak()
    throw brokenBody(cause)
  })
  yield new Uint8Array(buffer)
}

const SCRATCH_BYTES = 256 * 1024
const MAX_SCRATCHES = 16
const scratches: ArrayBuffer[] = []

/**
 * Like `chunksOf`, but each chunk is overwritten by the next. A browser would otherwise allocate the whole download a
 * second time, and fresh memory costs more than the copy into it.
 */
export async function* lentChunksOf(response: Response): AsyncGenerator<Uint8Array> {
  const reader = inBrowser() ? byteReaderOf(response) : undefined
  if (reader === undefined) return yield* chunksOf(response)
  let scratch = scratches.pop() ?? new ArrayBuffer(SCRATCH_BYTES)
  let ended = false
  try {
    while (!ended) {
      const { done, value } = await reader.read(new Uint8Array(scratch))
      ended = done
      if (value === undefined) return
      scratch = value.buffer
      if (value.length > 0) yield value
    }
    if (scratches.length < MAX_SCRATCHES) scratches.push(scratch)
  } catch (cause) {
    throw brokenBody(cause)
  } finally {
    if (!ended) reader.cancel().catch(() => undefined)
  }
}

function byteReaderOf({ body }: Response): ReadableStreamBYOBReader | undefined {
  try {
    return body?.getReader({ mode: 'byob' })
  } catch {
    // Not every browser's bodies are byte streams.
    return undefined
  }
}

function brokenBody(cause: unknown): TransientError {
  return new TransientError('the connection broke in the middle of a response', { cause })
}

/** The body of a response that holds the whole file, up to the limit. */
export async function* downloadOf(response: Response, url: string, limit: number): AsyncGenerator<Uint8Array> {
  const tooLarge = (): Error =>
    new ParquetFetchError(
      'RANGE_UNSUPPORTED',
      `the host ignores Range requests or serves the file gzipped, and the file is over the ${limit / 2 ** 20} MiB that ` +
        'may be downloaded whole. Serve it with ranges and no Content-Encoding, or download it and read the local copy.',
      { url },
    )
  if ((contentLength(response.headers) ?? 0) > limit) {
    discardBody(response)
    throw tooLarge()
  }
  let length = 0
  for await (const chunk of chunksOf(response)) {
    length += chunk.length
    if (length > limit) throw tooLarge()
    yield chunk
  }
}

/** Undefined once there are more than `limit` bytes. */
export async function collect(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  meter: Meter | undefined,
  limit = Number.POSITIVE_INFINITY,
): Promise<Uint8Array | undefined> {
  const parts: Uint8Array[] = []
  let length = 0
  for await (const chunk of chunks) {
    meter?.received(chunk.length)
    length += chunk.length
    if (length > limit) return undefined
    parts.push(chunk)
  }
  return joinBytes(parts)
}
