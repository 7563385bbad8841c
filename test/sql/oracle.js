// DuckDB beside our SQL, over the same files.
//
//   const oracle = await openOracle()
//   await oracle.addTable('t', 'SELECT 1 AS a')
//   expect(await oracle.findFault('SELECT a + 1 FROM t')).toBeUndefined()
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { createClient } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { isValid } from '../../src/arrow/bitmap.ts'
import { scalarAt } from '../../src/arrow/scalar.ts'

export async function openOracle() {
  const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-sql-'))
  const duckdb = await (await DuckDBInstance.create()).connect()
  await duckdb.run("SET TimeZone = 'UTC'; SET threads = 1; SET autoinstall_known_extensions = false")
  // The meanings that DuckDB has had since 1.0, and that 2.0 keeps behind settings.
  await duckdb.run("SET error_on_division_by_zero = false; SET lambda_syntax = 'ENABLE_SINGLE_ARROW'")
  // Kept columns would hide the reader from all but the first statements.
  const client = createClient({ cache: { data: false } })
  const keeping = createClient()
  const tables = {}

  /** With a `layout`, DuckDB's file is written again in it. */
  async function addTable(name, query, { layout, format = 'parquet' } = {}) {
    const path = join(folder, `${name}.${format}`)
    const first = layout ? join(folder, `first.parquet`) : path
    await duckdb.run(`COPY (${query}) TO '${first}' ${format === 'parquet' ? '(ROW_GROUP_SIZE 2048)' : ''}`)
    if (layout)
      await write(await openStore(pathToFileURL(folder)), `${name}.parquet`, client.scan(first), {
        ...layout,
        overwrite: true,
      })
    await duckdb.run(`CREATE OR REPLACE TABLE ${name} AS FROM '${path}'`)
    tables[name] = path
  }

  async function askDuckDb(text) {
    const result = await duckdb.runAndReadAll(text)
    const types = result.columnTypes()
    return {
      names: result.columnNames(),
      kinds: types.map(nameDuckDbKind),
      rows: result.getRows().map((row) => row.map((value, at) => fromDuckDb(value, types[at]))),
    }
  }

  async function askOurs(text, { connection, keeps, ...options } = {}) {
    const run = (connection?.sql(text, options) ?? (keeps ? keeping : client).sql(text, { tables, ...options })).run(
      'rows',
    )
    let fields
    const rows = []
    for (let item = await run.next(); item; item = await run.next()) {
      fields ??= item.schema.fields
      for (let row = 0; row < (item.batch?.length ?? 0); row++) {
        rows.push(fields.map(({ type }, at) => fromColumn(type, item.batch.columns[at], row)))
      }
    }
    return { names: fields.map(({ name }) => name), kinds: fields.map(({ type }) => nameKind(type)), rows }
  }

  /** Says how our answer differs from DuckDB's, under any of the options. Where DuckDB refuses, we must too. */
  async function findFault(text, variants = [{}]) {
    const right = await askDuckDb(text).catch((error) => ({ error }))
    for (const options of variants) {
      const ours = await askOurs(text, options).catch((error) => ({ error }))
      const fault = compare(ours, right, isOrdered(text))
      if (fault) return `${text}\n    ${fault.slice(0, 500)}`
    }
    return undefined
  }

  async function close() {
    duckdb.closeSync()
    await Promise.all([client.close(), keeping.close()])
    await rm(folder, { recursive: true })
  }

  return { folder, duckdb, client, tables, addTable, askDuckDb, askOurs, findFault, close }
}

function compare(ours, right, ordered) {
  if (ours.error && (!ours.error.code || ours.error.code === 'INTERNAL')) return ours.error.stack
  if (right.error) return ours.error ? undefined : `DuckDB refuses it: ${right.error.message}`
  if (ours.error) return `${ours.error.code}: ${ours.error.message}`
  if (String(ours.kinds) !== String(right.kinds)) return `types ${ours.kinds}, where DuckDB has ${right.kinds}`
  const isOwn = (name, at) => /^[a-z_]\w*$/i.test(name) && right.names.indexOf(name) === at
  if (right.names.some((name, at) => isOwn(name, at) && name !== ours.names[at])) {
    return `names ${ours.names}, where DuckDB has ${right.names}`
  }
  if (ours.rows.length !== right.rows.length) return `${ours.rows.length} rows, where DuckDB has ${right.rows.length}`
  const [a, b] = [ours.rows, right.rows].map((rows) => (ordered ? rows : sortRows(rows)))
  const at = a.findIndex((row, index) => !areEqual(row, b[index]))
  return at < 0 ? undefined : `${show(a[at])}, where DuckDB has ${show(b[at])}`
}

const show = (row) => JSON.stringify(row, (_, value) => (typeof value === 'number' ? `${value}f` : value))

/** Floats come last and rounded, so that their last digits do not decide which rows are paired. */
function sortRows(rows) {
  const round = (_, value) =>
    typeof value === 'number' ? (Math.abs(value) < 1e-9 ? 0 : value).toExponential(4) : value
  const keyed = rows.map((row) => [JSON.stringify([row.filter((value) => typeof value !== 'number'), row], round), row])
  return keyed.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).map(([, row]) => row)
}

function areEqual(a, b) {
  if (typeof a === 'number' && typeof b === 'number') {
    return a === b || Object.is(a, b) || Math.abs(a - b) <= 1e-9 + 1e-7 * Math.min(Math.abs(a), Math.abs(b))
  }
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => areEqual(item, b[at]))
  return a === b
}

function isOrdered(text) {
  let outer = text.replace(/'[^']*'/g, '')
  while (/\([^()]*\)/.test(outer)) outer = outer.replace(/\([^()]*\)/g, '')
  return /\b(ORDER BY|LIMIT)\b/i.test(outer)
}

// Both sides' values take one form: floats are numbers, lists and structs arrays, and all else is text.

function formatExact(unscaled, scale = 0) {
  let [digits, places] = [BigInt(unscaled), scale]
  for (; places > 0 && digits % 10n === 0n; places--) digits /= 10n
  return places === 0 ? String(digits) : `${digits}e-${places}`
}

function nameKind(type) {
  if (type.kind === 'list') return `${nameKind(type.item.type)}[]`
  return { int: 'exact', decimal: 'exact' }[type.kind] ?? type.kind
}

function nameDuckDbKind(type) {
  const name = String(type)
  if (name.endsWith(']')) return `${nameDuckDbKind(type.valueType)}[]`
  const kinds = {
    exact: /^(\w*INT|\w*INTEGER|DECIMAL.*|"?NULL"?)$/,
    float: /^(FLOAT|DOUBLE)$/,
    string: /^(VARCHAR|JSON)$/,
    timestamp: /^TIMESTAMP/,
    bool: /^BOOLEAN$/,
    binary: /^BLOB$/,
  }
  return Object.keys(kinds).find((kind) => kinds[kind].test(name)) ?? /^\w+/.exec(name)[0].toLowerCase()
}

function fromColumn(type, column, row) {
  if (type.kind === 'null' || !isValid(column, row)) return null
  if (type.kind === 'struct') return type.fields.map((field, at) => fromColumn(field.type, column.children[at], row))
  if (type.kind === 'list') {
    const [start, end] = column.offsets.subarray(row)
    return Array.from({ length: end - start }, (_, at) => fromColumn(type.item.type, column.children[0], start + at))
  }
  const value = scalarAt(type, column, row)
  if (type.kind === 'float') return value
  if (type.kind === 'string') return new TextDecoder().decode(value)
  if (type.kind === 'interval') {
    const view = new DataView(value.buffer, value.byteOffset)
    return String([view.getInt32(0, true), view.getInt32(4, true), view.getBigInt64(8, true) / 1000n])
  }
  if (type.unit) return String(BigInt(value) * { s: 1_000_000_000n, ms: 1_000_000n, us: 1000n, ns: 1n }[type.unit])
  return type.kind === 'decimal' ? formatExact(value, type.scale) : String(value)
}

function fromDuckDb(value, type) {
  if (value === null) return null
  const kind = nameDuckDbKind(type)
  if (kind.endsWith('[]')) return value.items.map((item) => fromDuckDb(item, type.valueType))
  if (kind === 'struct') return Object.values(value.entries).map((item, at) => fromDuckDb(item, type.entryTypes[at]))
  if (kind === 'float') return value
  if (kind === 'interval') return String([value.months, value.days, value.micros])
  if (kind === 'timestamp' || kind === 'time')
    return String(value.nanos ?? (value.micros ?? value.millis * 1000n) * 1000n)
  if (kind === 'exact') return typeof value === 'object' ? formatExact(value.value, value.scale) : String(value)
  return String(value.days ?? value.bytes ?? value)
}
