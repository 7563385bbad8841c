import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { open, scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'

const file = (content, name = 'a.ndjson') => new File([content], name)
const read = (content, options) => scan(file(content), options).toArray()
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) })
const column = async (values, options) =>
  (await read(values.map((x) => `{"x":${x}}\n`).join(''), options)).map(({ x }) => x)
/** A last line that lies past the sample. */
const late = (line) => `${'{"id":1,"in":{"a":1}}\n'.repeat(200)}${line}\n`
const SMALL_SAMPLE = { ndjson: { sampleBytes: 1 } }

describe('a file as people save it reads like the clean one', () => {
  const objects = [
    { id: 1, name: 'Zoë "€" 😀\n', tags: ['a'], at: { x: 0.5 } },
    { id: 2, name: null, tags: [], at: null },
  ]
  const lines = objects.map((object) => JSON.stringify(object))
  const clean = `${lines.join('\n')}\n`
  test.each(
    Object.entries({
      clean,
      'a BOM, CRLF and no last line break': `\ufeff${lines.join('\r\n')}`,
      CR: lines.join('\r'),
      'blank lines': `\n \n${lines.join('\n\n\t')}\n\n`,
      'keys that come and go': `${lines[0]}\n{"tags":[],"id":2}`,
      "Python's spaces and escapes": clean
        .replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
        .replaceAll('":', '" : '),
      'indented objects': objects.map((object) => JSON.stringify(object, null, 2)).join('\n'),
      'an array': JSON.stringify(objects),
      'an indented array': `\ufeff\n${JSON.stringify(objects, null, 2)}\n`,
      gzip: gzipSync(clean),
    }),
  )('%s', async (_, content) => {
    expect(await scan(file(content)).toArray({ values: 'js' })).toEqual(objects)
  })
})

test.each([
  [
    ['9223372036854775807', '-9007199254740993', 'null'],
    [9223372036854775807n, -9007199254740993n, null],
  ],
  [
    ['18446744073709551615', '1'],
    [18446744073709551615n, 1n],
  ],
  [['-123456789012345678901234567890'], ['-123456789012345678901234567890']],
  [
    ['1', '1e-7', '"NaN"', '-Infinity', '0.1234567890123456789012'],
    [1, 1e-7, Number.NaN, -Infinity, 0.12345678901234568],
  ],
  [['1.0'], [1]],
  [
    ['9007199254740993', '0.5'],
    ['9007199254740993', '0.5'],
  ],
  [
    ['"2024-01-31T09:30:00+01:00"', '"2024-01-31 00:00:00.5Z"'],
    ['2024-01-31T08:30:00.000000Z', '2024-01-31T00:00:00.500000Z'],
  ],
  [
    ['"2024-01-31T09:30:00Z"', '"2024-01-31T09:30:00"'],
    ['2024-01-31T09:30:00Z', '2024-01-31T09:30:00'],
  ],
  [
    ['"12"', '"03/04/2024"', '""', '"\\ud800"'],
    ['12', '03/04/2024', '', '\ufffd'],
  ],
  [
    ['1', '"a\\n"', '{"b": [1]}', 'null'],
    ['1', '"a\\n"', '{"b": [1]}', null],
  ],
  [
    ['[[1],null,[]]', '[[null,2]]'],
    [[[1n], null, []], [[null, 2n]]],
  ],
  [
    ['[{"a":1},{"b":true}]'],
    [
      [
        { a: 1n, b: null },
        { a: null, b: true },
      ],
    ],
  ],
  [['1,"x":2'], [2n]],
])('the values %j are inferred', async (texts, values) => {
  expect(await column(texts)).toEqual(values)
})

test.each([
  ['json', ['12', '"b"'], ['12', '"b"']],
  ['string', ['12', '{"a":1}', '"b"'], ['12', '{"a":1}', 'b']],
  ['decimal(20,2)', ['12345678901234567.89', '"1"'], ['12345678901234567.89', '1.00']],
  ['timestamp(s)', ['86400', '"1970-01-03"'], ['1970-01-02T00:00:00', '1970-01-03T00:00:00']],
  [
    'map<string, int8>',
    ['{"a":1,"b":null}', '{}'],
    [
      [
        ['a', 1],
        ['b', null],
      ],
      [],
    ],
  ],
  ['list<float32, 2>', ['[1,2]'], [[1, 2]]],
  ['struct<a: int8>', ['{"b":[],"a":1}'], [{ a: 1 }]],
])('the declared type %s is read from %j', async (x, texts, values) => {
  expect(await column(texts, { types: { x } })).toEqual(values)
})

test('a field inside an object can be selected and filtered', async () => {
  const text = '{"a":{"b":1,"c":"x"}}\n{"a":null}\n{"a":{"b":3}}\n'
  expect(await read(text, { columns: ['a.c'], where: { 'a.b': { $lt: 3 } } })).toEqual([{ 'a.c': 'x' }])
  expect(await read(text, { columns: ['a.b'] })).toEqual([1n, null, 3n].map((b) => ({ 'a.b': b })))
})

test.each([
  ['{"id":2.5}', /Line 201, column "id": "2.5".*types/, { id: 'float64' }, { id: 2.5 }],
  ['{"in":{"a":"x"}}', /Line 201, column "in.a"/, { 'in.a': 'string' }, { in: { a: 'x' } }],
  ['{"new":7}', /Line 201 has the key "new".*types/, { new: 'int8' }, { new: 7 }],
  ['{"in":{"new":7}}', /Line 201 has the key "in.new"/, { 'in.new': 'int8' }, { in: { new: 7 } }],
])('%s past the sample names its line, and both remedies work', async (line, message, types, row) => {
  await expect(read(late(line), SMALL_SAMPLE)).rejects.toEqual(failure('SCHEMA_MISMATCH', message))
  expect((await read(late(line), { ...SMALL_SAMPLE, types })).at(-1)).toMatchObject(row)
  expect(await read(late(line))).toHaveLength(201)
})

test("a key of the scan's first file may come late in the next, and a folder's value is not hidden", async () => {
  const files = [file('{"id":0,"in":null,"new":7}', 'day=5/a.jsonl'), file(late('{"new":8}'), 'day=6/b.jsonl')]
  const options = { ...SMALL_SAMPLE, types: { day: 'int8' } }
  const query = { columns: ['new', 'day'], offset: 201 }
  expect(await scan(files, { ...options, ...query }).toArray()).toEqual([{ new: 8n, day: 6 }])
  expect(await (await open(files, options)).scan(query).toArray()).toEqual([{ new: 8n, day: 6 }])
})

test.each([
  ['{"a":1}\n{"a":01}\n', 'INVALID_FILE', /Line 2: Expected a number/],
  ["{'a':1}", 'INVALID_FILE', /Line 1: Expected a key in double quotes/],
  ['{"a":1}\n{"a":"x\n{"a":2}\n', 'INVALID_FILE', /Line 2: Expected the end of a string/],
  ['{"a":1}\n{"a":tr', 'INVALID_FILE', /Line 2: The file ends/],
  ['[{"a":1},\n{"a":2},', 'INVALID_FILE', /Line 2: The file ends/],
  ['[{"a":1}]\n[{"a":2}]', 'INVALID_FILE', /Line 2: Expected nothing after/],
  ['[1,2]', 'INVALID_FILE', /Expected an object/],
  ['{"a":[1],"a":[2]}', 'INVALID_FILE', /"a" twice/],
  [`{"a":${'['.repeat(100_000)}`, 'LIMIT_EXCEEDED', /64 levels/],
  [Array.from({ length: 10_001 }, (_, n) => `{"k${n}":1}`).join('\n'), 'LIMIT_EXCEEDED', /10000 different keys/],
  [`{"a":[{${Array.from({ length: 900 }, (_, n) => `"k${n}":1`)}}${',{}'.repeat(5000)}]}`, 'LIMIT_EXCEEDED', /values/],
  [`{"a":1}\n{"a":"${'x'.repeat(9e6)}"}`, 'LIMIT_EXCEEDED', /Line 2 starts a record/],
])('refuses bad file %#', async (text, code, message) => {
  await expect(read(text)).rejects.toEqual(failure(code, message))
})

test.each(['', '\n', '[]', ' [\n]\n'])('%j has no rows', async (text) => {
  expect(await read(text)).toEqual([])
})

test.each([0, 1])('an array with indent %i is read across blocks', async (indent) => {
  const objects = Array.from({ length: 9000 }, (_, id) => ({
    id,
    note: `é\\"${'x'.repeat(id % 50)}`,
    ok: [true, null],
  }))
  const rows = await scan(file(JSON.stringify(objects, null, indent), 'a.json')).toArray({ values: 'js' })
  expect(JSON.stringify(rows)).toBe(JSON.stringify(objects))
})

test('a value is accepted exactly where JSON.parse accepts it, and means the same', async () => {
  const edit = fc.option(fc.tuple(fc.nat(20), fc.constantFrom(...'"\\,:[]{}0-.eu ', '')), { freq: 2 })
  const property = fc.asyncProperty(fc.json({ maxDepth: 2, stringUnit: 'grapheme' }), edit, async (json, change) => {
    const value = change ? [...json].toSpliced(change[0], 1, change[1]).join('') : json
    const rows = await read(`{"x":${value}}`, { types: { x: 'string' } }).catch(({ code }) => code)
    let expected: unknown
    try {
      expected = JSON.parse(`{"x":${value}}`).x
    } catch {
      expect(rows).toBe('INVALID_FILE')
      return
    }
    const [{ x }] = rows
    expect(typeof expected === 'string' ? x : JSON.parse(x)).toEqual(expected)
  })
  await fc.assert(property, { seed: 3, numRuns: 300 })
})

test('the NDJSON export reads back', async () => {
  const text =
    '{"id":-9223372036854775808,"x":"NaN","at":"2024-01-01T00:00:00.000000001Z","in":{"days":["2024-02-29"]}}\n{"x":0.1}\n'
  const exported = await new Response(scan(file(text)).toStream('ndjson')).text()
  expect(await read(exported)).toEqual(await read(text))
})
