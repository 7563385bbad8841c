// Ways in which real hosts misbehave, each as an `onRequest` hook of the loopback store.
import { gzipSync } from 'node:zlib'

const isGet = (request) => request.method === 'GET'
const withHeaders = (reply, headers) => ({ ...reply, headers: { ...reply.headers, ...headers } })
const boundsOf = (request) =>
  /^bytes=(\d+)-(\d+)$/
    .exec(request.range ?? '')
    ?.slice(1)
    .map(Number)

/** The first hook that answers wins. */
export const all =
  (...hooks) =>
  (request, normal) =>
    hooks.reduce((reply, hook) => reply ?? hook(request, normal), undefined)

export const refusesHead = (cors) => (request) => (request.method === 'HEAD' ? { status: 403, cors } : undefined)

export const ignoresSuffix = (request, normal) =>
  request.range?.startsWith('bytes=-') ? normal({ range: undefined }) : undefined

/** As Azure does for an anonymous request: only `bytes=N-M` is a range. */
export const wantsClosedRanges = (request, normal) => (boundsOf(request) ? undefined : normal({ range: undefined }))

/** As Next.js does for a file in `public/`. */
export const failsLongSuffix = (size) => (request) =>
  Number(/^bytes=-(\d+)/.exec(request.range)?.[1]) > size
    ? { status: 500, headers: { 'content-range': `bytes */${size}` }, body: 'Internal Server Error' }
    : undefined

export const ignoresRange = (_, normal) => normal({ range: undefined })

export const ignoresRangeOnHead = (request, normal) => (isGet(request) ? undefined : normal({ range: undefined }))

export const gzippedLengthOnHead = (length) => (request, normal) =>
  request.method === 'HEAD'
    ? withHeaders(normal({ range: undefined }), { 'content-length': length, 'content-encoding': 'gzip' })
    : undefined

/** As Google Cloud Storage does for an object stored with Content-Encoding: gzip. */
export function servesGzippedWhole(bytes) {
  const body = gzipSync(bytes, { level: 1 })
  return (_, normal) => ({ ...withHeaders(normal({ range: undefined }), { 'content-encoding': 'gzip' }), body })
}

/** As S3 does for such an object: put the gzipped bytes in the store, and ranges are cut from those. */
export const labelsGzip = (_, normal) => withHeaders(normal(), { 'content-encoding': 'gzip' })

export const capsRanges = (most) => (request, normal) => {
  const reply = normal()
  if (!isGet(request) || reply.status !== 206 || reply.body.size <= most) return reply
  const start = Number(/\d+/.exec(reply.headers['content-range'])[0])
  return normal({ range: `bytes=${start}-${start + most - 1}` })
}

export const sendsRangesAs200 = (_, normal) => {
  const reply = normal()
  return reply.status === 206 ? { ...reply, status: 200 } : reply
}

export const movesRanges = (before, after) => (request, normal) => {
  const bounds = boundsOf(request)
  return bounds && normal({ range: `bytes=${Math.max(0, bounds[0] - before)}-${bounds[1] + after}` })
}

/** Faults the first `count` GETs, or with `skip` the ones after so many. */
export function faultsGets(count, fault, skip = 0) {
  let seen = 0
  return (request, normal) =>
    isGet(request) && ++seen > skip && seen <= skip + count ? fault(request, normal) : undefined
}

export const goesSilent = (request) => request.closed

export const cutsHalfway = (_, normal) => {
  const reply = normal()
  return { ...reply, cutAfter: Math.floor((reply.body?.size ?? 0) / 2) }
}

export const cutsAfterLastByte = (request, normal) => {
  const reply = normal()
  if (!boundsOf(request)) return reply
  return { ...withHeaders(reply, { 'content-length': undefined }), cutAfter: reply.body.size }
}

export const newEtagEveryTime = () => {
  let count = 0
  return (_, normal) => withHeaders(normal(), { etag: `"${count++}"` })
}

/** A redirect to an address on `target` that serves `uses` requests. Returns the hooks of both stores. */
export function expiringRedirect(targetOrigin, uses, cors) {
  const left = []
  return {
    origin: (request) => {
      if (request.method === 'OPTIONS') return undefined
      return { status: 302, headers: { location: `${targetOrigin()}/${request.path}?ticket=${left.push(uses) - 1}` } }
    },
    target: (request) => (left[request.query.get('ticket')]-- > 0 ? undefined : { status: 403, cors }),
  }
}

/** As Hugging Face does: the target serves only the Range that was resolved, or all if there was none. */
export function rangeBoundRedirect(targetOrigin, { unranged = true } = {}) {
  const ranges = []
  return {
    origin: (request) => {
      if (request.method === 'OPTIONS') return undefined
      const location = `${targetOrigin()}/${request.path}?ticket=${ranges.push(request.range) - 1}`
      return { status: 302, headers: { location } }
    },
    target: (request) => {
      const signed = ranges[request.query.get('ticket')]
      const allowed = request.method === 'OPTIONS' || signed === request.range || (unranged && signed === undefined)
      return allowed ? undefined : { status: 403 }
    },
  }
}
