// Tables whose metadata or host misleads: each must give its true rows, or a coded error.
import { createClient } from 'parquet-fetch'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { NODE_LIMITS } from '../../src/base/limits.ts'
import { buildClient } from '../../src/client/client.ts'
import { createLocalHost } from '../../src/client/local-host.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { DeltaWriter, deltaEvents, logPath, struct } from './delta-writer.js'
import { onS3, onWeb, range } from './hosts.js'
import { failure, ids, inMemory } from './iceberg-support.js'
import { eventsTable, IcebergWriter, struct as icebergStruct, int64 } from './iceberg-writer.js'
import { PaimonWriter, paimonEvents } from './paimon-writer.js'
import { framed, vectorOf } from './roaring-writer.ts'

const ID = [[1, 'id', 'long']]
const rangeOf = (start, end) => `SELECT range AS id FROM range(${start}, ${end})`
const tables = {}
beforeAll(async () => {
  const made = await Promise.all([eventsTable(), deltaEvents(), paimonEvents({ vectors: true })])
  Object.assign(tables, { iceberg: made[0], delta: made[1], paimon: made[2] })
})
const COUNTS = { iceberg: 25, delta: 342, paimon: 342 }
const FORMATS = Object.keys(COUNTS)

describe('a host', () => {
  /** The hints lag, so that the newest version has to be probed for. */
  function lagging(format) {
    const files = { ...tables[format].files }
    if (format === 'iceberg') files['metadata/version-hint.text'] = Buffer.from('2')
    if (format === 'paimon') files['snapshot/LATEST'] = Buffer.from('1')
    return files
  }

  test.each(FORMATS.flatMap((format) => [401, 403].map((status) => [format, status])))(
    'that stops answering for a %s table with %i, at any request, never gives an older version',
    async (format, status) => {
      const files = lagging(format)
      let left = 0
      const onRequest = ({ path }) => (left-- <= 0 ? { status } : files[path.slice(2)] ? undefined : { status: 403 })
      const { url } = await onWeb(files, format, { onRequest })
      const outcomes = new Set()
      for (let allowed = 0; !outcomes.has(COUNTS[format]) && allowed < 80; allowed += 1 + (allowed >> 3)) {
        left = allowed
        const client = createClient()
        outcomes.add(
          await client
            .scan(url, { format })
            .count()
            .catch(({ code }) => code),
        )
        await client.close()
      }
      expect(outcomes).toEqual(new Set(['ACCESS_DENIED', COUNTS[format]]))
    },
  )

  test('that answers 401 for a commit has not said that it is missing', async () => {
    const { files } = tables.delta
    const { scan } = await onWeb(files, 'delta', {
      onRequest: ({ path }) => (files[path.slice(2)] ? undefined : { status: 401 }),
    })
    expect((await failure(scan())).code).toBe('ACCESS_DENIED')
  })

  test.each([
    ['iceberg', /snap-/],
    ['iceberg', /-m0/],
    ['paimon', /index-manifest/],
    ['delta', /deletion_vector/],
  ])('that answers once with a page for the %s file %s does not break later scans', async (format, pattern) => {
    let isBroken = true
    const page = { status: 200, body: `<!doctype html>${' '.repeat(2000)}` }
    const onRequest = ({ path }) => (isBroken && pattern.test(path) ? page : undefined)
    const { scan } = await onWeb(tables[format].files, format, { onRequest })
    await failure(scan())
    isBroken = false
    expect(await ids(scan())).toHaveLength(COUNTS[format])
  })

  test.each([
    ['iceberg', /-m0/],
    ['iceberg', /deletes/],
    ['paimon', /manifest-list/],
    ['delta', /deletion_vector/],
  ])('that refuses the next user the %s file %s is not overruled by the cache', async (format, pattern) => {
    let table = tables[format]
    if (pattern.test('deletes')) {
      table = new IcebergWriter({ schema: ID })
      const data = await table.data(rangeOf(0, 26), { rows: 26 })
      table.commit([data], [await table.positions([[data, [0]]], { name: 'data/deletes.parquet' })])
    }
    let user = 'first'
    const onRequest = ({ path, headers }) =>
      headers.authorization !== 'first' && pattern.test(path) ? { status: 403 } : undefined
    const { url } = await onWeb(table.files, format, { onRequest })
    const client = createClient({ stores: { [url]: { authorize: () => ({ headers: { authorization: user } }) } } })
    onTestFinished(() => client.close())
    for (const _ of range(0, 2)) expect(await ids(client.scan(url, { format }))).toHaveLength(COUNTS[format])
    user = 'second'
    expect((await failure(client.scan(url, { format }))).code).toBe('ACCESS_DENIED')
  })
})

describe('a table', () => {
  test.each([
    ['delta', '**/*.parquet'],
    ['delta', '*.parquet'],
    ['iceberg', 'data/*.parquet'],
    ['iceberg', 'data/'],
    ['paimon', 'part=a/*/*.parquet'],
    ['paimon', 'part=b/bucket-0/'],
  ])('in %s is not read as plain files through %s', async (format, glob) => {
    const { client } = await onS3(tables[format].files)
    const expected = {
      code: 'INVALID_QUERY',
      url: 's3://data/t/',
      message: expect.stringContaining("format: 'parquet'"),
    }
    expect(await failure(client.scan(`s3://data/t/${glob}`))).toMatchObject(expected)
    expect(await client.scan(`s3://data/t/${glob}`, { format: 'parquet', unionByName: true }).count()).toBeGreaterThan(
      0,
    )
  })

  test('does not keep a glob from other files beside it', async () => {
    const { client } = await onS3({ ...tables.delta.files, 'notes.csv': 'a\n1\n' })
    expect(await client.scan('s3://data/t/**/*.csv').count()).toBe(1)
  })

  test.each(['', '*/*.parquet', 'day/'])('of Hudi is refused through %j', async (glob) => {
    const name = 'day/5f1c0a52-7d0e-4c57-9a55-0d6c1f0b7a11-0_0-1-1_20250101000000000.parquet'
    const files = { '.hoodie/hoodie.properties': 'x', 'day/.hoodie_partition_metadata': 'x', [name]: 'x' }
    const error = await failure((await onS3(files)).client.scan(`s3://data/t/${glob}`))
    expect(error).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('Hudi') })
  })

  test.each([
    [[0, 1, 2, 3], [0, 1], 'INVALID_FILE'],
    [[7, 8], [0, 1], 'INVALID_FILE'],
    [[0, 1], [0, 1, 2], [2]],
  ])(
    'with the versions %j, dropped and made again with %j, never gives the dropped rows',
    async (dropped, live, expected) => {
      const files = {}
      for (const [at, numbers] of [dropped, live].entries()) {
        const table = new IcebergWriter({ schema: ID, metadata: { 'table-uuid': `uuid-${at}`, 'last-updated-ms': at } })
        table.commit([await table.data(rangeOf(at + 1, at + 2), { rows: 1 })])
        for (const [path, bytes] of Object.entries(table.files)) if (!/json$|text$/.test(path)) files[path] = bytes
        for (const number of numbers) files[`metadata/0000${number}-${at}.metadata.json`] = Buffer.from(table.text)
      }
      expect(await ids((await inMemory(files)).scan()).catch(({ code }) => code)).toEqual(expected)
    },
  )

  test.each(FORMATS)('in %s is refused where its list of files does not fit the ledger', async (format) => {
    const { url } = await onWeb(tables[format].files, format)
    const host = createLocalHost(
      { memory: 500 },
      { limits: { ...NODE_LIMITS, stateBytes: 500 }, wasm: () => expect.unreachable() },
    )
    const error = await buildClient({}, () => host)
      .scan(url, { format })
      .count()
      .catch((thrown) => thrown)
    expect(error).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining("this table's files") })
  })

  test.each([
    ['delta', deltaEvents],
    ['paimon', paimonEvents],
  ])('in %s that is made again is not taken for the one that shards began with', async (format, make) => {
    const files = { ...tables[format].files }
    const { scan } = await onWeb(files, format)
    const shard = { index: 0, count: 1, snapshot: await scan().snapshot() }
    expect(await scan({ shard }).count()).toBe(COUNTS[format])
    Object.assign(files, (await make()).files)
    expect((await failure(scan({ shard }))).code).toBe('FILE_CHANGED')
  })

  test('whose location starts with ./ is read', async () => {
    const table = new IcebergWriter({ schema: ID, location: 'lake/t', metadata: { location: './lake/t' } })
    table.commit([await table.data(rangeOf(0, 2), { rows: 2 })])
    expect(await ids((await inMemory(table.files)).scan())).toEqual([0, 1])
  })

  test.each([-40, 40])('whose recorded sizes are off by %i is read, unless the rows differ too', async (by) => {
    const table = new IcebergWriter({ schema: ID })
    const stale = (entry) => ({ ...entry, file_size_in_bytes: entry.file_size_in_bytes + by })
    const [a, b] = [await table.data(rangeOf(0, 3), { rows: 3 }), await table.data(rangeOf(3, 6), { rows: 3 })]
    const vector = framed(vectorOf([1]))
    const place = { content_offset: 50, content_size_in_bytes: vector.length, referenced_data_file: b.file_path }
    const puffin = table.add(Buffer.concat([Buffer.alloc(50), vector]), {
      content: 1,
      file_format: 'puffin',
      rows: 1,
      ...place,
    })
    table.commit([a, b].map(stale), [await table.positions([[a, [0]]]), puffin].map(stale))
    for (const { scan } of [
      await inMemory(table.files),
      await onWeb(table.files, 'iceberg'),
      await onS3(table.files),
    ]) {
      expect(await ids(scan())).toEqual([1, 2, 3, 5])
    }
    table.commit([stale(await table.data(rangeOf(6, 9), { rows: 2 }))])
    expect((await failure((await inMemory(table.files)).scan())).code).toMatch(/FILE_CHANGED|INVALID_FILE/)
  })

  test('with a column of an unknown type gives its other columns', async () => {
    const select = "SELECT 1::BIGINT AS id, 'x' AS odd"
    const iceberg = new IcebergWriter({ schema: [...ID, [2, 'odd', 'tensor']] })
    iceberg.commit([await iceberg.data(select, { rows: 1 })])
    const delta = new DeltaWriter({ id: 'long', odd: struct({ inner: 'tensor' }) })
    delta.commit({ add: await delta.data(select) })
    const paimon = new PaimonWriter([
      [0, 'id', 'BIGINT'],
      [1, 'odd', { type: 'tensor' }],
    ])
    paimon.commit([await paimon.data([{}], { select })])
    for (const { files } of [iceberg, delta, paimon]) {
      const { scan } = await inMemory(files)
      expect(await ids(scan({ columns: ['id'] }))).toEqual([1])
      for (const options of [{}, { columns: ['id'], where: { odd: { $isNull: true } } }]) {
        expect(await failure(scan(options))).toMatchObject({
          code: 'UNSUPPORTED',
          message: expect.stringContaining('"tensor"'),
        })
      }
    }
  })

  test('gives a shredded variant as the file alone does', async () => {
    const values = [
      "{n: 1, s: 'text', list: [1.5, NULL], deep: {day: DATE '2024-02-29', t: TIMESTAMP '2024-01-01 10:00:00'}}",
      "{n: -2, s: 7, extra: true, a: 'first', list: range(300)}",
      "{n: 3, deep: {id: '00112233-4455-6677-8899-aabbccddeeff'::UUID, big: 12345678901234567890.5, f: 0.5::DOUBLE}}",
      "'bare'",
      'NULL',
    ]
    const select = values.map((value) => `SELECT (${value})::VARIANT AS v`).join(' UNION ALL ')
    const inner = 'STRUCT(day DATE, t TIMESTAMP, id UUID, big DECIMAL(21, 1), f DOUBLE)'
    const table = new DeltaWriter({ v: 'variant' }, { features: ['variantShredding'] })
    const expected = []
    for (const shape of [`STRUCT(n INTEGER, s VARCHAR, list BIGINT[], deep ${inner})`, 'VARCHAR']) {
      const add = await table.data(select, { options: `, SHREDDING {'v': '${shape}'}` })
      table.commit({ add })
      const { client, url } = await inMemory({ 'a.parquet': table.files[add.path] })
      expect(String((await client.scan(url).schema()).fields[0].type)).toContain('typed_value')
      expected.push(...(await client.scan(url).toArray({ decode: true, values: 'json' })))
    }
    expect(expected[1].v).toMatchObject({ n: -2, s: 7, a: 'first' })
    expect(await (await inMemory(table.files)).scan().toArray({ decode: true, values: 'json' })).toEqual(expected)
  })

  test('of Delta drops the nanoseconds of a file, and takes a checkpoint part that has no files', async () => {
    const table = new DeltaWriter({ at: 'timestamp_ntz' })
    table.commit({
      add: await table.data(
        `SELECT unnest(['2024-01-01 00:00:00.123456789', '1969-12-31 23:59:59.9999999'])::TIMESTAMP_NS AS "at"`,
      ),
    })
    await table.checkpoint()
    const whole = logPath(1, 'checkpoint.parquet')
    const part = (number) => logPath(1, `checkpoint.000000000${number}.0000000002.parquet`)
    const { [whole]: bytes, ...files } = table.files
    const { scan } = await inMemory({
      ...files,
      [part(1)]: bytes,
      [part(2)]: await writtenByDuckDb("SELECT {appId: 'a'} AS txn"),
    })
    expect(await scan().toArray({ values: 'json' })).toEqual([
      { at: '2024-01-01T00:00:00.123456' },
      { at: '1969-12-31T23:59:59.999999' },
    ])
  })

  test('of Paimon is refused while rows that count wait for a bucket', async () => {
    const table = new PaimonWriter([[0, 'id', 'INT']], {
      primaryKeys: ['id'],
      options: { 'postpone.merge-on-read': 'true' },
    })
    table.commit([await table.data([{ id: 1 }])])
    expect(await ids((await inMemory(table.files)).scan())).toEqual([1])
    table.commit([await table.data([{ id: 2 }], { bucket: -2 })])
    expect((await failure((await inMemory(table.files)).scan())).message).toContain('postpone.merge-on-read')
  })

  test.each([
    ['DATE', 19_782, ['p=2024-02-29/', 'p=19782/']],
    ['STRING', '10:30', ['p=10:30/', 'p=10%3A30/']],
    ['TIMESTAMP(3)', 60_500, ['p=1970-01-01 00:01:00.500000/']],
  ])("of pypaimon has a %s in Python's folder or in Java's", async (type, value, folders) => {
    const table = new PaimonWriter(
      [
        [0, 'id', 'INT'],
        [1, 'p', type],
      ],
      { partitionKeys: ['p'] },
    )
    table.entryName = { name: 'ManifestEntry' }
    for (const [id, folder] of folders.entries())
      table.commit([await table.data([{ id }], { partition: [value], folder })])
    expect(await ids((await inMemory(table.files)).scan())).toEqual([...folders.keys()])
  })
})

describe('statistics', () => {
  /** The ids that pass, where the manifest says `members` of a file of these rows. */
  async function passing(schema, select, members, where, prepare) {
    const table = new IcebergWriter({ schema: [...ID, ...schema], spec: members.spec })
    prepare?.(table)
    table.commit([await table.data(select, { rows: 2, ...members })])
    const { scan } = await inMemory(table.files)
    const found = await ids(scan({ where }))
    expect(await scan({ where }).count()).toBe(found.length)
    return found
  }
  const two = (first, second) => `FROM (VALUES (1::BIGINT, ${first}), (2, ${second})) t(id, v)`

  test('of nulls do not speak for a field of a struct', async () => {
    const schema = [[2, 'v', icebergStruct([[3, 'n', 'long']])]]
    const members = { ids: '{id: 1, v: {__duckdb_field_id: 2, n: 3}}', bounds: { 3: [int64(5), int64(5)] } }
    const select = two('{n: 5::BIGINT}', 'NULL')
    expect(await passing(schema, select, members, { 'v.n': { $isNull: true } })).toEqual([2])
    expect(await passing(schema, select, members, { 'v.n': 5 })).toEqual([1])
  })

  test.each([
    ['string', "'abc'", Buffer.from('ab'), 'abc'],
    ['binary', "'abc'::BLOB", Buffer.from('ab'), Buffer.from('abc')],
    ['timestamp', "TIMESTAMP '2025-01-01 00:00:00.0009'", int64(1735689600000000n), '2025-01-01T00:00:00.0009'],
    ['timestamp', "TIMESTAMP '1970-01-01 00:00:30'", int64(0), '1970-01-01T00:00:30'],
    ['timestamp', "TIMESTAMP '1500-01-01'", int64(-14831000000000000n), '1500-01-01T00:00:00'],
    ['double', "'inf'::DOUBLE", Buffer.from(Float64Array.of(Number.MAX_VALUE).buffer), Number.POSITIVE_INFINITY],
  ])('whose %s bounds miss %s lose no row', async (type, value, bound, literal) => {
    const members = { bounds: { 2: [bound, bound] } }
    expect(await passing([[2, 'v', type]], two(value, value), members, { v: literal })).toEqual([1, 2])
  })

  test("that cut a manifest's partition bounds, or a delete's paths, lose nothing", async () => {
    const members = { spec: [[2, 'identity', 'string']], partition: ['customer-2'] }
    const cut = (table) =>
      Object.assign(table, { summary: { lower_bound: Buffer.from('cust'), upper_bound: Buffer.from('cust') } })
    const select = two("'customer-2'", "'customer-2'")
    expect(await passing([[2, 'v', 'string']], select, members, { v: 'customer-2' }, cut)).toEqual([1, 2])

    const table = new IcebergWriter({ schema: ID })
    const data = await table.data(rangeOf(0, 2), { rows: 2 })
    const start = Buffer.from(data.file_path.slice(0, 16))
    table.commit([data], [await table.positions([[data, [0]]], { bounds: { 2147483546: [start, start] } })])
    expect(await ids((await inMemory(table.files)).scan())).toEqual([1])
  })

  test.each([
    [{}, [1, 2]],
    [{ writer: undefined }, [1]],
    [{ writer: 'Another 1.0' }, [1]],
    [{ metadata: { properties: { 'delta-version': '3' } } }, [1]],
  ])('accept rows untested only from a tested writer: %j', async (traits, expected) => {
    const members = { bounds: { 1: [int64(1), int64(1)] } }
    const prepare = (table) => Object.assign(table, traits)
    expect(await passing([[2, 'v', 'int']], two(0, 0), members, { id: 1 }, prepare)).toEqual(expected)
  })

  test('of an unknown Delta writer only rule files out', async () => {
    const table = new DeltaWriter({ id: 'long' })
    table.engineInfo = 'Another 1.0'
    const stats = { numRecords: 2, minValues: { id: 1 }, maxValues: { id: 1 }, nullCount: { id: 0 } }
    table.commit({ add: await table.data(rangeOf(1, 3), { stats }) })
    expect(await (await inMemory(table.files)).scan({ where: { id: 1 } }).count()).toBe(1)
  })
})
