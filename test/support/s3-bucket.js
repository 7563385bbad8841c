// What one S3 bucket does with a request that is allowed. Each answer is `{ status, headers, body }`.
import { createHash, randomUUID } from 'node:crypto'

const MIN_PART_SIZE = 5 * 2 ** 20

const etagOf = (bytes) => `"${createHash('md5').update(bytes).digest('hex')}"`
const tag = (name, content) => `<${name}>${content}</${name}>`
const quoted = (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')
const xml = (root, content) => ({
  status: 200,
  body: `<?xml version="1.0" encoding="UTF-8"?>\n<${root} xmlns="http://s3.amazonaws.com/doc/2006-03-01/">${content}</${root}>`,
})

export function s3Error(status, code, extra = '', message = code) {
  return { status, body: `<?xml version="1.0"?>\n${tag('Error', tag('Code', code) + tag('Message', message) + extra)}` }
}

export function operationOf(method, key, query) {
  if (key === '') return 'list'
  if (query.has('uploads')) return 'begin'
  if (query.has('uploadId')) return { PUT: 'part', POST: 'complete', DELETE: 'abort' }[method]
  return method.toLowerCase()
}

export function createBucket({ pageSize, demands }) {
  const objects = new Map()
  const uploads = new Map()

  const keptHeaders = (headers) =>
    Object.fromEntries(Object.entries(headers).filter(([name]) => /^(x-(amz|goog)-meta-|content-type$)/.test(name)))
  const isRefused = ({ key, headers }) =>
    (headers['if-none-match'] === '*' || headers['x-goog-if-generation-match'] === '0') && objects.has(key)
  const store = (key, bytes, headers = {}) => objects.set(key, { bytes, headers: { ...headers, etag: etagOf(bytes) } })

  function get({ key, headers }) {
    const object = objects.get(key)
    if (!object) return s3Error(404, 'NoSuchKey')
    const range = /^bytes=(\d*)-(\d*)$/.exec(headers.range)
    if (!range) return { status: 200, headers: object.headers, body: object.bytes }
    const size = object.bytes.length
    const start = range[1] === '' ? Math.max(0, size - Number(range[2])) : Number(range[1])
    const end = range[1] === '' || range[2] === '' ? size : Math.min(size, Number(range[2]) + 1)
    if (start >= size) return s3Error(416, 'InvalidRange', tag('ActualObjectSize', size))
    return {
      status: 206,
      headers: { ...object.headers, 'content-range': `bytes ${start}-${end - 1}/${size}` },
      body: object.bytes.subarray(start, end),
    }
  }

  const operations = {
    get,
    head: get,
    put(request) {
      if (isRefused(request)) return s3Error(412, 'PreconditionFailed')
      store(request.key, request.body, keptHeaders(request.headers))
      return { status: 200, headers: { etag: etagOf(request.body) } }
    },
    delete({ key }) {
      objects.delete(key)
      return { status: 204 }
    },
    list({ query }) {
      const token = query.get('continuation-token')
      const after = token ? Buffer.from(token, 'base64').toString() : (query.get('start-after') ?? '')
      const prefix = query.get('prefix')
      const isShown = (key) => key.startsWith(prefix) && !(query.has('delimiter') && key.includes('/', prefix.length))
      const keys = [...objects.keys()].filter((key) => key > after && isShown(key)).sort()
      const page = keys.slice(0, pageSize)
      const entries = page.map((key) => {
        const { bytes, headers } = objects.get(key)
        const name = encodeURIComponent(key).replaceAll('%2F', '/').replaceAll('%20', '+')
        return tag('Contents', tag('Key', name) + tag('ETag', quoted(headers.etag)) + tag('Size', bytes.length))
      })
      const more = keys.length > page.length
      const next = more ? tag('NextContinuationToken', Buffer.from(page.at(-1)).toString('base64')) : ''
      return xml('ListBucketResult', tag('EncodingType', 'url') + tag('IsTruncated', more) + next + entries.join(''))
    },
    begin({ headers }) {
      const id = `${randomUUID()}+/=&`
      uploads.set(id, { parts: new Map(), headers: keptHeaders(headers) })
      return xml('InitiateMultipartUploadResult', tag('UploadId', quoted(id)))
    },
    part({ query, body }, upload) {
      const etag = etagOf(body)
      upload.parts.set(query.get('partNumber'), { body, etag })
      return { status: 200, headers: { etag } }
    },
    complete(request, upload) {
      const named = [...request.body.toString().matchAll(/<PartNumber>(\d+)<\/PartNumber><ETag>(.*?)<\/ETag>/g)]
      if (named.some(([, number, etag]) => upload.parts.get(number)?.etag !== etag)) return s3Error(400, 'InvalidPart')
      const parts = named.map(([, number]) => upload.parts.get(number).body)
      if (parts.slice(0, -1).some((part) => part.length < MIN_PART_SIZE)) return s3Error(400, 'EntityTooSmall')
      store(request.key, Buffer.concat(parts), upload.headers)
      uploads.delete(request.query.get('uploadId'))
      return xml('CompleteMultipartUploadResult', tag('ETag', quoted(objects.get(request.key).headers.etag)))
    },
    abort({ query }) {
      uploads.delete(query.get('uploadId'))
      return { status: 204 }
    },
  }

  function breach({ operation, headers, body }) {
    const encrypted = headers['x-amz-server-side-encryption'] !== undefined
    const creates = operation === 'put' || operation === 'begin'
    if (creates && demands.encryption && !encrypted) return s3Error(403, 'AccessDenied')
    if (!creates && encrypted) {
      return s3Error(
        400,
        'InvalidArgument',
        '',
        'x-amz-server-side-encryption header is not supported for this operation.',
      )
    }
    if (!demands.checksum || (operation !== 'put' && operation !== 'part')) return undefined
    if (headers['content-md5'] === undefined) {
      return s3Error(
        400,
        'InvalidRequest',
        '',
        'Content-MD5 OR x-amz-checksum- HTTP header is required with Object Lock',
      )
    }
    return headers['content-md5'] === createHash('md5').update(body).digest('base64')
      ? undefined
      : s3Error(400, 'BadDigest')
  }

  function answer(request) {
    const refusal = breach(request)
    if (refusal) return refusal
    if (request.operation === 'complete' && isRefused(request)) return s3Error(412, 'PreconditionFailed')
    const upload = uploads.get(request.query.get('uploadId'))
    if (request.query.has('uploadId') && !upload) return s3Error(404, 'NoSuchUpload')
    return operations[request.operation](request, upload)
  }

  return { objects, uploads, store, answer }
}
