import { columnOf } from '../arrow/build.ts'
import { castColumn } from '../arrow/cast.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { ParquetFetchError, redactUrl } from '../base/errors.ts'
import type { FilterField } from '../filter/types.ts'
import { percentDecode } from '../stores/location.ts'
import type { DataFile } from './table-source.ts'

type Partition = Map<string, string | null>

export const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__'
/** Older DuckDB's name for it. In a column of text it is a value like any other. */
const NULL_WORD = 'NULL'
const TEXT: DataType = { kind: 'string' }

/** The `key=value` folders of a file's path, below `folder` if there is one. A Blob's path is its name. */
export function partitionsIn(url: string, folder: string | undefined): Partition {
  // These schemes escape a folder's name once more, on top of its writer's escapes.
  const escapedAgain = /^(https?|file):/i.test(url)
  const partition: Partition = new Map()
  const depth = folder === undefined ? 3 : folder.split('/').length - 1
  for (const segment of redactUrl(url).split('/').slice(depth, -1)) {
    const name = escapedAgain ? percentDecode(segment) : segment
    const equals = name.indexOf('=')
    if (equals <= 0) continue
    const value = name.slice(equals + 1)
    partition.set(percentDecode(name.slice(0, equals)), value === NULL_FOLDER ? null : percentDecode(value))
  }
  return partition
}

export function sharedPartitions(partitions: Partition[]): Set<string> {
  return new Set([...(partitions[0]?.keys() ?? [])].filter((key) => partitions.every((other) => other.has(key))))
}

function isInt64(text: string): boolean {
  return /^(0|-?[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)
}

export function partitionFields(partitions: Partition[]): FilterField[] {
  const columns = new Map<string, Set<string>>()
  for (const partition of partitions) {
    for (const [key, value] of partition) {
      const values = columns.get(key) ?? new Set()
      columns.set(key, value === null ? values : values.add(value))
    }
  }
  return [...columns].map(([name, values]) => {
    const folderValues = [...values]
    const integral = values.size > 0 && folderValues.every(isInt64)
    return { name, type: integral ? { kind: 'int', bits: 64, signed: true } : TEXT, nullable: true, folderValues }
  })
}

/** A folder's value as a column of one row; undefined if it is null. */
export function partitionValue({ partition, ref }: DataFile, name: string, type: DataType): Column | undefined {
  const value = partition.get(name) ?? null
  if (value === null || (value === NULL_WORD && type.kind !== 'string' && type.kind !== 'binary')) return undefined
  return castColumn(columnOf(TEXT, [value]), TEXT, type, (_, text) => {
    const message = `the folder value ${text} of column "${name}" does not fit ${typeName(type)}. Give a wider type in \`types\`.`
    throw new ParquetFetchError('SCHEMA_MISMATCH', message, { url: ref.url })
  })
}
