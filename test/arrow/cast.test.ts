import { expect, test } from 'vitest'
import { canCast, castColumn, castField } from '../../src/arrow/cast.ts'
import { isNested } from '../../src/arrow/storage.ts'
import { parseType, sameType, typeName } from '../../src/arrow/type-names.ts'
import { unionType, widens } from '../../src/arrow/widen.ts'
import { build, fieldOf, read, sampleValues, TYPES } from './tables.ts'

function misfit(row: number, text: string): never {
  throw new Error(`row ${row}: ${text}`)
}

function cast(from: string, to: string, values, encoded = false): unknown[] {
  const source = parseType(from)
  return read(fieldOf(to), castColumn(build(source, values, encoded), source, parseType(to), misfit))
}

test.each([
  ['int32', 'int64', -5, -5n],
  ['uint32', 'int64', 2 ** 32 - 1, 2n ** 32n - 1n],
  ['int64', 'int8', -128n, -128],
  ['int64', 'float64', 2n ** 60n, 2 ** 60],
  ['int64', 'timestamp(ms, UTC)', 1n, '1970-01-01T00:00:00.001Z'],
  ['float64', 'float32', 0.1, Math.fround(0.1)],
  ['float64', 'int64', 1e18, 10n ** 18n],
  ['float32', 'decimal(5,2)', 19.99, '19.99'],
  ['float32', 'string', 0.1, '0.1'],
  ['decimal(10,2)', 'float64', 1999n, 19.99],
  ['decimal(10,2)', 'int32', 1900n, 19],
  ['decimal(10,2)', 'decimal(50,4)', -1n, '-0.0100'],
  ['string', 'int32', ' 007', 7],
  ['string', 'float64', '-inf', -Infinity],
  ['string', 'decimal(6,3)', '1.5e2', '150.000'],
  ['string', 'bool', 'FALSE', false],
  ['string', 'timestamp(s, UTC)', '2024-03-01 01:00+02:00', '2024-02-29T23:00:00Z'],
  ['string', 'binary', 'é', Uint8Array.of(195, 169)],
  ['binary', 'string', Uint8Array.of(195, 169), 'é'],
  ['bool', 'int8', false, 0],
  ['date', 'timestamp(us)', -1, '1969-12-31T00:00:00.000000'],
  ['timestamp(s)', 'date', 86_400n, '1970-01-02'],
  ['timestamp(us)', 'timestamp(ms, UTC)', -1000n, '1969-12-31T23:59:59.999Z'],
  ['list<int8>', 'list<string, 2>', [1, null], ['1', null]],
  ['list<string, 2>', 'list<int8>', ['1', null], [1, null]],
  ['map<string, int8>', 'map<string, int64>', [['a', 1]], [['a', 1n]]],
  ['struct<a: int8, b: bool>', 'struct<c: string, b: bool, a: int16>', [1, true], { c: null, b: true, a: 1 }],
])('%s to %s', (from, to, value, expected) => {
  for (const encoded of [false, true]) expect(cast(from, to, [null, value], encoded)).toEqual([null, expected])
})

test.each([
  ['int16', 'int8', 128, '128'],
  ['int8', 'uint64', -1, '-1'],
  ['int64', 'float64', 2n ** 53n + 1n, '9007199254740993'],
  ['int8', 'bool', 2, '2'],
  ['int32', 'time(s)', 90_000, '90000'],
  ['float64', 'int32', 1.5, '1.5'],
  ['float64', 'float32', 1e300, '1e+300'],
  ['float64', 'decimal(9,2)', Number.NaN, 'NaN'],
  ['decimal(10,3)', 'decimal(10,2)', 1n, '0.001'],
  ['decimal(38,2)', 'float64', 10n ** 30n + 1n, '10000000000000000000000000000.01'],
  ['string', 'decimal(3,1)', '100', '100'],
  ['string', 'int32', '', ''],
  ['string', 'float64', '0x10', '0x10'],
  ['string', 'binary(2)', 'abc', 'abc'],
  ['binary', 'string', Uint8Array.of(255), '\uFFFD'],
  ['timestamp(s)', 'date', 1n, '1970-01-01T00:00:01'],
  ['timestamp(s)', 'timestamp(ns)', 10n ** 10n, '2286-11-20T17:46:40'],
  ['list<int16>', 'list<int8>', [1, 2, 300], '300'],
  ['list<int8>', 'list<int8, 2>', [1], 'a list of 1'],
])('%s to %s names the row that does not fit', (from, to, value, text) => {
  for (const encoded of [false, true]) expect(() => cast(from, to, [null, value], encoded)).toThrow(`row 1: ${text}`)
})

test('what no row shows is no misfit', () => {
  const strings = build(parseType('string'), ['oops', '4'])
  const unused = { length: 1, values: Int32Array.of(1), dictionary: strings }
  expect(read(fieldOf('int8'), castColumn(unused, parseType('string'), parseType('int8'), misfit))).toEqual([4])
  const hidden = { length: 2, validity: Uint8Array.of(2), children: [strings] }
  const to = fieldOf('struct<a: int8>')
  expect(read(to, castColumn(hidden, parseType('struct<a: string>'), to.type, misfit))).toEqual([null, { a: 4 }])
})

test('a UUID becomes its text', () => {
  const field = { ...fieldOf('binary(16)'), metadata: new Map([['ARROW:extension:name', 'arrow.uuid']]) }
  const column = castField(build(field.type, [new Uint8Array(16)]), field, parseType('string'), misfit)
  expect(read(fieldOf('string'), column)).toEqual(['00000000-0000-0000-0000-000000000000'])
})

test('every flat type survives text, and every wider type', () => {
  const flat = TYPES.map((name) => fieldOf(name)).filter(({ type }) => !isNested(type) && type.kind !== 'null')
  for (const field of flat) {
    const column = build(field.type, sampleValues(field, 100, 5))
    for (const { type } of flat) {
      const viaText = type.kind === 'string' && !/binary/i.test(field.type.kind)
      const mayOverflow = type.kind === 'timestamp' || type.kind === 'duration'
      if (!viaText && (mayOverflow || !widens(field.type, type))) continue
      const back = castColumn(castColumn(column, field.type, type, misfit), type, field.type, misfit)
      expect(read(field, back)).toEqual(read(field, column))
    }
  }
})

test.each([
  ['int32', 'int64', 'int64'],
  ['int8', 'uint8', 'int16'],
  ['int64', 'uint64', 'decimal(20,0)'],
  ['int32', 'float32', 'float64'],
  ['int64', 'float64', undefined],
  ['decimal(10,2)', 'decimal(6,4)', 'decimal(12,4)'],
  ['decimal(76,0)', 'decimal(2,1)', undefined],
  ['timestamp(ms, UTC)', 'timestamp(us, UTC)', 'timestamp(us, UTC)'],
  ['timestamp(ms)', 'timestamp(ms, UTC)', undefined],
  ['string', 'int8', undefined],
  ['null', 'list<int8>', 'list<int8>'],
  ['list<int8, 2>', 'list<int16, 3>', 'list<int16>'],
  ['map<string, int8>', 'map<string, uint8>', 'map<string, int16>'],
  ['struct<a: int8>', 'struct<a: int64, b: bool>', 'struct<a: int64, b: bool>'],
])('the union of %s and %s is %s', (a, b, expected) => {
  for (const [first, second] of [
    [a, b],
    [b, a],
  ]) {
    const union = unionType(parseType(first), parseType(second))
    expect(union && typeName(union)).toBe(expected)
  }
})

test('whatever widens can be cast, and both sides widen to their union', () => {
  for (const a of TYPES.map(parseType)) {
    for (const b of TYPES.map(parseType)) {
      if (widens(a, b)) expect(canCast(a, b)).toBe(true)
      const union = unionType(a, b)
      if (union) expect([widens(a, union), widens(b, union)]).toEqual([true, true])
    }
  }
  expect(widens(parseType('struct<a: int8, b: int8>'), parseType('struct<a: int8>'))).toBe(false)
  expect(canCast(parseType('list<int8>'), parseType('string'))).toBe(false)
})

test('type names read back, and wrong ones are refused', () => {
  for (const name of [...TYPES, 'struct<"a, ""b>": int8>', 'decimal256(5,1)'])
    expect(typeName(parseType(name))).toBe(name)
  expect(sameType(parseType(' Timestamp( us , utc ) '), parseType('timestamp(us, UTC)'))).toBe(true)
  for (const name of [
    '',
    'int',
    'int7',
    'decimal',
    'decimal(77,0)',
    'decimal(2,3)',
    'time(h)',
    'list<>',
    'string(1)',
    5,
    'list<'.repeat(9999),
  ]) {
    expect(() => parseType(name)).toThrow(expect.objectContaining({ code: 'INVALID_QUERY' }))
  }
})
