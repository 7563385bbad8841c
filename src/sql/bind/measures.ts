import { invalidQuery } from '../../base/errors.ts'
import { AGGREGATES, bindMeasure, findAggregate } from '../../engine/aggregate/functions.ts'
import type { Measure } from '../../engine/plan/nodes.ts'
import { cast } from '../../expr/call.ts'
import type { Expr } from '../../expr/expr.ts'
import { formatType } from '../types.ts'

export const AGGREGATE_NAMES = Object.entries(AGGREGATES).flatMap(([name, { aliases }]) => [
  name,
  ...(aliases?.split(' ') ?? []),
])

/** Types the call of an aggregate, by any of its names. */
export function measure(name: string, args: Expr[]): Omit<Measure, 'name'> {
  const bound = bindMeasure(findAggregate(name) as string, args, cast)
  if (bound) return bound
  const types = args.slice(0, 10).map(({ type }) => formatType(type))
  throw invalidQuery(`"${name}" does not take (${types.join(', ')}). Check its arguments, or cast them.`)
}
