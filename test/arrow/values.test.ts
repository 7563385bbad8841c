import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toRows } from '../../src/arrow/rows.ts'
import { parseDate, parseTimestamp } from '../../src/arrow/temporal.ts'
import { formatDate, formatTimestamp } from '../../src/arrow/temporal-text.ts'
import { build, fieldOf, intervalOf, read, schemaOf } from './tables.ts'

const same = (value) => [value, value, value]
const dated = (text, milliseconds) => [text, text, new Date(milliseconds)]
const bytes = Uint8Array.of(0, 255, 16)

test.each([
  ['int32', -5, same(-5)],
  ['int64', -(2n ** 53n), [-(2n ** 53n), '-9007199254740992', -(2 ** 53)]],
  ['uint64', 7n, [7n, '7', 7]],
  ['float16', 0.1, same(0.0999755859375)],
  ['float64', -0, same(-0)],
  ['float64', Number.NaN, [Number.NaN, 'NaN', Number.NaN]],
  ['float32', -Infinity, [-Infinity, '-Infinity', -Infinity]],
  ['decimal(10,3)', -50n, ['-0.050', '-0.050', -0.05]],
  ['decimal(76,0)', 10n ** 75n, [`${10n ** 75n}`, `${10n ** 75n}`, 1e75]],
  ['date', -719_529, dated('-000001-12-31', -719_529 * 864e5)],
  ['timestamp(s)', 951_782_400n, dated('2000-02-29T00:00:00', 951_782_400_000)],
  ['timestamp(ns, Asia/Tokyo)', -1n, dated('1969-12-31T23:59:59.999999999Z', -1)],
  ['time(us)', 3_723_000_004n, same('01:02:03.000004')],
  ['duration(ms)', -93_784_500n, same('-PT26H3M4.5S')],
  ['duration(s)', 0n, same('PT0S')],
  ['duration(s)', 10n, same('PT10S')],
  ['interval', intervalOf(14, -3, -1_500_000_000n), same('P1Y2M-3DT-1.5S')],
  ['interval', intervalOf(0, 0, 0n), same('PT0S')],
  ['string', '\uFEFFa😀', same('\uFEFFa😀')],
  ['binary', bytes, [bytes, 'AP8Q', bytes]],
  [
    'list<int64>',
    [1n, null],
    [
      [1n, null],
      ['1', null],
      [1, null],
    ],
  ],
  ['map<string, bool>', [['k', true]], same([['k', true]])],
  ['struct<a: int8, b: string>', [1, null], same({ a: 1, b: null })],
])('%s holding %o', (type, value, expected) => {
  const field = fieldOf(type)
  const column = build(field.type, [value, null])
  expect(['exact', 'json', 'js'].map((preset) => read(field, column, preset))).toEqual(expected.map((v) => [v, null]))
})

test("'js' refuses what it cannot hold, and the others give it", () => {
  for (const [type, value, text] of [
    ['int64', 2n ** 53n + 1n, '9007199254740993'],
    ['timestamp(ms)', 2n ** 63n - 1n, '+292278994-08-17T07:12:55.807'],
    ['date', 2 ** 31 - 1, '+5881580-07-11'],
  ]) {
    const field = fieldOf(type, 'far')
    const column = build(field.type, [value])
    expect(read(field, column, 'json')).toEqual([text])
    expect(() => read(field, column, 'js')).toThrow(
      expect.objectContaining({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining("'far'") }),
    )
  }
})

test('a UUID is its standard text', () => {
  const field = { ...fieldOf('binary(16)'), metadata: new Map([['ARROW:extension:name', 'arrow.uuid']]) }
  const column = build(field.type, [Uint8Array.from({ length: 16 }, (_, i) => i * 17)])
  expect(read(field, column)).toEqual(['00112233-4455-6677-8899-aabbccddeeff'])
})

test('a column named __proto__ is an own property', () => {
  const field = fieldOf('struct<__proto__: int8>', '__proto__')
  const [row] = toRows(schemaOf(field), { length: 1, columns: [build(field.type, [[1]])] }, 'exact')
  expect(JSON.stringify(row)).toBe('{"__proto__":{"__proto__":1}}')
  expect(Object.getPrototypeOf(row)).toBe(Object.prototype)
})

test("the calendar agrees with Date over Date's range, and with itself beyond", () => {
  fc.assert(
    fc.property(fc.date({ noInvalidDate: true }), fc.integer(), (date, days) => {
      expect(formatTimestamp(BigInt(date.getTime()), 'ms', true)).toBe(date.toISOString())
      expect(parseTimestamp(date.toISOString())).toBe(BigInt(date.getTime()) * 1_000_000n)
      expect(parseDate(formatDate(days))).toBe(days)
    }),
    { seed: 4, numRuns: 2000 },
  )
})

test('timestamps are read with offsets, and impossible ones are not', () => {
  for (const text of ['1970-01-01 05:30+05:30', '1969-12-31T23:00:00-0100', '1970-01-01', '1970-01-01 00:00:00 UTC']) {
    expect(parseTimestamp(text)).toBe(0n)
  }
  for (const text of ['2023-02-29', '2024-04-31', '2024-01-01T25:00', '2024-01-01T00:00:00.0000000001', '1/2/2024']) {
    expect(parseTimestamp(text)).toBeUndefined()
  }
})
