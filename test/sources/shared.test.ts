import { describe, expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import type { Column, Field } from '../../src/arrow/types.ts'
import { valueReader } from '../../src/arrow/values.ts'
import { versionAt } from '../../src/sources/tables/clock.ts'
import { parseJson } from '../../src/sources/tables/json.ts'
import { type ColumnRules, locateColumn, matchById } from '../../src/sources/tables/locate.ts'
import { fileBelow, resolveRecorded } from '../../src/sources/tables/paths.ts'
import { wantedVersion } from '../../src/sources/tables/versions.ts'

test('JSON keeps long integers exact, and leaves text and fractions alone', () => {
  const text = '{"id": -9007199254740993, "t":"\\":9007199254740993", "f":[0.12345678901234567890,1700000000000000]}'
  expect(parseJson(text, 'u')).toEqual({
    id: -9007199254740993n,
    t: '":9007199254740993',
    f: [0.12345678901234568, 1700000000000000],
  })
})

test('a version or a time is taken in every documented form, and nothing else is', () => {
  for (const version of [12, '12', 12n]) expect(wantedVersion({ version })).toEqual({ version: 12n })
  for (const asOf of ['2025-06-01', '2025-06-01T02:00:00+02:00', new Date('2025-06-01')]) {
    expect(wantedVersion({ asOf })).toEqual({ time: Date.UTC(2025, 5) })
  }
  const bad = [{ version: 2 ** 60 }, { version: 1.5 }, { asOf: 'June' }, { version: 1, asOf: '2025-06-01' }]
  for (const options of bad) expect(() => wantedVersion(options)).toThrow(/`version`|`asOf`/)
})

test('the search finds the last version at or before a time', async () => {
  for (const last of [3, 4, 15, 16, 200]) {
    for (let edge = 2; edge <= last; edge++) {
      const readTime = async (version: number) => (version < 3 ? undefined : version * 10)
      expect(await versionAt({ first: 0, last, readTime }, edge * 10 + (edge % 2))).toBe(edge < 3 ? undefined : edge)
    }
  }
})

describe('paths', () => {
  test.each([
    ['s3://b/t/', 'k=a%20b/#1.parquet', 's3://b/t/k=a%20b/#1.parquet'],
    ['https://h/t/', 'k=a%20b/#+.parquet', 'https://h/t/k=a%2520b/%23%2B.parquet'],
    ['https://h/t/', 's3a://old/t/data/a', 'https://h/t/data/a'],
    ['s3://b/t/', 's3a://other/a', 's3://other/a'],
    ['file:///t/', 'file:/u/a b', 'file:///u/a%20b'],
    ['https://h/t/', 'https://h/u/a', 'https://h/u/a'],
  ])('in %s, %s is %s', (root, path, url) => {
    expect(resolveRecorded(root, 's3://old/t', path)).toBe(url)
  })

  test('metadata cannot lead to another host, to local files, or up out of a folder', () => {
    for (const path of ['https://other/a', 'file:///etc/a', 's3://old/t2/a']) {
      expect(() => resolveRecorded('https://h/t/', 's3://old/t', path)).toThrow(/another store/)
    }
    expect(() => fileBelow('https://h/t/', 'a/../../b')).toThrow(/not a plain path/)
  })
})

describe('columns by field id', () => {
  const flat = (name: string, type: string, fieldId: number): Field => ({
    name,
    type: parseType(type),
    nullable: true,
    fieldId,
  })
  const struct = (name: string, fields: Field[]): Field => ({
    name,
    type: { kind: 'struct', fields },
    nullable: true,
    fieldId: 1,
  })
  const int32 = parseType('int32')
  const stored = struct('old', [flat('b', 'int32', 2), flat('a', 'int32', 3)])
  const table = struct('s', [flat('b', 'int64', 3), flat('a', 'int32', 2), flat('c', 'int32', 4)])
  const column: Column = {
    length: 2,
    validity: Uint8Array.of(1),
    children: [columnOf(int32, [1, null]), columnOf(int32, [2, null])],
  }
  const rules: ColumnRules = { match: matchById, missing: () => columnOf(int32, [7]) }
  const locate = (path: string[], field = table) =>
    locateColumn([field], path, { fields: [stored], metadata: new Map() }, rules)
  const read = (path: string[], field: Field) => {
    const origin = locate(path)
    const converted = 'path' in origin ? origin.convert?.(column, stored.type) : undefined
    return [0, 1].map(valueReader(field, converted as Column, 'exact'))
  }

  test('swapped names, a promotion and a default within a struct', () => {
    expect(read(['s'], table)).toEqual([{ b: 2n, a: 1, c: 7 }, null])
    expect(read(['s', 'c'], flat('c', 'int32', 4))).toEqual([7, null])
    expect(locate(['s', 'b'])).toEqual({ path: ['old', 'a'], wanted: int32 })
  })

  test('a type that is no promotion is refused', () => {
    expect(() => locate(['s'], struct('s', [flat('b', 'string', 2)]))).toThrow(/is string in the table but int32/)
  })
})
