import { gzipSync } from 'node:zlib'
import { createClient, parseWhere } from 'parquet-fetch'
import { afterAll, expect } from 'vitest'
import { footerLength } from '../../src/formats/parquet/metadata/tail.ts'
import { footerOf } from '../formats/parquet/whole-file.ts'
import { fuzz } from './fuzz.ts'
import { mutate, mutateText, overwrite } from './mutate.ts'
import { indexed, samples, withBloomFilters } from './samples.ts'

const client = createClient({ cache: false })
afterAll(() => client.close())

const blobOf = (content: Uint8Array | string) => new Blob([content as BlobPart])
/** A changed row count can promise billions of rows, and a file without columns has no page to contradict it. */
const limit = 10_000

const FILTERS = [
  "id IN (1, 2, 300) AND name LIKE 'name _%'",
  "NOT (late < 250.5 OR \"name\" = 'it''s') AND id BETWEEN -1 AND 1e3",
  "late IS NOT NULL AND name NOT ILIKE '%\\_é' OR id <> 7 AND name NOT IN ('a', 'b')",
]
const CSV = [
  'id,name,when,price\n1,"Smith, ""J""",2024-02-29,1.50\n2,,2024-03-01T10:00:00Z,-3e2\n3,"two\nlines",,\n',
  '\ufeffnote\r\n\r\na;b;c\r\n1,5;31.12.2024;true\r\n1.000,25;01.01.2025;false\r\n',
  'a\tb\n9007199254740993\t12:30:00\n007\t23:59:59.5\n',
]
const LOGS = [
  '192.0.2.1 - ann [10/Oct/2024:13:55:36 -0700] "GET /a?b=\\"c\\" HTTP/1.1" 200 2326\n'.repeat(3),
  '2001:db8::1 - - [29/Feb/2024:00:00:00 +0530] "-" 408 - "https://example.org/" "Agent \\x22 (X11)"\n'.repeat(3),
]

fuzz('whole files', 600, async (random) => {
  const file = random.pick(samples)
  const footerStart = file.length - 8 - footerLength(file, file.length)
  const changed = overwrite(random, file, random.pick([0, footerStart]))
  await client.scan(blobOf(changed), { limit, offset: random.pick([0, 0, 1, 120]) }).toArray()
})

fuzz('files that are pruned by their statistics, indexes and bloom filters', 300, async (random) => {
  const file = random.pick([indexed, withBloomFilters])
  const { leaves, rowGroups } = footerOf(file)
  const { offset, length } = rowGroups[0].chunk(leaves[leaves.length - 1]).range
  const where = random.pick([{ id: { $in: [3, 260] } }, { id: { $gt: 5 }, name: 'name 3' }])
  const orderBy = random.pick([undefined, { column: 'id', direction: 'desc' as const }])
  const scan = client.scan(blobOf(overwrite(random, file, offset + length)), { where, orderBy, limit })
  await random.pick([() => scan.toArray(), () => scan.count(), () => scan.explain()])()
})

fuzz('filter text', 1000, (random) =>
  client.scan(blobOf(indexed), { where: parseWhere(mutateText(random, random.pick(FILTERS))) }).count(),
)

const paged = [blobOf(indexed), blobOf(indexed)]
const allRows = await client.scan(paged).toArray()
const cursors = await Promise.all(
  [70, allRows.length / 2, allRows.length - 9].map(async (limit) => {
    const page = client.scan(paged, { limit })
    await page.toArray()
    return page.cursor() as string
  }),
)
const NUMBERS = ['0', '1', '2', '007', String(allRows.length / 2), String(2 ** 31), '9'.repeat(15), '9'.repeat(16)]

// A cursor is its version, file, row and digests, between dots. Most changes keep that form.
fuzz('cursors', 600, async (random) => {
  const cursor = random.pick(cursors)
  const parts = cursor.split('.')
  const at = random.below(parts[3].length)
  const changed = random.pick([
    () => mutateText(random, cursor),
    () => parts.with(1 + random.below(2), random.pick([...NUMBERS, String(random.below(1000))])).join('.'),
    () => parts.with(3, [...parts[3]].with(at, parts[3][at] === '0' ? 'f' : '0').join('')).join('.'),
    () => `${cursor}.${random.pick(NUMBERS)}`,
  ])()
  const rows = await client.scan(paged, { limit: 70, cursor: changed }).toArray()
  // One that is accepted must mean the position that it states.
  const [file, row] = changed.split('.').slice(1).map(Number)
  const start = (file * allRows.length) / 2 + Math.min(row, allRows.length / 2)
  expect(rows).toEqual(allRows.slice(start, start + 70))
})

for (const [format, texts] of [
  ['csv', CSV],
  ['httpd-log', LOGS],
] as const) {
  fuzz(format, 600, (random) => {
    const text = random.pick(texts)
    const content = random.pick([
      () => mutateText(random, text),
      () => mutateText(random, text),
      () => mutate(random, Buffer.from(text)),
      () => mutate(random, gzipSync(text)),
    ])()
    return client.scan(blobOf(content), { format }).toArray()
  })
}
