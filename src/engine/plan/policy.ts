import { FORMATS } from '../../formats/registry.ts'
import type { DataFile } from '../../sources/table-source.ts'
import { DEFAULT_BATCH_ROWS, MAX_FILES_AHEAD } from '../limits.ts'
import type { QueryOptions } from '../query.ts'
import type { Consumer } from '../types.ts'
import type { ScanRequest } from './scan-request.ts'

/** One with the consumer, one being decoded, one arriving, and one asked for so that the link never idles. */
const SEGMENTS_IN_BUDGET = 4
/** Smaller segments would each cost more in requests and calls than they hold. */
const MIN_SEGMENT_BYTES = 256 << 10
const FIRST_FILES_UNDER_A_LIMIT = 4

/** Of the rows that pass a filter. */
export interface Window {
  readonly offset: number
  readonly limit: number
}

export const ALL_ROWS: Window = { offset: 0, limit: Number.POSITIVE_INFINITY }

/** What the operator above a scan says of its needs. Whatever it leaves out is false. */
export type Demand = Partial<
  Pick<ScanPolicy, 'stopsEarly' | 'streams' | 'revisits' | 'expectsMatches' | 'computes' | 'borrows'>
>

/** How rows are handed to the consumer. */
export interface Batching {
  readonly batchRows: number
  batchBytes(columns: number): number
  readonly keepsDictionaries: boolean
}

/** How eagerly a scan reads, and in what sizes. It never changes which rows come out. */
export interface ScanPolicy extends Batching {
  /** A limit may end the scan at any row. So an error in work that was started ahead has to wait its turn. */
  readonly stopsEarly: boolean
  /** The consumer can use the first rows before the rest have come. */
  readonly streams: boolean
  /** The same rows, or rows near them, are likely to be read again: files stay open, and decoded pages are kept. */
  readonly revisits: boolean
  /** The filter picks a part of the rows to sum up, and is not a search. */
  readonly expectsMatches: boolean
  /** The rows go to an operator, which takes encoded columns and a selection, and changes neither. */
  readonly computes: boolean
  /** The operator keeps nothing of a frame but its dictionaries, so the rest is freed once it asks for the next. */
  readonly borrows: boolean
  /** The scan's whole budget of requests. */
  readonly maxRequests: number
  readonly segmentBytes: number
  readonly readAheadBytes: number
  /** How many segments may be under way or unconsumed, after so many have been consumed. */
  segmentsAhead(consumed: number): number
  /** How many files may be open ahead, when `started` have been cut into segments and the consumer is through with `finished`. */
  filesAhead(next: DataFile | undefined, started: number, finished: number): number
  readonly checkFile: Consumer['checkFile']
}

export function choosePolicy(
  { options, dataset, consumer }: ScanRequest,
  memory: number,
  demand: Demand,
  isFiltered: boolean,
): ScanPolicy {
  const { stopsEarly = false, streams = false, revisits = false, expectsMatches = false, computes = false } = demand
  return {
    ...chooseBatching(options, consumer, memory),
    stopsEarly,
    // Nobody looks at the first rows of an export.
    streams: streams && consumer === undefined,
    revisits: revisits || (dataset !== undefined && stopsEarly),
    expectsMatches,
    computes,
    borrows: demand.borrows === true,
    maxRequests: options.maxRequests ?? Number.POSITIVE_INFINITY,
    segmentBytes: Math.max(MIN_SEGMENT_BYTES, Math.min(memory / SEGMENTS_IN_BUDGET, consumer?.segmentBytes ?? memory)),
    // An aggregate or a join takes all its rows before the consumer sees one.
    readAheadBytes: Math.min(memory, (expectsMatches ? undefined : consumer?.readAheadBytes) ?? memory),
    // A filter hides how far a limit reaches, so start with little and double it each round.
    segmentsAhead: (consumed) => (stopsEarly && isFiltered ? 2 + consumed : Number.POSITIVE_INFINITY),
    filesAhead(next, started, finished) {
      const fitting = next ? Math.floor(memory / FORMATS[next.format].openBytes) : 0
      const most = Math.max(2, Math.min(MAX_FILES_AHEAD, fitting))
      return stopsEarly ? Math.min(most, FIRST_FILES_UNDER_A_LIMIT + 3 * finished - started) : most
    },
    checkFile: consumer?.checkFile,
  }
}

export function chooseBatching(options: QueryOptions, consumer: Consumer | undefined, memory: number): Batching {
  const usualBatchBytes = Math.max(1 << 20, memory / 3)
  return {
    keepsDictionaries: consumer?.keepsDictionaries === true,
    batchRows: options.batchRows ?? DEFAULT_BATCH_ROWS,
    batchBytes: (columns) =>
      options.batchBytes ?? Math.min(usualBatchBytes, consumer?.batchBytes(columns) ?? usualBatchBytes),
  }
}
