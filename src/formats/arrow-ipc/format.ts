// Arrow IPC: the file format, which is read by ranges, and the stream format, which is read from its start.

import { concatColumns } from '../../arrow/concat.ts'
import { columnBytes } from '../../arrow/size.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column } from '../../arrow/types.ts'
import { messageOf } from '../../base/errors.ts'
import type { RowRange } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import type { ByteFile, FileRef } from '../../io/types.ts'
import { CodecError } from '../codecs/codec.ts'
import type { FileFormat, FileReader, OpenContext, ReadRequest, Segment } from '../file-format.ts'
import { createPlainReader, findWanted, readPath } from '../whole-columns.ts'
import { type Dictionaries, readColumn } from './columns.ts'
import { checkSize, damaged, findPieceLimit } from './limits.ts'
import {
  type Block,
  DICTIONARY_BATCH,
  type Message,
  RECORD_BATCH,
  readFileMessages,
  readFooter,
  readStreamMessages,
  SCHEMA,
} from './messages.ts'
import { RecordBatch } from './record-batch.ts'
import { readSchema, type StoredField, type StoredSchema } from './schema.ts'

const TAIL_BYTES = 64 * 1024
const MAX_SEGMENT_ROWS = 131_072

/** What is learnt of a file once, and serves every later reading of it. */
interface KnownFile extends StoredSchema {
  /** Its dictionaries, and then its record batches. Undefined for a stream. */
  blocks: Block[] | undefined
  isEmpty: boolean
}

export const format: FileFormat = {
  async open(ref, context) {
    const opened = await context.session.openTail(ref, () => TAIL_BYTES)
    const { file } = opened
    try {
      const footer = await readFooter(opened)
      const known = footer
        ? { ...readSchema(footer.schema), blocks: footer.blocks, isEmpty: footer.blocks.length === 0 }
        : await describeStream(file, context)
      return createReader(ref, file, context, known)
    } catch (error) {
      return explainDamage(error)
    }
  },
}

async function describeStream(file: ByteFile, { session, memory }: OpenContext): Promise<KnownFile> {
  const stream = session.seekable(file)
  for await (const { kind, header } of readStreamMessages(stream, findPieceLimit(memory.total))) {
    // At most the end marker follows.
    return {
      ...readSchema(kind === SCHEMA ? header : undefined),
      blocks: undefined,
      isEmpty: file.size - stream.position <= 8,
    }
  }
  throw damaged('it has no schema')
}

function createReader(ref: FileRef, file: ByteFile, context: OpenContext, known: KnownFile): FileReader {
  return createPlainReader(ref, file, {
    schema: known.schema,
    typesInferred: false,
    numRows: known.isEmpty ? 0 : undefined,
    reopen: (later, laterContext) => createReader(ref, later, laterContext, known),
    async *segments(request) {
      try {
        yield* readSegments(file, context, known, request)
      } catch (error) {
        explainDamage(error)
      }
    },
  })
}

async function* readSegments(
  file: ByteFile,
  context: OpenContext,
  known: KnownFile,
  request: ReadRequest,
): AsyncGenerator<Segment> {
  const { blocks, columns, schema } = known
  const limit = findPieceLimit(context.memory.total)
  const wanted = findWanted(schema.fields, request)
  const encoded = findEncoded(wanted.map((at) => columns[at]))
  let dictionaries: Dictionaries = new Map()
  let firstRow = 0
  if (!blocks) context.metrics.bytesPlanned += file.size
  for await (const message of blocks
    ? readFileMessages(file, blocks)
    : readStreamMessages(context.session.seekable(file), limit)) {
    if (message.kind === DICTIONARY_BATCH) dictionaries = await addDictionary(dictionaries, message, encoded, limit)
    else if (message.kind !== RECORD_BATCH && (blocks || message.kind !== SCHEMA || firstRow > 0))
      throw damaged('a message is no batch')
    if (message.kind !== RECORD_BATCH) continue

    const batch = new RecordBatch(message, message.header, columns, limit)
    const rowBytes = sum(wanted, (at) => batch.estimateBytes(batch.columns[at])) / batch.length
    const step = Math.max(1, Math.min(request.maxRows, MAX_SEGMENT_ROWS, Math.floor(request.segmentBytes / rowBytes)))
    const end = firstRow + batch.length
    for (let start = firstRow; start < Math.min(end, request.rows.end); start += step) {
      const range = { start, end: Math.min(end, start + step) }
      if (!request.rows.overlaps(range)) continue
      const memory = Math.ceil(rowBytes * (range.end - start))
      if (blocks) context.metrics.bytesPlanned += memory
      yield createSegment(batch, firstRow, range, memory, dictionaries)
    }
    firstRow = end
    if (firstRow >= request.rows.end) return
  }
}

function createSegment(
  batch: RecordBatch,
  firstRow: number,
  range: RowRange,
  memory: number,
  dictionaries: Dictionaries,
): Segment {
  return {
    ...range,
    fullyMatched: false,
    lateMaterialization: true,
    memory,
    async read({ path: [name, ...path] }, rows) {
      const [node] = batch.columns.filter(({ stored }) => stored.field.name === name)
      const span = { start: rows.start - firstRow, end: rows.end - firstRow }
      const column = await readColumn(batch, node, span, dictionaries).catch(explainDamage)
      return readPath(node.stored.field.type, column, path, rows, rows.start)
    },
    release() {},
  }
}

/** How the entries of each dictionary that these fields use are stored, by its id. */
function findEncoded(fields: StoredField[], found = new Map<number, StoredField>()): Map<number, StoredField> {
  for (const { dictionary, children } of fields) {
    const twin = dictionary && found.get(dictionary.id)
    if (twin && typeName(twin.field.type) !== typeName(dictionary.entries.field.type))
      throw damaged('a dictionary has two types')
    if (dictionary) found.set(dictionary.id, dictionary.entries)
    findEncoded(dictionary?.entries.children ?? children, found)
  }
  return found
}

/** Gives a new map, since earlier segments may still read the old entries. DictionaryBatch: 0 id, 1 data, 2 isDelta. */
async function addDictionary(
  dictionaries: Dictionaries,
  message: Message,
  encoded: Map<number, StoredField>,
  limit: number,
): Promise<Dictionaries> {
  const { header } = message
  const [id, data] = [header.int64(0), header.table(1)]
  const stored = encoded.get(id)
  if (!stored || !data) return dictionaries
  const batch = new RecordBatch(message, data, [stored], limit)
  const added = await readColumn(batch, batch.columns[0], { start: 0, end: batch.length }, dictionaries)
  const earlier: Column | undefined = header.uint8(2) === 0 ? undefined : dictionaries.get(id)
  const entries = earlier ? concatColumns(stored.field.type, [earlier, added]) : added
  checkSize('A dictionary', columnBytes(entries), limit)
  return new Map(dictionaries).set(id, entries)
}

/** A FlatBuffer that points outside itself shows as a RangeError. */
function explainDamage(error: unknown): never {
  if (error instanceof CodecError) throw damaged(messageOf(error))
  throw error instanceof RangeError ? damaged('its metadata points outside itself') : error
}
