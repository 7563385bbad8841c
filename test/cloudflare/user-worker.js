// A Worker as a user would write it: the library itself, and the service with options of its own.

import { createClient, open, openFile, scan } from 'parquet-fetch'
import { createHandler } from 'parquet-fetch/cloudflare'
import { openStore, write } from 'parquet-fetch/store'

const shared = createClient()
const handlers = {
  default: createHandler(),
  // One run takes the isolate's whole budget.
  greedy: createHandler({ memory: 80 * 2 ** 20, queueTimeout: 300 }),
  impatient: createHandler({ clientTimeout: 300 }),
  caching: createHandler({ cache: { data: {} } }),
  frugal: createHandler({ maxRequests: 1 }),
}

const uses = {
  async sum(url) {
    const rows = shared.scan(url, { columns: ['amount'] })
    let sum = 0
    for await (const batch of rows) for (const amount of batch.getChild('amount').toArray()) sum += amount
    return Response.json({ sum, footerCacheHits: rows.metrics().footerCacheHits })
  },
  stream: (url) => scan(url).toResponse('ndjson'),
  async dataset(url) {
    const [dataset, file] = await Promise.all([open(url), openFile(url)])
    const rows = await dataset.scan({ columns: ['id'], offset: 5, limit: 2 }).toArray({ values: 'js' })
    return Response.json({ numRows: dataset.numRows, rows, magic: new TextDecoder().decode(await file.read(4)) })
  },
  async copy(url, env) {
    await write(await openStore(env.DATA), 'copy.parquet', scan(url, { where: { id: { $lt: 7 } } }))
    const client = createClient({ stores: { 'r2://data/': env.DATA } })
    return Response.json(await client.scan('r2://data/*.parquet').count())
  },
  async abandon(url) {
    const batches = createClient({ memory: 80 * 2 ** 20 })
      .scan(url)
      [Symbol.asyncIterator]()
    return Response.json((await batches.next()).done)
  },
  clear: async () => Response.json((await shared.clearCache()) ?? null),
}

export default {
  fetch(request, env, context) {
    const { pathname, searchParams } = new URL(request.url)
    const handler = handlers[request.headers.get('x-handler') ?? 'default']
    return uses[pathname.slice(1)]?.(searchParams.get('source'), env) ?? handler.fetch(request, env, context)
  },
}
