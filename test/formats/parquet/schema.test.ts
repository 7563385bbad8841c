import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { childFields } from '../../../src/arrow/storage.ts'
import { typeName } from '../../../src/arrow/type-names.ts'
import type { DataType, Field } from '../../../src/arrow/types.ts'
import { valueReader } from '../../../src/arrow/values.ts'
import type { ThriftStruct } from '../../../src/formats/parquet/thrift/writer.ts'
import {
  byteArrays,
  craft,
  group,
  int32s,
  int64s,
  join,
  LIST,
  leaf,
  list,
  MAP,
  oneColumn,
  page,
  runs,
  STRING,
} from './craft.ts'
import { expectFailure } from './failure.ts'
import { footerOf, readProjection, readRows, readValues } from './whole-file.ts'

const int = (name: string, repetition: 'required' | 'optional' | 'repeated' = 'required') =>
  leaf(repetition, 'INT32', name)
const fieldOf = (field: ThriftStruct[], footer?: ThriftStruct) =>
  footerOf(craft({ fields: [field], footer })).schema.fields[0]

function arrowSchema(...fields: arrow.Field[]): ThriftStruct {
  const stream = arrow.tableToIPC(new arrow.Table(new arrow.Schema(fields, new Map([['origin', 'arrow']]))))
  return { 5: [{ 1: 'ARROW:schema', 2: Buffer.from(stream).toString('base64') }] }
}

async function project(file: Uint8Array, path: string[], wanted?: DataType): Promise<unknown[]> {
  const footer = footerOf(file)
  const projection = footer.project(path, wanted)
  const read = valueReader(projection.field, await readProjection(file, footer, projection), 'exact')
  return Array.from({ length: footer.numRows }, (_, row) => read(row))
}

describe('lists and maps', () => {
  const inList = (repeated: ThriftStruct[]) => group('optional', 'a', LIST, repeated)
  test.each([
    ['three levels', list('a', int('element')), 'list<int32>'],
    ['a bare repeated leaf', int('a', 'repeated'), 'list<int32>'],
    ['a bare repeated group', group('repeated', 'a', {}, int('x')), 'list<struct<x: int32>>'],
    ['two levels', inList(int('item', 'repeated')), 'list<int32>'],
    [
      'an item of two fields',
      inList(group('repeated', 'e', {}, int('x'), int('y'))),
      'list<struct<x: int32, y: int32>>',
    ],
    ["Avro's array", inList(group('repeated', 'array', {}, int('x'))), 'list<struct<x: int32>>'],
    ["Thrift's tuple", inList(group('repeated', 'a_tuple', {}, int('x'))), 'list<struct<x: int32>>'],
    ['two levels twice', inList(group('repeated', 'array', LIST, int('array', 'repeated'))), 'list<list<int32>>'],
    [
      'a repeated field in the item',
      inList(group('repeated', 'e', {}, int('x', 'repeated'))),
      'list<struct<x: list<int32>>>',
    ],
    ['a map', group('optional', 'a', MAP, group('repeated', 'kv', {}, int('k'), int('v'))), 'map<int32, int32>'],
    [
      'MAP_KEY_VALUE for MAP',
      group('optional', 'a', { 6: 2 }, group('repeated', 'kv', {}, int('k'), int('v'))),
      'map<int32, int32>',
    ],
    ['a map without values', group('optional', 'a', MAP, group('repeated', 'kv', { 6: 2 }, int('k'))), 'list<int32>'],
    ['LIST on something else', group('optional', 'a', LIST, int('x')), 'struct<x: int32>'],
  ])('%s', (_, field, type) => {
    expect(typeName(fieldOf(field).type)).toBe(type)
  })

  test('two-level lists decode', async () => {
    const field = group('required', 'a', LIST, group('repeated', 'array', LIST, int('array', 'repeated')))
    const levels = { repetition: runs([0, 2, 1, 1, 0]), definition: runs([2, 2, 1, 2, 0]) }
    const file = oneColumn(field, 2, { pages: [page(5, int32s(1, 2, 3), levels)] })
    expect(await readValues(file)).toEqual([[[1, 2], [], [3]], []])
  })

  const mapFile = (keyLevels: number[], valueRepetition: number[]) => {
    const pair = group('repeated', 'kv', {}, int('k', 'optional'), int('v'))
    const keys = page(3, int32s(1, 2, 3), { repetition: runs([0, 1, 0]), definition: runs(keyLevels) })
    const values = page(3, int32s(7, 8, 9), { repetition: runs(valueRepetition), definition: runs([1, 1, 1]) })
    return craft({
      fields: [group('required', 'm', MAP, pair)],
      groups: [{ rows: 2, chunks: [{ pages: [keys] }, { pages: [values] }] }],
    })
  }

  test('keys that are marked optional read while none is null', async () => {
    const file = mapFile([2, 2, 2], [0, 1, 0])
    expect(JSON.stringify(await readValues(file))).toBe('[[[1,7],[2,8]],[[3,9]]]')
    expect(footerOf(file).schema.fields[0].type).toMatchObject({
      entries: { type: { fields: [{ nullable: false }, {}] } },
    })
    await expectFailure(() => readValues(mapFile([2, 1, 2], [0, 1, 0])), 'INVALID_FILE', /null key/)
  })

  test('keys and values that break into rows differently are refused', async () => {
    await expectFailure(() => readValues(mapFile([2, 2, 2], [0, 0, 1])), 'INVALID_FILE', /disagree/)
  })

  test('a fixed list of another length is refused', async () => {
    const type = new arrow.FixedSizeList(2, new arrow.Field('item', new arrow.Int32()))
    const levels = { repetition: runs([0, 1, 1, 0]), definition: runs([2, 2, 2, 2]) }
    const chunk = { pages: [page(4, int32s(1, 2, 3, 4), levels)] }
    const file = oneColumn(list('a', int('item')), 2, chunk, arrowSchema(new arrow.Field('a', type)))
    await expectFailure(() => readValues(file), 'INVALID_FILE', /list of 3 items/)
  })
})

describe('names and paths', () => {
  test('repeated names get a suffix that no other column has', () => {
    const { schema } = footerOf(craft({ fields: ['a', 'a', 'a_1', 'a', '__proto__'].map((name) => int(name)) }))
    expect(schema.fields.map((field) => field.name)).toEqual(['a', 'a_2', 'a_1', 'a_3', '__proto__'])
    expect(schema.fields.every((field) => field.nullable)).toBe(true)
  })

  test('a group without columns is left out', () => {
    const { schema } = footerOf(craft({ fields: [group('optional', 'empty', {}), int('a')] }))
    expect(schema.fields.map((field) => field.name)).toEqual(['a'])
  })

  test('a path into structs is null where any ancestor is', async () => {
    const inner = group('optional', 'b', {}, int('x'), int('y', 'optional'))
    const chunks = [
      { pages: [page(4, int32s(1, 2), { definition: runs([2, 0, 1, 2]) })] },
      { pages: [page(4, int32s(5), { definition: runs([3, 0, 1, 2]) })] },
    ]
    const file = craft({ fields: [group('optional', 'a', {}, inner)], groups: [{ rows: 4, chunks }] })
    expect(await project(file, ['a', 'b', 'x'])).toEqual([1, null, null, 2])
    expect(await project(file, ['a', 'b', 'y'])).toEqual([5, null, null, null])
    expect(await project(file, ['a', 'b'])).toEqual([{ x: 1, y: 5 }, null, null, { x: 2, y: null }])
    expect(footerOf(file).project(['a', 'b', 'y'])).toMatchObject({ field: { name: 'a.b.y' }, leaves: [{ index: 1 }] })
    await expectFailure(() => footerOf(file).project(['a', 'z']), 'INVALID_QUERY', /a\.z/)
  })
})

describe('INT96', () => {
  const stamp = (days: number, nanos: bigint) => join(int64s(nanos), int32s(2_440_588 + days))
  const fileOf = (...stamps: Uint8Array[]) =>
    oneColumn(leaf('required', 'INT96', 't'), stamps.length, { pages: [page(stamps.length, join(...stamps))] })
  const nanoseconds: DataType = { kind: 'timestamp', unit: 'ns' }

  test('reads as microseconds, to the year 9999', async () => {
    const file = fileOf(stamp(-1, 1_234_567n), stamp(2_932_896, 0n))
    expect(await readValues(file)).toEqual([
      '1969-12-31T00:00:00.001234',
      expect.stringMatching(/^9999-12-31T00:00:00/),
    ])
  })

  test('reads as nanoseconds when asked, unless they overflow', async () => {
    expect(await project(fileOf(stamp(1, 1_234_567n)), ['t'], nanoseconds)).toEqual(['1970-01-02T00:00:00.001234567'])
    await expectFailure(
      () => project(fileOf(stamp(2_932_896, 0n)), ['t'], nanoseconds),
      'SCHEMA_MISMATCH',
      /timestamp\(us\)/,
    )
  })

  test('takes the wanted unit inside a list', () => {
    const footer = footerOf(craft({ fields: [list('a', leaf('optional', 'INT96', 'element'))] }))
    const { field, leaves } = footer.project(['a'], {
      kind: 'list',
      item: { name: 'item', type: nanoseconds, nullable: true },
    })
    expect([field.type, leaves[0].decodedType].map(typeName)).toEqual(['list<timestamp(ns)>', 'list<timestamp(ns)>'])
  })
})

describe('values', () => {
  const decimal = (precision: number) => ({ 6: 5, 7: 2, 8: precision })
  test.each([
    ['INT32', decimal(9), int32s(-5, 12345)],
    ['INT64', decimal(18), int64s(-5n, 12345n)],
    ['FIXED_LEN_BYTE_ARRAY', { ...decimal(6), 2: 3 }, [255, 255, 251, 0, 48, 57]],
    ['BYTE_ARRAY', decimal(6), byteArrays([251], [48, 57])],
    ['BYTE_ARRAY', decimal(50), byteArrays([...new Array(40).fill(255), 251], [48, 57])],
  ])('decimals on %s', async (type, annotation, values) => {
    const file = oneColumn(leaf('required', type, 'd', annotation), 2, { pages: [page(2, values)] })
    expect(await readValues(file)).toEqual(['-0.05', '123.45'])
  })

  test('a decimal that does not fit is refused', async () => {
    const pages = [page(1, byteArrays(new Array(17).fill(1)))]
    const file = oneColumn(leaf('required', 'BYTE_ARRAY', 'd', decimal(6)), 1, { pages })
    await expectFailure(() => readValues(file), 'INVALID_FILE', /too large/)
    await expectFailure(() => fieldOf(leaf('required', 'BYTE_ARRAY', 'd', decimal(77))), 'UNSUPPORTED', /77 digits/)
  })

  test('float16, with its bounds', async () => {
    const field = leaf('required', 'FIXED_LEN_BYTE_ARRAY', 'h', { 2: 2, 10: { 15: {} } })
    const metadata = { 12: { 5: '\x00\x3e', 6: '\x00\xc0' } }
    const file = oneColumn(field, 3, { pages: [page(3, [0, 0x3e, 0, 0xc0, 0, 0x7e])], metadata })
    expect(await readValues(file)).toEqual([1.5, -2, Number.NaN])
    const { rowGroups, leaves } = footerOf(file)
    expect(rowGroups[0].chunk(leaves[0]).summary).toMatchObject({ min: -2, max: 1.5 })
  })

  test('an unknown or unsuitable annotation leaves the physical type', () => {
    expect(fieldOf(leaf('optional', 'BYTE_ARRAY', 'a', { 10: { 2555: {} } })).type).toEqual({ kind: 'binary' })
    expect(typeName(fieldOf(leaf('optional', 'DOUBLE', 'a', STRING)).type)).toBe('float64')
  })
})

describe('metadata', () => {
  const extension = (field: ThriftStruct[], footer?: ThriftStruct) => [
    ...(fieldOf(field, footer).metadata?.values() ?? []),
  ]
  const geo = (logical: ThriftStruct) => leaf('optional', 'BYTE_ARRAY', 'g', { 10: logical })

  test.each([
    [{ 17: {} }, { crs: 'OGC:CRS84', crs_type: 'authority_code' }],
    [{ 17: { 1: 'srid:5070' } }, { crs: '5070', crs_type: 'srid' }],
    [{ 17: { 1: 'projjson:mine' } }, { crs: { name: 'x' }, crs_type: 'projjson' }],
    [{ 18: { 1: 'EPSG:4326' } }, { crs: 'EPSG:4326', edges: 'spherical' }],
    [{ 18: { 1: 'EPSG:4326', 2: 4 } }, { crs: 'EPSG:4326', edges: 'karney' }],
  ])('geometry %j', (logical, expected) => {
    const [name, json] = extension(geo(logical), { 5: [{ 1: 'mine', 2: '{"name":"x"}' }] })
    expect([name, JSON.parse(json)]).toEqual(['geoarrow.wkb', expected])
  })

  test('a variant is a struct with an extension name', () => {
    const parts = ['metadata', 'value'].map((name) => leaf('required', 'BYTE_ARRAY', name))
    expect(extension(group('optional', 'v', { 10: { 16: {} } }, ...parts))).toEqual(['arrow.parquet.variant', ''])
  })

  test("the schema has the file's keys and the Arrow schema's, but not that schema itself", () => {
    const pairs = [
      ...(arrowSchema()[5] as ThriftStruct[]),
      { 1: 'geo', 2: '{}' },
      { 1: 'raw', 2: '\xff' },
      { 1: 'bare' },
    ]
    const { schema, keyValues } = footerOf(craft({ fields: [int('a')], footer: { 5: pairs } }))
    expect(Object.fromEntries(schema.metadata)).toEqual({ origin: 'arrow', geo: '{}', raw: '\ufffd', bare: '' })
    expect(keyValues.has('ARROW:schema')).toBe(true)
  })

  test('an Arrow schema that is stale is matched by name, and one that is damaged is ignored', async () => {
    const fields = [new arrow.Field('gone', new arrow.Utf8()), new arrow.Field('a', new arrow.DurationSecond())]
    const column = leaf('required', 'INT64', 'a')
    expect(typeName(fieldOf(column, arrowSchema(...fields)).type)).toBe('duration(s)')
    expect(typeName(fieldOf(int('a'), arrowSchema(...fields)).type)).toBe('int32')
    const file = oneColumn(column, 1, { pages: [page(1, int64s(7n))] }, { 5: [{ 1: 'ARROW:schema', 2: '/////w==!' }] })
    expect(await readRows(file)).toEqual([{ a: 7n }])
  })
})

test('every field has its field id, at any depth', () => {
  const id = (fieldId: number, more: ThriftStruct = {}) => ({ ...more, 9: fieldId })
  const value = (name: string, fieldId: number) => leaf('required', 'INT32', name, id(fieldId))
  const fields = [
    group('optional', 's', id(0), value('x', 2), int('unnumbered')),
    group('optional', 'l', id(3, LIST), group('repeated', 'list', {}, value('element', 4))),
    group('optional', 'm', id(5, MAP), group('repeated', 'key_value', {}, value('key', 6), value('value', 7))),
    group('optional', 'old', id(8, LIST), leaf('repeated', 'INT32', 'array', id(9))),
    leaf('repeated', 'INT32', 'bare', id(10)),
  ]
  const ids = (field: Field): unknown[] => [field.fieldId, ...childFields(field.type).flatMap(ids)]
  expect(footerOf(craft({ fields })).schema.fields.map(ids)).toEqual([
    [0, 2, undefined],
    [3, 4],
    [5, undefined, 6, 7],
    [8, 9],
    [10, undefined],
  ])
})
