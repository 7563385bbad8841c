// The service's log: a line for each request, and one for each shard.

import { redactUrl } from '../base/errors.ts'
import type { Metrics } from '../engine/reports.ts'
import type { Ending } from './body.ts'
import type { Trail } from './call.ts'
import { codeOf, errorResponse } from './failures.ts'
import type { ShardJob } from './shards/shard.ts'
import type { HandlerOptions, LogEntry } from './types.ts'

function writeLine({ log }: HandlerOptions, entry: LogEntry): void {
  if (log) log(entry)
  else console.log(JSON.stringify(entry))
}

/** `hasBegun`: the client has its status already, and cannot be told of an error. */
function describeEnding(
  { error, disconnected }: Ending,
  hasBegun: boolean,
): Pick<LogEntry, 'outcome' | 'code' | 'message'> {
  const code = error === undefined || disconnected ? undefined : codeOf(error)
  const isUntold = code === 'INTERNAL' || (code !== undefined && hasBegun)
  return {
    outcome: disconnected ? 'disconnected' : code ? 'error' : 'ok',
    code,
    message: isUntold ? String(error) : undefined,
  }
}

export function logRequest(
  options: HandlerOptions,
  request: Request,
  response: Response,
  trail: Trail,
  ending: Ending = {},
): void {
  const error = ending.error ?? trail.refusal
  const disconnected = ending.disconnected || (error !== undefined && request.signal.aborted)
  writeLine(options, {
    method: request.method,
    route: new URL(request.url).pathname,
    status: disconnected && !response.ok ? 499 : response.status,
    ...describeEnding({ error, disconnected }, response.ok),
    source: trail.source,
    metrics: trail.scan?.metrics(),
  })
}

export function logShard(
  options: HandlerOptions,
  job: ShardJob,
  metrics: Metrics | undefined,
  ending: Ending = {},
): void {
  const { shard } = job.tables[0].options
  writeLine(options, {
    method: 'SHARD',
    route: `${shard?.index}/${shard?.count}`,
    status: ending.disconnected ? 499 : ending.error === undefined ? 200 : errorResponse(ending.error).status,
    ...describeEnding(ending, false),
    source: job.tables.flatMap(({ from }) => from.map(({ url }) => redactUrl(url))),
    metrics,
  })
}
