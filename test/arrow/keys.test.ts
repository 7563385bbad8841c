import { describe, expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { KeyTable, NOT_FOUND } from '../../src/arrow/key-table.ts'
import { compareScalars } from '../../src/arrow/scalar.ts'
import { sortRows } from '../../src/arrow/sort.ts'
import { compareSortKeys, encodeSortKeys } from '../../src/arrow/sort-key.ts'
import { isNested } from '../../src/arrow/storage.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { Ledger } from '../../src/base/ledger.ts'
import { seeded } from '../engine/queries/random-tables.ts'
import { build, fieldOf, read, sampleValues, TYPES } from './tables.ts'

const text = fieldOf('string')
const ROWS = 600

/** Few distinct values, so that there are ties and repeats. */
function repeated(field, distinct, seed) {
  const values = sampleValues(field, distinct, seed)
  if (field.type.kind === 'float') values.push(0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY)
  return Array.from({ length: ROWS }, (_, row) => values[(row * row + (row >> 3)) % values.length])
}

function intervalLength(bytes) {
  const view = new DataView(bytes.buffer)
  return BigInt(view.getInt32(0, true) * 30 + view.getInt32(4, true)) * 86_400n * 10n ** 9n + view.getBigInt64(8, true)
}

/** Nulls are the greatest. */
function compare(type, a, b) {
  if (a === null || b === null) return Number(a === null) - Number(b === null)
  if (Array.isArray(a)) {
    const inner = (at) => (type.fields?.[at] ?? type.item ?? type.entries).type
    const difference = a.map((item, at) => (at < b.length ? compare(inner(at), item, b[at]) : 0)).find(Boolean)
    return difference ?? a.length - b.length
  }
  if (type.kind === 'interval') return compareScalars(intervalLength(a), intervalLength(b))
  return typeof a === 'string' ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : compareScalars(a, b)
}

describe.each(TYPES)('%s', (name) => {
  const field = fieldOf(name)
  const { type } = field
  const values = repeated(field, 50, 1)
  const texts = repeated(text, 4, 2)

  test.each([
    [{}, false],
    [{ descending: true, nullsFirst: true }, true],
    [{ descending: true, nanLast: true }, false],
  ])('rows sort by %o, in any window, and their keys compare alike', (order, encoded) => {
    const tier = (value) =>
      value === null ? (order.nullsFirst ? -1 : 2) : Number(!!order.nanLast && Number.isNaN(value))
    const byKeys = (a, b) =>
      tier(values[a]) - tier(values[b]) ||
      compare(type, values[a], values[b]) * (order.descending ? -1 : 1) ||
      compare(text.type, texts[a], texts[b])
    const expected = [...values.keys()].sort(byKeys)
    const columns = [
      { type, column: build(type, values, encoded), ...order },
      { type: text.type, column: build(text.type, texts) },
    ]
    expect([...sortRows(columns)]).toEqual(expected)
    for (const [from, to] of [
      [0, 7],
      [290, 330],
      [590, 700],
    ]) {
      expect([...sortRows(columns, from, to)]).toEqual(expected.slice(from, to))
    }
    const keys = encodeSortKeys(columns)
    const signs = (by) => values.map((_, row) => Math.sign(by(row, (row * 7) % ROWS)) + 0)
    expect(signs((a, b) => compareSortKeys(keys, a, keys, b))).toEqual(signs(byKeys))
  })

  if (isNested(type)) return
  test('keys are numbered as they first appear, and come back as they went in', () => {
    const first = values.map((value, row) =>
      values.findIndex((other, at) => texts[at] === texts[row] && compare(type, value, other) === 0),
    )
    const distinct = [...new Set(first)]
    const table = new KeyTable([type, text.type])
    const columns = (encoded) => [build(type, values, encoded), build(text.type, texts, encoded)]
    expect([...new Set(table.find(columns(true)))]).toEqual([NOT_FOUND])
    for (const ids of [table.add(columns(false)), table.add(columns(true)), table.find(columns(false))]) {
      expect([...ids]).toEqual(first.map((row) => distinct.indexOf(row)))
    }
    const expected = distinct.map((row) => (values[row] === 0 ? 0 : values[row]))
    expect(read(field, table.keys()[0])).toEqual(read(field, build(type, expected)))
    expect(read(text, table.keys(Uint32Array.of(1, 0))[1])).toEqual([texts[distinct[1]], texts[distinct[0]]])
  })
})

test('a small dictionary with a repeated entry groups and sorts by its values', () => {
  const dictionary = columnOf(text.type, ['b', 'a', 'b', 'c'])
  const column = { length: 40, dictionary, values: Uint8Array.from({ length: 40 }, (_, row) => row % 3) }
  const table = new KeyTable([text.type])
  expect([...table.find([column]).slice(0, 3)]).toEqual([NOT_FOUND, NOT_FOUND, NOT_FOUND])
  expect([...table.add([column]).slice(0, 4)]).toEqual([0, 1, 0, 0])
  expect(table.size).toBe(2)
  expect([...sortRows([{ type: text.type, column, descending: true }], 0, 4)]).toEqual([0, 2, 3, 5])
})

test('a table keeps its ids while it grows', () => {
  const type = parseType('int64')
  const column = { length: 100_000, values: BigInt64Array.from({ length: 100_000 }, (_, row) => BigInt(row) << 31n) }
  for (const keys of [[column], [column, columnOf(text.type, Array.from(column.values, String))]]) {
    const table = new KeyTable([type, text.type].slice(0, keys.length))
    table.add(keys)
    expect(table.find(keys).every((id, row) => id === row)).toBe(true)
  }
})

test.each([1, 2, 3, 4, 5, 6])('ids equal those of a Map while keys spread and nulls turn up (seed %i)', (seed) => {
  const { below } = seeded(seed)
  const random = () => below(1e9) / 1e9
  const types = ['int64', 'string', 'int32', 'decimal(30,0)']
    .map(parseType)
    .filter((_, at) => at === 0 || random() < 0.5)
  const [table, known] = [new KeyTable(types), new Map()]
  // The grid widens at both ends, and is given up in the last rounds.
  for (const [round, spread] of [1, 3, 40, 41, 900, 2 ** 20, 2 ** 40].entries()) {
    const draw = ({ kind, bits }) => {
      const number = Math.round((random() - 0.4) * Math.min(spread, bits === 32 ? 2 ** 31 : spread))
      if (round > seed && random() < 0.05) return null
      return kind === 'string' ? `${number}`.repeat(Math.abs(number) % 7) : bits === 32 ? number | 0 : BigInt(number)
    }
    for (const adds of [false, true, false]) {
      const rows = Array.from({ length: 1500 }, () => types.map(draw))
      const columns = types.map((type, at) =>
        build(
          type,
          rows.map((row) => row[at]),
          random() < 0.5,
        ),
      )
      const names = rows.map((row) => row.map(String).join())
      for (const name of adds ? names : []) if (!known.has(name)) known.set(name, known.size)
      const ids = adds ? table.add(columns) : table.find(columns)
      expect([...ids]).toEqual(names.map((name) => known.get(name) ?? NOT_FOUND))
    }
  }
  expect([...table.find(table.keys())]).toEqual([...known.values()])
})

test.each([false, true])('one column of text keeps its ids when a null turns up (encoded: %s)', (isEncoded) => {
  const table = new KeyTable([text.type])
  const make = (...values) => [build(text.type, values, isEncoded)]
  expect([...table.add(make('b', '', 'b', 'a'))]).toEqual([0, 1, 0, 2])
  expect(read(text, table.keys(Uint32Array.of(2, 0))[0])).toEqual(['a', 'b'])
  expect([...table.find(make(null, 'a', 'c'))]).toEqual([NOT_FOUND, 2, NOT_FOUND])
  expect([...table.add(make('c', null, '', null))]).toEqual([3, 4, 1, 4])
  expect(read(text, table.keys()[0])).toEqual(['b', '', 'a', 'c', null])
})

test('two keys that lie far apart take little of a small budget', () => {
  const account = new Ledger(32 << 20).openAccount('', '')
  const values = Int32Array.from({ length: 100_000 }, (_, row) => (row % 2) * 990_000)
  const ids = new KeyTable([parseType('int32')], account).add([{ length: values.length, values }])
  expect([...ids.slice(-3)]).toEqual([1, 0, 1])
  expect(account.bytes).toBeLessThan(150_000)
})

test('an entry that was not found is found once it has been added', () => {
  const encoded = build(text.type, ['a', 'b', 'a'], true)
  const table = new KeyTable([text.type])
  expect([...table.find([encoded])]).toEqual([NOT_FOUND, NOT_FOUND, NOT_FOUND])
  table.add([build(text.type, ['b'])])
  expect([...table.find([encoded])]).toEqual([NOT_FOUND, 0, NOT_FOUND])
})
