// The tables `range` and `generate_series`.

import { firstWhere } from '../../base/search.ts'
import { call, cast } from '../../expr/call.ts'
import { type Expr, INT64 } from '../../expr/expr.ts'
import { TIMESTAMP } from '../../expr/functions/types.ts'
import { sameExpr } from '../../expr/walk.ts'
import { mistake, unsupported } from '../errors.ts'
import type { Call } from '../parse/syntax.ts'
import { integer } from './constants.ts'
import { type Binding, project, type Relation } from './context.ts'

/** The most steps of a series of times. */
const MAX_TIMES = 2 ** 30

export function bindSeries({ name, at }: Call, args: Expr[], binding: Binding): Relation {
  if (args.length < 1 || args.length > 3) throw mistake(`${name} takes an end, or a start, an end and a step.`, at)
  if (args.some(({ kind }) => kind !== 'constant')) throw unsupported(`${name} with other than constants`, at)
  const [first, last, step = integer(1)] = args.length === 1 ? [integer(0), ...args] : args
  const isTime = step.type.kind === 'interval'
  const type = !isTime ? INT64 : first.type.kind === 'timestamp' ? first.type : TIMESTAMP
  if (!isTime && args.some((arg) => !/int|null/.test(arg.type.kind))) {
    throw mistake(`${name} takes integers, or two times and an interval.`, at)
  }
  const [start, stop] = [cast(first, type), cast(last, type)]
  const compute = (index: Expr): Expr => call('+', [start, call('*', [step, index])])
  const values = [start, stop, isTime ? compute(integer(1)) : cast(step, INT64)].map(readValue)
  let count = 0
  if (!values.includes(null)) {
    const [from, to, second] = values as bigint[]
    const stride = isTime ? second - from : second
    if (stride === 0n) throw mistake(`The step of ${name} cannot be 0.`, at)
    const sign = stride < 0n ? -1n : 1n
    const span = (to - from) * sign + (name === 'range' ? 0n : 1n)
    count = span <= 0n ? 0 : Number((span + stride * sign - 1n) / (stride * sign))
    if (isTime) {
      // Months differ in length, so the count above is near the true one, which is searched for.
      const reaches = (index: number): boolean => ((readValue(compute(integer(index))) as bigint) - from) * sign >= span
      count = firstWhere(Math.min(Math.ceil(count * 1.2) + 1, MAX_TIMES), reaches)
      // DuckDB adds step after step, so there the 31st stays a 28th once it has met February.
      for (let index = 1; index < Math.min(count, 50); index++) {
        if (sameExpr(call('+', [compute(integer(index - 1)), step]), compute(integer(index)))) continue
        throw unsupported('A series of months from a day that some months lack', at)
      }
    }
  }
  const index = binding.newColumn('index', INT64)
  const isPlain = !isTime && values[0] === 0n && values[2] === 1n
  return project(binding, { kind: 'range', name: index.name, count }, [
    { name, expr: isPlain ? index : cast(compute(index), type) },
  ])
}

function readValue(expr: Expr): bigint | null {
  return (expr as Expr & { kind: 'constant' }).value as bigint | null
}
