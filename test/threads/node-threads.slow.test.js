// The pool on worker_threads, in a process of its own, with the built package.
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, test } from 'vitest'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'

const ROWS = 1_500_000
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
const path = join(folder, 'numbers.parquet')
writeFileSync(
  path,
  await writtenByDuckDb(`SELECT i::DOUBLE AS a, hash(i) AS b, hash(-i) AS c FROM range(${ROWS}) t(i)`),
)
afterAll(() => rmSync(folder, { recursive: true }))

/** The client is never closed, so the process ends only if idle threads let it. */
async function sumInProcess(client, query, flags = []) {
  const script = `import { createClient } from '${new URL('../../dist/node.js', import.meta.url)}'
    let threads = 0, sum = 0
    process.on('worker', () => threads++)
    for await (const batch of createClient(${JSON.stringify(client)}).scan(${JSON.stringify(path)}, ${JSON.stringify(query)})) {
      for (const value of batch.getChild('a').toArray()) sum += value
    }
    process.on('exit', () => console.log(JSON.stringify({ threads, sum })))`
  const args = [...flags, '--input-type=module', '--eval', script]
  return JSON.parse((await promisify(execFile)(process.execPath, args, { timeout: 25_000 })).stdout)
}

const sum = (ROWS * (ROWS - 1)) / 2

test('large work starts threads, which let the process end', async () => {
  const flags = ['--disallow-code-generation-from-strings']
  expect(await sumInProcess({ workers: 2 }, {}, flags)).toEqual({ threads: 2, sum })
})

test('a small query starts no thread, and neither does `workers: 0`', async () => {
  expect(await sumInProcess({ workers: 2 }, { limit: 100 })).toEqual({ threads: 0, sum: 4950 })
  expect(await sumInProcess({ workers: 0 }, {})).toEqual({ threads: 0, sum })
})
