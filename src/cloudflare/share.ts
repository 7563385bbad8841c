// How much of the isolate's memory a run claims.

import { ParquetFetchError } from '../base/errors.ts'
import type { Admit } from '../base/ledger.ts'
import type { HostRequest } from '../client/host.ts'
import type { Grow } from './budget.ts'
import * as limits from './limits.ts'

export interface Share {
  /** Claimed before the run starts. */
  bytes: number
  /** The part of it that is for footers and segments. */
  admitted: number
}

/** `reserve` is what the run's caller holds beside it. */
export function shareOf({ operation, output, aggregation }: HostRequest, memory: number, reserve: number): Share {
  if (['schema', 'open', 'metadata', 'history'].includes(operation)) {
    return { bytes: limits.FOOTER_SHARE + reserve, admitted: limits.FOOTER_SHARE / 2 }
  }
  const writer = output?.format === 'parquet' ? limits.PARQUET_WRITER_SHARE : 0
  const groups = aggregation ? 2 * limits.AGGREGATE_BYTES : 0
  return {
    bytes: memory + limits.RUN_OVERHEAD + writer + groups + reserve,
    admitted: memory + limits.RUN_OVERHEAD * 0.75,
  }
}

/** Grows the share for footers and segments that are larger than usual, and refuses those that no isolate can hold. */
export function admitterOf(share: Share, grow: Grow): Admit {
  let held = 0
  return async (bytes) => {
    const excess = held + bytes - share.admitted
    if (excess > limits.MAX_SHARE_GROWTH) {
      const cause = `reading it takes about ${Math.ceil((held + bytes) / 2 ** 20)} MiB at once, more than a Worker can spare.`
      const remedy = 'Ask for fewer columns or files, or rewrite it with smaller pages and a smaller footer.'
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} ${remedy}`)
    }
    held += bytes
    if (excess > 0) await grow(share.bytes + excess)
    return () => {
      held -= bytes
    }
  }
}
