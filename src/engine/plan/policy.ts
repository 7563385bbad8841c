import { FORMATS } from '../../formats/registry.ts'
import type { DataFile } from '../../sources/table-source.ts'
import { DEFAULT_BATCH_ROWS, MAX_FILES_AHEAD } from '../limits.ts'
import type { Consumer } from '../types.ts'
import type { ScanRequest } from './scan-request.ts'

/** One with the consumer, one being decoded, one arriving, and one asked for so that the link never idles. */
const SEGMENTS_IN_BUDGET = 4
/** Smaller segments would each cost more in requests and calls than they hold. */
const MIN_SEGMENT_BYTES = 256 << 10
const FIRST_FILES_UNDER_A_LIMIT = 4

/** How eagerly a scan reads, and in what sizes. It never changes which rows come out. */
export interface ScanPolicy {
  /** A limit may end the scan at any row. So an error in work that was started ahead has to wait its turn. */
  readonly stopsEarly: boolean
  /** The consumer can use the first rows before the rest have come. */
  readonly streams: boolean
  /** The same rows, or rows near them, are likely to be read again: files stay open, and decoded pages are kept. */
  readonly revisits: boolean
  /** The filter picks a part of the rows to sum up, and is not a search. */
  readonly expectsMatches: boolean
  /** The scan's whole budget of requests. */
  readonly maxRequests: number
  readonly segmentBytes: number
  readonly readAheadBytes: number
  /** How many segments may be under way or unconsumed, after so many have been consumed. */
  segmentsAhead(consumed: number): number
  /** How many files may be open ahead, when `started` have been cut into segments and the consumer is through with `finished`. */
  filesAhead(next: DataFile | undefined, started: number, finished: number): number
  readonly batchRows: number
  batchBytes(columns: number): number
  readonly checkFile: Consumer['checkFile']
}

export function policyOf({ options, dataset, consumer }: ScanRequest, memory: number): ScanPolicy {
  const stopsEarly = Number.isFinite(options.limit)
  const usualBatchBytes = Math.max(1 << 20, memory / 3)
  return {
    stopsEarly,
    // Nobody looks at the first rows of an export.
    streams: consumer === undefined,
    revisits: dataset !== undefined && stopsEarly,
    expectsMatches: false,
    maxRequests: options.maxRequests ?? Number.POSITIVE_INFINITY,
    segmentBytes: Math.max(MIN_SEGMENT_BYTES, Math.min(memory / SEGMENTS_IN_BUDGET, consumer?.segmentBytes ?? memory)),
    readAheadBytes: Math.min(memory, consumer?.readAheadBytes ?? memory),
    // A filter hides how far a limit reaches, so start with little and double it each round.
    segmentsAhead: (consumed) => (stopsEarly && options.where !== undefined ? 2 + consumed : Number.POSITIVE_INFINITY),
    filesAhead(next, started, finished) {
      const fitting = next ? Math.floor(memory / FORMATS[next.format].openBytes) : 0
      const most = Math.max(2, Math.min(MAX_FILES_AHEAD, fitting))
      return stopsEarly ? Math.min(most, FIRST_FILES_UNDER_A_LIMIT + 3 * finished - started) : most
    },
    checkFile: consumer?.checkFile,
    batchRows: options.batchRows ?? DEFAULT_BATCH_ROWS,
    batchBytes: (columns) =>
      options.batchBytes ?? Math.min(usualBatchBytes, consumer?.batchBytes(columns) ?? usualBatchBytes),
  }
}
