import {
  DateDay,
  Decimal,
  DurationMillisecond,
  Field,
  Float16,
  Float32,
  Int32,
  List,
  Struct,
  TimestampMicrosecond,
  Utf8,
} from 'apache-arrow'
import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { binningOf, rangeCondition } from '../../demo/src/model/binning.ts'
import { pointsOf } from '../../demo/src/model/chart.ts'
import { columnFacts } from '../../demo/src/model/column-facts.ts'
import { complete } from '../../demo/src/model/completion.ts'
import { formatShare } from '../../demo/src/model/format.ts'
import { imagesOf, shapeOf } from '../../demo/src/model/picture.ts'
import { intersect, subtract, union } from '../../demo/src/model/ranges.ts'
import { relationOfFiles } from '../../demo/src/model/relation.ts'
import { explainError } from '../../demo/src/model/remedies.ts'
import { Result } from '../../demo/src/model/result.ts'
import { ScrollScale } from '../../demo/src/model/scroll-scale.ts'
import { keysIn, withoutSecrets } from '../../demo/src/model/secrets.ts'
import { conditionsOf, withCondition } from '../../demo/src/model/sql-text.ts'
import { Trace } from '../../demo/src/model/trace.ts'
import { parseRowNumber, straightenQuotes } from '../../demo/src/model/typed-text.ts'
import { lineOf, textOf } from '../../demo/src/model/value-text.ts'
import { splitUrls } from '../../demo/src/model/view.ts'

const client = createClient({ workers: 0 })

test('the byte map’s range arithmetic agrees with sets of single bytes', () => {
  const ranges = fc.array(fc.record({ offset: fc.nat(60), length: fc.nat(20) }), { maxLength: 6 })
  const bytesOf = (list) => list.flatMap(({ offset, length }) => Array.from({ length }, (_, at) => offset + at))
  const property = fc.property(ranges, ranges, (a, b) => {
    const inA = [...new Set(bytesOf(a))].sort((x, y) => x - y)
    const inB = new Set(bytesOf(b))
    expect(bytesOf(union(a))).toEqual(inA)
    expect(bytesOf(subtract(a, b))).toEqual(inA.filter((byte) => !inB.has(byte)))
    expect(bytesOf(intersect(a, b))).toEqual(inA.filter((byte) => inB.has(byte)))
  })
  fc.assert(property, { seed: 7, numRuns: 500 })
})

test('a scaled scroll reaches both ends, and leaves room for a small move anywhere', () => {
  const scale = new ScrollScale(30e9)
  expect(scale.follow(15e9, 4e6, 0)).toBe(0)
  expect(scale.follow(15e9, 4e6, scale.actual)).toBe(30e9)
  for (const top of [200, 60_000, 15e9, 30e9 - 60_000, 30e9 - 200]) {
    const from = scale.scrollTopFor(top)
    expect([scale.follow(top, from, from - 90), scale.follow(top, from, from + 90)]).toEqual([top - 90, top + 90])
  }
})

function factsOf(type, values) {
  const chunk = (value) => ({
    column: 'c',
    length: 1,
    numValues: 1,
    statistics: { min: value, max: value, nullCount: 0 },
  })
  const metadata = { rowGroups: values.map((value) => ({ chunks: [chunk(value)] })) }
  return columnFacts({ dataset: { schema: { fields: [new Field('c', type)] } }, files: [{ metadata }] })[0]
}

test.each([
  [new DurationMillisecond(), ['-PT1M', '-PT0.5S', 'PT0S', 'PT9S', 'PT9.25S', 'PT10S', 'PT1M40S', 'PT1H']],
  [new DateDay(), ['-000495-11-20', '-000221-09-04', '-000221-10-01', '2020-01-02', '+010183-09-21']],
  [new Decimal(2, 9), ['-10.00', '-9.00', '9.50', '10.00']],
  // Each file of a union gives its bounds in its own type.
  [new Decimal(3, 22), ['-0.5', '-0.25', '1.255', 2n, '3.001', 4, '20.1']],
  [new TimestampMicrosecond('UTC'), ['2020-01-02T03:04:05.500Z', '2020-01-02T03:04:05.500123Z']],
  [new Utf8(), ['', 'a', 'ab', '\uff21', '😀']],
])('a column’s bounds follow the order of its type, not of its text: %s', (type, ascending) => {
  for (const [index, max] of ascending.slice(1).entries()) {
    const min = ascending[index]
    expect([factsOf(type, [min, max]), factsOf(type, [max, min])]).toMatchObject([
      { min, max },
      { min, max },
    ])
  }
})

test('a list that is a bare repeated leaf does not show its items’ figures as its own', () => {
  expect(Object.keys(factsOf(new List(new Field('item', new Int32())), [1]))).toEqual(['field', 'bytes'])
})

test.each([
  [false, 3],
  [true, undefined],
])('a link past the last row shows no count but the true one (stopped while counting: %s)', async (stops, matches) => {
  const dataset = await client.open(new File(['id\n1\n2\n3\n'], 'a.csv'))
  const result = new Result(relationOfFiles(client, { dataset }), { where: '' }, new Trace(), { row: 5000 })
  const count = result.count.bind(result)
  await new Promise((resolve) => {
    result.count = () => {
      const counting = count()
      if (stops) result.stop()
      resolve(counting)
      return counting
    }
    result.show(5000, 5000)
  })
  await new Promise((resolve) => setTimeout(resolve))
  expect(result.matches).toBe(matches)
})

test('addresses split where the next begins, not inside a key', () => {
  expect(splitUrls(' s3://b/my file, 2.csv, https://example.org/a ./b ')).toEqual([
    's3://b/my file, 2.csv',
    'https://example.org/a',
    './b',
  ])
})

test('a row number is read as people type it', () => {
  const typed = ['1e6', '500k', '1.5M', '1,5m', '1,000,000', '1.000.000', ' 12 345 ', '1.1k', '2b']
  expect(typed.map(parseRowNumber)).toEqual([1e6, 5e5, 1.5e6, 1.5e6, 1e6, 1e6, 12_345, 1100, 2e9])
  expect(['', '0', '-5', '1.5', 'row 7', '1e99'].map(parseRowNumber)).toEqual(Array(6).fill(undefined))
})

test('curly quotes are straightened, but not inside straight ones', () => {
  expect(straightenQuotes("“a b” = ‘DE’ OR c = 'O’Neill'")).toBe(`"a b" = 'DE' OR c = 'O’Neill'`)
})

test.each([
  ['n', ['name', 'note', 'NOT']],
  ['name IS n', ['NULL', 'NOT NULL']],
  ['name IS NOT n', ['NULL']],
  ['name IN (n', []],
  ["name IN ('a', n", []],
  ["name IN ('a)') a", ['AND']],
  ['name NOT l', ['LIKE']],
  ['name = n', []],
  ["name = 'and n", []],
  ['name BETWEEN 1 AND n', []],
  ['name = 1 AND NOT n', ['name', 'note']],
])('after %s, completion offers %j', (text, options) => {
  expect(complete(text, ['name', 'note']).options).toEqual(options)
})

test('values keep their digits, their line breaks and their shape', () => {
  const point = new Struct([new Field('x', new Float32()), new Field('y', new List(new Field('item', new Float16())))])
  const value = { x: Math.fround(0.1), y: [0.0999755859375, 65504] }
  expect(lineOf(value, point)).toBe('{x: 0.1, y: [0.1, 65500]}')
  expect(textOf([value], new List(new Field('item', point)))).toBe('[\n  {\n    x: 0.1,\n    y: [0.1, 65500]\n  }\n]')
  expect([lineOf(Math.fround(0.1)), lineOf('a\r\nb\n')]).toEqual(['0.10000000149011612', 'a↵b↵'])
})

test('only bytes that cannot hold a script become a picture', () => {
  expect(imagesOf([{ bytes: Uint8Array.of(255, 216, 255, 0) }, null])).toMatchObject([{ type: 'image/jpeg' }])
  expect(imagesOf(new TextEncoder().encode('<svg xmlns="http://www.w3.org/2000/svg"/>'))).toEqual([])
  const geometries = [
    {
      type: 'MultiPoint',
      coordinates: [
        [0, 0],
        [2, 2],
      ],
    },
    { type: 'LineString', coordinates: [] },
  ]
  expect(shapeOf({ type: 'GeometryCollection', geometries }).points).toBe('M-50.00 50.00h0M50.00 -50.00h0')
})

test.each([
  ['https://u:p@example.org/a?X-Amz-Signature=s&download=true#k', 'https://example.org/a?download=true'],
  ['./a.parquet?sv=1&sp=r&se=2030&sig=s', './a.parquet'],
  [
    'https://example.org/get?file=a.parquet&key=b.csv&Expires=9&api_key=s',
    'https://example.org/get?file=a.parquet&key=b.csv',
  ],
  [`https://example.org/get?size=2&t=${'a1'.repeat(20)}`, 'https://example.org/get'],
  ['https://example.org/get?set=2&id=7', 'https://example.org/get?set=2&id=7'],
  ['s3://b/what?key.csv', 's3://b/what?key.csv'],
  ['s3://KEY:se/cr+et@b/a.csv', 's3://b/a.csv'],
  ['s3://b/a.csv?s3_access_key_id=K&s3_secret_access_key=S', 's3://b/a.csv'],
])('a link keeps all of an address but its secrets: %s', (url, kept) => {
  expect(withoutSecrets(url)).toBe(kept)
})

test('keys inside an s3:// address are found', () => {
  const keys = { accessKeyId: 'K', secretAccessKey: 'a/b+c' }
  const urls = ['s3://K:a%2Fb+c@b/a', 's3://b/a?s3_access_key_id=K&s3_secret_access_key=a/b+c', 's3://b/me:x@y.csv']
  expect(urls.map(keysIn)).toEqual([keys, keys, {}])
})

test.each([
  [['a = 1', 'b BETWEEN 1 AND 2', "c = 'x AND y'", '"and" > 0']],
  [['(a = 1 OR b = 2)', 'c >= 1 AND c < 2', 'CASE WHEN a AND b THEN c END']],
  [['a = 1 AND b = 2 OR c = 3']],
])('a filter is cut into its conditions: %j', (conditions) => {
  expect(conditionsOf(conditions.join(' AND '))).toEqual(conditions)
})

test('a condition that is added binds as a whole', () => {
  expect(['a OR b', 'a -- why', 'c'].map((where) => withCondition(where, 'c'))).toEqual([
    '(a OR b) AND c',
    '(a -- why\n) AND c',
    'c',
  ])
})

test.each([
  '9100000000000001 + i',
  '(i - 200) * 46116860184273879',
  '(18446744073709551615 - i)::UBIGINT',
  '(i % 256 - 128)::TINYINT',
  '(i - 77) * 0.1::DOUBLE',
  '(i * 0.001)::FLOAT',
  'i * 5::DOUBLE - 1e-13',
  '(i - 200) * 8e305',
  '1e17 + i * 16',
  '(i * 0.25 - 3)::DECIMAL(6, 2)',
  '(i * 0.01 - 0.00000000000000000001)::DECIMAL(38, 20)',
  '(100000000000000000000000 - i * 0.5)::DECIMAL(38, 2)',
  "DATE '1001-01-01' + (i * 7000)::INT",
  "TIMESTAMP '1969-12-30' + to_minutes(i * 37)",
])('each bar holds the rows that its filter gives: %s', async (value) => {
  const tables = { t: await client.sql(`SELECT ${value} AS x FROM range(400) t (i)`).toTable() }
  const ask = (text) => client.sql(text, { tables }).toArray()
  const [field] = tables.t.schema.fields
  const [{ min, max }] = await ask('SELECT min(x) AS min, max(x) AS max FROM t')
  const { key, edgesOf } = binningOf(field, min, max)
  const bars = await ask(`SELECT ${key} AS bin, count(*) AS n FROM t GROUP BY 1`)
  const counts = bars.map(({ bin }, at) => `count(*) FILTER (${rangeCondition(field, ...edgesOf(bin))}) AS n${at}`)
  expect(Object.values((await ask(`SELECT ${counts} FROM t`))[0])).toEqual(bars.map(({ n }) => n))
  expect(bars.length).toBeGreaterThan(5)
  expect(bars.length).toBeLessThan(80)
})

test('a line drops to zero or breaks where there are no rows, and says what it leaves out', () => {
  const rows = [
    ['2024-01-01', 1],
    ['2024-01-05', 2],
    ['2024-01-06', Number.NaN],
    [null, 4],
  ].map(([key, value]) => ({ key, value }))
  const draw = (isCount) => pointsOf({ steps: { unit: 'day', isCount } }, rows)
  expect(draw(true).points.map(({ key, value }) => `${key.getUTCDate()}: ${value}`)).toEqual([
    '1: 1',
    '2: 0',
    '4: 0',
    '5: 2',
    '6: NaN',
  ])
  expect(draw(false).points[1].value).toBeNaN()
  expect(draw(false).notes.join(' ')).toMatch(/2024-01-06 is NaN.*time is null are left out/)
})

test('only all and none are 100% and 0%', () => {
  expect([0, 1, 996_000, 999_999, 1e6].map((part) => formatShare(part, 1e6))).toEqual([
    '0%',
    '<0.1%',
    '99.6%',
    '>99.9%',
    '100%',
  ])
})

test('advice that only a program can follow is left out', () => {
  const error = new Error(
    'a.csv: the host answered 403. Set `headers` in `stores`. Raise io.retries. Name `csv.header`.',
  )
  expect(explainError(error)).toBe('a.csv: the host answered 403. Name `csv.header`.')
})
