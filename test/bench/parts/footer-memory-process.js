// Prints the live bytes that a footer cache of 4 MiB holds after a scan of 8,000 tiny files. Needs --expose-gc.
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from 'parquet-fetch'
import { openStore } from 'parquet-fetch/store'
import { sampleFile } from '../../support/sample-file.js'

const FILES = 8000

async function measureLive() {
  for (let pass = 0; pass < 3; pass++) await sleep(50, gc())
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

const [store, file] = await Promise.all([openStore('memory://tiny/'), sampleFile({ rows: 10 })])
for (let index = 0; index < FILES; index++) {
  const writer = await store.createAtomic(`${index}.parquet`)
  await writer.write(file)
  await writer.commit()
}
const client = createClient({ cache: { maxSize: 4 * 2 ** 20 } })
const rows = await client.scan('memory://tiny/', { where: { id: { $gte: 0 } } }).count()
if (rows !== 10 * FILES) throw new Error(`The scan counted ${rows} rows.`)
const full = await measureLive()
await client.clearCache()
console.log(full - (await measureLive()))
