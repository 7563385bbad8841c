import { listRows } from '../../arrow/row-lists.ts'
import { copyRows } from '../../arrow/slice.ts'
import type { SortOrder } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType, Field } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import { compileCondition, compileValue } from '../../expr/compile.ts'
import type { Evaluate, Expr, Frame, Select } from '../../expr/expr.ts'
import { isVolatile, usedColumns } from '../../expr/walk.ts'
import type { KeptColumns } from '../execute/kept-columns.ts'
import { findContendingRows } from '../operators/best-rows.ts'
import { FRAME_ROWS, makeFrame, takeSelected } from '../operators/frames.ts'
import type { AggregateNode, Measure } from '../plan/nodes.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { DistinctRows } from './distinct-rows.ts'
import { createAccumulator, dropNulls, listArguments } from './functions.ts'
import { groupByEntries } from './tally.ts'

/** A partial aggregate, as plain data: a row of keys for each group, and each measure's state. */
export interface GroupingState {
  keys: Column[]
  measures: State[]
}

export type GroupingSpec = Pick<AggregateNode, 'keys' | 'measures'>

export type GroupingInput = Frame | GroupingState

/** Only the first `size` groups by the measure at this place are wanted, so no others need their keys made. */
export interface BestGroups {
  at: number
  order: SortOrder
  size: number
}

interface CompiledMeasure {
  measure: Measure
  accumulator: Accumulator
  args: Evaluate[]
  filter: Select | undefined
}

/** Gives a column of the frame's length in which rows with equal values have one group, if there is one at hand. */
type Classify = (frame: Frame) => Column | undefined

/** The groups of an aggregate while they are being built, in order of first appearance. */
export class Grouping {
  readonly measures: CompiledMeasure[]
  readonly keys: Evaluate[]
  readonly #classify: Classify
  /** Undefined without keys, when there is one group. */
  readonly #groups: DistinctRows | undefined
  /** Those of the measures, if they read any twice. Their selected rows are then taken once for all. */
  readonly #reread: Field[] | undefined
  #zeros = new Int32Array(0)

  /** With `kept`, a key that is computed from a kept column is kept too. */
  static async create({ keys, measures }: GroupingSpec, account: Account, kept?: KeptColumns): Promise<Grouping> {
    const compile = async (measure: Measure): Promise<CompiledMeasure> => ({
      measure,
      accumulator: createAccumulator(measure, account),
      args: await Promise.all(listArguments(measure).map(compileValue)),
      filter: measure.filter && (await compileCondition(measure.filter)),
    })
    const exprs = keys.map(({ expr }) => expr)
    const evaluators = await Promise.all(exprs.map(compileValue))
    const types = exprs.map(({ type }) => type)
    return new Grouping(
      evaluators,
      createClassifier(exprs, evaluators, kept),
      await Promise.all(measures.map(compile)),
      keys.length > 0 ? new DistinctRows(types, account) : undefined,
    )
  }

  private constructor(
    keys: Evaluate[],
    classify: Classify,
    measures: CompiledMeasure[],
    groups: DistinctRows | undefined,
  ) {
    this.keys = keys
    this.#classify = classify
    this.measures = measures
    this.#groups = groups
    const reads = measures.flatMap(({ measure }) => listInputs(measure)).flatMap((expr) => [...usedColumns(expr)])
    const measured = toFields(reads)
    this.#reread = measured.length < reads.length ? measured : undefined
  }

  get size(): number {
    return this.#groups?.size ?? 1
  }

  get holdsRows(): boolean {
    return this.measures.some(({ accumulator }) => accumulator.holdsRows)
  }

  add(input: GroupingInput): void {
    if ('keys' in input) this.merge(input)
    else if ((input.selection ?? input).length > 0) this.update(input)
  }

  update(frame: Frame): void {
    const assign = (selection: Uint32Array | undefined): GroupedRows => {
      const keys = this.keys.map((key) => key({ ...frame, selection }))
      const assigned = this.#assign(keys, (selection ?? frame).length)
      freeColumns(keys, frame.columns.values())
      return assigned
    }
    const classes = this.#classify(frame)
    const rows = (classes && groupByEntries(classes, frame.selection, assign)) ?? assign(frame.selection)
    const input = frame.selection && this.#reread ? makeFrame(this.#reread, takeSelected(this.#reread, frame)) : frame
    for (const { measure, accumulator, args, filter } of this.measures) {
      const own = filter ? { ...input, selection: filter(input) } : input
      if ((own.selection ?? own).length === 0) continue
      const ownRows = filter ? narrowGroups(rows, input.selection, own.selection as Uint32Array) : rows
      const values = args.map((arg) => arg(own))
      const [present, taken] = dropNulls(measure, ownRows, values)
      accumulator.update(present, taken)
      if (accumulator.holdsRows) continue
      freeColumns([...values, ...taken], input.columns.values())
      if (present !== ownRows) present.free?.()
    }
    if (this.holdsRows) return
    freeColumns(input.columns.values(), frame.columns.values())
    rows.free?.()
  }

  state(): GroupingState {
    return {
      keys: this.#groups?.columns() ?? [],
      measures: this.measures.map(({ accumulator }) => accumulator.state(this.size)),
    }
  }

  merge({ keys, measures }: GroupingState): void {
    const { groups: ours, size } = this.#assign(keys, 1)
    for (const [at, { groups, columns }] of measures.entries()) {
      const mapped = new Int32Array(groups.length)
      for (let row = 0; row < groups.length; row++) mapped[row] = ours[groups[row]]
      if (groups.length > 0) this.measures[at].accumulator.merge({ groups: mapped, size }, columns)
    }
  }

  /** Gives the keys and the measures, a part at a time, so that a top-k above never sees all keys at once. */
  *finish(best?: BestGroups): Generator<Batch> {
    const { size, measures } = this
    if (size === 0) return
    const results = measures.map(({ accumulator }) => accumulator.finish(size))
    const contenders =
      best &&
      findContendingRows({ ...best.order, type: measures[best.at].measure.type, column: results[best.at] }, best.size)
    const selected = contenders?.length === size ? undefined : contenders
    for (let start = 0, length = selected?.length ?? size; start < length; start += FRAME_ROWS) {
      const end = Math.min(length, start + FRAME_ROWS)
      const groups = selected?.subarray(start, end) ?? listRows(start, end)
      const values = measures.map(({ measure: { type } }, at) =>
        selected ? takeColumn(type, results[at], groups) : copyRows(type, results[at], start, end),
      )
      yield { length: groups.length, columns: [...(this.#groups?.columns(groups) ?? []), ...values] }
    }
    // A result may be made of the rows that were held, which are not ours.
    if (!this.holdsRows) freeColumns([...results, { length: 0, values: contenders }])
  }

  #assign(keys: Column[], length: number): GroupedRows {
    const groups = this.#groups?.add(keys)
    if (groups) return { groups, size: this.size, free: () => free([groups.buffer]) }
    if (this.#zeros.length < length) this.#zeros = new Int32Array(length)
    return { groups: this.#zeros.subarray(0, length), size: 1 }
  }
}

/** The columns that a grouping reads. */
export function listGroupingFields({ keys, measures }: GroupingSpec): Field[] {
  return toFields(
    [...measures.flatMap(listInputs), ...keys.map(({ expr }) => expr)].flatMap((expr) => [...usedColumns(expr)]),
  )
}

export function listInputs(measure: Measure): Expr[] {
  return listArguments(measure).concat(measure.filter ?? [])
}

function toFields(columns: [name: string, type: DataType][]): Field[] {
  return [...new Map(columns)].map(([name, type]) => ({ name, type, nullable: true }))
}

function createClassifier(keys: Expr[], [evaluate]: Evaluate[], kept: KeptColumns | undefined): Classify {
  const [name, other] = new Set(keys.flatMap((key) => [...usedColumns(key).keys()]))
  if (name === undefined || other !== undefined || keys.some(isVolatile)) return () => undefined
  return (frame) => {
    const column = frame.columns.get(name) as Column
    if (column.dictionary || keys.length > 1 || keys[0].kind === 'column') return column
    return kept?.recallKeys(keys[0], column, frame.selection, () => evaluate({ ...frame, selection: undefined }))
  }
}

/** The groups of the `kept` rows. `rows` has those of the selected rows, of which they are a part. */
function narrowGroups(
  { groups: all, size }: GroupedRows,
  selection: Uint32Array | undefined,
  kept: Uint32Array,
): GroupedRows {
  const groups = new Int32Array(kept.length)
  for (let at = 0, rank = 0; at < kept.length; at++) {
    if (selection) while (selection[rank] < kept[at]) rank++
    groups[at] = all[selection ? rank : kept[at]]
  }
  return { groups, size }
}
