// The table of aggregate functions, with DuckDB's names and result types.

import { columnOf } from '../../arrow/build.ts'
import { keepByBit, listRows } from '../../arrow/row-lists.ts'
import { sortRows } from '../../arrow/sort.ts'
import { takeColumn } from '../../arrow/take.ts'
import { takeAscending } from '../../arrow/take-dense.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import { type Expr, FLOAT64, INT32, INT64, STRING } from '../../expr/expr.ts'
import { isCall } from '../../expr/walk.ts'
import type { Measure } from '../plan/nodes.ts'
import type { Accumulator, GroupedRows } from './accumulator.ts'
import { BestRows, type Choice, Collection, type Conclude } from './collections.ts'
import { Count, Distinct } from './counts.ts'
import { Extremes, fitsRecord } from './extremes.ts'
import { FloatSum } from './float-sums.ts'
import {
  concludeDeviation,
  concludeEntropy,
  concludeList,
  concludeMode,
  concludeNumber,
  concludeQuantiles,
  concludeText,
} from './holistic.ts'
import { IntegerSums } from './integer-sums.ts'
import { IntervalAverage, MomentSums, type Moments, toNumbers } from './moments.ts'

type Cast = (expr: Expr, type: DataType) => Expr
type Typed = Pick<Measure, 'type'> & Partial<Pick<Measure, 'function' | 'args' | 'parameters' | 'distinct'>>

interface AggregateFunction {
  /** Its other names, with spaces between them. */
  aliases?: string
  /** Gives the result's type, and whatever else it changes of the call. Undefined if it takes no such arguments. */
  bind(args: Expr[], cast: Cast): Typed | undefined
  /** Absent where `bind` names another function. */
  create?(measure: Measure, account: Account): Accumulator
  /** The argument, if any, whose nulls count as values. A row with any other null argument is left out. */
  nullableArg?: number
}

const TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us' }
const isNumber = ({ type }: Expr): boolean => ['int', 'float', 'decimal', 'null'].includes(type.kind)
const isBool = ({ type }: Expr): boolean => type.kind === 'bool' || type.kind === 'null'
const isAny = (): boolean => true
const typesOf = ({ args }: Measure): DataType[] => args.map(({ type }) => type)
const listOf = (type: DataType): DataType => ({ kind: 'list', item: { name: 'item', type, nullable: true } })
const middle = (sorted: Float64Array): number => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2

/** For a function of `count` arguments that all pass a test. */
function taking(
  count: number,
  test: (arg: Expr) => boolean,
  bind: (arg: Expr, cast: Cast) => Typed | undefined,
): AggregateFunction['bind'] {
  return (args, cast) => (args.length === count && args.every(test) ? bind(args[0], cast) : undefined)
}

function best(choice: Choice, count: number, more: Partial<AggregateFunction> = {}): AggregateFunction {
  return {
    bind: taking(count, isAny, ({ type }) => ({ type })),
    create: (measure, account) => new BestRows(typesOf(measure), choice, account),
    ...more,
  }
}

function extreme(choice: Choice): AggregateFunction {
  const create: AggregateFunction['create'] = ({ type }, account) =>
    fitsRecord(type) ? new Extremes(type, choice === 'greatest', account) : new BestRows([type], choice, account)
  return best(choice, 1, { create })
}

function moment(count: number, formula: (moments: Moments) => number | null, aliases?: string): AggregateFunction {
  return {
    aliases,
    bind: taking(count, isNumber, () => ({ type: FLOAT64 })),
    create: (measure, account) => new MomentSums(typesOf(measure), formula, account),
  }
}

function collecting(conclude: (type: DataType, measure: Measure) => Conclude): AggregateFunction['create'] {
  return (measure, account) => new Collection(typesOf(measure), conclude(measure.args[0].type, measure), account)
}

function ofNumbers(formula: (sorted: Float64Array) => number | null, aliases?: string): AggregateFunction {
  const bind = taking(1, isNumber, () => ({ type: FLOAT64 }))
  return { aliases, bind, create: collecting((type) => concludeNumber(type, formula)) }
}

function mean(values: Float64Array): number {
  let total = 0
  for (let at = 0; at < values.length; at++) total += values[at]
  return total / values.length
}

/** The mean of a power of the distances from the mean. */
function centralMoment(values: Float64Array, power: number): number {
  const centre = mean(values)
  let total = 0
  for (let at = 0; at < values.length; at++) {
    let product = 1
    for (let factor = 0; factor < power; factor++) product *= values[at] - centre
    total += product
  }
  return total / values.length
}

function quantile(interpolates: boolean, aliases?: string): AggregateFunction {
  return {
    aliases,
    bind([arg, given, ...more], cast) {
      const isList = given !== undefined && isCall(given, 'list_value')
      const parameters = (isList ? given.args : [given]).map(readFraction)
      if (more.length > 0 || parameters.length === 0 || parameters.some(Number.isNaN)) return undefined
      const input = interpolates && arg.type.kind === 'date' ? cast(arg, TIMESTAMP) : arg
      const type = interpolates ? interpolatedType(input) : input.type
      return type && { args: [input], parameters, type: isList ? listOf(type) : type }
    },
    create: collecting((type, measure) =>
      concludeQuantiles(type, measure.type, measure.parameters as number[], interpolates),
    ),
  }
}

function interpolatedType(arg: Expr): DataType | undefined {
  if (['decimal', 'timestamp', 'time', 'duration', 'interval'].includes(arg.type.kind)) return arg.type
  return isNumber(arg) ? FLOAT64 : undefined
}

/** NaN unless it is a constant from −1 to 1. */
function readFraction(expr: Expr | undefined): number {
  if (expr?.kind !== 'constant' || expr.value === null || !isNumber(expr)) return Number.NaN
  const [fraction] = toNumbers(expr.type, columnOf(expr.type, [expr.value]))
  return Math.abs(fraction) <= 1 ? fraction : Number.NaN
}

/** A sum of 64-bit integers gets 38 digits, as that of decimals does. */
function sumType(type: DataType): DataType {
  if (type.kind === 'float' || type.kind === 'null') return FLOAT64
  if (type.kind !== 'decimal')
    return type.kind === 'int' && type.bits === 64 ? { kind: 'decimal', bits: 128, precision: 38, scale: 0 } : INT64
  return type.precision > 38 ? { ...type, precision: 76 } : { ...type, bits: 128, precision: 38 }
}

function createSum(measure: Measure, account: Account): Accumulator {
  const [type] = typesOf(measure)
  if (type.kind === 'interval') return new IntervalAverage(account)
  const isFloat = type.kind === 'float' || type.kind === 'null'
  return isFloat ? new FloatSum(type, measure.function === 'avg', account) : new IntegerSums(measure, account)
}

export const AGGREGATES: Record<string, AggregateFunction> = {
  count: {
    aliases: 'count_star',
    bind: (args) => (args.length <= 1 ? { type: INT64 } : undefined),
    create: (_, account) => new Count(account),
  },
  approx_count_distinct: {
    bind: taking(1, isAny, () => ({ function: 'count', distinct: true, type: INT64 })),
  },
  count_if: { aliases: 'countif', bind: taking(1, isBool, () => ({ function: 'sum', type: INT64 })) },
  sum: {
    bind: taking(
      1,
      (arg) => isNumber(arg) || isBool(arg),
      ({ type }) => ({ type: sumType(type) }),
    ),
    create: createSum,
  },
  fsum: {
    aliases: 'sumkahan kahan_sum',
    bind: taking(1, isNumber, (arg, cast) => ({ function: 'sum', args: [cast(arg, FLOAT64)], type: FLOAT64 })),
  },
  avg: {
    aliases: 'mean favg',
    bind: taking(1, isAny, (arg, cast) => {
      if (arg.type.kind === 'date') return { args: [cast(arg, TIMESTAMP)], type: TIMESTAMP }
      if (isNumber(arg)) return { type: FLOAT64 }
      return ['timestamp', 'time', 'duration', 'interval'].includes(arg.type.kind) ? { type: arg.type } : undefined
    }),
    create: createSum,
  },
  min: extreme('least'),
  max: extreme('greatest'),
  bool_and: { bind: taking(1, isBool, ({ type }) => ({ function: 'min', type })) },
  bool_or: { bind: taking(1, isBool, ({ type }) => ({ function: 'max', type })) },
  arg_min: best('least', 2, { aliases: 'argmin min_by' }),
  arg_max: best('greatest', 2, { aliases: 'argmax max_by' }),
  arg_min_null: best('least', 2, { nullableArg: 0 }),
  arg_max_null: best('greatest', 2, { nullableArg: 0 }),
  any_value: best('first', 1),
  first: best('first', 1, { aliases: 'arbitrary', nullableArg: 0 }),
  last: best('last', 1, { nullableArg: 0 }),

  var_samp: moment(1, ({ n, yy }) => (n > 1 ? yy / (n - 1) : null), 'variance'),
  var_pop: moment(1, ({ n, yy }) => yy / n),
  stddev_samp: moment(1, ({ n, yy }) => (n > 1 ? Math.sqrt(yy / (n - 1)) : null), 'stddev'),
  stddev_pop: moment(1, ({ n, yy }) => Math.sqrt(yy / n)),
  sem: moment(1, ({ n, yy }) => Math.sqrt(yy) / n),
  covar_samp: moment(2, ({ n, xy }) => (n > 1 ? xy / (n - 1) : null)),
  covar_pop: moment(2, ({ n, xy }) => xy / n),
  corr: moment(2, ({ xx, yy, xy }) => xy / (Math.sqrt(xx) * Math.sqrt(yy))),
  regr_count: { bind: taking(2, isNumber, () => ({ function: 'count', type: INT64 })) },
  regr_avgx: moment(2, ({ x }) => x),
  regr_avgy: moment(2, ({ y }) => y),
  regr_sxx: moment(2, ({ xx }) => xx),
  regr_syy: moment(2, ({ yy }) => yy),
  regr_sxy: moment(2, ({ xy }) => xy),
  regr_slope: moment(2, ({ xx, xy }) => xy / xx),
  regr_intercept: moment(2, ({ x, y, xx, xy }) => (xx === 0 ? null : y - (xy / xx) * x)),
  regr_r2: moment(2, ({ xx, yy, xy }) => (xx === 0 ? null : yy === 0 ? 1 : (xy / xx) * (xy / yy))),

  quantile_cont: quantile(true),
  quantile_disc: quantile(false, 'quantile approx_quantile reservoir_quantile'),
  median: {
    bind: taking(1, isAny, (arg, cast) => {
      const name = interpolatedType(arg) || arg.type.kind === 'date' ? 'quantile_cont' : 'quantile_disc'
      const typed = AGGREGATES[name].bind([arg, { kind: 'constant', value: 0.5, type: FLOAT64 }], cast)
      return typed && { ...typed, function: name }
    }),
  },
  mode: { bind: taking(1, isAny, ({ type }) => ({ type })), create: collecting(concludeMode) },
  list: {
    aliases: 'array_agg',
    bind: taking(1, isAny, ({ type }) => ({ type: listOf(type) })),
    create: collecting(concludeList),
    nullableArg: 0,
  },
  string_agg: {
    aliases: 'listagg group_concat',
    bind([arg, separator, ...more], cast) {
      const isText = !separator || (separator.kind === 'constant' && separator.value instanceof Uint8Array)
      if (!arg || !isText || more.length > 0) return undefined
      const parameters = [separator?.kind === 'constant' ? (separator.value as Scalar) : Uint8Array.of(0x2c)]
      return { args: [cast(arg, STRING)], parameters, type: STRING }
    },
    create: collecting((_, { parameters = [] }) => concludeText(parameters[0] as Uint8Array)),
  },
  product: ofNumbers((values) => values.reduce((product, value) => product * value)),
  geomean: ofNumbers((values) => Math.exp(mean(values.map(Math.log))), 'geometric_mean'),
  mad: {
    bind: taking(1, isAny, (arg, cast) => {
      const { kind } = arg.type
      if (isNumber(arg)) return { type: kind === 'decimal' ? arg.type : FLOAT64 }
      if (kind !== 'date' && kind !== 'timestamp' && kind !== 'time') return undefined
      return { args: [cast(arg, kind === 'time' ? { kind, unit: 'us' } : TIMESTAMP)], type: { kind: 'interval' } }
    }),
    create: collecting((type, measure) =>
      measure.type.kind === 'float'
        ? concludeNumber(type, (values) => middle(values.map((value) => Math.abs(value - middle(values))).sort()))
        : concludeDeviation(type, measure.type),
    ),
  },
  entropy: { bind: taking(1, isAny, () => ({ type: FLOAT64 })), create: collecting(concludeEntropy) },
  skewness: ofNumbers((values) => {
    const n = values.length
    return n > 2 && values[0] !== values[n - 1]
      ? ((Math.sqrt(n * (n - 1)) / (n - 2)) * centralMoment(values, 3)) / centralMoment(values, 2) ** 1.5
      : null
  }),
  kurtosis: ofNumbers((values) => {
    const n = values.length
    const ratio = centralMoment(values, 4) / centralMoment(values, 2) ** 2
    return n > 3 && values[0] !== values[n - 1] && Number.isFinite(ratio)
      ? ((n - 1) * ((n + 1) * ratio - 3 * (n - 1))) / ((n - 2) * (n - 3))
      : null
  }),
}

/** The entry of the table that has this name or alias, in lower case. */
export function findAggregate(name: string): string | undefined {
  return Object.keys(AGGREGATES).find((key) => key === name || AGGREGATES[key].aliases?.split(' ').includes(name))
}

/** Types a call of an entry of the table. Undefined if it takes no such arguments. `count` without any counts rows. */
export function bindMeasure(
  name: string,
  args: Expr[],
  cast: Cast = (expr) => expr,
): Omit<Measure, 'name'> | undefined {
  const typed = AGGREGATES[name].bind(args, cast)
  return typed && { function: name, args, ...typed }
}

/** What a measure's accumulator takes: its arguments, and then the keys of its order. */
export function listArguments({ args, orderBy = [] }: Pick<Measure, 'args' | 'orderBy'>): Expr[] {
  return [...args, ...orderBy.map(({ expr }) => expr)]
}

/** The accumulator of a measure, but for its filter. Leave out the rows that `dropNulls` does. */
export function createAccumulator(measure: Measure, account: Account): Accumulator {
  const { orderBy = [], distinct } = measure
  const types = typesOf(measure)
  const own = (AGGREGATES[measure.function].create as NonNullable<AggregateFunction['create']>)(measure, account)
  const inner = distinct ? new Distinct(own, types, account) : own
  if (orderBy.length === 0) return inner
  const inOrder: Conclude = ({ groups, size }, columns) => {
    const order = sortRows(
      orderBy.map((key, at) => ({ ...key, type: key.expr.type, column: columns[types.length + at] })),
    )
    const args = types.map((type, at) => takeColumn(type, columns[at], order))
    inner.update({ groups: groups.map((_, row) => groups[order[row]]), size }, args)
    return inner.finish(size)
  }
  return new Collection([...types, ...orderBy.map(({ expr }) => expr.type)], inOrder, account)
}

/** Leaves out the rows that a measure skips for a null argument. A plain count needs no values, and gets none. */
export function dropNulls(measure: Measure, rows: GroupedRows, args: Column[]): [GroupedRows, Column[]] {
  const { nullableArg } = AGGREGATES[measure.function]
  const bitmaps = measure.args
    .flatMap((_, at) => (at === nullableArg ? [] : [args[at].validity]))
    .filter((bits) => bits !== undefined)
  if (bitmaps.length === 0) return [rows, args]
  const bits = bitmaps.reduce((all, more) => all.map((byte, at) => byte & more[at]))
  const { groups, size } = rows
  const kept = keepByBit(bits, listRows(0, groups.length), true)
  const types = listArguments(measure).map(({ type }) => type)
  const take = (type: DataType, column: Column): Column =>
    kept.length === groups.length ? column : takeAscending(type, column, kept)
  const isCount = measure.function === 'count' && !measure.distinct && args.length === measure.args.length
  const taken = (isCount ? [] : args).map((column, at) =>
    take(types[at], at !== nullableArg && at < measure.args.length ? { ...column, validity: undefined } : column),
  )
  const own =
    size === 1
      ? groups.subarray(0, kept.length)
      : (take(INT32, { length: groups.length, values: groups }).values as Int32Array)
  free([kept.buffer])
  return [{ groups: own, size, free: () => free(own.buffer === groups.buffer ? [] : [own.buffer]) }, taken]
}
