import { concatColumns } from '../../arrow/concat.ts'
import { columnBytes } from '../../arrow/size.ts'
import { buffersOf } from '../../arrow/transfer.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { free } from '../../base/free.ts'
import { suggestName } from '../../base/known-options.ts'
import type { ThriftStruct } from '../../formats/parquet/thrift/writer.ts'
import { geoMetadataOf } from '../../geo/columns.ts'
import type { FileEncoder } from '../encode.ts'
import { GeoExtents } from '../metadata/geo.ts'
import { outputMetadata } from '../metadata/metadata.ts'
import { type EncodeOptions, listSortKeys } from '../options.ts'
import { type EncodedChunk, type Stripe, StripeEncoder } from './chunk.ts'
import { loadCompressor } from './compress.ts'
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

/** Rows must come in the order of `sortBy`. */
export async function loadParquetEncoder(schema: TableSchema, options: EncodeOptions): Promise<FileEncoder> {
  const { compression = 'snappy', rowGroupRows, pageBytes = PAGE_BYTES, bloomFilters = [] } = options
  const fields = schema.fields.map((field) => conformField(field))
  const metadata = outputMetadata(schema)
  const geo = geoMetadataOf(metadata)
  const leavesByField = fields.map((field) => listLeaves(field, geo))
  const leaves = leavesByField.flat()
  checkBloomFilters(bloomFilters, leaves)
  const encoder = new StripeEncoder(await loadCompressor(compression, options.wasm))
  // A Cloudflare Worker has room for less.
  const fit = (bytes: number): number =>
    options.rowGroupBytes ?? Math.min(bytes, (options.sortSpace?.memory.stateLimit ?? Infinity) / 2)
  const limits = {
    rows: rowGroupRows ?? ROW_GROUP_ROWS,
    bytes: fit(rowGroupRows ? ASKED_ROW_GROUP_BYTES : ROW_GROUP_BYTES),
    wideBytes: fit(rowGroupRows ? ASKED_ROW_GROUP_BYTES : WIDE_ROW_GROUP_BYTES),
    leaves: leaves.length,
  }

  return async function* (batches) {
    const extents = new GeoExtents(fields, metadata)
    const file = new FileLayout(describeSorting(options, leaves), options.piece?.offset)
    // Nothing goes out before the first rows are encoded, so that most errors come before any byte.
    const head = [Uint8Array.from(MAGIC)]
    for await (const group of cutRowGroups(fields, extents.checkingCoverings(batches), limits)) {
      const chunks: EncodedChunk[] = []
      for (const columns of cutStripes(group, fields, leavesByField)) {
        const encoded = await encoder.encode({ columns, compression, pageBytes, bloomFilters })
        free(buffersOf(columns.map(({ column }) => column)))
        for (const chunk of encoded.chunks) chunks.push(chunk)
        yield* head.splice(0)
        yield encoded.bytes
      }
      for (const [i, { extent }] of chunks.entries()) if (extent) extents.add(leaves[i].name, extent)
      yield* file.addGroup(group.rows, chunks)
    }
    yield* head
    // The extents of one piece would not be true of the whole.
    yield* file.finish({ fields, metadata: options.piece ? metadata : extents.metadata() }, leaves.length)
  }
}

/** Uses the group up. A stripe ends with the column that fills it. */
function* cutStripes({ pieces }: RowGroup, fields: Field[], leaves: Leaf[][]): Generator<Stripe['columns']> {
  let columns: Stripe['columns'] = []
  let bytes = 0
  for (const [i, field] of fields.entries()) {
    const column = concatColumns(field.type, pieces[i])
    if (pieces[i].length > 1) free(buffersOf(pieces[i]))
    columns.push({ field, leaves: leaves[i], column })
    bytes += columnBytes(column)
    if (bytes < STRIPE_BYTES && i + 1 < fields.length) continue
    yield columns
    columns = []
    bytes = 0
  }
}

function checkBloomFilters(names: string[], leaves: Leaf[]): void {
  for (const name of names) {
    const kind = leaves.find((leaf) => leaf.name === name)?.field.type.kind
    if (kind === 'bool' || kind === 'null')
      throw invalidQuery(`A ${kind} column takes no bloom filter. Leave "${name}" out of \`bloomFilters\`.`)
    if (kind) continue
    const advice = suggestName(
      name,
      leaves.map((leaf) => leaf.name),
    )
    throw invalidQuery(`\`bloomFilters\` names "${name}", which is not a column of values in the file. ${advice}`)
  }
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
