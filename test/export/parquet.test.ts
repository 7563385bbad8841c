import { parquetMetadata } from 'hyparquet'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { columnOf, constantColumn } from '../../src/arrow/build.ts'
import { layOut } from '../../src/arrow/dictionary.ts'
import { toRows } from '../../src/arrow/rows.ts'
import { typeName } from '../../src/arrow/type-names.ts'
import type { Field } from '../../src/arrow/types.ts'
import { parseFooter } from '../../src/formats/parquet/metadata/footer.ts'
import { footerLength } from '../../src/formats/parquet/metadata/tail.ts'
import { fieldOf, intervalOf, sampleValues, schemaOf, TYPES } from '../arrow/tables.ts'
import { wkb } from '../geo/wkb.js'
import { useDuckDb } from './duckdb.ts'
import { batchOf, exported } from './support.ts'

const duckdb = useDuckDb()

function footerOf(file: Uint8Array) {
  return parseFooter(file.subarray(-8 - footerLength(file, file.length), -8), file.length)
}

function extended(field: Field, name: string, metadata = ''): Field {
  return {
    ...field,
    metadata: new Map([
      ['ARROW:extension:name', name],
      ['ARROW:extension:metadata', metadata],
    ]),
  }
}

test.each([0, 120])('every type reads back, with %i rows', async (length) => {
  // Seconds have a test of their own.
  const names = TYPES.filter((name) => !/^time(stamp)?\(s\)/.test(name))
  const fields = names.map((name) => fieldOf(name, name))
  const batches = [1, 2].map((seed) =>
    batchOf(
      fields,
      fields.map((field) => sampleValues(field, length, seed)),
    ),
  )
  const file = await exported(schemaOf(...fields), batches, 'parquet')
  expect(footerOf(file).schema.fields.map((field) => typeName(field.type))).toEqual(names)
  expect(await scan(new Blob([file])).toArray()).toEqual(
    batches.flatMap((batch) => toRows(schemaOf(...fields), batch, 'exact')),
  )
})

test('seconds, which Parquet lacks, stay times and become milliseconds', async () => {
  const fields = [fieldOf('timestamp(s)', 'a'), fieldOf('time(s)', 'b')]
  const path = await duckdb.save(await exported(schemaOf(...fields), [batchOf(fields, [[61n], [61]])], 'parquet'))
  expect(await duckdb.query(`SELECT a::VARCHAR, b::VARCHAR FROM ${path}`)).toEqual([
    ['1970-01-01 00:01:01', '00:01:01'],
  ])
})

test('one large batch becomes compressed row groups of bounded size, whose page indexes find a row', async () => {
  const length = 200_000
  const fields = [fieldOf('int32', 'id'), { ...fieldOf('string', 'text'), dictionary: { ordered: false } }]
  const ids = { length, values: Int32Array.from({ length }, (_, i) => i) }
  const text = layOut(fields[1], constantColumn(fields[1].type, new Uint8Array(80).fill(97), length))
  const file = await exported(schemaOf(...fields), [{ length, columns: [ids, text] }], 'parquet')

  const { rowGroups, leaves, schema } = footerOf(file)
  expect(schema.fields[1].dictionary).toBeDefined()
  expect(rowGroups.length).toBe(3)
  for (const group of rowGroups) {
    expect(group.numRows * 88).toBeLessThan(8 * 2 ** 20)
    expect(group.chunk(leaves[0])).toMatchObject({ codec: 'SNAPPY', summary: { min: group.firstRow } })
  }
  const path = await duckdb.save(file)
  expect(await duckdb.query(`SELECT count(DISTINCT id), min(length(text)) FROM ${path}`)).toEqual([['200000', '80']])
  const lookup = scan(new Blob([file]), { columns: ['id'], where: { id: 125_000 } })
  expect(await lookup.toArray()).toEqual([{ id: 125_000 }])
  const { files } = await lookup.explain()
  expect(files[0].rowGroups[1].columns[0].skipped.map((range) => range.reason)).toContain('page-index')
})

test('large columns, which are written apart, make row groups whose offsets and sizes add up', async () => {
  const length = 250_000
  const fields = [fieldOf('float64', 'a'), fieldOf('struct<x: int32, y: int32>', 'b'), fieldOf('float64', 'c')]
  fields.push(fieldOf('list<int32>', 'd'), fieldOf('int32', 'e'))
  const counting = (Type: typeof Int32Array | typeof Float64Array, step: number) => ({
    length,
    values: Type.from({ length }, (_, row) => row * step),
  })
  const columns = [
    counting(Float64Array, 1),
    { length, children: [counting(Int32Array, 2), counting(Int32Array, 3)] },
    counting(Float64Array, 4),
    { length, offsets: Int32Array.from({ length: length + 1 }, (_, row) => row), children: [counting(Int32Array, 5)] },
    counting(Int32Array, 6),
  ]
  const file = await exported(schemaOf(...fields), [{ length, columns }], 'parquet')
  const path = await duckdb.save(file)
  const right = 'b.x = 2 * a AND b.y = 3 * a AND c = 4 * a AND d[1] = 5 * a AND e = 6 * a AND a = file_row_number'
  expect(
    await duckdb.query(`SELECT count(*) FROM read_parquet(${path}, file_row_number = true) WHERE ${right}`),
  ).toEqual([['250000']])
  const sizes = 'any_value(row_group_bytes) = sum(total_uncompressed_size)'
  const stored = 'any_value(row_group_compressed_bytes) = sum(total_compressed_size)'
  expect(await duckdb.query(`SELECT ${sizes}, ${stored} FROM parquet_metadata(${path}) GROUP BY row_group_id`)).toEqual(
    [
      [true, true],
      [true, true],
    ],
  )
  expect(await scan(new Blob([file]), { where: { e: 6 * 240_000 } }).toArray()).toEqual([
    { a: 240_000, b: { x: 480_000, y: 720_000 }, c: 960_000, d: [1_200_000], e: 1_440_000 },
  ])
})

test('a file without a column index has no empty chunk', async () => {
  const fields = [fieldOf('float64', 'a')]
  const file = new Blob([await exported(schemaOf(...fields), [batchOf(fields, [[Number.NaN]])], 'parquet')])
  const lengths: number[] = []
  for await (const chunk of scan(file).toStream('parquet')) lengths.push(chunk.length)
  expect(lengths).not.toContain(0)
  expect(await scan(file).toArray()).toEqual([{ a: Number.NaN }])
})

test('annotations and metadata are kept, at any depth', async () => {
  const uuid = extended(fieldOf('binary(16)', 'id'), 'arrow.uuid')
  const fields: Field[] = [
    { name: 'ids', nullable: true, type: { kind: 'list', item: uuid } },
    extended(fieldOf('string', 'doc'), 'arrow.json'),
    fieldOf('interval', 'gap'),
    extended(fieldOf('binary', 'place'), 'geoarrow.wkb', '{"crs":"4326","crs_type":"srid","edges":"karney"}'),
  ]
  const metadata = new Map([['clé', 'värde 😀']])
  const batch = batchOf(fields, [[[new Uint8Array(16)]], ['{}'], [intervalOf(14, 3, 10n ** 9n)], [null]])
  const file = await exported({ fields, metadata }, [batch], 'parquet')
  const path = await duckdb.save(file)
  expect(await duckdb.query(`SELECT typeof(ids), typeof(doc), gap::VARCHAR FROM ${path}`)).toEqual([
    ['UUID[]', 'JSON', '1 year 2 months 3 days 00:00:01'],
  ])
  expect(await duckdb.query(`SELECT logical_type FROM parquet_schema(${path}) WHERE name = 'place'`)).toEqual([
    [expect.stringMatching(/Geography.*srid:4326.*KARNEY/)],
  ])
  expect(footerOf(file).schema.metadata).toEqual(metadata)
})

test.each([
  ['interval', intervalOf(0, -1, 0n)],
  ['interval', intervalOf(0, 0, 1n)],
  ['timestamp(s)', 2n ** 62n],
  ['struct<>', []],
])('%s that Parquet cannot hold is UNSUPPORTED', async (type, value) => {
  const field = fieldOf(type, 'odd')
  await expect(exported(schemaOf(field), [batchOf([field], [[value]])], 'parquet')).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringContaining("'odd'"),
  })
})

test('a null in a required field is refused, not written as zero', async () => {
  const required = { ...fieldOf('int32', 'n'), nullable: false }
  const child = columnOf(required.type, [null])
  for (const [field, column] of [
    [required, child],
    [
      { ...fieldOf('null'), type: { kind: 'struct', fields: [required] } },
      { length: 1, children: [child] },
    ],
    [
      { ...fieldOf('null'), type: { kind: 'list', item: required } },
      { length: 1, offsets: Int32Array.of(0, 1), children: [child] },
    ],
  ]) {
    await expect(exported(schemaOf(field), [{ length: 1, columns: [column] }], 'parquet')).rejects.toMatchObject({
      code: 'UNSUPPORTED',
    })
  }
})

test.each([
  ['snappy', 'SNAPPY'],
  ['zstd', 'ZSTD'],
  ['gzip', 'GZIP'],
  ['none', 'UNCOMPRESSED'],
])('compression %s, in row groups of the size that is asked for', async (compression, codec) => {
  const fields = [fieldOf('int32', 'id')]
  const batch = batchOf(fields, [Array.from({ length: 700 }, (_, id) => id)])
  const file = await exported(schemaOf(...fields), [batch, batch], 'parquet', { compression, rowGroupRows: 500 })
  const path = await duckdb.save(file)
  expect(await duckdb.query(`SELECT compression, num_values::INTEGER FROM parquet_metadata(${path})`)).toEqual(
    [500, 500, 400].map((rows) => [codec, rows]),
  )
  expect(await duckdb.query(`SELECT sum(id)::INTEGER FROM ${path}`)).toEqual([[700 * 699]])
})

test.each([
  ['parquet', { compression: 'lz4' }],
  ['parquet', { rowGroupRows: 0 }],
  ['csv', { compression: 'gzip' }],
])('%s with %j is INVALID_QUERY', async (format, options) => {
  await expect(exported(schemaOf(fieldOf('int32')), [], format, options)).rejects.toMatchObject({
    code: 'INVALID_QUERY',
  })
})

test('a wide table keeps its dictionaries', async () => {
  const fields = Array.from({ length: 1200 }, (_, i) => fieldOf('string', `c${i}`))
  const batch = batchOf(
    fields,
    fields.map(({ name }) => [name, name, 'other']),
  )
  const file = await exported(schemaOf(...fields), [batch], 'parquet')
  const { rowGroups, leaves } = footerOf(file)
  expect(leaves.filter((leaf) => rowGroups[0].chunk(leaf).whollyDictionary)).toHaveLength(1200)
  expect(await duckdb.query(`SELECT c0, c1199 FROM ${await duckdb.save(file)} LIMIT 1`)).toEqual([['c0', 'c1199']])
})

test('only a column whose values repeat gets a dictionary', async () => {
  const fields = [fieldOf('int32', 'unique.id'), fieldOf('int32', 'repeating')]
  const ids = Array.from({ length: 2000 }, (_, id) => id)
  const file = await exported(schemaOf(...fields), [batchOf(fields, [ids, ids.map((id) => id % 500)])], 'parquet')
  const { rowGroups, leaves } = footerOf(file)
  expect(leaves.map((leaf) => rowGroups[0].chunk(leaf).whollyDictionary)).toEqual([false, true])
})

test.each([
  ['that is not shredded', [], ['REQUIRED', 'REQUIRED']],
  ['that is shredded', [fieldOf('int32', 'typed_value')], ['REQUIRED', 'OPTIONAL', 'OPTIONAL']],
])('a VARIANT %s states its version, and requires the parts that Spark does', async (_, typed, repetitions) => {
  const parts = [fieldOf('binary', 'metadata'), fieldOf('binary', 'value'), ...typed]
  const field = extended(
    { name: 'v', nullable: true, type: { kind: 'struct', fields: parts } },
    'arrow.parquet.variant',
  )
  const seven = [Uint8Array.of(1, 0, 0), Uint8Array.of(3 << 2, 7), ...typed.map(() => null)]
  const file = await exported(schemaOf(field), [batchOf([field], [[seven, null]])], 'parquet')
  const [, group, ...leaves] = parquetMetadata(Uint8Array.from(file).buffer).schema
  expect([group.logical_type, leaves.map((leaf) => leaf.repetition_type)]).toEqual([
    { type: 'VARIANT', specification_version: 1 },
    repetitions,
  ])
  expect(await scan(new Blob([file])).toArray({ decode: true })).toEqual([{ v: 7 }, { v: null }])
})

test('geometries get a box and their types, in place of bounds', async () => {
  const line = wkb({
    type: 'LineString',
    coordinates: [
      [2, 4],
      [3, 9],
    ],
  })
  const fields = ['', ',"edges":"spherical"'].map((edges, i) =>
    extended(fieldOf('binary', `g${i}`), 'geoarrow.wkb', `{"crs":"OGC:CRS84"${edges}}`),
  )
  const values = [wkb({ type: 'Point', coordinates: [50, -3] }), null, line]
  const file = await exported(schemaOf(...fields), [batchOf(fields, [values, values])], 'parquet')
  const path = await duckdb.save(file)
  expect(
    await duckdb.query(
      `SELECT stats_min_value, geo_bbox.xmin, geo_bbox.xmax, geo_bbox.ymin, geo_bbox.ymax, geo_types FROM parquet_metadata(${path})`,
    ),
  ).toEqual([
    [null, 2, 50, -3, 9, ['point', 'linestring']],
    [null, null, null, null, null, ['point', 'linestring']],
  ])
})

test('statistics count NaNs, and a dictionary keeps the sign of a zero', async () => {
  const fields = [fieldOf('float64', 'some'), fieldOf('float32', 'none')]
  const columns = [
    [0, -0, Number.NaN, 5],
    [1, 2, 2, null],
  ]
  const file = await exported(schemaOf(...fields), [batchOf(fields, columns)], 'parquet')
  const { rowGroups, leaves } = footerOf(file)
  expect(leaves.map((leaf) => rowGroups[0].chunk(leaf).summary)).toMatchObject([
    { hasNaNs: true, max: 5 },
    { hasNaNs: false, min: 1, max: 2 },
  ])
  expect((await scan(new Blob([file])).toArray()).map(({ some }) => some)).toEqual(columns[0])
})

test('rows as wide as images get larger row groups', async () => {
  const field = fieldOf('binary', 'image')
  const column = constantColumn(field.type, new Uint8Array(100_000), 400)
  const file = await exported(schemaOf(field), [{ length: 400, columns: [column] }], 'parquet')
  expect(footerOf(file).rowGroups.map(({ numRows }) => numRows)).toEqual([335, 65])
})
