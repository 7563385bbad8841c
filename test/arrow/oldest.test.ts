// The oldest apache-arrow that the package accepts. Every other test runs with the newest.
import * as oldest from 'apache-arrow-17'
import { expect, test, vi } from 'vitest'
import { layOut } from '../../src/arrow/dictionary.ts'
import { fromArrowSchema, fromRecordBatch } from '../../src/arrow/from-arrow.ts'
import { toRows } from '../../src/arrow/rows.ts'
import { toArrowSchema, toRecordBatch } from '../../src/arrow/to-arrow.ts'
import { encodeIpc } from '../../src/export/ipc.ts'
import { build, fieldOf, sampleValues, schemaOf, TYPES } from './tables.ts'

vi.mock('apache-arrow', () => import('apache-arrow-17'))
const newest = await vi.importActual('apache-arrow')

const batchOf = (fields, length) => ({
  length,
  columns: fields.map((field) => layOut(field, build(field.type, sampleValues(field, length, length)))),
})
const rowsOf = (table) =>
  table.batches.flatMap((batch) => toRows(fromArrowSchema(table.schema), fromRecordBatch(batch), 'exact'))

test.each([false, true])('every type but interval survives a table and IPC (dictionaries: %s)', async (encoded) => {
  const types = TYPES.filter((name) => !name.includes('interval'))
  const fields = types.map((name) => ({ ...fieldOf(name, name), dictionary: encoded ? { ordered: true } : undefined }))
  const schema = schemaOf(...fields)
  const batches = [21, 1, 40].map((length) => batchOf(fields, length))
  const expected = batches.flatMap((batch) => toRows(schema, batch, 'exact'))

  const arrowSchema = toArrowSchema(schema)
  const table = new oldest.Table(batches.map((batch) => toRecordBatch(arrowSchema, batch)))
  expect(table.batches[0]).toBeInstanceOf(oldest.RecordBatch)
  expect(rowsOf(table)).toEqual(expected)
  expect(rowsOf(table.slice(11, 53))).toEqual(expected.slice(11, 53))

  const chunks = []
  for await (const chunk of encodeIpc(schema, { dictionaries: encoded }, batches)) chunks.push(chunk)
  expect(rowsOf(newest.tableFromIPC(Buffer.concat(chunks)))).toEqual(expected)
})

test('an interval column, which it would misread, is refused', () => {
  const fields = [fieldOf('list<interval>')]
  expect(() => toRecordBatch(toArrowSchema(schemaOf(...fields)), batchOf(fields, 3))).toThrow(
    expect.objectContaining({ code: 'UNSUPPORTED', message: expect.stringContaining('Upgrade') }),
  )
})
