// A shard: a Durable Object that runs one part of a plan, once. It has no `fetch`, so only a binding can reach it.

import type { Execution, TableOptions } from '../../engine/execution.ts'
import { runFragment } from '../../engine/fragments.ts'
import type { PlanNode } from '../../engine/plan/nodes.ts'
import { checkShard } from '../../engine/plan/snapshot.ts'
import type { QueryOptions } from '../../engine/query.ts'
import type { Metrics } from '../../engine/reports.ts'
import type { RunHooks } from '../../engine/types.ts'
import type { SourceEntry } from '../../sources/table-source.ts'
import { BusyError } from '../budget.ts'
import { configureClient, type Service } from '../call.ts'
import { describeFailure, type Failure, isTransient } from '../failures.ts'
import { logShard } from '../log.ts'
import type { ShardStorage } from '../types.ts'
import { type Packed, pack, unpack } from './packing.ts'

/** A Durable Object stores values of up to 2 MB. */
const WINDOW_BYTES = 2 ** 20
/** A stored result that the Worker has not dropped by then is deleted. */
const KEEP_MILLISECONDS = 15 * 60_000

export interface ShardJob {
  plan: Packed
  /** Each with the `shard` that pins it. */
  tables: { from: SourceEntry[]; options: TableOptions }[]
  budgets: Pick<QueryOptions, 'maxFetchBytes' | 'maxRequests'>
  /** A larger result is stored, so that neither side holds it before its turn to be merged. */
  maxAnswerBytes: number
  /** Memory to claim beside the run's own. */
  reserve: number
  origin: string
}

/** RPC keeps only the text of an error, so a failure is a value. */
export type ShardAnswer = { metrics?: Metrics } & (
  | { result: Packed }
  | { failure: Failure; isTransient: boolean; isBusy: boolean }
)

/** What the Worker may call. */
export interface ShardCalls {
  run(job: ShardJob): Promise<ShardAnswer>
  /** Gives the next bytes of a stored result. */
  read(start: number): Promise<Uint8Array>
  /** Stops the run, and deletes what it has stored. */
  drop(): Promise<void>
}

export function createShard(service: Service, storage: ShardStorage): ShardCalls {
  const controller = new AbortController()

  async function compute(job: ShardJob, hooks: RunHooks): Promise<Packed> {
    async function* task(execution: Execution): AsyncGenerator<{ value: Packed }> {
      const open = ({ from, options }: ShardJob['tables'][number]) =>
        execution.openTable(from, { ...options, ...job.budgets })
      const tables = await Promise.all(job.tables.map(open))
      // They were listed in the order in which they came to be open.
      execution.tables.splice(0, tables.length, ...tables)
      const result = await runFragment(execution, await unpack<PlanNode>(job.plan))
      await execution.confirmVersions()
      // A named file may have been replaced between the first check and its opening.
      await Promise.all(tables.map(checkShard))
      const { packed, tape } = pack(result, job.maxAnswerBytes)
      if (!packed.bytes) await storage.setAlarm(Date.now() + KEEP_MILLISECONDS)
      for (let start = 0; !packed.bytes && start < packed.size; start += WINDOW_BYTES) {
        execution.signal.throwIfAborted()
        await storage.put(String(start), tape.read(start, WINDOW_BYTES))
      }
      yield { value: packed }
    }
    const { options, policy } = configureClient(service, job.origin)
    const host = service.isolate.createHost(options, { ...policy, reserve: job.reserve })
    const step = await host.run({ operation: 'count', from: [], options: job.budgets, task }, hooks).next()
    return step.value?.value as unknown as Packed
  }

  return {
    async run(job) {
      let metrics: Metrics | undefined
      const hooks: RunHooks = { signal: controller.signal, onUpdate: (update) => (metrics = update.metrics) }
      try {
        const result = await compute(job, hooks)
        logShard(service.options, job, metrics)
        return { result, metrics }
      } catch (error) {
        logShard(service.options, job, metrics, controller.signal.aborted ? { disconnected: true } : { error })
        const failure = describeFailure(error)
        return { failure, isTransient: isTransient(error), isBusy: error instanceof BusyError, metrics }
      } finally {
        controller.abort()
      }
    },
    async read(start) {
      const bytes = await storage.get(String(start))
      if (bytes) return bytes
      throw new Error('The shard no longer has its result.')
    },
    async drop() {
      controller.abort()
      await storage.deleteAlarm()
      await storage.deleteAll()
    },
  }
}
