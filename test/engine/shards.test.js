import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { open, scan } from 'parquet-fetch'
import { expect, onTestFinished, test } from 'vitest'
import { failure, idsOf, numbered, range } from './support.js'

function folderOf(...firsts) {
  const folder = `${mkdtempSync(join(tmpdir(), 'shards-'))}/`
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const add = (first, rows = 100) => writeFileSync(`${folder}${first}.parquet`, numbered(first, rows))
  for (const first of firsts) add(first)
  return { folder, add }
}

const readAll = async (read) => (await Promise.all(range(0, 3).map((index) => idsOf(read({ index, count: 3 }))))).flat()

test.each(['', '*.parquet'])(
  'shards of a folder or a glob ("%s") need a snapshot, and then fit together',
  async (glob) => {
    const source = folderOf(100, 200, 300, 400).folder + glob
    const error = await failure(scan(source, { shard: { index: 0, count: 3 } }).count())
    expect([error.code, error.message]).toEqual(['INVALID_QUERY', expect.stringContaining('snapshot()')])
    const snapshot = await scan(source, { where: { id: 5 } }).snapshot()
    expect(snapshot.length).toBeLessThan(64)
    expect(await readAll((shard) => scan(source, { shard: { ...shard, snapshot } }))).toEqual(range(100, 500))
  },
)

test.each([
  ['arrives', ({ add }) => add(500)],
  ['is replaced', ({ add }) => add(200, 7)],
  ['is deleted', ({ folder }) => rmSync(`${folder}100.parquet`)],
])('a shard is FILE_CHANGED once a file %s', async (_, change) => {
  const files = folderOf(100, 200, 300)
  const snapshot = await scan(files.folder).snapshot()
  change(files)
  expect((await failure(scan(files.folder, { shard: { index: 1, count: 2, snapshot } }).count())).code).toBe(
    'FILE_CHANGED',
  )
})

test('a dataset needs no snapshot, and keeps to the files that it opened', async () => {
  const { folder, add } = folderOf(100, 200)
  const dataset = await open(folder)
  add(300)
  expect(await readAll((shard) => dataset.scan({ shard }))).toEqual(range(100, 300))
})

test('a snapshot of named files pins their versions', async () => {
  const { folder, add } = folderOf(100)
  const file = `${folder}100.parquet`
  const shard = { index: 0, count: 1, snapshot: await scan(file).snapshot() }
  expect(await scan(file, { shard }).count()).toBe(100)
  add(100, 50)
  expect((await failure(scan(file, { shard }).count())).code).toBe('FILE_CHANGED')
})

test("a shard's cursor goes on without the snapshot, and text that is no snapshot is refused", async () => {
  const { folder } = folderOf(100, 200)
  const shard = { index: 1, count: 2 }
  const first = scan(folder, { shard: { ...shard, snapshot: await scan(folder).snapshot() }, limit: 1 })
  const [id] = await idsOf(first)
  expect(await idsOf(scan(folder, { shard, cursor: first.cursor(), limit: 1 }))).toEqual([id + 1])
  expect((await failure(scan(folder, { shard: { ...shard, snapshot: 'latest' } }).count())).code).toBe('INVALID_QUERY')
})
