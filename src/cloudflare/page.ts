import { toRows } from '../arrow/rows.ts'
import type { TableSchema } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { ActiveRun } from '../client/active-run.ts'
import type { Rows } from '../engine/types.ts'
import { DEFAULT_PAGE_ROWS, MAX_PAGE_BYTES, MAX_PAGE_ROWS, PAGE_BATCH_BYTES } from './limits.ts'
import type { Query } from './query.ts'

/** Long names and short values make JSON many times the size of its batch. */
const PAGE_BATCH_ROWS = 500

export function pageQuery(query: Query): Query {
  const { limit = DEFAULT_PAGE_ROWS, orderBy } = query
  // An ordered page has no cursor to fetch the rest by, so it is refused and never cut.
  if (orderBy && limit > MAX_PAGE_ROWS) {
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `A page has at most ${MAX_PAGE_ROWS} rows. Lower \`limit\`, or use /scan.`,
    )
  }
  return {
    ...query,
    limit: Math.min(limit, MAX_PAGE_ROWS),
    batchBytes: PAGE_BATCH_BYTES,
    batchRows: PAGE_BATCH_ROWS,
  }
}

/** The JSON of `{ rows, cursor }`. */
export async function readPage(run: ActiveRun<Rows>, ordered: boolean): Promise<string> {
  const pieces: string[] = []
  let length = 0
  let schema!: TableSchema
  for (let item = await run.next(); item; item = await run.next()) {
    schema = item.schema ?? schema
    if (!item.batch) continue
    if (length >= MAX_PAGE_BYTES) {
      throw new ParquetFetchError(
        'LIMIT_EXCEEDED',
        `The page is over ${MAX_PAGE_BYTES} bytes. Lower \`limit\`, or use /scan.`,
      )
    }
    const rows = toRows(schema, item.batch, 'json')
    const piece = JSON.stringify(rows).slice(1, -1)
    pieces.push(piece)
    length += piece.length
    if (length >= MAX_PAGE_BYTES && !ordered) break
  }
  return `{"rows":[${pieces.join(',')}],"cursor":${JSON.stringify(run.cursor ?? null)}}`
}
