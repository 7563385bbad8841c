import { invalidQuery } from '../base/errors.ts'
import type { OutputFormat, OutputOptions } from '../base/options.ts'
import type { SortSpace } from '../engine/sort/sort-batches.ts'
import type { Offload } from '../formats/tasks.ts'
import { OUTPUT_FORMATS } from './content-types.ts'

/** Plain data. */
export interface LayoutOptions extends OutputOptions {
  partitionBy?: string[]
  /** Parquet: decoded bytes in one row group, for a runtime with little memory. */
  rowGroupBytes?: number
  /**
   * The output is one piece of a longer one, of which `offset` bytes are written. It ends with the batch by which
   * `bytes` have been read or written, where a cursor can go on from there.
   */
  piece?: { offset: number; bytes: number }
}

export interface EncodeOptions extends LayoutOptions {
  /** For zstd. */
  wasm: () => Promise<WebAssembly.Module>
  /** For `sortBy` and `partitionBy`. Its limit also bounds a row group. */
  sortSpace?: SortSpace
  /** Without them, everything is encoded on this thread. */
  workers?: { offload: Offload; signal: AbortSignal }
  /** An encoder that reads ahead of its output counts here the batches that have gone out whole. */
  progress?: { batches: number }
}

const COMPRESSIONS = ['snappy', 'zstd', 'gzip', 'none']

const PARQUET_OPTIONS = ['compression', 'rowGroupRows', 'pageBytes', 'bloomFilters'] as const

export function checkOutput(format: OutputFormat, options: LayoutOptions): void {
  const { compression, bloomFilters, sortBy, partitionBy } = options
  checkChoice('format', format, OUTPUT_FORMATS)
  if (compression !== undefined) checkChoice('compression', compression, COMPRESSIONS)
  for (const name of ['rowGroupRows', 'pageBytes'] as const) {
    const value = options[name]
    if (value === undefined || (Number.isSafeInteger(value) && value > 0)) continue
    throw invalidQuery(`\`${name}\` is a whole number above 0; not ${String(value)}.`)
  }
  checkColumnNames('partitionBy', partitionBy)
  checkColumnNames('bloomFilters', bloomFilters)
  checkColumnNames('sortBy', Array.isArray(sortBy) ? listSortKeys(sortBy).map(({ column }) => column) : sortBy)
  for (const { direction } of listSortKeys(sortBy)) checkChoice('direction', direction, ['asc', 'desc'])
  const misplaced = PARQUET_OPTIONS.find((name) => options[name] !== undefined && options[name] !== 'none')
  if (format !== 'parquet' && misplaced) {
    throw invalidQuery(`Only Parquet output takes \`${misplaced}\`. Leave it out for '${format}'.`)
  }
}

export function listSortKeys(sortBy: OutputOptions['sortBy'] = []): { column: string; direction: 'asc' | 'desc' }[] {
  return sortBy.map((key) =>
    typeof key === 'string'
      ? { column: key, direction: 'asc' }
      : { column: key?.column, direction: key?.direction ?? 'asc' },
  )
}

export function reordersRows({ sortBy = [], partitionBy = [] }: LayoutOptions): boolean {
  return sortBy.length + partitionBy.length > 0
}

function checkColumnNames(option: string, names: unknown): void {
  if (names === undefined) return
  const areNames = Array.isArray(names) && names.every((name) => typeof name === 'string')
  if (areNames && new Set(names).size === names.length) return
  throw invalidQuery(`\`${option}\` is an array of different columns, such as ['day', 'id'].`)
}

export function checkChoice(name: string, value: string, choices: readonly string[]): void {
  if (!choices.includes(value)) throw invalidQuery(`\`${name}\` is one of ${choices.join(', ')}; not ${String(value)}.`)
}
