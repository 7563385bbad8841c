import { invalidQuery } from '../base/errors.ts'
import type { Run, RunItem } from '../engine/types.ts'
import type { Claim, Grant } from './budget.ts'

type Start<T> = (signal: AbortSignal, grant: Grant) => Run<T>

/** A run that waits for its share of the isolate's memory before it starts, and gives it back when `signal` ends it. */
export async function* admittedRun<T>(
  start: Start<T>,
  claim: (holder: Pick<Claim, 'signal' | 'onLost'>) => Promise<Grant>,
  signal: AbortSignal,
): Run<T> {
  // A client may outlive the request that began the run. This is its only reference, so that it can be let go of.
  let held: { items: Run<T>; controller: AbortController } | undefined
  const grant = await claim({ signal, onLost: () => (held = undefined) })
  signal.throwIfAborted()
  held = started(start, grant)
  signal.addEventListener('abort', () => held?.controller.abort(signal.reason))
  try {
    for (;;) {
      if (!held) throw invalidQuery('The request that began this scan has ended. Read the scan anew.')
      const step: IteratorResult<RunItem<T>, void> = await held.items.next()
      if (step.done) return
      yield step.value
    }
  } finally {
    await held?.items.return()
  }
}

function started<T>(start: Start<T>, grant: Grant): { items: Run<T>; controller: AbortController } {
  const controller = new AbortController()
  return { items: start(controller.signal, grant), controller }
}
