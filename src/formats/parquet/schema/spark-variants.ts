// Spark 4.0 writes a VARIANT as a group without an annotation. Only its own schema, in the footer, says what that is.

import { childFields } from '../../../arrow/storage.ts'
import type { Field } from '../../../arrow/types.ts'
import { isRecord, parseRecord, recordsIn } from '../../../base/is-record.ts'

export const SPARK_SCHEMA_KEY = 'org.apache.spark.sql.parquet.row.metadata'

/** Gives Arrow's extension for a VARIANT to each field, at any depth, that Spark's schema calls one. */
export function markSparkVariants(fields: Field[], keyValues: Map<string, string>): void {
  const text = keyValues.get(SPARK_SCHEMA_KEY)
  if (text?.includes('"variant"')) markFields(fields, parseRecord(text)?.fields)
}

function markFields(fields: Field[], stated: unknown): void {
  const types = new Map(recordsIn(stated).map(({ name, type }) => [name, type]))
  for (const field of fields) markField(field, types.get(field.name))
}

function markField(field: Field, stated: unknown): void {
  const { kind } = field.type
  const children = childFields(field.type)
  if (stated === 'variant' && kind === 'struct') {
    const extension = { 'ARROW:extension:name': 'arrow.parquet.variant', 'ARROW:extension:metadata': '' }
    field.metadata = new Map([...Object.entries(extension), ...(field.metadata ?? [])])
  }
  if (!isRecord(stated)) return
  if (kind === 'struct') markFields(children, stated.fields)
  else if (kind === 'list') markField(children[0], stated.elementType)
  else if (kind === 'map') markField(childFields(children[0].type)[1], stated.valueType)
}
