// A flat column's pages, fetched but not decoded. They are plain data, so any thread can decode any part of them.

import type { Column } from '../arrow/types.ts'
import type { RowRange } from '../base/row-selection.ts'
import { firstWhere } from '../base/search.ts'
import { damaged } from './parquet/damaged.ts'
import { type DecodeJob, decodeJob } from './parquet/read/decode-job.ts'
import { type Assembly, assembleColumn } from './parquet/schema/assemble.ts'
import type { Decoder, PageRun } from './parquet/types.ts'

export interface FetchedColumn {
  readonly assembly: Assembly
  readonly run: PageRun
  /** The first row of each page, and then the end of the last. */
  readonly borders: readonly number[]
  /** Present if nothing else reads the chunk. To be called once no job needs the pages. */
  release?(): void
}

export interface ColumnJob extends DecodeJob {
  readonly assembly: Assembly
}

/** The jobs that give these rows of consecutive chunks. */
export function cutColumn(chunks: FetchedColumn[], { start, end }: RowRange): ColumnJob[] {
  return chunks.flatMap((chunk) => {
    const own = { start: Math.max(start, chunk.borders[0]), end: Math.min(end, chunk.borders.at(-1) as number) }
    return own.start < own.end ? cutChunk(chunk, own) : []
  })
}

function cutChunk({ assembly, run, borders }: FetchedColumn, { start, end }: RowRange): ColumnJob {
  const first = firstWhere(borders.length, (at) => borders[at] > start) - 1
  const last = firstWhere(borders.length, (at) => borders[at] >= end)
  const base = borders[first]
  const rows =
    base === start && borders[last] === end ? end - start : { start: start - base, end: end - base, endsRow: true }
  return { assembly, run: { ...run, pages: run.pages.slice(first, last) }, rows }
}

export async function decodeColumn(decoder: Decoder, job: ColumnJob, signal: AbortSignal): Promise<Column> {
  const { column } = await decodeJob(decoder, job, signal)
  if (!column) throw damaged(`column "${job.run.leaf.path.join('.')}" holds fewer values than it states`)
  return assembleColumn(job.assembly, [column])
}
