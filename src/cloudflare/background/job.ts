// A background export as a Cloudflare Workflow. Cloudflare stores each step's result and tries a failed step again.

import { ParquetFetchError } from '../../base/errors.ts'
import { sum } from '../../base/sum.ts'
import { contentType } from '../../export/content-types.ts'
import { reordersRows } from '../../export/options.ts'
import { bucketOf } from '../access.ts'
import { createCall, type Service } from '../call.ts'
import { describeFailure, type Failure, isTransient } from '../failures.ts'
import { parseExport } from '../layout.ts'
import { UPLOAD_SHARE } from '../limits.ts'
import type { Parameters } from '../parameters.ts'
import type { WorkflowEvent, WorkflowStep } from '../types.ts'
import { type Job, type Piece, publishPieces, writePiece } from './steps.ts'
import { beginUpload, cleanUp } from './upload.ts'

/** A step may use 30 s of CPU time, and the slowest format makes this many bytes in a few seconds. */
const STEP_BYTES = 64 * 2 ** 20
const STEP_CONFIG = { retries: { limit: 6, delay: '1 second', backoff: 'exponential' }, timeout: '10 minutes' }

/** The Workflow's output. A failure is one too, since Cloudflare would keep only an error's text. */
export type Outcome = { target: string; rows: number; bytes: number } | Failure

export async function runExport(
  { isolate, options, env }: Service,
  { instanceId: id, payload }: WorkflowEvent,
  workflow: WorkflowStep,
): Promise<Outcome> {
  const parameters: Parameters = new Map(Object.entries(payload.parameters))
  const { target: key, format, overwrite = false, layout } = parseExport(parameters)
  const target = { bucket: bucketOf(env), key, id, overwrite, contentType: contentType(format) }
  const step = <T>(name: string, work: () => Promise<T>): Promise<T> => runStep(workflow, name, work)

  let latestRun: { close(): void } | undefined

  async function writeNext(job: Job, pieces: Piece[]): Promise<Piece & { done: boolean }> {
    // A try that has timed out may still hold its share of the isolate's memory.
    latestRun?.close()
    const total = (name: 'rows' | 'bytes' | 'bytesFetched'): number => sum(pieces, (piece) => piece[name])
    const less = (budget: number | undefined, spent: number): number | undefined =>
      budget && Math.max(0, budget - spent)
    const bounds = { ...options, maxFetchBytes: less(options.maxFetchBytes, total('bytesFetched')) }
    const { query, scan } = createCall({ isolate, options: bounds, env }, { parameters, origin: payload.origin })
    const limit = less(query.limit, total('rows'))
    const cursor = pieces.at(-1)?.cursor ?? query.cursor
    // Rows that are sorted must all be seen first, so they are one piece.
    const bytes = reordersRows(layout) ? Infinity : (options.exportStepBytes ?? STEP_BYTES)
    const output = { format, options: { ...layout, piece: { offset: total('bytes'), bytes } }, atomic: true }
    const run = scan({ ...query, cursor, limit }, UPLOAD_SHARE).run('encode', { output })
    latestRun = run
    const piece = await writePiece(job, pieces, run).finally(() => run.close())
    return { ...piece, done: piece.cursor === undefined || piece.rows === limit }
  }

  let uploadId: string | undefined
  let outcome: Outcome
  try {
    uploadId = await step('begin', () => beginUpload(target))
    const job = { target, format, uploadId }
    const pieces: Piece[] = []
    for (let done = false; !done; ) {
      const piece = await step(`piece ${pieces.length + 1}`, () => writeNext(job, pieces))
      pieces.push(piece)
      done = piece.done
    }
    const bytes = await step('publish', () => publishPieces(job, pieces))
    outcome = { target: key, rows: sum(pieces, ({ rows }) => rows), bytes }
  } catch (error) {
    outcome = describeFailure(error)
  }
  // What a failed clean-up leaves behind is hidden from wildcards, and does not change the outcome.
  if (uploadId !== undefined) await step('clean up', () => cleanUp(target, uploadId)).catch(() => {})
  return outcome
}

/** A failure that would only recur leaves the step as its result, so that Cloudflare does not try it again. */
async function runStep<T>(workflow: WorkflowStep, name: string, work: () => Promise<T>): Promise<T> {
  async function attempt(): Promise<{ value: T } | Failure> {
    try {
      return { value: await work() }
    } catch (error) {
      if (isTransient(error)) throw error
      return describeFailure(error)
    }
  }
  const result = await workflow.do(name, STEP_CONFIG, attempt).catch((): Failure => {
    const message = `The step "${name}" failed ${STEP_CONFIG.retries.limit + 1} times. The Workflow's history has the causes.`
    return { code: 'NETWORK', message }
  })
  if ('value' in result) return result.value
  throw new ParquetFetchError(result.code, result.message)
}
