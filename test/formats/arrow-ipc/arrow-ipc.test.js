import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { tableFromArrays, tableToIPC } from 'apache-arrow'
import { aggregate, open, scan } from 'parquet-fetch'
import { describe, expect, onTestFinished, test } from 'vitest'
import { fuzz } from '../../fuzz/fuzz.ts'
import { mutate } from '../../fuzz/mutate.ts'
import { startLoopback } from '../../support/loopback.js'

const fixture = (name) => fileURLToPath(new URL(`../../fixtures/arrow/${name}`, import.meta.url))
const twin = fixture('types.parquet')
const readBytes = (bytes) => scan(bytes, { format: 'arrow' }).toArray()
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) })

describe.each(['types.arrow', 'types-lz4.feather', 'types-zstd.arrows', 'types-legacy.arrows'])('%s', (name) => {
  test.each([
    {},
    { offset: 11, limit: 13, batchRows: 3 },
    { where: { 'struct.a': { $gt: 5 }, bool: false } },
    { columns: ['struct.b', 'view'], orderBy: { column: 'uint8' }, limit: 4 },
  ])('gives the rows of the same table in Parquet: %j', async (query) => {
    const expected = await scan(twin, query).toArray()
    expect(expected.length).toBeGreaterThan(3)
    expect(await scan(fixture(name), query).toArray()).toEqual(expected)
  })

  test('is counted, grouped and opened', async () => {
    const query = { groupBy: 'dictionary', select: { sum: { $sum: 'decimal32' } } }
    expect(await aggregate(fixture(name), query).toArray()).toEqual(await aggregate(twin, query).toArray())
    expect(await (await open([fixture(name), fixture(name)])).scan().count()).toBe(58)
  })

  const bytes = readFileSync(fixture(name))
  fuzz('with damaged bytes gives rows or a coded error', 80, (random) => readBytes(mutate(random, bytes)))
})

test("Polars' file is read", async () => {
  const columns = ['id', 'text', 'dictionary', 'list', 'struct']
  expect(await scan(fixture('polars.arrow')).toArray()).toEqual(await scan(twin, { columns }).toArray())
})

test('a dictionary may grow and be replaced', async () => {
  expect((await scan(fixture('dictionaries.arrows')).toArray()).map(({ word }) => word).join('')).toBe('ababcz')
})

test('a column of a type that is not read leaves the others readable', async () => {
  await expect(scan(fixture('odd.arrow')).toArray()).rejects.toEqual(failure('UNSUPPORTED', /'union' is a Union/))
  expect(await scan(fixture('odd.arrow'), { columns: ['interval'] }).toArray()).toEqual([{ interval: 'P1M2DT3S' }])
})

test.each([{}, { limit: 0 }])('the Arrow export reads back: %j', async (query) => {
  const bytes = await new Response(scan(twin, query).toStream('arrow', { dictionaries: true })).arrayBuffer()
  expect(await readBytes(bytes)).toEqual(await scan(twin, query).toArray())
})

test.each([
  ['a cut file', readFileSync(fixture('types.arrow')).subarray(0, -20), /cut short/],
  ['a cut stream', readFileSync(fixture('types-zstd.arrows')).subarray(0, -20), /ends inside a message/],
  [
    'two streams in one file',
    Buffer.concat(Array(2).fill(readFileSync(fixture('dictionaries.arrows')))),
    /more follows/,
  ],
  ['other content', Buffer.from('id,name\n1,a\n'), /check the format/],
  ['nothing', Buffer.alloc(0), /no schema/],
])('%s is refused', async (_, bytes, message) => {
  await expect(readBytes(bytes)).rejects.toEqual(failure('INVALID_FILE', message))
})

test('of a file, only the wanted rows of the wanted columns are fetched', async () => {
  const values = Float64Array.from({ length: 400_000 }, (_, n) => n)
  const table = tableFromArrays({ a: values.map((n) => -n), b: values })
  const store = await startLoopback({
    files: { 'a.arrow': tableToIPC(table.slice(0, 200_000).concat(table.slice(200_000)), 'file') },
  })
  onTestFinished(() => store.close())
  const rows = await scan(store.url('a.arrow'), { columns: ['b'], offset: 350_000, limit: 2 }).toArray()
  expect(rows).toEqual([{ b: 350_000 }, { b: 350_001 }])
  expect(await scan(store.url('a.arrow')).count()).toBe(400_000)
  expect(store.bytesSent()).toBeLessThan(300_000)
})
