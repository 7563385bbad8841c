import { asyncBufferFromUrl, parquetRead, parquetReadObjects } from 'hyparquet'
import { snappyUncompressor } from 'hysnappy'

export function start() {
  const compressors = { SNAPPY: snappyUncompressor() }

  async function readFile({ columns, ids, limit, offset = 0, check }, url, take) {
    // Without `no-store`, Chromium sends the ranges of one URL one at a time.
    const file = await asyncBufferFromUrl({ url, requestInit: { cache: 'no-store' } })
    const options = { file, columns, compressors }
    if (ids === undefined && limit === undefined) {
      // Columns as they are decoded: no row objects.
      return parquetRead({ ...options, onChunk: (chunk) => chunk.columnName === check && take(chunk.columnData) })
    }
    const selection = ids
      ? { filter: { id: { $in: ids.map(BigInt) } }, usePageIndex: true, useBloomFilters: true }
      : { rowStart: offset, rowEnd: offset + limit }
    const rows = await parquetReadObjects({ ...options, ...selection, useOffsetIndex: true })
    take(rows.map((row) => row[check]))
  }

  return (workload, urls, take) => Promise.all(urls.map((url) => readFile(workload, url, take)))
}
