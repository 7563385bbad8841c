import { scan } from 'parquet-fetch'
import { afterEach, expect, test, vi } from 'vitest'
import { objectReader } from '../../src/arrow/values.ts'
import { contentType, formatOfPath } from '../../src/export/content-types.ts'
import { build, fieldOf, sampleValues, schemaOf, TYPES } from '../arrow/tables.ts'
import { writtenByDuckDb } from '../formats/parquet/duckdb.ts'
import { batchOf, exported } from './support.ts'

const fields = TYPES.map((name) => fieldOf(name, name))
const schema = schemaOf(...fields)
const batches = [150, 0, 50].map((length, seed) => ({
  length,
  columns: fields.map((field) => build(field.type, sampleValues(field, length, seed), seed === 2)),
}))
const rows = batches.flatMap(({ length, columns }) => {
  const read = objectReader(schema.fields, columns, 'json', readShortFloat32)
  return Array.from({ length }, (_, row) => read(row))
})

/** The fewest digits that give the same float32, found by trying each count. */
function readShortFloat32({ type }, { values, dictionary }) {
  if (type.kind !== 'float' || type.bits !== 32) return undefined
  return (row) => {
    const value = dictionary ? dictionary.values[values[row]] : values[row]
    if (value === 0 || !Number.isFinite(value)) return value === 0 ? value : `${value}`
    const tries = Array.from({ length: 9 }, (_, digits) => Number(value.toPrecision(digits + 1)))
    return tries.find((short) => Math.fround(short) === value)
  }
}

/** JSON.parse would round long integers, so every number is compared as text. */
function quoteNumbers(json: string): unknown {
  return JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/g, (token) => (token[0] === '"' ? token : `"${token}"`)),
  )
}

function asText(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_, v) => (typeof v !== 'number' ? v : Object.is(v, -0) ? '-0.0' : `${v}`)))
}

function parseCsv(text: string): (string | null)[][] {
  const lines: (string | null)[][] = [[]]
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\n]*))([,\n])/gy)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? (bare || null))
    if (end === '\n') lines.push([])
  }
  return lines.slice(0, -1)
}

async function textOf(type: string, values, format, options?, name = 'v'): Promise<string> {
  const field = fieldOf(type, name)
  return `${await exported(schemaOf(field), [batchOf([field], [values])], format, options)}`
}

afterEach(() => vi.unstubAllEnvs())

test("NDJSON holds every type's 'json' values", async () => {
  const lines = `${await exported(schema, batches, 'ndjson')}`.split('\n')
  expect(lines.pop()).toBe('')
  expect(lines.map(quoteNumbers)).toEqual(asText(rows))
})

test('CSV holds the same, with nested values as JSON', async () => {
  const [header, ...lines] = parseCsv(`${await exported(schema, batches, 'csv', { raw: true })}`)
  expect(header).toEqual(TYPES)
  const cell = (text, i) => (text !== null && /^(bool|list|map|struct)/.test(TYPES[i]) ? quoteNumbers(text) : text)
  expect(lines.map((line) => line.map(cell))).toEqual(asText(rows.map(Object.values)))
})

test('integers are bare digits, and what JSON has no number for is a string', async () => {
  expect(await textOf('uint64', [2n ** 64n - 1n, 10n ** 9n], 'ndjson')).toBe(
    '{"v":18446744073709551615}\n{"v":1000000000}\n',
  )
  expect(await textOf('list<float64>', [[Number.NaN, -Infinity, -0, 0.1]], 'ndjson')).toBe(
    '{"v":["NaN","-Infinity",-0.0,0.1]}\n',
  )
})

test('nanoseconds around midnight stay on their own day', async () => {
  const midnight = 1_704_067_200_000_000_000n
  expect(await textOf('timestamp(ns)', [midnight - 1n, midnight], 'csv')).toBe(
    'v\n2023-12-31T23:59:59.999999999\n2024-01-01T00:00:00.000000000\n',
  )
})

test.each(['ndjson', 'csv'] as const)('%s is the same in every machine time zone', async (format) => {
  const texts = new Set<string>()
  const offsets = new Set<number>()
  for (const zone of ['UTC', 'America/St_Johns', 'Pacific/Kiritimati']) {
    vi.stubEnv('TZ', zone)
    offsets.add(new Date(1e12).getTimezoneOffset())
    texts.add(`${await exported(schema, batches, format)}`)
  }
  expect([offsets.size, texts.size]).toEqual([3, 1])
})

test('in CSV, null differs from an empty value', async () => {
  expect(await textOf('string', [null, '', ' ', 'a;b'], 'csv')).toBe('v\n\n""\n" "\n"a;b"\n')
  expect(await textOf('binary', [null, new Uint8Array()], 'csv')).toBe('v\n\n""\n')
})

test('CSV neutralises formulas in text and headers, unless raw', async () => {
  const formulas = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1', ' =1', '＝1', '＠a']
  const cells = async (options) => parseCsv(await textOf('string', [...formulas, 'a=1'], 'csv', options, '=h')).flat()
  expect(await cells({})).toEqual(["'=h", ...formulas.map((text) => `'${text}`), 'a=1'])
  expect(await cells({ raw: true })).toEqual(['=h', ...formulas, 'a=1'])
  expect(await textOf('decimal(5,2)', [-150n], 'csv')).toBe('v\n-1.50\n')
})

test('an empty result is a header in CSV, and nothing in NDJSON', async () => {
  const empty = schemaOf(fieldOf('int8', 'a'), fieldOf('string', 'b,c'))
  expect(`${await exported(empty, [], 'csv')}`).toBe('a,"b,c"\n')
  expect(`${await exported(empty, [], 'ndjson')}`).toBe('')
})

test('a path names its format', () => {
  expect(['a.PARQUET', 'a.jsonl', 'a.arrows', 'a.csv', 'a.csv.gz'].map(formatOfPath)).toEqual([
    'parquet',
    'ndjson',
    'arrow',
    'csv',
    undefined,
  ])
  expect(contentType('csv')).toBe('text/csv; charset=utf-8')
})

test('numbers have their shortest text, and decimals their scale', async () => {
  const floats = [0.1, -12.5, 100, 0.000001, 1e-7, 999_999_999.999999, 1e9, 0.30000000000000004, -0.05]
  expect(await textOf('float64', floats, 'csv')).toBe(`v\n${floats.join('\n')}\n`)
  expect(await textOf('float32', [0.1, 3.4e38, 1e-45, 16_777_216], 'csv')).toBe('v\n0.1\n3.4e+38\n1e-45\n16777216\n')
  expect(await textOf('decimal(30,2)', [-5n, 0n, 1990n, 2n ** 52n - 1n, 2n ** 64n], 'csv')).toBe(
    'v\n-0.05\n0.00\n19.90\n45035996273704.95\n184467440737095516.16\n',
  )
})

test('a VARIANT is written as its value', async () => {
  const values = ["{'id': 9007199254740993, 'tags': ['a']}", "'=1,2'", '-7', 'NULL'].map(
    (value) => `(${value}::VARIANT)`,
  )
  const variants = scan(new Blob([await writtenByDuckDb(`FROM (VALUES ${values}) AS t(v)`)]))
  const read = async (format) => (await variants.toResponse(format)).text()
  expect(await read('ndjson')).toBe('{"v":{"id":9007199254740993,"tags":["a"]}}\n{"v":"=1,2"}\n{"v":-7}\n{"v":null}\n')
  expect(await read('csv')).toBe('v\n"{""id"":9007199254740993,""tags"":[""a""]}"\n"\'=1,2"\n-7\n\n')
})
