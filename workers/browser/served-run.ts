import { transfer } from 'comlink'
import { buffersOf } from '../../src/arrow/transfer.ts'
import { outcomeOf } from '../../src/client/bridge/outcome.ts'
import type { Answers, Question, Report, ScanApi } from '../../src/client/bridge/protocol.ts'
import type { HostRun } from '../../src/client/host.ts'
import type { RunHooks } from '../../src/scan/engine-types.ts'

/** Milliseconds between the reports of a run that has no answer for them to ride on. */
const REPORT_INTERVAL = 30

export interface ServedRun {
  ask(question: Question): ReturnType<ScanApi['ask']>
  close(): Promise<Report>
}

/** Answers the page's questions about one run, and keeps the page's copy of its metrics fresh. */
export function serveRun(
  start: (hooks: RunHooks) => HostRun,
  wantsRequests: boolean,
  push: (report: Report) => void,
): ServedRun {
  let run: HostRun | undefined
  let unsent: Report = { requests: [] }
  let timer: ReturnType<typeof setTimeout> | undefined
  let schemaSent = false

  function takeReport(): Report {
    const report = { ...unsent, metrics: run?.metrics() }
    unsent = { requests: [] }
    clearTimeout(timer)
    timer = undefined
    return report
  }

  function changed(): void {
    timer ??= setTimeout(() => push(takeReport()), REPORT_INTERVAL)
  }

  const hooks: Required<Omit<RunHooks, 'signal'>> = {
    onProgress(progress) {
      unsent.progress = progress
      changed()
    },
    onRequest(event) {
      unsent.requests.push({ ...event })
      changed()
    },
  }

  async function answer({ kind, output }: Question, buffers: ArrayBufferLike[]): Promise<Answers[keyof Answers]> {
    run ??= start(wantsRequests ? hooks : { onProgress: hooks.onProgress })
    if (output) {
      const chunk = await run.nextChunk(output.format, output.options)
      if (!chunk) return { cursor: run.cursor() }
      buffers.push(chunk.buffer)
      return { chunk, cursor: run.cursor() }
    }
    if (kind === 'schema' || kind === 'count' || kind === 'explain') return run[kind]()
    const step = await run.next()
    const schema = schemaSent ? undefined : await run.schema()
    schemaSent = true
    if (!step) return { cursor: run.cursor(), schema }
    for (const buffer of buffersOf(step.batch)) buffers.push(buffer)
    return { ...step, schema }
  }

  return {
    async ask(question) {
      const buffers: ArrayBuffer[] = []
      const outcome = await outcomeOf(() => answer(question, buffers))
      return transfer({ outcome, report: takeReport() }, buffers)
    },
    async close() {
      run?.close()
      // The requests that closing cancels report themselves a moment later.
      await new Promise((resolve) => setTimeout(resolve))
      return takeReport()
    },
  }
}
