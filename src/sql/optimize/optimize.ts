import type { PlanNode } from '../../engine/plan/nodes.ts'
import type { Binding, Relation } from '../bind/context.ts'
import { keepColumns } from './columns.ts'
import { pushFilters } from './filters.ts'
import { addPart, Parts } from './leaves.ts'
import { joinSubqueries } from './marks.ts'
import { simplify } from './simplify.ts'

/** Gives a plan with the same rows that reads less. It has each of the relation's columns once.
 * `fill` puts in the values of subqueries.
 */
export function optimize({ plan, columns }: Relation, binding: Binding, fill: (plan: PlanNode) => PlanNode): PlanNode {
  const wanted = new Parts(binding.fieldSizes)
  for (const { expr } of columns) addPart(wanted, expr)
  return simplify(keepColumns(pushFilters(fill(joinSubqueries(plan, binding)), [], binding.sources), wanted))
}
