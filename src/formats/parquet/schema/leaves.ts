import type { DataType, Field } from '../../../arrow/types.ts'
import type { Leaf } from '../types.ts'
import { firstModernValue } from './legacy-calendar.ts'
import type { SchemaNode } from './schema.ts'
import type { Element } from './schema-elements.ts'
import { widthOf } from './value-type.ts'

const TYPE_ORDER = 1
const IEEE_754_TOTAL_ORDER = 2

/** The member of each leaf's ColumnOrder; empty where the footer has none. */
export type ColumnOrders = number[]

/** The leaves below the last node of `lineage`, which starts at the top level. The first of them is `firstIndex`. */
export function listLeaves(lineage: SchemaNode[], firstIndex: number, orders: ColumnOrders): Leaf[] {
  const leaves: Leaf[] = []
  const visit = (nodes: SchemaNode[]): void => {
    const { column, children, field } = nodes[nodes.length - 1]
    for (const child of children) visit([...nodes, child])
    if (column === undefined) return
    const { element, path, calendar } = column
    const index = firstIndex + leaves.length
    let maxRepetition = 0
    let optionals = 0
    for (const node of nodes) {
      if (isList(node)) maxRepetition++
      if (node.optional) optionals++
    }
    leaves.push({
      index,
      path,
      physicalType: element.physicalType ?? '',
      valueType: field.type,
      decodedType: decodedType(nodes, 0),
      repeated: maxRepetition > 0,
      width: widthOf(field.type),
      typeLength: typeLengthOf(element),
      littleEndian: field.type.kind === 'decimal' && element.annotation?.kind !== 'decimal',
      nullable: nodes[0].optional,
      maxDefinition: maxRepetition + optionals,
      maxRepetition,
      bounds: orderedBounds(element, field.type, orders[index]),
      categorical: field.dictionary !== undefined,
      legacyBelow: calendar && firstModernValue(field.type),
    })
  }
  visit(lineage)
  return leaves
}

function isList(node: SchemaNode): boolean {
  return node.column === undefined && node.field.type.kind !== 'struct'
}

/** Maps and fixed lists are decoded as plain lists. Here `nullable` is exactly what the levels say. */
function decodedType(nodes: SchemaNode[], depth: number): DataType {
  if (depth === nodes.length - 1) return nodes[depth].field.type
  const next = nodes[depth + 1]
  const child: Field = { name: next.field.name, type: decodedType(nodes, depth + 1), nullable: next.optional }
  return isList(nodes[depth]) ? { kind: 'list', item: child } : { kind: 'struct', fields: [child] }
}

function typeLengthOf({ physicalType, typeLength }: Element): number {
  if (physicalType === 'INT96') return 12
  return physicalType === 'FIXED_LEN_BYTE_ARRAY' ? typeLength : 0
}

function orderedBounds(element: Element, type: DataType, order: number | undefined): Leaf['bounds'] {
  const annotated = element.annotation?.kind
  const asBytes = element.physicalType?.endsWith('BYTE_ARRAY')
  if (element.physicalType === 'INT96' || type.kind === 'null') return 'none'
  if (annotated === 'interval' || annotated === 'geo' || annotated === 'unknown') return 'none'
  // parquet-rs compares decimals of unequal lengths wrongly, and no writer that we could test makes them.
  if (type.kind === 'decimal' && element.physicalType === 'BYTE_ARRAY') return 'none'
  // Unannotated bytes are ordered as bytes.
  if (type.kind === 'decimal' && asBytes && annotated !== 'decimal') return 'none'
  if (order === TYPE_ORDER || (order === IEEE_754_TOTAL_ORDER && type.kind === 'float')) return 'ordered'
  // The deprecated bounds come from signed comparison, which is right only for signed numbers.
  const signed = !asBytes && !(type.kind === 'int' && !type.signed)
  return order === undefined && signed ? 'legacy' : 'none'
}
