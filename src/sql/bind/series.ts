// The tables `range` and `generate_series`.

import { call, cast } from '../../expr/call.ts'
import { type Constant, type Expr, INT64 } from '../../expr/expr.ts'
import { mistake } from '../errors.ts'
import type { Call } from '../parse/syntax.ts'
import { integer } from './constants.ts'
import { type Binding, project, type Relation } from './context.ts'

/** A series of constant integers is streamed, so it may be of any length. Undefined for any other. */
export function bindSeries({ name, at }: Call, args: Expr[], binding: Binding): Relation | undefined {
  if (args.length < 1 || args.length > 3) throw mistake(`${name} takes an end, or a start, an end and a step.`, at)
  if (!args.every((arg) => arg.kind === 'constant' && arg.type.kind === 'int' && arg.value !== null)) return undefined
  const [start, stop, step = integer(1)] = args.length === 1 ? [integer(0), ...args] : args
  const [from, to, stride] = [start, stop, step].map((arg) => BigInt((arg as Constant).value as bigint))
  if (stride === 0n) throw mistake(`The step of ${name} cannot be 0.`, at)
  const sign = stride < 0n ? -1n : 1n
  const span = (to - from) * sign + (name === 'range' ? 0n : 1n)
  const count = span <= 0n ? 0 : Number((span + stride * sign - 1n) / (stride * sign))
  const index = binding.newColumn('index', INT64)
  const expr = from === 0n && stride === 1n ? index : cast(call('+', [start, call('*', [step, index])]), INT64)
  return project(binding, { kind: 'range', name: index.name, count }, [{ name, expr }])
}
