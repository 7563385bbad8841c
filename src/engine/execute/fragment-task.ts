// What a worker does with some rows of a scan: from their pages, through the filter, to the smallest result that
// stands for them.

import { concatColumns } from '../../arrow/concat.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { buffersOf, freeColumns } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType, Field } from '../../arrow/types.ts'
import { lazyModule } from '../../base/lazy-module.ts'
import { Account } from '../../base/ledger.ts'
import { compileCondition } from '../../expr/compile.ts'
import type { Expr, Frame } from '../../expr/expr.ts'
import { type ColumnJob, decodeColumn } from '../../formats/fetched-column.ts'
import type { Task } from '../../formats/tasks.ts'
import type { GroupingInput, GroupingSpec, GroupingState } from '../aggregate/grouping.ts'
import { makeFrame, sliceFrame, takeSelected } from '../operators/frames.ts'
import type { Step } from '../operators/pipeline.ts'
import type { SortKey } from '../plan/nodes.ts'
import { listPartialColumns } from './matching-rows.ts'

/** These first rows tell whether grouping makes the rows fewer. */
const TRIAL_ROWS = 4096
/** With more groups for each of them, making a state and merging it costs more than grouping the rows once. */
const MOST_STATE_SHARE = 0.25

/** What the operator above a scan would do with its rows first. `isCostly`: its expressions take longer than any merge. */
export type Reduction =
  | ({ kind: 'aggregate'; steps: Step[]; isCostly: boolean } & GroupingSpec)
  | { kind: 'best'; keys: SortKey[]; size: number; bound: Column | undefined }

export interface FragmentInput {
  length: number
  /** The rows that are not deleted, if any are. */
  live?: Uint32Array
  /** Each job has the task's next run of pages. `isSole`: no other task has the column's dictionaries. */
  columns: { name: string; type: DataType; jobs: Omit<ColumnJob, 'run'>[]; isSole: boolean }[]
  /** The columns that no page holds. */
  constants: [string, Column][]
  condition: Expr | undefined
  fields: Field[]
  reduction: Reduction | undefined
}

export interface FragmentOutput {
  /** The rows that are left; absent if all are, or if they are aggregated. */
  ranks?: Uint32Array
  length: number
  /** Of `fields`, for those rows. */
  columns: Column[]
  /** For an aggregate: its state, or else the rows for it to take in, where nearly each would be a group. */
  partial?: GroupingInput
}

const loadAggregating = lazyModule(() =>
  Promise.all([import('../operators/pipeline.ts'), import('../aggregate/grouping.ts')]),
)

export const fragmentTask: Task<FragmentInput, FragmentOutput> = {
  name: 'fragment',
  async run({ length, live, columns: stored, constants, condition, fields, reduction }, { decoder, signal, runs }) {
    const columns = new Map(constants)
    let next = 0
    for (const { name, type, jobs } of stored) {
      const pieces: Column[] = []
      for (const job of jobs) pieces.push(await decodeColumn(decoder, { ...job, run: runs[next++] }, signal))
      columns.set(name, concatColumns(type, pieces))
      if (pieces.length > 1) freeColumns(pieces)
    }
    const selection = condition ? (await compileCondition(condition))({ length, columns, selection: live }) : live
    const output = await reduce({ length, columns, selection }, fields, reduction)
    freeColumns([...columns.values(), { length, values: selection }], listColumns(output))
    freeColumns(
      stored.flatMap(({ name, isSole }) => (isSole && columns.get(name)?.dictionary) || []),
      listColumns(output),
    )
    return output
  },
  load: ({ condition, reduction }) =>
    Promise.all([
      condition && compileCondition(condition),
      reduction?.kind === 'aggregate' && groupRows({ length: 0, columns: new Map() }, reduction),
    ]),
  transfer: (output) => buffersOf(listColumns(output)),
}

async function reduce(frame: Frame, fields: Field[], reduction: Reduction | undefined): Promise<FragmentOutput> {
  const { length } = frame.selection ?? frame
  if (length === 0) return { length, columns: [] }
  if (reduction?.kind === 'aggregate') return { length, columns: [], partial: await aggregate(frame, reduction) }
  const selectBest = reduction && (await (await import('../operators/best-rows.ts')).compileBestRows(reduction.keys))
  const kept = reduction && selectBest ? selectBest(frame, reduction.size, reduction.bound) : frame
  const ranks = kept.selection?.length === kept.length ? undefined : kept.selection?.slice()
  return { ranks, ...takeCompactly(fields, { ...kept, selection: ranks }) }
}

/** A few rows must not bring a large dictionary along. The user sees all of a categorical one. */
function takeCompactly(fields: Field[], frame: Frame): Batch {
  const { length, columns } = takeSelected(fields, frame)
  const compact = (column: Column, { type, dictionary }: Field): Column =>
    (column.dictionary?.length ?? 0) > length && !dictionary ? expandColumn(type, column) : column
  return { length, columns: columns.map((column, at) => compact(column, fields[at])) }
}

async function aggregate(input: Frame, node: Reduction & { kind: 'aggregate' }): Promise<GroupingInput> {
  const [{ compileSteps }, { listGroupingFields }] = await loadAggregating()
  const frame = (await compileSteps(node.steps))(input)
  if (node.isCostly || (await hasFewGroups(frame, node))) return groupRows(frame, node)
  const fields = listGroupingFields(node)
  return makeFrame(fields, takeCompactly(fields, frame))
}

/** The trial's groups are dropped: going on from them would need a selection, and with it a copy of each column. */
async function hasFewGroups(frame: Frame, node: GroupingSpec): Promise<boolean> {
  if ((frame.selection ?? frame).length <= TRIAL_ROWS) return false
  const { keys, measures } = await groupRows(sliceFrame(frame, 0, TRIAL_ROWS), node)
  const stateRows = Math.max(keys[0]?.length ?? 1, ...measures.map(({ groups }) => groups.length))
  return stateRows <= TRIAL_ROWS * MOST_STATE_SHARE
}

async function groupRows(frame: Frame, node: GroupingSpec): Promise<GroupingState> {
  const [, { Grouping }] = await loadAggregating()
  const account = new Account()
  const grouping = await Grouping.create(node, account)
  grouping.add(frame)
  const state = grouping.state()
  account.free()
  return state
}

function listColumns({ columns, ranks, partial }: FragmentOutput): Column[] {
  return [...columns, { length: 0, values: ranks }, ...listPartialColumns(partial)]
}
