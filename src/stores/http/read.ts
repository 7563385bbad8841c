import type { ByteRange } from '../../base/options.ts'
import { inBrowser } from '../../base/runtime.ts'
import { type Attempt, type RangeResponse, TransientError } from '../store.ts'
import { chunksOf, collect, discardBody, downloadOf, lentChunksOf, readAsOneChunk } from './body.ts'
import type { HttpClient } from './client.ts'
import { contentLength, contentRange, isCompressed, isPartial } from './headers.ts'

export const OTHER_BYTES = 'the host sent other bytes than the range that was asked for'

/** A body of at most this many bytes comes in one or two packets' time, so nothing is gained by streaming it. */
const SHORT_BODY = 32 * 1024

export async function readRange(
  client: HttpClient,
  url: string,
  { offset, length }: ByteRange,
  attempt: Attempt,
): Promise<RangeResponse> {
  // Where CORS hides the size, asking for one byte past the end shows whether the file ends where it should.
  const testsEnd = offset + length === attempt.fileSize && inBrowser() && !client.capabilities(url).showsContentRange
  const response = await getRange(client, url, `bytes=${offset}-${offset + length - (testsEnd ? 0 : 1)}`, attempt)
  if (response.status === 416) return afterRefusedRange(client, url, response, attempt)
  if (!response.ok) throw await client.failure(response, url)
  const versions = client.versionsOf(response)
  const discard = (): void => discardBody(response)
  if (!isPartial(response))
    return { identity: versions, body: downloadOf(response, url, attempt.downloadBytes), whole: true, discard }

  const watched = (body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
    response.type === 'cors' && !client.unranged.isSound(url) ? watchForGzip(body, length, client, url, attempt) : body
  const host = client.capabilities(url)
  const isShort =
    (contentLength(response.headers) ?? Infinity) <= SHORT_BODY &&
    inBrowser() &&
    client.unranged.isSound(url) &&
    !host.breaksBodies
  const read = (): AsyncIterable<Uint8Array> =>
    isShort ? readAsOneChunk(response, () => (host.breaksBodies = true)) : watched(lentChunksOf(response))
  const sent = contentRange(response.headers)
  const sentLength = contentLength(response.headers)
  if (sent?.start !== undefined && sent.end !== undefined) {
    const identity = { ...versions, size: sent.size }
    const holdsStart = sent.start <= offset && offset < sent.end
    if (!holdsStart || (sentLength ?? sent.end - sent.start) > sent.end - sent.start) {
      return { identity, body: unusable(response), discard }
    }
    const exact = sent.start === offset && sent.end <= offset + length
    return {
      identity,
      body: exact ? read() : trimmed(response, offset - sent.start, length),
      lent: !isShort,
      discard,
    }
  }
  if (testsEnd && (sentLength === length || sentLength === length + 1)) {
    return { identity: { ...versions, size: offset + sentLength }, body: watched(chunksOf(response)), discard }
  }
  const misplaced = response.headers.has('content-range') || (sentLength ?? 0) > length
  return {
    identity: versions,
    body: misplaced ? unusable(response) : read(),
    lent: !isShort,
    discard,
  }
}

/** With no Range, a browser sends no preflight, and a host is free to compress the transfer. */
export async function readWhole(
  client: HttpClient,
  url: string,
  maxBytes: number,
  attempt: Attempt,
): Promise<Uint8Array | undefined> {
  const response = await client.send(url, 'GET', undefined, attempt)
  attempt.meter?.responded()
  if (!response.ok) throw await client.failure(response, url)
  return collect(chunksOf(response), attempt.meter, maxBytes)
}

/** Either the file has shrunk, or a cache has answered falsely. Its last byte tells which, and shows its version. */
async function afterRefusedRange(
  client: HttpClient,
  url: string,
  refusal: Response,
  attempt: Attempt,
): Promise<RangeResponse> {
  const { fileSize = 1 } = attempt
  discardBody(refusal)
  attempt.meter?.resending()
  const response = await getRange(client, url, `bytes=${fileSize - 1}-${fileSize - 1}`, attempt)
  const size = contentRange(response.headers)?.size
  if (!response.ok && size !== fileSize) throw await client.failure(response, url)
  const identity = response.ok ? { ...client.versionsOf(response), size } : {}
  return { identity, body: unusable(response, 'the host answered 416 to a range that lies within the file') }
}

/** A range of a compressed body cannot be unpacked, so such a file is asked for whole. */
export async function getRange(client: HttpClient, url: string, range: string, attempt: Attempt): Promise<Response> {
  const response = await client.send(url, 'GET', range, attempt)
  if (!isPartial(response) || !isCompressed(response.headers)) return response
  discardBody(response)
  attempt.meter?.resending()
  return client.send(url, 'GET', undefined, attempt)
}

/**
 * Whether a range's body failed because Firefox tried to unpack it, under a Content-Encoding that CORS hides. The ten
 * bytes of a gzip header unpack to nothing. From then on the file is asked for whole.
 */
export async function detectGzip(client: HttpClient, url: string, attempt: Attempt): Promise<boolean> {
  if (client.unranged.has(url) || client.unranged.isSound(url)) return client.unranged.has(url)
  attempt.meter?.resending()
  const response = await client.send(url, 'GET', 'bytes=0-9', attempt)
  if (response.status !== 206 || contentLength(response.headers) !== 10) {
    discardBody(response)
    return false
  }
  const gzipped = (await collect(chunksOf(response), undefined, 10))?.length === 0
  if (gzipped) client.unranged.add(url)
  else client.unranged.markSound(url)
  return gzipped
}

/** A body that breaks may be gzipped. One that comes at its full length shows that the file is not. */
async function* watchForGzip(
  body: AsyncIterable<Uint8Array>,
  length: number,
  client: HttpClient,
  url: string,
  attempt: Attempt,
): AsyncGenerator<Uint8Array> {
  try {
    let received = 0
    for await (const chunk of body) {
      received += chunk.length
      yield chunk
    }
    if (received === length) client.unranged.markSound(url)
  } catch (error) {
    await detectGzip(client, url, attempt)
    throw error
  }
}

async function* trimmed(response: Response, skip: number, length: number): AsyncGenerator<Uint8Array> {
  let at = 0
  for await (const chunk of chunksOf(response)) {
    yield chunk.subarray(Math.max(0, skip - at), skip + length - at)
    at += chunk.length
    if (at >= skip + length) return
  }
}

// Fails only when read, so that the caller first sees whether the file has changed.
function unusable(response: Response, fault = OTHER_BYTES): Iterable<Uint8Array> {
  discardBody(response)
  return {
    [Symbol.iterator]() {
      throw new TransientError(fault)
    },
  }
}
