// Reads a range of rows of one field of a batch, and checks all that later code would trust.

import { copyBits, getBit, newBitmap } from '../../arrow/bitmap.ts'
import { nullColumn } from '../../arrow/build.ts'
import { utf8Decoder } from '../../arrow/bytes-text.ts'
import { applyDictionary, convertWidth } from '../../arrow/foreign.ts'
import { byteWidth, fixedRowBytes, isVariable, offsetsOf, valuesOver, wordsOf } from '../../arrow/storage.ts'
import type { Column, Field } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { RowRange } from '../../base/row-selection.ts'
import { checkSize, damaged } from './limits.ts'
import type { BodyBuffer, FieldNode, RecordBatch } from './record-batch.ts'

/** The entries of each dictionary, by its id. */
export type Dictionaries = ReadonlyMap<number, Column>

/** A view holds a value of up to this many bytes itself. */
const INLINE_BYTES = 12

export async function readColumn(
  batch: RecordBatch,
  node: FieldNode,
  rows: RowRange,
  dictionaries: Dictionaries,
): Promise<Column> {
  const { field, width, unsupported, dictionary, isView } = node.stored
  const { type } = field
  const { start, end } = rows
  const length = end - start
  if (unsupported ?? dictionary?.entries.unsupported) {
    throw new ParquetFetchError(
      'UNSUPPORTED',
      `Column '${field.name}' is a ${unsupported ?? dictionary?.entries.unsupported}. Convert it or leave it out.`,
    )
  }
  if (end > node.length) throw damaged(`the column "${field.name}" lacks rows`)
  // Nulls and empty structs take no bytes in the file, but their row numbers take memory.
  checkSize('A column', length * Math.max(4, fixedRowBytes(type)), batch.limit)
  if (length === 0 || type.kind === 'null') return nullColumn(type, length)

  const [bitmap, buffer, data] = node.buffers
  const readChild = (child: FieldNode, items: RowRange): Promise<Column> =>
    readColumn(batch, child, items, dictionaries)

  /** All but the validity. */
  async function readParts(): Promise<Omit<Column, 'length'>> {
    if (!dictionary && type.kind === 'bool') return { values: await readBits(batch, buffer, rows) }
    if (!dictionary && (type.kind === 'struct' || type.kind === 'fixedList')) {
      const size = type.kind === 'struct' ? 1 : type.size
      return {
        children: await Promise.all(
          node.children.map((child) => readChild(child, { start: start * size, end: end * size })),
        ),
      }
    }
    if (dictionary || isView || byteWidth(type) > 0 || type.kind === 'fixedBinary') {
      return { values: await batch.read(buffer, start * width, end * width) }
    }
    const { offsets, items } = rebaseOffsets(
      wordsOf(await batch.read(buffer, start * width, (end + 1) * width)),
      width / 4,
    )
    if (isVariable(type)) return { offsets, values: await batch.read(data, items.start, items.end) }
    return { offsets, children: [await readChild(node.children[0], items)] }
  }

  const [validity, parts] = await Promise.all([
    node.nullCount > 0 ? readBits(batch, bitmap, rows) : undefined,
    readParts(),
  ])
  const column = { length, validity, ...parts }
  const bytes = column.values as Uint8Array<ArrayBuffer>
  if (dictionary) {
    const entries = dictionaries.get(dictionary.id) ?? nullColumn(type, 0)
    const indices = { ...column, values: valuesOver(dictionary.indexType, bytes.buffer) }
    const picked = applyDictionary(field, entries, indices, 'INVALID_FILE')
    return entries.length === 0 ? nullColumn(type, length) : picked
  }
  if (isVariable(type)) return checkText(field, isView ? await followViews(batch, node, column) : column)
  if (byteWidth(type) === 0) return column
  return {
    ...column,
    values: width === byteWidth(type) ? valuesOver(type, bytes.buffer) : convertWidth(field, bytes, width, column),
  }
}

async function readBits(batch: RecordBatch, buffer: BodyBuffer, { start, end }: RowRange): Promise<Uint8Array> {
  const bits = newBitmap(end - start)
  copyBits(await batch.read(buffer, Math.floor(start / 8), Math.ceil(end / 8)), start % 8, bits, 0, end - start)
  return bits
}

/** Offsets of one or two words each, counted from the first; and the items or bytes that they span. */
function rebaseOffsets(words: Int32Array, stride: number): { offsets: Int32Array; items: RowRange } {
  const offsetAt = (at: number): number =>
    stride === 1 ? words[at] : words[2 * at + 1] * 2 ** 32 + (words[2 * at] >>> 0)
  const offsets = new Int32Array(words.length / stride)
  const start = offsetAt(0)
  for (let at = 1; at < offsets.length; at++) {
    const offset = offsetAt(at) - start
    offsets[at] = offset
    if (start < 0 || offset < offsets[at - 1] || offsets[at] !== offset) throw damaged('offsets are out of order')
  }
  return { offsets, items: { start, end: start + offsets[offsets.length - 1] } }
}

/** A view is a length, and then either the bytes or a prefix, a data buffer's number and an offset into it. */
async function followViews(batch: RecordBatch, node: FieldNode, { length, validity, values }: Column): Promise<Column> {
  const inline = values as Uint8Array
  const views = wordsOf(inline)
  const offsets = new Int32Array(length + 1)
  const used = new Map<number, RowRange>()
  for (let row = 0, total = 0; row < length; row++) {
    const size = !validity || getBit(validity, row) ? views[4 * row] : 0
    if (size < 0 || (size > INLINE_BYTES && views[4 * row + 2] < 0)) throw damaged('a view is negative')
    total += size
    checkSize('A column', total, batch.limit)
    offsets[row + 1] = total
    if (size <= INLINE_BYTES) continue
    const start = views[4 * row + 3]
    const known = used.get(views[4 * row + 2])
    used.set(views[4 * row + 2], {
      start: Math.min(start, known?.start ?? start),
      end: Math.max(start + size, known?.end ?? 0),
    })
  }
  const readUsed = async ([number, { start, end }]: [number, RowRange]) =>
    [number, { start, bytes: await batch.read(node.buffers[2 + number], start, end) }] as const
  const pieces = new Map(await Promise.all([...used].map(readUsed)))
  const bytes = new Uint8Array(offsets[length])
  for (let row = 0; row < length; row++) {
    const piece = offsets[row + 1] - offsets[row] > INLINE_BYTES ? pieces.get(views[4 * row + 2]) : undefined
    const source = piece ? piece.bytes : inline
    let from = piece ? views[4 * row + 3] - piece.start : 16 * row + 4
    for (let to = offsets[row]; to < offsets[row + 1]; to++) bytes[to] = source[from++]
  }
  return { length, validity, offsets, values: bytes }
}

function checkText({ name, type }: Field, column: Column): Column {
  if (type.kind !== 'string') return column
  const [bytes, offsets] = [column.values as Uint8Array, offsetsOf(column)]
  const notUtf8 = (): Error => damaged(`the text of "${name}" is not UTF-8`)
  try {
    if (utf8Decoder(true).decode(bytes).length === bytes.length) return column
  } catch {
    throw notUtf8()
  }
  // The whole is sound, so each string is if none starts inside a character.
  if (offsets.some((offset) => (bytes[offset] & 0xc0) === 0x80)) throw notUtf8()
  return column
}
