import { sameType } from '../../arrow/type-names.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { checkSameCrs } from '../../geo/crs.ts'

/** Checks that a later batch can go into the file whose schema the first batch set. */
export function checkSameSchema(first: TableSchema, later: TableSchema): void {
  const same = ({ name, type }: Field, i: number): boolean =>
    name === first.fields[i].name && sameType(type, first.fields[i].type)
  if (later.fields.length !== first.fields.length || !later.fields.every(same)) {
    throw new ParquetFetchError(
      'SCHEMA_MISMATCH',
      'A batch has other columns than the first. One file holds one schema.',
    )
  }
  checkSameCrs(first, later)
}
