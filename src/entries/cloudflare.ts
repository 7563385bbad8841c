import { DurableObject, WorkflowEntrypoint } from 'cloudflare:workers'
import { runExport } from '../cloudflare/background/job.ts'
import { buildHandler } from '../cloudflare/handler.ts'
import { createShard, type ShardAnswer, type ShardCalls, type ShardJob } from '../cloudflare/shards/shard.ts'
import type {
  Env,
  ExecutionContext,
  Handler,
  HandlerOptions,
  ShardStorage,
  WorkflowEvent,
  WorkflowStep,
} from '../cloudflare/types.ts'
import { isolate } from './workerd-isolate.ts'

export type { Env, Handler, HandlerOptions, LogEntry } from '../cloudflare/types.ts'

/** Cloudflare makes the shards and the Workflow itself, so they find the Worker's options here. */
let latestOptions: HandlerOptions = {}

/**
 * A Worker's default export, which answers queries over its bucket and its allowed URLs.
 * @example
 * export default createHandler({ allowedOrigins: ['https://app.example.org'] })
 */
export function createHandler(options: HandlerOptions = {}): Handler {
  latestOptions = options
  return buildHandler(isolate(), options)
}

/**
 * The Durable Object behind the binding `SHARDS`. It has the options of the Worker's `createHandler`.
 * @example
 * export { Shard } from 'parquet-fetch/cloudflare'
 */
export const Shard: new (state: { storage: ShardStorage }, env: Env) => object = class extends DurableObject<Env> {
  readonly #calls: ShardCalls

  constructor(state: { storage: ShardStorage }, env: Env) {
    super(state, env)
    this.#calls = createShard({ isolate: isolate(), options: latestOptions, env }, state.storage)
  }

  run(job: ShardJob): Promise<ShardAnswer> {
    return this.#calls.run(job)
  }

  read(start: number): Promise<Uint8Array> {
    return this.#calls.read(start)
  }

  drop(): Promise<void> {
    return this.#calls.drop()
  }

  alarm(): Promise<void> {
    return this.#calls.drop()
  }
}

type WorkflowClass = new (
  context: ExecutionContext,
  env: Env,
) => { run(event: WorkflowEvent, step: WorkflowStep): Promise<unknown> }

/**
 * The Workflow behind the binding `EXPORTS`. It has the options of the Worker's `createHandler`.
 * @example
 * export { ExportJob } from 'parquet-fetch/cloudflare'
 */
export const ExportJob: WorkflowClass = class extends WorkflowEntrypoint<Env> {
  run(event: WorkflowEvent, step: WorkflowStep): Promise<unknown> {
    return runExport({ isolate: isolate(), options: latestOptions, env: this.env }, event, step)
  }
}
