// Calls with OVER.

import type { FrameEdge, Measure, PlanNode, SortKey, WindowCall, WindowNode } from '../../engine/plan/nodes.ts'
import { call, cast, commonType } from '../../expr/call.ts'
import { type ColumnExpr, type Expr, FLOAT64, INT64 } from '../../expr/expr.ts'
import { sameData } from '../../expr/walk.ts'
import { mistake, type Position, unknownName, unsupported } from '../errors.ts'
import type * as syntax from '../parse/syntax.ts'
import { integer, NULL, toCount } from './constants.ts'
import type { Binding, Context } from './context.ts'
import { AGGREGATE_NAMES } from './measures.ts'

export type BoundWindow = Pick<WindowNode, 'partitionBy' | 'orderBy' | 'calls'>

/** What this file needs of a `TermBinder`. */
interface Binder<Place> {
  context: Context
  namedWindows: Map<string, syntax.Window>
  windows: BoundWindow[]
  bind(term: syntax.Term, place: Place): Expr
  bindOrder(orderings: syntax.Ordering[], place: Place, at: Position): SortKey[]
  bindMeasure(term: syntax.Call, place: Place): Omit<Measure, 'name'>
}

/** The functions that exist only with OVER, and the fewest and the most arguments of each. */
export const WINDOW_FUNCTIONS = new Map<string, [number, number]>([
  ['row_number', [0, 0]],
  ['rank', [0, 0]],
  ['dense_rank', [0, 0]],
  ['rank_dense', [0, 0]],
  ['percent_rank', [0, 0]],
  ['cume_dist', [0, 0]],
  ['ntile', [1, 1]],
  ['lag', [1, 3]],
  ['lead', [1, 3]],
  ['first_value', [1, 1]],
  ['last_value', [1, 1]],
  ['nth_value', [2, 2]],
])
const OTHER_NAMES = new Map(Object.entries({ rank_dense: 'dense_rank', first: 'first_value', last: 'last_value' }))

export function bindWindowCall<Place>(term: syntax.Call, binder: Binder<Place>, place: Place): ColumnExpr {
  const { at } = term
  const bind = (part: syntax.Term): Expr => binder.bind(part, place)
  const { frame, ...window } = resolveWindow(term.over as syntax.Window, binder.namedWindows, at)
  const partitionBy = window.partitionBy.map(bind)
  const orderBy = binder.bindOrder(window.orderBy, place, at)
  const name = term.orderBy?.length ? term.name : (OTHER_NAMES.get(term.name) ?? term.name)
  if (!WINDOW_FUNCTIONS.has(name) && !AGGREGATE_NAMES.includes(name)) {
    throw unknownName('window function or aggregate', name, [...WINDOW_FUNCTIONS.keys(), ...AGGREGATE_NAMES], at)
  }
  if (term.ignoreNulls && !/^(lag|lead|\w+_value)$/.test(name)) throw mistake(`${name} has no IGNORE NULLS.`, at)
  const bindEdge = (edge: syntax.FrameEdge): FrameEdge => {
    if (!edge.distance) return edge.side === 'current' ? 0 : edge.side === 'preceding' ? -Infinity : Infinity
    const distance = bind(edge.distance)
    if (frame?.unit === 'range') return bindRangeEdge(distance, edge.side === 'preceding', orderBy, at)
    const count = toCount(distance, "A frame's distance", at)
    if (count === undefined) throw mistake("A frame's distance cannot be NULL.", at)
    return edge.side === 'preceding' ? -count : count
  }
  const bound = {
    ...(WINDOW_FUNCTIONS.has(name) ? typeCall(name, term, term.args.map(bind)) : binder.bindMeasure(term, place)),
    ignoreNulls: term.ignoreNulls,
    frame: frame ? { ...frame, start: bindEdge(frame.start), end: bindEdge(frame.end) } : DEFAULT_FRAME,
  }
  let shared = binder.windows.find((other) => sameData([other.partitionBy, other.orderBy], [partitionBy, orderBy]))
  if (!shared) {
    shared = { partitionBy, orderBy, calls: [] }
    binder.windows.push(shared)
  }
  const known = shared.calls.find((other) => sameData(other, { ...bound, name: other.name }))
  const column = binder.context.binding.newColumn(name, bound.type)
  if (!known) shared.calls.push({ ...bound, name: column.name })
  return { ...column, name: known?.name ?? column.name }
}

const DEFAULT_FRAME: WindowCall['frame'] = { unit: 'range', start: -Infinity, end: 0 }

/** Numbers the rows of each partition from 1. */
export function numberRows(
  binding: Binding,
  input: PlanNode,
  partitionBy: Expr[],
  orderBy: SortKey[],
): { plan: PlanNode; number: ColumnExpr } {
  const number = binding.newColumn('row_number', INT64)
  const calls = [{ name: number.name, function: 'row_number', args: [], type: INT64, frame: DEFAULT_FRAME }]
  return { plan: { kind: 'window', input, partitionBy, orderBy, calls }, number }
}

function resolveWindow(own: syntax.Window, named: Map<string, syntax.Window>, at: Position): syntax.Window {
  let window = own
  for (let steps = 0; window.base !== undefined; steps++) {
    const base = steps < named.size && named.get(window.base.toLowerCase())
    if (!base) throw unknownName('window', window.base, named.keys(), at)
    const { partitionBy, orderBy, frame } = window
    if (partitionBy.length > 0 || (orderBy.length > 0 && base.orderBy.length > 0) || (frame && base.frame)) {
      throw mistake(`A window can add to "${window.base}", but not change it.`, at)
    }
    window = { ...base, orderBy: [...base.orderBy, ...orderBy], frame: frame ?? base.frame }
  }
  return window
}

function typeCall(name: string, term: syntax.Call, args: Expr[]): Omit<Measure, 'name'> {
  const [fewest, most] = WINDOW_FUNCTIONS.get(name) as [number, number]
  if (args.length < fewest || args.length > most) {
    throw mistake(`${name} takes ${fewest === most ? most : `${fewest} to ${most}`} arguments.`, term.at)
  }
  if (term.distinct || term.filter || term.orderBy?.length) {
    throw unsupported(`DISTINCT, FILTER or ORDER BY within ${name}`, term.at)
  }
  if (most === 0) return { function: name, args, type: /percent|cume/.test(name) ? FLOAT64 : INT64 }
  const [value, steps = integer(1), fallback = NULL] = args
  const toFloat = (count: Expr): Expr => cast(cast(count, INT64), FLOAT64)
  if (name === 'ntile') return { function: name, args: [toFloat(value)], type: INT64 }
  return { function: name, args: [value, toFloat(steps), cast(fallback, value.type)].slice(0, most), type: value.type }
}

function bindRangeEdge(distance: Expr, precedes: boolean, orderBy: SortKey[], at: Position): FrameEdge {
  if (orderBy.length !== 1) throw mistake('RANGE with a distance needs exactly one ORDER BY key.', at)
  if (distance.kind !== 'constant') throw unsupported("A frame's distance that is not a constant", at)
  if (distance.value === null || Number(distance.value) < 0) {
    throw mistake("A frame's distance cannot be NULL or negative.", at)
  }
  const [{ expr, descending }] = orderBy
  const bound = call(precedes === descending ? '+' : '-', [expr, distance])
  const type = commonType([expr, bound])
  return { key: cast(expr, type), bound: cast(bound, type) }
}
