import { createClient } from 'parquet-fetch'

export async function start({ cold, client: options }) {
  const client = createClient(options)
  // A cold page starts its query at once, so that the wasm arrives beside the footer and the data.
  if (!cold) await client.ready()

  return async ({ columns, ids, limit, offset, check }, urls, take) => {
    const where = ids && { id: { $in: ids } }
    for await (const batch of client.scan(urls, { columns, where, limit, offset })) {
      take(batch.getChild(check).toArray())
    }
  }
}
