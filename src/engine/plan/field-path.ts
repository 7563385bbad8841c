import { makeField } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'

/** The fields that a name can reach in a struct, or in the structs that a list holds. */
export function listInnerFields(type: DataType): Field[] {
  return 'item' in type ? listInnerFields(type.item.type) : type.kind === 'struct' ? type.fields : []
}

/** How many names of a path lead to the first list on the way. All of them, if it passes through none. */
export function countNamesToList(fields: Field[], [name, ...rest]: string[]): number {
  const type = fields.find((field) => field.name === name)?.type
  if (rest.length === 0 || (type && 'item' in type)) return 1
  return 1 + countNamesToList(type?.kind === 'struct' ? type.fields : [], rest)
}

/** An exact name wins over a path; and since a field's own name may hold dots, every split is tried. */
export function pathOf(fields: Field[], name: string): string[] | undefined {
  if (fields.some((field) => field.name === name)) return [name]
  const parents = fields.filter((field) => name.startsWith(`${field.name}.`))
  for (const { name: head, type } of parents) {
    const rest = pathOf(listInnerFields(type), name.slice(head.length + 1))
    if (rest) return [head, ...rest]
  }
  const map = parents.find(({ type }) => type.kind === 'map')
  if (map) throw invalidQuery(`"${name}" reaches into the map "${map.name}". Ask for the whole column.`)
  return undefined
}

/** Where a field of this name is, or else belongs: in the innermost struct that the name reaches. */
export function placeOf(fields: Field[], name: string): string[] {
  const path = pathOf(fields, name)
  if (path) return path
  for (const { name: head, type } of fields) {
    if ((type.kind === 'struct' || 'item' in type) && name.startsWith(`${head}.`))
      return [head, ...placeOf(listInnerFields(type), name.slice(head.length + 1))]
  }
  return [name]
}

export function dottedNames(fields: Field[]): string[] {
  return fields.flatMap(({ name, type }) => {
    return [name, ...dottedNames(listInnerFields(type)).map((rest) => `${name}.${rest}`)]
  })
}

/** The field, with this type at `path` below it. A struct gains a field that it lacks. */
export function retyped(field: Field, path: string[], type: DataType): Field {
  if (path.length > 0 && 'item' in field.type) {
    throw invalidQuery(`\`types\` cannot reach into the list "${field.name}". Give the type of the whole list.`)
  }
  if (path.length === 0 || field.type.kind !== 'struct') {
    // An annotation such as UUID, or a dictionary, belongs to the old type.
    return makeField(field.name, type)
  }
  const fields = field.type.fields.map((child) =>
    child.name === path[0] ? retyped(child, path.slice(1), type) : child,
  )
  if (!fields.some(({ name }) => name === path[0])) fields.push(makeField(path[0], type))
  return { ...field, type: { kind: 'struct', fields } }
}
