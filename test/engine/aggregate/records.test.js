// The kernel's sums and extremes at the ends of each type's range, as WebAssembly and as JavaScript.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { parseType } from '../../../src/arrow/type-names.ts'
import { Account } from '../../../src/base/ledger.ts'
import { column } from '../../../src/expr/expr.ts'
import { build, read } from '../../arrow/tables.ts'
import { seeded } from '../queries/random-tables.ts'

const ROWS = 9001
const GROUPS = 3
const { below } = seeded(11)
const EDGES = {
  int8: [-128, -1, 127],
  uint16: [0, 32768, 65535],
  int32: [-(2 ** 31), -1, 2 ** 31 - 1],
  uint32: [1, 2 ** 31, 2 ** 32 - 1],
  int64: [-(2n ** 63n), -1n, 2n ** 32n, 2n ** 63n - 1n],
  uint64: [1n, 2n ** 63n, 2n ** 64n - 1n],
  'decimal(38,0)': [1n - 10n ** 38n, -1n, 2n ** 64n, 10n ** 38n - 1n],
  'decimal(76,0)': [-(10n ** 71n), -(2n ** 128n), -1n, 2n ** 192n - 1n, 10n ** 71n],
}
const ASCENDING = {
  ...Object.fromEntries(Object.entries(EDGES).filter(([name]) => name.includes('int'))),
  bool: [false, true],
  'decimal(18,2)': [1n - 10n ** 18n, -1n, 0n, 10n ** 18n - 1n],
  float32: [-Infinity, -0.5, 0, Infinity, Number.NaN],
  float64: [-Infinity, -1e-300, 0, 1e300, Infinity, Number.NaN],
}
const WIDEST = parseType('decimal(76,0)')

describe.each(['WebAssembly', 'JavaScript'])('as %s', (language) => {
  let IntegerSums
  let Extremes
  beforeAll(async () => {
    vi.resetModules()
    if (language === 'JavaScript') vi.stubGlobal('WebAssembly', {})
    ;({ IntegerSums } = await import('../../../src/engine/aggregate/integer-sums.ts'))
    ;({ Extremes } = await import('../../../src/engine/aggregate/extremes.ts'))
  })
  afterAll(() => vi.unstubAllGlobals())

  test.each(Object.entries(EDGES))('%s is summed and merged without losing a carry', (name, edges) => {
    const type = parseType(name)
    const values = Array.from({ length: ROWS }, () => edges[below(edges.length)])
    const measure = { function: 'sum', type: WIDEST, args: [column('v', type)] }
    for (const size of [1, GROUPS]) {
      const groups = Int32Array.from(values, () => below(size))
      const expected = Array(size).fill(0n)
      for (const [row, value] of values.entries()) expected[groups[row]] += 2n * BigInt(value)
      const merged = new IntegerSums(measure, new Account())
      for (const hasDictionary of [false, true]) {
        const part = new IntegerSums(measure, new Account())
        part.update({ groups, size }, [build(type, values, hasDictionary)])
        const state = part.state(size)
        merged.merge({ groups: state.groups, size }, state.columns)
      }
      expect(read({ type: WIDEST }, merged.finish(size)).map(BigInt)).toEqual(expected)
    }
  })

  test.each(Object.entries(ASCENDING))('%s has its least and greatest in each group', (name, ascending) => {
    const type = parseType(name)
    // A group for each pair of values, and one without rows.
    const pairs = ascending.flatMap((_, a) => ascending.map((_, b) => [a, b]))
    const [groups, size] = [Int32Array.from(pairs.keys()), pairs.length + 1]
    const side = (at, hasDictionary) => [
      build(
        type,
        pairs.map((pair) => ascending[pair[at]]),
        hasDictionary,
      ),
    ]
    for (const pick of [Math.min, Math.max]) {
      const [part, merged] = [0, 1].map(() => new Extremes(type, pick === Math.max, new Account()))
      merged.update({ groups, size }, side(0, false))
      part.update({ groups, size }, side(1, true))
      const state = part.state(size)
      merged.merge({ groups: state.groups, size }, state.columns)
      const expected = build(type, [...pairs.map((pair) => ascending[pick(...pair)]), null])
      expect(read({ type }, merged.finish(size))).toEqual(read({ type }, expected))
    }
  })
})
