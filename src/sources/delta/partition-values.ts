import { textParser } from '../../arrow/parse.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Field, Scalar } from '../../arrow/types.ts'
import { damaged } from '../tables/errors.ts'
import { Partition } from '../tables/partition.ts'
import type { AddAction } from './actions.ts'
import type { DeltaSchema } from './schema.ts'

/** delta-rs writes out the escapes that the protocol shows. Spark writes the bytes as text. */
const ESCAPED_BYTES = /^(\\u00[0-9a-f]{2})+$/i

export function parsePartition({ partitionValues }: AddAction, schema: DeltaSchema, url: string): Partition {
  const pairs: [string, string][] = JSON.parse(partitionValues)
  const byName = new Map(pairs.map(([name, text]) => [name.toLowerCase(), text]))
  const fields = schema.partitionFields
  // Empty text is null in every type.
  const texts = fields.map((field) => byName.get(schema.physicalName(field).toLowerCase()) || null)
  const values = texts.map((text, at) => (text === null ? null : parseValue(fields[at], text, url)))
  return new Partition(fields, values, texts)
}

/** A timestamp with no offset is taken as UTC, since the writer's zone is not recorded. */
function parseValue({ name, type }: Field, text: string, url: string): Scalar | string {
  if (type.kind === 'string') return text
  if (type.kind === 'binary' && ESCAPED_BYTES.test(text)) {
    return Uint8Array.from(text.split('\\').slice(1), (code) => Number.parseInt(code.slice(1), 16))
  }
  const value = type.kind === 'binary' ? text : textParser(type)?.(text)
  if (value !== undefined) return value
  throw damaged(url, `the log gives it "${text.slice(0, 80)}" for the partition "${name}", which is ${typeName(type)}`)
}
