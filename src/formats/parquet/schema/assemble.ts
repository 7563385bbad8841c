import { isValid } from '../../../arrow/bitmap.ts'
import { nullColumn } from '../../../arrow/build.ts'
import { concatColumns } from '../../../arrow/concat.ts'
import { takeField } from '../../../arrow/field-path.ts'
import { takeColumn } from '../../../arrow/take.ts'
import type { Column, DataType } from '../../../arrow/types.ts'
import { damaged } from '../damaged.ts'
import { checkLimit, MAX_DECODED_BYTES, SMALLER_PAGES } from '../limits.ts'
import { fromLegacyCalendar } from './legacy-calendar.ts'
import { countLeaves, type SchemaNode } from './schema.ts'
import { widthOf } from './value-type.ts'

/** A column that a query names, as plain data. */
export interface Assembly {
  /** The structs and lists on the way to it, from the top level down. */
  ancestors: SchemaNode[]
  node: SchemaNode
}

/** Joins the same rows of a column's leaves. The lists above it stay, and a struct above it only lends its nulls. */
export function assembleColumn({ ancestors: [outer, ...ancestors], node }: Assembly, leaves: Column[]): Column {
  if (!outer) return assemble(node, leaves)
  if (outer.field.type.kind === 'struct')
    return assembleColumn(
      { ancestors, node },
      leaves.map((leaf) => takeField(leaf, 0)),
    )
  checkShapes(outer, leaves)
  return { ...leaves[0], children: [assembleColumn({ ancestors, node }, leaves.map(onlyChild))] }
}

/** Joins the leaves below a node. Each of them carries its own copy of the structs and lists they share. */
function assemble(node: SchemaNode, leaves: Column[]): Column {
  const [first] = leaves
  const { name, type } = node.field
  if (node.column) return node.column.calendar ? fromLegacyCalendar(first, type, node.column.calendar) : first
  checkShapes(node, leaves)
  const inner = leaves.map(onlyChild)
  let next = 0
  const children = node.children.map((child) => {
    const start = next
    next += countLeaves(child)
    return assemble(child, inner.slice(start, next))
  })
  const column = { ...first, children }
  if (type.kind === 'map') checkKeys(name, onlyChild(children[0]))
  return type.kind === 'fixedList' ? toFixedList(name, type, column) : column
}

function checkShapes({ field: { name } }: SchemaNode, leaves: Column[]): void {
  if (!leaves.every((leaf) => sameShape(leaf, leaves[0])))
    throw damaged(`the columns inside "${name}" disagree in length`)
}

function onlyChild(column: Column): Column {
  return (column.children as Column[])[0]
}

function sameShape(a: Column, b: Column): boolean {
  if (a.length !== b.length) return false
  if (a === b || a.offsets === undefined || b.offsets === undefined) return true
  for (let row = 1; row <= a.length; row++) if (a.offsets[row] !== b.offsets[row]) return false
  return true
}

function checkKeys(name: string, keys: Column): void {
  if (keys.validity === undefined) return
  for (let row = 0; row < keys.length; row++) if (!isValid(keys, row)) throw damaged(`map "${name}" has a null key`)
}

/** Parquet stores no items for a null list, but Arrow's fixed lists keep room for them. */
function toFixedList(name: string, type: DataType & { kind: 'fixedList' }, list: Column): Column {
  const { size, item } = type
  const { offsets, ...column } = list as Column & { offsets: Int32Array }
  const items = onlyChild(list)
  for (let row = 0; row < list.length; row++) {
    const length = offsets[row + 1] - offsets[row]
    if (length !== size && isValid(list, row)) {
      throw damaged(`"${name}" has a list of ${length} items where its Arrow schema says ${size}`)
    }
  }
  if (items.length === list.length * size) return column
  checkLimit(`The size in bytes of "${name}"`, list.length * slotBytes(type), MAX_DECODED_BYTES, SMALLER_PAGES)
  const indices = new Uint32Array(list.length * size).fill(items.length)
  for (let row = 0; row < list.length; row++) {
    if (isValid(list, row)) for (let i = 0; i < size; i++) indices[row * size + i] = offsets[row] + i
  }
  const padded = concatColumns(item.type, [items, nullColumn(item.type, 1)])
  return { ...column, children: [takeColumn(item.type, padded, indices)] }
}

/** What one null of a type takes, with the indices that place it. */
function slotBytes(type: DataType): number {
  if (type.kind === 'fixedList') return type.size * (4 + slotBytes(type.item.type))
  if (type.kind === 'struct') return type.fields.reduce((sum, field) => sum + slotBytes(field.type), 0)
  return widthOf(type)
}
