import { constants } from 'node:http2'
import { setTimeout as sleep } from 'node:timers/promises'
import { toContent } from './files.js'

const PACED_CHUNK = 64 * 1024
const FREE_CHUNK = 256 * 1024
// Timers fire late; the link may make up this many milliseconds, or it would fall short of its rate.
const CATCH_UP = 4

export function createThrottle(settings) {
  let freeAt = 0
  return {
    chunkSize: () => (settings.bandwidth ? Math.min(PACED_CHUNK, Math.ceil(settings.bandwidth / 100)) : FREE_CHUNK),
    async pass(bytes) {
      if (!settings.bandwidth) return
      const now = performance.now()
      freeAt = Math.max(freeAt, now - CATCH_UP) + (bytes * 1000) / settings.bandwidth
      if (freeAt - now >= 1) await sleep(freeAt - now)
    },
  }
}

/** A header set to undefined is left out; without Content-Length the body is chunked. */
export async function sendReply(request, response, reply, throttle) {
  if (request.endedAt !== undefined) return
  if (reply.reset) return cut(response)
  const body = toContent(reply.body ?? '')
  const status = reply.status ?? 200
  const headers = { ...(status !== 204 && status !== 304 && { 'content-length': body.size }), ...reply.headers }
  request.status = status
  response.writeHead(status, Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined)))
  if (request.method === 'HEAD') return void response.end()

  const faultAt = reply.cutAfter ?? reply.stallAfter
  const size = Math.min(body.size, faultAt ?? body.size)
  if (faultAt !== undefined) response.flushHeaders()
  while (request.bytesSent < size) {
    const length = Math.min(throttle.chunkSize(), size - request.bytesSent)
    await throttle.pass(length)
    if (request.endedAt !== undefined) return
    const chunk = body.read(request.bytesSent, length)
    request.bytesSent += length
    if (request.bytesSent === size && faultAt === undefined) return void response.end(chunk)
    await Promise.race([new Promise((resolve) => response.write(chunk, resolve)), request.closed])
  }
  if (faultAt === undefined) response.end()
  else if (reply.cutAfter !== undefined) {
    // A client drops what it has not yet read when the connection breaks.
    await sleep(10)
    cut(response)
  }
}

function cut(response) {
  if (response.stream) response.stream.close(constants.NGHTTP2_INTERNAL_ERROR)
  else response.destroy()
}
