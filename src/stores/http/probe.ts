import { inBrowser } from '../../base/runtime.ts'
import { type Attempt, type FileEnd, TransientError } from '../store.ts'
import { chunksOf, collect, discardBody, downloadOf } from './body.ts'
import type { HttpClient } from './client.ts'
import { contentLength, contentRange, isCompressed, isPartial } from './headers.ts'
import { detectGzip, getRange, OTHER_BYTES } from './read.ts'
import { NoResponseError } from './send.ts'

/** What one request showed of a file's end. */
export interface Probed extends Partial<FileEnd> {
  /** The host stated the size in Content-Range, or sent the whole file. Otherwise `size` is inferred from a length. */
  certain: boolean
  /** The host did not send a range. */
  rangeless?: boolean
  /** The body broke off, or was not as long as the host said. */
  garbled?: boolean
}

export interface Probe {
  /** The first byte to ask for. Negative: a suffix range. */
  start: number
  /** Exclusive. Left out only when nothing hints at the size, since Azure answers an open range with the whole blob. */
  end?: number
  /** About how many bytes should come. */
  expected: number
  /** A longer body is cancelled. */
  keep: number
  /** The size that other answers let us expect, at the least. */
  least?: number
}

/** Undefined where the host refuses HEAD. */
export async function probeHead(client: HttpClient, url: string, attempt: Attempt): Promise<Probed | undefined> {
  const host = client.capabilities(url)
  let response: Response
  try {
    // With a Range, the length is that of the bytes as stored, not of a gzipped transfer.
    response = await client.send(url, 'HEAD', 'bytes=0-', attempt)
  } catch (error) {
    if (!(error instanceof NoResponseError && inBrowser())) throw error
    host.headRefusals++
    return undefined
  }
  attempt.meter?.responded()
  if (response.status === 429 || response.status === 503) throw await client.failure(response, url)
  if (response.ok) host.headRefusals = 0
  else if (response.status !== 404) host.headRefusals++
  if (!response.ok) return undefined
  if (client.isGzipped(url, response)) return { ...client.versionsOf(response), certain: false }
  const stated = contentRange(response.headers)?.size
  const size = stated ?? contentLength(response.headers)
  return { ...client.versionsOf(response), size, certain: stated !== undefined }
}

/** Asks for what should be the end of the file. */
export async function probeEnd(client: HttpClient, url: string, probe: Probe, attempt: Attempt): Promise<Probed> {
  const { start, end } = probe
  attempt.meter?.asking({ offset: start, length: probe.expected })
  const range = start < 0 ? `bytes=${start}` : `bytes=${start}-${end === undefined ? '' : end - 1}`
  const response = await getRange(client, url, range, attempt)
  const stated = contentRange(response.headers)?.size
  attempt.meter?.responded(stated)

  // Next.js answers a suffix that is longer than the file with 500, and with the size as a 416 has it.
  const tooLong = start < 0 && !response.ok && stated !== undefined
  const refusals = client.capabilities(url).servesSuffix || tooLong ? [400, 501] : [400, 500, 501]
  const refusesSuffix = start < 0 && refusals.includes(response.status)
  if (response.status === 416 || tooLong || refusesSuffix) {
    discardBody(response)
    if (stated === 0 || (start === 0 && stated === undefined))
      return { size: 0, tail: new Uint8Array(0), certain: true }
    return { size: stated, certain: false, rangeless: refusesSuffix }
  }
  if (!response.ok) throw await client.failure(response, url)
  const found = await (isPartial(response) ? readEnd(response, probe, attempt) : readAll(response, url, probe, attempt))
  // A garbled range may be one of gzipped bytes, and then the size that it shows is not the file's.
  if ((found.garbled || endsOddly(found)) && response.type === 'cors' && (await detectGzip(client, url, attempt))) {
    return probeWhole(client, url, probe, attempt)
  }
  if (found.tail !== undefined && !found.whole && found.tail.length >= 4 && !endsOddly(found))
    client.unranged.markSound(url)
  if (found.whole && found.size !== (contentLength(response.headers) ?? found.size)) client.unranged.add(url)
  if (!mayBePart(found, response, probe)) return { ...client.versionsOf(response), ...found }
  return probeWhole(client, url, probe, attempt)
}

/** WebKitGTK hands over, as they are, gzipped bytes that it cannot unpack. A long tail is only read for Parquet's footer. */
function endsOddly({ tail, whole }: Probed): boolean {
  if (whole || tail === undefined || tail.length < 4) return false
  return !/^PAR[1E]$/.test(String.fromCharCode(...tail.subarray(-4)))
}

function probeWhole(client: HttpClient, url: string, { expected }: Probe, attempt: Attempt): Promise<Probed> {
  attempt.meter?.resending()
  return probeEnd(client, url, { start: 0, expected, keep: attempt.downloadBytes }, attempt)
}

/** A range with status 200 and a hidden Content-Range passes for a short file. So does a cut body of no stated length. */
function mayBePart({ whole, size = 0 }: Probed, { headers }: Response, { start, keep, least = 0 }: Probe): boolean {
  return whole === true && size < least && (contentLength(headers) === undefined || (start > 0 && size <= keep))
}

async function readEnd(response: Response, probe: Probe, { meter }: Attempt): Promise<Probed> {
  const sent = contentRange(response.headers)
  const start = sent?.start ?? probe.start
  const length = sent?.end === undefined ? contentLength(response.headers) : sent.end - start
  if (sent === undefined && start + (length ?? 0) > (probe.end ?? Infinity)) {
    discardBody(response)
    throw new TransientError(OTHER_BYTES)
  }
  // A range that stops short of what was asked has met the end of the file.
  const sizeAfter = (bytes: number): number | undefined => (start + bytes === probe.end ? undefined : start + bytes)
  const size = sent?.size ?? (length === undefined || start < 0 ? undefined : sizeAfter(length))
  const found = { size, certain: sent?.size !== undefined }
  if (start < 0 || (length !== undefined && (length > probe.keep || start + length !== size))) {
    discardBody(response)
    return { ...found, rangeless: start < 0 }
  }
  try {
    const tail = await collect(chunksOf(response), meter, probe.keep)
    if (tail !== undefined && length === undefined) return { size: sizeAfter(tail.length), tail, certain: false }
    return tail?.length === length ? { ...found, tail } : { ...found, garbled: true }
  } catch (error) {
    // With the size in hand, an ordinary read can fetch the end, and resume it too.
    if (error instanceof TransientError && size !== undefined) return { ...found, cut: true, garbled: true }
    throw error
  }
}

async function readAll(
  response: Response,
  url: string,
  probe: Probe,
  { meter, downloadBytes }: Attempt,
): Promise<Probed> {
  // Hosts that do serve ranges may still answer a suffix range, or one from 0, with the whole file.
  const mayServeRanges = probe.start <= 0 && !isCompressed(response.headers)
  const length = contentLength(response.headers)
  if (mayServeRanges && length !== undefined && length > probe.keep) {
    discardBody(response)
    return { size: length, certain: false, rangeless: true }
  }
  const body = downloadOf(response, url, downloadBytes)
  meter?.asking({ offset: 0, length: Math.min(length ?? probe.expected, downloadBytes) })
  const tail = await collect(body, meter, mayServeRanges ? probe.keep : undefined)
  if (tail === undefined) return { size: probe.keep + 1, certain: false, rangeless: true }
  return { size: tail.length, tail, whole: true, certain: true }
}
