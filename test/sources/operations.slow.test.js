// All that a scan does, on the same rows in Delta and Paimon tables that hold deleted and replaced ones too.
import { parquetReadObjects } from 'hyparquet'
import { beforeAll, describe, expect, test } from 'vitest'
import { fuzz } from '../fuzz/fuzz.ts'
import { mutate, mutateText } from '../fuzz/mutate.ts'
import { deltaEvents, LIVE_IDS as LIVE } from './delta-writer.js'
import { onS3, onWeb, range, roundTrips } from './hosts.js'
import { failure, ids, inMemory } from './iceberg-support.js'
import { paimonEvents } from './paimon-writer.js'

const sorted = (numbers) => numbers.toSorted((a, b) => a - b)

describe.each([
  ['Delta', 'delta', deltaEvents],
  ['Paimon, merged', 'paimon', () => paimonEvents({ codec: 'null' })],
  ['Paimon with deletion vectors', 'paimon', () => paimonEvents({ vectors: true })],
])('%s', (_, format, make) => {
  let files
  let table
  let all
  beforeAll(async () => {
    ;({ files } = await make())
    table = await inMemory(files)
    all = await ids(table.scan())
  })

  test('gives the live rows, from a store that lists and from one that does not', async () => {
    const expected = LIVE.map((id) => ({ id, part: id < 200 ? 'a' : 'b', value: 10 * id }))
    for (const { scan } of [table, await onS3(files), await onWeb(files, format)]) {
      expect((await scan().toArray({ values: 'js' })).sort((a, b) => a.id - b.id)).toEqual(expected)
    }
  })

  test.each([
    [{ value: -1 }, () => false],
    [{ value: { $lt: 500 } }, (id) => id < 50],
    [{ id: { $in: [6, 7, 8, 399] } }, (id) => [6, 8].includes(id)],
    [{ $or: [{ id: { $gt: 390 } }, { value: 30 }] }, (id) => id > 390 || id === 3],
    [{ part: 'b', $not: { id: { $gte: 210 } } }, (id) => id >= 200 && id < 210],
  ])('filters and counts %j', async (where, holds) => {
    for (const prune of [true, false]) {
      expect(sorted(await ids(table.scan({ where, prune })))).toEqual(LIVE.filter(holds))
      expect(await table.scan({ where, prune }).count()).toBe(LIVE.filter(holds).length)
    }
  })

  test('windows, order, shards and cursors count live rows only', async () => {
    for (const offset of [0, 84, 85, 86, 200, 340]) {
      expect(await ids(table.scan({ offset, limit: 90 }))).toEqual(all.slice(offset, offset + 90))
    }
    const orderBy = { column: 'value' }
    expect(await ids(table.scan({ orderBy, offset: 5, limit: 4 }))).toEqual(LIVE.slice(5, 9))
    const snapshot = await table.scan().snapshot()
    const shards = range(0, 5).map((index) => ids(table.scan({ shard: { index, count: 5, snapshot } })))
    expect((await Promise.all(shards)).flat()).toEqual(all)

    const paged = []
    let cursor
    do {
      const page = table.scan({ limit: 70, cursor })
      paged.push(...(await ids(page)))
      cursor = page.cursor()
    } while (cursor)
    expect(paged).toEqual(all)
  })

  test('aggregates and exports leave out deleted rows', async () => {
    const select = { rows: { $count: '*' }, least: { $min: 'value' }, most: { $max: 'id' } }
    expect(await table.client.aggregate(table.url, { groupBy: ['part'], select }).toArray({ values: 'js' })).toEqual([
      { part: 'a', rows: 171, least: 10, most: 199 },
      { part: 'b', rows: 171, least: 2000, most: 398 },
    ])
    const file = await new Response(table.scan().toStream('parquet')).arrayBuffer()
    expect((await parquetReadObjects({ file })).map(({ id }) => Number(id))).toEqual(all)
  })

  test('a dataset and explain() describe the table', async () => {
    const dataset = await table.client.open(table.url)
    expect(dataset.table).toEqual({ format, version: format === 'delta' ? '6' : '4' })
    expect(dataset.files.at(-1).partition).toEqual({ part: 'b' })
    expect(await ids(dataset.scan({ offset: 100, limit: 5 }))).toEqual(all.slice(100, 105))
    expect(await dataset.scan({ where: { part: 'a' } }).count()).toBe(171)
    const plan = await table.scan({ where: { id: 250 } }).explain()
    expect(plan.files.filter(({ skipped }) => !skipped).length).toBeLessThanOrEqual(format === 'delta' ? 1 : 2)
    expect(plan.files.some(({ skipped }) => skipped === 'statistics')).toBe(true)
  })

  test('one id opens only the files that may hold it, in few round trips', async () => {
    const { scan, host, paths } = await onWeb(files, format, { latency: 60 })
    expect(await ids(scan({ where: { id: 250 } }))).toEqual([250])
    expect(new Set(paths(/^t\/[^_].*parquet$/)).size).toBeLessThanOrEqual(format === 'delta' ? 1 : 2)
    expect(roundTrips(host)).toBeLessThanOrEqual(8)
  })

  test('a file that is missing or cut short is an error, never fewer rows', async () => {
    const { scan: whole, paths } = await onWeb(files, format)
    await whole().toTable()
    const needed = new Set(
      paths(/manifest|index|dv\/|schema-0|snapshot-4|checkpoint\.|parquet$/).map((path) => path.slice(2)),
    )
    const damaged = { ...files }
    const { scan, client } = await onWeb(damaged, format)
    for (const path of needed) {
      // Without its checkpoint a Delta log is still whole.
      for (const bytes of [files[path].subarray(0, -9), ...(path.includes('checkpoint') ? [] : [undefined])]) {
        Object.assign(damaged, files, { [path]: bytes })
        if (!bytes) delete damaged[path]
        await client.clearCache()
        expect((await failure(scan())).code, path).toMatch(/INVALID_FILE|NOT_FOUND|FILE_CHANGED/)
      }
    }
  })

  fuzz('changed metadata', 30, async (random) => {
    const path = random.pick(Object.keys(files).filter((name) => !/^[^_].*parquet$/.test(name)))
    const isText = /json$|snapshot|schema/.test(path) && random.below(2)
    const bytes = isText ? Buffer.from(mutateText(random, String(files[path]))) : mutate(random, files[path])
    const { scan, remove } = await inMemory({ ...files, [path]: bytes })
    await scan({ where: { id: { $gte: 150 } } })
      .toTable()
      .finally(remove)
  })
})
