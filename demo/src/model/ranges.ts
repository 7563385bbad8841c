import type { ByteRange } from 'parquet-fetch'

export const endOf = (range: ByteRange): number => range.offset + range.length

export const sizeOf = (ranges: ByteRange[]): number => ranges.reduce((sum, range) => sum + range.length, 0)

export const covers = (range: ByteRange, offset: number): boolean => offset >= range.offset && offset < endOf(range)

/** Sorted, with no two ranges touching. */
export function union(ranges: ByteRange[]): ByteRange[] {
  const joined: ByteRange[] = []
  for (const { offset, length } of ranges.toSorted((a, b) => a.offset - b.offset)) {
    const last = joined.at(-1)
    if (last && offset <= endOf(last)) last.length = Math.max(last.length, offset + length - last.offset)
    else if (length > 0) joined.push({ offset, length })
  }
  return joined
}

export function subtract(ranges: ByteRange[], removed: ByteRange[]): ByteRange[] {
  const holes = union(removed)
  const left: ByteRange[] = []
  let next = 0
  for (const range of union(ranges)) {
    let offset = range.offset
    for (; next < holes.length && holes[next].offset < endOf(range); next++) {
      if (holes[next].offset > offset) left.push({ offset, length: holes[next].offset - offset })
      offset = Math.max(offset, endOf(holes[next]))
      // A hole that reaches past this range may cut the next one too.
      if (offset > endOf(range)) break
    }
    if (offset < endOf(range)) left.push({ offset, length: endOf(range) - offset })
  }
  return left
}

export const intersect = (a: ByteRange[], b: ByteRange[]): ByteRange[] => subtract(a, subtract(a, b))
