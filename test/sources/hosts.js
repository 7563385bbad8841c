// Serves a table's files from a web host, which cannot list, or from S3. Each lasts for one test.
import { createClient } from 'parquet-fetch'
import { onTestFinished } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { startS3 } from '../support/s3-server.js'

export const range = (start, end) => Array.from({ length: end - start }, (_, at) => start + at)

export function under(folder, { files }) {
  return Object.fromEntries(Object.entries(files).map(([path, bytes]) => [folder + path, bytes]))
}

/** `files` is read as it is at each request. */
export async function onWeb(files, format, options) {
  const served = new Map()
  const onRequest = (request, normal) => {
    const path = request.path.slice('t/'.length)
    if (!files[path]) host.remove(request.path)
    else if (files[path] !== served.get(path)) host.put(request.path, files[path])
    served.set(path, files[path])
    return options?.onRequest?.(request, normal)
  }
  const host = await startLoopback({ ...options, onRequest })
  const client = createClient()
  onTestFinished(() => Promise.all([client.close(), host.close()]))
  return {
    host,
    client,
    url: host.url('t/'),
    paths: (pattern) => host.log.map(({ path }) => path).filter((path) => pattern.test(path)),
    scan: (query) => client.scan(host.url('t/'), { format, ...query }),
    open: (query) => client.open(host.url('t/'), { format, ...query }),
  }
}

export async function onS3(files) {
  const s3 = await startS3()
  for (const [path, bytes] of Object.entries(files)) s3.put(`t/${path}`, bytes)
  const client = createClient({ stores: { 's3://data/': s3.options } })
  onTestFinished(() => Promise.all([client.close(), s3.close()]))
  return { s3, client, scan: (query) => client.scan('s3://data/t/', query) }
}

/** The longest chain of requests in which each began after the one before had ended. The host needs some latency. */
export function roundTrips({ log }) {
  const depths = []
  for (const { startedAt } of log) {
    depths.push(1 + Math.max(0, ...depths.filter((_, at) => log[at].endedAt <= startedAt)))
  }
  return Math.max(...depths)
}
