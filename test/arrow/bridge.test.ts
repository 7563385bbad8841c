import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { layOut } from '../../src/arrow/dictionary.ts'
import { fromArrowSchema, fromRecordBatch } from '../../src/arrow/from-arrow.ts'
import { toRows } from '../../src/arrow/rows.ts'
import { toArrowSchema, toRecordBatch } from '../../src/arrow/to-arrow.ts'
import { buffersOf } from '../../src/arrow/transfer.ts'
import { typeName } from '../../src/arrow/type-names.ts'
import { build, fieldOf, sampleValues, schemaOf, TYPES } from './tables.ts'

function rowsOf(table: arrow.Table): unknown[] {
  return table.batches.flatMap((batch) => toRows(fromArrowSchema(table.schema), fromRecordBatch(batch), 'exact'))
}

function valuesOf(data: arrow.Data): unknown[] {
  return rowsOf(new arrow.Table({ v: new arrow.Vector([data]) })).map((row) => row.v)
}

test.each([false, true])('every type survives a table, IPC and slicing (dictionaries: %s)', (encoded) => {
  const fields = TYPES.map((name) => ({ ...fieldOf(name, name), dictionary: encoded ? { ordered: true } : undefined }))
  const schema = schemaOf(...fields)
  const batches = [0, 21, 1, 0, 40].map((length, seed) => ({
    length,
    columns: fields.map((field) => layOut(field, build(field.type, sampleValues(field, length, seed)))),
  }))
  const expected = batches.flatMap((batch) => toRows(schema, batch, 'exact'))
  const arrowSchema = toArrowSchema(schema)
  const recordBatches = batches.map((batch) => toRecordBatch(arrowSchema, batch))
  expect(recordBatches.every((batch) => batch.schema === arrowSchema)).toBe(true)

  const table = arrow.tableFromIPC(arrow.tableToIPC(new arrow.Table(recordBatches)))
  expect(fromArrowSchema(table.schema).fields.map((field) => typeName(field.type))).toEqual(TYPES)
  expect(rowsOf(table)).toEqual(expected)
  expect(rowsOf(table.slice(11, 53))).toEqual(expected.slice(11, 53))
})

test("a batch from the user can be transferred without emptying the user's own", () => {
  const table = arrow.tableFromArrays({ n: Int32Array.of(1, 2), s: ['a', 'b'] })
  const batch = fromRecordBatch(table.batches[0])
  structuredClone(batch, { transfer: buffersOf(batch) })
  expect(rowsOf(table)).toEqual([
    { n: 1, s: 'a' },
    { n: 2, s: 'b' },
  ])
})

test("Arrow's other layouts become the plain ones", () => {
  const strings = ['\uFEFFa', null, 'longer than twelve bytes']
  for (const type of [
    new arrow.LargeUtf8(),
    new arrow.Utf8View(),
    new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()),
  ]) {
    const { data } = arrow.vectorFromArray(['cut', ...strings], type).slice(1)
    expect(valuesOf(data[0])).toEqual(strings)
  }
  const one = (type, data) => valuesOf(arrow.makeData({ type, length: 1, data }))[0]
  expect(one(new arrow.DateMillisecond(), BigInt64Array.of(-86_400_000n))).toBe('1969-12-31')
  expect(one(new arrow.Decimal(2, 9, 32), Uint32Array.of(-5))).toBe('-0.05')
  expect(one(new arrow.Decimal(2, 18, 64), Uint32Array.of(0, 1))).toBe('42949672.96')
  expect(one(new arrow.IntervalYearMonth(), Int32Array.of(13))).toBe('P1Y1M')
  expect(one(new arrow.IntervalDayTime(), Int32Array.of(-2, 1500))).toBe('P-2DT1.5S')
})

test('a union is UNSUPPORTED', () => {
  const union = new arrow.DenseUnion([0], [new arrow.Field('a', new arrow.Int8())])
  expect(() => fromArrowSchema(new arrow.Schema([new arrow.Field('u', union)]))).toThrow(
    expect.objectContaining({ code: 'UNSUPPORTED' }),
  )
})
