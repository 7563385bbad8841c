import { typeName } from '../arrow/type-names.ts'
import { WORKER_LIMITS } from '../base/limits.ts'
import { encodeScan } from '../client/encode.ts'
import type { LazyScan } from '../client/scan.ts'
import { contentType } from '../export/content-types.ts'
import { createStore } from '../write/store.ts'
import { writeEncoded } from '../write/write.ts'
import { bucketOf } from './access.ts'
import { startExport } from './background/request.ts'
import { type Ending, type IsStalled, startBody } from './body.ts'
import type { Call as QueryCall } from './call.ts'
import { EXPORT_PARAMETERS, parseExport } from './layout.ts'
import { UPLOAD_SHARE } from './limits.ts'
import { pageQuery, readPage } from './page.ts'
import { aggregationOf, flagOf, formatOf, parseSql, QUERY_PARAMETERS } from './query.ts'

export interface Call extends QueryCall {
  isStalled: IsStalled
}

export interface Answer {
  response: Response
  /** Where the body is still to come. */
  ended?: Promise<Ending>
}

export interface Route {
  method: 'GET' | 'POST'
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

async function sql(call: Call): Promise<Answer> {
  return stream(call.sql(...parseSql(call.parameters)), call)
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

async function snapshot({ scan, query }: Call): Promise<Answer> {
  return json({ snapshot: await scan(query).snapshot() })
}

async function count({ scan, query }: Call): Promise<Answer> {
  return json({ count: await scan(query).count() })
}

async function exportRows(call: Call): Promise<Answer> {
  const { scan, query, parameters, env, signal } = call
  if (flagOf(parameters, 'background')) return json(await startExport(call))
  const { target, format, overwrite, layout } = parseExport(parameters)
  const store = createStore(bucketOf(env), {}, {}, WORKER_LIMITS)
  const options = { ...layout, format, overwrite, signal }
  const written = await writeEncoded(
    store,
    target,
    (_, layout) => encodeScan(scan(query, UPLOAD_SHARE), format, layout),
    options,
  )
  return json({ target, ...written })
}

export const routes: Record<string, Route> = {
  '/scan': { method: 'GET', parameters: QUERY_PARAMETERS, answer: scanRows },
  '/aggregate': { method: 'GET', parameters: [...QUERY_PARAMETERS, 'groupBy', 'select', 'shards'], answer: aggregate },
  '/sql': { method: 'GET', parameters: ['query', 'params', 'format', 'shards'], answer: sql },
  '/page': { method: 'GET', parameters: QUERY_PARAMETERS, answer: page },
  '/schema': { method: 'GET', parameters: QUERY_PARAMETERS, answer: schema },
  '/count': { method: 'GET', parameters: QUERY_PARAMETERS, answer: count },
  '/snapshot': { method: 'GET', parameters: QUERY_PARAMETERS, answer: snapshot },
  '/export': { method: 'POST', parameters: [...QUERY_PARAMETERS, ...EXPORT_PARAMETERS], answer: exportRows },
}
