export function corsHeaders(request: Request, allowedOrigins: string[]): Record<string, string> {
  const origin = allowedOrigins.includes('*') ? '*' : request.headers.get('origin')
  if (origin === null || !allowedOrigins.includes(origin)) return { vary: 'Origin' }
  const headers = { vary: 'Origin', 'access-control-allow-origin': origin }
  if (request.method !== 'OPTIONS') return { ...headers, 'access-control-expose-headers': 'Retry-After' }
  return {
    ...headers,
    'access-control-allow-methods': 'GET, POST',
    'access-control-allow-headers': 'Authorization, Content-Type',
    'access-control-max-age': '7200',
  }
}
