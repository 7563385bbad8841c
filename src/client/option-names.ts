// The names of the options that a client's functions take. The engine checks their values.

import { invalidQuery } from '../base/errors.ts'
import { type Advice, checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { CATALOG_OPTIONS, IO_OPTIONS, STORE_OPTIONS } from '../base/options.ts'
import type { Aggregation, QueryOptions, ReadOptions } from '../engine/query.ts'
import type { AggregateQuery } from './typed-options.ts'
import type { ClientOptions, DatasetOptions, RowOptions, ScanOptions } from './types.ts'

export const CLIENT_OPTIONS: OptionNames<ClientOptions> = {
  workers: true,
  memory: true,
  cache: { maxAge: true, maxSize: true, persist: true, data: { maxSize: true, persist: true } },
  io: IO_OPTIONS,
  // An opened store or an R2 binding may stand in place of options.
  stores: { '*': (store) => 'list' in store || 'stat' in store || store instanceof Blob || STORE_OPTIONS },
  catalogs: { '*': CATALOG_OPTIONS },
  wasm: true,
  createWorker: true,
}

const READ: OptionNames<ReadOptions> = {
  format: true,
  csv: {
    delimiter: true,
    quote: true,
    header: true,
    skipLines: true,
    encoding: true,
    decimal: true,
    dateOrder: true,
    nulls: true,
    keepEmptyRows: true,
  },
  log: { format: true, encoding: true },
  ndjson: { sampleBytes: true, encoding: true },
  types: true,
  unionByName: true,
  ignoreCase: true,
  version: true,
  asOf: true,
  verifyChecksums: true,
}

const QUERY: OptionNames<QueryOptions> = {
  columns: true,
  where: true,
  orderBy: { column: true, direction: true },
  limit: true,
  offset: true,
  take: true,
  cursor: true,
  shard: { index: true, count: true, snapshot: true },
  batchRows: true,
  batchBytes: true,
  maxFetchBytes: true,
  maxRequests: true,
  prune: true,
  fileColumn: true,
  rowColumn: true,
}

const AGGREGATION: OptionNames<AggregateQuery> = {
  groupBy: { column: true, as: true, unit: true, timeZone: true, width: true, origin: true },
  select: { '*': { $count: true, $countDistinct: true, $sum: true, $avg: true, $min: true, $max: true } },
  orderBy: { column: true, direction: true },
}

export const OPEN_HOOKS: OptionNames<Omit<DatasetOptions, keyof ReadOptions>> = { signal: true, onRequest: true }
export const SCAN_HOOKS: OptionNames<Omit<ScanOptions, keyof QueryOptions>> = { ...OPEN_HOOKS, onProgress: true }
export const ROW_OPTIONS: OptionNames<RowOptions> = { values: true, decode: true, keepInvalid: true }

const READ_DEFAULTS: ReadOptions = { unionByName: false, ignoreCase: false, verifyChecksums: true }

/** Other readers' names for our options. */
const FOREIGN = new Map([
  ['filter', 'where'],
  ['filters', 'where'],
  ['rowStart', 'offset'],
  ['rowEnd', 'limit'],
  ['sort', 'orderBy'],
  ['sortBy', 'orderBy'],
])
const OF_AGGREGATES = new Map([
  ['groupBy', 'Pass it to `aggregate`.'],
  ['distinct', 'For distinct values, call `aggregate` with `groupBy` and no `select`.'],
  ['select', 'Pass it to `aggregate`, or name the `columns` of a scan.'],
  ['having', 'Call `aggregate`, and filter its rows.'],
])
const NOT_OF_AGGREGATES = new Map([
  ['columns', 'Its columns are those of `groupBy` and `select`.'],
  ['cursor', 'Use `offset` and `limit` for the next groups.'],
  ['distinct', 'For distinct values, give `groupBy` and no `select`.'],
  ['having', 'Filter the rows of its result.'],
])

/** Checks a scan's options, and gives those that the engine takes. `opened` are the read options of its dataset. */
export function takeScanOptions(given: object, opened?: ReadOptions): QueryOptions & ReadOptions {
  checkOptionNames('scan', given, { ...READ, ...QUERY, ...SCAN_HOOKS }, adviseFrom(OF_AGGREGATES))
  return pickQuery(given, opened)
}

/** As `takeScanOptions`, with what makes the query an aggregate set apart. */
export function takeAggregateOptions(
  given: object,
  opened?: ReadOptions,
): { options: QueryOptions & ReadOptions; aggregation: Aggregation } {
  const {
    columns: _columns,
    cursor: _cursor,
    take: _take,
    ...names
  } = { ...READ, ...QUERY, ...AGGREGATION, ...SCAN_HOOKS }
  checkOptionNames('aggregate', given, names, adviseFrom(NOT_OF_AGGREGATES))
  return { options: pickQuery({ ...given, orderBy: undefined }, opened), aggregation: pick(given, AGGREGATION) }
}

export function takeOpenOptions(given: object): ReadOptions {
  checkOptionNames('open', given, { ...READ, ...OPEN_HOOKS }, (name) => {
    const meant = FOREIGN.get(name) ?? name
    const isOfScans = Object.hasOwn({ ...QUERY, ...SCAN_HOOKS }, meant)
    return isOfScans ? `Pass \`${meant}\` to the dataset's \`scan\`.` : OF_AGGREGATES.get(name)
  })
  return pick(given, READ)
}

function adviseFrom(misplaced: Map<string, string>): Advice {
  return (name) => (FOREIGN.has(name) ? `Did you mean \`${FOREIGN.get(name)}\`?` : misplaced.get(name))
}

/** One object may go to both `open` and `scan`, so a read option that repeats the dataset's is no error. */
function pickQuery(given: object, opened: ReadOptions | undefined): object {
  if (!opened) return pick(given, { ...READ, ...QUERY })
  const fixed: Record<string, unknown> = { ...READ_DEFAULTS, ...opened }
  for (const [name, value] of Object.entries(pick(given, READ))) {
    if (toJson(value) === toJson(fixed[name])) continue
    throw invalidQuery(`\`${name}\` is fixed when a dataset is opened. Pass it to \`open\`.`)
  }
  return pick(given, QUERY)
}

function pick(given: object, names: object): object {
  const entries = Object.entries(given).filter(([name, value]) => value !== undefined && Object.hasOwn(names, name))
  return Object.fromEntries(entries)
}

function toJson(value: unknown): string | undefined {
  return JSON.stringify(value, (_, inner) => (typeof inner === 'bigint' ? String(inner) : inner))
}
