// Finds the table's columns in one of its files (the specification's "Column Projection").

import { columnOf } from '../../arrow/build.ts'
import { childFields } from '../../arrow/storage.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { ColumnOrigin } from '../table-source.ts'
import { type ColumnRules, locateColumn, matchById } from '../tables/locate.ts'
import type { TableMetadata } from './metadata.ts'
import type { Partition } from './partitions.ts'
import type { IcebergSchema } from './schema.ts'
import { defaultColumn } from './values.ts'

/** A field that the file lacks takes its partition's value, a column of the name mapping, its default, or null. */
export function locateField(
  table: TableMetadata,
  schema: IcebergSchema,
  path: string[],
  file: TableSchema,
  partition: Partition | undefined,
): ColumnOrigin {
  const { nameMapping, url } = table
  if (!nameMapping && file.fields.every(({ fieldId }) => fieldId === undefined)) {
    const cause = 'the file has no field ids, and the table no name mapping, so its columns cannot be told.'
    throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Set the table's schema.name-mapping.default.`)
  }
  const identityAt = ({ fieldId }: Field): number =>
    partition?.spec.fields.findIndex(
      ({ transform, source }) => transform.kind === 'identity' && source?.fieldId === fieldId,
    ) ?? -1
  const rules: ColumnRules = {
    match(field, siblings) {
      // A variant's two parts are the only fields without ids.
      if (field.fieldId === undefined) return siblings.find(({ name }) => name === field.name)
      const names = identityAt(field) < 0 ? nameMapping?.get(field.fieldId) : undefined
      return (
        matchById(field, siblings) ??
        siblings.find(({ name, fieldId }) => fieldId === undefined && names?.includes(name))
      )
    },
    missing(field) {
      const value = partition?.values[identityAt(field)]
      if (value === undefined) return defaultColumn(field, schema.defaults, url)
      return value === null ? undefined : columnOf(field.type, [value])
    },
  }
  return locateColumn(schema.fields, path, file, rules)
}

/** Of the field that `path` leads to through structs. */
export function fieldIdAt(fields: Field[], [name, ...rest]: string[]): number | undefined {
  const field = fields.find((candidate) => candidate.name === name)
  return field && rest.length > 0 ? fieldIdAt(childFields(field.type), rest) : field?.fieldId
}
