import { ParquetFetchError } from '../../base/errors.ts'
import { inBrowser, needsCors } from '../../base/runtime.ts'
import { type Attempt, DATE_VERSION, type FileEnd, type FileIdentity, type Requester } from '../store.ts'
import type { HttpClient } from './client.ts'
import { MAX_SIZE_PROBES } from './limits.ts'
import { type Probe, type Probed, probeEnd, probeHead } from './probe.ts'
import { NoResponseError } from './send.ts'
import type { Siblings } from './siblings.ts'

/** Unwanted bytes that are cheaper to receive than to cancel. */
const SLACK = 64 * 1024
/** When a guess proves too high and the host hides the size, a file this small is read whole. */
const SMALL_FILE = 2 * 1024 * 1024
/** After so many refusals in a row HEAD is left out, until it is tried again in case they were passing faults. */
const HEAD_REFUSALS = { giveUp: 2, tryAgain: 32 }
/** These signatures cover the method, so HEAD is refused. */
const SIGNED_FOR_GET = /[?&](x-amz-signature|x-goog-signature|awsaccesskeyid|googleaccessid)=/i

export interface Opening {
  client: HttpClient
  url: string
  requester: Requester
  /** How many last bytes to read. Undefined: only the size matters. */
  tailLength?: (size: number | undefined) => number
  siblings?: Siblings
}

/** Finds a file's size and version, which always come from a GET: a HEAD may describe a gzipped transfer. */
export async function openFile(opening: Opening): Promise<FileEnd> {
  try {
    await opening.siblings?.wait()
    return await findSize(opening, await askFirst(opening))
  } finally {
    opening.siblings?.release()
  }
}

/** One request, unless its answer is in doubt. */
export async function checkFile(opening: Opening, expected: FileIdentity): Promise<FileEnd> {
  const { client, url, requester } = opening
  if (takesHead(opening)) {
    const seen = await requester.send(url, 'open', (attempt) => probeHead(client, url, attempt))
    // The HEAD of a gzipped file shows no size, and asking for one downloads the file. An ETag vouches for it.
    const size = seen?.size ?? (hasEtag(expected) ? expected.size : undefined)
    const same = size === expected.size && [seen?.version, seen?.dateVersion].includes(expected.version)
    if (seen !== undefined && size !== undefined && (same || seen.certain)) return { ...seen, size }
  }
  return findSize({ client, url, requester }, { size: expected.size, certain: false })
}

function hasEtag({ version }: FileIdentity): boolean {
  return version !== undefined && !version.startsWith(DATE_VERSION)
}

interface FirstAnswer extends Probed {
  /** A longer body to accept from the next request. */
  keep?: number
}

async function askFirst(opening: Opening): Promise<FirstAnswer | undefined> {
  const { client, url, requester, tailLength, siblings } = opening
  const host = client.capabilities(url)
  if (!needsCors(url) && host.servesSuffix !== false) {
    const seen = await requester.send(url, tailLength ? 'footer' : 'open', (attempt) => askSuffix(opening, attempt))
    host.servesSuffix = seen !== undefined && !seen.rangeless
    return seen
  }
  const guessing = guessProbe(opening) !== undefined
  if (!guessing && !takesHead(opening)) return undefined
  const seen = await requester.send(url, guessing ? 'footer' : 'open', (attempt) => askGuessOrHead(opening, attempt))
  if (seen?.size !== undefined) siblings?.add(seen.size)
  return seen
}

async function askSuffix({ client, url, tailLength }: Opening, attempt: Attempt): Promise<Probed | undefined> {
  const length = tailLength?.(undefined) ?? 1
  try {
    return await probeEnd(client, url, { start: -length, expected: length, keep: length + SLACK }, attempt)
  } catch (error) {
    // Azurite answers a suffix range with a malformed header. In a browser, a redirect to another origin makes it need
    // a preflight. A closed range is tried next, which also serves as the retry of a passing fault.
    if (error instanceof NoResponseError && (inBrowser() || !client.capabilities(url).servesSuffix)) return undefined
    throw error
  }
}

// Decided as the request leaves, since siblings may have answered while it was queued.
async function askGuessOrHead(opening: Opening, attempt: Attempt): Promise<FirstAnswer | undefined> {
  const guess = guessProbe(opening)
  if (guess === undefined) {
    const seen = await probeHead(opening.client, opening.url, attempt)
    return seen && { size: seen.size, certain: false }
  }
  const seen = await probeEnd(opening.client, opening.url, guess, attempt)
  if (seen.size === undefined) return { ...seen, keep: Math.min(guess.start, SMALL_FILE) }
  return { ...seen, certain: seen.certain || (seen.tail !== undefined && seen.size >= guess.least) }
}

function guessProbe({ client, url, tailLength, siblings }: Opening): (Probe & { least: number }) | undefined {
  const likely = siblings?.guess()
  if (likely === undefined || tailLength === undefined) return undefined
  const start = Math.max(0, likely.least - tailLength(likely.least))
  if (start > SMALL_FILE && !client.capabilities(url).showsContentRange) return undefined
  return {
    start,
    end: likely.most + SLACK,
    expected: likely.most - start,
    keep: likely.most - start + SLACK,
    least: likely.least,
  }
}

function takesHead({ client, url }: Opening): boolean {
  const host = client.capabilities(url)
  if (SIGNED_FOR_GET.test(url)) return false
  return host.headRefusals < HEAD_REFUSALS.giveUp || ++host.headRefusals % HEAD_REFUSALS.tryAgain === 0
}

/** Reads from near the supposed end until the host states the size, or two of its answers agree on it. */
async function findSize(
  { client, url, requester, tailLength }: Opening,
  first: FirstAnswer | undefined,
): Promise<FileEnd> {
  if (first?.certain && first.size !== undefined) return { ...first, size: first.size }
  let supposed = first?.size
  let shown: number | undefined
  let disputed = false
  for (let probes = 0; probes < MAX_SIZE_PROBES; probes++) {
    const length: number = tailLength && !disputed ? tailLength(supposed) : 1
    const start: number = supposed === undefined ? 0 : Math.max(0, supposed - length)
    const keep = Math.max(length + SLACK, first?.keep ?? 0)
    const showsSize = client.capabilities(url).showsContentRange ?? !needsCors(url)
    // Where the size is hidden, one byte more than there should be shows whether the file ends there.
    const closed = showsSize
      ? Math.max(1, supposed ?? first?.keep ?? 1)
      : supposed === undefined
        ? undefined
        : supposed + 1
    const probe = { start, end: closed, expected: Math.min(length, supposed ?? length), keep, least: supposed }
    const seen: Probed = await requester.send(url, tailLength ? 'footer' : 'open', (attempt) =>
      probeEnd(client, url, probe, attempt),
    )
    const { size } = seen
    const agreed = size === supposed || (first?.keep !== undefined && seen.tail !== undefined)
    // Across origins, only a body that was read shows that the size is not that of gzipped bytes.
    const unread = needsCors(url) && supposed === undefined && seen.tail === undefined
    if (size !== undefined && !unread && (seen.certain || (agreed && !seen.rangeless))) return { ...seen, size }
    disputed = supposed !== undefined
    // A host that caps its ranges makes the file look shorter than it is, so the larger size is tested first.
    if (size === undefined) supposed = shown === supposed ? undefined : shown
    else supposed = size > start ? Math.max(size, supposed ?? 0) : size
    shown = size
  }
  const message = `the host does not show the file's size. Have it send and expose Content-Range, or pass { url, size }.`
  throw new ParquetFetchError('RANGE_UNSUPPORTED', message, { url })
}
