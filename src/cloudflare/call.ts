// One query of the service, from a request or from a step of a Workflow.

import { redactUrl } from '../base/errors.ts'
import type { LazyScan } from '../client/scan.ts'
import type { AggregateQuery } from '../client/typed-options.ts'
import type { Client } from '../client/types.ts'
import { BUCKET_URL, checkSource, isAllowedUrl, sourceUrl } from './access.ts'
import type { Isolate } from './isolate.ts'
import type { Parameters } from './parameters.ts'
import { type Query, queryOf, sourcesOf } from './query.ts'
import type { Env, HandlerOptions } from './types.ts'

/** What the log line needs, filled in as the request gets that far. */
export interface Trail {
  source?: string[]
  scan?: LazyScan
  refusal?: unknown
}

interface CallInput {
  env: Env
  parameters: Parameters
  /** The Worker's own, as the request named it. */
  origin: string
  signal?: AbortSignal
}

export interface Call extends CallInput {
  query: Query
  /** Over the request's sources. `reserve` is memory that the route holds beside the scan's own. */
  scan(query: Query, reserve?: number): LazyScan
  aggregate(query: Query & AggregateQuery): LazyScan
}

/** Its scans keep to the service's allowed sources and budgets. */
export function createCall(isolate: Isolate, options: HandlerOptions, input: CallInput, trail: Trail = {}): Call {
  const { memory, cache, io, maxRequests, maxFetchBytes, queueTimeout } = options
  const { env, parameters, origin, signal } = input
  const sources = sourcesOf(parameters).map((source) => sourceUrl(source, env))
  trail.source = sources.map(redactUrl)

  function createClient(reserve?: number): Client {
    const stores = { ...options.stores, ...(env.DATA && { [BUCKET_URL]: env.DATA }) }
    const allowUrl = (address: string): boolean => isAllowedUrl(address, env)
    const checkUrl = (address: string): void => checkSource(address, env)
    return isolate.createClient({ memory, cache, io, stores }, { allowUrl, checkUrl, queueTimeout, reserve, origin })
  }
  function logged(scan: object): LazyScan {
    trail.scan = scan as LazyScan
    return trail.scan
  }
  const bounds = { maxRequests, maxFetchBytes, signal }
  return {
    ...input,
    query: queryOf(parameters),
    scan: (fitted, reserve) => logged(createClient(reserve).scan(sources, { ...fitted, ...bounds })),
    aggregate: (fitted) => logged(createClient().aggregate(sources, { ...fitted, ...bounds })),
  }
}
