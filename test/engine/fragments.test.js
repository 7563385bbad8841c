import { DuckDBInstance } from '@duckdb/node-api'
import { expect, test } from 'vitest'
import { columnOf } from '../../src/arrow/build.ts'
import { toRows } from '../../src/arrow/rows.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { Ledger } from '../../src/base/ledger.ts'
import { NODE_LIMITS } from '../../src/base/limits.ts'
import { bindMeasure } from '../../src/engine/aggregate/functions.ts'
import { runFragment, splitPlan } from '../../src/engine/fragments.ts'
import { queryRows } from '../../src/engine/operations/query-rows.ts'
import { outputFields } from '../../src/engine/plan/fields.ts'
import { runOperation } from '../../src/engine/run.ts'
import { checked, column, constant, FLOAT64 } from '../../src/expr/expr.ts'
import { createIo } from '../../src/io/io.ts'
import { seeded } from './queries/random-tables.ts'
import { range } from './support.js'

const engine = { io: createIo({ limits: NODE_LIMITS }), memory: new Ledger(64 << 20) }
const TYPES = { k: 'int16', s: 'string', big: 'int64', d: 'decimal(30,2)', x: 'float64', wild: 'float64', id: 'int32' }
const fields = Object.entries(TYPES).map(([name, type]) => ({ name, type: parseType(type), nullable: true }))
const ref = (name) => column(name, parseType(TYPES[name]))
const NUMBERS = ['k', 'big', 'd', 'x', 'wild']

function fractions(seed) {
  const { below } = seeded(seed)
  return () => below(2 ** 32) / 2 ** 32
}

function randomRows(random, length) {
  const int = (below) => Math.floor(random() * below)
  const orNull = (value) => (random() < 0.1 ? null : value)
  return range(0, length).map((id) => ({
    k: orNull(int(5)),
    s: orNull('ab'.repeat(int(6))),
    big: orNull(BigInt(int(2 ** 31) - 2 ** 30) << BigInt(int(33))),
    d: orNull(BigInt(int(2 ** 40)) << BigInt(int(50))),
    x: orNull(int(2000) / 100 - 10),
    // These cancel each other over more digits than two doubles hold.
    wild: orNull((int(2) ? 1 : -1) * 10 ** (int(7) * 20 - 60) * (1 + int(3) / 7)),
    id,
  }))
}

function valuesNode(rows) {
  const columns = fields.map(({ name, type }) =>
    columnOf(
      type,
      rows.map((row) => row[name]),
    ),
  )
  return { kind: 'values', fields, batches: [{ length: rows.length, columns }] }
}

/** The plan with these rows in place of its scan. */
function over(plan, rows) {
  return plan.kind === 'scan' ? valuesNode(rows) : plan.input ? { ...plan, input: over(plan.input, rows) } : plan
}

async function execute(operation) {
  const controller = new AbortController()
  const values = []
  const hooks = { signal: controller.signal, onUpdate() {} }
  for await (const { value } of runOperation(engine, { options: {} }, hooks, operation)) values.push(value)
  return values
}

async function answer(plan, preset = 'exact') {
  const schema = { fields: outputFields(plan), metadata: new Map() }
  const values = await execute((execution) => queryRows(execution, { plan, schema }, {}))
  return values.flatMap(({ batch }) => (batch ? toRows(schema, batch, preset) : []))
}

function randomPlan(random) {
  const pick = (items) => items[Math.floor(random() * items.length)]
  const any = () => ref(pick(Object.keys(TYPES)))
  const sortKey = (expr) => ({ expr, descending: random() < 0.5, nullsFirst: random() < 0.5 })
  const condition = () =>
    checked(ref('x'), { kind: 'compare', operator: pick(['$lt', '$gte']), value: random() * 16 - 8 })
  const measure = (_, at) => {
    const [name, args] = pick([
      ['count', []],
      [pick(['count', 'min', 'max', 'first', 'last', 'any_value', 'mode', 'list', 'median']), [any()]],
      [pick(['sum', 'avg', 'stddev_samp', 'var_pop']), [ref(pick(NUMBERS))]],
      [pick(['sum', 'avg']), [ref('wild')]],
      [pick(['corr', 'regr_slope']), [ref(pick(NUMBERS)), ref(pick(NUMBERS))]],
      [pick(['arg_min', 'arg_max']), [any(), any()]],
      ['string_agg', [ref('s')]],
    ])
    const extras = pick([{}, {}, { distinct: args.length > 0 }, { filter: condition() }, { orderBy: [sortKey(any())] }])
    return { ...bindMeasure(name, args), name: `m${at}`, ...extras }
  }
  let plan = { kind: 'scan', table: 0, fields }
  if (random() < 0.5) plan = { kind: 'filter', input: plan, condition: condition() }
  if (random() < 0.7) {
    const keys = pick([[], ['k'], ['s', 'k'], ['x']]).map((name) => ({ name, expr: ref(name) }))
    plan = { kind: 'aggregate', input: plan, keys, measures: range(0, 4).map(measure) }
  }
  const output = outputFields(plan).map(({ name, type }) => column(name, type))
  if (random() < 0.6) plan = { kind: 'sort', input: plan, keys: [sortKey(pick(output)), sortKey(pick(output))] }
  if (random() < 0.6) plan = { kind: 'limit', input: plan, offset: pick([0, 0, 3]), limit: pick([1, 5, 40]) }
  return plan
}

test.each(range(1, 5))(
  'random plans, cut into random fragments, merge into the whole to the last bit (seed %i)',
  async (seed) => {
    const random = fractions(seed)
    for (let round = 0; round < 40; round++) {
      const rows = randomRows(random, 200)
      const plan = randomPlan(random)
      const { fragment, merge } = splitPlan(plan)
      const cuts = [
        0,
        ...range(0, 4)
          .map(() => Math.floor(random() * rows.length))
          .sort((a, b) => a - b),
        rows.length,
      ]
      const results = []
      for (const [at, start] of cuts.slice(0, -1).entries()) {
        const part = over(structuredClone(fragment).plan, rows.slice(start, cuts[at + 1]))
        const [result] = await execute(async function* (execution) {
          yield { value: structuredClone(await runFragment(execution, part)) }
        })
        results.push(result)
      }
      expect(await answer(merge(results))).toEqual(await answer(over(plan, rows)))
    }
    expect(engine.memory.available).toBe(engine.memory.total)
  },
)

test.each([
  [[1e300, 1, 1e-300, -1e300, -1], 1e-300],
  [[0.1, 0.2, 0.3, -0.6], 2 ** -55],
  [[1.5e308, 1.5e308, -1.5e308], 1.5e308],
  [[2 ** 53, 1, 1e-200], 2 ** 53 + 2],
  [[5e-324, 1, 1e100, -1, -1e100], 5e-324],
  [[1, Number.POSITIVE_INFINITY], Number.POSITIVE_INFINITY],
  [[Number.NEGATIVE_INFINITY, 1, Number.POSITIVE_INFINITY], Number.NaN],
])('the sum of %j is rounded once', async (values, sum) => {
  const rows = randomRows(fractions(1), values.length).map((row, at) => ({ ...row, x: values[at] }))
  const measures = [{ ...bindMeasure('sum', [ref('x')]), name: 'sum' }]
  expect(await answer({ kind: 'aggregate', input: valuesNode(rows), keys: [], measures })).toEqual([{ sum }])
})

test('every statistical aggregate agrees with DuckDB', async () => {
  const rows = randomRows(fractions(9), 300)
  const calls = [
    ...'var_samp var_pop stddev_samp stddev_pop sem median mad skewness kurtosis avg'
      .split(' ')
      .map((name) => [name, 'x']),
    ...'covar_samp covar_pop corr regr_avgx regr_avgy regr_sxx regr_syy regr_sxy regr_slope regr_intercept regr_r2 regr_count'
      .split(' ')
      .map((name) => [name, 'x', 'id']),
    ...[0, 0.13, 0.5, 1, -0.3].flatMap((fraction) => [
      ['quantile_cont', 'x', fraction],
      ['quantile_disc', 'x', fraction],
    ]),
  ]
  const measures = calls.map(([name, ...args], at) => {
    const exprs = args.map((arg) => (typeof arg === 'number' ? constant(arg, FLOAT64) : ref(arg)))
    return { ...bindMeasure(name, exprs), name: `m${at}` }
  })
  const input = { kind: 'aggregate', input: valuesNode(rows), keys: [{ name: 'k', expr: ref('k') }], measures }
  const ours = await answer({ kind: 'sort', input, keys: [{ expr: ref('k') }] }, 'js')
  const connection = await (await DuckDBInstance.create()).connect()
  const table = `(VALUES ${rows.map(({ k, x, id }) => `(${k}, ${x}::DOUBLE, ${id})`)}) t(k, x, id)`
  const list = calls.map(([name, ...args]) => `${name}(${args})`)
  const theirs = (await connection.runAndReadAll(`SELECT k, ${list} FROM ${table} GROUP BY k ORDER BY k`)).getRows()
  for (const [group, row] of ours.entries()) {
    for (const [at, call] of list.entries()) expect(row[`m${at}`], call).toBeCloseTo(Number(theirs[group][at + 1]), 7)
  }
})
