// What one query would fetch, why, and the layout that would make it cheaper.

import { hasCode } from '../base/errors.ts'
import { formatBytes } from '../base/format-bytes.ts'
import { isRecord } from '../base/is-record.ts'
import { sum } from '../base/sum.ts'
import type { Dataset, ScanOptions } from '../client/types.ts'
import type { FileMetadata, Plan } from '../engine/reports.ts'
import { type Advice, listSortedColumns, measureRow, planPages, ROUND_TRIP_BYTES } from './advice.ts'
import { formatTable } from './table.ts'
import { formatCount } from './terminal.ts'

/** Matches are counted where that fetches at most a quarter of what the query would, within these bounds. */
const COUNT_BYTES = { least: 4e6, most: 64e6 }
const COLUMNS_SHOWN = 8
const EQUALITIES = ['$eq', '$in']
const RANGES = ['$gt', '$gte', '$lt', '$lte']

/** A test that an order of the rows can serve. */
interface Test {
  column: string
  isEquality: boolean
}

export async function describeQuery(
  dataset: Dataset,
  query: Pick<ScanOptions, 'columns' | 'where' | 'signal'>,
  metadata: FileMetadata,
): Promise<{ cost: string; advice: Advice[] }> {
  const plan = await dataset.scan(query).explain()
  const tests = listTests(query.where)
  const size = sum(dataset.files, (file) => file.size)
  const total = `This query would fetch at most ${formatBytes(plan.bytes)} of ${formatBytes(size)}`
  if (!metadata.footer) {
    const text = 'The source is not Parquet, so the query cannot skip the rows that it does not need.'
    return { cost: `${total}.\n`, advice: [{ text, flags: tests.length > 0 ? sortFlags(tests) : [] }] }
  }
  const groups = plan.files.flatMap((file) => file.rowGroups).filter(({ skipped }) => !skipped).length
  const matches = query.where ? await countMatches(dataset, query, plan) : undefined
  const counted =
    matches === undefined ? '' : ` ${formatCount(matches)} ${matches === 1 ? 'row matches' : 'rows match'}.`
  const costs = listColumnCosts(plan)
  const shown = costs.slice(0, COLUMNS_SHOWN)
  const table = formatTable([
    { title: 'column', cells: shown.map(({ column }) => column) },
    { title: 'fetched', cells: shown.map(({ bytes }) => formatBytes(bytes)), numeric: true },
    {
      title: 'why',
      cells: shown.map(({ late }) =>
        late ? 'its pages that have a match' : query.where ? 'the pages that statistics do not rule out' : 'every row',
      ),
    },
  ])
  const cost = `${total}, from ${formatCount(groups)} row ${groups === 1 ? 'group' : 'groups'}.${counted}\n\n${table}`
  if (!query.where) return { cost: `${cost}\nWithout a filter, each of these columns is read whole.\n`, advice: [] }

  const { rowGroups } = metadata
  const isRead = ({ column }: { column: string }): boolean => costs.some((each) => each.column === column)
  const pages = planPages((rowGroups[0]?.chunks ?? []).filter(isRead))
  const rowBytes =
    sum(rowGroups.flatMap(({ chunks }) => chunks).filter(isRead), ({ length }) => length) /
    sum(rowGroups, ({ numRows }) => numRows)
  // What the query would cost if its matches stood together in small pages.
  const least = (matches ?? 0) * rowBytes + pages.rowBytes / 2
  const lateBytes = sum(costs, ({ bytes, late }) => (late ? bytes : 0))
  const oneRow = await measureRow(dataset, metadata, query.columns)
  const likely = plan.bytes - lateBytes + Math.min(lateBytes, (matches ?? Infinity) * Math.max(1, oneRow))
  if (likely < Math.max(ROUND_TRIP_BYTES / 4, 2 * least)) return { cost, advice: [] }
  if (tests.length === 0) {
    return {
      cost,
      advice: [
        {
          text: 'No order or index serves this filter, so it tests every row. Add a comparison of one column with a value.',
        },
      ],
    }
  }
  const sorted = listSortedColumns(rowGroups)
  const isSorted = tests.some(({ column }) => sorted.includes(column))
  const isIndexed = rowGroups[0].chunks.every((chunk) => chunk.hasPageIndex || !isRead(chunk))
  const smallPages = {
    text: 'Pages are read whole, and these are large or have no index. Write smaller ones.',
    flags: pages.flags,
  }
  if (isSorted) return { cost, advice: oneRow > pages.rowBytes || !isIndexed ? [smallPages] : [] }
  const unless = matches === undefined ? ', if few of them match' : ''
  const lookup = tests.find(({ isEquality }) => isEquality)
  const chunk = rowGroups[0].chunks.find(({ column }) => column === lookup?.column)
  const isRare =
    matches === undefined ? !chunk?.encodings.join().includes('DICTIONARY') : matches <= Math.max(1, groups / 8)
  // A bloom filter finds a rare value, and leaves the order that other queries profit from.
  if (lookup && !chunk?.hasBloomFilter && isRare && sorted.length > 0) {
    const text = `The rows are in order of ${sorted[0]}, so any row group may hold this ${lookup.column}. A bloom filter tells which do.`
    return { cost, advice: [{ text, flags: ['--bloom', lookup.column, ...pages.flags] }] }
  }
  // The bloom filters have left few row groups.
  if (chunk?.hasBloomFilter && isRare && groups <= rowGroups.length / 2)
    return {
      cost,
      advice: oneRow > pages.rowBytes ? [{ ...smallPages, flags: ['--bloom', chunk.column, ...pages.flags] }] : [],
    }
  const cause = lateBytes < plan.bytes / 2 ? 'statistics rule out little' : 'the matches can lie in any page'
  const text = `Nothing shows the rows to be in order of ${tests[0].column}, so ${cause}. Sort them into small pages${unless}.`
  return { cost, advice: [{ text, flags: [...sortFlags(tests), ...pages.flags] }] }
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

/** The largest first. */
function listColumnCosts({ files }: Plan): { column: string; bytes: number; late: boolean }[] {
  const costs = new Map<string, { column: string; bytes: number; late: boolean }>()
  for (const { column, read, late } of files.flatMap((file) => file.rowGroups).flatMap((group) => group.columns)) {
    const known = costs.get(column) ?? { column, bytes: 0, late: false }
    if (read.length > 0)
      costs.set(column, { column, bytes: known.bytes + sum(read, ({ length }) => length), late: known.late || late })
  }
  return [...costs.values()].sort((a, b) => b.bytes - a.bytes)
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
