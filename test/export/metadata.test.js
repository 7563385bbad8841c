import { tableFromIPC } from 'apache-arrow'
import { parquetMetadata } from 'hyparquet'
import { scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { schemaMessage } from '../../src/export/ipc.ts'
import { fieldOf } from '../arrow/tables.ts'
import { byteArrays, leaf, oneColumn, page } from '../formats/parquet/craft.ts'
import { wkb } from '../geo/wkb.js'
import { batchOf, collect, exported } from './support.ts'

const SPARK = 'org.apache.spark.sql.parquet.row.metadata'
const fieldsOf = (types) => Object.entries(types).map(([name, type]) => fieldOf(type, name))

async function metadataOf(types, stated, format = 'parquet', columns) {
  const metadata = new Map(Object.entries(stated).map(([key, value]) => [key, JSON.stringify(value)]))
  const fields = fieldsOf(types)
  const file = await exported({ fields, metadata }, columns ? [batchOf(fields, columns)] : [], format)
  const schema = format === 'arrow' ? tableFromIPC(file).schema : await scan(new Blob([file])).schema()
  return Object.fromEntries([...schema.metadata].map(([key, value]) => [key, JSON.parse(value)]))
}

describe("Spark's schema", () => {
  const field = (name, type) => ({ name, type, nullable: true, metadata: { comment: name } })
  const place = { type: 'struct', fields: [field('tags', { type: 'array', elementType: 'string' })] }
  const fields = [field('id', 'long'), field('at', 'timestamp'), field('place', place)]
  const stated = { [SPARK]: { type: 'struct', fields } }

  test('tells which groups without an annotation are a VARIANT, as Spark 4.0 writes them', async () => {
    const pair = 'struct<value: binary, metadata: binary>'
    const own = fieldsOf({ v: pair, inner: `struct<all: list<${pair}>, by: map<string, ${pair}>>`, bytes: pair })
    const inner = [
      field('all', { type: 'array', elementType: 'variant' }),
      field('by', { type: 'map', keyType: 'string', valueType: 'variant' }),
    ]
    const spark = { fields: [field('v', 'variant'), field('inner', { type: 'struct', fields: inner })] }
    const seven = [Uint8Array.of(3 << 2, 7), Uint8Array.of(1, 0, 0)]
    // An export would rewrite the key, so it goes out under another name of the same length.
    const disguise = SPARK.replace('org', 'net')
    const schema = { fields: own, metadata: new Map([[disguise, JSON.stringify(spark)]]) }
    const file = await exported(schema, [batchOf(own, [[seven], [[[seven], [['k', seven]]]], [seven]])], 'parquet')
    file.write(SPARK, file.indexOf(disguise))
    expect(await scan(new Blob([file])).toArray({ decode: true })).toEqual([
      { v: 7, inner: { all: [7], by: [['k', 7]] }, bytes: { value: seven[0], metadata: seven[1] } },
    ])
  })

  test('follows the columns that go out', async () => {
    const types = { place: 'struct<tags: list<string>>', at: 'timestamp(us)' }
    expect((await metadataOf(types, stated))[SPARK].fields).toEqual([fields[2], fields[1]])
  })

  test('describes a column that is added or cast, and the others as before', async () => {
    const { [SPARK]: struct } = await metadataOf({ at: 'timestamp(us)', id: 'string', year: 'int64' }, stated)
    expect(struct.fields.map(({ name, type }) => `${name} ${type}`)).toEqual(['at timestamp', 'id string', 'year long'])
  })

  test.each([
    [{ id: 'uint64' }],
    [{ place: 'struct<tags: list<string>, more: bool>' }],
    [{ place: 'struct<tags: list<binary>>' }],
  ])('is left out where it would hide or mistype a column: %j', async (types) => {
    expect(await metadataOf(types, stated)).toEqual({})
  })
})

test.each(['parquet', 'arrow'])("keys about the source's calendar or schema stay out of %s", async (format) => {
  const stated = { 'org.apache.spark.version': 2.4, 'parquet.avro.schema': {}, 'iceberg.schema': {}, owner: 'us' }
  expect(await metadataOf({ id: 'int64' }, stated, format)).toEqual({ owner: 'us' })
})

test("pandas' descriptions stay only where they fit", async () => {
  const column = (name, logical, dtype) => ({ name, field_name: name, pandas_type: logical, numpy_type: dtype })
  const columns = ['kept', 'cast', 'gone', 'key'].map((name) => column(name, 'int64', 'Int64'))
  const index = ['key', 'gone', { kind: 'range', start: 5, stop: 9, step: 1 }]
  const stated = { pandas: { columns, index_columns: index, column_indexes: [{ numpy_type: 'int64' }] } }
  const { pandas } = await metadataOf({ kept: 'int64', cast: 'string', key: 'string', added: 'bool' }, stated)
  expect(pandas).toEqual({
    columns: [columns[0], { ...column('key', 'object', 'object'), metadata: null }],
    index_columns: ['key'],
    column_indexes: [],
  })
})

describe("GeoParquet's metadata", () => {
  const covering = { bbox: { xmin: ['box', 'xmin'] } }
  const described = { encoding: 'WKB', crs: null, geometry_types: ['Polygon'], bbox: [0, 0, 1, 1], covering }
  const stated = { geo: { version: '1.1.0', primary_column: 'a', columns: { a: described, b: described } } }
  const point = wkb({ type: 'Point', coordinates: [50, -3] })
  const line = wkb({
    type: 'LineString',
    coordinates: [
      [2, 4],
      [3, 9],
    ],
  })

  test('states the box and the types of what went out', async () => {
    const { geo } = await metadataOf({ b: 'binary' }, stated, 'parquet', [[point, null, line]])
    const b = { encoding: 'WKB', crs: null, geometry_types: ['LineString', 'Point'], bbox: [2, -3, 50, 9] }
    expect(geo).toEqual({ version: '1.1.0', primary_column: 'b', columns: { b } })
  })

  test.each([
    ['arrow', point],
    ['parquet', Uint8Array.of(9)],
  ])('claims neither where they are unknown: %s', async (format, value) => {
    const { geo } = await metadataOf({ a: 'binary', box: 'struct<xmin: float64>' }, stated, format, [[value], [[1]]])
    expect(geo.columns).toEqual({ a: { encoding: 'WKB', crs: null, geometry_types: [], covering } })
  })

  test('goes with its last geometry', async () => {
    expect(await metadataOf({ a: 'string', id: 'int32' }, stated)).toEqual({})
  })

  test('GEOMETRY survives where the Arrow schema names no coordinate system', async () => {
    const metadata = new Map([
      ['ARROW:extension:name', 'geoarrow.wkb'],
      ['ARROW:extension:metadata', '{}'],
    ])
    const hint = schemaMessage({ fields: [{ ...fieldOf('binary', 'g'), metadata }], metadata: new Map() })
    const footer = { 5: [{ 1: 'ARROW:schema', 2: Buffer.from(hint).toString('base64') }] }
    const file = oneColumn(
      leaf('required', 'BYTE_ARRAY', 'g', { 10: { 17: {} } }),
      1,
      { pages: [page(1, byteArrays(point))] },
      footer,
    )
    const { buffer } = Uint8Array.from(await collect(scan(new Blob([file])).toStream('parquet')))
    expect(parquetMetadata(buffer, { geoparquet: false }).schema[1].logical_type.type).toBe('GEOMETRY')
  })
})

describe('files with geometries', () => {
  const swiss = { name: 'CH1903+', id: { authority: 'EPSG', code: 2056 } }
  async function scanBoth(first, second, options) {
    const fields = fieldsOf({ id: 'int32', g: 'binary' })
    const batch = batchOf(fields, [[1], [wkb({ type: 'Point', coordinates: [8, 47] })]])
    const files = [first, second].map(async (column) => {
      const geo = { version: '1.1.0', primary_column: 'g', columns: { g: { encoding: 'WKB', ...column } } }
      const metadata = new Map(column ? [['geo', JSON.stringify(geo)]] : [])
      return new Blob([await exported({ fields, metadata }, [batch], 'parquet')])
    })
    return scan(await Promise.all(files), options)
  }

  test.each([
    ['parquet', {}, { crs: swiss }],
    ['arrow', { crs: swiss }, { crs: null }],
    ['geojson', { crs: swiss }, {}],
    ['parquet', {}, { crs: 'PROJCRS["own",BASEGEOGCRS["WGS 84",ID["EPSG",4326]]]' }],
    ['parquet', {}, { edges: 'spherical' }],
    ['parquet', { crs: swiss }, undefined],
  ])('are not exported as one %s file where their systems differ: %j, %j', async (format, first, second) => {
    await expect(collect((await scanBoth(first, second)).toStream(format))).rejects.toMatchObject({
      code: 'SCHEMA_MISMATCH',
      message: expect.stringContaining("Column 'g'"),
    })
    const ids = await collect((await scanBoth(first, second, { columns: ['id'] })).toStream('parquet'))
    expect(await scan(new Blob([ids])).count()).toBe(2)
  })

  test.each([
    [{}, { crs: { id: { authority: 'EPSG', code: 4326 } } }],
    [{ crs: swiss }, { crs: { ...swiss, name: 'LV95' } }],
    [{}, { crs: 'GEOGCRS["WGS 84",DATUM["x",ID["EPSG",6326]],ID["EPSG",4326]]' }],
    [{}, { crs: 'http://www.opengis.net/def/crs/OGC/1.3/CRS84' }],
    [{ crs: swiss }, { crs: 'PROJCS["LV95",UNIT["metre",1,AUTHORITY["EPSG","9001"]],AUTHORITY["EPSG","2056"]]' }],
    [{ crs: 'epsg:2056' }, { crs: 'urn:ogc:def:crs:EPSG::2056' }],
    [{ crs: { name: 'own', type: 'x' } }, { crs: { type: 'x', name: 'own' } }],
  ])('are exported together where one system has two spellings: %j, %j', async (first, second) => {
    const file = await collect((await scanBoth(first, second)).toStream('parquet'))
    expect(await scan(new Blob([file])).count()).toBe(2)
  })
})
