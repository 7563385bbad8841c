// One query of the service, from a request or from a step of a Workflow.

import { redactUrl } from '../base/errors.ts'
import type { LazyScan } from '../client/scan.ts'
import { sourceEntries } from '../client/source.ts'
import type { AggregateQuery } from '../client/typed-options.ts'
import type { Client, ClientOptions, SqlOptions } from '../client/types.ts'
import { BUCKET_URL, checkSource, isAllowedUrl, sourceUrl } from './access.ts'
import type { Isolate, Policy } from './isolate.ts'
import type { Parameters } from './parameters.ts'
import { parseShardCount, type Query, queryOf, sourcesOf } from './query.ts'
import { scatterPlan } from './shards/scatter.ts'
import type { Env, ExecutionContext, HandlerOptions } from './types.ts'

/** What a request, a shard and a Workflow all run with. */
export interface Service {
  isolate: Isolate
  options: HandlerOptions
  env: Env
}

/** What the log line needs, filled in as the request gets that far. */
export interface Trail {
  source?: string[]
  scan?: LazyScan
  refusal?: unknown
}

interface CallInput {
  parameters: Parameters
  /** The Worker's own, as the request named it. */
  origin: string
  signal?: AbortSignal
  /** A request's. */
  context?: ExecutionContext
}

export interface Call extends CallInput {
  env: Env
  query: Query
  /** Over the request's sources. `reserve` is memory that the route holds beside the scan's own. */
  scan(query: Query, reserve?: number): LazyScan
  aggregate(query: Query & AggregateQuery): LazyScan
  sql(text: string, params: SqlOptions['params']): LazyScan
}

/** A client of these reads only what the service may. */
export function configureClient({ options, env }: Service, origin: string): { options: ClientOptions; policy: Policy } {
  const { memory, cache, io, queueTimeout } = options
  const stores = { ...options.stores, ...(env.DATA && { [BUCKET_URL]: env.DATA }) }
  const allowUrl = (address: string): boolean => isAllowedUrl(address, env)
  const checkUrl = (address: string): void => checkSource(address, env)
  return { options: { memory, cache, io, stores }, policy: { allowUrl, checkUrl, queueTimeout, origin } }
}

/** Its scans keep to the service's allowed sources and budgets. */
export function createCall(service: Service, input: CallInput, trail: Trail = {}): Call {
  const { isolate, env } = service
  const { maxRequests, maxFetchBytes } = service.options
  const { parameters, origin, signal, context } = input
  const { options, policy } = configureClient(service, origin)
  const createClient = (own: Policy): Client => isolate.createClient(options, { ...policy, ...own })

  function locate(source: string): string {
    const url = sourceUrl(source, env)
    trail.source = [...new Set(trail.source).add(redactUrl(url))]
    return url
  }
  const findSources = (): string[] => sourcesOf(parameters).map(locate)

  function createShardedClient(): Client {
    const count = parseShardCount(parameters)
    const sharding = env.SHARDS &&
      context && { namespace: env.SHARDS, count, origin, context, maxRequests, maxFetchBytes }
    return createClient({
      scatter: sharding && ((...offer) => scatterPlan(sharding, ...offer)),
      locate: (address) => sourceEntries(locate(address)),
    })
  }
  function logged(scan: object): LazyScan {
    trail.scan = scan as LazyScan
    return trail.scan
  }
  const bounds = { maxRequests, maxFetchBytes, signal }
  return {
    ...input,
    env,
    query: queryOf(parameters),
    scan: (fitted, reserve) => logged(createClient({ reserve }).scan(findSources(), { ...fitted, ...bounds })),
    aggregate: (fitted) => logged(createShardedClient().aggregate(findSources(), { ...fitted, ...bounds })),
    sql: (text, params) => logged(createShardedClient().sql(text, { params, ...bounds })),
  }
}
