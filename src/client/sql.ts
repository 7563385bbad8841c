// SQL on the caller's side of a client: its options as a request.

import type { RecordBatch } from 'apache-arrow'
import type { Batch, Field } from '../arrow/types.ts'
import { invalidQuery } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { collect } from '../base/wave.ts'
import type { DatasetInfo } from '../engine/types.ts'
import type { HostRequest } from './host.ts'
import { SCAN_HOOKS } from './option-names.ts'
import { sourceEntries, type UrlOfPath } from './source.ts'
import type { SqlRequest } from './sql-host.ts'
import type { ConnectOptions, Source, SqlOptions, SqlTable, StatementOptions } from './types.ts'

export type SqlCall = Pick<SqlRequest, 'action' | 'text' | 'connection'>

/** What a client knows that its SQL needs. */
export interface SqlEnvironment {
  urlOfPath?: UrlOfPath
  datasets: WeakMap<object, DatasetInfo>
}

const CONNECT_OPTIONS: OptionNames<ConnectOptions> = { tables: true, addresses: true }
const STATEMENT_OPTIONS: OptionNames<StatementOptions> = {
  ...SCAN_HOOKS,
  params: true,
  batchRows: true,
  batchBytes: true,
  maxFetchBytes: true,
  maxRequests: true,
  prune: true,
}

export async function makeSqlRequest(
  own: SqlCall,
  given: SqlOptions,
  environment: SqlEnvironment,
): Promise<Omit<HostRequest, 'operation'>> {
  const { action, text, connection } = own
  const {
    tables,
    addresses,
    params,
    signal: _signal,
    onProgress: _onProgress,
    onRequest: _onRequest,
    ...options
  } = given
  const ofStatement = connection === undefined ? { ...STATEMENT_OPTIONS, ...CONNECT_OPTIONS } : STATEMENT_OPTIONS
  checkOptionNames(action === 'query' ? 'sql' : action, given, action === 'connect' ? CONNECT_OPTIONS : ofStatement)
  if ((action === 'query' || action === 'exec') && typeof text !== 'string')
    throw invalidQuery('SQL is given as a string.')
  if (params !== undefined && !isRecord(params) && !Array.isArray(params)) {
    throw invalidQuery('`params` is an object for $name, or an array for $1 and ?.')
  }
  if (tables !== undefined && (!isRecord(tables) || Symbol.iterator in tables)) {
    throw invalidQuery("`tables` is an object such as { trips: 'trips.parquet' }.")
  }
  const { urlOfPath } = environment
  const sql: SqlRequest = {
    locate: urlOfPath && ((address) => sourceEntries(address, urlOfPath)),
    ...own,
    params,
    addresses: addresses === true,
    base: globalThis.document?.baseURI ?? globalThis.location?.href,
    tables:
      tables &&
      (await Promise.all(
        Object.entries(tables).map(async ([name, table]) => ({ name, ...(await takeTable(name, table, environment)) })),
      )),
  }
  return { from: [], options, sql }
}

type Taken = Omit<NonNullable<SqlRequest['tables']>[number], 'name'>

async function takeTable(name: string, table: SqlTable, { datasets, urlOfPath }: SqlEnvironment): Promise<Taken> {
  const dataset = datasets.get(table as object)
  if (dataset) return { from: dataset }
  if (isRecord(table) && 'batches' in table && 'schema' in table) {
    const { schema, batches } = table as unknown as { schema: RecordBatch['schema']; batches: RecordBatch[] }
    const { fromArrowSchema, fromRecordBatch } = await import('../arrow/from-arrow.ts')
    return { from: [], rows: { fields: fromArrowSchema(schema).fields, batches: batches.map(fromRecordBatch) } }
  }
  if (Array.isArray(table) && (table.length === 0 || !table.every(isFile)))
    return { from: [], rows: await takeObjects(table) }
  if (isRecord(table) && 'scan' in table)
    throw invalidQuery(`The dataset "${name}" is another client's. Use that client's \`sql\`.`)
  return { from: sourceEntries(table as Source, urlOfPath) }
}

/** An object that has a `url`, and nothing else that a file lacks, names a file and is no row. */
function isFile(item: unknown): boolean {
  if (typeof item === 'string' || [URL, Blob, ArrayBuffer, Uint8Array].some((kind) => item instanceof kind)) return true
  return (
    isRecord(item) && typeof item.url === 'string' && Object.keys(item).every((key) => /^(url|size|etag)$/.test(key))
  )
}

async function takeObjects(objects: readonly unknown[]): Promise<{ fields: Field[]; batches: Batch[] }> {
  const { batchesOfObjects } = await import('./objects/batches.ts')
  async function* each(): AsyncGenerator<unknown> {
    yield* objects
  }
  const { schema, batches } = await batchesOfObjects(each())
  return { fields: schema.fields, batches: await collect(batches) }
}
