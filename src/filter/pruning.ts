import type { Expr } from '../expr/expr.ts'
import { someNode } from '../expr/walk.ts'
import { type DerivedPredicate, derivePredicate } from './lower.ts'

/** What statistics can be asked about a condition. It sees through monotone functions, such as `year(ts)`. */
export async function pruningPredicate(condition: Expr): Promise<DerivedPredicate> {
  const checksCall = someNode(condition, (node) => node.kind === 'check' && node.args[0].kind === 'call')
  return derivePredicate(condition, checksCall ? (await import('./monotone.ts')).invertCheck : undefined)
}
