import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { Float64, vectorFromArray } from 'apache-arrow'
import { aggregate, scan, sql } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { afterAll, describe, expect, test } from 'vitest'
import { dataMeter, failure, ints, numbered, parquetOf, range, serve, strings } from '../support.js'

const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
const db = await instance.connect()
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
afterAll(() => {
  db.closeSync()
  instance.closeSync()
  rmSync(folder, { recursive: true })
})

async function fileOf(query) {
  await db.run(`COPY (${query}) TO '${join(folder, 'a.parquet')}'`)
  return new Blob([readFileSync(join(folder, 'a.parquet'))])
}

const valuesOf = (type, list) => fileOf(`SELECT unnest([${list.map((value) => `${value}::${type}`)}]) AS v`)
const rows = { $count: '*' }
const tuples = async (result) => (await result.toArray()).map(Object.values)

describe('exact results', () => {
  test('over no rows, a count is 0 and the others are null; with keys there is no group', async () => {
    const file = await valuesOf('INTEGER', [1])
    const where = { v: 2 }
    const select = Object.fromEntries(
      ['$count', '$countDistinct', '$sum', '$avg', '$min'].map((f) => [f, { [f]: 'v' }]),
    )
    expect(await tuples(aggregate(file, { where, select }))).toEqual([[0n, 0n, null, null, null]])
    const table = await aggregate(file, { where, groupBy: ['v'], select: { rows } }).toTable()
    expect([table.numRows, table.schema.fields.map(String)]).toEqual([0, ['v: Int32', 'rows: Int64']])
  })

  test('nulls are one group, NaNs are one, −0 is 0, and NaN follows the numbers', async () => {
    const file = await valuesOf('DOUBLE', ["'NaN'", 'NULL', "'-0'", 0, "'-NaN'", -1, 'NULL', "'inf'"])
    expect(await tuples(aggregate(file, { groupBy: ['v'], select: { rows } }))).toEqual([
      [-1, 1n],
      [0, 2n],
      [Infinity, 1n],
      [NaN, 2n],
      [null, 2n],
    ])
    const orderBy = { column: 'v', direction: 'desc' }
    expect((await tuples(aggregate(file, { groupBy: ['v'], orderBy }))).flat()).toEqual([Infinity, 0, -1, NaN, null])
    expect(await tuples(aggregate(file, { select: { a: { $min: 'v' }, b: { $max: 'v' } } }))).toEqual([[-1, NaN]])
  })

  test('an integer sum may pass int64 on its way, but not at its end', async () => {
    const [most, select] = ['9223372036854775807', { sum: { $sum: 'v' } }]
    const back = await valuesOf('BIGINT', [most, most, `(-${most})`, '(-1)'])
    expect(await tuples(aggregate(back, { select }))).toEqual([[2n ** 63n - 2n]])
    const over = await valuesOf('BIGINT', [most, 1])
    const error = await failure(aggregate(over, { select }).toArray())
    expect([error.code, error.message]).toEqual(['LIMIT_EXCEEDED', expect.stringContaining('decimal(38,0)')])
    expect(await tuples(aggregate(over, { select, types: { v: 'decimal(38,0)' } }))).toEqual([[String(2n ** 63n)]])
  })

  test('sums lose no digit over millions of rows', async () => {
    const file = await fileOf('SELECT (4294967295 - i % 3)::BIGINT AS v, 0.1::DOUBLE AS f FROM range(3000000) t(i)')
    const result = aggregate(file, { select: { v: { $sum: 'v' }, f: { $sum: 'f' } } })
    expect(await tuples(result)).toEqual([[4294967294n * 3000000n, 300000]])
  })

  test('a decimal sum has 38 digits, and fails past them', async () => {
    const select = { sum: { $sum: 'v' } }
    const result = aggregate(await valuesOf('DECIMAL(4,2)', [99.99, 99.99, -0.01]), { select })
    expect([await tuples(result), (await result.schema()).fields[0].type.precision]).toEqual([[['199.97']], 38])
    const nines = `'${'9'.repeat(38)}'`
    const over = aggregate(await valuesOf('DECIMAL(38,0)', [nines, 1]), { select })
    expect((await failure(over.toArray())).code).toBe('LIMIT_EXCEEDED')
  })

  test('a variance whose squares overflow is refused', async () => {
    const error = await failure(sql('SELECT var_pop(x) FROM (VALUES (1e200), (-1e200)) t (x)').toArray())
    expect(error.code).toBe('INVALID_QUERY')
  })

  test.each([
    ['day', 'UTC', '1969-12-31 23:59:59.999999999', '1969-12-31T00:00:00'],
    ['second', 'UTC', '1700-01-01 00:00:00.999999999', '1700-01-01T00:00:00'],
    ['week', 'UTC', '1970-01-01 12:00', '1969-12-29T00:00:00'],
    ['quarter', 'UTC', '1900-06-30 12:00', '1900-04-01T00:00:00'],
    ['day', 'Europe/Berlin', '2024-03-31 21:59', '2024-03-30T23:00:00'],
    ['day', 'Europe/Berlin', '2024-03-31 22:00', '2024-03-31T22:00:00'],
    ['hour', 'Europe/Berlin', '2024-10-27 00:30', '2024-10-27T00:00:00'],
    ['hour', 'Europe/Berlin', '2024-10-27 01:30', '2024-10-27T01:00:00'],
    ['month', 'America/New_York', '2024-03-20 12:00', '2024-03-01T05:00:00'],
    // Midnight was skipped in São Paulo, and came twice in Havana.
    ['day', 'America/Sao_Paulo', '2018-11-04 12:00', '2018-11-04T03:00:00'],
    ['day', 'America/Havana', '2023-11-05 12:00', '2023-11-05T04:00:00'],
    ['hour', '+05:30', '2024-01-01 00:10', '2023-12-31T23:30:00'],
  ])('the %s in %s of %s UTC starts at %s', async (unit, timeZone, instant, start) => {
    const file = await valuesOf('TIMESTAMP_NS', [`'${instant}'`])
    const result = aggregate(file, { groupBy: [{ column: 'v', unit, timeZone }] })
    expect(await tuples(result)).toEqual([[`${start}.000000000`]])
  })

  // In St. John's, November 2009 began at 02:30 UTC, and a minute later the clocks went back to October.
  test.each([
    { times: ['10-15 12:00', '11-01 02:30:30', '11-01 03:00'], counts: [2n, 1n] },
    { times: ['11-01 02:30:30', '11-01 03:00', '11-15 12:00'], counts: [1n, 2n] },
  ])('bounds in one month do not hide a row of another: $times', async ({ times, counts }) => {
    const instants = times.map((time) => `'2009-${time}'`)
    const groupBy = [{ column: 'v', unit: 'month', timeZone: 'America/St_Johns' }]
    const result = await aggregate(await valuesOf('TIMESTAMP', instants), { groupBy, select: { rows } }).toArray()
    expect(result.map((group) => group.rows)).toEqual(counts)
  })

  test('frames that are freed behind an aggregate are never those that a measure or a join still holds', async () => {
    const source =
      await fileOf(`SELECT i::INTEGER AS id, (hash(i) % 50)::INTEGER AS key, (hash(i, 1) % 1000000)::INTEGER AS v
      FROM range(300000) t (i)`)
    await db.run(`CREATE OR REPLACE VIEW t AS FROM '${join(folder, 'a.parquet')}'`)
    const joined = 't JOIN (SELECT id AS other, v AS w FROM t) ON id = other'
    for (const [measures, from] of [
      ['sum(v)::BIGINT, max(v + 1), count(DISTINCT v)', 't'],
      ['median(v), sum(v)::BIGINT, first(v ORDER BY id)', 't'],
      ['sum(v - w)::BIGINT, min(w)', joined],
      ['median(w), median(v)', joined],
    ]) {
      const text = `SELECT key, ${measures} FROM ${from} GROUP BY 1 ORDER BY 1`
      expect(await tuples(sql(text, { tables: { t: source } }))).toEqual((await db.runAndReadAll(text)).getRows())
    }
  })

  test('a million groups', async () => {
    const file = await fileOf("SELECT i * 7919 % 1000000 AS a, 'k' || i % 1000000 AS b FROM range(1200000) t(i)")
    const orderBy = { column: 'rows', direction: 'desc' }
    const table = await aggregate(file, { groupBy: ['a', 'b'], select: { rows }, orderBy }).toTable()
    const counts = table.getChild('rows')
    expect([table.numRows, counts.get(199_999), counts.get(200_000)]).toEqual([1_000_000, 2n, 1n])
  })
})

test('a GeoParquet geometry is still one as a key', async () => {
  const file = await fileOf("SELECT 'POINT(8 47)'::GEOMETRY AS place FROM range(2)")
  const result = aggregate(file, { groupBy: [{ column: 'place', as: 'spot' }], select: { rows } })
  const geometry = { type: 'Point', coordinates: [8, 47] }
  expect(await result.toArray({ decode: true })).toEqual([{ spot: geometry, rows: 2n }])
  const { features } = await (await result.toResponse('geojson')).json()
  expect(features).toEqual([{ type: 'Feature', geometry, properties: { rows: 2 } }])
})

describe('reading nothing', () => {
  const files = {
    'day=1/a.parquet': numbered(0, 50_000, { groupRows: 10_000 }),
    'day=2/a.parquet': numbered(50_000, 30_000, { groupRows: 10_000 }),
  }

  test('counts by a partition column come from footers', async () => {
    const { client, urls } = await serve(files)
    const meter = dataMeter()
    const result = client.aggregate(urls, { groupBy: ['day'], select: { rows }, onRequest: meter.onRequest })
    expect(await tuples(result)).toEqual([
      [1n, 50_000n],
      [2n, 30_000n],
    ])
    const plan = await result.explain()
    expect([meter.bytes, plan.bytes, plan.files[1].answeredBy]).toEqual([0, 0, 'partition'])
  })

  test('only the row group that a filter cuts is read for counts and extremes', async () => {
    const { client, urls } = await serve(files)
    const select = { rows, n: { $count: 'a' }, low: { $min: 'id' }, high: { $max: 'id' } }
    const options = { where: { id: { $gte: 25_000 } }, select }
    const result = client.aggregate(urls, options)
    expect(await tuples(result)).toEqual([[55_000n, 55_000n, 25_000, 79_999]])
    expect(result.metrics().rowGroups.read).toBe(1)
    const { rowGroups } = (await result.explain()).files[0]
    expect(rowGroups.map(({ answeredBy }) => answeredBy)).toEqual([...Array(3), 'statistics', 'statistics'])
    expect(await tuples(client.aggregate(urls, { ...options, prune: false }))).toEqual(await tuples(result))
  })

  test.each([
    [[0, 1.5, 3], 0, 3, 0],
    [[-0, -2], -2, -0, 0],
    [[0, -0, 1], 0, 1, 1],
    [[1, Number.NaN, 2], 1, Number.NaN, 1],
  ])(
    'the extremes of the floats %s come from their dictionary, if it settles them',
    async (values, low, high, read) => {
      const v = vectorFromArray(
        range(0, 20_000).map((row) => values[(row + (row >> 5)) % values.length]),
        new Float64(),
      )
      const result = aggregate(parquetOf({ v }, { dictionary: true }), {
        select: { low: { $min: 'v' }, high: { $max: 'v' } },
      })
      expect(await tuples(result)).toEqual([[low, high]])
      expect(result.metrics().rowGroups.read).toBe(read)
    },
  )

  test('a row group that lies in one bin is counted unread', async () => {
    const { client, urls } = await serve(files)
    const result = client.aggregate(urls, { groupBy: [{ column: 'id', width: 35_000 }], select: { rows } })
    expect((await tuples(result)).map(([, count]) => count)).toEqual([35_000n, 35_000n, 10_000n])
    expect(result.metrics().rowGroups.read).toBe(1)
  })

  test('integers past 2^53 fall on their own side of an edge', async () => {
    const ids = ['-9100000000050001', '-9100000000050000', '9100000000049999', '9100000000050000']
    const file = new File([['id', ...ids].join('\n')], 'ids.csv')
    const result = aggregate(file, { groupBy: [{ column: 'id', width: 50_000 }], select: { rows } })
    const edges = [-9100000000100000, -9100000000050000, 9100000000000000, 9100000000050000]
    expect(await tuples(result)).toEqual(edges.map((edge) => [edge, 1n]))
  })

  test('a bound that is cut short is no value', async () => {
    const long = `${'z'.repeat(200)}a`
    const file = new Blob([parquetOf({ v: strings(['a'.repeat(200), long]) })])
    const result = aggregate(file, { select: { low: { $min: 'v' }, high: { $max: 'v' } } })
    expect(await tuples(result)).toEqual([['a'.repeat(200), long]])
  })

  test('shards that cut a row group add up to the whole', async () => {
    const file = new Blob([numbered(0, 30_000)])
    const select = { rows, low: { $min: 'id' }, high: { $max: 'id' } }
    const parts = await Promise.all(
      range(0, 3).map((index) => tuples(aggregate(file, { select, shard: { index, count: 3 } }))),
    )
    const [first, second, third] = parts.flat()
    expect([first[0] + second[0] + third[0], first[1], second[1], third[2]]).toEqual([30_000n, 0, first[2] + 1, 29_999])
  })
})

test.each([
  ['a few mixed values', 'part', false],
  ['many values', 'wide', true],
])('whether other columns wait for a filter on %s', async (_, column, waits) => {
  const sql =
    'SELECT (hash(i) % 4 * 2)::INT AS part, (hash(i) % 40000 * 2)::INT AS wide, hash(i, 1) >> 40 AS n FROM range(120000) t(i)'
  const bytes = new Uint8Array(await (await fileOf(sql)).arrayBuffer())
  const { client, urls } = await serve({ 'a.parquet': bytes }, { io: { mergeGap: 100_000 } })
  const result = client.aggregate(urls, { where: { [column]: 3 }, select: { n: { $sum: 'n' } } })
  expect(await tuples(result)).toEqual([[null]])
  const { rowGroups } = (await result.explain()).files[0]
  expect(rowGroups[0].columns.some((read) => read.late)).toBe(waits)
})

describe('as a scan', () => {
  const file = new Blob([parquetOf({ k: strings(['b', 'a', 'b']), n: ints([1, 2, 3]) })])
  const options = { groupBy: ['k'], select: { n: { $sum: 'n' } } }

  test('it is exported, written and iterated', async () => {
    expect(await (await aggregate(file, options).toResponse('ndjson')).text()).toBe(
      '{"k":"a","n":2}\n{"k":"b","n":4}\n',
    )
    await write(await openStore('memory://aggregate/'), 'sums.parquet', aggregate(file, options))
    const seen = []
    for await (const row of scan('memory://aggregate/sums.parquet').rows({ values: 'js' })) seen.push(row)
    expect(seen).toEqual([
      { k: 'a', n: 2 },
      { k: 'b', n: 4 },
    ])
  })

  test('it reports progress, and stops at its signal', async () => {
    const { client, urls } = await serve({ 'a.parquet': numbered(0, 200_000) })
    const controller = new AbortController()
    const onProgress = ({ bytesFetched }) => bytesFetched > 0 && controller.abort(new Error('enough'))
    const result = client.aggregate(urls, { groupBy: ['a'], onProgress, signal: controller.signal })
    expect((await failure(result.toArray())).message).toBe('enough')
  })

  test.each([
    [{ select: { n: { $sum: 'k' } } }, /"k", which is string/],
    [{ groupBy: ['k'], select: { k: rows } }, /named "k"/],
    [{ groupBy: [{ column: 'n', unit: 'day' }] }, /date or a timestamp/],
    [{ groupBy: [{ column: 'n', unit: 'fortnight' }] }, /`unit` is one of/],
    [{ groupBy: [{ column: 'n', width: 0 }] }, /above 0/],
    [{ groupBy: [{ column: 'n', wdth: 2 }] }, /Did you mean `width`/],
    [{ groupBy: [{ column: 'k', width: 2 }] }, /takes numbers/],
    [{ groupBy: ['kk'] }, /Did you mean "k"/],
    [{ select: { n: { $median: 'n' } } }, /It has \$count, /],
    [{ select: { n: rows }, orderBy: { column: 'k' } }, /not in the result/],
    [{ select: { n: rows }, columns: ['k'] }, /takes no `columns`/],
    [{ select: { n: rows }, groupby: ['k'] }, /not an option/],
    [{}, /needs `groupBy`/],
  ])('%j is refused', async (bad, message) => {
    const error = await failure(aggregate(file, bad).toArray())
    expect([error.code, error.message]).toEqual(['INVALID_QUERY', expect.stringMatching(message)])
  })
})
