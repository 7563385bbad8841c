// How much of the isolate's memory a run claims.

import { ParquetFetchError } from '../base/errors.ts'
import type { Admit } from '../base/ledger.ts'
import type { HostRequest } from '../client/host.ts'
import type { Grant } from './budget.ts'
import * as limits from './limits.ts'

export interface Share {
  /** Claimed before the run starts. */
  bytes: number
  /** The part of it that is for footers and segments. */
  admitted: number
  /** The part of it that is for groups, sorted rows and table plans. */
  state: number
}

/** `reserve` is what the run's caller holds beside it. */
export function measureShare(request: HostRequest, memory: number, reserve: number): Share {
  const { operation, output, options, aggregation, sql, task } = request
  if (['schema', 'snapshot', 'open', 'metadata', 'history'].includes(operation)) {
    return { bytes: limits.FOOTER_SHARE + reserve, admitted: limits.FOOTER_SHARE / 2, state: 0 }
  }
  const writer = output?.format === 'parquet' ? limits.PARQUET_WRITER_SHARE : 0
  const state = aggregation || sql || task || options.orderBy ? limits.STATE_SHARE : 0
  return {
    bytes: memory + limits.RUN_OVERHEAD + writer + state + reserve,
    admitted: memory + limits.RUN_OVERHEAD * 0.75,
    state,
  }
}

/** Grows a run's share as its footers, segments and state outgrow it. */
export class GrowingShare {
  readonly #share: Share
  readonly #grant: Grant
  #admitted = 0
  #state = 0

  constructor(share: Share, grant: Grant) {
    this.#share = share
    this.#grant = grant
  }

  admitState(bytes: number): void {
    this.#state = bytes * limits.STATE_HEADROOM
    this.#grant.take(this.#size())
  }

  /** Refuses what no isolate can hold. */
  readonly admit: Admit = async (bytes) => {
    const held = this.#admitted
    const excess = held + bytes - this.#share.admitted
    if (excess > limits.MAX_SHARE_GROWTH) {
      const cause = `reading it takes about ${Math.ceil((held + bytes) / 2 ** 20)} MiB at once, more than a Worker can spare.`
      const remedy = 'Ask for fewer columns or files, or rewrite it with smaller pages and a smaller footer.'
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} ${remedy}`)
    }
    this.#admitted += bytes
    if (excess > 0) await this.#grant.grow(this.#size())
    return () => {
      this.#admitted -= bytes
    }
  }

  /** Keeps only the state until `work` is done, and then waits for the rest again. */
  async idle<T>(work: Promise<T>): Promise<T> {
    this.#grant.shrink(Math.ceil(this.#state))
    const result = await work
    await this.#grant.grow(this.#size())
    return result
  }

  #size(): number {
    const { bytes, admitted, state } = this.#share
    return Math.ceil(bytes + Math.max(0, this.#admitted - admitted) + Math.max(0, this.#state - state))
  }
}
