import { formatBase64 } from '../../arrow/bytes-text.ts'
import { viewOf } from '../../arrow/storage.ts'
import type { TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../errors.ts'
import { ThriftReader } from '../../formats/parquet/thrift-reader.ts'
import { writeThrift } from '../../formats/parquet/thrift-writer.ts'
import { ByteSink } from '../byte-sink.ts'
import { schemaMessage } from '../ipc.ts'
import { schemaAnnotations } from './annotations.ts'
import { MAX_ROW_GROUPS } from './limits.ts'
import { addFields, changeInt, type Edit, replaceStructs, splice, utf8Text } from './splice.ts'
import { describedField } from './stored.ts'

const MAGIC_BYTES = 4
const SUBJECT = "the Parquet writer's output"

/** Joins the row groups of small files of one schema into one file, with all page indexes together at its end. */
export class JoinedFile {
  private readonly schema: TableSchema
  private readonly groups: Uint8Array[] = []
  private readonly columnIndexes = new ByteSink()
  private readonly offsetIndexes = new ByteSink()
  private footer: Uint8Array | undefined
  private size = 0
  private rows = 0

  constructor(schema: TableSchema) {
    this.schema = schema
  }

  /** Takes a whole file, and gives the bytes of it that go out now. */
  add(file: Uint8Array, rows: number): Uint8Array {
    const end = file.length - 8
    const footer = file.subarray(end - viewOf(file).getUint32(end, true), end)
    this.footer ??= footer.slice()
    const start = this.size === 0 ? 0 : MAGIC_BYTES
    let dataEnd = MAGIC_BYTES
    let written = 0
    const reader = new ThriftReader(footer, 0, SUBJECT)
    reader.struct((id) => {
      if (id !== 4) return
      for (const bytes of reader.list(() => footer.subarray(reader.skipStruct(), reader.at))) {
        const group = this.addGroup(bytes, file, this.size - start)
        dataEnd += group.bytes
        written += group.rows
      }
    })
    if (written !== rows) throw new ParquetFetchError('INTERNAL', `The Parquet writer kept ${written} of ${rows} rows.`)
    this.rows += rows
    this.size += dataEnd - start
    return file.slice(start, dataEnd)
  }

  /** The page indexes and the footer. */
  finish(): Uint8Array {
    const template = this.footer as Uint8Array
    const annotations = schemaAnnotations(this.schema.fields)
    const groups = this.groups.map((group) => placeIndexes(group, this.size, this.size + this.columnIndexes.length))
    const edits: Edit[] = []
    const reader = new ThriftReader(template, 0, SUBJECT)
    reader.struct((id) => {
      if (id === 2) {
        reader.list((i) => {
          reader.skipStruct()
          edits.push(addFields(reader, annotations[i] ?? {}))
        })
      }
      if (id === 3) edits.push(changeInt(reader, () => this.rows))
      if (id === 4) edits.push(replaceStructs(reader, groups))
      if (id === 5) edits.push(replaceStructs(reader, keyValues(this.schema)))
    })
    const footer = splice(template, edits)
    const tail = this.columnIndexes
    tail.long(this.offsetIndexes.take())
    tail.long(footer)
    tail.long(new Uint8Array(Uint32Array.of(footer.length).buffer))
    tail.ascii('PAR1')
    return tail.take()
  }

  private addGroup(group: Uint8Array, file: Uint8Array, shift: number): { bytes: number; rows: number } {
    if (this.groups.length === MAX_ROW_GROUPS) {
      throw new ParquetFetchError(
        'LIMIT_EXCEEDED',
        `A Parquet file holds at most ${MAX_ROW_GROUPS} row groups. Split the export with \`shard\` or \`limit\`.`,
      )
    }
    const reader = new ThriftReader(group, 0, SUBJECT)
    const edits: Edit[] = []
    const totals = { bytes: 0, rows: 0 }
    reader.struct((id) => {
      if (id === 1) reader.list(() => this.addChunk(reader, file, shift, edits))
      if (id === 3) totals.rows = reader.int()
      if (id === 5) edits.push(changeInt(reader, (offset) => offset + shift))
      if (id === 6) totals.bytes = reader.int()
      if (id === 7) edits.push(changeInt(reader, () => this.groups.length))
    })
    this.groups.push(splice(group, edits))
    return totals
  }

  /** Until `finish`, an index's offset counts from the first index of its kind. */
  private addChunk(reader: ThriftReader, file: Uint8Array, shift: number, edits: Edit[]): void {
    let index = file
    const moveTo = (sink: ByteSink): Edit =>
      changeInt(reader, (offset) => {
        index = file.subarray(offset)
        return sink.length
      })
    const copyTo = (sink: ByteSink, change: (index: Uint8Array) => Uint8Array): Edit =>
      changeInt(reader, (length) => {
        const bytes = change(index.subarray(0, length))
        sink.long(bytes)
        return bytes.length
      })
    reader.struct((id) => {
      if (id === 3) {
        reader.struct((part) => {
          if (part === 9 || part === 11) edits.push(changeInt(reader, (offset) => offset + shift))
        })
      }
      if (id === 4) edits.push(moveTo(this.offsetIndexes))
      if (id === 5) edits.push(copyTo(this.offsetIndexes, (bytes) => shiftPages(bytes, shift)))
      if (id === 6) edits.push(moveTo(this.columnIndexes))
      if (id === 7) edits.push(copyTo(this.columnIndexes, (bytes) => bytes))
    })
  }
}

function shiftPages(offsetIndex: Uint8Array, shift: number): Uint8Array {
  const reader = new ThriftReader(offsetIndex, 0, SUBJECT)
  const edits: Edit[] = []
  const shiftPage = (id: number): void => {
    if (id === 1) edits.push(changeInt(reader, (offset) => offset + shift))
  }
  reader.struct((id) => {
    if (id === 1) reader.list(() => reader.struct(shiftPage))
  })
  return splice(offsetIndex, edits)
}

function placeIndexes(group: Uint8Array, columnIndexes: number, offsetIndexes: number): Uint8Array {
  const reader = new ThriftReader(group, 0, SUBJECT)
  const edits: Edit[] = []
  const place = (id: number): void => {
    if (id === 4) edits.push(changeInt(reader, (offset) => offset + offsetIndexes))
    if (id === 6) edits.push(changeInt(reader, (offset) => offset + columnIndexes))
  }
  reader.struct((id) => {
    if (id === 1) reader.list(() => reader.struct(place))
  })
  return splice(group, edits)
}

function keyValues({ fields, metadata }: TableSchema): Uint8Array[] {
  const entries = new Map(metadata)
  entries.delete('ARROW:schema')
  entries.set('ARROW:schema', formatBase64(schemaMessage({ fields: fields.map(describedField), metadata: entries })))
  return Array.from(entries, ([key, value]) => writeThrift({ 1: utf8Text(key), 2: utf8Text(value) }))
}
