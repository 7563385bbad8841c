import { deflateRawSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { readAvro } from '../../src/sources/avro/container.ts'
import { fuzz } from '../fuzz/fuzz.ts'
import { mutate } from '../fuzz/mutate.ts'
import { avroFile, container, encode, long, record } from './avro-writer.js'

const CODECS = ['null', 'deflate', 'snappy', 'zstandard']
const SCHEMA = record('all', {
  flag: 'boolean',
  int: { type: 'int', logicalType: 'date' },
  long: 'long',
  float: 'float',
  double: 'double',
  text: ['null', 'string'],
  bytes: 'bytes',
  fixed: { type: 'fixed', name: 'two', size: 2 },
  kind: { type: 'enum', name: 'kind', symbols: ['a', 'b'] },
  pairs: { type: 'array', items: record('pair', { key: 'int', value: ['null', 'long'] }) },
  map: { type: 'map', values: 'string' },
})
const RECORDS = [0n, -1n, 2n ** 48n, -(2n ** 53n) - 1n, 2n ** 63n - 1n, -(2n ** 63n)].map((value, at) => ({
  flag: at % 2 === 0,
  int: at % 2 ? -(2 ** 31) : 2 ** 31 - 1,
  long: value,
  float: at / 4,
  double: at / 3,
  text: at % 2 ? null : '\ufeffé😀',
  bytes: new Uint8Array(at).fill(255),
  fixed: Uint8Array.of(at, 0),
  kind: 'ab'[at % 2],
  pairs: Array.from({ length: at }, (_, key) => ({ key, value: key % 2 ? null : value })),
  map: new Map([['__proto__', `${at}`]]),
}))

const read = async (bytes, skip) => [...(await readAvro(new Uint8Array(bytes), 'memory://m.avro', skip)).records()]
const failure = (bytes) => read(bytes).then(expect.unreachable, (error) => error)
const one = (type) => record('r', { value: type })

test.each(CODECS)('reads every type from %s blocks', async (codec) => {
  expect(await read(avroFile(SCHEMA, RECORDS, { codec, blockRecords: 4 }))).toEqual(RECORDS)
})

test('passes over the fields that are not wanted, at any depth', async () => {
  const skip = ['long', 'text', 'bytes', 'map', 'value']
  const kept = RECORDS.map(({ long, text, bytes, map, pairs, ...rest }) => ({
    ...rest,
    pairs: pairs.map(({ key }) => ({ key })),
  }))
  expect(await read(avroFile(SCHEMA, RECORDS), skip)).toEqual(kept)
  expect(await read(avroFile(SCHEMA, RECORDS), ['pairs'])).toEqual(RECORDS.map(({ pairs, ...rest }) => rest))
})

test('reads named types at each use, and arrays whose blocks state their size', async () => {
  const point = { ...record('point', { x: 'int' }), namespace: 'geo' }
  const schema = record('r', { a: point, b: 'geo.point', list: { type: 'array', items: 'int' } })
  const body = Buffer.concat([1, 2, -2, 2, 7, 8, 1, 9, 0].map(long))
  expect(await read(container(schema, [[1, body]]))).toEqual([{ a: { x: 1 }, b: { x: 2 }, list: [7, 8, 9] }])
})

test('reads a deflate block that expands a thousandfold and has bytes after its end', async () => {
  const value = 'x'.repeat(1_000_000)
  const stored = Buffer.concat([deflateRawSync(encode('string', value)), Buffer.of(1, 2, 3)])
  expect(await read(container(one('string'), [[1, stored]], { codec: 'deflate' }))).toEqual([{ value }])
})

test.each(CODECS)('a file of %s blocks that is cut within a block is an error', async (codec) => {
  const bytes = avroFile(SCHEMA, RECORDS, { codec })
  for (let cut = 1; cut < 60; cut++) {
    expect(await failure(bytes.subarray(0, -cut))).toMatchObject({ code: 'INVALID_FILE', url: 'memory://m.avro' })
  }
})

const zstdRun = (last) => Buffer.of(2 | last, 0, 16, 0)
const zstdBomb = Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), ...Array(600).fill(zstdRun(0)), zstdRun(1)])
const nulls = { type: 'array', items: 'null' }
const flipped = avroFile(one('string'), [{ value: 'abc' }], { codec: 'snappy' })
flipped[flipped.length - 22] ^= 1

test.each([
  ['too few records stated', container(one('int'), [[1, Buffer.of(2, 2)]]), 'INVALID_FILE', 'goes on'],
  ['endless empty records', container(one('null'), [[2 ** 50, Buffer.of()]]), 'INVALID_FILE', 'more values'],
  ['an endless array of nulls', container(one(nulls), [[1, long(2 ** 50)]]), 'INVALID_FILE', 'more values'],
  [
    'a huge record',
    container(one(nulls), [[1, Buffer.concat([long(2 ** 21), Buffer.alloc(2 ** 20)])]]),
    'LIMIT_EXCEEDED',
    'values',
  ],
  ['a type that holds itself', container(one(['null', 'r']), []), 'LIMIT_EXCEEDED', 'nested'],
  [
    'a Snappy block of 4 GB',
    container(one('int'), [[1, Buffer.from('ffffffff0f00000000', 'hex')]], { codec: 'snappy' }),
    'LIMIT_EXCEEDED',
    'block',
  ],
  ['a zstd block of 75 MB', container(one('int'), [[1, zstdBomb]], { codec: 'zstandard' }), 'LIMIT_EXCEEDED', 'block'],
  ['a wrong checksum', flipped, 'INVALID_FILE', 'decompressed'],
  ['another codec', container(one('int'), [], { codec: 'bzip2' }), 'UNSUPPORTED', 'bzip2'],
  ['another format', Buffer.from('ORC and so on'), 'INVALID_FILE', 'start'],
])('refuses %s', async (_, bytes, code, text) => {
  expect(await failure(bytes)).toMatchObject({ code, message: expect.stringContaining(text) })
})

const samples = CODECS.map((codec) => avroFile(SCHEMA, RECORDS, { codec, blockRecords: 3 }))
fuzz('damaged Avro files', 3000, (random) => read(mutate(random, random.pick(samples)), random.pick([[], ['pairs']])))
