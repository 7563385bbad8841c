// The Worker's side of a query over shards: it pins the files, asks each shard, and hands their results to the engine.
// Nothing is merged until every shard has answered, so a second try can neither repeat rows nor leave some out.

import { ParquetFetchError } from '../../base/errors.ts'
import type { Execution } from '../../engine/execution.ts'
import type { FragmentResult } from '../../engine/fragments.ts'
import { takeSnapshot } from '../../engine/plan/snapshot.ts'
import type { Scatter } from '../../engine/types.ts'
import type { IoCounters } from '../../io/types.ts'
import type { Failure } from '../failures.ts'
import { MAX_SHARD_ANSWER_BYTES, MAX_SHARD_PLAN_BYTES, SHARD_TRIES, STATE_SHARE } from '../limits.ts'
import type { ExecutionContext, HandlerOptions, ShardNamespace } from '../types.ts'
import { countShards, cutPlan } from './cutting.ts'
import { type Packed, pack, unpack } from './packing.ts'
import type { ShardAnswer, ShardCalls, ShardJob } from './shard.ts'

const RETRY_MILLISECONDS = 250

export interface Sharding extends Pick<HandlerOptions, 'maxFetchBytes' | 'maxRequests'> {
  namespace: ShardNamespace
  /** Default: the plan's size decides. */
  count: number | undefined
  origin: string
  /** Keeps the request alive for work that goes on after its answer. */
  context: ExecutionContext
}

/** Gives the run's share of memory back until `work` is done. Its shards may live in this very isolate. */
export type Idle = <T>(work: Promise<T>) => Promise<T>

/** One try at one part. Each has a new Durable Object, so one that is still running can spoil nothing. */
interface Try {
  id: unknown
  answer: ShardAnswer
}

export async function scatterPlan(
  sharding: Sharding,
  idle: Idle,
  ...[execution, whole]: Parameters<Scatter>
): ReturnType<Scatter> {
  const cut = cutPlan(execution, whole)
  // A request for one `shard` is a part already.
  if (!cut || cut.tables[0].request.options.shard) return undefined
  const count = sharding.count ?? (await countShards(execution, whole, cut))
  if (sharding.count === undefined && count < 2) return undefined
  const plan = pack(cut.plan, MAX_SHARD_PLAN_BYTES / count).packed
  if (!plan.bytes) return undefined
  const snapshots = await Promise.all(cut.tables.map(takeSnapshot))
  await execution.confirmVersions()

  const makeJob = (index: number): Omit<ShardJob, 'budgets' | 'reserve'> => ({
    plan,
    tables: cut.tables.map(({ request: { entries, options } }, at) => {
      const part = at === 0 ? { index, count } : { index: 0, count: 1 }
      return { from: entries, options: { ...options, shard: { ...part, snapshot: snapshots[at] } } }
    }),
    maxAnswerBytes: MAX_SHARD_ANSWER_BYTES / count,
    origin: sharding.origin,
  })
  const shards = new Shards(sharding, execution, cut.tables[0].attempt.session.counters)
  const tries = await idle(shards.askAll(Array.from({ length: count }, (_, index) => makeJob(index))))
  return tries && shards.readResults(tries)
}

/** The Durable Objects of one plan. */
class Shards {
  readonly #sharding: Sharding
  readonly #execution: Execution
  /** The run's own, on which its budgets rest. */
  readonly #counters: IoCounters
  /** The ids of those that are running, or have stored something. */
  readonly #live = new Set<unknown>()

  constructor(sharding: Sharding, execution: Execution, counters: IoCounters) {
    this.#sharding = sharding
    this.#execution = execution
    this.#counters = counters
    execution.signal.addEventListener('abort', () => this.#dropAll())
  }

  /** Asks in rounds, each for the parts that are still missing. Undefined if no isolate has the memory for a shard. */
  async askAll(jobs: Omit<ShardJob, 'budgets' | 'reserve'>[]): Promise<Try[] | undefined> {
    const tries: Try[] = []
    let missing = jobs.map((_, index) => index)
    for (let round = 0, stalls = 0; ; round++) {
      // Two shards in one isolate may have kept each other from growing. A larger claim makes them take turns.
      const extras = { budgets: this.#divideBudgets(missing.length), reserve: round === 0 ? 0 : STATE_SHARE }
      await Promise.all(missing.map(async (index) => (tries[index] = await this.#ask({ ...jobs[index], ...extras }))))
      const failed = missing.filter((index) => 'failure' in tries[index].answer)
      if (failed.length === 0) return tries
      const answer = tries[failed[0]].answer as Extract<ShardAnswer, { failure: Failure }>
      stalls = failed.length < missing.length ? 1 : stalls + 1
      if (failed.length === missing.length && answer.isBusy) return this.#dropAll()
      if (stalls >= SHARD_TRIES || (failed.length === missing.length && !answer.isTransient))
        throw toError(answer.failure)
      missing = failed
      await this.#pause(stalls)
    }
  }

  async *readResults(tries: Try[]): AsyncGenerator<FragmentResult> {
    for (const { id, answer } of tries) {
      const { result } = answer as { result: Packed }
      const release = await this.#execution.run.admit(result.size)
      yield await unpack<FragmentResult>(result, (start) => this.#read(id, start))
      release()
      if (this.#live.has(id)) await this.#drop(id)
      await this.#execution.rest()
    }
  }

  /** Equal parts of what is left. A shard that needs more than its part gets the others' remainder in the next round. */
  #divideBudgets(count: number): ShardJob['budgets'] {
    const { maxFetchBytes, maxRequests } = this.#execution.run.metrics.budgetsLeft(this.#sharding)
    const divide = (left: number | undefined): number | undefined => left && Math.floor(left / count)
    return { maxFetchBytes: divide(maxFetchBytes), maxRequests: divide(maxRequests) }
  }

  /** Throws a failure that no other try could mend. */
  async #ask(job: ShardJob): Promise<Try> {
    const { namespace, maxRequests, maxFetchBytes } = this.#sharding
    const id = namespace.newUniqueId()
    this.#live.add(id)
    const answer: ShardAnswer = await this.#stub(id)
      .run(job)
      .catch((cause) => ({ failure: describeLoss(cause), isTransient: true, isBusy: false }))
    this.#counters.bytesFetched += answer.metrics?.bytesFetched ?? 0
    // The default stands for Cloudflare's limit on one invocation, and each shard is one of its own.
    if (maxRequests !== undefined) this.#counters.requests += answer.metrics?.requests ?? 0
    if ('result' in answer) {
      if (answer.result.bytes) this.#live.delete(id)
      return { id, answer }
    }
    const mayBeOverItsPart = answer.failure.code === 'LIMIT_EXCEEDED' && (maxRequests ?? maxFetchBytes) !== undefined
    if (answer.isTransient || mayBeOverItsPart) return { id, answer }
    throw toError(answer.failure)
  }

  /** What is stored outlives its object's isolate. */
  async #read(id: unknown, start: number): Promise<Uint8Array> {
    for (let tried = 1; ; tried++) {
      try {
        return await this.#stub(id).read(start)
      } catch (cause) {
        if (tried === SHARD_TRIES) throw toError(describeLoss(cause))
        await this.#pause(tried)
      }
    }
  }

  /** A stub breaks with its object, so each call has a new one. */
  #stub(id: unknown): ShardCalls {
    return this.#sharding.namespace.get(id) as ShardCalls
  }

  async #pause(tried: number): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS * 2 ** (tried - 1)))
    this.#execution.signal.throwIfAborted()
  }

  /** Where this fails, the object's alarm deletes what it has stored. */
  async #drop(id: unknown): Promise<void> {
    this.#live.delete(id)
    await this.#stub(id)
      .drop()
      .catch(() => {})
  }

  #dropAll(): undefined {
    for (const id of this.#live) this.#sharding.context.waitUntil(this.#drop(id))
  }
}

const toError = ({ code, message }: Failure): Error => new ParquetFetchError(code, message)

function describeLoss(cause: unknown): Failure {
  const remedy = 'If it ran out of CPU time, ask for more `shards`.'
  return { code: 'NETWORK', message: `A shard was lost ${SHARD_TRIES} times (${String(cause)}). ${remedy}` }
}
