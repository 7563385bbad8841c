// Text that is parsed, and files that are encoded, in several threads are the same as in one.

import { createHash } from 'node:crypto'
import { createClient } from 'parquet-fetch'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { collect } from './support.ts'

const ROWS = 90_000
const [alone, shared] = [0, 2].map((workers) => createClient({ workers }))
beforeAll(() => shared.ready())
afterAll(() => Promise.all([alone.close(), shared.close()]))

const rows = Array.from({ length: ROWS }, (_, id) => ({
  id,
  kind: `kind ${id % 7}`,
  // From the middle on, most line breaks lie inside a value, and what follows them looks like a row.
  note: id < ROWS / 2 ? `a plain note about row ${id}, é` : `row ${id}\n1,kind 1,x\n2,kind 2,y\n`,
}))
const csv = `id,kind,note\n${rows.map(({ id, kind, note }) => `${id},${kind},"${note}"\n`).join('')}`
const ndjson = rows.map((row) => `${JSON.stringify(row, null, row.id < ROWS / 2 ? 0 : 1)}\n`).join('')
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')

test.each([
  ['a.csv', csv],
  ['a.ndjson', ndjson],
  ['a.json', JSON.stringify(rows).replaceAll('},', '},\n')],
])('%s gives its rows, also where a block starts inside a record', async (name, text) => {
  const read = await shared.scan(new File([text], name)).toArray({ values: 'js' })
  expect(digest(JSON.stringify(read))).toBe(digest(JSON.stringify(rows)))
})

test('a value that does not fit names its line, and a limit before it spares the error', async () => {
  const lines = ndjson.split('\n')
  const file = new File([lines.with(40_000, '{"id":"x"}').join('\n')], 'a.ndjson')
  await expect(shared.scan(file).toTable()).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringContaining('Line 40001,'),
  })
  expect((await shared.scan(file, { limit: 20_000 }).toTable()).numRows).toBe(20_000)
})

test.each([
  ['csv', {}],
  ['ndjson', { sortBy: ['kind'] }],
  ['parquet', { rowGroupRows: 20_000, bloomFilters: ['id'] }],
  ['parquet', { compression: 'zstd', sortBy: ['kind'] }],
])('%s with %j has the same bytes', async (format, options) => {
  const source = new Blob([await collect(alone.scan(new File([csv], 'a.csv')).toStream('parquet'))])
  const [expected, got] = await Promise.all(
    [alone, shared].map((client) => collect(client.scan(source, { batchRows: 9000 }).toStream(format, options))),
  )
  expect(digest(got)).toBe(digest(expected))
})

test('the cursor of a stream that is read ahead never passes the rows that have gone out', async () => {
  const source = new File([await collect(alone.scan(new File([csv], 'a.csv')).toStream('parquet'))], 'a.parquet')
  const scan = shared.scan(source, { batchRows: 9000 })
  let lines = 0
  for await (const chunk of scan.toStream('ndjson')) {
    lines += chunk.filter((byte) => byte === 10).length
    if (lines > 30_000) break
  }
  const [{ id }] = await shared.scan(source, { cursor: scan.cursor(), limit: 1 }).toArray({ values: 'js' })
  expect(id).toBeLessThanOrEqual(lines)
  expect(id).toBeGreaterThanOrEqual(lines - 9000)
})
