import { buffersOf } from '../../arrow/transfer.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Batch, DataType, Field, TableSchema } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { suggestName } from '../../base/known-options.ts'
import { sum } from '../../base/sum.ts'
import { awaitInOrder, type StartedJob } from '../../formats/in-order.ts'
import type { ThriftStruct } from '../../formats/parquet/thrift/writer.ts'
import { geoMetadataOf } from '../../geo/columns.ts'
import type { FileEncoder } from '../encode.ts'
import { GeoExtents } from '../metadata/geo.ts'
import { outputMetadata } from '../metadata/metadata.ts'
import { type EncodeOptions, listSortKeys } from '../options.ts'
import { type EncodedChunk, type EncodedStripe, encodeStripe, type Stripe, stripeTask } from './chunk.ts'
import { FileLayout, MAGIC } from './file.ts'
import {
  ASKED_ROW_GROUP_BYTES,
  PAGE_BYTES,
  ROW_GROUP_BYTES,
  ROW_GROUP_ROWS,
  STRIPE_BYTES,
  WIDE_ROW_GROUP_BYTES,
} from './limits.ts'
import { cutRowGroups, type RowGroup } from './row-groups.ts'
import { conformField, type Leaf, listLeaves } from './schema.ts'
import * as thrift from './structs.ts'

/** Encoding a byte takes about as long as decoding so many bytes of Parquet. */
const WORK_PER_BYTE = 2

/** `rows` are those of its row group. */
type GroupStripe = EncodedStripe & { rows: number }

/** Rows must come in the order of `sortBy`. */
export async function loadParquetEncoder(schema: TableSchema, options: EncodeOptions): Promise<FileEncoder> {
  const { compression = 'snappy', rowGroupRows, pageBytes = PAGE_BYTES, bloomFilters = [], workers } = options
  const fields = schema.fields.map((field) => conformField(field))
  const metadata = outputMetadata(schema)
  const geo = geoMetadataOf(metadata)
  const leavesByField = fields.map((field) => listLeaves(field, geo))
  const leaves = leavesByField.flat()
  checkBloomFilters(bloomFilters, leaves)
  // A Cloudflare Worker has room for less.
  const fit = (bytes: number): number =>
    options.rowGroupBytes ?? Math.min(bytes, (options.sortSpace?.memory.stateLimit ?? Infinity) / 2)
  const limits = {
    rows: rowGroupRows ?? ROW_GROUP_ROWS,
    bytes: fit(rowGroupRows ? ASKED_ROW_GROUP_BYTES : ROW_GROUP_BYTES),
    wideBytes: fit(rowGroupRows ? ASKED_ROW_GROUP_BYTES : WIDE_ROW_GROUP_BYTES),
    leaves: leaves.length,
  }

  async function* startStripes(batches: AsyncIterable<Batch>): AsyncGenerator<StartedJob<GroupStripe>> {
    for await (const group of cutRowGroups(fields, batches, limits)) {
      for (const { columns, bytes } of cutStripes(group, fields, leavesByField)) {
        const stripe = { columns, bytes, compression, pageBytes, bloomFilters }
        const transfer = buffersOf(columns.flatMap(({ pieces }) => pieces))
        const encoding = workers
          ? workers.offload(stripeTask, stripe, { work: bytes * WORK_PER_BYTE, signal: workers.signal, transfer })
          : encodeStripe(stripe, options)
        yield { bytes, result: encoding.then((encoded) => ({ ...encoded, rows: group.rows })) }
      }
    }
  }

  return async function* (batches) {
    const extents = new GeoExtents(fields, metadata)
    const file = new FileLayout(describeSorting(options, leaves), options.piece?.offset)
    // Nothing goes out before the first rows are encoded, so that most errors come before any byte.
    const head = [Uint8Array.from(MAGIC)]
    const stripes = startStripes(extents.checkingCoverings(batches))
    let chunks: EncodedChunk[] = []
    for await (const stripe of awaitInOrder(stripes, workers?.offload.threads ?? 1)) {
      yield* head.splice(0)
      yield stripe.bytes
      for (const chunk of stripe.chunks) chunks.push(chunk)
      if (chunks.length < leaves.length) continue
      for (const [i, { extent }] of chunks.entries()) if (extent) extents.add(leaves[i].name, extent)
      yield* file.addGroup(stripe.rows, chunks)
      chunks = []
    }
    yield* head
    // The extents of one piece would not be true of the whole.
    yield* file.finish({ fields, metadata: options.piece ? metadata : extents.metadata() }, leaves.length)
  }
}

/** A stripe ends with the column that fills it. */
function* cutStripes(
  { pieces }: RowGroup,
  fields: Field[],
  leaves: Leaf[][],
): Generator<Pick<Stripe, 'columns' | 'bytes'>> {
  let stripe: Pick<Stripe, 'columns' | 'bytes'> = { columns: [], bytes: 0 }
  for (const [i, field] of fields.entries()) {
    stripe.columns.push({ field, leaves: leaves[i], pieces: pieces[i] })
    stripe.bytes += sum(buffersOf(pieces[i]), ({ byteLength }) => byteLength)
    if (stripe.bytes < STRIPE_BYTES && i + 1 < fields.length) continue
    yield stripe
    stripe = { columns: [], bytes: 0 }
  }
}

function checkBloomFilters(names: string[], leaves: Leaf[]): void {
  for (const name of names) {
    const type = leaves.find((leaf) => leaf.name === name)?.field.type
    if (type && takesBloomFilter(type)) continue
    if (type)
      throw invalidQuery(`A ${typeName(type)} column takes no bloom filter. Leave "${name}" out of \`bloomFilters\`.`)
    const advice = suggestName(
      name,
      leaves.map((leaf) => leaf.name),
    )
    throw invalidQuery(`\`bloomFilters\` names "${name}", which is not a column of values in the file. ${advice}`)
  }
}

/** DuckDB reads a half float or a very long decimal as another type, and would look for the hash of that. */
function takesBloomFilter(type: DataType): boolean {
  if (type.kind === 'float') return type.bits > 16
  return type.kind === 'decimal' ? type.precision <= 38 : type.kind !== 'bool' && type.kind !== 'null'
}

/** A partition column is not in the file, and has one value there. */
function describeSorting({ sortBy }: EncodeOptions, leaves: Leaf[]): ThriftStruct[] | undefined {
  const columns = listSortKeys(sortBy).flatMap(({ column, direction }) => {
    const column_idx = leaves.findIndex(({ name }) => name === column)
    return column_idx < 0
      ? []
      : [thrift.sortingColumn({ column_idx, descending: direction === 'desc', nulls_first: false })]
  })
  return columns.length > 0 ? columns : undefined
}
