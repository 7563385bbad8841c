import { randomFillSync } from 'node:crypto'
import { makeTable } from 'apache-arrow'
import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { peakResidentBytes } from '../process-usage.js'

const input = JSON.parse(process.argv[3])
const client = createClient()

const jobs = {
  async scan({ source }) {
    let rows = 0
    for await (const batch of client.scan(source)) rows += batch.numRows
    return { rows }
  },
  count: async ({ table, where }) => ({ rows: await client.scan(table, { where }).count() }),
  async writeBytes({ location, options, bytes }) {
    const writer = await (await openStore(location, options)).createAtomic('bytes.bin')
    let written = 0
    for (; written < bytes; written += 2 ** 20) await writer.write(new Uint8Array(2 ** 20).fill(1))
    await writer.commit()
    return { bytes: written }
  },
  async writeBatches({ location, options, bytes, format }) {
    // Random values, so that compression leaves the size as it is.
    const column = () => randomFillSync(new BigInt64Array(2 ** 16))
    async function* batches() {
      for (let made = 0; made < bytes; made += 2 ** 21) {
        yield* makeTable({ a: column(), b: column(), c: column(), d: column() }).batches
      }
    }
    return write(await openStore(location, options), `export.${format}`, batches(), { format })
  },
  async writeScan({ location, options, source, format, layout }) {
    return write(await openStore(location, options), `export.${format}`, client.scan(source), { format, ...layout })
  },
}

if (input.source) await client.ready()
const began = performance.now()
const result = await jobs[process.argv[2]](input)
// On Linux, maxRSS starts from the parent's.
const memory = peakResidentBytes(process.pid) ?? process.resourceUsage().maxRSS * 1024
const usage = { time: performance.now() - began, memory }
await client.close()
console.log(JSON.stringify({ ...result, ...usage }))
