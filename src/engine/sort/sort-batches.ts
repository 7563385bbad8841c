// The one sort of a stream of rows. What fits in memory is sorted there; more is spilled in runs, which are merged.

import type { Batch, Column, DataType } from '../../arrow/types.ts'
import type { Ledger } from '../../base/ledger.ts'
import type { OpenScratch } from '../../base/scratch.ts'
import { HeldRows } from '../held-rows.ts'
import { type BatchSortKey, orderRows, reorderColumns, takeInBatches } from './in-memory.ts'
import type { SpilledRuns } from './spilled-runs.ts'

/** What `sortRows` takes. */
const SORT_BYTES_PER_ROW = 16

export interface SortSpace {
  memory: Ledger
  openScratch?: OpenScratch
  signal?: AbortSignal
}

/**
 * Rows with equal keys keep their order. The batches that come in are held and never changed, and those that go out
 * share nothing but dictionaries.
 */
export async function* sortBatches(
  types: readonly DataType[],
  keys: readonly BatchSortKey[],
  batches: AsyncIterable<Batch>,
  { memory, openScratch, signal }: SortSpace,
): AsyncGenerator<Batch> {
  const remedy = openScratch
    ? 'Raise `memory`, or sort fewer rows or columns.'
    : 'A Cloudflare Worker has no disk to sort on. Sort fewer rows or columns, or sort in Node or in a browser.'
  const account = memory.openAccount('The rows of this sort', remedy, signal)
  const held = new HeldRows(types, account)
  let runs: SpilledRuns | undefined
  let open = openScratch
  let heldBatches = 0

  try {
    for await (const { columns, length } of batches) {
      if (length === 0) continue
      account.charge(length * SORT_BYTES_PER_ROW)
      held.add(columns)
      heldBatches++
      if (held.bytes + held.length * SORT_BYTES_PER_ROW < Math.min(memory.total, memory.stateLimit / 2)) continue
      if (open) {
        const { SpilledRuns } = await import('./spilled-runs.ts')
        const file = await open()
        runs = file && new SpilledRuns(types, keys, file, { runBytes: held.bytes, account, signal })
        open = undefined
      }
      if (runs) await runs.add(sortHeld())
    }
    if (runs && held.length > 0) await runs.add(sortHeld())
    if (runs) yield* runs.merge()
    else if (held.length > 0) {
      const columns = held.columns()
      yield* takeInBatches(types, columns, orderRows(types, keys, columns), heldBatches > 1)
    }
  } finally {
    account.close()
    await runs?.close()
  }

  function sortHeld(): Column[] {
    const columns = held.columns()
    account.charge(-held.length * SORT_BYTES_PER_ROW)
    held.clear()
    // Joining batches has copied them.
    reorderColumns(types, columns, orderRows(types, keys, columns), heldBatches > 1)
    heldBatches = 0
    return columns
  }
}
