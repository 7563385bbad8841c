// Each step of a background export encodes its rows as a whole file. These functions cut such files so that they join
// into one: only the first keeps its head, and one ending follows the last.

import { joinBytes } from '../../base/bytes.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { OutputFormat } from '../../base/options.ts'
import { MAGIC } from '../../export/parquet/file.ts'
import { MAX_ROW_GROUPS } from '../../export/parquet/limits.ts'
import { LIST, STRUCT, ThriftReader } from '../../formats/parquet/thrift/reader.ts'
import { writeVarint } from '../../formats/parquet/thrift/writer.ts'

const [LINE_FEED, QUOTE] = [10, 34]
/** The fields of Parquet's FileMetaData that differ between pieces. */
const [NUM_ROWS, ROW_GROUPS] = [3, 4]

const readInt32 = (bytes: Uint8Array, at: number): number =>
  new DataView(bytes.buffer, bytes.byteOffset).getInt32(at, true)

/** The length of what comes before the rows. It all lies in an encoder's first chunk. */
export function measureHead(format: OutputFormat, chunk: Uint8Array): number {
  if (format === 'ndjson') return 0
  if (format === 'parquet') return MAGIC.length
  if (format === 'arrow') return 8 + readInt32(chunk, 4)
  let quoted = false
  return (
    1 +
    chunk.findIndex((byte) => {
      quoted = quoted !== (format === 'csv' && byte === QUOTE)
      return byte === LINE_FEED && !quoted
    })
  )
}

/** The length of what comes after the rows. It all lies in an encoder's last two chunks, with which `bytes` end. */
export function measureEnding(format: OutputFormat, bytes: Uint8Array): number {
  if (format === 'parquet') return 8 + readInt32(bytes, bytes.length - 8)
  return { ndjson: 0, csv: 0, arrow: 8, geojson: ']}\n'.length }[format]
}

export interface FooterParts {
  /** Up to the value of `num_rows`. */
  before: Uint8Array
  /** The items of `row_groups`, and their number. */
  groups: Uint8Array
  count: number
  after: Uint8Array
}

/** `ending` is a Parquet footer with its length and the magic bytes. */
export function splitFooter(ending: Uint8Array): FooterParts {
  const reader = new ThriftReader(ending, 0, 'the footer of an export')
  let [rowsAt, end] = [0, 0]
  let starts: number[] = []
  reader.struct((id) => {
    if (id === NUM_ROWS) rowsAt = reader.at
    if (id !== ROW_GROUPS) return
    starts = reader.list(() => reader.skipStruct())
    end = reader.at
  })
  return {
    before: ending.subarray(0, rowsAt),
    groups: ending.subarray(starts[0] ?? end, end),
    count: starts.length,
    after: ending.subarray(end, -8),
  }
}

export function checkGroupCount(count: number): void {
  if (count <= MAX_ROW_GROUPS) return
  const message = `A Parquet file holds at most ${MAX_ROW_GROUPS} row groups. Split the export with \`shard\`.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', message)
}

/** The footer of the whole file, from the endings of all its pieces. Only one of them is held at a time. */
export async function* joinFooters(
  endings: AsyncIterable<Uint8Array>,
  rows: number,
  groups: number,
): AsyncGenerator<Uint8Array> {
  let length = 0
  let after: Uint8Array | undefined
  for await (const ending of endings) {
    const parts = splitFooter(ending)
    const bytes = after ? parts.groups : joinBytes([parts.before, encodeCounts(rows, groups), parts.groups])
    after = parts.after
    length += bytes.length
    yield bytes
  }
  const last = after as Uint8Array
  yield joinBytes([last, new Uint8Array(Uint32Array.of(length + last.length).buffer), Uint8Array.from(MAGIC)])
}

/** In Thrift's compact protocol: the value of `num_rows`, and the start of the list that is the next field. */
function encodeCounts(rows: number, groups: number): Uint8Array {
  const bytes: number[] = []
  writeVarint(bytes, 2 * rows)
  bytes.push((1 << 4) | LIST, (Math.min(groups, 15) << 4) | STRUCT)
  if (groups >= 15) writeVarint(bytes, groups)
  return Uint8Array.from(bytes)
}
