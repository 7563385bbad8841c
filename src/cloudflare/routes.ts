import { typeName } from '../arrow/type-names.ts'
import { invalidQuery } from '../base/errors.ts'
import { WORKER_LIMITS } from '../base/limits.ts'
import type { OutputFormat } from '../base/options.ts'
import { encodeScan } from '../client/encode.ts'
import type { LazyScan } from '../client/scan.ts'
import type { AggregateQuery } from '../client/typed-options.ts'
import { contentType, formatOfPath } from '../export/content-types.ts'
import { createStore } from '../write/store.ts'
import { writeEncoded } from '../write/write.ts'
import { bucketOf, checkKey } from './access.ts'
import { type Ending, type IsStalled, startBody } from './body.ts'
import { LAYOUT_PARAMETERS, parseLayout } from './layout.ts'
import { UPLOAD_SHARE } from './limits.ts'
import { pageQuery, readPage } from './page.ts'
import type { Parameters } from './parameters.ts'
import { aggregationOf, flagOf, formatOf, type Query } from './query.ts'
import type { Env } from './types.ts'

export interface Call {
  env: Env
  parameters: Parameters
  query: Query
  signal: AbortSignal
  isStalled: IsStalled
  wasm(): Promise<WebAssembly.Module>
  /** Over the request's sources. `reserve` is memory that the route holds beside the scan's own. */
  scan(query: Query, reserve?: number): LazyScan
  aggregate(query: Query & AggregateQuery): LazyScan
}

export interface Answer {
  response: Response
  /** Where the body is still to come. */
  ended?: Promise<Ending>
}

export interface Route {
  method: 'GET' | 'POST'
  /** Beside those of every query. */
  parameters: string[]
  answer(call: Call): Promise<Answer>
}

const json = (value: unknown): Answer => ({ response: Response.json(value) })

async function stream(rows: LazyScan, { parameters, isStalled }: Call): Promise<Answer> {
  const format = formatOf(parameters) ?? 'ndjson'
  const { body, ended } = await startBody(rows.encode(format), format, isStalled)
  return { response: new Response(body, { headers: { 'content-type': contentType(format) } }), ended }
}

async function scanRows(call: Call): Promise<Answer> {
  return stream(call.scan(call.query), call)
}

async function aggregate(call: Call): Promise<Answer> {
  return stream(call.aggregate({ ...call.query, ...aggregationOf(call.parameters) }), call)
}

async function page({ scan, query }: Call): Promise<Answer> {
  const run = scan(pageQuery(query)).run('rows')
  try {
    const text = await readPage(run, query.orderBy !== undefined)
    return { response: new Response(text, { headers: { 'content-type': 'application/json' } }) }
  } finally {
    run.close()
  }
}

async function schema({ scan, query }: Call): Promise<Answer> {
  const { fields } = await scan(query).run('schema').only()
  return json({ fields: fields.map(({ name, type }) => ({ name, type: typeName(type) })) })
}

async function count({ scan, query }: Call): Promise<Answer> {
  return json({ count: await scan(query).count() })
}

function formatOfTarget(target: string): OutputFormat {
  const misleading = /\.(?:tsv|gz)$/i.exec(target)
  if (!misleading) return formatOfPath(target) ?? 'ndjson'
  throw invalidQuery(
    `No output format makes a ${misleading[0]} file. Give \`target\` another ending, or set \`format\`.`,
  )
}

async function exportRows({ scan, query, parameters, env, signal }: Call): Promise<Answer> {
  const target = parameters.get('target')
  if (typeof target !== 'string') throw invalidQuery('`target` is needed: the key to write in the bucket.')
  checkKey('target', target)
  const format = formatOf(parameters) ?? formatOfTarget(target)
  const overwrite = flagOf(parameters, 'overwrite')
  const store = createStore(bucketOf(env), {}, {}, WORKER_LIMITS)
  const options = { ...parseLayout(parameters), format, overwrite, signal }
  const written = await writeEncoded(
    store,
    target,
    (_, layout) => encodeScan(scan(query, UPLOAD_SHARE), format, layout),
    options,
  )
  return json({ target, ...written })
}

export const routes: Record<string, Route> = {
  '/scan': { method: 'GET', parameters: [], answer: scanRows },
  '/aggregate': { method: 'GET', parameters: ['groupBy', 'select'], answer: aggregate },
  '/page': { method: 'GET', parameters: [], answer: page },
  '/schema': { method: 'GET', parameters: [], answer: schema },
  '/count': { method: 'GET', parameters: [], answer: count },
  '/export': { method: 'POST', parameters: ['target', 'overwrite', ...LAYOUT_PARAMETERS], answer: exportRows },
}
