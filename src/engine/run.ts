import { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
import { admitAll } from '../base/ledger.ts'
import type { RequestEvent } from '../base/options.ts'
import type { FileRef } from '../io/types.ts'
import { openSource } from '../sources/registry.ts'
import type { SourceEntry, TableSource } from '../sources/table-source.ts'
import { ScanAttempt } from './attempt.ts'
import { ScanMetrics } from './metrics.ts'
import { pinnedDatasetOf } from './operators/dataset.ts'
import { OPERATORS } from './operators/operators.ts'
import { parseCursor } from './plan/cursor.ts'
import type { Resumption } from './plan/scan-request.ts'
import { overridesOf } from './plan/schema-resolution.ts'
import { checkOptions } from './plan/validate.ts'
import { sourceContextOf } from './source-context.ts'
import type { Engine, Results, Run, RunHooks, RunRequest } from './types.ts'

/** What an outdated footer can cause. */
const DOUBTFUL = new Set<ErrorCode>(['FILE_CHANGED', 'INVALID_FILE', 'INVALID_QUERY', 'SCHEMA_MISMATCH', 'UNSUPPORTED'])
/** Request ids of the second attempt start here. */
const SECOND_ATTEMPT_IDS = 2 ** 30
/** Operations that go on from a cursor. */
const PAGED = new Set<keyof Results>(['rows', 'explain'])

/**
 * Runs one operation. A cached footer is used at once and trusted late: no result leaves before the versions that it
 * rests on are confirmed. If such a footer may have caused a failure, a second attempt goes on from where the consumer
 * is, and checks each version first.
 */
export async function* run<Operation extends keyof Results>(
  engine: Engine,
  request: RunRequest<Operation>,
  hooks: RunHooks,
): Run<Results[Operation]> {
  const { operation, from, aggregation, consumer, rowCursors, file } = request
  const dataset = Array.isArray(from) ? undefined : pinnedDatasetOf(from)
  const entries = dataset?.entries ?? (from as SourceEntry[])
  const options = { ...request.options, ...dataset?.options }
  checkOptions(options)
  const operators = aggregation ? (await import('./aggregate/operators.ts')).aggregateOperators(aggregation) : OPERATORS
  const types = overridesOf(options)
  const cursor = options.cursor !== undefined && PAGED.has(operation) ? parseCursor(options.cursor) : undefined
  // Such a query never asks for all row groups at once, so a format may put off reading their metadata.
  const readsInOrder =
    operation === 'schema' || (operation === 'rows' && !aggregation && !options.orderBy && !options.shard)
  const { admit = admitAll } = hooks
  const metrics = new ScanMetrics()
  const update = (): void => hooks.onUpdate({ metrics: metrics.snapshot(), progress: metrics.progress() })
  const beganAt = performance.now()
  const versions = new Map<FileRef, string>()
  let source: TableSource | undefined = dataset?.source
  let resume: Resumption | undefined
  let hasYielded = false

  for (let revalidate = false; ; revalidate = true) {
    hooks.signal.throwIfAborted()
    const controller = new AbortController()
    const session = engine.io.session({
      signal: controller.signal,
      ...metrics.budgetsLeft(options),
      onRequest: revalidate ? later(hooks.onRequest, performance.now() - beganAt) : hooks.onRequest,
      onCount: update,
    })
    metrics.sessions.push(session.counters)
    const sourceContext = sourceContextOf(engine, session, controller.signal, admit)
    const shared = { engine, controller, session, metrics, sourceContext, options, types, revalidate, versions }
    const attempt = new ScanAttempt({
      ...shared,
      options: { ...options, readsInOrder },
      admit,
      pinnedFiles: dataset?.pinnedFiles,
    })
    const end = (): void => {
      attempt.abort(hooks.signal.reason)
      update()
    }
    hooks.signal.addEventListener('abort', end)
    try {
      // A cursor stays on its snapshot while the table moves on.
      const snapshot =
        cursor?.version === undefined ? {} : { version: cursor.version, schemaId: cursor.schemaId, asOf: undefined }
      source ??= await openSource(entries, { ...options, ...snapshot }, sourceContext, engine.catalogs)
      session.useStores(source.stores)
      const scan = { entries, source, options, types, dataset, cursor, resume, consumer, rowCursors, file }
      for await (const output of operators[operation](attempt, scan)) {
        await Promise.all([attempt.confirmVersions(), session.confirmServed()])
        hasYielded = true
        resume = output.resume ?? resume
        metrics.rows += output.rows ?? 0
        update()
        yield { value: output.value, cursor: output.cursor, metrics: metrics.snapshot() }
        attempt.signal.throwIfAborted()
      }
      return
    } catch (thrown) {
      const error = attempt.signal.aborted ? attempt.signal.reason : thrown
      attempt.abort(error)
      const doubtful = error instanceof ParquetFetchError && DOUBTFUL.has(error.code)
      if (!doubtful || !attempt.usedUnverifiedFooter) throw error
      if (!hasYielded) versions.clear()
    } finally {
      hooks.signal.removeEventListener('abort', end)
      end()
    }
  }
}

/** A second attempt has a session of its own, whose ids and times would start anew. */
function later(onRequest: RunHooks['onRequest'], delay: number): RunHooks['onRequest'] {
  const shifted = (time: number | undefined): number | undefined => (time === undefined ? undefined : time + delay)
  if (!onRequest) return undefined
  return (event: RequestEvent) =>
    onRequest({
      ...event,
      id: event.id + SECOND_ATTEMPT_IDS,
      startedAt: event.startedAt + delay,
      respondedAt: shifted(event.respondedAt),
      endedAt: shifted(event.endedAt),
    })
}
