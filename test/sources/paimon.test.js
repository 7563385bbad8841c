import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parseType } from '../../src/arrow/type-names.ts'
import { BinaryRow, encodeRow } from '../../src/sources/paimon/binary-row.ts'
import { castText, objectText } from '../../src/sources/paimon/java-text.ts'
import { FIRST_TIME, HOUR } from './delta-writer.js'
import { onS3, onWeb, range } from './hosts.js'
import { failure, ids, inMemory } from './iceberg-support.js'
import { binaryRow, DELETE, PaimonWriter, paimonEvents } from './paimon-writer.js'

const ID = [[0, 'id', 'INT']]
const PAIR = [...ID, [1, 'v', 'INT']]
const rowsOf = async (table, options) => (await inMemory(table.files)).scan(options).toArray({ values: 'json' })
const byId = (rows) => rows.toSorted((a, b) => a.id - b.id)

/** Snapshot N adds the row N. */
async function counting(count, options) {
  const table = new PaimonWriter(ID, options)
  for (const id of range(1, count + 1)) table.commit([await table.data([{ id }])])
  return table
}

describe('snapshots', () => {
  test('the hint may be behind, cut short or absent, but not ahead', async () => {
    const { files } = await counting(5)
    const web = await onWeb(files, 'paimon')
    files['snapshot/LATEST'] = Buffer.from('6')
    for (const { scan } of [web, await inMemory(files)]) expect((await failure(scan())).code).toBe('INVALID_FILE')
    for (const hint of ['1', '', undefined]) {
      if (hint === undefined) delete files['snapshot/LATEST']
      else files['snapshot/LATEST'] = Buffer.from(hint)
      for (const { scan } of [web, await onS3(files)])
        expect(await ids(scan({ format: 'paimon' }))).toEqual(range(1, 6))
    }
  })

  test('time travel and history end where snapshots have expired', async () => {
    const { files } = await counting(4)
    delete files['snapshot/snapshot-1']
    const at = (hours, less = 0) => new Date(FIRST_TIME + hours * HOUR - less)
    const web = await onWeb(files, 'paimon')
    for (const { scan } of [web, await inMemory(files)]) {
      expect(await ids(scan({ version: '2' }))).toEqual([1, 2])
      expect(await ids(scan({ asOf: at(3) }))).toEqual([1, 2, 3])
      expect(await ids(scan({ asOf: at(3, 1) }))).toEqual([1, 2])
      for (const gone of [{ version: 1 }, { version: 5 }, { asOf: at(2, 1) }]) {
        expect((await failure(scan(gone))).code).toBe('NOT_FOUND')
      }
    }
    expect(await (await web.open()).history()).toEqual([4, 3, 2].map((id) => ({ version: `${id}`, time: at(id) })))
  })

  test('a table with no commit is empty, which only a listing can show', async () => {
    const { files } = await counting(0)
    expect(await (await inMemory(files)).scan().count()).toBe(0)
    expect((await failure((await onWeb(files, 'paimon')).scan())).message).toMatch(/may be empty or may have lost/)
    expect((await failure((await onWeb({}, 'paimon')).scan())).message).toMatch(/no Paimon table here/)
  })

  test('a cursor keeps its snapshot and its schema', async () => {
    const table = await counting(2)
    table.alter([[0, 'renamed', 'INT']])
    const { scan } = await onWeb(table.files, 'paimon')
    const first = scan({ limit: 1 })
    expect(await first.toArray()).toEqual([{ renamed: 1 }])
    table.alter([[0, 'again', 'INT']])
    table.commit([await table.data([{ again: 3 }])])
    expect(await scan({ cursor: first.cursor() }).toArray()).toEqual([{ renamed: 2 }])
  })

  test('a file that moves up a level stays, and one that is compacted away goes', async () => {
    const table = new PaimonWriter(ID)
    const [moved, gone] = [await table.data([{ id: 1 }]), await table.data([{ id: 2 }])]
    table.commit([moved, gone])
    table.commit([{ ...moved, _FILE: { ...moved._FILE, _LEVEL: 5 } }])
    table.commit([], [moved, gone])
    expect(await rowsOf(table)).toEqual([{ id: 1 }])
  })

  test('a filter leaves manifests unread, and a count of a table with vectors opens no data file', async () => {
    const { scan, paths } = await onWeb((await paimonEvents({ vectors: true })).files, 'paimon')
    expect(await scan({ where: { part: 'a' } }).count()).toBe(171)
    expect(paths(/manifest\/manifest-[^l]/)).toHaveLength(2)
    expect(await scan().count()).toBe(342)
    expect(paths(/manifest\/manifest-[^l]/)).toHaveLength(4)
    expect(paths(/bucket|index\//)).toEqual([])
  })

  test.each([
    ['merge-engine', 'aggregation'],
    ['data-evolution.enabled', 'true'],
    ['scan.fallback-branch', 'old'],
    ['query-auth.enabled', 'TRUE'],
    ['fields.id.default-value', '1'],
  ])('refuses %s by name', async (option, value) => {
    const table = await counting(0, { primaryKeys: ['id'], options: { [option]: value } })
    await expect(rowsOf(table)).rejects.toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining(option) })
  })

  test('refuses ORC', async () => {
    const table = new PaimonWriter(ID)
    table.commit([await table.data([{ id: 1 }], { _FILE_NAME: 'data-1.orc' })])
    await expect(rowsOf(table)).rejects.toThrow(/data files in ORC/)
    for (const path of Object.keys(table.files)) if (path.includes('manifest-list')) table.files[path].write('ORC')
    await expect(rowsOf(table)).rejects.toThrow(/manifests in ORC/)
  })
})

describe('primary keys', () => {
  const change = fc.record({
    id: fc.integer({ min: -3, max: 12 }),
    name: fc.constantFrom('a', '\uffff', '😀 and longer'),
    v: fc.option(fc.integer({ min: 0, max: 4 })),
    kind: fc.constantFrom(0, 0, 2, 1, DELETE),
  })
  const batches = fc.array(fc.array(change, { minLength: 1, maxLength: 25 }), { minLength: 2, maxLength: 5 })

  test.each([
    [{}, () => true],
    [{ 'sequence.field': 'v' }, (now, old) => (now.v ?? -1) >= (old.v ?? -1)],
    [{ 'sequence.field': 'v', 'sequence.field.sort-order': 'descending' }, (now, old) => (now.v ?? 9) <= (old.v ?? 9)],
    [{ 'ignore-delete': 'true' }, () => true],
  ])('the merge agrees with a map of the keys, with %j', async (options, replaces) => {
    const property = fc.asyncProperty(batches, async (writes) => {
      const table = new PaimonWriter([...PAIR, [2, 'name', 'STRING']], { primaryKeys: ['id', 'name'], options })
      const model = new Map()
      for (const rows of writes) {
        table.commit([await table.data(rows, { _DELETE_ROW_COUNT: null })])
        for (const row of rows.filter(({ kind }) => !options['ignore-delete'] || kind % 2 === 0)) {
          const old = model.get(row.id + row.name)
          if (!old || replaces(row, old)) model.set(row.id + row.name, row)
        }
      }
      const live = [...model.values()].filter(({ kind }) => kind % 2 === 0)
      const lines = (rows) => rows.map(({ id, name, v }) => `${id} ${name} ${v}`).sort()
      const { scan } = await inMemory(table.files)
      for (const [where, holds] of [
        [undefined, () => true],
        [{ v: 4 }, ({ v }) => v === 4],
        [{ id: { $gt: 9 }, v: null }, ({ id, v }) => id > 9 && v === null],
        [{ $or: [{ name: '\uffff' }, { id: -3 }] }, ({ id, name }) => name === '\uffff' || id === -3],
      ]) {
        expect(lines(await scan({ where }).toArray())).toEqual(lines(live.filter(holds)))
      }
    })
    await fc.assert(property, { seed: 1, numRuns: 3 })
  })

  test('a file that the filter rules out still replaces rows, and an older one is not opened', async () => {
    const table = new PaimonWriter(PAIR, { primaryKeys: ['id'] })
    const old = await table.data([
      { id: 1, v: 1 },
      { id: 2, v: 1 },
    ])
    table.commit([old, await table.data([{ id: 1, v: 2 }])])
    const { scan, paths, host } = await onWeb(table.files, 'paimon')
    expect(await ids(scan({ where: { v: 1 } }))).toEqual([2])
    host.clearLog()
    expect(await ids(scan({ where: { v: 2 } }))).toEqual([1])
    expect(paths(new RegExp(old._FILE._FILE_NAME))).toEqual([])
  })

  test('more overlapping files than are opened at once are merged, and buckets apart', async () => {
    const table = new PaimonWriter(PAIR, { primaryKeys: ['id'] })
    const entries = []
    for (const v of range(0, 20))
      entries.push(
        await table.data([
          { id: v, v },
          { id: v + 1, v },
        ]),
      )
    table.commit([
      ...entries,
      await table.data([{ id: 0, v: 99 }], { bucket: 1 }),
      await table.data([{ id: 5, v: 0 }], { bucket: -2 }),
    ])
    expect(await rowsOf(table)).toEqual([...range(0, 21).map((id) => ({ id, v: Math.min(id, 19) })), { id: 0, v: 99 }])
  })

  test("a bucket's files are opened in one wave", async () => {
    const table = new PaimonWriter(PAIR, { primaryKeys: ['id'] })
    for (const v of range(0, 4)) table.commit([await table.data([{ id: 1, v }])])
    const seen = new Set()
    let release
    const allAsked = new Promise((resolve) => (release = resolve))
    const onRequest = async ({ path }) => {
      if (path.includes('bucket') && seen.add(path).size === 4) release()
      if (path.includes('bucket')) await allAsked
    }
    expect(await (await onWeb(table.files, 'paimon', { onRequest })).scan({ limit: 1 }).toArray()).toEqual([
      { id: 1, v: 3 },
    ])
  })

  test('a file whose keys are not where its manifest says is an error', async () => {
    const table = new PaimonWriter(ID, { primaryKeys: ['id'] })
    const ends = [{ id: 1 }, { id: 5 }, { id: 9 }]
    table.commit([await table.data(ends), await table.data(ends, { _MIN_KEY: binaryRow([7]) })])
    await expect(rowsOf(table)).rejects.toThrow(/keys are out of order/)
  })

  test.each([
    ['false', [{ id: 1, v: 1 }]],
    [
      'true',
      [
        { id: 1, v: 2 },
        { id: 2, v: 0 },
      ],
    ],
  ])('with vectors and merge-on-read = %s, level 0 shows only in a merge', async (merges, expected) => {
    const options = {
      'deletion-vectors.enabled': 'true',
      'deletion-vectors.merge-on-read': merges,
      'sequence.field': 'v',
    }
    const table = new PaimonWriter(PAIR, { primaryKeys: ['id'], options })
    const base = await table.data(
      [
        { id: 1, v: 1 },
        { id: 2, v: 1 },
      ],
      { level: 5 },
    )
    table.deletions([[base, [1]]], 64)
    table.commit([
      base,
      await table.data([
        { id: 1, v: 2 },
        { id: 2, v: 0 },
      ]),
    ])
    expect(byId(await rowsOf(table))).toEqual(expected)
  })

  test('a filter on the bucket key reads one bucket', async () => {
    const table = new PaimonWriter(ID, { primaryKeys: ['id'], options: { bucket: '2' } })
    // Paimon's Java library puts these keys in these buckets.
    const _KEY_STATS = { _MIN_VALUES: binaryRow([0]), _MAX_VALUES: binaryRow([1]), _NULL_COUNTS: [0] }
    table.commit([
      await table.data([{ id: 1 }], { _KEY_STATS }),
      await table.data([{ id: 0 }], { bucket: 1, _KEY_STATS }),
    ])
    const { scan } = await inMemory(table.files)
    for (const id of [0, 1]) {
      const rows = scan({ where: { id } })
      expect(await ids(rows)).toEqual([id])
      expect(rows.metrics().files.read).toBe(1)
      expect((await rows.explain()).files.map(({ skipped }) => skipped)).toContain('statistics')
    }
    expect(await scan({ where: { $or: [{ id: 0 }, { id: 1 }] } }).count()).toBe(2)
  })
})

describe('columns', () => {
  const rowType = (...fields) => ({ type: 'ROW', fields: fields.map(([id, name, type]) => ({ id, name, type })) })

  test("are found by their names in each file's schema, and each schema is read once", async () => {
    const listOf = (...fields) => ({ type: 'ARRAY NOT NULL', element: rowType(...fields) })
    const table = new PaimonWriter([
      [0, 'a', 'INT'],
      [1, 'b', 'INT'],
      [2, 'l', listOf([3, 'x', 'INT'], [4, 'y', 'INT'])],
    ])
    const select = 'SELECT 1 AS a, 2 AS b, [{x: 3, y: 4}] AS l'
    table.commit([await table.data([{}], { select })])
    table.commit([await table.data([{}], { select })])
    for (const _ of range(0, 6)) {
      table.alter([
        [1, 'a', 'BIGINT NOT NULL'],
        [5, 'b', 'INT'],
        [2, 'l', listOf([4, 'x', 'INT'], [6, 'y', 'INT'])],
      ])
    }
    const { scan, host } = await onWeb(table.files, 'paimon')
    expect(await scan().toArray()).toEqual(Array(2).fill({ a: 2n, b: null, l: [{ x: 4, y: null }] }))
    const read = host.log.filter(({ path, status }) => path.includes('schema-') && status < 300).map(({ path }) => path)
    expect(read).toEqual([...new Set(read)])
    expect(await scan({ version: 1 }).toArray()).toEqual([{ a: 1, b: 2, l: [{ x: 3, y: 4 }] }])
  })

  test.each([
    ['INT', 300, 'TINYINT', 44],
    ['DOUBLE', -1.9, 'INT', -1],
    ['DOUBLE', 1e20, 'INT', 2 ** 31 - 1],
    ['BIGINT', 2 ** 40 + 1, 'FLOAT', 2 ** 40],
    ['DECIMAL(5, 2)', -1.25, 'DECIMAL(5, 1)', '-1.3'],
    ['DECIMAL(5, 2)', 100, 'DECIMAL(3, 1)', null],
    ['DOUBLE', 1e7, 'STRING', '1.0E7'],
    ['INT', 10, 'STRING', '10'],
  ])('a %s of %d that became a %s is cast as in Java', async (from, v, to, expected) => {
    const table = new PaimonWriter([[0, 'v', from]])
    table.commit([await table.data([{ v }])])
    table.alter([[0, 'v', to]])
    expect(await rowsOf(table, { where: { v: expected } })).toEqual([{ v: expected }])
  })

  test('a change that cuts old values is refused, for that column alone', async () => {
    const table = new PaimonWriter([...ID, [1, 's', 'STRING']])
    table.commit([await table.data([{ id: 1, s: 'long text' }])])
    table.alter([...ID, [1, 's', 'VARCHAR(4)']])
    await expect(rowsOf(table)).rejects.toMatchObject({ code: 'UNSUPPORTED' })
    expect(await rowsOf(table, { columns: ['id'] })).toEqual([{ id: 1 }])
    await expect(rowsOf(table, { where: { s: 'long' }, columns: ['id'] })).rejects.toMatchObject({
      code: 'UNSUPPORTED',
    })
  })

  test.each([
    [{}, 'STRING', 'a/b:{c} é%', 'p=a%2Fb%3A%7Bc%7D é%25/', 'a/b:{c} é%'],
    [{}, 'STRING', ' ', 'p=__DEFAULT_PARTITION__/', ' '],
    [{ 'partition.default-name': 'none', 'data-file.path-directory': 'data' }, 'INT', null, 'data/p=none/', null],
    [{}, 'DATE', 19_723, 'p=19723/', '2024-01-01'],
    [{ 'partition.legacy-name': 'false' }, 'DATE', 19_723, 'p=2024-01-01/', '2024-01-01'],
    [{}, 'TIMESTAMP(3)', 60_000, 'p=1970-01-01T00%3A01/', '1970-01-01T00:01:00.000'],
  ])('with %j, the %s %j lies in %s', async (options, type, value, folder, expected) => {
    const table = new PaimonWriter([...ID, [1, 'p', type]], { partitionKeys: ['p'], options })
    table.commit([await table.data([{ id: 1 }], { partition: [value], folder })])
    const rows = (await onWeb(table.files, 'paimon')).scan({ where: { p: expected } })
    expect(await rows.toArray({ values: 'json' })).toEqual([{ id: 1, p: expected }])
  })

  test('values are written as Java writes them', () => {
    const timestamp = parseType('timestamp(us)')
    expect([0n, 10_000_000n, 100_000n, 1n].map((value) => objectText(timestamp, value).slice(11))).toEqual([
      '00:00',
      '00:00:10',
      '00:00:00.100',
      '00:00:00.000001',
    ])
    expect(castText(timestamp, 1_500_000n, 4)).toBe('1970-01-01 00:00:01.5000')
    expect([1, -0, 1.5e-4, 1234.5].map((value) => castText(parseType('float64'), value))).toEqual([
      '1.0',
      '-0.0',
      '1.5E-4',
      '1234.5',
    ])
  })

  test('a binary row holds long text, wide decimals and fine timestamps after its slots', () => {
    const types = ['string', 'string', 'int64'].map(parseType)
    const values = ['short', 'nine long', -2n]
    const encoded = encodeRow(types, [Buffer.from(values[0]), Buffer.from(values[1]), values[2]])
    expect(Buffer.from(encoded)).toEqual(binaryRow(values).subarray(4))

    const slots = ['0000000000000000', '0200000018000000', 'e803000020000000', 'ff38000000000000', 'ffffffffffffffff']
    const row = new BinaryRow(Buffer.from(`00000002${slots.join('')}`, 'hex'), 'u')
    expect(row.values(['decimal(20,0)', 'timestamp(us)'].map(parseType))).toEqual([-200n, -999n])
  })
})
