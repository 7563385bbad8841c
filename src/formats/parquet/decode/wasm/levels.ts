// Repetition and definition levels of uncompressed pages. The depth limit keeps every level within one byte.

import { ParquetFetchError } from '../../../../base/errors.ts'
import type { Kernel } from '../../../../base/kernel.ts'
import { ByteCursor } from '../../byte-cursor.ts'
import { damaged } from '../../damaged.ts'
import { DATA_PAGE_V2 } from '../../thrift/enums.ts'
import { writeVarint } from '../../thrift/writer.ts'
import type { Leaf, PageRows } from '../../types.ts'
import { countRows } from '../light/levels.ts'
import { Section } from '../light/page-body.ts'
import { bitWidth, type Page } from '../pages.ts'

/** Looks at the first `count` values. */
export function countPageLevels(kernel: Kernel, page: Page, leaf: Leaf, count = page.numValues): PageRows {
  if (count === 0 || !leaf.repeated) return { rows: count, continues: false }
  const levels = repetitionLevels(page)
  const heap = kernel.takeHeap('page', levels.length)
  heap.room.set(levels)
  return countRows(new Section(heap.room.subarray(0, levels.length), heap), leaf, count)
}

export function continuesRow(kernel: Kernel, page: Page, leaf: Leaf): boolean {
  return countPageLevels(kernel, page, leaf, 1).continues
}

/** The decoder refuses to begin mid-row, so the rest of the row before is made a row of its own. */
export function withRowStart(page: Page, leaf: Leaf): Page {
  const levels = repetitionLevels(page)
  const cursor = new ByteCursor(levels)
  const head = cursor.varint()
  const first = cursor.byte()
  const opening: number[] = []
  if (head < 2) throw damaged('a page starts with an empty run of levels')
  if (head % 2 === 1) {
    writeVarint(opening, head)
    opening.push(first & (0xff << bitWidth(leaf.maxRepetition)) & 0xff)
  } else {
    opening.push(2, 0)
    if (head > 2) {
      writeVarint(opening, head - 2)
      opening.push(first)
    }
  }
  const growth = opening.length - cursor.at
  const start = levels.byteOffset - page.body.byteOffset
  const body = new Uint8Array(page.body.length + growth)
  body.set(opening, start)
  body.set(page.body.subarray(start + cursor.at), start + opening.length)
  const patched = { ...page, body, uncompressedBytes: page.uncompressedBytes + growth }
  if (page.type !== DATA_PAGE_V2) new DataView(body.buffer).setUint32(0, levels.length + growth, true)
  else {
    patched.repetitionBytes += growth
    patched.levelBytes += growth
  }
  return patched
}

/** A cursor at the page's values, past its levels. */
export function valuesOf(page: Page, leaf: Leaf): ByteCursor {
  const cursor = new ByteCursor(page.body)
  const skip = (maxLevel: number, encoding: string): void => {
    if (maxLevel === 0) return
    cursor.take(encoding === 'RLE' ? cursor.uint32() : Math.ceil((page.numValues * bitWidth(maxLevel)) / 8))
  }
  if (page.type === DATA_PAGE_V2) cursor.take(page.levelBytes)
  else {
    skip(leaf.maxRepetition, page.repetitionEncoding)
    skip(leaf.maxDefinition, page.definitionEncoding)
  }
  return cursor
}

function repetitionLevels(page: Page): Uint8Array {
  const cursor = new ByteCursor(page.body)
  if (page.type === DATA_PAGE_V2) return cursor.take(page.repetitionBytes)
  if (page.repetitionEncoding === 'RLE') return cursor.take(cursor.uint32())
  throw new ParquetFetchError(
    'UNSUPPORTED',
    'Lists with BIT_PACKED repetition levels are not supported. Rewrite the file with a current writer.',
  )
}
