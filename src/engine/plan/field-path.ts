import { makeField } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'

export function fieldAt(fields: Field[], path: string[]): Field | undefined {
  const field = fields.find(({ name }) => name === path[0])
  if (!field || path.length === 1) return field
  return field.type.kind === 'struct' ? fieldAt(field.type.fields, path.slice(1)) : undefined
}

/** An exact name wins over a path; and since a field's own name may hold dots, every split is tried. */
export function pathOf(fields: Field[], name: string): string[] | undefined {
  if (fields.some((field) => field.name === name)) return [name]
  const parents = fields.filter((field) => name.startsWith(`${field.name}.`))
  for (const { name: head, type } of parents) {
    const rest = type.kind === 'struct' ? pathOf(type.fields, name.slice(head.length + 1)) : undefined
    if (rest) return [head, ...rest]
  }
  const list = parents.find(({ type }) => type.kind === 'list' || type.kind === 'fixedList' || type.kind === 'map')
  if (list) throw invalidQuery(`"${name}" reaches into the ${list.type.kind} "${list.name}". Ask for the whole column.`)
  return undefined
}

/** Where a field of this name is, or else belongs: in the innermost struct that the name reaches. */
export function placeOf(fields: Field[], name: string): string[] {
  const path = pathOf(fields, name)
  if (path) return path
  for (const { name: head, type } of fields) {
    if (type.kind === 'struct' && name.startsWith(`${head}.`))
      return [head, ...placeOf(type.fields, name.slice(head.length + 1))]
  }
  return [name]
}

export function dottedNames(fields: Field[]): string[] {
  return fields.flatMap(({ name, type }) => {
    return [name, ...(type.kind === 'struct' ? dottedNames(type.fields).map((rest) => `${name}.${rest}`) : [])]
  })
}

/** The field, with this type at `path` below it. A struct gains a field that it lacks. */
export function retyped(field: Field, path: string[], type: DataType): Field {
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
