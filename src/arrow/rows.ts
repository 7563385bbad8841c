import type { Batch, TableSchema } from './types.ts'
import { objectReader, type ValuePreset } from './values.ts'

export function toRows(schema: TableSchema, batch: Batch, preset: ValuePreset): Record<string, unknown>[] {
  const read = objectReader(schema.fields, batch.columns, preset)
  const rows: Record<string, unknown>[] = []
  for (let row = 0; row < batch.length; row++) rows.push(read(row))
  return rows
}
