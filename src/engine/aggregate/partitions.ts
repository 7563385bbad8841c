// An aggregate of many groups. One hash table of them all would wait for memory at every row, on one thread. So the
// rows are dealt to partitions by their keys, and each partition is grouped apart: within the cache, and on any thread.

import { expandColumn } from '../../arrow/expand.ts'
import { hashRows } from '../../arrow/key-table.ts'
import { columnBytes } from '../../arrow/size.ts'
import { takeColumn } from '../../arrow/take.ts'
import { buffersOf } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { sum } from '../../base/sum.ts'
import { wave } from '../../base/wave.ts'
import { column, type Evaluate, type Frame } from '../../expr/expr.ts'
import { usedColumns } from '../../expr/walk.ts'
import type { Execution } from '../execution.ts'
import type { AggregateNode, NamedExpr } from '../plan/nodes.ts'
import { groupTask } from './group-task.ts'
import { type BestGroups, type GroupingInput, type GroupingState, listInputColumns } from './grouping.ts'

const PARTITION_BITS = 5
const PARTITIONS = 1 << PARTITION_BITS

export class Partitions {
  readonly #execution: Execution
  readonly #account: Account
  readonly #node: AggregateNode
  readonly #evaluateKeys: Evaluate[]
  /** Each key as a column of the held frames, under a name that no file has. */
  readonly #keys: NamedExpr[]
  /** The columns that the measures read. */
  readonly #used: Map<string, DataType>
  readonly #inputs = Array.from({ length: PARTITIONS }, (): GroupingInput[] => [])
  /** Once so much is held, it is reduced to its groups. */
  #mostBytes: number

  constructor(execution: Execution, node: AggregateNode, evaluateKeys: Evaluate[], account: Account) {
    this.#execution = execution
    this.#account = account
    this.#node = node
    this.#evaluateKeys = evaluateKeys
    this.#keys = node.keys.map(({ name, expr }, at) => ({ name, expr: column(`\0${at}`, expr.type) }))
    const exprs = node.measures.flatMap(({ args, filter, orderBy = [] }) =>
      [...args, filter ?? [], orderBy.map(({ expr }) => expr)].flat(),
    )
    this.#used = new Map(exprs.flatMap((expr) => [...usedColumns(expr)]))
    this.#mostBytes = Math.min(execution.ledger.total / 2, execution.ledger.stateLimit / 4)
  }

  async add(input: GroupingInput): Promise<void> {
    const parts = 'keys' in input ? this.#splitState(input) : this.#splitFrame(input)
    for (const [partition, part] of parts.entries()) this.#hold(partition, part)
    if (this.#account.bytes < this.#mostBytes) return
    let partition = 0
    for await (const state of this.#group(false)) this.#hold(partition++, state as GroupingState)
    // Doubling keeps the work in line with the rows.
    const { bytes } = this.#account
    this.#mostBytes = Math.max(this.#mostBytes, Math.min(2 * bytes, (bytes + this.#execution.ledger.stateLimit) / 2))
  }

  /** The groups of each partition in turn, in order of first appearance. */
  async *finish(best: BestGroups | undefined): AsyncGenerator<Batch> {
    for await (const batches of this.#group(true, best)) yield* batches as Batch[]
  }

  async *#group(finishes: boolean, best?: BestGroups): AsyncGenerator<Batch[] | GroupingState> {
    const { run, signal } = this.#execution
    const { offload } = run.engine
    const start = async (held: GroupingInput[]): Promise<Batch[] | GroupingState> => {
      const inputs = held.splice(0)
      const columns = inputs.flatMap(listInputColumns)
      const bytes = sum(columns, columnBytes)
      const input = { keys: this.#keys, measures: this.#node.measures, inputs, finishes, best }
      const output = await offload(groupTask, input, { work: bytes, signal, transfer: buffersOf(columns) })
      this.#account.charge(-bytes)
      return output
    }
    for await (const output of wave(this.#inputs, start, () => 3 * offload.threads - 2)) {
      yield output
      await this.#execution.rest()
    }
  }

  #hold(partition: number, input: GroupingInput): void {
    const columns = listInputColumns(input)
    if (columns[0].length === 0) return
    this.#account.charge(sum(columns, columnBytes))
    this.#inputs[partition].push(input)
  }

  #splitFrame(frame: Frame): Frame[] {
    const { selection } = frame
    const keys = this.#evaluateKeys.map((evaluate) => evaluate(frame))
    return dealRows(this.#findPartitions(keys)).map((ranks) => {
      const rows = selection ? ranks.map((rank) => selection[rank]) : ranks
      const columns = new Map(this.#keys.map(({ expr }, at) => [`\0${at}`, takeRows(expr.type, keys[at], ranks)]))
      for (const [name, type] of this.#used) columns.set(name, takeRows(type, frame.columns.get(name) as Column, rows))
      return { length: ranks.length, columns }
    })
  }

  #splitState({ keys, measures }: GroupingState): GroupingState[] {
    const partitions = this.#findPartitions(keys)
    const dealt = dealRows(partitions)
    const renumbered = new Int32Array(partitions.length)
    for (const groups of dealt) for (let at = 0; at < groups.length; at++) renumbered[groups[at]] = at
    const stateRows = measures.map(({ groups }) => dealRows(groups.map((group) => partitions[group])))
    return dealt.map((own, partition) => ({
      keys: keys.map((key, at) => takeRows(this.#keys[at].expr.type, key, own)),
      measures: measures.map(({ groups, types, columns }, at) => {
        const rows = stateRows[at][partition]
        const taken = columns.map((values, place) => takeRows(types[place], values, rows))
        return { groups: new Int32Array(rows).map((row) => renumbered[groups[row]]), types, columns: taken }
      }),
    }))
  }

  #findPartitions(keys: Column[]): Int32Array {
    const hashes = hashRows(
      this.#keys.map(({ expr }) => expr.type),
      keys,
    )
    for (let row = 0; row < hashes.length; row++) hashes[row] >>>= 32 - PARTITION_BITS
    return hashes
  }
}

/** The rows of each partition, ascending. */
function dealRows(partitions: Int32Array): Uint32Array[] {
  const places = new Int32Array(PARTITIONS + 1)
  for (let row = 0; row < partitions.length; row++) places[partitions[row] + 1]++
  for (let at = 0; at < PARTITIONS; at++) places[at + 1] += places[at]
  const rows = new Uint32Array(partitions.length)
  const dealt = Array.from({ length: PARTITIONS }, (_, at) => rows.subarray(places[at], places[at + 1]))
  for (let row = 0; row < partitions.length; row++) rows[places[partitions[row]]++] = row
  return dealt
}

/** Every partition would otherwise carry a copy of a large dictionary. */
function takeRows(type: DataType, values: Column, rows: Uint32Array): Column {
  const taken = takeColumn(type, values, rows)
  return (taken.dictionary?.length ?? 0) * 8 > rows.length ? expandColumn(type, taken) : taken
}
