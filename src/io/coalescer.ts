import type { IoBudget } from './budget.ts'
import type { Dispatcher } from './dispatcher.ts'
import { findGaps, type Merged, totalLength, type Wanted, wantedParts } from './merge.ts'
import { onNextTurn } from './next-turn.ts'
import type { PendingRead } from './pending-read.ts'
import { maxGapBytes, type PlanInput, planRequests } from './plan.ts'
import { Transfer, type TransferSource } from './transfer.ts'

interface Planned {
  source: TransferSource
  request: Merged<PendingRead>
  order: number
}

/** Gathers the reads that a run asks for in one turn of the event loop, then merges and sends them. */
export class Coalescer {
  readonly #budget: IoBudget
  readonly #dispatcher: Dispatcher
  #reads = new Map<TransferSource, PendingRead[]>()
  #count = 0
  /** The bytes of the gaps in all requests so far. */
  #bridged = 0
  #ended: Promise<void> | undefined

  constructor(budget: IoBudget, dispatcher: Dispatcher) {
    this.#budget = budget
    this.#dispatcher = dispatcher
  }

  add(source: TransferSource, read: PendingRead): void {
    read.order = this.#count++
    const reads = this.#reads.get(source)
    if (reads === undefined) this.#reads.set(source, [read])
    else reads.push(read)
    this.end()
  }

  /** Resolves once this turn's reads are on their way. */
  end(): Promise<void> {
    this.#ended ??= new Promise((resolve) =>
      onNextTurn(() => {
        this.#ended = undefined
        this.#send()
        resolve()
      }),
    )
    return this.#ended
  }

  /** The requests that these ranges would become if they were asked for now, in one turn. */
  predict(source: TransferSource, ranges: readonly Wanted[]): Merged<Wanted>[] {
    const bytesWanted = this.#budget.counters.bytesWanted + totalLength(ranges)
    return this.#plan(source, ranges, 1, { bytesWanted, gapBytesLeft: maxGapBytes(bytesWanted) - this.#bridged })
  }

  #send(): void {
    const files = this.#reads
    const count = this.#count
    this.#reads = new Map()
    this.#count = 0
    const planned: Planned[] = []
    for (const [source, reads] of files) {
      try {
        const open = reads.filter((read) => !read.settled)
        for (const request of this.#plan(source, open, reads.length / count, { others: files.size - 1 })) {
          this.#bridged += totalLength(findGaps(wantedParts(request)))
          const order = request.members.reduce((least, member) => Math.min(least, member.order), count)
          planned.push({ source, request, order })
        }
      } catch (error) {
        for (const read of reads) read.fail(error)
      }
    }
    planned.sort((a, b) => a.order - b.order)
    const unlimited = this.#budget.requestsLeft() === Infinity
    for (const { source, request } of planned) {
      const replan = (parts: Wanted[]): Wanted[] =>
        this.#plan(source, parts, 1, { gapBytesLeft: totalLength(findGaps(parts)) })
      const divisible = unlimited && source.backend.options().mergeGap === undefined
      new Transfer(source, request, divisible ? replan : undefined).run(this.#dispatcher)
    }
    this.#budget.changed()
  }

  /** `share`: the part of what the budgets have left that is these ranges'. */
  #plan<T extends Wanted>(
    source: TransferSource,
    ranges: readonly T[],
    share: number,
    given: Partial<PlanInput>,
  ): Merged<T>[] {
    const { backend, guard } = source
    const { bytesWanted } = this.#budget.counters
    return planRequests(
      [...ranges].sort((a, b) => a.offset - b.offset),
      {
        queue: backend.queue,
        options: backend.options(),
        fileSize: guard.size,
        isCached: (gap) => source.holdsMost(gap),
        others: 0,
        bytesWanted,
        gapBytesLeft: maxGapBytes(bytesWanted) - this.#bridged,
        requestsLeft: this.#budget.requestsLeft() * share,
        bytesLeft: this.#budget.bytesLeft() * share,
        ...given,
      },
    )
  }
}
