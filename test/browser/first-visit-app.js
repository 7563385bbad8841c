// An application, for first-visit.test.js to bundle.
import { createClient } from 'parquet-fetch'

window.showRows = async (url, options, query) => {
  window.client = createClient(options)
  const rows = client.scan(url, { limit: 100, ...query })
  return { ids: [...(await rows.toTable()).getChild('id')], metrics: rows.metrics() }
}
