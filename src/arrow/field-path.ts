// A path of names leads through structs, and through the lists that hold them. It does not name a list's item.

import { childFields, childOf } from './storage.ts'
import type { Column, DataType, Field } from './types.ts'

/** The field at the end of a path, inside a list for each one on the way. */
export function findField(fields: Field[], path: string[]): Field | undefined {
  const field = fields.find(({ name }) => name === path[0])
  return field && findBelow(field, path.slice(1))
}

function findBelow(field: Field, path: string[]): Field | undefined {
  const { type } = field
  if (path.length === 0) return field
  if (type.kind === 'struct') return findField(type.fields, path)
  const inner = 'item' in type ? findBelow(type.item, path) : undefined
  return inner && wrapInList(field, inner)
}

/** A plain list like `list`, of one field of its items. That is null wherever the item is. */
export function wrapInList(list: Field, inner: Field): Field {
  const item = { ...inner, name: childFields(list.type)[0].name, nullable: true }
  return { name: list.name, type: { kind: 'list', item }, nullable: true }
}

/** One field of a struct column, null wherever the struct is. */
export function takeField(struct: Column, index: number): Column {
  const child = childOf(struct, index)
  const outer = struct.validity
  return outer ? { ...child, validity: child.validity?.map((bits, at) => bits & outer[at]) ?? outer } : child
}

/** The values of the field that `findField` gives for a path below a column of this type. */
export function takePath(type: DataType, column: Column, path: string[]): Column {
  if (path.length === 0) return column
  if (type.kind === 'struct') {
    const index = type.fields.findIndex(({ name }) => name === path[0])
    return takePath(type.fields[index].type, takeField(column, index), path.slice(1))
  }
  const size = type.kind === 'fixedList' ? type.size : 0
  const offsets = column.offsets ?? Int32Array.from({ length: column.length + 1 }, (_, row) => row * size)
  return { ...column, offsets, children: [takePath(childFields(type)[0].type, childOf(column), path)] }
}
