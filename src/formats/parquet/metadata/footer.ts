import { compareBytes } from '../../../arrow/scalar.ts'
import { damaged, unlessDamaged } from '../damaged.ts'
import { checkLimit, MAX_KEY_VALUES, MAX_ROW_GROUPS, MAX_SCHEMA_FIELDS } from '../limits.ts'
import { ARROW_SCHEMA_KEY, readArrowHints } from '../schema/arrow-hints.ts'
import { type ColumnOrders, leavesOf } from '../schema/leaves.ts'
import { createProjector } from '../schema/projection.ts'
import { mapSchema } from '../schema/schema.ts'
import { type Element, readSchemaElements } from '../schema/schema-elements.ts'
import { ThriftReader } from '../thrift/reader.ts'
import type { Chunk, Footer, FooterSchema, Leaf, RowGroup } from '../types.ts'
import { type FileFacts, readChunk } from './chunk.ts'
import { parseWriter } from './writers.ts'

const SUBJECT = 'its footer'
/** A parsed chunk takes ten times its bytes in the footer. */
const MAX_PARSED_CHUNKS = 8192
/** The fields of a footer that decide its columns: the schema, the key-value metadata and the column orders. */
const SCHEMA_FIELDS = [2, 5, 7]

/** A row group whose chunks were passed over. */
interface GroupOutline {
  numRows: number
  bytes: number
  chunkStarts: number[]
}

interface FileOutline {
  createdBy: string | undefined
  columnOrders: ColumnOrders
  elements: Element[] | undefined
  groups: GroupOutline[] | undefined
  keyValues: Map<string, string>
  schemaThrift: Uint8Array[]
}

/**
 * Keeps `thrift`, from which it parses each column chunk on first use. The files of one table mostly state their schema
 * in the same bytes, and then that of `sibling` is shared.
 */
export function parseFooter(thrift: Uint8Array, fileSize: number, sibling?: FooterSchema): Footer {
  const outline = readOutline(thrift)
  const { elements, groups, createdBy, schemaThrift } = outline
  if (elements === undefined || groups === undefined) throw damaged('its footer lacks the schema or the row groups')
  const isShared = sibling?.schemaThrift.every((bytes, at) => compareBytes(bytes, schemaThrift[at]) === 0)
  const { schema, leaves, keyValues, project } = sibling && isShared ? sibling : schemaOf(elements, outline)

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
    return lazyRowGroup(thrift, group, firstRow, leaves, file, chunks)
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

function schemaOf(elements: Element[], { keyValues, columnOrders, schemaThrift }: FileOutline): FooterSchema {
  const hints = readArrowHints(keyValues.get(ARROW_SCHEMA_KEY))
  const roots = mapSchema(elements, hints?.children ?? [], keyValues)
  const metadata = new Map([...(hints?.metadata ?? []), ...keyValues])
  metadata.delete(ARROW_SCHEMA_KEY)

  const leaves: Leaf[] = []
  for (const root of roots) for (const leaf of leavesOf([root], leaves.length, columnOrders)) leaves.push(leaf)
  const schema = { fields: roots.map((root) => root.field), metadata }
  return { schema, schemaThrift, leaves, keyValues, project: createProjector(roots, leaves, columnOrders) }
}

function readOutline(thrift: Uint8Array): FileOutline {
  const reader = new ThriftReader(thrift, 0, SUBJECT)
  const file: FileOutline = {
    elements: undefined,
    groups: undefined,
    keyValues: new Map(),
    createdBy: undefined,
    columnOrders: [],
    schemaThrift: SCHEMA_FIELDS.map(() => thrift.subarray(0, 0)),
  }
  reader.struct((id) => {
    const start = reader.at
    if (id === 2) file.elements = readSchemaElements(reader)
    else if (id === 4) file.groups = reader.list(() => readGroupOutline(reader), checkGroupCount)
    else if (id === 5) file.keyValues = new Map(reader.list(() => readKeyValue(reader), checkKeyCount))
    else if (id === 6) file.createdBy = reader.string()
    else if (id === 7) file.columnOrders = reader.list(() => reader.union(), checkColumnCount)
    if (SCHEMA_FIELDS.includes(id)) file.schemaThrift[SCHEMA_FIELDS.indexOf(id)] = thrift.subarray(start, reader.at)
  })
  return file
}

function checkGroupCount(count: number): void {
  checkLimit('The number of row groups', count, MAX_ROW_GROUPS, 'Split the file, or use larger row groups.')
}

function checkKeyCount(count: number): void {
  checkLimit('The number of metadata keys', count, MAX_KEY_VALUES, 'Write the file with less metadata.')
}

function checkColumnCount(count: number): void {
  checkLimit('The number of columns', count, MAX_SCHEMA_FIELDS, 'Split the file by columns.')
}

function readGroupOutline(reader: ThriftReader): GroupOutline {
  const group: GroupOutline = { numRows: -1, bytes: 0, chunkStarts: [] }
  reader.struct((id) => {
    if (id === 1) group.chunkStarts = reader.list(() => reader.skipStruct(), checkColumnCount)
    else if (id === 3) group.numRows = reader.int()
    else if (id === 6) group.bytes = reader.int()
  })
  return group
}

function readKeyValue(reader: ThriftReader): [string, string] {
  // fastparquet once wrote whatever it was given, and not only text.
  const readText = (): string => (reader.isBinary() ? reader.string() : reader.isInt() ? `${reader.int()}` : '')
  let key = ''
  let value = ''
  reader.struct((id) => {
    if (id === 1) key = readText()
    else if (id === 2) value = readText()
  })
  return [key, value]
}

function lazyRowGroup(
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
