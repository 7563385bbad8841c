import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'

const client = createClient()

const jobs = {
  async scan({ source }) {
    let rows = 0
    for await (const batch of client.scan(source)) rows += batch.numRows
    return { rows }
  },
  async writeBytes({ location, options, bytes }) {
    const writer = await (await openStore(location, options)).createAtomic('bytes.bin')
    let written = 0
    for (; written < bytes; written += 2 ** 20) await writer.write(new Uint8Array(2 ** 20).fill(1))
    await writer.commit()
    return { bytes: written }
  },
  async writeScan({ location, options, source, format }) {
    return write(await openStore(location, options), `export.${format}`, client.scan(source), { format })
  },
}

await client.ready()
const began = performance.now()
const result = await jobs[process.argv[2]](JSON.parse(process.argv[3]))
const usage = { time: performance.now() - began, memory: process.resourceUsage().maxRSS * 1024 }
await client.close()
console.log(JSON.stringify({ ...result, ...usage }))
