// Hugging Face's Hub on loopback, from its documentation and its clients: the tree API, `resolve`, and a CDN whose
// signed URLs serve only the Range that they were resolved with.
import { createHash } from 'node:crypto'
import { rangeBoundRedirect } from '../stores/hosts/behaviours.js'
import { startLoopback } from './loopback.js'

const EXPOSED = ['Content-Range', 'ETag', 'Link', 'X-Error-Code']
const ROUTE = /^\/(api\/)?datasets\/([^/]+\/[^/]+)\/(tree|resolve)\/([^/?]+)\/?([^?]*)/

const refusal = (status, code) => ({ status, headers: { 'x-error-code': code }, body: JSON.stringify({ error: code }) })
const hashOf = (bytes) => createHash('sha1').update(bytes).digest('hex')

/** `datasets` is `{ 'OWNER/NAME': { token?, gated?, revisions: { main: { path: bytes } } } }`, and may be changed. */
export async function startHub(datasets, { pageSize = 1000 } = {}) {
  const redirect = rangeBoundRedirect(() => cdn.origin)
  const cdn = await startLoopback({ onRequest: redirect.target })

  function tree(request, files, folder) {
    const start = folder && `${folder}/`
    const entries = new Map()
    for (const [path, bytes] of Object.entries(files).filter(([name]) => name.startsWith(start))) {
      const slash = path.indexOf('/', start.length)
      if (slash >= 0) entries.set(path.slice(0, slash), { type: 'directory', size: 0, oid: hashOf(path) })
      if (slash >= 0 && request.query.get('recursive') !== 'true') continue
      entries.set(path, { type: 'file', size: bytes.length, oid: hashOf(bytes) })
    }
    if (entries.size === 0) return refusal(404, 'EntryNotFound')
    const first = Number(request.query.get('cursor'))
    const next = new URL(request.target, hub.origin)
    next.searchParams.set('cursor', first + pageSize)
    const page = [...entries].slice(first, first + pageSize).map(([path, entry]) => ({ path, ...entry }))
    return {
      headers: first + pageSize < entries.size ? { link: `<${next}>; rel="next"` } : {},
      body: JSON.stringify(page),
    }
  }

  function onRequest(request) {
    if (request.method === 'OPTIONS') return undefined
    const [, , name, action, revision, path] = ROUTE.exec(request.target).map((part) => decodeURIComponent(part))
    const dataset = datasets[name]
    const { authorization } = request.headers
    if (!dataset || (dataset.token && authorization !== `Bearer ${dataset.token}`)) {
      return dataset?.gated ? refusal(401, 'GatedRepo') : refusal(authorization ? 404 : 401, 'RepoNotFound')
    }
    const files = dataset.revisions[revision]
    if (!files) return refusal(404, 'RevisionNotFound')
    if (action === 'tree') return tree(request, files, path)
    if (!files[path]) return refusal(404, 'EntryNotFound')
    const hash = hashOf(files[path])
    cdn.put(hash, files[path], { etag: `"cdn-${hash}"`, modified: undefined })
    return redirect.origin({ ...request, path: hash })
  }

  const hub = await startLoopback({ onRequest, cors: { expose: EXPOSED } })
  return { ...hub, cdn, onRequest, close: () => Promise.all([hub.close(), cdn.close()]) }
}
