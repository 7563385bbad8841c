import { wrapInList } from '../../../arrow/field-path.ts'
import { childFields, withChildren } from '../../../arrow/storage.ts'
import type { DataType } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import type { Footer, Leaf } from '../types.ts'
import { assembleColumn } from './assemble.ts'
import { type ColumnOrders, listLeaves } from './leaves.ts'
import { countLeaves, type SchemaNode } from './schema.ts'

interface Member {
  node: SchemaNode
  /** Counted from the first leaf of its parent. */
  firstLeaf: number
}

export function createProjector(roots: SchemaNode[], leaves: Leaf[], orders: ColumnOrders): Footer['project'] {
  const members = new Map<SchemaNode[], Map<string, Member>>()
  const find = (siblings: SchemaNode[], name: string): Member | undefined => {
    if (!members.has(siblings)) members.set(siblings, listMembers(siblings))
    return members.get(siblings)?.get(name)
  }

  return (path, wanted) => {
    const ancestors: SchemaNode[] = []
    let stated: SchemaNode | undefined
    let first = 0
    for (const name of path) {
      // A path does not name a list's item.
      for (; stated && 'item' in stated.field.type; stated = stated.children[0]) ancestors.push(stated)
      if (stated !== undefined) ancestors.push(stated)
      const member = find(
        stated === undefined ? roots : stated.field.type.kind === 'struct' ? stated.children : [],
        name,
      )
      if (member === undefined) throw noSuchColumn(path)
      stated = member.node
      first += member.firstLeaf
    }
    if (stated === undefined) throw noSuchColumn(path)
    const lists = ancestors.filter(({ field }) => 'item' in field.type)
    const node = withWantedType(
      stated,
      lists.reduce((type) => (type && 'item' in type ? type.item.type : undefined), wanted),
    )
    const field = lists.reduceRight((inner, list) => wrapInList(list.field, inner), node.field)
    const assembly = { ancestors, node }
    return {
      field: { ...field, name: path.join('.'), nullable: true },
      leaves:
        node === stated
          ? leaves.slice(first, first + countLeaves(node))
          : listLeaves([...ancestors, node], first, orders),
      assembly,
      assemble: (columns) => assembleColumn(assembly, columns),
    }
  }
}

function noSuchColumn(path: string[]): ParquetFetchError {
  return new ParquetFetchError('INVALID_QUERY', `There is no column "${path.join('.')}". Check the file's schema.`)
}

function listMembers(siblings: SchemaNode[]): Map<string, Member> {
  const members = new Map<string, Member>()
  let firstLeaf = 0
  for (const node of siblings) {
    members.set(node.field.name, { node, firstLeaf })
    firstLeaf += countLeaves(node)
  }
  return members
}

/** A map's key and value go by position, whatever the writer named them. */
function withWantedType(node: SchemaNode, wanted: DataType | undefined, isEntries = false): SchemaNode {
  if (wanted === undefined) return node
  if (node.column) return decodesInto(node, wanted) ? { ...node, field: { ...node.field, type: wanted } } : node
  const wantedFields = childFields(wanted)
  const byName = wanted.kind === 'struct' && !isEntries ? new Map(wantedFields.map((f) => [f.name, f])) : undefined
  const children = node.children.map((child, i) =>
    withWantedType(child, (byName ? byName.get(child.field.name) : wantedFields[i])?.type, wanted.kind === 'map'),
  )
  if (children.every((child, i) => child === node.children[i])) return node
  const fields = children.map((child) => child.field)
  return { ...node, children, field: { ...node.field, type: withChildren(node.field.type, fields) } }
}

/** No one Arrow unit holds every INT96, and text that is not UTF-8 can be decoded only as bytes. */
function decodesInto({ column, field }: SchemaNode, wanted: DataType): boolean {
  if (wanted.kind === 'binary') return field.type.kind === 'string'
  return wanted.kind === 'timestamp' && column?.element.physicalType === 'INT96'
}
