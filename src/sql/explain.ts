// EXPLAIN: a plan as indented text.

import { textOf } from '../arrow/convert.ts'
import type { DataType, Scalar } from '../arrow/types.ts'
import { childNodes } from '../engine/plan/fields.ts'
import type { Measure, NamedExpr, PlanNode, SortKey } from '../engine/plan/nodes.ts'
import type { CheckExpr, Expr } from '../expr/expr.ts'
import type { SourceTable } from './bind/context.ts'
import { formatType } from './types.ts'

const COMPARISONS = { $lt: '<', $lte: '<=', $gt: '>', $gte: '>=' }
const ITEMS_SHOWN = 20

/** A join's first input is streamed, and its second is held in memory. */
export function formatPlan(node: PlanNode, sources: readonly SourceTable[], indent = ''): string {
  const inputs = childNodes(node).map((input) => formatPlan(input, sources, `${indent}  `))
  return [indent + formatNode(node, sources).replaceAll('\0', ''), ...inputs].join('\n')
}

function formatNode(node: PlanNode, sources: readonly SourceTable[]): string {
  const clause = (word: string, text: string | undefined): string => (text ? ` ${word} ${text}` : '')
  switch (node.kind) {
    case 'scan': {
      const columns = list(node.fields, ({ name }) => name)
      return `scan ${sources[node.table].name} (${columns})${clause('where', node.filter && formatExpr(node.filter))}`
    }
    case 'filter':
      return `filter ${formatExpr(node.condition)}`
    case 'project':
      return `project ${list(node.columns, formatNamed)}`
    case 'aggregate':
      return `aggregate ${list(node.measures, formatMeasure)}${clause('by', list(node.keys, formatNamed))}`
    case 'sort':
      return `sort ${list(node.keys, formatKey)}`
    case 'limit':
      return `limit ${node.limit}${clause('offset', node.offset > 0 ? String(node.offset) : '')}`
    case 'join': {
      const keys = list(node.keys, ({ probe, build }) => `${formatExpr(probe)} = ${formatExpr(build)}`)
      return `${node.type} join${clause('on', keys)}${clause('where', node.condition && formatExpr(node.condition))}`
    }
    case 'window': {
      const over =
        clause('partition by', list(node.partitionBy, formatExpr)) + clause('order by', list(node.orderBy, formatKey))
      return `window ${list(node.calls, formatMeasure)}${over}${clause('where', node.filter && formatExpr(node.filter))}`
    }
    case 'unnest':
      return node.copies ? `repeat ${formatExpr(node.copies)} times` : `unnest ${list(node.lists, formatNamed)}`
    default:
      return node.kind
  }
}

function list<T>(items: readonly T[], format: (item: T) => string): string {
  const more = items.length > ITEMS_SHOWN ? `, and ${items.length - ITEMS_SHOWN} more` : ''
  return items.slice(0, ITEMS_SHOWN).map(format).join(', ') + more
}

function formatNamed({ name, expr }: NamedExpr): string {
  return expr.kind === 'column' && expr.name === name ? name : `${name} := ${formatExpr(expr)}`
}

function formatMeasure({ name, function: called, args, distinct, filter }: Measure): string {
  const text = `${name} := ${called}(${distinct ? 'distinct ' : ''}${list(args, formatExpr)})`
  return filter ? `${text} filter ${formatExpr(filter)}` : text
}

function formatKey({ expr, descending }: SortKey): string {
  return formatExpr(expr) + (descending ? ' desc' : '')
}

function formatExpr(expr: Expr): string {
  if (expr.kind === 'column') return expr.name
  if (expr.kind === 'constant') return formatValue(expr.value, expr.type)
  if (expr.kind === 'check') return `(${formatExpr(expr.args[0])} ${formatCheck(expr)})`
  if (expr.kind === 'lambda') return `lambda ${expr.parameters.join(', ')}: ${formatExpr(expr.args[0])}`
  if (expr.name === 'cast') return `${formatExpr(expr.args[0])}::${formatType(expr.type)}`
  const isInfix = expr.args.length > 1 && /^(and|or|\W+)$/.test(expr.name)
  return isInfix
    ? `(${expr.args.map(formatExpr).join(` ${expr.name} `)})`
    : `${expr.name}(${list(expr.args, formatExpr)})`
}

function formatCheck({ check, args: [{ type }] }: CheckExpr): string {
  if (check.kind === 'compare') return `${COMPARISONS[check.operator]} ${formatValue(check.value, type)}`
  if (check.kind === 'in') return `in (${list(check.values, (value) => formatValue(value, type))})`
  return check.kind === 'isNull' ? 'is null' : `${check.kind} …`
}

function formatValue(value: Scalar | null, type: DataType): string {
  if (value === null) return 'null'
  return /^(int|float|decimal|bool)$/.test(type.kind) ? textOf(type)(value) : `'${textOf(type)(value)}'`
}
