import { columnOf } from '../../arrow/build.ts'
import { formatBase64, formatUuid } from '../../arrow/bytes-text.ts'
import { isUuid } from '../../arrow/storage.ts'
import type { DataType, Field, Scalar } from '../../arrow/types.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import { valueOutcomes } from '../../filter/outcomes.ts'
import { ANY_OUTCOME, type Outcomes } from '../../filter/types.ts'
import type { AvroField } from '../avro/schema.ts'
import { damaged } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'
import { widenBounds } from '../tables/writers.ts'
import { hasOrder, readBounds } from './statistics.ts'
import { parseTransform, partitionText, resultType, type Transform, transformOutcomes } from './transforms.ts'
import { fromAvro } from './values.ts'

/** Version 1 may give no ids, and then they count from here. */
const FIRST_FIELD_ID = 1000

export interface PartitionField {
  id: number
  name: string
  transform: Transform
  /** Undefined where no schema has the column any more. */
  source: Field | undefined
  /** Undefined where the values tell nothing. */
  type: DataType | undefined
}

export interface PartitionSpec {
  id: number
  fields: PartitionField[]
}

/** One object for all files that share a spec and its values. */
export interface Partition {
  readonly spec: PartitionSpec
  readonly values: (Scalar | null)[]
  readonly texts: ReadonlyMap<string, string | null>
}

export function parseSpec(id: number, fields: Members[], findField: (id: number) => Field | undefined): PartitionSpec {
  return {
    id,
    fields: fields.map((json, at) => {
      const sourceIds = json.optional('source-ids', 'list') ?? [json.integer('source-id')]
      const transform = parseTransform(sourceIds.length === 1 ? json.text('transform') : '')
      const source = findField(Number(sourceIds[0]))
      const fieldId = json.optional('field-id', 'integer') ?? FIRST_FIELD_ID + at
      return { id: fieldId, name: json.text('name'), transform, source, type: resultType(transform, source?.type) }
    }),
  }
}

export function isUnpartitioned({ fields }: PartitionSpec): boolean {
  return fields.every(({ transform }) => transform.kind === 'void')
}

/** Gives the function that reads an entry's `partition`. `stored` are its Avro fields, whose names may be escaped. */
export function partitionReader(
  spec: PartitionSpec,
  stored: AvroField[],
  known: Map<string, Partition>,
  url: string,
): (tuple: Members) => Partition {
  const names = spec.fields.map(({ id, name, type }, at) => {
    const field =
      stored.find((candidate) => candidate.id === id) ?? (stored.length === spec.fields.length && stored[at])
    if (!field && type) throw damaged(url, `its partitions lack the field "${name}"`)
    return field ? field.name : ''
  })
  return (tuple) => {
    const values = spec.fields.map(({ name, type }, at): Scalar | null => {
      const value = tuple.value(names[at])
      if (value === undefined) return null
      // Even a value that tells nothing keeps one partition's deletes from another's rows.
      if (!type) return value instanceof Uint8Array ? value.slice() : new TextEncoder().encode(String(value))
      const scalar = fromAvro(type, value)
      if (scalar === undefined) throw damaged(url, `a value of the partition field "${name}" is not of its type`)
      return scalar
    })
    const key = `${spec.id} ${values.map(String).join(';')}`
    const partition = known.get(key) ?? { spec, values, texts: formatValues(spec, values) }
    known.set(key, partition)
    return partition
  }
}

/** What a test of the column `fieldId` can give on the partition's rows. */
export function partitionOutcomes({ spec, values }: Partition, leaf: LeafPredicate, fieldId: number): Outcomes {
  return byEveryField(spec, fieldId, ({ transform }, at) => {
    const value = values[at]
    if (transform.kind === 'identity') return valueOutcomes(leaf, columnOf(leaf.type, [value]))
    return transformOutcomes(
      transform,
      leaf,
      value === null ? { allNulls: true } : { min: value, max: value, hasNulls: false },
    )
  })
}

/** The same for all of a manifest, from the summaries that the manifest list has of its partition fields. */
export function summaryOutcomes(
  spec: PartitionSpec,
  summaries: Members[],
  leaf: LeafPredicate,
  fieldId: number,
): Outcomes {
  if (summaries.length !== spec.fields.length) return ANY_OUTCOME
  return byEveryField(spec, fieldId, ({ transform, source, type }, at) => {
    const summary = summaries[at]
    const isOrdered = type && source && (transform.kind === 'bucket' || hasOrder(source))
    const bounds = isOrdered && readBounds(type, summary.value('lower_bound'), summary.value('upper_bound'))
    return transformOutcomes(transform, leaf, {
      ...(bounds && widenBounds(bounds, type)),
      hasNulls: summary.value('contains_null') !== false,
    })
  })
}

function byEveryField(
  { fields }: PartitionSpec,
  fieldId: number,
  outcomesBy: (field: PartitionField, at: number) => Outcomes,
): Outcomes {
  const narrowed = (outcomes: Outcomes, field: PartitionField, at: number): Outcomes =>
    field.source?.fieldId === fieldId ? outcomes & outcomesBy(field, at) : outcomes
  return fields.reduce(narrowed, ANY_OUTCOME) || ANY_OUTCOME
}

function formatValues({ fields }: PartitionSpec, values: (Scalar | null)[]): Map<string, string | null> {
  const texts = new Map<string, string | null>()
  for (const [at, { name, transform, source, type }] of fields.entries()) {
    const value = values[at]
    if (!type) continue
    if (value instanceof Uint8Array && type.kind !== 'string') {
      texts.set(name, source && isUuid(source) ? formatUuid(value) : formatBase64(value))
    } else {
      texts.set(name, value === null ? null : partitionText(transform, type, value))
    }
  }
  return texts
}
