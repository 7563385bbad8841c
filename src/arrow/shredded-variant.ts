// A VARIANT column keeps a value in `value`, in the binary encoding, or in `typed_value`, as ordinary Parquet. An
// object may have some fields in each, and the fields and items of `typed_value` are split in the same way.

import { isRecord } from '../base/is-record.ts'
import { isValid } from './bitmap.ts'
import { scalarAt } from './scalar.ts'
import { childFields, childOf, offsetsOf } from './storage.ts'
import type { Column, Field } from './types.ts'
import { type ValuePreset, type ValueReader, valueReader } from './values.ts'
import { VariantDecoder } from './variant.ts'

/** Undefined: the value is missing, which for an object's field differs from null. */
type PartReader = (row: number, metadata: Uint8Array) => unknown

interface Part {
  field: Field
  column: Column
}

export function variantReader(field: Field, column: Column, preset: ValuePreset): ValueReader {
  const decoder = new VariantDecoder(field.name, preset)

  function splitReader(group: Part): PartReader {
    const readBytes = bytesReader(partOf(group, 'value'))
    const typed = partOf(group, 'typed_value')
    const readTyped = typed && typedReader(typed)
    return (row, metadata) => {
      if (!isValid(group.column, row)) return undefined
      const bytes = readBytes(row)
      const encoded = bytes ? decoder.decode(metadata, bytes) : undefined
      if (!readTyped || !isValid(typed.column, row)) return encoded
      const shredded = readTyped(row, metadata)
      if (!bytes) return shredded
      if (isRecord(encoded) && typed.field.type.kind === 'struct') return { ...encoded, ...(shredded as object) }
      throw decoder.invalid('it is stored twice')
    }
  }

  function typedReader({ field, column }: Part): PartReader {
    const { type } = field
    const parts = childFields(type).map((child, i) => splitReader({ field: child, column: childOf(column, i) }))
    if (type.kind === 'struct') {
      return (row, metadata) => {
        const entries = type.fields.map(({ name }, i) => [name, parts[i](row, metadata)])
        return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
      }
    }
    if (type.kind !== 'list') return valueReader(field, column, preset)
    const offsets = offsetsOf(column)
    return (row, metadata) =>
      Array.from({ length: offsets[row + 1] - offsets[row] }, (_, i) => parts[0](offsets[row] + i, metadata) ?? null)
  }

  const readMetadata = bytesReader(partOf({ field, column }, 'metadata'))
  const read = splitReader({ field, column })
  return (row) => read(row, readMetadata(row) ?? new Uint8Array()) ?? null
}

function partOf({ field, column }: Part, name: string): Part | undefined {
  const fields = field.type.kind === 'struct' ? field.type.fields : []
  const at = fields.findIndex((child) => child.name === name)
  return at < 0 ? undefined : { field: fields[at], column: childOf(column, at) }
}

function bytesReader(part: Part | undefined): (row: number) => Uint8Array | null {
  if (part?.field.type.kind !== 'binary') return () => null
  return (row) => scalarAt(part.field.type, part.column, row) as Uint8Array | null
}
