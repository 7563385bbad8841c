import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { toDoubles } from '../../src/arrow/doubles.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { compileCondition, compileValue } from '../../src/expr/compile.ts'
import { column, FLOAT64 } from '../../src/expr/expr.ts'
import { binExpr } from '../../src/expr/functions/buckets.ts'
import { bindWhere } from '../../src/filter/bind.ts'
import { lowerPredicate } from '../../src/filter/lower.ts'

async function bin(typeText, values, options) {
  const type = parseType(typeText)
  const frame = { length: values.length, columns: new Map([['x', columnOf(type, values)]]) }
  const evaluate = await compileValue(binExpr(column('x', type), options))
  return { type, frame, edges: [...toDoubles(FLOAT64, evaluate(frame))] }
}

test.each([
  ['float64', [0.3, 0.7, -0.3, 0.29999999999999993, 1e300, Number.NaN], [0.3, 0.7, -0.3, 0.2, 1e300, Number.NaN]],
  ['float32', [0.3, 0.7, -0.1], [0.3, 0.7, -0.1]],
  ['decimal(9,2)', [30n, 29n, -1n], [0.3, 0.2, -0.1]],
  ['decimal(38,20)', [3n * 10n ** 19n, 3n * 10n ** 19n - 1n], [0.3, 0.2]],
])('bins of 0.1 over %s have the edges that a person would write', async (type, values, expected) => {
  expect((await bin(type, values, { width: 0.1 })).edges).toEqual(expected)
})

const near = fc.integer({ min: -3000, max: 3000 })
test.each([
  ['float64', near.map((n) => n / 100)],
  ['float32', near.map((n) => n / 100)],
  ['int32', near],
  ['decimal(9,2)', near.map(BigInt)],
  ['decimal(38,20)', fc.tuple(near, fc.bigInt(-1n, 1n)).map(([n, off]) => BigInt(n) * 10n ** 18n + off)],
  ['int64', near.map((n) => 2n ** 60n + BigInt(n))],
])('a bin of %s holds the rows that a filter between its edges gives', async (typeText, value) => {
  const widths = fc.constantFrom(0.1, 0.05, 0.3, 1 / 3, 7, 1000)
  const origins = fc.constantFrom(0, 0.01, -2.5)
  const property = fc.asyncProperty(
    fc.array(value, { minLength: 20, maxLength: 200, size: 'max' }),
    widths,
    origins,
    async (values, width, origin) => {
      const { type, frame, edges } = await bin(typeText, values, { width, origin })
      for (const edge of new Set(edges)) {
        const where = bindWhere({ x: { $gte: edge } }, (name) => ({ name, type, nullable: true }))
        const select = await compileCondition(lowerPredicate(where))
        expect([...select(frame)]).toEqual([...edges.keys()].filter((row) => edges[row] >= edge))
      }
      const scale = 10 ** (type.scale ?? 0)
      const slack = type.kind === 'int' && type.bits === 64 ? 512 : 1e-5
      for (const [row, edge] of edges.entries()) expect(Number(values[row]) / scale - edge).toBeLessThan(width + slack)
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 12 })
})
