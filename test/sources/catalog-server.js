// Iceberg's and Paimon's REST catalogs on a loopback port, written from their OpenAPI documents.
import { startLoopback } from '../support/loopback.js'

/**
 * `routes` maps a decoded path to its answer, or to a function of the request that gives one: JSON text, an object,
 * or a status. `accepts(request)` stands for the server's authentication.
 */
export function startCatalog(routes, accepts = ({ headers }) => headers.authorization === 'Bearer secret-token') {
  const failure = (status, request) => ({
    status,
    body: JSON.stringify({
      error: { message: `refused ${request.headers.authorization}`, type: 'Failure', code: status },
    }),
  })
  return startLoopback({
    onRequest(request) {
      if (request.method === 'OPTIONS') return undefined
      if (!accepts(request)) return failure(401, request)
      const route = routes[request.path] ?? 404
      const answer = typeof route === 'function' ? route(request) : route
      if (typeof answer === 'number') return failure(answer, request)
      const body = typeof answer === 'string' ? answer : JSON.stringify(answer)
      return { status: 200, headers: { 'content-type': 'application/json' }, body }
    },
  })
}

/** A `LoadTableResult`. The metadata goes in as text, since its ids pass 2^53. */
export function loadTableResult(table, more = {}) {
  return JSON.stringify({ 'metadata-location': 'unused', ...more, metadata: 0 }).replace(/0}$/, () => `${table.text}}`)
}

/** Makes an account of the loopback S3, and gives it under Iceberg's names. */
export function vend(s3, name, lifetime) {
  s3.accounts.set(name, { secretAccessKey: `${name}-secret`, sessionToken: `${name}-session` })
  return {
    's3.access-key-id': name,
    's3.secret-access-key': `${name}-secret`,
    's3.session-token': `${name}-session`,
    ...(lifetime && { 's3.session-token-expires-at-ms': String(Date.now() + lifetime) }),
  }
}
