// What is kept of a manifest's entry. Its statistics are used at once and dropped, since they are most of it.

import { columnOf } from '../../arrow/build.ts'
import type { Field } from '../../arrow/types.ts'
import type { Statistics } from '../../filter/types.ts'
import type { SourceContext, SourceFilter } from '../table-source.ts'
import type { Members } from '../tables/members.ts'
import { type Evidence, judgeFile, type Verdict } from '../tables/pruning.ts'
import { BinaryRow } from './binary-row.ts'
import type { BucketFilter } from './bucket-filter.ts'
import { altersValues } from './columns.ts'
import { encodeKeys } from './key-stream.ts'
import type { PaimonPartition, Partitions } from './partitions.ts'
import type { PaimonField, PaimonSchema } from './schema.ts'
import type { SchemaFiles } from './schema-files.ts'
import { readStatistics } from './statistics.ts'

/** What one call for a snapshot's files works with. */
export interface Planning {
  readonly root: string
  /** The one that the table is read with. */
  readonly schema: PaimonSchema
  readonly schemas: SchemaFiles
  readonly partitions: Partitions
  readonly filter: SourceFilter | undefined
  readonly bucketFilter: BucketFilter | undefined
  readonly context: SourceContext
}

export interface Entry extends Verdict {
  name: string
  externalPath: string | undefined
  size: number
  rowCount: number
  partition: PaimonPartition
  bucket: number
  level: number
  /** The schema that it was written with. */
  written: PaimonSchema
  /** pypaimon wrote its manifest. */
  isByPython: boolean
  /** Only in a table with a primary key. */
  keys?: EntryKeys
}

export interface EntryKeys {
  /** As `encodeKeys` gives them. */
  min: Uint8Array
  max: Uint8Array
  minSequence: bigint
  maxSequence: bigint
  /** Its rows that delete a key. Undefined in old manifests. */
  retractions: number | undefined
  /** No row with one of its keys can match, so it cannot replace a row that does. */
  areRuledOut: boolean
}

export function readEntry(
  record: Members,
  origin: Pick<Entry, 'partition' | 'written' | 'isByPython'> & { isTested: boolean },
  planning: Planning,
): Entry {
  const { partition, written, isByPython, isTested } = origin
  const { schema, filter, bucketFilter } = planning
  const file = record.object('_FILE')
  const bucket = record.integer('_BUCKET')
  const rowCount = file.count('_ROW_COUNT')
  const listNames = (fields: Field[]): string[] => fields.map(({ name }) => name)

  function statistics([name, ...rest]: string[], keysOnly: boolean): Statistics | undefined {
    const field = schema.fields.find((column) => column.name === name) as Field
    const old = written.counterpart(field, schema)
    if (!old) return keysOnly ? undefined : { allNulls: true }
    if (rest.length > 0 || !old.sql || altersValues(old, schema.describe(field) as PaimonField)) return undefined
    const column = { stored: old.field, type: field.type, numRows: rowCount }
    if (written.keyFields.includes(old.field)) {
      return readStatistics(file.optional('_KEY_STATS', 'object'), { ...column, names: listNames(written.keyFields) })
    }
    if (keysOnly) return undefined
    const names = file.optional('_VALUE_STATS_COLS', 'texts') ?? listNames(written.fields)
    return readStatistics(file.optional('_VALUE_STATS', 'object'), { ...column, names })
  }
  function verdictBy(keysOnly: boolean): Verdict {
    const evidence: Evidence = {
      partition: (leaf, path) => partition.values.outcomes(leaf, path),
      statistics: (_, path) => statistics(path, keysOnly),
      isTested,
    }
    const verdict = judgeFile(filter, evidence)
    const isElsewhere = !verdict.skipped && bucketFilter?.(bucket, record.integer('_TOTAL_BUCKETS')) === false
    return isElsewhere ? { skipped: 'statistics' } : verdict
  }

  const { skipped, fullyMatched } = verdictBy(false)
  return {
    name: file.text('_FILE_NAME'),
    externalPath: file.optional('_EXTERNAL_PATH', 'text'),
    size: file.count('_FILE_SIZE'),
    rowCount,
    partition,
    bucket,
    level: file.integer('_LEVEL'),
    written,
    isByPython,
    skipped,
    fullyMatched,
    keys: schema.hasPrimaryKey
      ? readKeyRange(file, written, schema, !!skipped && !!verdictBy(true).skipped)
      : undefined,
  }
}

function readKeyRange(
  file: Members,
  written: PaimonSchema,
  { keyFields }: PaimonSchema,
  areRuledOut: boolean,
): EntryKeys {
  const types = written.keyFields.map(({ type }) => type)
  const [min, max] = ['_MIN_KEY', '_MAX_KEY'].map((name) => new BinaryRow(file.bytes(name), file.url).values(types))
  const columns = keyFields.map(({ type }, at) => columnOf(type, [min[at], max[at]]))
  const { values, offsets } = encodeKeys(keyFields, columns)
  return {
    min: (values as Uint8Array).subarray(0, offsets?.[1]),
    max: (values as Uint8Array).subarray(offsets?.[1]),
    minSequence: file.long('_MIN_SEQUENCE_NUMBER'),
    maxSequence: file.long('_MAX_SEQUENCE_NUMBER'),
    retractions: file.optional('_DELETE_ROW_COUNT', 'count'),
    areRuledOut,
  }
}
