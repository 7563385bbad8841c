import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { bundleWorker, startWorker } from '../../workers/cloudflare/local.js'

// A kept-alive socket may be reused just as workerd closes it.
const PLAIN = { 'accept-encoding': 'identity', connection: 'close' }

/** Rows `first` and on: `id`, `country` (by `id % 4`), `amount` (`id % 100`) and a `token` of 32 characters. */
export function eventsFile(count, first = 0) {
  const rows = `SELECT range AS id, ['DE', 'FR', 'JP', 'US'][1 + range % 4] AS country, (range % 100)::INT AS amount,
    md5(range::TEXT) AS token FROM range(${first}, ${first + count})`
  return fileOf(rows, 'ROW_GROUP_SIZE 10240')
}

export async function fileOf(rows, options) {
  const folder = await mkdtemp(join(tmpdir(), 'edge-'))
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const connection = await database.connect()
  const path = join(folder, 'rows.parquet')
  await connection.run(`COPY (${rows}) TO '${path}' (${options})`)
  connection.closeSync()
  database.closeSync()
  const bytes = await readFile(path)
  await rm(folder, { recursive: true })
  return bytes
}

/** Each test file has its own folder, since they run side by side. */
export function bundle(name, entry) {
  const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
  return bundleWorker(path(`../../.cache/edge/${name}`), entry && path(entry))
}

/** A fresh isolate. `logs` fills with its JSON log lines, and `stderr()` is what workerd complained of. */
export async function serve(bundled, options) {
  const logs = []
  let errors = ''
  const worker = await startWorker(bundled, {
    ...options,
    handleRuntimeStdio(stdout, stderr) {
      let rest = ''
      stdout.on('data', (data) => {
        const lines = (rest + data).split('\n')
        rest = lines.pop()
        for (const line of lines) if (line.startsWith('{')) logs.push(JSON.parse(line))
      })
      stderr.on('data', (data) => {
        errors += data
      })
    },
  })
  const get = (route, parameters, { headers, ...init } = {}) =>
    fetch(`${worker.origin}/${route}?${new URLSearchParams(parameters)}`, {
      headers: { ...PLAIN, ...headers },
      ...init,
    })
  return {
    ...worker,
    logs,
    stderr: () => errors,
    get,
    json: async (...request) => (await get(...request)).json(),
    rows: async (parameters) => linesOf(await (await get('scan', parameters)).text()).map((line) => JSON.parse(line)),
    post: (body, token) =>
      fetch(`${worker.origin}/export`, {
        method: 'POST',
        headers: { ...PLAIN, ...bearer(token) },
        body: JSON.stringify(body),
      }),
  }
}

export const bearer = (token) => (token === undefined ? {} : { authorization: `Bearer ${token}` })
export const linesOf = (text) => text.split(/\r?\n/).slice(0, -1)
export const range = (length, first = 0) => Array.from({ length }, (_, index) => first + index)

export async function refusal(pending) {
  const response = await pending
  return [response.status, (await response.json()).code]
}
