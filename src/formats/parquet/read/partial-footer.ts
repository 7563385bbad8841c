// Reads a large footer from its two ends. The schema and the first row groups stand at its start, and the key-value
// metadata, the writer and the column orders at its end, which came with the file's tail.

import { joinBytes } from '../../../base/bytes.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { ByteFile } from '../../../io/types.ts'
import { unlessDamaged } from '../damaged.ts'
import { parseFooter } from '../metadata/footer.ts'
import { parseWriter, TESTED_TYPES } from '../metadata/writers.ts'
import { BINARY, LIST, STRUCT, ThriftReader } from '../thrift/reader.ts'
import { FileMetaData } from '../thrift/structs.ts'
import type { Footer } from '../types.ts'
import { type FooterParts, parseWholeFooter, TRAILER_BYTES } from './footer-parts.ts'
import type { Region } from './metadata.ts'

const SUBJECT = 'its footer'
const {
  num_rows: NUM_ROWS,
  row_groups: ROW_GROUPS,
  key_value_metadata: KEY_VALUES,
  created_by: WRITER,
} = FileMetaData.fields
/** Each further read takes at least this many times what is held, so a scan makes few of them. */
const GROWTH = 4
/** The search for the last fields gives up once it has parsed the tail this many times over. */
const MAX_SEARCH_PASSES = 8

/**
 * Reads on from the footer's start until it has a row group more, and probably those up to `row`. It gives the whole
 * footer where its ends are in doubt.
 */
export async function readFooterStart(
  file: ByteFile,
  range: ByteRange,
  [end, start]: Region[],
  known: Footer | undefined,
  row: number,
): Promise<FooterParts> {
  const knownRows = known?.rowGroups.at(-1)?.rows.end ?? 0
  const gap = end.offset - range.offset
  let { bytes } = start
  let wanted = known ? Math.max(GROWTH * bytes.length, 1.1 * range.length * (row / known.numRows)) : 0
  for (;;) {
    // What would be left is not worth another round trip.
    const length = wanted > gap / 2 ? gap : Math.ceil(wanted)
    if (length > bytes.length) {
      bytes = joinBytes([bytes, await file.read(range.offset + bytes.length, length - bytes.length, 'footer')])
    }
    if (bytes.length >= gap)
      return parseWholeFooter(range, { offset: range.offset, bytes: joinBytes([bytes, end.bytes]) }, known)
    const regions = [end, { offset: range.offset, bytes }]
    const footer = parseFooterEnds(range, regions, known)
    if (typeof footer === 'object' && (footer.rowGroups.at(-1)?.rows.end ?? 0) > knownRows) return { footer, regions }
    wanted = footer === 'doubtful' ? gap : GROWTH * bytes.length
  }
}

/** The footer with those row groups that its start holds whole. */
export function parseFooterEnds(
  range: ByteRange,
  [end, start]: Region[],
  known?: Footer,
): Footer | 'short' | 'doubtful' {
  const last = findLastFields(end.bytes.subarray(0, -TRAILER_BYTES))
  if (!last) return 'doubtful'
  const reader = new ThriftReader(start.bytes, 0, SUBJECT)
  let [numRows, listAt, groupCount] = [0, 0, 0]
  /** Where the first row group starts, and where each one ends. */
  const borders: number[] = []
  const startList = (length: number): void => {
    groupCount = length
    borders.push(reader.at)
  }
  unlessDamaged(() =>
    reader.struct((id) => {
      if (id === NUM_ROWS[0]) numRows = reader.int()
      if (id !== ROW_GROUPS[0]) return
      listAt = reader.at
      reader.list(() => {
        reader.skipStruct()
        borders.push(reader.at)
      }, startList)
    }),
  )
  const count = borders.length - 1
  if (!reader.ranOut || count === groupCount) return 'doubtful'
  if (count < 1) return 'short'

  // The same footer with a shorter list of row groups. Its length is a varint of three bytes.
  const listHead = Uint8Array.of(0xf0 | STRUCT, count | 0x80, (count >> 7) | 0x80, count >> 14)
  const thrift = joinBytes([
    start.bytes.subarray(0, listAt),
    listHead,
    start.bytes.subarray(borders[0], borders[count]),
    last.bytes,
  ])
  const footer = unlessDamaged(() => parseFooter(thrift, range.offset + thrift.length + TRAILER_BYTES, known))
  const unreadGroups = groupCount - count
  if (!footer || (last.orders ?? footer.leaves.length) !== footer.leaves.length) return 'doubtful'
  return Number.isSafeInteger(numRows) && numRows >= footer.numRows + unreadGroups
    ? { ...footer, numRows, unreadGroups }
    : 'doubtful'
}

/**
 * The fields that follow the row groups, if exactly one place in the footer's end parses as such to its last byte.
 * They must name a tested writer, since the stated number of rows is believed until all row groups have been read.
 */
function findLastFields(end: Uint8Array): { bytes: Uint8Array; orders: number | undefined } | undefined {
  const copy = new Uint8Array(end)
  const found = []
  let parsed = 0
  for (let at = 1; at < end.length; at++) {
    // A field's first byte holds its type, and how far its id lies past that of the field before.
    const id = ROW_GROUPS[0] + (end[at] >> 4)
    const type = end[at] & 15
    if (end[at - 1] !== 0 || !(id === KEY_VALUES[0] ? type === LIST : id === WRITER[0] && type === BINARY)) continue
    copy[at] = (id << 4) | type
    const reader = new ThriftReader(copy, at, SUBJECT)
    const fields = unlessDamaged(() => FileMetaData(reader))
    copy[at] = end[at]
    parsed += reader.at - at
    if (parsed > MAX_SEARCH_PASSES * end.length) return undefined
    if (reader.at === end.length && fields && TESTED_TYPES.has(parseWriter(fields.created_by).name)) {
      found.push({ bytes: end.subarray(at), orders: fields.column_orders?.value.length })
    }
  }
  return found.length === 1 ? found[0] : undefined
}
