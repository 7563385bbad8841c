import { BATCH } from '../../../../base/kernel.ts'
import { DATA_PAGE_V2 } from '../../thrift/enums.ts'
import type { Leaf, PageRows } from '../../types.ts'
import { bitWidth, type Page } from '../pages.ts'
import { HybridReader } from './hybrid.ts'
import { type PageBody, Section } from './page-body.ts'

/**
 * A page's repetition or definition levels, which must be taken in that order. They come before the values, so all
 * of them are needed. `share` is the part of the page's values that will be read after them, if that is known.
 */
export function takeLevels(page: Page, body: PageBody, kind: 'repetition' | 'definition', share: number): Section {
  body.expect(body.at, share)
  if (page.type === DATA_PAGE_V2) {
    const { repetitionBytes, levelBytes } = page
    return kind === 'repetition' ? body.copyLevels(0, repetitionBytes) : body.copyLevels(repetitionBytes, levelBytes)
  }
  const length = body.uint32()
  body.expect(body.at + length, share)
  return body.takeSection(length)
}

export function levelReader({ bytes, heap }: Section, maxLevel: number, skip = 0): HybridReader {
  return new HybridReader(new Section(bytes, heap), bitWidth(maxLevel), skip)
}

/**
 * Among a page's `count` levels, the place at which the row numbered `row` starts, or else `count`; and how many rows
 * start before that place.
 */
export function findRow(levels: Section, leaf: Leaf, count: number, row: number): { at: number; rows: number } {
  const reader = levelReader(levels, leaf.maxRepetition)
  let rows = 0
  for (let done = 0; done < count; done += BATCH) {
    const batch = reader.read(Math.min(BATCH, count - done))
    for (let i = 0; i < batch.length; i++) {
      if (batch[i] !== 0) continue
      if (rows === row) return { at: done + i, rows }
      rows++
    }
  }
  return { at: count, rows }
}

/** Looks at the first `count` repetition levels of a page, of which there is at least one. */
export function countRows(levels: Section, leaf: Leaf, count: number): PageRows {
  const { rows } = findRow(levels, leaf, count, Number.POSITIVE_INFINITY)
  return { rows, continues: findRow(levels, leaf, 1, 0).at > 0 }
}
