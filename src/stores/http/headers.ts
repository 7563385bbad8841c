import type { StoreOptions } from '../../base/options.ts'
import { DATE_VERSION, type ObservedIdentity } from '../store.ts'

export interface ContentRange {
  /** `start` and `end` (exclusive) are absent on a 416. */
  start?: number
  end?: number
  size?: number
}

/** Undefined where the header is missing, hidden by CORS or malformed. */
export function contentRange(headers: Headers): ContentRange | undefined {
  const match = /^bytes[ =](?:(\d{1,15})-(\d{1,15})|\*)\/(?:(\d{1,15})|\*)$/i.exec(headers.get('content-range') ?? '')
  if (match === null) return undefined
  const size = match[3] === undefined ? undefined : Number(match[3])
  if (match[1] === undefined) return { size }
  const [start, end] = [Number(match[1]), Number(match[2]) + 1]
  return start < end && end <= (size ?? end) ? { start, end, size } : undefined
}

export function contentLength(headers: Headers): number | undefined {
  const text = headers.get('content-length') ?? ''
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined
}

/** Other encodings, such as S3's `aws-chunked`, are labels that `fetch` does not act on. */
export function isCompressed(headers: Headers): boolean {
  return /\b(gzip|deflate|br|zstd)\b/i.test(headers.get('content-encoding') ?? '')
}

/** Some hosts send a range with status 200. */
export function isPartial(response: Response): boolean {
  return response.status === 206 || contentRange(response.headers)?.start !== undefined
}

/** Proxies weaken ETags as they please, so the weak mark is no part of the version. */
export function bareEtag(etag: string): string {
  return etag.replace(/^W\//, '').replace(/^"(.*)"$/, '$1')
}

export function versionsOf(headers: Headers, validator: StoreOptions['validator']): ObservedIdentity {
  if (validator === 'none') return {}
  const modified = Date.parse(headers.get('last-modified') ?? '')
  const dateVersion = Number.isNaN(modified) ? undefined : DATE_VERSION + new Date(modified).toISOString()
  const etag = validator === 'last-modified' ? '' : bareEtag(headers.get('etag') ?? '')
  const servedAt = Date.parse(headers.get('date') ?? '') || undefined
  return etag === '' ? { version: dateVersion, servedAt } : { version: etag, dateVersion, servedAt }
}
