// The hash join. It reads one side into a table, and streams the other past it.

import { isValid } from '../../arrow/bitmap.ts'
import { nullColumn } from '../../arrow/build.ts'
import { NOT_FOUND } from '../../arrow/key-table.ts'
import { flagRows, keepByFlag, listRows, pickRows } from '../../arrow/row-lists.ts'
import { takeAscending } from '../../arrow/take-dense.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import type { Column } from '../../arrow/types.ts'
import { allocate, free } from '../../base/free.ts'
import { compileCondition, compileValue } from '../../expr/compile.ts'
import type { ColumnExpr, Frame, Select } from '../../expr/expr.ts'
import { markRows } from '../../expr/functions/kernels.ts'
import { usedColumns } from '../../expr/walk.ts'
import { withNulls } from '../aggregate/accumulator.ts'
import type { Execution } from '../execution.ts'
import { outputColumns } from '../plan/fields.ts'
import type { JoinNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { pruneProbe } from './join-pruning.ts'
import { JoinTable } from './join-table.ts'
import { type Buckets, fitRows, repeatRows, selectedRows, WHOLE } from './rows.ts'

const REMEDY = 'Filter the smaller table, or select fewer of its columns.'

export async function* joinFrames(execution: Execution, node: JoinNode, demand: Demand): AsyncGenerator<Frame> {
  const { type, condition } = node
  const [probeKeys, buildKeys] = await Promise.all(
    (['probe', 'build'] as const).map((side) => Promise.all(node.keys.map((key) => compileValue(key[side])))),
  )
  const select = condition && (await compileCondition(condition))
  const account = execution.openAccount('The smaller side of this join', REMEDY)
  try {
    const join = new Join(node, select)
    const table = new JoinTable(node, join.needsPairs ? join.heldColumns : undefined, account)
    for await (const frame of execution.frames(node.build, WHOLE))
      table.add(
        frame,
        buildKeys.map((evaluate) => evaluate(frame)),
      )
    join.start(table)
    const keepsLoneRows = /^(left|full|anti|mark)$/.test(type)
    if (table.length === 0 && !keepsLoneRows) return
    for await (const frame of execution.frames(keepsLoneRows ? node.probe : pruneProbe(node, table), demand)) {
      for (const joined of join.probe(
        frame,
        probeKeys.map((evaluate) => evaluate(frame)),
      )) {
        yield joined
        if (demand.borrows) freeColumns(joined.columns.values(), frame.columns.values())
      }
    }
    yield* join.finish()
    account.free()
  } finally {
    account.close()
  }
}

/** Some rows of the probe's frame, and their partners among the held rows. */
interface Pairs {
  probe: Uint32Array
  build: Uint32Array
}

class Join {
  /** False where it is enough to know whether a key is there. */
  readonly needsPairs: boolean
  readonly heldColumns: ColumnExpr[]
  readonly #node: JoinNode
  readonly #select: Select | undefined
  readonly #output: ColumnExpr[]
  /** The columns that the condition reads. */
  readonly #tested: ColumnExpr[]
  #table!: JoinTable
  #held!: { columns: Map<string, Column>; buckets: Buckets }
  /** For each held row, 1 once it has had a partner. Empty where that does not matter. */
  #isMatched = new Uint8Array(0)

  constructor(node: JoinNode, select: Select | undefined) {
    this.#node = node
    this.#select = select
    this.#output = [...outputColumns(node).values()]
    this.#tested = [...(node.condition ? usedColumns(node.condition) : [])].map(([name, type]) => ({
      kind: 'column',
      name,
      type,
    }))
    const used = new Set([...this.#output, ...this.#tested].map(({ name }) => name))
    this.heldColumns = [...outputColumns(node.build).values()].filter(({ name }) => used.has(name))
    this.needsPairs = select !== undefined || !/^(semi|anti|mark)$/.test(node.type)
  }

  start(table: JoinTable): void {
    this.#table = table
    this.#held = table.finish()
    if (/^(right|full)/.test(this.#node.type)) this.#isMatched = new Uint8Array(table.length)
  }

  /** Some of the frames may be empty. They give the caller a chance to stop. */
  *probe(frame: Frame, keys: Column[]): Generator<Frame> {
    const { type } = this.#node
    const rows = selectedRows(frame)
    const ids = this.#table.find(keys, rows.length)
    const hasPartner = new Uint8Array(/^(inner|right)/.test(type) ? 0 : frame.length)
    if (!this.needsPairs) flagFound(hasPartner, rows, ids)
    for (const pairs of this.needsPairs ? this.#pair(frame, rows, ids) : []) {
      const { probe, build } = this.#test(frame, pairs)
      if (hasPartner.length > 0) flagRows(hasPartner, probe)
      if (this.#isMatched.length > 0) flagRows(this.#isMatched, build)
      yield /semi|anti/i.test(type)
        ? { length: 0, columns: new Map() }
        : this.#gather(this.#output, frame, { probe, build })
    }
    if (type === 'mark') yield this.#mark(frame, rows, hasPartner, keys[0])
    else if (hasPartner.length > 0) {
      const kept = keepByFlag(hasPartner, rows.slice(), Number(type === 'semi'))
      if (/semi|anti/.test(type)) yield { ...frame, selection: kept }
      else yield this.#alone(frame.columns, kept)
    }
    free(frame.selection ? [ids.buffer] : [ids.buffer, rows.buffer])
    freeColumns(keys, frame.columns.values())
  }

  /** The held rows that had a partner, or had none. */
  *finish(): Generator<Frame> {
    const wanted = this.#node.type === 'rightSemi' ? 1 : 0
    const { length } = this.#isMatched
    const step = fitRows(this.#held.columns.values())
    for (let first = 0; first < length; first += step) {
      const rows = keepByFlag(this.#isMatched, listRows(first, Math.min(length, first + step)), wanted)
      if (rows.length > 0) yield this.#alone(this.#held.columns, rows)
    }
  }

  /** Gives the pairs with equal keys, a frame's worth at a time. Each is valid until the next. */
  *#pair(frame: Frame, rows: Uint32Array, ids: Int32Array): Generator<Pairs> {
    const fitting = fitRows([...frame.columns.values(), ...this.#held.columns.values()])
    const size = this.#table.isUnique ? Math.min(fitting, rows.length) : fitting
    const pairs = { probe: allocate(Uint32Array, size), build: allocate(Uint32Array, size) }
    // Where the keys alone decide, a held row that has had a partner needs no other.
    const isDone = !this.#select && /^right[SA]/.test(this.#node.type) ? this.#isMatched : undefined
    for (const place = { at: 0, partner: 0 }; place.at < rows.length; ) {
      const count = this.#table.isUnique
        ? fillUniquePairs(pairs, place, rows, ids)
        : fillPairs(pairs, place, rows, ids, this.#held.buckets, isDone)
      yield { probe: pairs.probe.subarray(0, count), build: pairs.build.subarray(0, count) }
    }
    free([pairs.probe.buffer, pairs.build.buffer])
  }

  #test(frame: Frame, pairs: Pairs): Pairs {
    if (!this.#select || pairs.probe.length === 0) return pairs
    const passing = this.#select(this.#gather(this.#tested, frame, pairs))
    return { probe: pickRows(pairs.probe, passing, pairs.probe), build: pickRows(pairs.build, passing, pairs.build) }
  }

  #gather(wanted: ColumnExpr[], frame: Frame, { probe, build }: Pairs): Frame {
    const columns = new Map<string, Column>()
    const isWhole = this.#table.isUnique && probe.length === frame.length
    for (const { name, type } of wanted) {
      const [held, own] = [this.#held.columns.get(name), frame.columns.get(name) as Column]
      columns.set(name, held ? repeatRows(type, held, build) : isWhole ? own : takeAscending(type, own, probe))
    }
    return { length: probe.length, columns }
  }

  /** Rows of one side, with nulls for the other. */
  #alone(side: Frame['columns'], rows: Uint32Array): Frame {
    const columns = new Map<string, Column>()
    for (const { name, type } of this.#output) {
      const column = side.get(name)
      columns.set(name, column ? takeAscending(type, column, rows) : nullColumn(type, rows.length))
    }
    return { length: rows.length, columns }
  }

  /** The answer of IN: where no key is equal and either side has a null, it is null. */
  #mark(frame: Frame, rows: Uint32Array, hasPartner: Uint8Array, key: Column): Frame {
    const { hasNullKey, length } = this.#table
    const isUnknown = new Uint8Array(frame.length)
    for (let at = 0; at < rows.length && length > 0; at++) {
      if (hasNullKey || !isValid(key, at)) isUnknown[rows[at]] = 1 - hasPartner[rows[at]]
    }
    const values = markRows(frame.length, (row) => hasPartner[row] === 1)
    const mark = withNulls({ length: frame.length, values }, (row) => isUnknown[row] === 0)
    return { ...frame, columns: new Map([...frame.columns, [this.#node.mark as string, mark]]) }
  }
}

function flagFound(flags: Uint8Array, rows: Uint32Array, ids: Int32Array): void {
  for (let at = 0; at < rows.length; at++) flags[rows[at]] = Number(ids[at] !== NOT_FOUND)
}

/** As `fillPairs`, where a key's id is the number of its one row. */
function fillUniquePairs({ probe, build }: Pairs, place: { at: number }, rows: Uint32Array, ids: Int32Array): number {
  const first = place.at
  place.at = Math.min(rows.length, first + probe.length)
  let count = 0
  for (let at = first, end = place.at; at < end; at++) {
    probe[count] = rows[at]
    build[count] = ids[at]
    count += ~ids[at] >>> 31
  }
  return count
}

/** Goes on from `place`, which it moves, until the arrays are full. Gives how many pairs they hold. */
function fillPairs(
  { probe, build }: Pairs,
  place: { at: number; partner: number },
  rows: Uint32Array,
  ids: Int32Array,
  { starts, rows: partners }: Buckets,
  isDone: Uint8Array | undefined,
): number {
  let { at, partner } = place
  let count = 0
  for (; at < rows.length; at++, partner = 0) {
    const id = ids[at]
    if (id < 0) continue
    const first = starts[id]
    const size = starts[id + 1] - first
    if (isDone?.[partners[first + size - 1]]) continue
    for (; partner < size && count < probe.length; partner++) {
      probe[count] = rows[at]
      build[count++] = partners[first + partner]
    }
    if (partner < size) break
  }
  Object.assign(place, { at, partner })
  return count
}
