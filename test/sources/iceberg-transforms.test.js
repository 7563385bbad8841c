import { expect, test } from 'vitest'
import { bucketHash } from '../../src/sources/iceberg/bucket.ts'
import { inMemory } from './iceberg-support.js'
import { IcebergWriter } from './iceberg-writer.js'

// The specification's own examples, from its appendix B.
test.each([
  [{ kind: 'int', bits: 32 }, 34, 2017239379],
  [{ kind: 'decimal' }, 1420n, -500754589],
  [{ kind: 'date' }, 17486, -653330422],
  [{ kind: 'time', unit: 'us' }, 81068000000n, -662762989],
  [{ kind: 'timestamp', unit: 'us' }, 1510871468000001n, -1207196810],
  [{ kind: 'timestamp', unit: 'ns' }, 1510871468000001001n, -1207196810],
  [{ kind: 'string' }, Buffer.from('iceberg'), 1210000089],
  [{ kind: 'fixedBinary' }, Buffer.from('f79c3e09677c4bbda4793f349cb785e7', 'hex'), 1488055340],
  [{ kind: 'binary' }, Buffer.of(0, 1, 2, 3), -188683207],
])('hashes %j', (type, value, hash) => {
  expect(bucketHash(type, value)).toBe(hash)
})

const bytes = (...values) => Uint8Array.of(...values)

// The column's type, the transform, its Avro type and value, conditions that may match, and conditions that cannot.
test.each([
  ['date', 'year', 'int', 54, ['2024-01-01', '2024-12-31'], ['2023-12-31', '2025-01-01', null]],
  ['timestamp', 'month', 'int', 649, ['2024-02-29T23:59:59.999999'], ['2024-03-01T00:00:00', { $lt: '2024-02-01' }]],
  ['timestamptz_ns', 'hour', 'int', 1, ['1970-01-01T01:59:59.999999999Z'], ['1970-01-01T02:00:00Z']],
  [
    'timestamp',
    'day',
    'int',
    -1,
    ['1969-12-31T12:00:00', '1969-12-30T12:00:00'],
    ['1970-01-01T00:00:00', '1969-12-29T12:00:00'],
  ],
  ['long', 'bucket[16]', 'int', 3, [34, { $ne: 34 }, { $gt: 1000 }, { $in: [1, 34] }], [1, { $in: [1, 2] }, null]],
  ['long', 'bucket[16]', 'int', null, [null], [34, { $ne: 34 }]],
  ['int', 'truncate[10]', 'int', -10, [-10, -1], [0, -11]],
  ['int', 'truncate[10]', 'int', 2147483646, [-2147483648], [null]],
  ['decimal(9,2)', 'truncate[50]', 'bytes', bytes(0xff, 0xce), [-0.5, -0.01], [0, -0.51]],
  [
    'string',
    'truncate[2]',
    'string',
    '😀é',
    ['😀é', '😀é\u{10ffff}', { $like: '😀%' }],
    ['😀', '😀ê', { $like: 'a%' }],
  ],
  ['string', 'truncate[2]', 'string', 'a', ['a'], ['ab']],
  ['binary', 'truncate[2]', 'bytes', bytes(1, 255), [bytes(1, 255, 255, 255)], [bytes(1, 254), bytes(2, 0)]],
  ['double', 'identity', 'double', Number.NaN, [{ $ne: 1 }], [1, { $gt: 1 }]],
  ['long', 'void', 'long', null, [1, null], []],
  ['long', 'zorder[3]', 'long', 7, [1, null], []],
])(
  'a partition of %s by %s (%s %s) rules out only what it must',
  async (type, transform, avro, value, kept, ruledOut) => {
    const table = new IcebergWriter({ schema: [[1, 'x', type]], spec: [[1, transform, avro]] })
    table.commit([table.add(Buffer.from('unread'), { rows: 1, partition: [value] })])
    const { scan } = await inMemory(table.files)
    const isKept = async (x) => {
      const { files } = await scan({ where: { x }, limit: 0 }).explain()
      return files.some(({ skipped }) => skipped === 'limit')
    }
    expect(await Promise.all([...kept, ...ruledOut].map(isKept))).toEqual([
      ...kept.map(() => true),
      ...ruledOut.map(() => false),
    ])
  },
)

test("a geometry's bounds are a box, which rules out a `$bbox` that misses it", async () => {
  const corner = (...coordinates) => Buffer.from(Float64Array.from(coordinates).buffer)
  const table = new IcebergWriter({ schema: [[1, 'shape', 'geometry(OGC:CRS84)']] })
  table.commit([table.add(Buffer.from('unread'), { rows: 1, bounds: { 1: [corner(0, 10), corner(5, 20, 99)] } })])
  const { scan } = await inMemory(table.files)
  const skipped = async ($bbox) => (await scan({ where: { shape: { $bbox } }, limit: 0 }).explain()).files[0].skipped
  expect([await skipped([4, 19, 6, 21]), await skipped([10, 0, 20, 5])]).toEqual(['limit', 'statistics'])
})
