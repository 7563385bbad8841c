// The columns of one data file that decide which of its rows are current.

import { nullColumn } from '../../arrow/build.ts'
import { encodeSortKeys } from '../../arrow/sort-key.ts'
import { sameType, typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Field, TableSchema, Values } from '../../arrow/types.ts'
import type { FileRef } from '../../io/types.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import type { KeyFilter } from './key-filter.ts'
import type { PaimonSchema } from './schema.ts'

const SEQUENCE_NUMBER = '_SEQUENCE_NUMBER'
const VALUE_KIND = '_VALUE_KIND'
/** Paimon allows no column of the table's own to start like this. */
const KEY_PREFIX = '_KEY_'
const POSITION = `${KEY_PREFIX}\0position`

export interface KeyBatch {
  length: number
  /** As sort keys. */
  keys: Column
  /** The columns of `sequence.field` as sort keys, if the table has that option. */
  sequenceFields: Column | undefined
  sequenceNumbers: BigInt64Array
  kinds: Values
  /** The number of each row in its file. */
  positions: BigInt64Array
}

/** With a `filter`, rows whose keys fail it may be left out. */
export async function* readKeys(
  ref: FileRef,
  written: PaimonSchema,
  schema: PaimonSchema,
  filter: KeyFilter | undefined,
  context: SourceContext,
): AsyncGenerator<KeyBatch> {
  const sequenceFields = schema.columnsIn('sequence.field')
  const isDescending = schema.options.get('sequence.field.sort-order')?.toLowerCase() === 'descending'
  let keyNames: string[] = []
  let sequenceNames: (string | undefined)[] = []

  function choose({ fields }: TableSchema): ReturnType<Parameters<SourceContext['readParquet']>[1]> {
    const types: Record<string, string> = {}
    function stored(names: (string | undefined)[], type: DataType): string | undefined {
      const field = names.map((name) => fields.find((other) => other.name === name)).find(Boolean)
      if (field && !sameType(field.type, type)) types[field.name] = typeName(type)
      return field?.name
    }
    function required(names: (string | undefined)[], type: DataType): string {
      const name = stored(names, type)
      if (name === undefined) throw damaged(ref.url, `it lacks the column ${names.at(-1)}, which merging needs`)
      return name
    }
    const oldName = (field: Field): string | undefined => written.counterpart(field, schema)?.field.name
    keyNames = schema.keyFields.map((field) => required([KEY_PREFIX + oldName(field), oldName(field)], field.type))
    sequenceNames = sequenceFields.map((field) => stored([oldName(field)], field.type))
    const columns = new Set([
      required([SEQUENCE_NUMBER], { kind: 'int', bits: 64, signed: true }),
      required([VALUE_KIND], { kind: 'int', bits: 8, signed: true }),
      ...keyNames,
      ...sequenceNames.filter((name) => name !== undefined),
    ])
    return { columns: [...columns], types, where: filter?.(keyNames), rowColumn: POSITION }
  }

  for await (const { fields, batch } of context.readParquet(ref, choose)) {
    const column = (name: string | undefined): Column => batch.columns[fields.findIndex((field) => field.name === name)]
    const sequences = sequenceNames.map((name, at) => column(name) ?? nullColumn(sequenceFields[at].type, batch.length))
    yield {
      length: batch.length,
      keys: encodeKeys(schema.keyFields, keyNames.map(column)),
      sequenceFields: sequences.length > 0 ? encodeKeys(sequenceFields, sequences, isDescending) : undefined,
      sequenceNumbers: column(SEQUENCE_NUMBER).values as BigInt64Array,
      kinds: column(VALUE_KIND).values as Values,
      positions: column(POSITION).values as BigInt64Array,
    }
  }
}

/** Null is the least value in either direction, as in Paimon. */
export function encodeKeys(fields: Field[], columns: Column[], descending = false): Column {
  return encodeSortKeys(fields.map(({ type }, at) => ({ type, column: columns[at], descending, nullsFirst: true })))
}
