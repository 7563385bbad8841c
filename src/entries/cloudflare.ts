import { WorkflowEntrypoint } from 'cloudflare:workers'
import { runExport } from '../cloudflare/background/job.ts'
import { buildHandler } from '../cloudflare/handler.ts'
import type {
  Env,
  ExecutionContext,
  Handler,
  HandlerOptions,
  WorkflowEvent,
  WorkflowStep,
} from '../cloudflare/types.ts'
import { isolate } from './workerd-isolate.ts'

export type { Env, Handler, HandlerOptions, LogEntry } from '../cloudflare/types.ts'

/** Cloudflare makes a Workflow's object itself, so that finds the Worker's options here. */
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
