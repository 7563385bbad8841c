import { readFileSync, statSync } from 'node:fs'
import { resolve, sep } from 'node:path'

const FIRST_MODIFIED = Date.UTC(2024, 0, 1)

export function createFiles({ files = {}, folder }) {
  const stored = new Map()
  const loaded = new Map()
  let generation = 0

  /** Every put is a new version, a second later than the last. `version` overrides `etag` or `modified`. */
  function put(path, content, version = {}) {
    generation++
    stored.set(path.replace(/^\//, ''), {
      ...toContent(content),
      etag: `"v${generation}"`,
      modified: new Date(FIRST_MODIFIED + generation * 1000).toUTCString(),
      ...version,
    })
  }

  // Held in memory, so that serving takes little CPU from the client being measured.
  function load(path) {
    const name = resolve(folder, path)
    const stats = name.startsWith(resolve(folder) + sep) ? statSync(name, { throwIfNoEntry: false }) : undefined
    if (!stats?.isFile()) return undefined
    const etag = `"${stats.size.toString(16)}-${Math.round(stats.mtimeMs * 1000).toString(16)}"`
    if (loaded.get(name)?.etag !== etag) {
      loaded.set(name, { ...toContent(readFileSync(name)), etag, modified: stats.mtime.toUTCString() })
    }
    return loaded.get(name)
  }

  for (const [path, content] of Object.entries(files)) put(path, content)
  return {
    put,
    remove: (path) => void stored.delete(path.replace(/^\//, '')),
    get: (path) => stored.get(path) ?? (folder === undefined ? undefined : load(path)),
  }
}

/** Text, bytes, or `{ size, read(offset, length) }`, as the last. */
export function toContent(content) {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content
  if (!(bytes instanceof Uint8Array)) return content
  return { size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) }
}

export function fileReply(request, files, extraHeaders) {
  if (request.method !== 'GET' && request.method !== 'HEAD') return { status: 405 }
  const file = files.get(request.path)
  if (file === undefined) return { status: 404, body: 'Not found' }
  const headers = {
    'accept-ranges': 'bytes',
    'content-type': 'application/octet-stream',
    ...(file.etag && { etag: file.etag }),
    ...(file.modified && { 'last-modified': file.modified }),
    ...extraHeaders,
  }
  if (file.etag && request.headers['if-none-match'] === file.etag) return { status: 304, headers }
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(request.range ?? '') ?? []
  if (!first && !last) return { status: 200, headers, body: file }

  const start = first ? Number(first) : Math.max(0, file.size - Number(last))
  const end = first && last ? Math.min(file.size, Number(last) + 1) : file.size
  if (start >= end) return { status: 416, headers: { 'content-range': `bytes */${file.size}` } }
  return {
    status: 206,
    headers: { ...headers, 'content-range': `bytes ${start}-${end - 1}/${file.size}` },
    body: { size: end - start, read: (offset, length) => file.read(start + offset, length) },
  }
}
