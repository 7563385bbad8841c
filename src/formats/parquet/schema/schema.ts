import type { DataType, Field } from '../../../arrow/types.ts'
import { OPTIONAL, REPEATED } from '../thrift/enums.ts'
import type { Hint } from './arrow-hints.ts'
import { fieldMetadata } from './extensions.ts'
import { type LegacyCalendar, legacyCalendarOf } from './legacy-calendar.ts'
import type { Element } from './schema-elements.ts'
import { markSparkVariants } from './spark-variants.ts'
import { valueTypeOf } from './value-type.ts'

/** A field of the Arrow schema, tied to the file's. Each list and map is one node, however the file spells it. */
export interface SchemaNode {
  field: Field
  /** Whether the file spends a definition level on its nulls. */
  optional: boolean
  children: SchemaNode[]
  /** Present where the node holds values. */
  column?: { element: Element; path: string[]; calendar: LegacyCalendar | undefined }
}

interface Place {
  parents: string[]
  keyValues: Map<string, string>
}

export function mapSchema(elements: Element[], hints: Hint[], keyValues: Map<string, string>): SchemaNode[] {
  const nodes = mapFields(elements, hints, { parents: [], keyValues })
  const fields = nodes.map(({ field }) => field)
  for (const field of fields) field.nullable = true
  markSparkVariants(fields, keyValues)
  return nodes
}

export function countLeaves(node: SchemaNode): number {
  return node.column ? 1 : node.children.reduce((sum, child) => sum + countLeaves(child), 0)
}

function mapFields(elements: Element[], hints: Hint[] | undefined, place: Place): SchemaNode[] {
  // Tools that drop or reorder columns may leave the old Arrow schema behind.
  const inStep = hints?.length === elements.length
  let byName: Map<string, Hint> | undefined
  return elements.map((element, i) => {
    if (inStep && hints[i].name === element.name) return mapField(element, hints[i], place)
    byName ??= new Map(hints?.map((hint) => [hint.name, hint]))
    const renamed = inStep && element.name.startsWith(`${hints[i].name}_`)
    return mapField(element, byName.get(element.name) ?? (renamed ? hints[i] : undefined), place)
  })
}

function mapField(element: Element, hint: Hint | undefined, place: Place): SchemaNode {
  if (element.repetition !== REPEATED) return mapValue(element, element.repetition === OPTIONAL, hint, place)
  // One element stands for both the list and its item, and its id is the list's.
  const item = mapValue({ ...element, fieldId: undefined }, false, hint?.children[0], place)
  const list = nodeOf(element.name, { kind: 'list', item: item.field }, false, [item])
  if (element.fieldId !== undefined) list.field.fieldId = element.fieldId
  return list
}

/** One occurrence of an element, whatever its repetition. */
function mapValue(element: Element, optional: boolean, hint: Hint | undefined, place: Place): SchemaNode {
  const path = [...place.parents, element.name]
  let node: SchemaNode
  if (element.physicalType === undefined) {
    node = mapGroup(element, optional, hint, { ...place, parents: path })
  } else {
    const type = valueTypeOf(element, hint?.type)
    node = nodeOf(element.name, type, optional, [])
    node.column = { element, path, calendar: legacyCalendarOf(element, type, place.keyValues) }
    if (hint?.dictionary && (type.kind === 'string' || type.kind === 'binary')) node.field.dictionary = hint.dictionary
  }
  const metadata = fieldMetadata(element, hint, place.keyValues)
  if (metadata !== undefined) node.field.metadata = metadata
  if (element.fieldId !== undefined) node.field.fieldId = element.fieldId
  return node
}

function mapGroup(group: Element, optional: boolean, hint: Hint | undefined, place: Place): SchemaNode {
  const kind = group.annotation?.kind
  const [repeated] = group.children
  const wraps = group.children.length === 1 && repeated.repetition === REPEATED
  if (wraps && kind === 'map' && repeated.children.length === 2) {
    const entries = mapEntries(repeated, hint?.children[0], place)
    return nodeOf(group.name, { kind: 'map', entries: entries.field }, optional, [entries])
  }
  // A map without values is a list of its keys.
  if (wraps && (kind === 'list' || kind === 'map')) {
    const item = isItem(repeated, group.name)
      ? mapValue(repeated, false, hint?.children[0], place)
      : mapField(repeated.children[0], hint?.children[0], inside(place, repeated))
    const size = hint?.listSize ?? -1
    const type: DataType = size > 0 ? { kind: 'fixedList', size, item: item.field } : { kind: 'list', item: item.field }
    return nodeOf(group.name, type, optional, [item])
  }
  return structOf(group.name, optional, mapFields(group.children, hint?.children, place))
}

function mapEntries(repeated: Element, hint: Hint | undefined, place: Place): SchemaNode {
  const pair = repeated.children.map((child, i) => mapField(child, hint?.children[i], inside(place, repeated)))
  // Some writers mark keys optional, which Arrow forbids.
  pair[0].field.nullable = false
  return structOf(repeated.name, false, pair)
}

/** The format's rules for older lists, in which the repeated element is the item and not a wrapper around it. */
function isItem(repeated: Element, listName: string): boolean {
  return (
    repeated.children.length !== 1 ||
    repeated.children[0].repetition === REPEATED ||
    repeated.name === 'array' ||
    repeated.name === `${listName}_tuple`
  )
}

function inside(place: Place, group: Element): Place {
  return { ...place, parents: [...place.parents, group.name] }
}

function structOf(name: string, optional: boolean, children: SchemaNode[]): SchemaNode {
  return nodeOf(name, { kind: 'struct', fields: children.map((child) => child.field) }, optional, children)
}

function nodeOf(name: string, type: DataType, optional: boolean, children: SchemaNode[]): SchemaNode {
  return { field: { name, type, nullable: optional || type.kind === 'null' }, optional, children, column: undefined }
}
