import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { startLoopback } from '../../support/loopback.js'
import { writeTable } from '../report/tables.js'
import { runJob } from './job.js'

const FORMATS = { arrow: 'Arrow', parquet: 'Parquet' }

/** As much of S3 as an upload needs. It counts the bytes and keeps none. */
async function startSink() {
  let received = 0
  const server = await startLoopback({
    onRequest(request) {
      const { method, query, body } = request
      request.body = undefined
      if (method === 'PUT') {
        received += body.length
        return { headers: { etag: `"${received}"` } }
      }
      if (method !== 'POST') return undefined
      return query.has('uploads')
        ? { body: '<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>' }
        : { body: '<CompleteMultipartUploadResult><ETag>"1"</ETag></CompleteMultipartUploadResult>' }
    },
  })
  const options = { endpoint: server.origin, credentials: { accessKeyId: 'bench', secretAccessKey: 'bench' } }
  return {
    async run(job, input) {
      received = 0
      const result = await runJob(job, { location: 's3://bench/', options, ...input })
      if (received !== result.bytes) throw new Error(`${job} reported ${result.bytes} bytes and sent ${received}`)
      return result
    },
    close: server.close,
  }
}

export async function write(options, results) {
  const bytes = options.small ? 1e8 : 2e9
  const events = pathToFileURL(join(options.data, 'events.parquet')).href
  const sink = await startSink()
  try {
    const rows = [{ name: '`createAtomic`, 1 MiB a write', ...(await sink.run('writeBytes', { bytes })) }]
    for (const [format, title] of Object.entries(FORMATS)) {
      const name = `\`write\` of 2 MiB batches as ${title}`
      rows.push({ name, ...(await sink.run('writeBatches', { bytes, format })) })
    }
    for (const [format, title] of Object.entries(FORMATS)) {
      const name = `\`write\` of a scan as ${title}`
      const once = await sink.run('writeScan', { source: events, format })
      const source = Array(Math.ceil(bytes / once.bytes)).fill(events)
      rows.push({ name, ...(source.length > 1 ? await sink.run('writeScan', { source, format }) : once) })
    }
    results.set(['write'], rows)
    console.log(writeTable(rows))
  } finally {
    await sink.close()
  }
}
