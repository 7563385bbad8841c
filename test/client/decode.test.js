import { scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { VariantDecoder } from '../../src/arrow/variant.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'

async function decoded(select, { copy, values } = {}) {
  const rows = []
  for await (const row of scan(new Blob([await writtenByDuckDb(select, copy)])).rows({ decode: true, values }))
    rows.push(row.v)
  return rows
}

const variants = (expressions) =>
  expressions.map((expression) => `SELECT (${expression})::VARIANT AS v`).join(' UNION ALL ')

describe('VARIANT', () => {
  const PRIMITIVES = {
    true: true,
    '-5::TINYINT': -5,
    '-300::SMALLINT': -300,
    '-70000::INTEGER': -70000,
    '9007199254740993::BIGINT': 9007199254740993n,
    '0.5::FLOAT': 0.5,
    '0.1::DOUBLE': 0.1,
    '-19.90::DECIMAL(4,2)': '-19.90',
    '-1.5::DECIMAL(15,1)': '-1.5',
    "'123456789012345678901.25'::DECIMAL(30,2)": '123456789012345678901.25',
    "DATE '1969-12-31'": '1969-12-31',
    "TIME '01:02:03.5'": '01:02:03.500000',
    "TIMESTAMP '2024-01-02 03:04:05'": '2024-01-02T03:04:05.000000',
    "TIMESTAMPTZ '2024-01-02 03:04:05+00'": '2024-01-02T03:04:05.000000Z',
    "TIMESTAMP_NS '2024-01-02 03:04:05.000000001'": '2024-01-02T03:04:05.000000001',
    "'é'": 'é',
    "repeat('x', 70)": 'x'.repeat(70),
    "'\\x00\\xFF'::BLOB": Uint8Array.of(0, 255),
    "UUID '00112233-4455-6677-8899-aabbccddeeff'": '00112233-4455-6677-8899-aabbccddeeff',
    NULL: null,
  }

  test('gives each primitive as a column of its type would', async () => {
    expect(await decoded(variants(Object.keys(PRIMITIVES)))).toEqual(Object.values(PRIMITIVES))
    const some = variants(['7::BIGINT', "'NaN'::DOUBLE", "'\\xFF'::BLOB", "DATE '1970-01-02'", 'true', 'false'])
    expect(await decoded(some, { values: 'json' })).toEqual(['7', 'NaN', '/w==', '1970-01-02', true, false])
  })

  const many = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`key${i}`, `value ${i}`]))
  const DOCUMENTS = [
    { id: 1, tags: ['a', 'b'], place: { city: 'Oslo' } },
    { id: 'two', tags: ['c', null, 4], extra: true },
    { id: null, place: { city: 5, zip: '01' } },
    {},
    [1, [2], { id: 3 }],
    'text',
    JSON.parse('{"__proto__": 1}'),
    { many, list: Object.values(many) },
  ]
  test.each([
    ['as the writer likes', ''],
    ['with an object shredded', ", SHREDDING {v: 'STRUCT(id BIGINT, tags VARCHAR[], place STRUCT(city VARCHAR))'}"],
    ['with a string shredded', ", SHREDDING {v: 'VARCHAR'}"],
  ])('gives objects and arrays, stored %s', async (_, copy) => {
    const select = variants(DOCUMENTS.map((document) => `'${JSON.stringify(document)}'::JSON`))
    expect(await decoded(select, { copy, values: 'js' })).toEqual(DOCUMENTS)
  })

  const nested = (depth) => (depth === 0 ? [0] : [3, 1, 0, 0, ...nested(depth - 1)])
  test.each([
    ['a cut string', [13, 97], 'INVALID_FILE'],
    ['billions of items', [19, 255, 255, 255, 255], 'INVALID_FILE'],
    ['items that share their bytes', [3, 2, 0, 0, 2, 5, 97], 'INVALID_FILE'],
    ['a key that the metadata lacks', [2, 1, 0, 0, 1, 0], 'INVALID_FILE'],
    ['an unknown type', [63 << 2], 'UNSUPPORTED'],
    ['deep arrays', nested(257), 'LIMIT_EXCEEDED'],
  ])('refuses %s', (_, value, code) => {
    const decode = () => new VariantDecoder('v', 'exact').decode(Uint8Array.of(1, 0, 0), Uint8Array.from(value))
    expect(decode).toThrow(expect.objectContaining({ code, message: expect.stringContaining("'v'") }))
  })
})

test('JSON is parsed at any depth, and long integers keep their digits', async () => {
  const select = `SELECT {docs: ['{"id": 9007199254740993, "n": 1.5}'::JSON, NULL], text: '[1]'} AS v`
  expect(await decoded(select)).toEqual([{ docs: [{ id: 9007199254740993n, n: 1.5 }, null], text: '[1]' }])
  expect((await decoded(select, { values: 'json' }))[0].docs[0].id).toBe('9007199254740993')
  await expect(decoded(select, { values: 'js' })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
})
