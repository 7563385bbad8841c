import { mkdir, mkdtemp, rm, utimes, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { open, scan as scanOf } from 'parquet-fetch'
import { describe, expect, onTestFinished, test } from 'vitest'
import { DeltaWriter, deltaEvents, FIRST_TIME, HOUR, logPath, struct } from './delta-writer.js'
import { onS3, onWeb, range } from './hosts.js'
import { failure, ids, inMemory } from './iceberg-support.js'

const ID = { id: 'long' }
const row = (id) => `SELECT ${id}::BIGINT AS id`
const rowsOf = async (table, options) => (await inMemory(table.files)).scan(options).toArray({ values: 'json' })

/** Version N adds the row N. */
async function counting(count, options) {
  const table = new DeltaWriter(ID, options)
  await append(table, count)
  return table
}

async function append(table, count) {
  for (let left = count; left > 0; left--) table.commit({ add: await table.data(row(table.version + 1)) })
}

describe('the log', () => {
  test.each(['classic', 'parts', 'json', 'parquet'])(
    'a %s checkpoint stands for the commits before it',
    async (kind) => {
      const table = new DeltaWriter(ID)
      const adds = [await table.data(row(1)), await table.data(row(2)), await table.data(row(3))]
      table.commit(...adds.map((add) => ({ add })))
      await table.checkpoint(kind)
      table.commit({ remove: adds[1] }, { cdc: { path: 'ignored.parquet' } }, { add: await table.data(row(4)) })
      table.cleanBefore(2)
      for (const { scan } of [await inMemory(table.files), await onWeb(table.files, 'delta')]) {
        expect(await ids(scan())).toEqual([1, 3, 4])
        expect(await ids(scan({ version: 1 }))).toEqual([1, 2, 3])
        for (const version of [0, 3, -1, 10n ** 19n]) expect((await failure(scan({ version }))).code).toBe('NOT_FOUND')
      }
    },
  )

  test('a checkpoint that lacks a part is void, and a hint may be old, wrong or cut short', async () => {
    const table = await counting(2)
    await table.checkpoint('parts')
    await append(table, 1)
    delete table.files[logPath(2, 'checkpoint.0000000001.0000000002.parquet')]
    expect(await ids((await inMemory(table.files)).scan())).toEqual([1, 2, 3])
    const { scan } = await onWeb(table.files, 'delta')
    for (const hint of ['{"version":2,"parts":2}', '{"version":40}', '{"vers']) {
      table.files['_delta_log/_last_checkpoint'] = Buffer.from(hint)
      expect(await ids(scan())).toEqual([1, 2, 3])
    }
  })

  test('a web host is probed past one wave, and back to an earlier checkpoint', async () => {
    const table = await counting(2)
    await table.checkpoint()
    table.cleanBefore(2)
    for (const _ of range(0, 30)) table.commit()
    await append(table, 1)
    const { scan } = await onWeb(table.files, 'delta')
    expect(await ids(scan())).toEqual([1, 2, 33])
    await table.checkpoint()
    expect(await ids(scan({ version: 20 }))).toEqual([1, 2])
    delete table.files['_delta_log/_last_checkpoint']
    expect((await failure(scan())).message).toMatch(/needs that file, or a store that can list/)
  })

  test('a gap or an empty commit is an error', async () => {
    const { files } = await counting(3)
    const { [logPath(2)]: _, ...gapped } = files
    for (const damaged of [gapped, { ...files, [logPath(2)]: Buffer.alloc(0) }]) {
      for (const { scan } of [await inMemory(damaged), await onWeb(damaged, 'delta')]) {
        expect(await failure(scan())).toMatchObject({ code: 'INVALID_FILE', url: expect.stringContaining('02.json') })
      }
    }
  })

  test('403 means missing only on a host that never says 404', async () => {
    const { files } = await counting(2)
    const refusing = (isRefused) => ({
      onRequest: ({ path }) => (isRefused(path.slice(2)) ? { status: 403 } : undefined),
    })
    expect(
      await ids(
        (
          await onWeb(
            files,
            'delta',
            refusing((path) => !files[path]),
          )
        ).scan(),
      ),
    ).toEqual([1, 2])
    for (const isRefused of [(path) => path === logPath(2), () => true]) {
      expect((await failure((await onWeb(files, 'delta', refusing(isRefused))).scan())).code).toBe('ACCESS_DENIED')
    }
  })

  test('a long log is listed from its last checkpoint, and commits are read once', async () => {
    const table = await counting(1)
    for (const _ of range(0, 3200)) table.commit()
    await table.checkpoint()
    await append(table, 1)
    const { scan, s3 } = await onS3(table.files)
    expect(await ids(scan({ format: 'delta' }))).toEqual([1, 3202])
    expect(s3.requests.filter(({ operation }) => operation === 'list')).toHaveLength(2)
    expect(await ids(scan({ format: 'delta' }))).toEqual([1, 3202])
    expect(s3.requests.filter(({ key }) => /\d\.(json|checkpoint)/.test(key))).toHaveLength(2)
    expect(await ids(scan({ format: 'delta', version: 2 }))).toEqual([1])
  })

  test('of a large checkpoint, only the needed columns are fetched', async () => {
    const table = new DeltaWriter(ID)
    const add = await table.data(row(1), { stats: { numRecords: 1, minValues: { id: 1 }, maxValues: { id: 1 } } })
    const noise = () => Buffer.from(crypto.getRandomValues(new Uint8Array(1500))).toString('hex')
    const stats = () => JSON.stringify({ numRecords: 1, minValues: { id: 5, note: noise() } })
    table.commit({ add }, ...range(0, 400).map((at) => ({ add: { ...add, path: `${at}.parquet`, stats: stats() } })))
    await table.checkpoint('classic', { parsed: { numRecords: 'BIGINT', minValues: { id: 'BIGINT', note: 'TEXT' } } })
    const { scan, host } = await onWeb(table.files, 'delta')
    expect(await ids(scan({ where: { id: 1 } }))).toEqual([1])
    expect(host.bytesSent()).toBeLessThan(table.files[logPath(1, 'checkpoint.parquet')].length / 2)
  })

  test('statistics that were too many to keep are read again for a filter', async () => {
    const table = new DeltaWriter(ID)
    const note = 'x'.repeat(9 << 20)
    const stats = (id) => ({ numRecords: 1, minValues: { id }, maxValues: { id }, nullCount: { id: 0 }, note })
    for (const id of [1, 2]) table.commit({ add: await table.data(row(id), { stats: stats(id) }) })
    const { scan, paths } = await onWeb(table.files, 'delta')
    expect([await scan().count(), await scan({ where: { id: 2 } }).count()]).toEqual([2, 1])
    expect(paths(/parquet/)).toEqual([])
    expect(paths(/0[12]\.json/)).toHaveLength(5)
  })

  test('a count opens no data file and no vector, and a scan opens a file of vectors once', async () => {
    const { scan, paths } = await onWeb((await deltaEvents()).files, 'delta')
    expect(await scan().count()).toBe(342)
    expect(paths(/^t\/[^_]/)).toEqual([])
    await scan().toTable()
    expect(paths(/deletion_vector/)).toHaveLength(1)
  })

  test('a cursor stays on its version, though a checkpoint of it appears and the table moves on', async () => {
    const table = await counting(4)
    const { scan } = await onWeb(table.files, 'delta')
    const first = scan({ limit: 1 })
    expect(await ids(first)).toEqual([1])
    await table.checkpoint()
    await append(table, 1)
    expect(await ids(scan({ cursor: first.cursor() }))).toEqual([2, 3, 4])
  })

  test('a table that is made again under its name is not read from the cache', async () => {
    const [{ files }, other] = [await counting(1), await counting(1)]
    other.commit({ add: await other.data(row(7)) })
    const { scan } = await onWeb(files, 'delta')
    expect(await ids(scan())).toEqual([1])
    Object.assign(files, other.files)
    expect(await ids(scan())).toEqual([1, 7])
  })

  test('paths are decoded once, may be absolute, and cannot lead to another host', async () => {
    const table = new DeltaWriter(ID)
    const { scan, url } = await onWeb(table.files, 'delta')
    const [odd, gone] = [await table.data(row(1), { path: 'k=a%2Fb +é/1.parquet' }), await table.data(row(2))]
    table.commit({ add: odd }, { add: { ...gone, path: url + gone.path } })
    expect(await ids(scan())).toEqual([1, 2])
    table.commit({ remove: gone })
    expect(await ids(scan())).toEqual([1])
    const other = await onWeb(table.files, 'delta')
    table.commit({ add: { ...gone, path: other.url + gone.path } })
    expect((await failure(scan())).message).toMatch(/another store/)
    expect(other.host.log).toEqual([])
  })

  test.each([
    [{ protocol: { minReaderVersion: 4 } }, /reader version 4/],
    [{ protocol: { minReaderVersion: 3, readerFeatures: ['catalogManaged'] } }, /"catalogManaged"/],
    [new DeltaWriter(ID).metaData({ gap: 'interval day' }), /"interval day"/],
  ])('refuses %j by name, and still reads the version before', async (action, name) => {
    const table = await counting(1)
    table.commit(action)
    const { scan } = await inMemory(table.files)
    expect(await failure(scan())).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringMatching(name) })
    expect(await ids(scan({ version: 1 }))).toEqual([1])
  })
})

describe('times', () => {
  const at = (hours, less = 0) => new Date(FIRST_TIME + hours * HOUR - less)

  async function onDisk(files, modified) {
    const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-'))
    onTestFinished(() => rm(folder, { recursive: true }))
    for (const [path, bytes] of Object.entries(files)) {
      await mkdir(dirname(join(folder, path)), { recursive: true })
      await writeFile(join(folder, path), bytes)
    }
    for (const [version, time] of modified.entries()) await utimes(join(folder, logPath(version)), time, time)
    return `${pathToFileURL(folder)}/`
  }

  test("are those of the commits' files, made to rise", async () => {
    const url = await onDisk((await counting(3)).files, [at(10), at(20), at(15), at(30)])
    const times = (await (await open(url)).history()).map(({ time }) => time)
    expect(times).toEqual([at(30), at(20, -1), at(20), at(10)])
    expect(await ids(scanOf(url, { asOf: at(20) }))).toEqual([1])
    expect((await failure(scanOf(url, { asOf: at(9) }))).code).toBe('NOT_FOUND')
  })

  test('are those that the writer noted, in a copy and on a web host', async () => {
    const { files } = await counting(3)
    const url = await onDisk(files, [])
    const web = await onWeb(files, 'delta')
    for (const scan of [(options) => scanOf(url, options), web.scan]) {
      expect(await ids(scan({ asOf: at(2) }))).toEqual([1, 2])
      expect(await ids(scan({ asOf: at(2, 1) }))).toEqual([1])
    }
    expect((await (await web.open()).history())[0]).toEqual({ version: '3', time: at(3) })
  })

  test('are in-commit timestamps from where those begin', async () => {
    const table = await counting(1)
    table.commit({ commitInfo: { inCommitTimestamp: +at(40), timestamp: +at(2) } }, { add: await table.data(row(2)) })
    const url = await onDisk(table.files, [at(10), at(20), at(30)])
    expect(await ids(scanOf(url, { asOf: at(39) }))).toEqual([1])
    expect(await ids(scanOf(url, { asOf: at(40) }))).toEqual([1, 2])
  })
})

describe('columns', () => {
  const mapped = (type, id) => [type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `c${id}` }]

  test.each(['name', 'id'])('are mapped by %s at every depth, in partitions and in statistics', async (mode) => {
    const items = { type: 'array', elementType: struct({ b: mapped('integer', 4), a: mapped('integer', 3) }) }
    const fields = {
      id: mapped('long', 1),
      items: mapped(items, 2),
      part: mapped('date', 5),
      added: mapped('string', 6),
    }
    const configuration = { 'delta.columnMapping.mode': mode }
    const table = new DeltaWriter(fields, { features: ['columnMapping'], configuration, partitionColumns: ['part'] })
    const [c1, c2, c3, c4] = range(1, 5).map((id) => (mode === 'id' ? `stale${id}` : `c${id}`))
    const options = `, FIELD_IDS {${c1}: 1, ${c2}: {__duckdb_field_id: 2, element: {__duckdb_field_id: 9, ${c3}: 3, ${c4}: 4}}}`
    const add = await table.data(`SELECT 1::BIGINT AS ${c1}, [{${c3}: 3, ${c4}: 4}] AS ${c2}`, {
      options,
      partitionValues: { c5: '2024-02-29' },
      stats: { maxValues: { c1: 1 } },
    })
    table.commit({ add }, { add: { ...add, path: 'never-opened.parquet', stats: '{"minValues":{"c1":9}}' } })
    expect(await rowsOf(table, { where: { id: 1 } })).toEqual([
      { id: '1', items: [{ b: 4, a: 3 }], part: '2024-02-29', added: null },
    ])
  })

  test('old files are widened, and their bounds with them', async () => {
    const widened = (type) => [type, { 'delta.typeChanges': [] }]
    const fields = { f: widened('double'), d: widened('timestamp_ntz'), s: struct({ n: widened('decimal(12,2)') }) }
    const table = new DeltaWriter(fields, { features: ['typeWidening'] })
    const stats = { minValues: { f: 1.1, d: '2024-01-01' }, maxValues: { f: 1.1, d: '2024-01-01' } }
    table.commit({ add: await table.data("SELECT 1.1::FLOAT AS f, DATE '2024-01-01' AS d, {n: 5} AS s", { stats }) })
    expect(await rowsOf(table, { where: { f: { $gt: 1.1 }, d: '2024-01-01' } })).toEqual([
      { f: Math.fround(1.1), d: '2024-01-01T00:00:00.000000', s: { n: '5.00' } },
    ])
    const types = { f: 'string', 's.n': 'string' }
    expect(await rowsOf(table, { types, columns: ['f', 's'], where: { 's.n': '5.00' } })).toEqual([
      { f: '1.100000023841858', s: { n: '5.00' } },
    ])
  })

  test('partition values come from the log, with empty text as null', async () => {
    const fields = { ...ID, t: 'timestamp', b: 'binary', n: 'decimal(4,1)', s: 'string', f: 'float' }
    const table = new DeltaWriter(fields, { partitionColumns: ['t', 'b', 'n', 's', 'f'] })
    const partitionValues = { t: '2024-01-01 10:00:00.5', b: '\\u0001\\u00FF', n: '-1.5', s: '', f: '1.0E10' }
    table.commit({ add: await table.data(`${row(1)}, 'in the file' AS s`, { partitionValues }) })
    expect(await rowsOf(table)).toEqual([
      { id: '1', t: '2024-01-01T10:00:00.500000Z', b: 'Af8=', n: '-1.5', s: null, f: 1e10 },
    ])
    table.commit({ add: await table.data(row(2), { partitionValues: { n: 'many' } }) })
    await expect(rowsOf(table)).rejects.toThrow(/"many" for the partition "n"/)
  })

  test.each([
    ['timestamp', "TIMESTAMPTZ '2024-01-01 00:00:00.0009Z'", '"2024-01-01T00:00:00.000Z"', '2024-01-01T00:00:00.0009Z'],
    ['string', "'ab😀'", '"ab\ufffd"', 'ab😀'],
    ['string', "'abc'", '"ab"', 'abc'],
    ['long', '4611686018427387905', '4611686018427387905', 2n ** 62n + 1n],
    ['float', '0.1::FLOAT', '0.1', Math.fround(0.1)],
    ['decimal(20,2)', '100000000000000000.01::DECIMAL(20,2)', '1e17', '100000000000000000.01'],
    ['decimal(25,0)', '1e22::DECIMAL(25,0)', '9223372036854775807', 10n ** 22n],
    ['double', '1::DOUBLE', 'NaN', 1],
  ])('a maximum of a %s that was rounded loses no row: %s', async (type, value, bound, literal) => {
    const table = new DeltaWriter({ v: type })
    table.commit({ add: await table.data(`SELECT ${value} AS v`, { stats: `{"maxValues":{"v":${bound}}}` }) })
    expect(await rowsOf(table, { where: { v: literal } })).toHaveLength(1)
  })
})
