import type { ErrorCode } from '../base/errors.ts'
import type { ClientOptions } from '../client/types.ts'
import type { Metrics } from '../engine/reports.ts'
import type { R2Bucket } from '../stores/r2-binding.ts'

/** The Worker's bindings. With none of PUBLIC, READ_TOKEN and WRITE_TOKEN, every route refuses. */
export interface Env {
  DATA?: R2Bucket
  /** The Durable Objects of the class `Shard`, which share large aggregates and SQL. */
  SHARDS?: ShardNamespace
  /** The Workflow of the class `ExportJob`, for exports in the background. */
  EXPORTS?: Workflow
  /** Comma-separated URL prefixes that `source` may name. */
  ALLOWED_URLS?: string
  /** Comma-separated origins whose pages may call the service, or `*`. */
  ALLOWED_ORIGINS?: string
  READ_TOKEN?: string
  /** Reads too. */
  WRITE_TOKEN?: string
  /** `true`: reading needs no token. */
  PUBLIC?: string | boolean
}

export interface HandlerOptions extends Pick<ClientOptions, 'memory' | 'cache' | 'io' | 'stores'> {
  /** Stands for the ALLOWED_ORIGINS binding. */
  allowedOrigins?: string[]
  /** Subrequests that one query may send. Default 9,000. */
  maxRequests?: number
  maxFetchBytes?: number
  /** Milliseconds that a request waits for memory before 503. Default 15,000. */
  queueTimeout?: number
  /** Milliseconds that a client may take to accept one chunk before its streamed answer is cut. Default 60,000. */
  clientTimeout?: number
  /** The bytes that one step of a background export reads or writes, about. Default 64 MiB. */
  exportStepBytes?: number
  /** Default: one line of JSON on the console. */
  log?(entry: LogEntry): void
}

/** Written when the response has ended. It holds no token, no filter and no URL's query. */
export interface LogEntry {
  /** `SHARD` in a shard's own line, whose `route` is its index and their count, such as `0/4`. */
  method: string
  route: string
  status: number
  outcome: 'ok' | 'error' | 'disconnected'
  code?: ErrorCode
  /** Only where the client is not told the cause: for INTERNAL, and after the first byte. */
  message?: string
  source?: string[]
  metrics?: Metrics
}

export interface ExecutionContext {
  waitUntil(promise: Promise<unknown>): void
}

// As much of Cloudflare's Durable Objects and Workflows as the service uses, so that users need no type package.

export interface ShardNamespace {
  newUniqueId(): unknown
  get(id: unknown): unknown
}

export interface ShardStorage {
  get(key: string): Promise<Uint8Array | undefined>
  put(key: string, value: Uint8Array): Promise<void>
  deleteAll(): Promise<void>
  setAlarm(time: number): Promise<void>
  deleteAlarm(): Promise<void>
}

export interface Workflow {
  create(options: { id: string; params: WorkflowEvent['payload'] }): Promise<unknown>
  get(id: string): Promise<{ status(): Promise<{ status: string; output?: unknown }> }>
}

export interface WorkflowEvent {
  instanceId: string
  payload: { parameters: Record<string, unknown>; origin: string }
}

export interface WorkflowStep {
  do<T>(name: string, config: object, work: () => Promise<T>): Promise<T>
}

export interface Handler {
  fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response>
}
