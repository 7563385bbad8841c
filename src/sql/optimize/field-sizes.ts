import { sameType } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { listInnerFields } from '../../engine/plan/field-path.ts'
import type { Table } from '../../engine/plan/table.ts'

/**
 * Notes the stored bytes of each field within a list, from the first row group. A lakehouse table is left alone, since
 * finding its first file would plan all of it.
 */
export async function measureFields(table: Table, sizes: Map<Field, number>): Promise<void> {
  const holdsStructs = (type: DataType): boolean =>
    type.kind === 'list'
      ? type.item.type.kind === 'struct'
      : type.kind === 'struct' && type.fields.some((field) => holdsStructs(field.type))
  const columns = table.schema.fields.filter(({ type }) => holdsStructs(type))
  if (columns.length === 0 || table.request.source.schema) return
  const file = (await table.files()).find(({ skipped }) => !skipped)
  const reader = file && (await table.attempt.open(file))
  const group = reader?.rowGroups()?.[0]
  if (!group) return
  const measure = (field: Field, path: string[]): number => {
    const inner = listInnerFields(field.type).map((child) => measure(child, [...path, child.name]))
    const size = inner.length > 0 ? Math.min(...inner) : (group.leafBytes({ path }) ?? Infinity)
    sizes.set(field, size)
    return size
  }
  for (const field of columns) {
    const own = reader.schema.fields.find(({ name }) => name === field.name)
    if (own && sameType(own.type, field.type)) measure(field, [field.name])
  }
}
