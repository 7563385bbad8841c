// What one query would fetch, why, and the layout that would make it cheaper.

import { hasCode } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import { sum } from '../base/sum.ts'
import type { Dataset, ScanOptions } from '../client/types.ts'
import type { FileMetadata, Plan } from '../engine/reports.ts'
import { type Advice, listSortedColumns, measureRow, planPages, ROUND_TRIP_BYTES } from './advice.ts'
import { escaped, formatCount } from './terminal.ts'

/** Matches are counted where that fetches at most a quarter of what the query would, within these bounds. */
const COUNT_BYTES = { least: 4e6, most: 64e6 }
const EQUALITIES = ['$eq', '$in']
const RANGES = ['$gt', '$gte', '$lt', '$lte']

/** A test that an order of the rows can serve. */
interface Test {
  column: string
  isEquality: boolean
}

interface Findings {
  plan: Plan
  /** Undefined where counting them would cost too much. */
  matches: number | undefined
  /** What one row of the query's columns costs. */
  oneRow: number
}

export async function describeQuery(
  dataset: Dataset,
  query: Pick<ScanOptions, 'columns' | 'where' | 'signal'>,
  metadata: FileMetadata,
): Promise<{ cost: string; advice: Advice[] }> {
  const plan = await dataset.scan(query).explain()
  const tests = listTests(query.where)
  const matches = query.where && metadata.footer ? await countMatches(dataset, query, plan) : undefined
  const counted =
    matches === undefined ? '' : `${formatCount(matches)} ${matches === 1 ? 'row matches' : 'rows match'}.\n`
  const cost = `What this query would fetch:\n${escaped(plan.summary, '\n')}\n${counted}`
  if (!metadata.footer) {
    const text = 'The source is not Parquet, so the query cannot skip the rows that it does not need.'
    return { cost, advice: [{ text, flags: tests.length > 0 ? sortFlags(tests) : [] }] }
  }
  const oneRow = await measureRow(dataset, metadata, query.columns)
  const advice = query.where ? adviseOnFilter(tests, { plan, matches, oneRow }, metadata) : undefined
  return { cost, advice: advice ? [advice] : [] }
}

function adviseOnFilter(
  tests: Test[],
  { plan, matches, oneRow }: Findings,
  { rowGroups }: FileMetadata,
): Advice | undefined {
  const groups = plan.files.flatMap((file) => file.rowGroups).filter(({ skipped }) => !skipped)
  const names = new Set(
    groups.flatMap(({ columns }) => columns.filter(({ read }) => read.length > 0)).map(({ column }) => column),
  )
  const listRead = ({ chunks }: FileMetadata['rowGroups'][number]) => chunks.filter(({ column }) => names.has(column))
  if (rowGroups.length === 0) return undefined
  const chunks = listRead(rowGroups[0])
  const pages = planPages(chunks)
  const rowBytes = sum(rowGroups.flatMap(listRead), ({ length }) => length) / sum(rowGroups, ({ numRows }) => numRows)
  // What the query would cost if its matches stood together in small pages.
  const least = (matches ?? 0) * rowBytes + pages.rowBytes / 2
  if (plan.likely.bytes < Math.max(ROUND_TRIP_BYTES / 4, 2 * least)) return undefined
  if (tests.length === 0) {
    return {
      text: 'No order or index serves this filter, so it tests every row. Add a comparison of one column with a value.',
    }
  }

  const sorted = listSortedColumns(rowGroups)
  const lookup = chunks.find(({ column }) => tests[0].isEquality && column === tests[0].column)
  const isRare =
    matches === undefined
      ? !lookup?.encodings.join().includes('DICTIONARY')
      : matches <= Math.max(1, rowGroups.length / 8)
  const bloomFlags = lookup && isRare && !sorted.includes(lookup.column) ? ['--bloom', lookup.column] : []
  const isFound = sorted.includes(tests[0].column) || (bloomFlags.length > 0 && lookup?.hasBloomFilter)
  if (isFound) {
    if (oneRow <= pages.rowBytes && chunks.every(({ hasPageIndex }) => hasPageIndex)) return undefined
    const text = 'Pages are read whole, and these are large or have no index. Write smaller ones.'
    return { text, flags: [...bloomFlags, ...pages.flags] }
  }
  // A bloom filter finds a rare value, and leaves the order that other queries profit from.
  if (bloomFlags.length > 0 && sorted.length > 0) {
    const text = `The rows are in order of ${sorted[0]}, so any row group may hold this ${tests[0].column}. A bloom filter tells which do.`
    return { text, flags: [...bloomFlags, ...pages.flags] }
  }
  const unless = matches === undefined ? ', if few of them match' : ''
  const text = `Nothing shows the rows to be in order of ${tests[0].column}, so a match can lie in any page. Sort them into small pages${unless}.`
  return { text, flags: [...sortFlags(tests), ...pages.flags] }
}

async function countMatches(dataset: Dataset, query: ScanOptions, { bytes }: Plan): Promise<number | undefined> {
  const maxFetchBytes = Math.ceil(Math.min(COUNT_BYTES.most, Math.max(COUNT_BYTES.least, bytes / 4)))
  try {
    return await dataset.scan({ ...query, maxFetchBytes }).count()
  } catch (error) {
    if (hasCode(error, 'LIMIT_EXCEEDED')) return undefined
    throw error
  }
}

/** The tests that every match must pass, equalities first. */
function listTests(where: unknown): Test[] {
  const tests = Object.entries(isRecord(where) ? where : {}).flatMap(([column, test]): Test[] => {
    if (column === '$and') return (test as unknown[]).flatMap(listTests)
    if (column === '$or') {
      const [first = [], ...others] = (test as unknown[]).map(listTests)
      return first.filter((each) => others.every((other) => other.some((one) => one.column === each.column)))
    }
    if (column.startsWith('$')) return []
    const operators = isRecord(test) && !('$number' in test) ? Object.keys(test) : ['$eq']
    const isEquality = operators.some((operator) => EQUALITIES.includes(operator))
    const isPrefix = isRecord(test) && typeof test.$like === 'string' && /^[^%_]/.test(test.$like)
    return isEquality || isPrefix || operators.some((operator) => RANGES.includes(operator))
      ? [{ column, isEquality }]
      : []
  })
  return tests.sort((a, b) => Number(b.isEquality) - Number(a.isEquality))
}

function sortFlags(tests: Test[]): string[] {
  return ['--sort', [...new Set(tests.map(({ column }) => column))].join(',')]
}
