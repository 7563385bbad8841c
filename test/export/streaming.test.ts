import { tableFromIPC } from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { constantColumn } from '../../src/arrow/build.ts'
import { layOut } from '../../src/arrow/dictionary.ts'
import { encode } from '../../src/export/encode.ts'
import { fieldOf, schemaOf } from '../arrow/tables.ts'
import { batchOf, exported, wasm } from './support.ts'

const field = fieldOf('string')
const schema = schemaOf(field)
const megabyte = {
  length: 1000,
  columns: [layOut(field, constantColumn(field.type, new Uint8Array(1000).fill(97), 1000))],
}

describe.each(['ndjson', 'csv', 'arrow', 'parquet'] as const)('%s', (format) => {
  const ahead = format === 'parquet' ? 8 : 1

  test('reads no further ahead than it must, and returns the source when cancelled', async () => {
    const source = { read: 0, closed: false }
    async function* endless() {
      try {
        for (;;) {
          source.read++
          yield megabyte
        }
      } finally {
        source.closed = true
      }
    }
    for await (const chunk of encode(schema, endless(), format, { wasm })) {
      expect(chunk.byteLength).toBe(chunk.buffer.byteLength)
      break
    }
    expect(source.closed).toBe(true)
    expect(source.read).toBeLessThanOrEqual(ahead)
  })

  test.each([0, 9])('a source that fails after %i batches leaves the output unfinished', async (count) => {
    const failure = new Error('the source broke')
    async function* failing() {
      for (let i = 0; i < count; i++) yield megabyte
      throw failure
    }
    let last: Buffer | undefined
    const drain = async () => {
      for await (const chunk of encode(schema, failing(), format, { wasm })) last = Buffer.from(chunk)
    }
    await expect(drain()).rejects.toBe(failure)
    expect(last === undefined).toBe(count === 0)
    expect(last?.toString('latin1') ?? '').not.toMatch(/(PAR1|\xff{4}\0{4})$/)
  })
})

test('an IPC stream carries dictionaries that differ between batches', async () => {
  const encoded = { ...field, dictionary: { ordered: false } }
  const batches = [['a', 'b', 'a'], [null], ['c', 'a']].map((values) => ({
    length: values.length,
    columns: [layOut(encoded, batchOf([field], [values]).columns[0])],
  }))
  const table = tableFromIPC(await exported(schemaOf(encoded), batches, 'arrow'))
  expect([...table.getChild('v')]).toEqual(['a', 'b', 'a', null, 'c', 'a'])
})

test('an empty IPC stream keeps its schema', async () => {
  const table = tableFromIPC(await exported({ fields: [field], metadata: new Map([['k', 'é']]) }, [], 'arrow'))
  expect([table.numRows, `${table.schema.fields[0]}`, table.schema.metadata.get('k')]).toEqual([0, 'v: Utf8', 'é'])
})

test('an unknown format is INVALID_QUERY', async () => {
  await expect(exported(schema, [], 'xlsx')).rejects.toMatchObject({ code: 'INVALID_QUERY' })
})
