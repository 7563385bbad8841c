// GROUP BY: the aggregate node, and what expressions above it may still read.

import type { Measure, NamedExpr, PlanNode } from '../../engine/plan/nodes.ts'
import { column, constant, type Expr, INT64 } from '../../expr/expr.ts'
import { sameExpr, substitute } from '../../expr/walk.ts'
import { mistake, type Position } from '../errors.ts'
import type { TermBinder } from './terms.ts'

export class Grouping {
  readonly #binder: TermBinder
  readonly #keys: NamedExpr[] = []
  readonly #sets: Set<NamedExpr>[]

  constructor(binder: TermBinder, sets: Expr[][]) {
    this.#binder = binder
    this.#sets = sets.map((set) => new Set(set.map((expr) => this.#findKey(expr) ?? this.#addKey(expr))))
  }

  hasKey(expr: Expr): boolean {
    return this.#findKey(expr) !== undefined
  }

  /** Makes an expression of the input's rows one of the groups. */
  rewrite(expr: Expr, at: Position): Expr {
    return substitute(expr, (part) => {
      const key = part.kind === 'constant' ? undefined : this.#findKey(part)
      if (key) return column(key.name, part.type)
      const loose = part.kind === 'column' && this.#binder.columns.find((input) => input.expr.name === part.name)
      if (!loose) return undefined
      throw mistake(`The column "${loose.name}" must be in GROUP BY, or within an aggregate such as any_value().`, at)
    })
  }

  /** Each grouping set is an aggregate of its own, with NULL for the keys that it lacks. */
  plan(input: PlanNode): PlanNode {
    const { measures, groupings } = this.#binder
    const aggregate = (keys: Set<NamedExpr>): PlanNode => groupRows(input, [...keys], measures)
    if (this.#sets.length === 1 && groupings.length === 0) return aggregate(this.#sets[0])
    const inputs = this.#sets.map((set): PlanNode => {
      const columns = [
        ...this.#keys.map((key) => {
          const { name, expr } = key
          return { name, expr: set.has(key) ? column(name, expr.type) : constant(null, expr.type) }
        }),
        ...measures.map(({ name, type }) => ({ name, expr: column(name, type) })),
        ...groupings.map(({ name, keys, at }) => ({ name, expr: this.#markMissing(keys, set, at) })),
      ]
      return { kind: 'project', input: aggregate(set), columns }
    })
    return { kind: 'union', inputs }
  }

  /** GROUPING(…) has a bit for each of its arguments, set where the grouping set lacks that key. */
  #markMissing(exprs: Expr[], set: Set<NamedExpr>, at: Position): Expr {
    const keys = exprs.map((expr) => this.#findKey(expr))
    if (keys.length === 0 || keys.length > 63 || keys.includes(undefined)) {
      throw mistake('GROUPING takes keys of GROUP BY.', at)
    }
    const bits = keys.reduce((mask, key) => mask * 2n + (set.has(key as NamedExpr) ? 0n : 1n), 0n)
    return constant(bits, INT64)
  }

  #findKey(expr: Expr): NamedExpr | undefined {
    return this.#keys.find((key) => sameExpr(key.expr, expr))
  }

  #addKey(expr: Expr): NamedExpr {
    const label = expr.kind === 'column' ? expr.name.replace(/#\d+$|\0/g, '') : 'key'
    const key = { name: this.#binder.context.binding.newColumn(label, expr.type).name, expr }
    this.#keys.push(key)
    return key
  }
}

export function groupRows(input: PlanNode, keys: NamedExpr[], measures: Measure[] = []): PlanNode {
  return { kind: 'aggregate', input, keys, measures }
}
