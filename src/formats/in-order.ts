// Keeps several tasks under way, for work whose results are needed in order.

import { quiet } from '../base/quiet.ts'
import { sum } from '../base/sum.ts'

/** No further job starts while those under way hold this much. */
const MOST_HELD_BYTES = 16 << 20

export interface StartedJob<Result> {
  result: Promise<Result>
  /** What its input takes. */
  bytes: number
}

/**
 * Takes further jobs while the first is under way, enough to keep `threads` busy. A result goes out as soon as it is
 * there, even if `jobs` has stalled, and a failure of `jobs` only after the results before it.
 */
export async function* awaitInOrder<Result>(
  jobs: AsyncIterable<StartedJob<Result>>,
  threads: number,
): AsyncGenerator<Result> {
  const source = jobs[Symbol.asyncIterator]()
  const running: StartedJob<Result>[] = []
  let taking: Promise<void> | undefined
  let hasEnded = false

  function add(job: StartedJob<Result>): void {
    running.push({ ...job, result: quiet(job.result) })
  }

  async function take(): Promise<void> {
    try {
      const { done, value } = await source.next()
      if (done) hasEnded = true
      else add(value)
    } catch (error) {
      hasEnded = true
      add({ result: Promise.reject(error), bytes: 0 })
    }
    taking = undefined
  }

  const hasRoom = (): boolean =>
    running.length < (threads > 1 ? 2 * threads : 1) && sum(running, ({ bytes }) => bytes) < MOST_HELD_BYTES

  try {
    while (!hasEnded || running.length > 0) {
      if (!hasEnded && hasRoom()) taking ??= take()
      const first = running.at(0)?.result.then((result) => ({ result }))
      const settled = await Promise.race([first, taking].filter((each) => each !== undefined))
      if (!settled) continue
      running.shift()
      yield settled.result
    }
  } finally {
    // A generator ends only after its pending step, and that may never come.
    const ending = quiet(Promise.resolve(source.return?.()))
    if (!taking) await ending
  }
}
