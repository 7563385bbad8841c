import type { DataType, Field } from '../../arrow/types.ts'
import { BOOL, type ColumnExpr, column, type Expr, FLOAT64, INT64 } from '../../expr/expr.ts'
import type { Measure, PlanNode } from './nodes.ts'

/** The columns that a node gives, in order. One that is only passed on keeps its metadata, such as that of a UUID. */
export function outputFields(node: PlanNode, withMetadata = true): Field[] {
  if (node.kind === 'scan' || node.kind === 'values') return node.fields
  if (node.kind === 'take') return node.scan.fields
  if (node.kind === 'union') return outputFields(node.inputs[0], withMetadata)
  if (node.kind === 'range') return [{ name: node.name, type: INT64, nullable: true }]
  if (node.kind === 'join') {
    const probe = /^right./.test(node.type) ? [] : outputFields(node.probe, withMetadata)
    const build = /^(semi|anti|mark)$/.test(node.type) ? [] : outputFields(node.build, withMetadata)
    const mark = node.mark === undefined ? [] : [{ name: node.mark, type: BOOL, nullable: true }]
    return keepNamed([...probe, ...build, ...mark], node.columns)
  }
  const makesAll = node.kind === 'project' || node.kind === 'aggregate'
  const input = makesAll && !withMetadata ? [] : outputFields(node.input, withMetadata)
  const byName = new Map(input.filter(({ metadata }) => metadata).map((field) => [field.name, field]))
  const makeField = (name: string, type: DataType, from?: Expr): Field => {
    const metadata = from?.kind === 'column' ? byName.get(from.name)?.metadata : undefined
    return { name, type, nullable: true, ...(metadata && { metadata }) }
  }
  const measureField = ({ name, type, function: called, args }: Measure): Field =>
    makeField(name, type, called === 'min' || called === 'max' ? args[0] : undefined)
  switch (node.kind) {
    case 'project':
      return node.columns.map(({ name, expr }) => makeField(name, expr.type, expr))
    case 'aggregate':
      return [
        ...node.keys.map(({ name, expr }) => makeField(name, expr.type, expr)),
        ...node.measures.map(measureField),
      ]
    case 'window':
      return keepNamed([...input, ...node.calls.map(measureField)], node.columns)
    case 'unnest': {
      const items = node.lists.map(({ name, expr: { type } }) =>
        makeField(name, 'item' in type ? type.item.type : type),
      )
      return keepNamed([...input, ...items], node.columns)
    }
    case 'draw':
      return [...input, makeField(node.name, FLOAT64)]
    default:
      return input
  }
}

function keepNamed(fields: Field[], names: string[] | undefined): Field[] {
  const kept = new Set(names)
  return names ? fields.filter(({ name }) => kept.has(name)) : fields
}

/** The same columns as expressions, by name. */
export function outputColumns(node: PlanNode): Map<string, ColumnExpr> {
  return new Map(outputFields(node, false).map(({ name, type }) => [name, column(name, type)]))
}

export function childNodes(node: PlanNode): PlanNode[] {
  if (node.kind === 'join') return [node.probe, node.build]
  return node.kind === 'union' ? node.inputs : 'input' in node ? [node.input] : []
}
