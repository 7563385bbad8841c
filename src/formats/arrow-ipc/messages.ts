// Finds the messages of an Arrow file by its footer, and those of a stream one after the other.

import { viewOf } from '../../arrow/storage.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { SeekableFile } from '../../base/options.ts'
import { wave } from '../../base/wave.ts'
import type { ByteFile, OpenedFile } from '../../io/types.ts'
import { FlatTable, readInt64 } from '../parquet/schema/flatbuffer.ts'
import { checkSize, damaged, MAX_METADATA_BYTES } from './limits.ts'

/** The members of the `MessageHeader` union. */
export const [SCHEMA, DICTIONARY_BATCH, RECORD_BATCH] = [1, 2, 3]

const MAGIC = 'ARROW1'
/** The footer's length and the magic. */
const TRAILER_BYTES = 10
const BLOCK_BYTES = 24
const MOST_HEADERS_AHEAD = 64

export interface Message {
  kind: number
  header: FlatTable
  bodyLength: number
  /** The result may be shared with other reads, so it is never changed. */
  readBody(offset: number, length: number): Promise<Uint8Array>
}

/** Where a file's message lies. */
export interface Block {
  offset: number
  headerLength: number
}

/** Undefined for a stream, which has none. Footer: 1 schema, 2 dictionaries, 3 recordBatches. */
export async function readFooter({
  file,
  tail,
}: OpenedFile): Promise<{ schema?: FlatTable; blocks: Block[] } | undefined> {
  if (tail.length < TRAILER_BYTES || !spells(tail.subarray(-MAGIC.length), MAGIC)) return undefined
  const length = viewOf(tail).getInt32(tail.length - TRAILER_BYTES, true)
  const fromEnd = length + TRAILER_BYTES
  if (length <= 0 || fromEnd > file.size) throw damaged('its footer is longer than the file')
  checkSize('The footer', length, MAX_METADATA_BYTES)
  const bytes =
    fromEnd <= tail.length
      ? tail.subarray(-fromEnd, -TRAILER_BYTES)
      : await file.read(file.size - fromEnd, length, 'footer')
  const footer = FlatTable.root(bytes)
  return {
    schema: footer.table(1),
    blocks: [2, 3].flatMap((slot) => readBlocks(footer.structs(slot, BLOCK_BYTES), file.size)),
  }
}

/** Block: offset (8 bytes), metaDataLength (4, and padding), bodyLength (8). */
function readBlocks(view: DataView, fileSize: number): Block[] {
  return Array.from({ length: view.byteLength / BLOCK_BYTES }, (_, at) => {
    const block = { offset: readInt64(view, at * BLOCK_BYTES), headerLength: view.getInt32(at * BLOCK_BYTES + 8, true) }
    if (block.offset < 0 || block.headerLength < 8 || block.offset + block.headerLength > fileSize) {
      throw damaged('its footer points outside the file')
    }
    checkSize('A header', block.headerLength, MAX_METADATA_BYTES)
    return block
  })
}

/** Fetches headers ahead, and of a body only what is read. */
export function readFileMessages(file: ByteFile, blocks: Block[]): AsyncIterable<Message> {
  async function read({ offset, headerLength }: Block): Promise<Message> {
    const bytes = await file.read(offset, headerLength, 'index')
    // Before Arrow 0.15 a message had its length in front, but no continuation marker.
    const message = parseHeader(bytes.subarray(viewOf(bytes).getInt32(0, true) === -1 ? 8 : 4))
    const bodyOffset = offset + headerLength
    if (bodyOffset + message.bodyLength > file.size) throw damaged('a message is longer than the file')
    return { ...message, readBody: (start, length) => file.read(bodyOffset + start, length, 'data') }
  }
  return wave(blocks, read, (taken) => Math.min(MOST_HEADERS_AHEAD, 4 + 4 * taken))
}

/** A stream has no index, so each message is read whole, and held within `limit` bytes. */
export async function* readStreamMessages(file: SeekableFile, limit: number): AsyncGenerator<Message, void> {
  function checkLeft(length: number): number {
    if (length < 0 || length > file.size - file.position) throw damaged('it ends inside a message')
    return length
  }
  const readLength = async (): Promise<number> => viewOf(await file.read(checkLeft(4))).getInt32(0, true)

  try {
    refuseOtherStart(await file.read(MAGIC.length))
    for (file.seek(0); file.position < file.size; ) {
      const first = await readLength()
      const length = checkLeft(first === -1 ? await readLength() : first)
      if (length === 0) break
      checkSize('A header', length, MAX_METADATA_BYTES)
      const message = parseHeader(await file.read(length))
      checkSize('A record batch', checkLeft(message.bodyLength), limit)
      const body = await file.read(message.bodyLength)
      yield { ...message, readBody: async (start, count) => body.subarray(start, start + count) }
    }
    if (file.position < file.size) throw damaged('more follows the end of its stream')
  } finally {
    await file.close()
  }
}

function refuseOtherStart(start: Uint8Array): void {
  if (spells(start, MAGIC)) throw damaged('it is cut short, and has no footer')
  if (spells(start, 'FEA1')) throw new ParquetFetchError('UNSUPPORTED', 'The file is Feather 1. Write it as Feather 2.')
}

/** Message: 1 and 2 header, 3 bodyLength. */
function parseHeader(bytes: Uint8Array): Omit<Message, 'readBody'> {
  const message = FlatTable.root(bytes)
  const [header, bodyLength] = [message.table(2), message.int64(3)]
  if (!header || bodyLength < 0) throw damaged('a message has no header')
  return { kind: message.uint8(1), header, bodyLength }
}

function spells(bytes: Uint8Array, text: string): boolean {
  return String.fromCharCode(...bytes.subarray(0, text.length)) === text
}
