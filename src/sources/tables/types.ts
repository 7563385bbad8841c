// Tables' nested types. Their fields may all be null, since an old file may lack any of them.

import { childFields } from '../../arrow/storage.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { damaged, overLimit } from './errors.ts'
import { MAX_TYPE_DEPTH } from './limits.ts'

export type Typed = Pick<Field, 'type' | 'metadata'>

const EXTENSION = 'ARROW:extension:name'
const EXTENSION_DETAILS = 'ARROW:extension:metadata'
const VARIANT = 'arrow.parquet.variant'
const OPAQUE = 'arrow.opaque'

export function extensionType(type: DataType, name: string, details = ''): Typed {
  return { type, metadata: new Map(Object.entries({ [EXTENSION]: name, [EXTENSION_DETAILS]: details })) }
}

/** Stands for a type that we cannot read, so that the table's other columns still can be. */
export function unknownType(name: string): Typed {
  return extensionType({ kind: 'binary' }, OPAQUE, JSON.stringify({ type_name: name.slice(0, 80), vendor_name: '' }))
}

/** Refuses a column that is, or holds, an `unknownType`. */
export function checkKnown(field: Field, column = field.name): void {
  for (const child of childFields(field.type)) checkKnown(child, column)
  if (field.metadata?.get(EXTENSION) !== OPAQUE) return
  const name: string = JSON.parse(field.metadata.get(EXTENSION_DETAILS) as string).type_name
  const cause = `column "${column}" has the type "${name}", which is not supported.`
  throw new ParquetFetchError('UNSUPPORTED', `${cause} Leave it out of \`columns\` and \`where\`.`)
}

export function isShredded({ metadata }: Field, stored: DataType): boolean {
  return metadata?.get(EXTENSION) === VARIANT && childFields(stored).some(({ name }) => name === 'typed_value')
}

/** A variant's two parts, as Parquet holds one that is not shredded. */
export function variantType(): Typed {
  const fields = ['metadata', 'value'].map((name): Field => ({ name, type: { kind: 'binary' }, nullable: true }))
  return extensionType({ kind: 'struct', fields }, VARIANT)
}

export function listType(item: Typed): DataType {
  return { kind: 'list', item: { ...item, name: 'element', nullable: true } }
}

export function mapType(key: Typed, value: Typed): DataType {
  const fields = [
    { ...key, name: 'key', nullable: false },
    { ...value, name: 'value', nullable: true },
  ]
  return { kind: 'map', entries: { name: 'key_value', type: { kind: 'struct', fields }, nullable: false } }
}

export function decimalType(precision: number, scale: number, url: string): DataType {
  if (precision >= 1 && precision <= 38 && scale <= precision) return { kind: 'decimal', bits: 128, precision, scale }
  throw damaged(url, `its schema has a decimal of precision ${precision} and scale ${scale}`)
}

/** For the fields of a table or of a struct. */
export function checkedFields(fields: Field[], url: string): Field[] {
  if (new Set(fields.map(({ name }) => name)).size === fields.length) return fields
  throw damaged(url, 'its schema has two fields of one name')
}

export function checkDepth(depth: number, url: string): void {
  if (depth > MAX_TYPE_DEPTH) throw overLimit(url, 'levels of nested types', MAX_TYPE_DEPTH)
}
