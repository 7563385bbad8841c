import { compareBytes } from '../../../arrow/scalar.ts'
import { damaged, unlessDamaged } from '../damaged.ts'
import { ARROW_SCHEMA_KEY, readArrowHints } from '../schema/arrow-hints.ts'
import { listLeaves } from '../schema/leaves.ts'
import { createProjector } from '../schema/projection.ts'
import { mapSchema } from '../schema/schema.ts'
import { nestElements } from '../schema/schema-elements.ts'
import { ThriftReader } from '../thrift/reader.ts'
import { FileMetaData } from '../thrift/structs.ts'
import type { Chunk, Footer, FooterSchema, Leaf, RowGroup } from '../types.ts'
import { type FileFacts, readChunk } from './chunk.ts'
import { parseWriter } from './writers.ts'

const SUBJECT = 'its footer'
/** A parsed chunk takes ten times its bytes in the footer. */
const MAX_PARSED_CHUNKS = 8192

/** A row group whose chunks were passed over. */
interface GroupOutline {
  numRows: number
  bytes: number
  chunkStarts: number[]
}

/**
 * Keeps `thrift`, from which it parses each column chunk on first use. The files of one table mostly state their schema
 * in the same bytes, and then that of `sibling` is shared.
 */
export function parseFooter(thrift: Uint8Array, fileSize: number, sibling?: FooterSchema): Footer {
  const stated = FileMetaData(new ThriftReader(thrift, 0, SUBJECT))
  const { row_groups: statedGroups, created_by: createdBy } = stated
  if (!stated.schema || !statedGroups) throw damaged('its footer lacks the schema or the row groups')
  const groups = statedGroups.map(({ num_rows = -1, total_compressed_size = 0, columns = [] }): GroupOutline => {
    return { numRows: num_rows, bytes: total_compressed_size, chunkStarts: columns }
  })
  const schemaThrift = [stated.schema, stated.key_value_metadata, stated.column_orders].map(
    (field) => field?.bytes ?? thrift.subarray(0, 0),
  )
  const isShared = sibling?.schemaThrift.every((bytes, at) => compareBytes(bytes, schemaThrift[at]) === 0)
  const { schema, leaves, keyValues, project } = sibling && isShared ? sibling : buildSchema(stated)

  const file: FileFacts = { dataEnd: fileSize - 8 - thrift.length, writer: parseWriter(createdBy) }
  const chunks = new Map<number, Chunk>()
  let numRows = 0
  const rowGroups = groups.map((group) => {
    const firstRow = numRows
    numRows += group.numRows
    if (group.numRows < 0 || !Number.isSafeInteger(numRows)) throw damaged('a row group has an impossible row count')
    if (group.numRows > 0 && group.chunkStarts.length !== leaves.length) {
      throw damaged(`a row group has ${group.chunkStarts.length} columns where the schema has ${leaves.length}`)
    }
    return createRowGroup(thrift, group, firstRow, leaves, file, chunks)
  })
  return {
    schema,
    schemaThrift,
    leaves,
    numRows,
    // Some writers give an empty row group no chunks at all.
    rowGroups: rowGroups.filter((_, i) => groups[i].chunkStarts.length === leaves.length),
    createdBy,
    keyValues,
    project,
  }
}

function buildSchema(stated: ReturnType<typeof FileMetaData>): Omit<FooterSchema, 'schemaThrift'> {
  const keyValues = new Map(stated.key_value_metadata?.value.map(({ key = '', value = '' }) => [key, value]))
  const columnOrders = stated.column_orders?.value ?? []
  const hints = readArrowHints(keyValues.get(ARROW_SCHEMA_KEY))
  const roots = mapSchema(nestElements(stated.schema?.value ?? []), hints?.children ?? [], keyValues)
  const metadata = new Map([...(hints?.metadata ?? []), ...keyValues])
  metadata.delete(ARROW_SCHEMA_KEY)

  const leaves: Leaf[] = []
  for (const root of roots) for (const leaf of listLeaves([root], leaves.length, columnOrders)) leaves.push(leaf)
  const schema = { fields: roots.map((root) => root.field), metadata }
  return { schema, leaves, keyValues, project: createProjector(roots, leaves, columnOrders) }
}

function createRowGroup(
  thrift: Uint8Array,
  group: GroupOutline,
  firstRow: number,
  leaves: Leaf[],
  file: FileFacts,
  /** Of all row groups, by where they start in the footer. */
  chunks: Map<number, Chunk>,
): RowGroup {
  const parse = (leaf: Leaf): Chunk =>
    readChunk(new ThriftReader(thrift, group.chunkStarts[leaf.index], SUBJECT), leaf, group.numRows, file)
  let bytes = group.bytes > 0 && group.bytes <= file.dataEnd ? group.bytes : undefined
  return {
    rows: { start: firstRow, end: firstRow + group.numRows },
    firstRow,
    numRows: group.numRows,
    get bytes() {
      // A chunk that cannot be read fails only the queries that need it.
      bytes ??= leaves.reduce((sum, leaf) => sum + (unlessDamaged(() => parse(leaf))?.range.length ?? 0), 0)
      return bytes
    },
    chunk(leaf) {
      const start = group.chunkStarts[leaf.index]
      const chunk = chunks.get(start) ?? parse(leaf)
      if (chunks.size >= MAX_PARSED_CHUNKS) chunks.clear()
      chunks.set(start, chunk)
      return chunk
    },
  }
}
