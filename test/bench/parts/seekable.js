import { createClient } from 'parquet-fetch'
import { startStore } from '../race/store.js'
import { seekableTable } from '../report/tables.js'

const KIB = 1024
const MIB = 1024 * KIB

const strided = (count, length, stride) => Array.from({ length: count }, (_, index) => [(index + 1) * stride, length])

const patterns = {
  '40 reads of 12 KiB, 2 MiB apart': () => strided(40, 12 * KIB, 2 * MIB),
  '100 reads of 4 KiB, 8 KiB apart': () => strided(100, 4 * KIB, 8 * KIB),
  '100 reads of 4 KiB, 64 KiB apart': () => strided(100, 4 * KIB, 64 * KIB),
  'the whole file in order, 64 KiB a read': (size) =>
    Array.from({ length: Math.ceil(size / (64 * KIB)) }, (_, index) => [index * 64 * KIB, 64 * KIB]),
}

async function readWith(io, url, pattern, opened) {
  const client = createClient({ io })
  const file = await client.openFile(url)
  await opened()
  for (const [offset, length] of pattern(file.size)) {
    file.seek(offset)
    await file.read(length)
  }
  await file.close()
  await client.close()
}

/** The library has no such mode, so this is a plain request for each read. */
async function readExactly(url, pattern, opened) {
  const size = Number((await fetch(url, { method: 'HEAD' })).headers.get('content-length'))
  await opened()
  for (const [offset, length] of pattern(size)) {
    await (await fetch(url, { headers: { range: `bytes=${offset}-${offset + length - 1}` } })).arrayBuffer()
  }
}

const strategies = {
  adaptive: (...args) => readWith({}, ...args),
  exact: readExactly,
  ahead: (...args) => readWith({ preadMaxSize: 0 }, ...args),
}

export async function seekable(options, results) {
  const store = await startStore({ folder: options.data })
  const rows = []
  try {
    for (const [name, pattern] of Object.entries(patterns)) {
      const row = { name }
      for (const [strategy, read] of Object.entries(strategies)) {
        await read(store.url('events.parquet'), pattern, store.takeLog)
        const log = await store.takeLog()
        row[strategy] = { requests: log.length, bytes: log.reduce((sum, request) => sum + request.bytesSent, 0) }
      }
      rows.push(row)
    }
  } finally {
    store.close()
  }
  results.set(['seekable'], rows)
  console.log(seekableTable(rows))
}
