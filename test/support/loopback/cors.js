const EXPOSED = ['Content-Range', 'ETag', 'Retry-After', 'Content-Encoding', 'Accept-Ranges']

export function corsHeaders(request, cors) {
  if (!cors || request.headers.origin === undefined) return {}
  const { expose = EXPOSED, credentials = false } = cors
  return {
    'access-control-allow-origin': credentials ? request.headers.origin : '*',
    ...(credentials && { 'access-control-allow-credentials': 'true' }),
    ...(expose.length > 0 && { 'access-control-expose-headers': expose.join(', ') }),
  }
}

export function preflightReply(request, cors) {
  if (!cors || cors.preflight === false) return { status: 403, cors: false }
  return {
    status: 204,
    headers: {
      'access-control-allow-methods': 'GET, HEAD, PUT, POST, DELETE',
      'access-control-allow-headers': request.headers['access-control-request-headers'] ?? '',
      'access-control-max-age': '600',
    },
  }
}
