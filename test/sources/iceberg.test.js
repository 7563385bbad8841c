import { gzipSync } from 'node:zlib'
import { createClient } from 'parquet-fetch'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { fuzz } from '../fuzz/fuzz.ts'
import { mutate, mutateText } from '../fuzz/mutate.ts'
import { startLoopback } from '../support/loopback.js'
import { startS3 } from '../support/s3-server.js'
import { onWeb as onWebAs, range } from './hosts.js'
import { failure, ids, inMemory } from './iceberg-support.js'
import { eventsTable, FIRST_TIME, IcebergWriter, int32, int64, struct } from './iceberg-writer.js'
import { framed, vectorOf } from './roaring-writer.ts'

const ID = [[1, 'id', 'long']]
const rangeOf = (start, end) => `SELECT range AS id FROM range(${start}, ${end})`
let events
beforeAll(async () => {
  events = await eventsTable({ codec: 'null' })
})

const onWeb = (files, options) => onWebAs(files, 'iceberg', options)

describe('what a scan does', () => {
  test('windows, counts, order, shards and aggregates leave out deleted rows', async () => {
    const { scan, client, url } = await inMemory(events.files)
    expect(await ids(scan())).toEqual(events.ids)
    expect(await ids(scan({ offset: 9, limit: 10 }))).toEqual(events.ids.slice(9, 19))
    expect(await scan({ where: { id: { $gte: 14 } } }).count()).toBe(13)
    expect(await ids(scan({ orderBy: { column: 'id' }, limit: 2 }))).toEqual([1, 2])
    const snapshot = await scan().snapshot()
    const shards = await Promise.all([0, 1].map((index) => ids(scan({ shard: { index, count: 2, snapshot } }))))
    expect(shards.flat()).toEqual(events.ids)
    const select = { rows: { $count: '*' }, least: { $min: 'id' } }
    expect(await client.aggregate(url, { groupBy: ['part'], select }).toArray({ values: 'js' })).toEqual([
      { part: 0, rows: 8, least: 1 },
      { part: 1, rows: 9, least: 10 },
      { part: 2, rows: 8, least: 20 },
    ])
    const { files } = await scan({ where: { id: 12 } }).explain()
    expect(files.map(({ skipped }) => skipped)).toEqual(['statistics', undefined, 'statistics'])
  })

  test('travels by version and by time', async () => {
    const { scan, client, url } = await inMemory(events.files)
    expect(await scan({ version: events.first }).count()).toBe(30)
    expect(await scan({ version: BigInt(events.second) }).count()).toBe(25)
    expect(await scan({ asOf: new Date(FIRST_TIME + 1999) }).count()).toBe(30)
    expect((await failure(scan({ asOf: new Date(FIRST_TIME) }))).code).toBe('NOT_FOUND')
    expect((await failure(scan({ version: 5 }))).code).toBe('NOT_FOUND')
    const dataset = await client.open(url)
    expect(dataset.table).toEqual({ format: 'iceberg', version: events.second })
    expect(dataset.files.map(({ partition }) => partition)).toEqual([{ p0: '0' }, { p0: '1' }, { p0: '2' }])
    expect(await dataset.history()).toEqual([
      { version: events.second, time: new Date(FIRST_TIME + 2000) },
      { version: events.first, time: new Date(FIRST_TIME + 1000) },
    ])
    expect(await ids(dataset.scan({ where: { part: 2 } }))).toEqual(events.ids.slice(-8))
  })

  test('a cursor keeps its snapshot and its schema while the table moves on', async () => {
    const table = new IcebergWriter({ schema: ID })
    table.commit([await table.data(rangeOf(0, 6), { rows: 6 })])
    table.evolve([...ID, [2, 'added', 'int', { 'initial-default': 7 }]])
    const { scan } = await onWeb(table.files)
    const first = scan({ limit: 4 })
    await first.toTable()
    table.evolve(ID)
    table.commit([await table.data(rangeOf(6, 9), { rows: 3 })])
    expect(await scan({ cursor: first.cursor() }).toArray({ values: 'js' })).toEqual([
      { id: 4, added: 7 },
      { id: 5, added: 7 },
    ])
    expect(await ids(scan())).toEqual(range(0, 9))
  })

  test('a table with no snapshot has its columns and no rows', async () => {
    const { client, url } = await inMemory(new IcebergWriter({ schema: ID }).files)
    const dataset = await client.open(url)
    expect([dataset.schema.names, dataset.numRows, await dataset.history()]).toEqual([['id'], 0, []])
    expect(await client.scan(url, { version: dataset.table.version }).count()).toBe(0)
  })
})

describe('requests', () => {
  test('a count opens no data file, and a filter leaves out manifests', async () => {
    const { scan, paths } = await onWeb(events.files)
    expect(await scan({ version: events.first, where: { part: 1 } }).count()).toBe(10)
    expect(paths(/-m0\.avro/)).toHaveLength(1)
    expect(await scan({ version: events.first }).count()).toBe(30)
    expect([paths(/-m0\.avro/).length, paths(/snap-/).length, paths(/parquet/).length]).toEqual([3, 1, 0])
  })

  test('a small data file costs one request, and its cached footer needs no confirmation', async () => {
    const { host, scan, paths } = await onWeb(events.files)
    expect(await ids(scan({ version: events.first, where: { id: 12 } }))).toEqual([12])
    expect(paths(/parquet/)).toHaveLength(1)
    host.clearLog()
    await scan({ version: events.first, where: { id: 12 } }).explain()
    expect(paths(/avro|parquet/)).toEqual([])
  })
})

describe('finding the table', () => {
  const withHint = (hint) => ({ ...events.files, 'metadata/version-hint.text': Buffer.from(hint) })

  test.each(['1', '', 'v3', 'v3.metadata.json'])('from the hint %j', async (hint) => {
    expect(await ids((await onWeb(withHint(hint))).scan())).toEqual(events.ids)
  })

  test('far past a hint, gzipped, on a host that answers a missing file with a page', async () => {
    const files = withHint('2')
    for (let version = 3; version < 200; version++)
      files[`metadata/v${version}.metadata.json`] = files['metadata/v2.metadata.json']
    files['metadata/v200.gz.metadata.json'] = gzipSync(events.text)
    const onRequest = ({ path }) =>
      files[path.slice('t/'.length)] ? undefined : { status: 200, body: '<!doctype html>' }
    const { scan, paths } = await onWeb(files, { onRequest })
    expect(await ids(scan())).toEqual(events.ids)
    expect(paths(/json/).length).toBeLessThan(40)
  })

  test('from the name of a metadata file, which need not be the newest', async () => {
    const { client, host } = await onWeb(events.files)
    expect(await client.scan(`${host.url('t/metadata/v2.metadata.json')}?signature=1`).count()).toBe(30)
  })

  test('a refusal is not taken for a missing table', async () => {
    const { scan } = await onWeb({}, { onRequest: () => ({ status: 403 }) })
    expect((await failure(scan())).code).toBe('ACCESS_DENIED')
    expect((await failure((await onWeb({})).scan())).code).toBe('NOT_FOUND')
  })

  test('from a listing, without going through all of its data files', async () => {
    const s3 = await startS3()
    onTestFinished(s3.close)
    for (const [key, bytes] of Object.entries(events.under('lake/t/'))) s3.put(key, bytes)
    const client = createClient({ stores: { 's3://': s3.options } })
    const listings = () => s3.requests.splice(0).filter(({ query }) => query.has('list-type')).length
    expect([await ids(client.scan('s3://data/lake/t/')), listings()]).toEqual([events.ids, 1])
    expect(await failure(client.scan('s3://data/lake/'))).toMatchObject({
      code: 'INVALID_QUERY',
      url: 's3://data/lake/t/',
    })
    expect((await client.open('s3://data/lake/t/', { format: 'parquet', unionByName: true })).files).toHaveLength(6)
    expect(
      (await client.open('s3://data/lake/t/data/*.parquet', { format: 'parquet', unionByName: true })).files,
    ).toHaveLength(6)
    for (let at = 0; at < 6000; at++) s3.put(`lake/t/data/orphan-${at}.parquet`, 'x')
    listings()
    expect([await ids(client.scan('s3://data/lake/t/')), listings()]).toEqual([events.ids, 5])
  })

  test('does not choose between two commits of one number', async () => {
    const rivals = Object.fromEntries(
      ['a', 'b'].map((name) => [`metadata/00009-${name}.metadata.json`, Buffer.from(events.text)]),
    )
    const { scan } = await inMemory({ ...events.files, ...rivals })
    expect((await failure(scan())).message).toContain('only a catalog knows')
  })
})

describe('columns', () => {
  test('go by id at every depth, with promotions and defaults', async () => {
    const list = (fields) => ({ type: 'list', 'element-id': 6, element: struct(fields) })
    const table = new IcebergWriter({ schema: ID })
    const select = `SELECT range::INT AS id, DATE '2024-02-29' AS day,
      CASE WHEN range = 0 THEN {a: 1, b: 2} END AS s, [{x: 1.5::FLOAT}] AS l FROM range(2)`
    const fieldIds =
      '{id: 1, day: 9, s: {__duckdb_field_id: 2, a: 3, b: 4}, l: {__duckdb_field_id: 5, element: {__duckdb_field_id: 6, x: 7}}}'
    table.commit([
      await table.data(select, {
        ids: fieldIds,
        rows: 2,
        bounds: { 1: [int32(0), int32(1)], 9: [int32(19782), int32(19782)] },
      }),
    ])
    const map = { type: 'map', 'key-id': 12, key: 'string', 'value-id': 13, value: 'decimal(4, 2)' }
    table.evolve([
      ...ID,
      [9, 'at', 'timestamp'],
      [
        2,
        's',
        struct([
          [4, 'a', 'long'],
          [8, 'b', 'string', { 'initial-default': 'new' }],
        ]),
      ],
      [5, 'l', list([[7, 'y', 'double']])],
      [11, 'm', map, { 'initial-default': { keys: ['k'], values: ['1.50'] } }],
      [14, 'nothing', 'unknown'],
    ])
    const { scan } = await inMemory(table.files)
    const rows = await scan({ where: { at: { $gte: '2024-02-29T00:00:00' } } }).toArray({ values: 'json' })
    expect(rows.map(({ s }) => s)).toEqual([{ a: '2', b: 'new' }, null])
    expect(rows[1]).toMatchObject({ at: expect.stringMatching(/^2024-02-29T00:00:00/), l: [{ y: 1.5 }], nothing: null })
    expect(JSON.stringify(rows[1].m)).toMatch(/"k".*1\.5/)
    expect(await ids(scan({ where: { 's.b': 'new' } }))).toEqual([0])
  })

  test('without ids take the partition, then the name mapping; with neither it is an error', async () => {
    const table = new IcebergWriter({ schema: [...ID, [2, 'part', 'string']], spec: [[2, 'identity', 'string']] })
    table.commit([
      await table.data("SELECT 5::BIGINT AS old, 'stale' AS part", { ids: null, rows: 1, partition: ['a/b'] }),
    ])
    expect((await failure((await inMemory(table.files)).scan())).code).toBe('SCHEMA_MISMATCH')
    const mapping = [
      { 'field-id': 1, names: ['id', 'old'] },
      { 'field-id': 2, names: ['part'] },
    ]
    table.metadata.properties = { 'schema.name-mapping.default': JSON.stringify(mapping) }
    table.publish()
    expect(await (await inMemory(table.files)).scan().toArray()).toEqual([{ id: 5n, part: 'a/b' }])
  })
})

describe('deletes', () => {
  test('positions apply to files as old as themselves, and a vector replaces them', async () => {
    const table = new IcebergWriter({ schema: ID })
    const [a, b, later] = await Promise.all(
      [0, 5, 10].map((first) => table.data(rangeOf(first, first + 5), { rows: 5 })),
    )
    table.commit(
      [a, b],
      [
        await table.positions([
          [a, [3, 1]],
          [b, [0]],
          [later, [0]],
        ]),
      ],
    )
    const vector = framed(vectorOf([2, 4]))
    const location = { content_offset: 4, content_size_in_bytes: vector.length, referenced_data_file: b.file_path }
    const puffin = table.add(Buffer.concat([Buffer.from('PFA1'), vector]), {
      content: 1,
      file_format: 'puffin',
      rows: 2,
      ...location,
    })
    table.commit([later, { ...a, status: 2 }], [puffin])
    const { scan } = await inMemory(table.files)
    expect(await ids(scan())).toEqual([0, 2, 4, 5, 6, 8, ...range(10, 15)])
    expect(await ids(scan({ offset: 5, limit: 2 }))).toEqual([8, 10])
  })

  test('equality takes only older rows of its partition, by columns that may be null or dropped', async () => {
    const schema = [...ID, [2, 'part', 'int'], [3, 'key', 'string']]
    const table = new IcebergWriter({ schema, spec: [[2, 'identity', 'int']] })
    const data = (first, part) =>
      table.data(`SELECT ${first} + range AS id, ${part} AS part, ['a', 'b', NULL][range + 1] AS key FROM range(3)`, {
        rows: 3,
        partition: [part],
      })
    const byKey = (keys, partition) =>
      table.data(`SELECT unnest(${keys}) AS key`, { ids: '{key: 3}', content: 2, equality_ids: [3], partition })
    table.commit([await data(0, 0), await data(10, 1)])
    table.commit([await data(20, 0)], [await byKey("['a', NULL]", [0])])
    table.specs.push([])
    table.commit([await byKey("['b']", [])])
    table.evolve(schema.slice(0, 2))
    const { scan } = await inMemory(table.files)
    expect(await ids(scan())).toEqual([10, 12, 20, 22])
    expect(await scan({ where: { part: 0 } }).count()).toBe(2)
  })

  test('an equality delete whose bounds miss a file does not cost its keys', async () => {
    const table = new IcebergWriter({ schema: ID })
    const bounded = (start, end, more) =>
      table.data(rangeOf(start, end), { rows: end - start, bounds: { 1: [int64(start), int64(end - 1)] }, ...more })
    table.commit([await bounded(0, 5, { name: 'data/low.parquet' }), await bounded(5, 10)])
    table.commit([await bounded(6, 8, { content: 2, equality_ids: [1] })])
    const { scan, paths } = await onWeb(table.files)
    expect([await scan().count(), paths(/low/)]).toEqual([8, []])
  })
})

describe('refusals', () => {
  async function failureWith(members, options) {
    const table = new IcebergWriter({ schema: ID, ...options })
    table.commit([table.add(Buffer.from('x'), { rows: 1, ...members })])
    return failure((await onWeb(table.files)).scan())
  }

  test.each([
    ['ORC', { file_format: 'ORC' }],
    ['encryption', { key_metadata: Buffer.from('k') }],
    ['version 4', {}, { metadata: { 'format-version': 4 } }],
    ['another store', { file_path: 'file:///elsewhere/a.parquet' }],
  ])('%s is refused by name', async (name, members, options) => {
    expect(await failureWith(members, options)).toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringContaining(name),
    })
  })

  test('a path may not lead to another host, nor climb out of the table', async () => {
    const other = await startLoopback()
    onTestFinished(other.close)
    expect((await failureWith({ file_path: other.url('a.parquet') })).code).toBe('UNSUPPORTED')
    expect((await failureWith({ file_path: 's3://warehouse/events/../a.parquet' })).code).toBe('INVALID_FILE')
    expect(other.log).toEqual([])
  })

  test('a file that is missing or cut anywhere is an error, never fewer rows', async () => {
    const table = new IcebergWriter({ schema: ID })
    table.blockRecords = 1
    const [a, b, c] = await Promise.all([0, 1, 2].map((id) => table.data(rangeOf(id, id + 1), { rows: 1 })))
    table.commit([await table.positions([[a, [0]]])], [a, b], [c])
    for (const [path, bytes] of Object.entries(table.files).filter(([name]) => /avro$/.test(name))) {
      const { [path]: _, ...others } = table.files
      expect((await failure((await inMemory(others)).scan())).code).toBe('NOT_FOUND')
      const afterBlocks = [...bytes.toString('latin1').matchAll(/0123456789abcdef/g)].map(({ index }) => index + 16)
      for (const length of [0, 100, bytes.length - 1, ...afterBlocks.slice(0, -1)]) {
        const { scan } = await inMemory({ ...others, [path]: bytes.subarray(0, length) })
        expect((await failure(scan())).code, `${path} at ${length}`).toBe('INVALID_FILE')
      }
    }
  })
})

fuzz('damaged Iceberg metadata', 250, async (random) => {
  const path = random.pick([
    ...Object.keys(events.files).filter((name) => /avro$/.test(name)),
    ...Array(5).fill('metadata/v3.metadata.json'),
  ])
  const bytes = /json$/.test(path) ? Buffer.from(mutateText(random, events.text)) : mutate(random, events.files[path])
  const { scan, remove } = await inMemory({ ...events.files, [path]: bytes })
  await scan({ where: { part: { $gt: 0 } } })
    .count()
    .finally(remove)
})

test('a UUID that is a default becomes its text', async () => {
  const uuid = 'f0112233-4455-6677-8899-aabbccddeeff'
  const table = new IcebergWriter({ schema: ID })
  table.commit([await table.data(rangeOf(0, 1), { rows: 1 })])
  table.evolve([...ID, [2, 'u', 'uuid', { 'initial-default': uuid }]])
  const { scan } = await inMemory(table.files)
  expect(await scan({ types: { u: 'string' }, where: { u: uuid } }).toArray()).toEqual([{ id: 0n, u: uuid }])
})
