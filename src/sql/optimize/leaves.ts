// Finds the parts of nested columns that expressions use. A path names struct fields, and passes through lists: the
// path `sku` of a list of structs is the list of their `sku`s.

import { childFields, isNested, isVariable } from '../../arrow/storage.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { call } from '../../expr/call.ts'
import { type Call, type ColumnExpr, type Constant, column, type Expr, type Lambda, lambda } from '../../expr/expr.ts'
import { isCall } from '../../expr/walk.ts'
import { extractFields } from '../bind/names.ts'
import { quoteName } from '../types.ts'
import { inline } from './tree.ts'

/** A column, or a part of one. */
export interface Part {
  whole: ColumnExpr
  path: string[]
  /** The column that holds just this part. */
  column: ColumnExpr
}

/** The stored bytes of the fields that lie within the sources' lists. */
export type FieldSizes = ReadonlyMap<Field, number>

/** By the name of the column that holds each. */
export class Parts extends Map<string, Part> {
  readonly sizes: FieldSizes

  constructor(sizes: FieldSizes, entries?: Iterable<[string, Part]>) {
    super(entries)
    this.sizes = sizes
  }
}

/** Computes a part from the whole. */
export function extractPath(expr: Expr, path: string[]): Expr {
  if (path.length === 0) return expr
  if (expr.type.kind !== 'list') return extractPath(extractFields(expr, path.slice(0, 1)), path.slice(1))
  const item = column('\0item', expr.type.item.type)
  return call('list_transform', [expr, lambda([item.name], extractPath(item, path))])
}

export function addPart(parts: Parts, whole: ColumnExpr, path: string[] = []): ColumnExpr {
  const part = column(
    [whole.name, ...path.map(quoteName)].join(path.length > 0 ? '\0.' : ''),
    extractPath(whole, path).type,
  )
  parts.set(part.name, { whole, path, column: part })
  return part
}

/** Gives the `path` of an expression, computed from the smallest parts of columns, and adds those to `parts`. */
export function narrow(expr: Expr, parts: Parts, path: string[] = []): Expr {
  if (expr.kind === 'column') return addPart(parts, expr, path)
  if (!('args' in expr)) return extractPath(expr, path)
  if (expr.kind === 'lambda') return narrowLambda(expr, parts).whole
  const [first, second] = expr.args
  if (isCall(expr, 'struct_extract')) return narrow(first, parts, [readFieldName(expr), ...path])
  if (first?.type.kind === 'list' && expr.kind === 'call') {
    const over = (list: Expr, ...others: Expr[]): Expr => call(expr.name, [list, ...others])
    const others = (): Expr[] => expr.args.slice(1).map((arg) => narrow(arg, parts))
    if (/^list_(extract|slice)$/.test(expr.name) && path.length > 0)
      return over(narrow(first, parts, path), ...others())
    if (expr.name === 'list_length') return { ...expr, args: [narrowToLength(first, parts)] }
    if (second?.kind === 'lambda') {
      const { whole, single } = narrowLambda(second, parts)
      if (single && expr.name === 'list_transform')
        return extractPath(over(narrow(first, parts, single.path), single.lambda), path)
      if (single?.path.join('\0') === path.join('\0') && expr.name === 'list_filter')
        return over(narrow(first, parts, path), single.lambda)
      return extractPath({ ...expr, args: [narrow(first, parts), whole] }, path)
    }
  }
  return extractPath({ ...expr, args: expr.args.map((arg) => narrow(arg, parts)) }, path)
}

/** Gives a list as long as this one, of whichever part of its items is the least to read. */
export function narrowToLength(list: Expr, parts: Parts): Expr {
  const tested = isCall(list, 'list_filter') && narrowLambda(list.args[1] as Lambda, new Parts(parts.sizes)).single
  return narrow(list, parts, tested ? tested.path : findSmallLeaf(list.type, parts.sizes))
}

/** Whether it only picks parts of a column, so that it costs nothing to repeat. */
export function isAccess(expr: Expr): boolean {
  return (
    expr.kind === 'column' ||
    ((isCall(expr, 'struct_extract') || isCall(expr, 'list_extract')) && isAccess(expr.args[0]))
  )
}

/** `single` is the lambda over just one part of each item, if that is all it reads. */
function narrowLambda(expr: Lambda, parts: Parts): { whole: Lambda; single?: { path: string[]; lambda: Lambda } } {
  const [item, ...more] = expr.parameters
  const used = new Parts(parts.sizes)
  const body = narrow(expr.args[0], used)
  const own: Part[] = []
  for (const [name, part] of used) {
    if (part.whole.name === item) own.push(part)
    else if (!more.includes(name)) parts.set(name, part)
  }
  const restored = inline(body, new Map(own.map((part) => [part.column.name, extractPath(part.whole, part.path)])))
  const single =
    own.length === 1 ? { path: own[0].path, lambda: lambda([own[0].column.name, ...more], body) } : undefined
  return { whole: lambda(expr.parameters, restored), single }
}

function readFieldName({ args }: Call): string {
  return childFields(args[0].type)[(args[1] as Constant).value as number].name
}

/** The one that takes the fewest bytes in the file. Where that is unknown: a number if there is one, or else the first. */
function findSmallLeaf(type: DataType, sizes: FieldSizes): string[] {
  if (type.kind === 'list') return findSmallLeaf(type.item.type, sizes)
  if (type.kind !== 'struct' || type.fields.length === 0) return []
  const weigh = (field: Field): number => sizes.get(field) ?? Number(isNested(field.type) || isVariable(field.type))
  const field = type.fields.reduce((least, each) => (weigh(each) < weigh(least) ? each : least))
  return [field.name, ...findSmallLeaf(field.type, sizes)]
}
