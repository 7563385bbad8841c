// An export frees its buffers as it goes. None of them may be one that somebody else still holds.

import { makeData, RecordBatch, Table, tableFromIPC, tableToIPC, Utf8 } from 'apache-arrow'
import { scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { beforeEach, describe, expect, test } from 'vitest'
import { toArrowSchema, toRecordBatch } from '../../src/arrow/to-arrow.ts'
import { free } from '../../src/base/free.ts'
import { fieldOf, sampleValues, schemaOf, TYPES } from '../arrow/tables.ts'
import { ints, parquetOf, range, serve, strings } from '../engine/support.js'
import { readBytes } from '../stores/bytes.js'
import { batchOf } from './support.ts'

const ROWS = 20_000

let store
beforeEach(async ({ task }) => {
  store = await openStore(`memory://${task.id}/`)
})

const same = (a, b) => Buffer.compare(a, b) === 0
const bytesOf = async (query, format) => new Uint8Array(await (await query.toResponse(format)).arrayBuffer())

function labelled() {
  const ids = range(0, ROWS)
  const columns = { id: ints(ids), label: strings(ids.map((id) => `label ${id % 3000}`)) }
  return parquetOf(columns, { groupRows: ROWS / 2, pageRows: 2000, dictionary: true })
}

test('a freed buffer is empty, and may be freed again', () => {
  const bytes = new Uint8Array(1 << 16)
  free([bytes.buffer, bytes.buffer])
  expect(bytes.length).toBe(0)
})

describe.each(['parquet', 'arrow', 'ndjson', 'csv'])('%s', (format) => {
  test('the table that was written stays whole, whatever its types', async () => {
    const fields = TYPES.filter((name) => !/^time(stamp)?\(s\)/.test(name)).map((name) => fieldOf(name, name))
    const values = fields.map((field) => sampleValues(field, 1500, 1))
    const table = new Table(toRecordBatch(toArrowSchema(schemaOf(...fields)), batchOf(fields, values)))
    const before = tableToIPC(table)
    await write(store, 'out', table, { format })
    expect(same(tableToIPC(table), before)).toBe(true)
  })

  test("so does a Node Buffer, whose `slice` doesn't copy", async () => {
    const data = Buffer.alloc(ROWS, 'a')
    const text = makeData({ type: new Utf8(), data, valueOffsets: Int32Array.from(range(0, ROWS + 1)) })
    await write(store, 'out', new Table(new RecordBatch({ text })), { format })
    expect(data.toString()).toBe('a'.repeat(ROWS))
  })

  test('a writer that was wrapped may keep its chunks', async () => {
    const kept = []
    async function createAtomic(path, options) {
      const writer = await store.createAtomic(path, options)
      return { ...writer, write: (chunk) => kept.push(chunk) && writer.write(chunk) }
    }
    await write({ ...store, createAtomic }, 'out', scan(new Blob([labelled()])), { format })
    expect(same(Buffer.concat(kept), await readBytes(store, 'out'))).toBe(true)
  })

  test.each([
    ['a window', { offset: 2000, limit: 2000 }],
    ['an order', { orderBy: [{ column: 'id', direction: 'desc' }], limit: 4000 }],
    ['a filter', { where: { id: { $gte: 4000 } }, limit: ROWS }],
  ])('the pages that a dataset keeps outlive an export of %s', async (_, options) => {
    const { client, urls } = await serve({ 'a.parquet': labelled() })
    const dataset = await client.open(urls[0])
    const rows = JSON.stringify(await scan(new Blob([labelled()]), options).toArray())
    const first = await bytesOf(dataset.scan(options), format)
    expect(same(await bytesOf(dataset.scan(options), format), first)).toBe(true)
    expect(JSON.stringify(await dataset.scan(options).toArray()) === rows).toBe(true)
  })
})

test('pages and dictionaries that several segments share are exported whole', async () => {
  const ids = range(0, 600_000)
  const label = (id) => `label ${id % 3000}`
  const file = parquetOf({ id: ints(ids), label: strings(ids.map(label)) }, { pageRows: 70_000, dictionary: true })
  const { client, urls } = await serve({ 'a.parquet': file }, { memory: 4 << 20 })
  const table = tableFromIPC(await bytesOf(client.scan(urls[0]), 'arrow'))
  expect(same(Buffer.from(table.getChild('id').toArray().buffer), Buffer.from(Int32Array.from(ids).buffer))).toBe(true)
  expect([...table.getChild('label')].every((text, id) => text === label(id))).toBe(true)
})
