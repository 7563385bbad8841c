import { type ErrorCode, hasCode, ParquetFetchError } from '../base/errors.ts'
import { admitAll } from '../base/ledger.ts'
import type { RequestEvent } from '../base/options.ts'
import { Execution, type RunState } from './execution.ts'
import { ScanMetrics } from './metrics.ts'
import { answer } from './operations/operations.ts'
import type { Operation } from './operations/output.ts'
import { parseCursor } from './plan/cursor.ts'
import { checkOptions } from './plan/validate.ts'
import type { Engine, Results, Run, RunHooks, RunRequest } from './types.ts'

/** What an outdated footer can cause. */
const DOUBTFUL = new Set<ErrorCode>(['FILE_CHANGED', 'INVALID_FILE', 'INVALID_QUERY', 'SCHEMA_MISMATCH', 'UNSUPPORTED'])
/** Request ids of the second attempt start here. */
const SECOND_ATTEMPT_IDS = 2 ** 30

/** Runs a method of a Scan or a Dataset. */
export function run<Name extends keyof Results>(
  engine: Engine,
  request: RunRequest<Name>,
  hooks: RunHooks,
): Run<Results[Name]> {
  // Only these go on from a cursor.
  const isPaged = request.operation === 'rows' || request.operation === 'explain'
  const options = isPaged ? request.options : { ...request.options, cursor: undefined }
  const task = request.task ?? ((execution) => answer(execution, request))
  return runOperation(engine, { ...request, options }, hooks, task) as Run<Results[Name]>
}

/**
 * A cached footer is used at once and trusted late: no result leaves before the versions that it rests on are
 * confirmed. If such a footer may have caused a failure, a second attempt goes on from where the consumer is, and
 * checks each version first.
 */
export async function* runOperation<T>(
  engine: Engine,
  { options, consumer }: Pick<RunRequest, 'options' | 'consumer'>,
  hooks: RunHooks,
  operation: Operation<T>,
): Run<T> {
  checkOptions(options)
  const cursor = options.cursor === undefined ? undefined : parseCursor(options.cursor)
  const metrics = new ScanMetrics()
  const state: RunState = {
    engine,
    metrics,
    consumer,
    cursor,
    admit: hooks.admit ?? admitAll,
    scatter: hooks.scatter,
    versions: new Map(),
    sources: [],
  }
  const update = (): void => hooks.onUpdate({ metrics: metrics.snapshot(), progress: metrics.progress() })
  const beganAt = performance.now()
  let hasYielded = false

  for (let revalidate = false; ; revalidate = true) {
    hooks.signal.throwIfAborted()
    const controller = new AbortController()
    const { signal } = controller
    const session = engine.io.session({
      signal,
      ...metrics.budgetsLeft(options),
      onRequest: revalidate ? later(hooks.onRequest, performance.now() - beganAt) : hooks.onRequest,
      onCount: update,
      line: hooks.line,
    })
    metrics.sessions.push(session.counters)
    const execution = new Execution(state, controller, session, revalidate)
    const end = (): void => {
      controller.abort(hooks.signal.reason)
      update()
    }
    hooks.signal.addEventListener('abort', end)
    try {
      for await (const output of operation(execution)) {
        await execution.confirmVersions()
        hasYielded = true
        state.resume = output.resume ?? state.resume
        metrics.rows += output.rows ?? 0
        update()
        yield { value: output.value, cursor: output.cursor, metrics: metrics.snapshot() }
        signal.throwIfAborted()
      }
      return
    } catch (thrown) {
      // Kept columns of an outdated version may have caused this too, but a second attempt would take as long again.
      const changed = hasCode(thrown, 'LIMIT_EXCEEDED') && (await execution.confirmVersions().catch((cause) => cause))
      const error = signal.aborted ? signal.reason : changed || thrown
      controller.abort(error)
      const doubtful = error instanceof ParquetFetchError && DOUBTFUL.has(error.code)
      if (!doubtful || !execution.usedUnverifiedFooter) throw error
      if (!hasYielded) state.versions.clear()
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
