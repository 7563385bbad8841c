import { nullColumn } from '../../../../arrow/build.ts'
import { sliceColumn } from '../../../../arrow/slice.ts'
import type { Column, DataType } from '../../../../arrow/types.ts'
import type { Kernel } from '../../../../base/kernel.ts'
import { DATA_PAGE_V2 } from '../../thrift/enums.ts'
import type { Leaf, PageRows } from '../../types.ts'
import { checkDecodedSize, statedSize } from '../decoded-size.ts'
import { checkRows, countValues, type Page, type Pages, requireDictionary } from '../pages.ts'
import { checkCodecSizes } from './codec-sizes.ts'
import { copyOut } from './copy-out.ts'
import { requireHeap } from './heap-limit.ts'
import { hasDeltaLengths, longestEntry, prefixBytes } from './hidden-size.ts'
import type { ParquetWasm } from './instance.ts'
import { continuesRow, countPageLevels, withRowStart } from './levels.ts'
import { asPlainPage, decompress, readSlice } from './read-slice.ts'

/** parquet-wasm, and the kernel, which reads the levels that it cannot be asked about. */
export interface Instance extends ParquetWasm {
  kernel: Kernel
}

/** The decoder refuses an Arrow schema nested much deeper than this. */
const MAX_ENCODED_DEPTH = 48

export function decodeRun(wasm: Instance, opened: Pages, leaf: Leaf, rows: number): Column[] {
  checkCodecSizes(opened, leaf)
  const data = opened.data.filter((page) => page.numValues > 0)
  if (!leaf.repeated) checkRows(leaf, countValues(data), rows)
  const usesDictionary = data.some((page) => page.usesDictionary)
  const dictionary = usesDictionary ? requireDictionary(opened, leaf) : undefined
  let pages: Pages = { codec: opened.codec, dictionary, data }

  let size = statedSize(pages, leaf)
  checkDecodedSize(size, leaf)
  if (data.some((page) => hasDeltaLengths(page) || (leaf.repeated && page.type !== DATA_PAGE_V2))) {
    pages = decompressAll(wasm, pages, leaf)
    for (const page of pages.data) size += prefixBytes(page, leaf)
  }
  const startsMidRow = data.length > 0 && continuesRow(wasm.kernel, pages.data[0], leaf)
  if (startsMidRow) pages.data[0] = withRowStart(pages.data[0], leaf)

  const pieces = splitByEncoding(wasm, pages, leaf)
  for (const piece of pieces) size += expandedBytes(wasm, piece, leaf)
  checkDecodedSize(size, leaf)
  requireHeap(wasm, pages, size)

  const columns = pieces.map((piece) => decodePiece(wasm, piece, leaf))
  if (startsMidRow) columns[0] = sliceColumn(leaf.decodedType, columns[0], 1, columns[0].length)
  const decoded = columns.reduce((sum, column) => sum + column.length, 0)
  checkRows(leaf, decoded, rows)
  return columns.filter((column) => column.length > 0)
}

export function decodeDictionaryPage(wasm: Instance, opened: Pages, column: Leaf): Column {
  checkCodecSizes(opened, column)
  const { codec } = opened
  const dictionary = requireDictionary(opened, column)
  const { valueType } = column
  if (dictionary.numValues === 0) return nullColumn(valueType, 0)
  const leaf: Leaf = { ...column, decodedType: valueType, nullable: false }
  const pages: Pages = { codec, dictionary: undefined, data: [asPlainPage(dictionary, dictionary.numValues)] }
  const size = statedSize(pages, leaf)
  checkDecodedSize(size, leaf)
  requireHeap(wasm, pages, size)
  const entries = decodePiece(wasm, pages, leaf)
  checkRows(leaf, entries.length, dictionary.numValues)
  return entries
}

export function countPageRows(wasm: Instance, pages: Pages, leaf: Leaf): PageRows[] {
  checkCodecSizes(pages, leaf)
  return pages.data.map((page) => {
    if (page.numValues > 0 && page.encoding === 'DELTA_BYTE_ARRAY') {
      const plain = decompress(wasm, page, pages.codec)
      return { ...countPageLevels(wasm.kernel, plain, leaf), sharedBytes: prefixBytes(plain, leaf) }
    }
    const levelsCompressed = leaf.repeated && page.numValues > 0 && page.type !== DATA_PAGE_V2
    return countPageLevels(wasm.kernel, levelsCompressed ? decompress(wasm, page, pages.codec) : page, leaf)
  })
}

function decompressAll(wasm: Instance, { codec, dictionary, data }: Pages, leaf: Leaf): Pages {
  const bytes = data.reduce((sum, page) => sum + page.uncompressedBytes, 0)
  checkDecodedSize(bytes, leaf)
  return {
    codec: 'UNCOMPRESSED',
    dictionary: dictionary && decompress(wasm, dictionary, codec),
    data: data.map((page) => decompress(wasm, page, codec)),
  }
}

/** Given both kinds of page at once, the decoder would expand every string. Pieces break only between rows. */
function splitByEncoding(wasm: Instance, pages: Pages, leaf: Leaf): Pages[] {
  const groups: Page[][] = []
  const splits = canStayEncoded(leaf)
  for (const page of pages.data) {
    const group = groups.at(-1)
    const breaks = splits && page.usesDictionary !== group?.[0].usesDictionary && !continuesRow(wasm.kernel, page, leaf)
    if (group === undefined || breaks) groups.push([page])
    else group.push(page)
  }
  return groups.map((data) => ({
    codec: pages.codec,
    dictionary: data.some((page) => page.usesDictionary) ? pages.dictionary : undefined,
    data,
  }))
}

function canStayEncoded({ valueType, decodedType }: Leaf): boolean {
  return (valueType.kind === 'string' || valueType.kind === 'binary') && depthOf(decodedType) <= MAX_ENCODED_DEPTH
}

function staysEncoded(piece: Pages, leaf: Leaf): boolean {
  return canStayEncoded(leaf) && piece.data.every((page) => page.usesDictionary)
}

function depthOf(type: DataType): number {
  if (type.kind === 'list') return 1 + depthOf(type.item.type)
  return type.kind === 'struct' ? 1 + depthOf(type.fields[0].type) : 0
}

/** The most that a piece's byte arrays can take when they are copied out of their dictionary. */
function expandedBytes(wasm: Instance, piece: Pages, leaf: Leaf): number {
  if (leaf.physicalType !== 'BYTE_ARRAY' || piece.dictionary === undefined || staysEncoded(piece, leaf)) return 0
  const keys = countValues(piece.data.filter((page) => page.usesDictionary))
  return keys * longestEntry(decompress(wasm, piece.dictionary, piece.codec))
}

function decodePiece(wasm: Instance, piece: Pages, leaf: Leaf): Column {
  return readSlice(wasm, leaf, piece, staysEncoded(piece, leaf), (array) => copyOut(array, leaf.decodedType, leaf))
}
