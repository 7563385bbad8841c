import { damaged } from '../damaged.ts'
import { checkLimit, MAX_SCHEMA_DEPTH } from '../limits.ts'
import { PHYSICAL_TYPES, REPEATED, REQUIRED } from '../thrift/enums.ts'
import type { SchemaElement } from '../thrift/structs.ts'
import { type Annotation, convertedAnnotation, logicalAnnotation } from './annotation.ts'

/** A node of the schema as the file states it. */
export interface Element {
  name: string
  repetition: number
  /** Undefined for a group. */
  physicalType: string | undefined
  typeLength: number
  annotation: Annotation | undefined
  fieldId: number | undefined
  children: Element[]
}

/** The top-level elements. Siblings get distinct names, and groups that hold no column are left out. */
export function nestElements(flat: ReturnType<typeof SchemaElement>[]): Element[] {
  let next = 0
  const take = (depth: number): Element => {
    checkLimit("The schema's depth", depth, MAX_SCHEMA_DEPTH, 'Flatten the data.')
    if (next >= flat.length) throw damaged('its schema lacks fields that it announces')
    const childCount = flat[next].num_children ?? 0
    const element = createElement(flat[next++])
    if (childCount > 0) element.physicalType = undefined
    for (let i = 0; i < childCount; i++) {
      const child = take(depth + 1)
      if (child.physicalType !== undefined || child.children.length > 0) element.children.push(child)
    }
    if (childCount > 1) renameRepeats(element.children)
    return element
  }
  const root = take(0)
  if (next < flat.length) throw damaged('its schema has fields outside the root')
  return root.children
}

function createElement(stated: ReturnType<typeof SchemaElement>): Element {
  const { name = '', type, repetition_type: repetition = REQUIRED, converted_type: converted, logicalType } = stated
  const physicalType = PHYSICAL_TYPES[type ?? -1]
  if (type !== undefined && !physicalType) throw damaged('its schema has an unknown physical type')
  if (repetition < REQUIRED || repetition > REPEATED) throw damaged(`field "${name}" has an unknown repetition`)
  let annotation = logicalType && logicalAnnotation(logicalType)
  if (converted !== undefined && (annotation?.kind ?? 'unknown') === 'unknown') {
    annotation = convertedAnnotation(converted, stated.precision ?? 0, stated.scale ?? 0)
  }
  const { type_length: typeLength = 0, field_id: fieldId } = stated
  return { name, repetition, physicalType, typeLength, annotation, fieldId, children: [] }
}

function renameRepeats(siblings: Element[]): void {
  const taken = new Set(siblings.map((element) => element.name))
  if (taken.size === siblings.length) return
  const lastSuffix = new Map<string, number>()
  for (const element of siblings) {
    const { name } = element
    let suffix = lastSuffix.get(name)
    if (suffix !== undefined) {
      do element.name = `${name}_${++suffix}`
      while (taken.has(element.name))
      taken.add(element.name)
    }
    lastSuffix.set(name, suffix ?? 0)
  }
}
