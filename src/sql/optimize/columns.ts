// Drops the columns that nothing reads, and asks the scans for only the leaves that are used.

import type { Field } from '../../arrow/types.ts'
import { outputColumns } from '../../engine/plan/fields.ts'
import type { NamedExpr, PlanNode, ScanNode } from '../../engine/plan/nodes.ts'
import { column, type Expr } from '../../expr/expr.ts'
import { extractPath, isAccess, narrow, narrowToLength, type Part, Parts } from './leaves.ts'
import { inline, mapExprs, mapInputs } from './tree.ts'

/** Gives a plan of exactly the wanted parts of the node's columns, in their order. */
export function keepColumns(node: PlanNode, wanted: Parts): PlanNode {
  if (node.kind === 'scan') return narrowScan(node, wanted)
  const plan = dropUnwanted(node, wanted)
  const given = outputColumns(plan)
  const names = [...given.keys()]
  if (names.length === wanted.size && [...wanted.keys()].every((name, index) => names[index] === name)) return plan
  const columns = [...wanted].map(([name, { whole, path }]) => ({
    name,
    expr: given.get(name) ?? extractPath(whole, path),
  }))
  return { kind: 'project', input: plan, columns }
}

/** Gives each wanted part, or else its whole column. */
function dropUnwanted(node: PlanNode, wanted: Parts): PlanNode {
  const byWhole = new Map<string, Part[]>()
  for (const part of wanted.values()) byWhole.set(part.whole.name, [...(byWhole.get(part.whole.name) ?? []), part])
  const isWanted = ({ name }: { name: string }): boolean => byWhole.has(name)
  const needed = new Parts(wanted.sizes)
  const narrowAll = (own: PlanNode): PlanNode => mapExprs(own, (expr) => narrow(expr, needed))
  const split = ({ name, expr }: NamedExpr): NamedExpr[] =>
    isAccess(expr)
      ? (byWhole.get(name) ?? []).map((part) => ({ name: part.column.name, expr: narrow(expr, needed, part.path) }))
      : [{ name, expr: narrow(expr, needed) }]

  const names = [...wanted.keys(), ...byWhole.keys()]
  let own = node
  switch (node.kind) {
    case 'values': {
      const pick = <T>(items: T[]): T[] => items.filter((_, index) => isWanted(node.fields[index]))
      return {
        ...node,
        fields: pick(node.fields),
        batches: node.batches.map(({ length, columns }) => ({ length, columns: pick(columns) })),
      }
    }
    case 'project':
      own = { ...node, columns: node.columns.filter(isWanted).flatMap(split) }
      break
    case 'aggregate':
      own = narrowAll({ ...node, measures: node.measures.filter(isWanted) })
      break
    case 'window':
      if (!node.calls.some(isWanted)) return keepColumns(node.input, wanted)
      own = narrowAll({ ...node, calls: node.calls.filter(isWanted), columns: names })
      break
    case 'unnest': {
      // A list whose items nothing reads still decides how many rows there are.
      const lists = node.lists.flatMap((list) =>
        isWanted(list) ? split(list) : { ...list, expr: narrowToLength(list.expr, needed) },
      )
      own = { ...node, lists, copies: node.copies && narrow(node.copies, needed), columns: names }
      break
    }
    case 'join':
      own = narrowAll({ ...node, columns: names })
      break
    default:
      own = narrowAll(node)
  }
  const handedOn = node.kind === 'project' || node.kind === 'aggregate' ? [] : wanted
  return mapInputs(own, (input) => {
    const available = outputColumns(input)
    return keepColumns(
      input,
      new Parts(
        wanted.sizes,
        [...handedOn, ...needed].filter(([, { whole }]) => available.has(whole.name)),
      ),
    )
  })
}

function narrowScan(node: ScanNode, wanted: Parts): PlanNode {
  const fields = new Map<string, Field>()
  /** The scan's own name for a part is dotted. It may stand for something else, if a field's name holds a dot. */
  const read = ({ whole, path, column: part }: Part, isWhole: boolean): { field: Field; expr: Expr } => {
    const name = [whole.name, ...path].join('.')
    const isPlain = path.every((step) => !step.includes('.')) && !node.fields.some((field) => field.name === name)
    if (!isWhole && isPlain) return { field: { name, type: part.type, nullable: true }, expr: column(name, part.type) }
    return { field: node.fields.find((field) => field.name === whole.name) as Field, expr: extractPath(whole, path) }
  }
  const columns = [...wanted].map(([name, part]) => {
    const { field, expr } = read(part, wanted.has(part.whole.name))
    fields.set(field.name, field)
    return { name, expr }
  })
  const tested = new Parts(wanted.sizes)
  const narrowed = node.filter && narrow(node.filter, tested)
  const filter =
    narrowed && inline(narrowed, new Map([...tested].map(([name, part]) => [name, read(part, false).expr])))
  return { kind: 'project', input: { ...node, fields: [...fields.values()], filter }, columns }
}
