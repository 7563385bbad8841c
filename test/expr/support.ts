// Terms that are both SQL text for DuckDB and an expression of ours, over one table of awkward values.

import { DuckDBInstance } from '@duckdb/node-api'
import { columnOf } from '../../src/arrow/build.ts'
import { encodeColumn } from '../../src/arrow/dictionary.ts'
import { textParser } from '../../src/arrow/parse.ts'
import { parseType } from '../../src/arrow/type-names.ts'
import { valueReader } from '../../src/arrow/values.ts'
import { call, cast } from '../../src/expr/call.ts'
import { compileValue } from '../../src/expr/compile.ts'
import { column, constant, INT32, lambda, NULL_TYPE, STRING, textConstant } from '../../src/expr/expr.ts'

export const TYPES = {
  BOOLEAN: 'bool',
  TINYINT: 'int8',
  INTEGER: 'int32',
  UINTEGER: 'uint32',
  BIGINT: 'int64',
  UBIGINT: 'uint64',
  FLOAT: 'float32',
  DOUBLE: 'float64',
  'DECIMAL(9,2)': 'decimal(9,2)',
  'DECIMAL(30,5)': 'decimal(30,5)',
  'DECIMAL(3,1)': 'decimal(3,1)',
  VARCHAR: 'string',
  DATE: 'date',
  TIME: 'time(us)',
  TIMESTAMP: 'timestamp(us)',
  TIMESTAMP_NS: 'timestamp(ns)',
  TIMESTAMPTZ: 'timestamp(us, UTC)',
  INTERVAL: 'interval',
  'DOUBLE[]': 'list<float64>',
}

const COLUMNS = {
  flag: ['BOOLEAN', 'true|false'],
  tiny: ['TINYINT', '0|1|-1|2|3|-3|7'],
  int: ['INTEGER', '0|1|-7|15|25|-25|1000|46341|-99999'],
  unsigned: ['UINTEGER', '0|5|4294967295|2147483648'],
  big: ['BIGINT', '3|-4|9007199254740993|9007199254740992|-9007199254740993|1099511627776|461168601842738790'],
  huge: ['UBIGINT', '1|18446744073709551615|9223372036854775808|77'],
  single: ['FLOAT', '0.1|-2.5|16777216|3.5|0'],
  real: ['DOUBLE', '0.5|1.5|-2.5|0.285|12345.678|1e-7|0|3|-0.25|100'],
  wild: ['DOUBLE', 'nan|inf|-inf|1e300|2|-1.5'],
  price: ['DECIMAL(9,2)', '0.00|19.99|-0.05|2.50|-2.50|1234567.85|0.30'],
  wide: ['DECIMAL(30,5)', '1.00005|-123456789012345678.55555|0.5|90071992547.40993'],
  text: ['VARCHAR', "|a|Hello, World| 17 |naïve 😀 ß|a,b,,c|100%|ΑΣ İ|2.5|aaab|it's|2024-02-29"],
  json: [
    'VARCHAR',
    '{"a": 1.50, "b": [1, 2e3, {"c": null}]}|[1, "x\\ny", 9007199254740993]|{"a": {"b": "é", "2": 1, "1": true}}|null|{}',
  ],
  day: ['DATE', '2024-02-29|1969-12-31|2021-01-03|2000-01-01|1900-03-01|2024-12-30|9999-01-31'],
  clock: ['TIME', '00:00:00|23:59:59.999999|12:30:05.25'],
  stamp: [
    'TIMESTAMP',
    '2024-01-31 12:00:00|1969-12-31 23:59:59.5|2024-10-27 02:30:00|2024-03-31 02:30:00.000001|2999-12-31 23:59:59.999999|1950-06-15 08:05:09',
  ],
  nanos: ['TIMESTAMP_NS', '2024-05-05 10:11:12.123456789|2001-01-01 00:00:00|1999-12-31 23:59:58.9999994'],
  instant: [
    'TIMESTAMPTZ',
    '2024-10-27 00:30:00+00|2024-10-27 01:30:00+00|2024-03-10 07:00:00+00|1999-12-31 23:00:00.25+00',
  ],
  span: ['INTERVAL', 'P1M|P30D|P1Y2M3DT4H5M6.7S|P-3DT-90M|PT0S|PT100H'],
}
const ROWS = 48

/** Each column takes its values and a null in an order of its own. */
const CELLS = Object.values(COLUMNS).map(([, texts], at) => {
  const values = [...texts.split('|'), null]
  return Array.from(
    { length: ROWS },
    (_, row) => values[(row + Math.floor(row / values.length) * (at + 1)) % values.length],
  )
})

function makeFrame(encodes) {
  const columns = Object.entries(COLUMNS).map(([name, [sqlType]], at) => {
    const type = parseType(TYPES[sqlType])
    const parse = textParser(type) ?? String
    const values = columnOf(
      type,
      CELLS[at].map((text) => (text === null ? null : parse(text))),
    )
    return [name, encodes && type.kind !== 'bool' ? encodeColumn(type, values) : values]
  })
  return { length: ROWS, columns: new Map(columns) }
}

export const FRAMES = { plain: makeFrame(false), encoded: makeFrame(true) }

const quote = (text) => `'${text.replaceAll("'", "''")}'`

export async function openOracle() {
  const connection = await (await DuckDBInstance.create()).connect()
  const inWords = (text) =>
    text
      .replace(/M(?=.*T)|(?<!T.*)M/, ' months ')
      .replace(/[PT]/g, '')
      .replace(/[YDHMS]/g, (unit) => ` ${unit} `)
  const columns = Object.entries(COLUMNS).map(([name, [type]], at) => {
    const cells = CELLS[at].map((text) => (text === null ? 'NULL' : quote(type === 'INTERVAL' ? inWords(text) : text)))
    return `unnest([${cells}])::${type} AS "${name}"`
  })
  await connection.run(`SET TimeZone = 'UTC'; SET threads = 1; CREATE TABLE t AS SELECT ${columns}`)
  return {
    /** Undefined where DuckDB refuses the term. */
    async answer({ sql }) {
      const result = await connection
        .runAndReadAll(`SELECT typeof(x), x::VARCHAR FROM (SELECT ${sql} AS x FROM t)`)
        .catch(() => {})
      return result && { type: result.getRows()[0][0], texts: result.getRows().map(([, text]) => text) }
    },
    close: () => connection.closeSync(),
  }
}

export async function computeTexts(expr, frame) {
  const values = (await compileValue(structuredClone(cast(expr, STRING))))(frame)
  const read = valueReader({ name: 'x', type: STRING, nullable: true }, values, 'exact')
  return Array.from({ length: values.length }, (_, row) => read(row))
}

/**
 * A number, text in quotes or null is a literal, and other text a column. An array is a function and its arguments,
 * `[TYPE, value]` a cast, and `['lambda', list, body]` a function of `item` over that list.
 */
export function makeTerm(term, item) {
  if (term === null) return { sql: 'NULL', expr: () => constant(null, NULL_TYPE) }
  if (typeof term === 'number') return { sql: `(${term})`, expr: () => constant(term, INT32) }
  if (term === 'item') return { sql: 'item', expr: () => column('item', item().type.item.type) }
  if (typeof term === 'string') {
    if (term[0] === "'") return { sql: quote(term.slice(1, -1)), expr: () => textConstant(term.slice(1, -1)) }
    return { sql: `"${term}"`, expr: () => column(term, parseType(TYPES[COLUMNS[term][0]])) }
  }
  const [name, ...rest] = term
  if (name === 'lambda') {
    const body = makeTerm(rest[1], makeTerm(rest[0], item).expr)
    return { sql: `lambda item: ${body.sql}`, expr: () => lambda(['item'], body.expr()) }
  }
  const args = rest.map((arg) => makeTerm(arg, item))
  const texts = args.map(({ sql }) => sql)
  const type = name.replace('TRY ', '')
  if (TYPES[type]) {
    const tries = type !== name
    return {
      sql: `${tries ? 'TRY_' : ''}CAST(${texts[0]} AS ${type})`,
      expr: () => cast(args[0].expr(), parseType(TYPES[type]), { try: tries }),
    }
  }
  return {
    sql: `(${writeCall(name, texts)})`,
    expr: () =>
      call(
        name,
        args.map(({ expr }) => expr()),
      ),
  }
}

function writeCall(name, [first, ...others]) {
  if (name === 'in') return `${first} IN (${others})`
  if (name === 'is_null') return `${first} IS NULL`
  if (name === 'not' || (/^\W+$/.test(name) && others.length === 0)) return `${name} ${first}`
  if (name === 'struct_pack') return `{${first}: ${others[0]}, ${others[1]}: ${others[2]}}`
  const isOperator = /^(\W+|and|or|i?like|is_distinct_from)$/.test(name)
  return isOperator ? `${first} ${name.replaceAll('_', ' ')} ${others[0]}` : `${name}(${[first, ...others]})`
}
