import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { open, parseWhere, scan } from 'parquet-fetch'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { adviseOnLayout } from '../../src/cli/advice.ts'
import { formatTable } from '../../src/cli/table.ts'
import { ints, numbered, parquetOf, strings } from '../engine/support.js'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { startLoopback } from '../support/loopback.js'

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
const small = parquetOf({ id: ints([1, 20, 300]), note: strings(['plain', 'red\x1b[31m\nline', '日本']) })
const large = numbered(0, 600_000, { pageIndex: false })
const store = await startLoopback({ files: { 'small.parquet': small, 'large.parquet': large } })
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
writeFileSync(join(folder, 'my file.parquet'), small)
afterAll(async () => {
  await store.close()
  rmSync(folder, { recursive: true })
})

const start = (args, env = {}) => spawn(process.execPath, [CLI, ...args], { cwd: folder, env })
async function run(args, env) {
  const child = start(args, env)
  const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { out, err, code }
}

test('head prints a table with control characters escaped, or CSV, or NDJSON into a pipe', async () => {
  const [table, csv, piped] = await Promise.all([
    run(['head', 'my file.parquet', '--format', 'table']),
    run(['head', store.url('small.parquet'), '--format=csv', '--columns', 'id', '--where', 'id > 1']),
    run(['head', store.url('small.parquet'), '--limit', '1']),
  ])
  expect(table.out).toBe(' id  note\n---  -------------------\n  1  plain\n 20  red\\u001b[31m\\nline\n300  日本\n')
  expect(csv.out).toBe('id\n20\n300\n')
  expect(piped).toEqual({ out: '{"id":1,"note":"plain"}\n', err: '', code: 0 })
})

test('a narrow terminal gets several tables, and only text is cut', () => {
  const columns = [
    { title: 'n', cells: ['123456789012'], numeric: true },
    { title: 'text', cells: ['日本語日本語日本語'] },
  ]
  expect(formatTable(columns, 10)).toBe('           n\n------------\n123456789012\n\ntext\n---------\n日本語日…\n')
})

test('count and inspect', async () => {
  const [count, inspect] = await Promise.all([
    run(['count', store.url('large.parquet'), '--where', 'id < 70']),
    run(['inspect', store.url('large.parquet')]),
  ])
  expect(count.out).toBe('70\n')
  expect(inspect.out).toMatch(/Rows +600,000\n.*\nid +int32 +2\.4 MB.*Write a page index.*Compress it/s)
})

test('a sorted file needs no advice to sort it, and a shuffled one does', async () => {
  const dataset = await open(new Blob([numbered(0, 200_000, { groupRows: 50_000 })]))
  const metadata = await dataset.metadata(0)
  const rowGroups = metadata.rowGroups.map((group) => ({ ...group, chunks: group.chunks.slice(1) }))
  expect(JSON.stringify(adviseOnLayout(dataset.files, metadata))).not.toContain('Sort')
  expect(JSON.stringify(adviseOnLayout(dataset.files, { ...metadata, rowGroups }))).toContain('Sort')
})

const ORDERS = 'SELECT i AS id, hash(i) % 1000000000 AS code, md5(i::TEXT) AS note FROM range(400000) t(i)'

test.each([
  ['code < 2000000', '--sort code'],
  ['id >= 200000 AND id < 200010', '--page-bytes'],
  ["note = 'c4ca4238a0b923820dcc509a6f75849b'", '--bloom note'],
])('following the advice on %s cuts its bytes', async (where, flag) => {
  const fetched = async (name) => {
    const rows = scan(join(folder, name), { where: parseWhere(where) })
    const ids = (await rows.toArray()).map(({ id }) => id).sort()
    return { ids, bytes: rows.metrics().bytesFetched }
  }
  writeFileSync(join(folder, 'orders.parquet'), await writtenByDuckDb(ORDERS))
  const { out } = await run(['inspect', 'orders.parquet', '--where', where])
  expect(out).toMatch(/would fetch:\nLikely [\d.]+ MB/)
  const [, line] = /parquet-fetch (convert .*)/.exec(out)
  expect(line).toContain(flag)
  expect((await run([...line.split(' '), '--overwrite'])).code).toBe(0)
  const [before, after] = [await fetched('orders.parquet'), await fetched('orders-fast.parquet')]
  expect(after.ids).toEqual(before.ids)
  expect(after.bytes * (flag.includes('bloom') ? 2 : 5)).toBeLessThan(before.bytes)
  expect((await run(['inspect', 'orders-fast.parquet', '--where', where])).out).toContain('We see nothing')
})

test('convert partitions and sorts, and names its flags in a refusal', async () => {
  expect((await run(['convert', 'my file.parquet', 'parts/', '--partition', 'id', '--sort', 'note:desc'])).code).toBe(0)
  expect(readdirSync(join(folder, 'parts')).sort()).toEqual(['_SUCCESS', 'id=1', 'id=20', 'id=300'])
  expect((await run(['convert', 'my file.parquet', 'b.parquet', '--bloom', 'ids'])).err).toMatch(/--bloom names "ids"/)
})

test('convert writes a target once, and again only with --overwrite', async () => {
  const args = ['convert', 'my file.parquet', 'out/a.parquet', '--where', 'id = 20', '--compression', 'zstd']
  expect(await run(args)).toMatchObject({ code: 0, out: '', err: expect.stringContaining('Wrote 1 row,') })
  const written = await open(new Blob([readFileSync(join(folder, 'out/a.parquet'))]))
  expect([written.numRows, (await written.metadata(0)).rowGroups[0].chunks[0].codec]).toEqual([1, 'ZSTD'])
  expect(await run(args)).toMatchObject({ code: 1, err: expect.stringMatching(/ALREADY_EXISTS.*--overwrite/) })
  expect((await run([...args, '--overwrite'])).code).toBe(0)
})

test('AWS variables sign the requests', async () => {
  const bucket = await startLoopback({ files: { 'b/a.parquet': small } })
  onTestFinished(bucket.close)
  const env = {
    AWS_ENDPOINT_URL: bucket.origin,
    AWS_ACCESS_KEY_ID: 'key',
    AWS_SECRET_ACCESS_KEY: 's',
    AWS_REGION: 'eu-west-1',
  }
  expect((await run(['count', 's3://b/a.parquet'], env)).out).toBe('3\n')
  expect(decodeURIComponent(JSON.stringify(bucket.log))).toMatch(/Credential=key\/\d+\/eu-west-1/)
})

test('a closed pipe ends it quietly', async () => {
  const child = start(['head', store.url('large.parquet'), '--limit', '600000'])
  await once(child.stdout, 'data')
  child.stdout.destroy()
  const [err, [code]] = await Promise.all([text(child.stderr), once(child, 'close')])
  expect([err.replace(/.*planned so far\n/g, ''), code]).toEqual(['', 0])
})

test('long work shows progress, and Ctrl-C leaves no partial target', async () => {
  const slow = await startLoopback({ files: { 'large.parquet': large }, bandwidth: 2.5e5 })
  onTestFinished(slow.close)
  const child = start(['convert', slow.url('large.parquet'), 'stopped/a.csv'])
  expect(String(await once(child.stderr, 'data'))).toMatch(/B of .* planned/)
  child.kill('SIGINT')
  expect(await once(child, 'close')).toEqual([130, null])
  expect(readdirSync(folder, { recursive: true }).filter((path) => path.startsWith('stopped/'))).toEqual([])
})

test.concurrent.each([
  [[], 2, /command is one of/],
  [['head', 'a', '--colums', 'x'], 2, /Unknown option '--colums'/],
  [['count', 'a', '--limit', '1'], 2, /takes no --limit/],
  [['convert', 'a'], 2, /SOURCE and TARGET/],
  [['convert', 'my file.parquet', 'file:///a%2Fb/x.csv'], 1, /INVALID_QUERY.*local file/],
  [['head', 'missing.parquet'], 1, /NOT_FOUND.*missing\.parquet/],
  [['head', 'my file.parquet', '--where', 'id >'], 1, /INVALID_QUERY/],
])('%j exits with %i and one line', async (args, code, message) => {
  const result = await run(args)
  expect([result.code, result.out, result.err.split('\n').length]).toEqual([code, '', 2])
  expect(result.err).toMatch(message)
})

test('--help', async () => {
  expect(await run(['--help'])).toMatchObject({ code: 0, out: expect.stringContaining('parquet-fetch convert') })
})

test('sql prints rows or writes them, and tells where a mistake is', async () => {
  const text = `SELECT id * 2 AS twice FROM 'my file.parquet' JOIN '${store.url('small.parquet')}' USING (id) ORDER BY 1`
  const [csv, written, wrong, idle] = await Promise.all([
    run(['sql', text, '--format', 'csv']),
    run(['sql', text, '--output', 'twice.parquet']),
    run(['sql', "SELECT idd FROM 'my file.parquet'"]),
    run(['sql', text, '--compression', 'zstd']),
  ])
  expect(csv).toEqual({ out: 'twice\n2\n40\n600\n', err: '', code: 0 })
  expect(written).toMatchObject({ out: '', code: 0 })
  expect(await scan(join(folder, 'twice.parquet')).toArray()).toEqual([{ twice: 2 }, { twice: 40 }, { twice: 600 }])
  expect(wrong).toMatchObject({ err: expect.stringContaining('"id"? (line 1, column 8)'), code: 1 })
  expect(idle).toMatchObject({ err: expect.stringContaining('needs --output'), code: 2 })
})
