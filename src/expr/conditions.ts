// The row filter. It narrows a list of rows, and copies no column.

import { describeKeys, narrowBlocks } from '../arrow/blocks.ts'
import { flagRows, keepByBit, listRows, pickRows } from '../arrow/row-lists.ts'
import { childOf } from '../arrow/storage.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { boundNarrower, type NarrowValues } from './bounds.ts'
import { entryComputer } from './entries.ts'
import { type Call, type CheckExpr, checked, column, type Evaluate, type Expr, type Frame } from './expr.ts'
import { checkMatcher, type Matcher } from './matchers.ts'
import type { Check } from './predicate.ts'
import { isLogic, isVolatile, usedColumns } from './walk.ts'

/**
 * Keeps the rows where a condition has the `wanted` value, overwriting `rows`. A row where it is null is kept for
 * neither value, and that is all that three-valued logic needs. The frame's own selection plays no part.
 */
export type Narrow = (frame: Frame, rows: Uint32Array, wanted: boolean) => Uint32Array

export interface Building {
  /** Code that must arrive before anything runs. Absent where nothing can wait, and slower code must do. */
  pending?: Promise<unknown>[]
  /** Absent where conditions have only checks of columns, as those of `where` do. */
  buildValue?(expr: Expr): Evaluate
}

/** Up to this many values of an `IN` are compared in turn, which spares loading the hash table. */
const SHORT_LIST = 4

/** Overwrites `rows` with those that are not in `subset`. */
export function withoutRows(rows: Uint32Array, subset: Uint32Array): Uint32Array {
  let count = 0
  let i = 0
  for (let next = 0; next < subset.length; i++) {
    // Counting in place of branching, which no processor predicts for mixed rows.
    const isInSubset = Math.clz32(rows[i] ^ subset[next]) >>> 5
    rows[count] = rows[i]
    count += 1 - isInSubset
    next += isInSubset
  }
  rows.copyWithin(count, i)
  count += rows.length - i
  return rows.subarray(0, count)
}

export function conditionBuilder(building: Building): (condition: Expr) => Narrow {
  function build(condition: Expr): Narrow {
    const narrow = buildPlain(condition)
    const [sole, ...others] = usedColumns(condition)
    const isNullCheck = condition.kind === 'check' && condition.check.kind === 'isNull'
    return !sole || others.length > 0 || isNullCheck || isVolatile(condition) ? narrow : byEntry(...sole, narrow)
  }

  function buildPlain(condition: Expr): Narrow {
    if (isLogic(condition)) return logicNarrower(condition.name, joinNeighbours(condition).map(build))
    const { check, args }: Pick<CheckExpr, 'check' | 'args'> =
      condition.kind === 'check' ? condition : { check: { kind: 'in', values: [true] }, args: [condition] }
    const [arg] = args
    if (arg.kind === 'column') return buildCheck(check, arg.name, arg.type)
    const evaluate = building.buildValue?.(arg) as Evaluate
    const narrow = build(checked(column('', arg.type), check))
    return (frame, rows, wanted) => {
      const kept = narrow(frameOfOne(evaluate({ ...frame, selection: rows })), listRows(0, rows.length), wanted)
      return pickRows(rows, kept, rows)
    }
  }

  function buildCheck(check: Check, name: string, type: DataType): Narrow {
    if (check.kind === 'in' && check.values.length > 1 && check.values.length <= SHORT_LIST) {
      return logicNarrower(
        'or',
        check.values.map((value) => buildCheck({ kind: 'in', values: [value] }, name, type)),
      )
    }
    const narrow = check.kind === 'isNull' || type.kind === 'null' ? undefined : buildValueCheck(check, type)
    return (frame, rows, wanted) => {
      const values = frame.columns.get(name) as Column
      const valid = narrowByValidity(type, values, rows, check.kind !== 'isNull' || !wanted)
      return narrow && valid.length > 0 ? narrow(values, valid, wanted) : valid
    }
  }

  function buildValueCheck(check: Exclude<Check, { kind: 'isNull' }>, type: DataType): NarrowValues {
    if (check.kind === 'contains') return listNarrower(type, build(checked(column('', check.item.type), check.item)))
    if (check.kind === 'bbox') {
      return whenLoaded(import('../geo/search.ts').then(({ boxMatcher }) => matcherNarrower(boxMatcher(check, type))))
    }
    if (check.kind === 'in' && check.values.length > SHORT_LIST && building.pending) {
      return whenLoaded(import('./members.ts').then(({ memberNarrower }) => memberNarrower(check.values, type)))
    }
    if (type.kind === 'bool' && check.kind === 'in' && check.values.length === 1) {
      return ({ values }, rows, wanted) => keepByBit(values as Uint8Array, rows, wanted === check.values[0])
    }
    const narrow = boundNarrower(check, type) ?? matcherNarrower(checkMatcher(check, type))
    if (check.kind !== 'like' || check.pattern.prefix.length > 0 || !building.pending) return narrow
    return whenLoaded(import('./text-search.ts').then(({ searchNarrower }) => searchNarrower(check.pattern, narrow)))
  }

  function whenLoaded(loading: Promise<NarrowValues>): NarrowValues {
    let narrow: NarrowValues
    building.pending?.push(loading.then((loaded) => (narrow = loaded)))
    return (values, rows, wanted) => narrow(values, rows, wanted)
  }

  return build
}

/** Neighbouring parts on one column, such as the two ends of a range, become one, which takes one pass over its keys. */
function joinNeighbours(logic: Call): Expr[] {
  const runs: Call[] = []
  let last: string | undefined
  for (const part of logic.args) {
    const [name, other] = usedColumns(part).keys()
    if (other === undefined && name !== undefined && name === last) runs[runs.length - 1].args.push(part)
    else runs.push({ ...logic, args: [part] })
    last = other === undefined ? name : undefined
  }
  return runs.length === 1 ? logic.args : runs.map((run) => (run.args.length === 1 ? run.args[0] : run))
}

function frameOfOne(values: Column): Frame {
  return { length: values.length, columns: new Map([['', values]]) }
}

function logicNarrower(name: 'and' | 'or' | 'not', parts: Narrow[]): Narrow {
  return (frame, rows, wanted) => {
    if (name === 'not') return parts[0](frame, rows, !wanted)
    const needsAll = (name === 'and') === wanted
    let left = needsAll ? rows : rows.slice()
    for (let i = 0; i < parts.length && left.length > 0; i++) {
      left = needsAll ? parts[i](frame, left, wanted) : withoutRows(left, parts[i](frame, left.slice(), wanted))
    }
    return needsAll ? left : withoutRows(rows, left)
  }
}

function matcherNarrower(matcher: Matcher): NarrowValues {
  return (values, rows, wanted) => keepMatches(matcher(values), rows, wanted)
}

function keepMatches(matches: (row: number) => boolean, rows: Uint32Array, wanted: boolean): Uint32Array {
  let count = 0
  for (let i = 0; i < rows.length; i++) if (matches(rows[i]) === wanted) rows[count++] = rows[i]
  return rows.subarray(0, count)
}

function listNarrower(type: DataType, narrowItems: Narrow): NarrowValues {
  const size = type.kind === 'fixedList' ? type.size : 0
  return (list, rows, wanted) => {
    const { offsets } = list
    const start = (row: number): number => (offsets ? offsets[row] : row * size)
    const first = start(rows[0])
    const items = new Uint32Array(start(rows[rows.length - 1] + 1) - first)
    let count = 0
    for (const row of rows) for (let item = start(row); item < start(row + 1); item++) items[count++] = item
    const found = narrowItems(frameOfOne(childOf(list)), items.subarray(0, count), true)
    let next = 0
    const hasItem = (row: number): boolean => {
      const before = next
      while (next < found.length && found[next] < start(row + 1)) next++
      return next > before
    }
    return keepMatches(hasItem, rows, wanted)
  }
}

function narrowByValidity(type: DataType, { validity }: Column, rows: Uint32Array, valid: boolean): Uint32Array {
  if (type.kind === 'null') return valid ? rows.subarray(0, 0) : rows
  if (!validity) return valid ? rows : rows.subarray(0, 0)
  return keepByBit(validity, rows, valid)
}

/** For a condition on one column: where that is encoded, rows are kept by their entry's verdict. */
function byEntry(name: string, type: DataType, narrow: Narrow): Narrow {
  const judges: ReturnType<typeof entryComputer<Uint8Array>>[] = []
  return (frame, rows, wanted) => {
    const values = frame.columns.get(name) as Column
    if (!values.dictionary) return narrow(frame, rows, wanted)
    judges[Number(wanted)] ??= entryComputer(name, type, (entries) =>
      flagRows(new Uint8Array(entries.length), narrow(entries, listRows(0, entries.length), wanted)),
    )
    const { result, keys } = judges[Number(wanted)](values, rows)
    const { inputs, args } = describeKeys(keys, values.validity, result.length)
    return narrowBlocks({ rows, inputs, table: result }, (routines, count, base) =>
      routines.keepByKey(count, base, ...args),
    )
  }
}
