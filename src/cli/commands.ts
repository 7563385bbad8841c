import { basename, dirname, resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { toRows } from '../arrow/rows.ts'
import type { Field } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import { formatBytes } from '../base/format-bytes.ts'
import type { StoreOptions } from '../base/options.ts'
import type { LazyScan } from '../client/scan.ts'
import type { Client, ClientOptions, Scan } from '../client/types.ts'
import type { Store } from '../write/store.ts'
import type { WriteOptions, WriteResult } from '../write/write.ts'
import type { Invocation } from './arguments.ts'
import { storesOf } from './environment.ts'
import { inspect } from './inspect.ts'
import { formatTable } from './table.ts'
import { escaped, formatCount, type Terminal } from './terminal.ts'

const HEAD_ROWS = 10
/** A table's widths come from all its rows, so a long answer is printed as several. */
const TABLE_ROWS = 1000

/** The Node entries' functions. */
export interface Library {
  createClient(options: ClientOptions): Client
  openStore(location: string, options: StoreOptions): Promise<Store>
  write(store: Store, path: string, data: Scan, options: WriteOptions): Promise<WriteResult>
}

export async function runCommand(
  invocation: Invocation,
  library: Library,
  terminal: Terminal,
  signal: AbortSignal,
): Promise<void> {
  const { command, source, target, query, output } = invocation
  const stores = storesOf(process.env)
  const client = library.createClient({ stores })
  const options = { ...query, signal, onProgress: terminal.onProgress }
  const print = (text: string | Uint8Array): Promise<void> => terminal.print(text, signal)
  try {
    const read = (): Scan => (command === 'sql' ? client.sql(source, options) : client.scan(source, options)) as Scan
    if (command === 'head') await printRows(client.scan(source, { limit: HEAD_ROWS, ...options }), invocation, print)
    if (command === 'sql' && target === undefined) await printRows(read(), invocation, print)
    if (command === 'count') await print(`${await client.scan(source, options).count()}\n`)
    if (command === 'inspect') await print(await inspect(client, invocation, signal))
    if (target !== undefined) {
      const { folder, name } = splitTarget(target)
      const store = await library.openStore(folder, folder.startsWith('s3:') ? stores['s3://'] : {})
      const { rows, bytes } = await library.write(store, name, read(), { ...output, signal })
      terminal.tell(`Wrote ${formatCount(rows)} ${rows === 1 ? 'row' : 'rows'}, ${formatBytes(bytes)}, to ${target}.`)
    }
  } finally {
    await client.close()
  }
}

type Print = (output: string | Uint8Array) => Promise<void>

async function printRows(scan: Scan, { format, output: { raw } }: Invocation, print: Print): Promise<void> {
  const { isTTY } = process.stdout
  const chosen = format ?? (isTTY ? 'table' : 'ndjson')
  if (chosen === 'table') return printTables(scan as LazyScan, print)
  const chunks = scan.toStream(chosen, { raw }) as ReadableStream<Uint8Array<ArrayBuffer>>
  if (!isTTY) for await (const chunk of chunks) await print(chunk)
  else for await (const text of chunks.pipeThrough(new TextDecoderStream())) await print(escaped(text, '\n'))
}

async function printTables(scan: LazyScan, print: Print): Promise<void> {
  const run = scan.run('rows')
  const width = process.stdout.columns || undefined
  let fields: Field[] = []
  let rows: Record<string, unknown>[] = []
  let separator = ''
  async function flush(count: number): Promise<void> {
    const shown = rows.splice(0, count)
    const columns = fields.map(({ name, type }) => ({
      title: name,
      cells: shown.map((row) => (typeof row[name] === 'object' ? JSON.stringify(row[name]) : String(row[name]))),
      numeric: ['int', 'float', 'decimal'].includes(type.kind),
    }))
    await print(separator + formatTable(columns, width))
    separator = '\n'
  }
  for (let item = await run.next(); item; item = await run.next()) {
    fields = item.schema?.fields ?? fields
    if (item.batch) rows = rows.concat(toRows({ fields, metadata: new Map() }, item.batch, 'json'))
    while (rows.length >= TABLE_ROWS) await flush(TABLE_ROWS)
  }
  if (rows.length > 0 || !separator) await flush(rows.length)
}

function splitTarget(target: string): { folder: string; name: string } {
  if (/^(?!file:)[a-z][a-z\d+.-]+:\/\//i.test(target)) {
    const slash = target.lastIndexOf('/') + 1
    return { folder: target.slice(0, slash), name: target.slice(slash) }
  }
  const path = /^file:/i.test(target) ? parseFileUrl(target) : resolve(target)
  return { folder: pathToFileURL(dirname(path)).href, name: basename(path) }
}

/** As in a source, `?` and `#` are part of the file's name. */
function parseFileUrl(url: string): string {
  try {
    return fileURLToPath(url.replace(/[?#]/g, encodeURIComponent))
  } catch (cause) {
    const message = 'This is not the URL of a local file. Give a path, or file:/// and an absolute path.'
    throw new ParquetFetchError('INVALID_QUERY', message, { url, cause })
  }
}
