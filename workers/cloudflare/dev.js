// `npm run dev:worker`: the service on a local port, in front of a bucket of sample files.

import { mkdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { bundleWorker, OPTIONAL_BINDINGS, startWorker } from './local.js'

const folder = fileURLToPath(new URL('../../.cache/dev-worker', import.meta.url))

async function sampleFiles() {
  await mkdir(folder, { recursive: true })
  const database = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect()
  const path = join(folder, 'sample.parquet')
  const events = async (first, count) => {
    await database.run(`COPY (
      SELECT range AS id, TIMESTAMP '2024-01-01' + INTERVAL (range) MINUTE AS ts,
        ['DE', 'FR', 'JP', 'US', 'BR'][1 + (hash(range) % 5)::INT] AS country, (hash(-range) % 20000) / 100 AS amount
      FROM range(${first}, ${first + count})
    ) TO '${path.replaceAll("'", "''")}' (ROW_GROUP_SIZE 20480)`)
    return readFile(path)
  }
  const files = { 'events.parquet': await events(0, 200_000) }
  for (const day of [1, 2, 3]) files[`days/day=${day}/part.parquet`] = await events((day - 1) * 1440, 1440)
  return files
}

const { PORT = '8787', WRITE_TOKEN = crypto.randomUUID(), ALLOWED_URLS = '', ALLOWED_ORIGINS = '' } = process.env
const [bundle, files] = await Promise.all([bundleWorker(join(folder, 'bundle')), sampleFiles()])
const bindings = { PUBLIC: 'true', WRITE_TOKEN, ALLOWED_URLS, ALLOWED_ORIGINS }
const { origin } = await startWorker(bundle, { ...OPTIONAL_BINDINGS, files, bindings, port: Number(PORT) })

console.log(`The service runs at ${origin}. Try:

  curl '${origin}/scan?source=events.parquet&limit=5'
  curl -G '${origin}/count' -d 'source=days/' --data-urlencode "where=country = 'DE' AND day > 1"
  curl -G '${origin}/sql' -d shards=4 --data-urlencode "query=SELECT country, median(amount) FROM 'events.parquet' GROUP BY ALL"
  curl '${origin}/export' -H 'Authorization: Bearer ${WRITE_TOKEN}' \\
    -d '{"source":"events.parquet","limit":1000,"target":"out/first.csv"}'
`)
