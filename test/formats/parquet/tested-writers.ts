// Holds what we believe of a writer's statistics to the values in its file.
import { expect } from 'vitest'
import { compareScalars, scalarAt } from '../../../src/arrow/scalar.ts'
import type { Scalar } from '../../../src/arrow/types.ts'
import type { Statistics } from '../../../src/filter/types.ts'
import { parseWriter, TESTED_TYPES } from '../../../src/formats/parquet/metadata/writers.ts'
import { footerOf, readProjection } from './whole-file.ts'

export const GROUP_ROWS = 2048

/** Four values of each type, in order, that a careless comparison gets wrong. */
const HARD_VALUES: Record<string, string[]> = {
  BOOLEAN: ['false', 'false', 'true', 'true'],
  TINYINT: ['-128', '-1', '0', '127'],
  INTEGER: ['-2147483648', '-1', '256', '2147483647'],
  BIGINT: ['-9223372036854775808', '-1', '9007199254740993', '9223372036854775807'],
  UTINYINT: ['0', '127', '128', '255'],
  UINTEGER: ['0', '2147483647', '2147483648', '4294967295'],
  UBIGINT: ['0', '9223372036854775807', '9223372036854775808', '18446744073709551615'],
  FLOAT: ['-inf', '-0.0', 'inf', 'nan'],
  DOUBLE: ['-inf', '-0.0', 'inf', 'nan'],
  'DECIMAL(9,2)': ['-9999999.99', '-0.01', '1.28', '99'],
  'DECIMAL(18,2)': ['-9999999999999999.99', '-0.01', '1.28', '99'],
  'DECIMAL(30,2)': ['-9999999999999999999999999999.99', '-0.01', '1.28', '99'],
  DATE: ['0001-01-01', '1969-12-31', '1970-01-01', '9999-12-31'],
  TIME: ['00:00:00', '00:00:00.000001', '12:00:00', '23:59:59.999999'],
  TIMESTAMP: ['1900-01-01', '1969-12-31 23:59:59.999999', '1970-01-01', '2200-01-01 00:00:00.000001'],
  TIMESTAMP_MS: ['1900-01-01', '1969-12-31 23:59:59.999', '1970-01-01', '2200-01-01 00:00:00.001'],
  VARCHAR: ['', 'z'.repeat(300), '～', '😀'.repeat(100)],
  BLOB: ['', '\\x7F', '\\x80', '\\xFF'.repeat(300)],
  UUID: ['00', '7f', '80', 'ff'].map((byte) => byte.repeat(16)),
  "ENUM('unused', 'd', 'c', 'b', 'a', 'zero uses')": ['d', 'c', 'b', 'a'],
}

/** The values that each row group takes turns with. The fifth is null. */
const MIXES = [[1], [3], [4], [5], [2, 3], [1, 2, 3], [4, 2, 5], [3, 4, 1, 2, 5]]

const columns = Object.entries(HARD_VALUES).map(([type, values], at) => {
  return `[${values.map((value) => `'${value}'`)}][pick]::${type} AS c${at}`
})

/** DuckDB's SQL for the table that each writer saves, in row groups of `GROUP_ROWS`. */
export const HARD_TABLE = `SELECT ${columns} FROM (
  SELECT i, mix[i % ${GROUP_ROWS} * len(mix) // ${GROUP_ROWS} + 1] AS pick FROM (
    SELECT i, ${JSON.stringify(MIXES)}[i // ${GROUP_ROWS} + 1] AS mix FROM range(${MIXES.length * GROUP_ROWS}) t(i))
  ) ORDER BY i`

export function expectTrueOf(values: (Scalar | null)[], summary: Statistics, label: string): void {
  const present = values.filter((value) => value !== null)
  const sorted = present.filter((value) => !Number.isNaN(value)).sort(compareScalars)
  const actual = {
    nullCount: values.length - present.length,
    hasNulls: present.length < values.length,
    allNulls: present.length === 0,
    hasNaNs: sorted.length < present.length,
  }
  expect({ ...actual, ...summary }, label).toMatchObject(actual)
  if (summary.minExact) expect(summary.min, label).toEqual(sorted[0])
  if (summary.maxExact) expect(summary.max, label).toEqual(sorted.at(-1))
  if (summary.min === undefined || summary.max === undefined || sorted.length === 0) return
  expect(compareScalars(summary.min, sorted[0]), label).toBeLessThanOrEqual(0)
  expect(compareScalars(summary.max, sorted[sorted.length - 1]), label).toBeGreaterThanOrEqual(0)
}

/** Also fails if the file lacks a type that is listed as tested for its writer. */
export async function expectTrueStatistics(file: Uint8Array): Promise<void> {
  const footer = footerOf(file)
  const seen = new Set<string>()
  for (const { name, type } of footer.schema.fields) {
    const projection = footer.project([name])
    const column = await readProjection(file, footer, projection)
    for (const { firstRow, numRows, chunk } of footer.rowGroups) {
      const { summary, tested } = chunk(projection.leaves[0])
      const values = Array.from({ length: numRows }, (_, i) => scalarAt(type, column, firstRow + i))
      expectTrueOf(values, summary, `${name} (${type.kind}) from row ${firstRow}`)
      if (tested) seen.add(type.kind)
    }
  }
  expect(seen).toEqual(new Set(TESTED_TYPES.get(parseWriter(footer.createdBy).name)))
}
