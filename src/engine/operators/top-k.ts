// The first rows of a scan in some order. Row groups are read best first, until statistics rule out the rest. Where few
// rows win, only their keys are ranked, and the other columns are read for the winners alone.

import { columnOf } from '../../arrow/build.ts'
import { sortRows } from '../../arrow/sort.ts'
import { Digits } from '../../arrow/sort-key.ts'
import { isNested, wordsOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, Field, Scalar, Values } from '../../arrow/types.ts'
import { inFile } from '../../base/errors.ts'
import type { Account } from '../../base/ledger.ts'
import { RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { collect, wave } from '../../base/wave.ts'
import type { Frame } from '../../expr/expr.ts'
import { usedColumns } from '../../expr/walk.ts'
import type { Statistics } from '../../filter/types.ts'
import { FileScan } from '../execute/file-scan.ts'
import type { Reduction } from '../execute/fragment-task.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import { HeldRows } from '../held-rows.ts'
import type { ScanNode, SortKey } from '../plan/nodes.ts'
import type { Window } from '../plan/policy.ts'
import { type PlannedFile, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import { makeFrame, takeSelected } from './frames.ts'
import { recallRanking } from './rankings.ts'
import { PLACE, SortBuffer } from './sort-buffer.ts'

const MAX_CANDIDATES_AHEAD = 16
/** Winners are read apart if they are this few, or this small a share of the rows. Otherwise they are in every page. */
const FEW_WINNERS = 4096
const SPARSE_SHARE = 1 / 64

/** A row's distance from the start of its candidate has 32 bits. */
const MAX_JOINED_ROWS = 2 ** 31

type RankedGroup = Pick<Candidate, 'best'> & { start: number; end: number }

/** One or more row groups, or a whole file without any. */
interface Candidate extends PlannedFile {
  /** Its place among all candidates, in the order of the rows. A row's place is this, and its distance from the start. */
  ordinal: number
  /** The best first key that it may hold; undefined if that is not known. */
  best: Scalar | null | undefined
}

export async function* topRowsOfScan(
  execution: Execution,
  node: ScanNode,
  keys: SortKey[],
  window: Window,
  account: Account,
): AsyncGenerator<Frame> {
  const table = execution.tables[node.table]
  const plan = await planScan(table, node, { computes: true, revisits: true })
  const candidates = await listCandidates(plan, keys[0])
  const rank = async (fields: ScanNode['fields'], size: number): Promise<SortBuffer> => {
    const buffer = await SortBuffer.create(fields, keys, size, account, true)
    const names = new Set([
      ...fields.map(({ name }) => name),
      ...keys.flatMap(({ expr }) => [...usedColumns(expr).keys()]),
    ])
    await readCandidates(
      execution,
      { ...plan, columns: [...names].map((name) => table.column(name)) },
      candidates,
      keys,
      buffer,
    )
    return buffer
  }

  const rows = sum(candidates, (candidate) => candidate.rows.size)
  const isKey = ({ name }: { name: string }): boolean =>
    keys.some(({ expr }) => expr.kind === 'column' && expr.name === name)
  // Text has to be parsed whole, so it is not read twice.
  const isSparse = Number.isFinite(rows) && window.limit <= Math.max(FEW_WINNERS, rows * SPARSE_SHARE)
  if (!isSparse) {
    const buffer = await rank(node.fields, window.offset + window.limit)
    for (const batch of buffer.finish(window.offset)) yield makeFrame(node.fields, batch)
    return
  }
  if (table.request.dataset) {
    const places = await recallRanking(table, node, keys, window, async (wider) =>
      listPlaces(await rankWinners([], wider)),
    )
    if (places.length > 0) yield await readWinners(plan, node.fields, candidates, places, account)
    return
  }
  // The columns that ranking reads anyway are not read again.
  const isTested = ({ name }: Field): boolean => plan.query.tested.has(name) && window.offset <= FEW_WINNERS
  const known = node.fields.filter((field) => isKey(field) || isTested(field))
  const winners = await rankWinners(known, window)
  const places = listPlaces(winners)
  if (places.length === 0) return
  const others = node.fields.filter((field) => !known.includes(field))
  const read = others.length > 0 ? await readWinners(plan, others, candidates, places, account) : undefined
  const { columns } = makeFrame(known, { length: places.length, columns: winners })
  yield { length: places.length, columns: new Map([...columns, ...(read?.columns ?? [])]) }

  /** Gives these fields of the rows in a window, and then their places. */
  async function rankWinners(fields: Field[], { offset, limit }: Window): Promise<Column[]> {
    const buffer = await rank(fields, offset + limit)
    const found = new HeldRows([...fields.map(({ type }) => type), PLACE], account)
    for (const { columns } of buffer.finish(offset))
      found.add([...columns.slice(0, fields.length), ...columns.slice(-1)])
    buffer.held.clear()
    return found.columns()
  }
}

function listPlaces(winners: Column[]): BigUint64Array {
  return winners[winners.length - 1].values as BigUint64Array
}

async function listCandidates(plan: ScanPlan, { expr, ...order }: SortKey): Promise<Candidate[]> {
  const { table, reads, policy } = plan
  const { attempt } = table
  async function open(planned: PlannedFile): Promise<Omit<Candidate, 'ordinal'>[]> {
    const [{ file, rows }] = await Promise.all([FileScan.open(plan, planned), attempt.open(planned.file)])
    if (reads.length > 1) file.reader.trim()
    const stored =
      expr.kind === 'column' && !isNested(expr.type) ? file.withStatistics(table.column(expr.name)) : undefined
    const whole = { ...planned, shard: undefined, rows, best: undefined }
    try {
      const ranked = file.reader.rowGroups()?.map(({ start, end, statistics }) => ({
        start,
        end,
        best: stored && findBest(statistics(stored), { expr, ...order }),
      }))
      const groups =
        ranked && joinUnranked(ranked).map(({ best, ...range }) => ({ ...whole, rows: rows.intersect(range), best }))
      return (groups ?? [whole]).filter((candidate) => candidate.rows.size > 0)
    } catch (error) {
      throw inFile(error, file.url)
    }
  }
  const width = (started: number): number => policy.filesAhead(reads[started]?.file, started, started)
  return (await collect(wave(reads, open, width, attempt.abort)))
    .flat()
    .map((found, ordinal) => ({ ...found, ordinal }))
}

/** Neighbours that no bound could rule out are read as one, which spares planning each. */
function joinUnranked(groups: RankedGroup[]): RankedGroup[] {
  const joined: RankedGroup[] = []
  for (const group of groups) {
    const last = joined.at(-1)
    const isUnranked = group.best === undefined || Number.isNaN(group.best)
    if (last && isUnranked && Object.is(last.best, group.best) && group.end - last.start < MAX_JOINED_ROWS)
      last.end = group.end
    else joined.push(group)
  }
  return joined
}

function findBest(
  statistics: Statistics,
  { expr: { type }, descending, nullsFirst, nanLast }: SortKey,
): Scalar | null | undefined {
  if (statistics.allNulls || (nullsFirst && statistics.hasNulls !== false)) return null
  // Bounds leave out NaN.
  if (type.kind === 'float' && descending && !nanLast && statistics.hasNaNs !== false) return Number.NaN
  const best = descending ? statistics.max : statistics.min
  return type.kind === 'fixedBinary' && (best as Uint8Array | undefined)?.length !== type.size ? undefined : best
}

async function readCandidates(
  execution: Execution,
  plan: ScanPlan,
  candidates: Candidate[],
  keys: SortKey[],
  buffer: SortBuffer,
): Promise<void> {
  const known = candidates.filter(({ best }) => best !== undefined)
  const { type } = keys[0].expr
  const bests =
    known.length > 0
      ? {
          ...keys[0],
          type,
          column: columnOf(
            type,
            candidates.map(({ best }) => best ?? null),
          ),
        }
      : undefined
  const digits = bests && new Digits(bests)
  // Those without statistics have to be read anyway, and may rule others out.
  const inOrder = bests ? Array.from(sortRows([bests]), (ordinal) => candidates[ordinal]) : []
  const reads = [
    ...candidates.filter(({ best }) => best === undefined),
    ...inOrder.filter(({ best }) => best !== undefined),
  ]

  function mayWin(planned: PlannedFile): boolean {
    const { best, ordinal } = planned as Candidate
    const { bound } = buffer
    if (!bound || !digits || best === undefined) return true
    const order = digits.compare(ordinal, new Digits(buffer.sortColumns(bound)[0]), 0)
    return order < 0 || (order === 0 && (keys.length > 1 || ordinal <= wordsOf(bound.at(-1)?.values as Values)[1]))
  }

  const policy = {
    ...plan.policy,
    borrows: true,
    // The first segment goes alone: on sorted data it rules out all the others.
    segmentsAhead: (consumed: number) => 1 + 2 * consumed,
    filesAhead: (_next: unknown, started: number) => Math.min(MAX_CANDIDATES_AHEAD, started),
  }
  const fields = plan.columns.map(({ field }) => field)
  const { size } = buffer
  const reduction =
    size > FEW_WINNERS ? undefined : (): Reduction => ({ kind: 'best', keys, size, bound: buffer.boundKey })
  for await (const matches of readSegments({ ...plan, reads, policy, reduction }, mayWin)) {
    const { ordinal, rows: all } = matches.scan.planned as Candidate
    buffer.add(makeFrame(fields, matches), (rows) => makePlaces(ordinal, matches.rows.shift(-all.start), rows))
    await execution.rest()
  }
}

/** `ranks` count within `rows`, which are numbered from the start of their candidate. */
function makePlaces(ordinal: number, rows: RowSelection, ranks: Uint32Array | undefined): Column {
  const { length } = ranks ?? { length: rows.size }
  const values = new BigUint64Array(length)
  const words = wordsOf(values)
  const { start, contiguous } = rows
  for (let at = 0; at < length; at++) {
    const rank = ranks ? ranks[at] : at
    words[2 * at] = contiguous ? start + rank : rows.at(rank)
    words[2 * at + 1] = ordinal
  }
  return { length, values }
}

async function readWinners(
  plan: ScanPlan,
  fields: Field[],
  candidates: Candidate[],
  places: BigUint64Array,
  account: Account,
): Promise<Frame> {
  const words = wordsOf(places)
  const rowsByFile = new Map<number, number[]>()
  const order = new Uint32Array(places.length)
  for (const [at, rank] of sortRows([{ type: PLACE, column: { length: places.length, values: places } }]).entries()) {
    const { index, rows } = candidates[words[2 * rank + 1]]
    if (!rowsByFile.has(index)) rowsByFile.set(index, [])
    rowsByFile.get(index)?.push(rows.start + (words[2 * rank] >>> 0))
    order[rank] = at
  }
  const reads = [...rowsByFile].map(([index, rows]): PlannedFile => {
    return { file: plan.files[index], index, rows: RowSelection.ofRows(rows), shard: undefined, fullyMatched: true }
  })
  const winners = new HeldRows(
    fields.map(({ type }) => type),
    account,
  )
  for await (const matches of readSegments({
    ...plan,
    reads,
    columns: fields.map(({ name }) => plan.table.column(name)),
  })) {
    winners.add(takeSelected(fields, makeFrame(fields, matches)).columns)
  }
  const columns = winners.columns().map((column, at) => takeColumn(winners.types[at], column, order))
  return makeFrame(fields, { length: order.length, columns })
}
