// Runs one case of memory.js, in a process that has `gc`.

import { createClient } from 'parquet-fetch'
import { peakResidentBytes } from '../process-usage.js'

const { sources, options, memory, paused, measure, method = 'scan' } = JSON.parse(process.argv[2])
const client = createClient({ memory })
const SAMPLE_MILLISECONDS = 30
let peak = 0
let sampledAt = 0

function sample(always) {
  if (measure === 'resident' || (!always && performance.now() - sampledAt < SAMPLE_MILLISECONDS)) return
  // Buffers are freed in the background, which the second collection waits for.
  if (measure === 'live') for (const _ of [1, 2]) gc()
  const { heapUsed, external } = process.memoryUsage()
  peak = Math.max(peak, heapUsed + external)
  sampledAt = performance.now()
}

const scan = () => client[method](sources, { ...options, onRequest: () => sample() })
const result = { rows: 0, batches: 0 }
try {
  if (paused) {
    const iterators = Array.from({ length: paused }, () => scan()[Symbol.asyncIterator]())
    // The first batch of a scan may be a small one. What counts is what they hold once they have paused.
    for (const _ of [1, 2]) await Promise.all(iterators.map((iterator) => iterator.next()))
    await new Promise((resolve) => setTimeout(resolve, 1000))
    peak = 0
    sample(true)
    await Promise.all(iterators.map((iterator) => iterator.return()))
  } else {
    for await (const batch of scan()) {
      result.rows += batch.numRows
      sample(result.batches++ < 3)
    }
  }
} catch (error) {
  result.error = error.code
}
const resident = peakResidentBytes(process.pid) ?? process.resourceUsage().maxRSS * 1024
await client.close()
console.log(JSON.stringify({ ...result, bytes: measure === 'resident' ? resident : peak }))
