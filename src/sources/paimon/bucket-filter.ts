// With a fixed number of buckets, a filter that names the values of the bucket key leaves only their buckets.

import type { Scalar } from '../../arrow/types.ts'
import type { Predicate } from '../../expr/predicate.ts'
import type { SourceFilter } from '../table-source.ts'
import { murmur3 } from '../tables/murmur3.ts'
import { encodeRow, isEncodable } from './binary-row.ts'
import type { PaimonSchema } from './schema.ts'

const SEED = 42
const MAX_KEYS = 1000

/** Whether a bucket may hold a match, given how many buckets its partition had when the file was written. */
export type BucketFilter = (bucket: number, buckets: number) => boolean

export function makeBucketFilter(schema: PaimonSchema, filter: SourceFilter | undefined): BucketFilter | undefined {
  const isHashed = (schema.options.get('bucket-function.type') ?? 'default').toLowerCase() === 'default'
  if (!filter || !isHashed || !(Number(schema.options.get('bucket')) > 1)) return undefined
  const named = schema.columnsIn('bucket-key')
  const fields = named.length > 0 ? named : schema.keyFields
  const types = fields.map(({ type }) => type)
  if (fields.length === 0 || !types.every(isEncodable)) return undefined

  let keys: Scalar[][] = [[]]
  for (const { name } of fields) {
    const values = soughtValues(filter.predicate, name, filter)
    if (!values || keys.length * values.length > MAX_KEYS) return undefined
    keys = keys.flatMap((key) => values.map((value) => [...key, value]))
  }
  const hashes = keys.map((key) => murmur3(encodeRow(types, key), SEED))
  return (bucket, buckets) => buckets <= 0 || hashes.some((hash) => Math.abs(hash % buckets) === bucket)
}

/** The values that a column must have for the predicate to hold, if it lists them. */
function soughtValues(predicate: Predicate, name: string, filter: SourceFilter): Scalar[] | undefined {
  if (predicate.kind === 'in') return filter.pathOf(predicate)?.[0] === name ? predicate.values : undefined
  if (predicate.kind !== 'and' && predicate.kind !== 'or') return undefined
  const parts = predicate.parts.map((part) => soughtValues(part, name, filter))
  if (predicate.kind === 'and') return parts.find(Boolean)
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined
}
