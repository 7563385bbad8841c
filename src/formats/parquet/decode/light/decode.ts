// The light decoder's jobs. They run to their end without a pause, and throw what `decodeFailure` codes.

import { nullColumn } from '../../../../arrow/build.ts'
import { keyArray } from '../../../../arrow/storage.ts'
import type { Column } from '../../../../arrow/types.ts'
import { BATCH } from '../../../../base/kernel.ts'
import type { Leaf, PageRows, RunSpan, SpanResult } from '../../types.ts'
import { checkDecodedSize, slotBytes, statedSize } from '../decoded-size.ts'
import { allPages, checkRows, countValues, type Pages, requireDictionary, uncompressedBytes } from '../pages.ts'
import { laterPageBytes } from '../shortfall.ts'
import { ColumnReader, openPage } from './column-reader.ts'
import { sharedBytes } from './delta.ts'
import type { ChunkTools } from './dictionary.ts'
import { countRows, findRow, takeLevels } from './levels.ts'
import { CutShort } from './page-body.ts'
import { KEY_BYTES } from './value-buffer.ts'

export function decodePages(pages: Pages, leaf: Leaf, tools: ChunkTools, rows: number, encoded = false): Column[] {
  const data = pages.data.filter((page) => page.numValues > 0)
  const slots = countValues(data)
  if (!leaf.repeated) checkRows(leaf, slots, rows)
  checkDecodedSize(statedSize(pages, leaf), leaf)
  const reader = new ColumnReader(pages, leaf, tools, {
    slots,
    bytes: uncompressedBytes(allPages(pages)),
    keyBytes: keyBytes(pages, leaf, slots, encoded),
  })
  if (data.some((page) => page.usesDictionary)) reader.dictionary.loadAll()
  for (const page of data) {
    const open = openPage(page, leaf, tools, 1)
    const start = open.repetition && reader.rows === 0 ? findRow(open.repetition, leaf, page.numValues, 0).at : 0
    reader.append(open, start, page.numValues)
  }
  checkRows(leaf, reader.rows, rows)
  return rows === 0 ? [] : [reader.finish()]
}

export function decodePageSpan(
  pages: Pages,
  leaf: Leaf,
  tools: ChunkTools,
  span: RunSpan,
  encoded = false,
): SpanResult {
  const slots = leaf.repeated ? 0 : Math.min(span.end - span.start, countValues(pages.data))
  checkDecodedSize(slots * slotBytes(leaf), leaf)
  const isBulk = slots >= Math.max(BATCH, countValues(pages.data) / 2) && allPages(pages).every((page) => !page.missing)
  if (isBulk) checkDecodedSize(statedSize(pages, leaf), leaf)
  const reader = new ColumnReader(pages, leaf, tools, {
    slots,
    bytes: isBulk ? uncompressedBytes(allPages(pages)) : 0,
    keyBytes: keyBytes(pages, leaf, slots, encoded),
  })
  // Only a whole dictionary is kept for the next span.
  const sharesEntries = isBulk || staysEncoded(pages, leaf, slots, encoded)
  if (sharesEntries && pages.data[0]?.usesDictionary) reader.dictionary.loadAll()
  const more = readSpan(reader, pages, leaf, tools, span)
  const dictionary = reader.dictionaryShortfall
  if (more > 0 || dictionary > 0) return { needs: { pages: more, dictionary } }
  checkRows(leaf, reader.rows, span.end - span.start)
  return { column: reader.finish() }
}

function staysEncoded({ dictionary, data }: Pages, { physicalType }: Leaf, slots: number, encoded: boolean): boolean {
  if (!encoded || dictionary?.missing !== 0 || !data.every((page) => page.usesDictionary)) return false
  // All entries are converted, which a few rows do not repay. An INT96 that is not asked for could fail to convert.
  return dictionary.numValues <= Math.max(BATCH, 4 * slots) && !/BOOLEAN|INT96/.test(physicalType)
}

/** The width in which keys are kept, or zero where they are looked up at once. */
function keyBytes(pages: Pages, leaf: Leaf, slots: number, encoded: boolean): number {
  if (staysEncoded(pages, leaf, slots, encoded))
    return keyArray(requireDictionary(pages, leaf).numValues).BYTES_PER_ELEMENT
  return leaf.physicalType === 'BYTE_ARRAY' ? KEY_BYTES : 0
}

/** Returns about how many more bytes of pages it needs. */
function readSpan(reader: ColumnReader, { data }: Pages, leaf: Leaf, tools: ChunkTools, span: RunSpan): number {
  let row = 0
  for (const page of data) {
    const { numValues } = page
    if (numValues === 0) continue
    const first = span.start - row
    const last = span.end - row
    try {
      const open = openPage(page, leaf, tools, 0)
      const find = (wanted: number): { at: number; rows: number } => {
        if (open.repetition) return findRow(open.repetition, leaf, numValues, wanted)
        return { at: Math.min(wanted, numValues), rows: Math.min(wanted, numValues) }
      }
      const end = find(last)
      row += end.rows
      reader.append(open, first < 0 ? 0 : find(first).at, end.at)
      // Only the start of the next row shows that a list has ended.
      if (leaf.repeated ? end.at < numValues : row === span.end) return 0
    } catch (error) {
      if (!(error instanceof CutShort)) throw error
      const goesOn = row > span.end - last && row < span.end
      return goesOn ? page.missing + laterPageBytes(data, row, span.end - row) : error.bytes
    }
  }
  if (row === span.end && span.endsRow) return 0
  return (data.at(-1)?.missing ?? 0) + laterPageBytes(data, row, span.end - row)
}

export function decodeEntries(pages: Pages, column: Leaf, tools: ChunkTools): Column {
  const { valueType } = column
  const dictionary = requireDictionary(pages, column)
  // A dictionary page is a plain data page without levels.
  const leaf = {
    ...column,
    decodedType: valueType,
    nullable: false,
    repeated: false,
    maxDefinition: 0,
    maxRepetition: 0,
  }
  const page = { ...dictionary, encoding: 'PLAIN' }
  const [entries] = decodePages({ ...pages, dictionary: undefined, data: [page] }, leaf, tools, page.numValues)
  return entries ?? nullColumn(valueType, 0)
}

export function countRowsOfPages({ data }: Pages, leaf: Leaf, tools: ChunkTools): PageRows[] {
  return data.map((page) => {
    const { numValues } = page
    if (numValues === 0) return { rows: 0, continues: false }
    const { body, repetition } = openPage(page, leaf, tools, 0)
    const counted: PageRows = repetition
      ? countRows(repetition, leaf, numValues)
      : { rows: numValues, continues: false }
    if (page.encoding === 'DELTA_BYTE_ARRAY') {
      if (leaf.maxDefinition > 0) takeLevels(page, body, 'definition', 0)
      counted.sharedBytes = sharedBytes(body, numValues)
    }
    return counted
  })
}
