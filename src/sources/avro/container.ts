// Avro's object container files, in which Iceberg and Paimon keep their manifests.

import { compareBytes } from '../../arrow/scalar.ts'
import { inFile } from '../../base/errors.ts'
import { type Decompress, loadCodec } from './codecs.ts'
import { AvroCursor, decodeText } from './cursor.ts'
import { damaged } from './limits.ts'
import { type AvroField, parseAvroSchema } from './schema.ts'
import { type AvroRecord, mapReader, recordReader } from './values.ts'

export type { AvroRecord, AvroValue } from './values.ts'

const MAGIC = Uint8Array.of(0x4f, 0x62, 0x6a, 1)
const SYNC_BYTES = 16

export interface AvroFile {
  /** The fields of its records. */
  readonly fields: AvroField[]
  /** An entry of the header. */
  metadata(key: string): string | undefined
  /** Decodes a block at a time. */
  records(): Iterable<AvroRecord>
}

/** `url` names the file in errors. Fields named in `skip` are left out of the records, at any depth. */
export async function readAvro(bytes: Uint8Array, url: string, skip: readonly string[] = []): Promise<AvroFile> {
  try {
    const cursor = new AvroCursor(bytes)
    if (compareBytes(cursor.take(MAGIC.length), MAGIC) !== 0) throw damaged('it does not start as Avro does')
    const header = mapReader(() => cursor.take(cursor.size()))(cursor)
    const metadata = (key: string): string | undefined => {
      const value = header.get(key)
      return value && decodeText(value)
    }
    const stated = parseAvroSchema(metadata('avro.schema') ?? '')
    // Older versions of Paimon write each record as a union with null.
    const branch = stated.kind === 'union' ? stated.branches.findIndex(({ kind }) => kind === 'record') : -1
    const schema = stated.kind === 'union' ? stated.branches[branch] : stated
    if (schema?.kind !== 'record') throw damaged('it holds no records')
    const sync = cursor.take(SYNC_BYTES)
    const decompress = await loadCodec(metadata('avro.codec') ?? 'null')
    const read = recordReader(schema.fields, skip)
    return {
      fields: schema.fields,
      metadata,
      *records() {
        try {
          for (const { count, block } of readBlocks(bytes.subarray(cursor.at), sync, decompress)) {
            for (let left = count; left > 0; left--) {
              block.startRecord()
              if (branch >= 0 && block.zigzag() !== branch) throw damaged('one of its records is null')
              yield read(block)
            }
            if (block.remaining > 0) throw damaged('a block goes on after its last record')
          }
        } catch (error) {
          throw inFile(error, url)
        }
      },
    }
  } catch (error) {
    throw inFile(error, url)
  }
}

function* readBlocks(
  bytes: Uint8Array,
  sync: Uint8Array,
  decompress: Decompress,
): Generator<{ count: number; block: AvroCursor }> {
  const cursor = new AvroCursor(bytes)
  while (cursor.remaining > 0) {
    const count = cursor.size()
    const stored = cursor.take(cursor.size())
    if (compareBytes(cursor.take(SYNC_BYTES), sync) !== 0) throw damaged('a block does not end with the sync marker')
    yield { count, block: new AvroCursor(decompress(stored)) }
  }
}
