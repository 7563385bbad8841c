// From fetched pages to a leaf's rows. It needs only plain data and a decoder, so any thread can do it.

import { concatColumns } from '../../../arrow/concat.ts'
import { sliceColumn } from '../../../arrow/slice.ts'
import { takeColumn } from '../../../arrow/take.ts'
import type { Column, DataType } from '../../../arrow/types.ts'
import type { RowRange, RowSelection } from '../../../base/row-selection.ts'
import type { Decoder, PageRun, RunSpan, SpanResult } from '../types.ts'

/** Rows `start` to `end` of the file, which lie in a decoded column from `at` on. */
export interface PlacedRows extends RowRange {
  readonly at: number
  /** The column has only those of them that are asked for. */
  readonly isPicked?: boolean
}

export interface DecodedRows extends PlacedRows {
  readonly column: Column
}

export interface DecodeJob {
  readonly run: PageRun
  /** The number of all rows that start in the pages, or the span of them that is wanted. */
  readonly rows: number | RunSpan
}

/** Only a job whose pages or dictionary were cut can fall short. */
export async function decodeJob(decoder: Decoder, { run, rows }: DecodeJob, signal: AbortSignal): Promise<SpanResult> {
  if (typeof rows !== 'number') return decoder.decodeSpan(run, rows, signal)
  return { column: concatColumns(run.leaf.decodedType, await decoder.decode(run, rows, signal)) }
}

/** The pieces hold all of `rows`, and may overlap. A piece's whole column is passed on uncopied. */
export function gatherRows(type: DataType, pieces: readonly DecodedRows[], rows: RowSelection): Column {
  const parts: Column[] = []
  let done = rows.start
  for (const { start, end, column, at, isPicked } of [...pieces].sort((a, b) => a.start - b.start || b.end - a.end)) {
    const part = rows.intersect({ start: Math.max(start, done), end })
    if (part.size === 0) continue
    const base = start - at
    if (isPicked) parts.push(sliceColumn(type, column, column.length - part.size, column.length))
    else if (part.contiguous) parts.push(sliceColumn(type, column, part.start - base, part.end - base))
    else parts.push(takeColumn(type, column, part.indices(base)))
    done = part.end
  }
  return concatColumns(type, parts)
}
