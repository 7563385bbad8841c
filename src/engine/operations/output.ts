import type { Execution } from '../execution.ts'
import type { Resumption } from '../plan/scan-request.ts'

export interface Output<T> {
  value: T
  /** How many rows it hands over. */
  rows?: number
  cursor?: string
  /** Where a second attempt at a plain scan would go on after it. */
  resume?: Resumption
}

/** Answers one kind of request. It is started anew for each attempt. */
export type Operation<T> = (execution: Execution) => AsyncIterable<Output<T>>
