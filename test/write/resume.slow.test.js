// Runs the resumable export of docs/writing.md, as it stands there, on the built package.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import fc from 'fast-check'
import { openStore } from 'parquet-fetch/store'
import { transformWithOxc } from 'vite'
import { expect, onTestFinished, test } from 'vitest'
import { paths, readBytes } from '../stores/bytes.js'
import { startSeaweed } from '../support/seaweed.js'

const ROWS = 90_000
const ROWS_PER_PART = 1100
const KILLS = 20
const root = fileURLToPath(new URL('../..', import.meta.url))

async function writeJob(folder) {
  const page = await readFile(join(root, 'docs/writing.md'), 'utf8')
  const [, example] = /## A resumable export.*?```ts\n(.*?)```/s.exec(page)
  await writeFile(join(folder, 'example.js'), (await transformWithOxc(example, 'example.ts')).code)
  await writeFile(
    join(folder, 'job.js'),
    `import { openStore } from 'parquet-fetch/store'
    import { exportPaid } from './example.js'
    await exportPaid(process.argv[2], await openStore('s3://data/out/', JSON.parse(process.argv[3])), ${ROWS_PER_PART})`,
  )
}

/** Stands between the job and the store. `onStep` runs as a request arrives, is half sent on, and is answered; false ends it there. */
async function startRelay(endpoint, onStep) {
  const server = createServer(async (incoming, response) => {
    const { method, headers, url } = incoming
    const body = Buffer.concat(await incoming.toArray().catch(() => []))
    if (!incoming.complete || !onStep()) return response.destroy()
    const onward = request(endpoint + url, { method, headers, agent: false }, (answer) => {
      if (onStep()) answer.pipe(response.writeHead(answer.statusCode, answer.headers))
      else answer.resume()
    })
    onward.on('error', () => response.destroy())
    onward.write(body.subarray(0, body.length >> 1), () => {
      if (onStep()) onward.end(body.subarray(body.length >> 1))
      else onward.destroy()
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return `http://127.0.0.1:${server.address().port}`
}

test(`the documented export, killed ${KILLS} times, writes every row once`, { timeout: 600_000 }, async () => {
  // Inside the project, where the package resolves by its own name.
  await mkdir(join(root, '.cache'), { recursive: true })
  const folder = await mkdtemp(join(root, '.cache/resume-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  const s3 = await startSeaweed()
  onTestFinished(() => s3.close())
  const duckdb = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect()
  const query = async (sql) => (await duckdb.runAndReadAll(sql)).getRows()
  const source = join(folder, 'source.parquet')
  await query(`COPY (SELECT i AS id, if(i % 3 = 0, 'open', 'paid') AS status, md5(i::text) AS note FROM range(${ROWS}) t(i))
    TO '${source}' (ROW_GROUP_SIZE 4096)`)
  await writeJob(folder)
  const store = await openStore('s3://data/out/', s3.options)

  /** Null when the job was killed, else its exit code. */
  async function runJob({ steps, delay }) {
    let left = steps
    const endpoint = await startRelay(s3.options.endpoint, () => {
      if (--left === 0) {
        if (delay > 0) setTimeout(() => job.kill('SIGKILL'), delay)
        else job.kill('SIGKILL')
      }
      return left > 0 || delay > 0
    })
    const args = [join(folder, 'job.js'), pathToFileURL(source).href, JSON.stringify({ ...s3.options, endpoint })]
    const job = spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit'] })
    return (await once(job, 'exit'))[0]
  }

  /** Copies what is listed to disk, where DuckDB fails on any file that is not whole. */
  async function listedIds() {
    const parts = (await paths(store)).filter((path) => !path.startsWith('_checkpoints/'))
    await Promise.all(parts.map(async (path) => writeFile(join(folder, path), await readBytes(store, path))))
    if (parts.length === 0) return []
    const files = parts.map((path) => `'${join(folder, path)}'`)
    return (await query(`SELECT id::int FROM read_parquet([${files}]) WHERE note = md5(id::text)`)).flat()
  }

  const paid = Array.from({ length: ROWS }, (_, id) => id).filter((id) => id % 3 !== 0)
  const moment = fc.record({
    steps: fc.noBias(fc.integer({ min: 4, max: 24 })),
    delay: fc.constantFrom(0, 0, 0, 2, 10),
  })
  for (const when of fc.sample(moment, { seed: 5, numRuns: KILLS })) {
    expect(await runJob(when)).toBeNull()
    const ids = await listedIds()
    expect(ids.length % ROWS_PER_PART).toBe(0)
    expect(ids.join()).toBe(paid.slice(0, ids.length).join())
  }
  expect((await listedIds()).length).toBeGreaterThan(0)

  for (let run = 0; run < 2; run++) {
    expect(await runJob({ steps: Number.POSITIVE_INFINITY, delay: 0 })).toBe(0)
    expect((await listedIds()).join()).toBe(paid.join())
  }
})
