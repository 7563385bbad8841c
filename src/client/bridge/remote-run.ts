import type { TableSchema } from '../../arrow/types.ts'
import type { RunHooks } from '../../scan/engine-types.ts'
import type { HostRun } from '../host.ts'
import { plain } from '../plain.ts'
import { noMetrics } from '../reading.ts'
import type { Crew } from './crew.ts'
import { unwrap } from './outcome.ts'
import type { Answers, Question, Report, RunSpec } from './protocol.ts'

/** A run in the scan worker. `place` finds its crew and source, at the first question. */
export function remoteRun(
  id: number,
  place: () => Promise<{ crew: Crew; from: RunSpec['from'] }>,
  options: RunSpec['options'],
  hooks: RunHooks,
): HostRun {
  let crew: Crew | undefined
  let closed = false
  let metrics = noMetrics()
  let schema: TableSchema | undefined
  let cursor: string | undefined
  let ahead: Promise<Answers['next' | 'nextChunk']> | undefined

  function hear(report: Report): void {
    metrics = report.metrics ?? metrics
    for (const event of report.requests) hooks.onRequest?.(event)
    if (report.progress && !closed) hooks.onProgress?.(report.progress)
  }

  async function ask<Kind extends keyof Answers>(question: Question<Kind>): Promise<Answers[Kind]> {
    let spec: RunSpec | undefined
    if (!crew) {
      const placed = await place()
      // Whoever closed the run has stopped waiting for it.
      if (closed) return new Promise(() => {})
      crew = placed.crew
      crew.listeners.set(id, hear)
      spec = { from: placed.from, options, wantsRequests: hooks.onRequest !== undefined }
    }
    const { outcome, report } = await crew.call((scans) => scans.ask(id, { ...question, spec }))
    hear(report)
    return unwrap(outcome) as Answers[Kind]
  }

  /** Stays one answer ahead, so that the worker prepares the next while the page handles this one. */
  async function pull<Kind extends 'next' | 'nextChunk'>(question: Question<Kind>): Promise<Answers[Kind]> {
    const answer = await (ahead ?? ask(question))
    const more = 'batch' in answer || 'chunk' in answer
    ahead = more && !closed ? ask(question) : undefined
    // A failure is heard at the next pull, if there is one.
    ahead?.catch(() => {})
    cursor = answer.cursor
    return answer as Answers[Kind]
  }

  return {
    schema: async () => schema ?? ask({ kind: 'schema' }),
    async next() {
      const answer = await pull({ kind: 'next' })
      schema ??= answer.schema
      return answer.batch && { batch: answer.batch, cursor: answer.cursor }
    },
    nextChunk: async (format, output) =>
      (await pull({ kind: 'nextChunk', output: { format, options: plain(output, 'the options') } })).chunk,
    cursor: () => cursor,
    count: () => ask({ kind: 'count' }),
    explain: () => ask({ kind: 'explain' }),
    metrics: () => metrics,
    close() {
      closed = true
      ahead = undefined
      crew
        ?.call((scans) => scans.closeRun(id))
        .then(hear, () => {})
        .then(() => crew?.listeners.delete(id))
    },
  }
}
