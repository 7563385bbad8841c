import { expect, test } from 'vitest'
import { footerOf } from '../formats/parquet/whole-file.ts'
import { ints, parquetOf, range, serve } from './support.js'

const GROUP_ROWS = 400_000
// Each row group decodes to more than `memory`, and is stored in a fifth of it.
const kinds = range(0, 4 * GROUP_ROWS).map((row) => Math.imul(row, row * 0x9e3779b1) >>> 28)
const file = parquetOf({ kind: ints(kinds) }, { groupRows: GROUP_ROWS, pageRows: 20_000, dictionary: true })
const { leaves, rowGroups } = footerOf(file)
const middles = rowGroups.map((group) => group.chunk(leaves[0]).range).map(({ offset, length }) => offset + length / 2)

/** Whether a scan has asked for the second and the third row group by its second batch. */
async function groupsAskedFor(options) {
  const { client, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20, cache: false })
  const ranges = []
  const scan = client.scan(urls[0], { ...options, onRequest: ({ range }) => ranges.push(range) })
  let asked
  let [rows, batches] = [0, 0]
  for await (const batch of scan) {
    expect(batch.getChild('kind').get(0)).toBe(kinds[rows])
    rows += batch.numRows
    const covers = (at) => ranges.some((range) => range?.offset <= at && at < range.offset + range.length)
    if (++batches === 2) asked = middles.slice(1, 3).map(covers)
  }
  expect(rows).toBe(kinds.length)
  expect(scan.metrics().bytesFetched).toBeLessThan(1.05 * file.length)
  return asked
}

test('while a large row group is consumed, the next one is fetched, and no more', async () => {
  expect(await groupsAskedFor({})).toEqual([true, false])
})

test('nothing is fetched ahead under a limit', async () => {
  expect(await groupsAskedFor({ limit: kinds.length })).toEqual([false, false])
})
