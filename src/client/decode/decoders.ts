// `decode: true`: the values of columns that store another format's bytes or text.

import { variantReader } from '../../arrow/shredded-variant.ts'
import { isVariant } from '../../arrow/storage.ts'
import type { Column, Field, TableSchema } from '../../arrow/types.ts'
import { longValue, type ValueDecoder, type ValuePreset, type ValueReader, valueReader } from '../../arrow/values.ts'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { parseExactJson } from '../../base/json.ts'
import { encodingOf, geoMetadataOf } from '../../geo/columns.ts'
import { geometryReader } from '../../geo/readers.ts'
import type { RowOptions } from '../types.ts'

export function decoderOf(schema: TableSchema, preset: ValuePreset, options: RowOptions = {}): ValueDecoder {
  const geo = geoMetadataOf(schema.metadata)
  const topLevel = new Set(schema.fields)
  const named = Array.isArray(options.decode)
    ? new Set(options.decode.map((name) => findField(schema, name)))
    : undefined
  return (field, column) => {
    const read = !named || named.has(field) ? findReader(field, column) : undefined
    return read && options.keepInvalid ? orStored(read, valueReader(field, column, preset)) : read
  }

  function findReader(field: Field, column: Column): ValueReader | undefined {
    const encoding = encodingOf(field, topLevel.has(field) ? geo : undefined)
    if (encoding) {
      const reader = geometryReader(field, encoding, column)
      return (row) => reader.geometry(row)
    }
    if (isVariant(field)) return variantReader(field, column, preset)
    const isJson = field.type.kind === 'string' && field.metadata?.get('ARROW:extension:name') === 'arrow.json'
    return isJson ? jsonReader(field, column, preset) : undefined
  }
}

function findField({ fields }: TableSchema, name: string): Field {
  const field = fields.find((one) => one.name === name)
  if (!field) throw invalidQuery(`\`decode\` names "${name}", which is not a column of the result.`)
  return field
}

function orStored(decoded: ValueReader, stored: ValueReader): ValueReader {
  return (row) => {
    try {
      return decoded(row)
    } catch {
      return stored(row)
    }
  }
}

function jsonReader(field: Field, column: Column, preset: ValuePreset): ValueReader {
  const readText = valueReader(field, column, preset)
  const convert = (integer: bigint): unknown => longValue(field, integer, preset)
  return (row) => {
    try {
      return parseExactJson(readText(row) as string, convert)
    } catch (cause) {
      if (cause instanceof ParquetFetchError) throw cause
      const message = `Column '${field.name}' has a value that is not JSON. Read it as text, without \`decode\`.`
      throw new ParquetFetchError('INVALID_FILE', message, { cause })
    }
  }
}
