import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { createClient } from 'parquet-fetch'
import { afterAll, expect, test } from 'vitest'
import { randomQuery, sampleColumns } from '../queries/random-queries.ts'
import { COLUMNS, createTable, ROWS, rewriteWithPageIndex, seeded, writeWithDuckDb } from '../queries/random-tables.ts'

// For a longer search: QUERY_SEEDS=100 npx vitest run test/engine/aggregate/property.test.js
const SEEDS = Array.from({ length: Number(process.env.QUERY_SEEDS ?? 3) }, (_, index) => index + 1)
const QUERIES = 30
const PART_ROWS = ROWS / 3
const UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second']
const ZONES = ['America/New_York', 'Asia/Kathmandu', 'Europe/London', 'Africa/Monrovia']

const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
const db = await instance.connect()
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))

afterAll(() => {
  db.closeSync()
  instance.closeSync()
  rmSync(folder, { recursive: true })
})

function randomKey(columns, random, as) {
  const kind = random.pick(['value', 'value', 'value', 'part', 'bucket', 'zoned', 'bin'])
  const unit = random.pick(UNITS)
  if (kind === 'part') return { entry: { column: 'part', as }, sql: `(id // ${PART_ROWS})::BIGINT` }
  if (kind === 'bucket') {
    const [column, type] = random.pick([
      ['ts', 'TIMESTAMP'],
      ['day', 'DATE'],
    ])
    return { entry: { column, unit, as }, sql: `date_trunc('${unit}', ${column})::${type}` }
  }
  if (kind === 'zoned') {
    const timeZone = random.pick(ZONES)
    const local = `date_trunc('${unit}', timezone('${timeZone}', timezone('UTC', ts)))`
    return { entry: { column: 'ts', unit, timeZone, as }, sql: `timezone('UTC', timezone('${timeZone}', ${local}))` }
  }
  if (kind === 'bin') {
    const column = random.pick(['i8', 'u32', 'f32', 'f64', 'price', 'box.size'])
    const [width, origin] = [random.pick([0.25, 7, 1e6]), random.pick([0, -3])]
    const sql = `floor((${column}::DOUBLE - (${origin})) / ${width}::DOUBLE) * ${width}::DOUBLE + (${origin})`
    return { entry: { column, width, origin, as }, sql }
  }
  const { name } = random.pick(columns)
  return { entry: { column: name, as }, sql: name }
}

function randomMeasure(columns, random) {
  const name = random.pick(['$count', '$count', '$countDistinct', '$sum', '$avg', '$min', '$max'])
  if (name === '$count' && random.below(2)) return { entry: { $count: '*' }, sql: 'count(*)' }
  if (name === '$sum' || name === '$avg') {
    // The sums of the 64-bit columns overflow, which has a test of its own.
    const summable = COLUMNS.filter(
      (one) => (one.numeric || one.float) && (name === '$avg' || !/^[iu]64/.test(one.name)),
    )
    const { name: column, type, float } = random.pick(summable)
    const cast =
      (name === '$sum' && type.endsWith('INT')) || (name === '$sum' && type.endsWith('INTEGER')) ? '::BIGINT' : ''
    return { entry: { [name]: column }, sql: `${name.slice(1)}(${column})${cast}`, rounded: float || name === '$avg' }
  }
  const { name: column } = random.pick(columns)
  const sql = name === '$countDistinct' ? `count(DISTINCT ${column})` : `${name.slice(1)}(${column})`
  return { entry: { [name]: column }, sql }
}

function randomAggregate(columns, random) {
  const { options, countSql } = randomQuery(columns, random)
  const where = random.below(2) ? options.where : undefined
  const keys = Array.from({ length: random.pick([0, 1, 1, 1, 2, 3]) }, (_, at) => randomKey(columns, random, `k${at}`))
  const measures = Array.from({ length: random.below(4) + (keys.length ? 0 : 1) }, () => randomMeasure(columns, random))
  const ordered = keys.length > 0 && measures[0]?.entry.$count && random.below(2)
  const [limit, offset] = [random.pick([undefined, undefined, 5, 200]), random.pick([0, 0, 0, 3])]
  const outputs = [
    ...keys.map(({ sql }, at) => `${sql} AS k${at}`),
    ...measures.map(({ sql }, at) => `${sql} AS m${at}`),
  ]
  const order = [...(ordered ? ['m0 DESC'] : []), ...keys.map((_, at) => `k${at} NULLS LAST`)]
  return {
    options: {
      where,
      groupBy: keys.map(({ entry }) => entry),
      select: Object.fromEntries(measures.map(({ entry }, at) => [`m${at}`, entry])),
      orderBy: ordered ? { column: 'm0', direction: 'desc' } : undefined,
      limit,
      offset,
    },
    rounded: measures.flatMap(({ rounded }, at) => (rounded ? [`m${at}`] : [])),
    sql: `SELECT ${outputs} FROM t ${where ? countSql.slice(countSql.indexOf('WHERE')) : ''}
      ${keys.length > 0 ? `GROUP BY ALL ORDER BY ${order}` : ''} LIMIT ${limit ?? ROWS} OFFSET ${offset}`,
  }
}

/** Text of each row, where −0 is 0, and a float that is rounded on its way keeps nine digits. */
function comparable(rows, rounded) {
  const cell = (name, value) => {
    if (value === null || !rounded.includes(name) || !Number.isFinite(value)) return String(value)
    return Math.abs(value) < 1e-9 ? '0' : value.toPrecision(9)
  }
  return rows.map((row) =>
    Object.entries(row)
      .map(([name, value]) => cell(name, value))
      .join('|'),
  )
}

test.each(SEEDS)('random aggregates equal those of DuckDB (seed %i)', async (seed) => {
  const random = seeded(seed)
  const paged = seed % 2 === 1
  await createTable(db, random)
  for (let part = 0; part < 3; part++) {
    const bytes = await writeWithDuckDb(db, folder, part * PART_ROWS, (part + 1) * PART_ROWS)
    mkdirSync(join(folder, `${seed}/part=${part}`), { recursive: true })
    writeFileSync(join(folder, `${seed}/part=${part}/a.parquet`), paged ? rewriteWithPageIndex(bytes, random) : bytes)
  }
  // parquet-wasm's writer drops the UUID annotation.
  const columns = await sampleColumns(db, paged ? ['uid'] : [])
  const client = createClient({ memory: seed % 3 === 0 ? 1 : undefined })
  const source = `${pathToFileURL(join(folder, String(seed)))}/`
  const dataset = await client.open(source)

  let groups = 0
  for (let i = 0; i < QUERIES; i++) {
    const { options, rounded, sql } = randomAggregate(columns, random)
    const result = i % 2 ? dataset.aggregate(options) : client.aggregate(source, options)
    const rows = await result.toArray()
    // Reading the oracle's answer from a file gives both sides the same JavaScript types.
    const answer = join(folder, `answer-${seed}-${i}.parquet`)
    await db.run(`COPY (${sql}) TO '${answer}'`)
    const expected = await client.scan(pathToFileURL(answer)).toArray()
    expect(comparable(rows, rounded), JSON.stringify(options)).toEqual(comparable(expected, rounded))
    groups += rows.length
  }
  expect(groups).toBeGreaterThan(1000)
  await client.close()
})
