import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { columnOf, constantColumn, nullColumn } from '../../src/arrow/build.ts'
import { concatColumns } from '../../src/arrow/concat.ts'
import { layOut } from '../../src/arrow/dictionary.ts'
import { expandColumn } from '../../src/arrow/expand.ts'
import { compareScalars, scalarAt } from '../../src/arrow/scalar.ts'
import { columnBytes, rowsWithin } from '../../src/arrow/size.ts'
import { cloneColumn, sliceColumn } from '../../src/arrow/slice.ts'
import { isNested } from '../../src/arrow/storage.ts'
import { takeColumn } from '../../src/arrow/take.ts'
import { toArrowSchema, toRecordBatch } from '../../src/arrow/to-arrow.ts'
import { buffersOf } from '../../src/arrow/transfer.ts'
import { build, fieldOf, read, sampleValues, schemaOf, TYPES } from './tables.ts'

const text = fieldOf('string')

describe.each(TYPES)('%s', (name) => {
  const field = fieldOf(name)
  const { type } = field
  const values = sampleValues(field, 70, 1)
  const expected = read(field, build(type, values))
  const row = fc.nat(values.length)
  const check = <T>(input: fc.Arbitrary<T>, body: (input: T, encoded: boolean) => void) =>
    fc.assert(fc.property(input, fc.boolean(), body), { seed: 2, numRuns: 12 })

  test('slices join back into the whole, in any mix of encodings', () => {
    check(fc.array(fc.tuple(row, fc.boolean()), { maxLength: 4 }), (cuts, encoded) => {
      const ends = [...cuts.sort((a, b) => a[0] - b[0]), [values.length, encoded] as const]
      const pieces = ends.map(([end, own], i) =>
        sliceColumn(type, build(type, values, own), ends[i - 1]?.[0] ?? 0, end),
      )
      expect(read(field, concatColumns(type, pieces))).toEqual(expected)
    })
  })

  test('take gives any rows in any order, and shares no buffer', () => {
    check(fc.array(fc.nat(values.length - 1), { maxLength: 100, size: 'max' }), (rows, encoded) => {
      const column = build(type, values, encoded)
      const taken = takeColumn(type, column, Uint32Array.from(rows))
      const moved = structuredClone(taken, { transfer: buffersOf([taken]) })
      expect(read(field, moved)).toEqual(rows.map((i) => expected[i]))
      expect(read(field, cloneColumn(column))).toEqual(expected)
    })
  })

  test('the rows within a size are nearly as many as fit it', () => {
    const schema = toArrowSchema(schemaOf(field))
    check(fc.tuple(fc.nat(values.length - 1), fc.nat(1500)), ([start, maxBytes], encoded) => {
      const column = build(type, values, encoded)
      const bytes = (length: number) => {
        const columns = [layOut(field, sliceColumn(type, column, start, start + length))]
        expect(read(field, columns[0])).toEqual(expected.slice(start, start + length))
        return toRecordBatch(schema, { length, columns }).data.byteLength
      }
      const rows = rowsWithin([field], [column], start, 1000, maxBytes)
      expect(rows).toBeGreaterThan(0)
      if (rows > 1) expect(bytes(rows)).toBeLessThanOrEqual(maxBytes)
      if (start + rows < values.length) expect(bytes(rows + 1)).toBeGreaterThan(maxBytes - 30)
    })
  })

  test('null, constant and dictionary columns hold their values', () => {
    expect(read(field, nullColumn(type, 9))).toEqual(Array(9).fill(null))
    if (isNested(type)) return
    const column = build(type, values)
    expect(read(field, constantColumn(type, scalarAt(type, column, 3), 9))).toEqual(Array(9).fill(expected[3]))
    for (const source of [column, build(type, values, true)]) {
      expect(read(field, layOut({ ...field, dictionary: { ordered: false } }, source))).toEqual(expected)
    }
  })
})

test('scalars come back as they were stored', () => {
  for (const { type, ...rest } of ['int64', 'uint64', 'float16', 'decimal(38,10)', 'decimal(70,5)'].map((t) =>
    fieldOf(t),
  )) {
    const values = sampleValues({ type, ...rest }, 300, 3)
    const column = build(type, values)
    expect(values.map((_, row) => scalarAt(type, column, row))).toEqual(values)
  }
})

test('scalars compare by value, and bytes as unsigned', () => {
  expect(compareScalars(2 ** 53, 2n ** 53n + 1n)).toBeLessThan(0)
  expect(compareScalars(5, 5n)).toBe(0)
  expect(compareScalars(-0, 0)).toBe(0)
  expect(compareScalars(Number.NaN, Infinity)).toBeGreaterThan(0)
  expect(compareScalars(Uint8Array.of(200), Uint8Array.of(1, 2))).toBeGreaterThan(0)
  expect(compareScalars(Uint8Array.of(1), Uint8Array.of(1, 0))).toBeLessThan(0)
})

test('joining never expands a repeated string', () => {
  const long = constantColumn(text.type, new Uint8Array(100_000).fill(97), 10_000)
  expect(concatColumns(text.type, [long, long]).dictionary).toBe(long.dictionary)
  expect(columnBytes(concatColumns(text.type, [long, columnOf(text.type, ['b', null]), long]))).toBeLessThan(200_000)
  expect(rowsWithin([text], [long], 0, Infinity, 1_000_100)).toBe(10)
})

test('a few strings of any length expand to many rows, with nulls whose keys mean nothing', () => {
  const entries = fc.constantFrom(1, 4, 5, 16, 17, 120).chain((maxLength) => {
    return fc.array(fc.string({ maxLength, size: 'max' }), { minLength: 1, maxLength: 6 })
  })
  const picks = fc.array(fc.option(fc.nat(5)), { minLength: 60, maxLength: 90 })
  fc.assert(
    fc.property(entries, picks, (strings, rows) => {
      const expected = rows.map((pick) => (pick === null ? null : strings[pick % strings.length]))
      const column = {
        length: rows.length,
        validity: build(text.type, expected).validity,
        values: Int32Array.from(rows, (pick) => (pick === null ? -7 : pick % strings.length)),
        dictionary: build(text.type, strings),
      }
      expect(read(text, expandColumn(text.type, column))).toEqual(expected)
    }),
    { seed: 2, numRuns: 150 },
  )
})

test('text past what int32 offsets can hold is refused before memory is taken', () => {
  const long = constantColumn(text.type, new Uint8Array(1 << 20), 2048)
  const tooLarge = expect.objectContaining({ code: 'LIMIT_EXCEEDED' })
  expect(() => expandColumn(text.type, long)).toThrow(tooLarge)
  expect(() => concatColumns(text.type, Array(2048).fill(long.dictionary))).toThrow(tooLarge)
  expect(rowsWithin([text], [long], 0, Infinity, Infinity)).toBe(2047)
})

test('a dictionary field gets its own dictionary, in order and without repeats', () => {
  const dictionary = columnOf(text.type, ['low', 'mid', 'high', 'low'])
  const field = { ...text, dictionary: { ordered: true } }
  const column = layOut(field, { length: 3, values: Int32Array.of(2, 3, 0), dictionary })
  expect(read(text, column.dictionary)).toEqual(['low', 'mid', 'high'])
  expect(column.values).toEqual(Int32Array.of(2, 0, 0))
  expect(column.dictionary.values.buffer).not.toBe(dictionary.values.buffer)
})
