// The buffers of one record batch. Each is fetched when it is read, and unless it is compressed only as far as it is read.

import { viewOf } from '../../arrow/storage.ts'
import { sum } from '../../base/sum.ts'
import { type FlatTable, readInt64 } from '../parquet/schema/flatbuffer.ts'
import { checkSize, damaged, MAX_BATCH_ROWS } from './limits.ts'
import type { Message } from './messages.ts'
import type { StoredField } from './schema.ts'

const CODECS = ['lz4', 'zstd'] as const
/** What a compressed buffer is taken to grow by, before its header is read. */
const LIKELY_EXPANSION = 4

/** One field's part of a batch. */
export interface FieldNode {
  stored: StoredField
  length: number
  nullCount: number
  buffers: BodyBuffer[]
  children: FieldNode[]
}

export interface BodyBuffer {
  offset: number
  length: number
  decompressed?: Promise<Uint8Array>
}

export class RecordBatch {
  readonly length: number
  readonly columns: FieldNode[]
  /** The most bytes of one piece. */
  readonly limit: number
  readonly #message: Message
  readonly #codec: (typeof CODECS)[number] | undefined

  /** RecordBatch: 0 length, 1 nodes, 2 buffers, 3 compression, 4 variadicBufferCounts. */
  constructor(message: Message, table: FlatTable, fields: StoredField[], limit: number) {
    const [nodes, buffers, viewBufferCounts] = [table.structs(1, 16), table.structs(2, 16), table.structs(4, 8)].map(
      createCursor,
    )
    function readNode(stored: StoredField): FieldNode {
      const node: FieldNode = { stored, length: nodes(), nullCount: nodes(), buffers: [], children: [] }
      for (let left = stored.bufferCount + (stored.isView ? viewBufferCounts() : 0); left > 0; left--) {
        const buffer = { offset: buffers(), length: buffers() }
        if (buffer.offset + buffer.length > message.bodyLength) throw damaged('a buffer lies outside its batch')
        node.buffers.push(buffer)
      }
      node.children = stored.children.map(readNode)
      return node
    }
    const compression = table.table(3)
    this.length = table.int64(0)
    this.columns = fields.map(readNode)
    this.limit = limit
    this.#message = message
    this.#codec = compression && CODECS[compression.uint8(0)]
    if (compression && !this.#codec) throw damaged('it names an unknown codec')
    if (this.length < 0 || this.length > MAX_BATCH_ROWS) throw damaged(`a batch has ${this.length} rows`)
  }

  /** About what a column takes once it is read. */
  estimateBytes({ buffers, children }: FieldNode): number {
    const own = sum(buffers, ({ length }) => length) * (this.#codec ? LIKELY_EXPANSION : 1)
    return own + sum(children, (child) => this.estimateBytes(child))
  }

  /** A copy of the bytes from `start` to `end` of a buffer. */
  async read(buffer: BodyBuffer | undefined, start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
    if (start === end) return new Uint8Array(0)
    if (buffer && this.#codec) buffer.decompressed ??= this.#decompress(buffer, this.#codec)
    const whole = await buffer?.decompressed
    if (!buffer || start < 0 || end < start || end > (whole ?? buffer).length)
      throw damaged('a buffer is too short for its rows')
    checkSize('A buffer', end - start, this.limit)
    return new Uint8Array(
      whole?.subarray(start, end) ?? (await this.#message.readBody(buffer.offset + start, end - start)),
    )
  }

  /** A compressed buffer starts with its decoded length, or with -1 if compressing it did not pay. */
  async #decompress({ offset, length }: BodyBuffer, codec: 'lz4' | 'zstd'): Promise<Uint8Array> {
    if (length < 8) return new Uint8Array(0)
    checkSize('A compressed buffer', length, this.limit)
    const [bytes, { loadDecompressor }] = await Promise.all([
      this.#message.readBody(offset, length),
      import('../codecs/decompressor.ts'),
    ])
    const size = readInt64(viewOf(bytes), 0)
    if (size < 0) return bytes.subarray(8)
    checkSize('A compressed buffer', size, this.limit)
    return (await loadDecompressor(codec))(bytes.subarray(8), size)
  }
}

/** Gives the 64-bit counts of a vector one after the other. */
function createCursor(view: DataView): () => number {
  let at = 0
  return () => {
    const count = at < view.byteLength ? readInt64(view, at) : -1
    if (count < 0) throw damaged('a batch does not fit the schema')
    at += 8
    return count
  }
}
