// The kernel's loops for computing, as WebAssembly and as JavaScript, over several blocks and against plain loops.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { takeColumn } from '../../src/arrow/take.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { Account } from '../../src/base/ledger.ts'
import { checked, column as named } from '../../src/expr/expr.ts'
import { seeded } from '../engine/queries/random-tables.ts'
import { build, fieldOf, read } from './tables.ts'

const ROWS = 9001
const { below } = seeded(7)
const draw = (values, length = ROWS) => Array.from({ length }, () => values[below(values.length)])
const all = [...Array(ROWS).keys()]
const SELECTIONS = [all, all.slice(5, 8200), all.filter(() => below(2)), all.filter(() => below(3000) === 0)]
const TESTS = { $lt: (a, b) => a < b, $lte: (a, b) => a <= b, $gt: (a, b) => a > b, $gte: (a, b) => a >= b }
const EDGES = {
  int8: [-128, -1, 0, 127],
  uint8: [0, 127, 128, 255],
  int16: [-32768, -1, 5, 32767],
  uint32: [0, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1],
  int64: [-(2n ** 63n), -1n, 2n ** 32n, 2n ** 63n - 1n],
  uint64: [0n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 64n - 1n],
  'decimal(18,2)': [1n - 10n ** 18n, -1n, 0n, 10n ** 18n - 1n],
  float32: [-Infinity, 0, 0.5, Infinity],
  float64: [-Infinity, -1e-300, 0, 1e300],
}

describe.each(['WebAssembly', 'JavaScript'])('as %s', (language) => {
  const parts = {}
  beforeAll(async () => {
    vi.resetModules()
    if (language === 'JavaScript') vi.stubGlobal('WebAssembly', {})
    const modules = await Promise.all([
      import('../../src/expr/compile.ts'),
      import('../../src/expr/like.ts'),
      import('../../src/arrow/doubles.ts'),
      import('../../src/arrow/key-table.ts'),
      import('../../src/arrow/take-dense.ts'),
    ])
    Object.assign(parts, ...modules)
  })
  afterAll(() => vi.unstubAllGlobals())

  async function select(type, values, check, rows = all) {
    const narrow = await parts.compileCondition(checked(named('a', type), check))
    return [...narrow({ length: values.length, columns: new Map([['a', values]]), selection: Uint32Array.from(rows) })]
  }

  test.each(Object.entries(EDGES))('%s is compared with the ends of its range, and taken', async (name, edges) => {
    const field = fieldOf(name)
    const values = draw([...edges, null, ...(name.startsWith('float') ? [Number.NaN] : [])])
    for (const [at, rows] of SELECTIONS.entries()) {
      for (const column of [build(field.type, values), build(field.type, values, true)]) {
        for (const [operator, holds] of Object.entries({ ...TESTS, in: (a, b) => a === b })) {
          const value = edges[at]
          const check = operator === 'in' ? { kind: 'in', values: [value] } : { kind: 'compare', operator, value }
          const expected = rows.filter((row) => values[row] !== null && holds(values[row], value))
          expect(String(await select(field.type, column, check, rows)), `${operator} ${value}`).toBe(String(expected))
        }
        const twice = Uint32Array.from(rows.flatMap((row) => (row % 3 ? row : [row, row])))
        const [taken, expected] = [parts.takeAscending, takeColumn].map((take) => take(field.type, column, twice))
        expect(String(read(field, taken))).toBe(String(read(field, expected)))
      }
    }
  })

  test.each(['int64', 'decimal(38,0)', 'decimal(60,0)'])('%s turns into doubles and back', (name) => {
    const type = parseType(name)
    const numbers = Float64Array.from(draw([0, -1, 2 ** 51 - 1, -(2 ** 51), 2 ** 53 - 1, -(2 ** 62), 4294967296]))
    const column = columnOf(type, Array.from(numbers, BigInt))
    expect(parts.toDoubles(type, column).join()).toBe(numbers.join())
    expect(parts.fromDoubles(type, numbers).values.join()).toBe(column.values.join())
  })

  test('64-bit integers are divided and rounded down', () => {
    const values = BigInt64Array.from(draw([-(2n ** 63n), -86_400_001n, -1n, 0n, 2n ** 53n + 1n, 2n ** 63n - 1n]))
    const quotients = Array.from(values, (value) => Number(value / 86_400n - BigInt(value % 86_400n < 0n)))
    expect(parts.floorDivide(parseType('int64'), { length: ROWS, values }, 86_400).join()).toBe(quotients.join())
  })

  test('a piece of text is found wherever it lies in a long value', async () => {
    const type = parseType('string')
    const texts = all
      .slice(0, 80)
      .map((row) => `${'ne'.repeat(8170)}${'.'.repeat(row >> 1)}${row % 2 ? 'NeedLE' : 'need'}`)
    const check = { kind: 'like', pattern: parts.parsePattern('%needle%', true) }
    const rows = all.slice(0, 80)
    expect(await select(type, columnOf(type, texts), check, rows)).toEqual(rows.filter((row) => row % 2))
  })

  test('many tables take turns, large and small, and leave nothing to those that get their memory', () => {
    const types = ['int64', 'string'].map(parseType)
    for (const count of [14, 3]) {
      const account = new Account()
      const tables = Array.from({ length: count }, () => [new parts.KeyTable(types, account), new Map()])
      for (let round = 0; round < 3; round++) {
        for (const [at, [table, known]] of tables.entries()) {
          const numbers = Array.from({ length: at === 1 ? 15_000 : 300 }, () => below(at === 1 ? 30_000 : 500))
          const texts = numbers.map((number) => `${number}`.repeat(number === 7 ? 200_000 : number % 23))
          const columns = [numbers.map((number) => BigInt(number) << BigInt(3 * at)), texts]
          for (const number of numbers) if (!known.has(number)) known.set(number, known.size)
          const ids = table.add(columns.map((values, part) => columnOf(types[part], values)))
          expect(ids.join()).toBe(numbers.map((number) => known.get(number)).join())
        }
      }
      for (const [table, known] of tables) expect(table.find(table.keys()).join()).toBe([...known.values()].join())
      account.free()
      expect(account.bytes).toBe(0)
    }
  })
})
