// Random queries, each both as scan options and as SQL.
import { COLUMNS, ROWS, STRUCT_PATH } from './random-tables.ts'

const COMPARISONS = { $eq: '=', $ne: '<>', $lt: '<', $lte: '<=', $gt: '>', $gte: '>=' }
const quoted = (text) => `'${text.replaceAll("'", "''")}'`

/** The columns that a filter may name, with some of their values as text. */
export async function sampleColumns(db, leaveOut) {
  const columns = [...COLUMNS, STRUCT_PATH, { name: 'id', type: 'INTEGER', numeric: true }]
  const sampled = []
  for (const column of columns.filter(({ name }) => !leaveOut.includes(name))) {
    const { name, float } = column
    const usable = float ? `NOT isnan(${name})` : `${name} IS NOT NULL`
    const result = await db.runAndReadAll(`SELECT ${name}::VARCHAR FROM t WHERE ${usable} ORDER BY hash(id) LIMIT 60`)
    sampled.push({ ...column, samples: [...result.getRows().flat(), ...(float ? ['0', '0', '0'] : [])] })
  }
  return sampled
}

function literal({ samples, type, numeric, text }, random) {
  let value = random.pick(samples)
  if (text && random.below(4) === 0) value = [...value].slice(0, random.below(6)).join('')
  if (!numeric || random.below(4) > 0) return { value, sql: `${quoted(value)}::${type}` }
  value += value.includes('.') ? '5' : '.5'
  return { value, sql: `${quoted(value)}::DECIMAL(38,5)` }
}

function pattern(column, random) {
  const characters = [...random.pick(column.samples)]
  const start = characters.slice(0, 1 + random.below(4)).join('')
  return random.pick([`${start}%`, `${start}_%`, `%${characters.slice(-2).join('')}`, `%${start.toUpperCase()}%`])
}

function condition(column, random) {
  const { name } = column
  const operator = random.pick([
    ...Object.keys(COMPARISONS),
    ...['$eq', '$in', '$in', '$nin', '$isNull'],
    ...(column.text ? ['$like', '$like', '$ilike'] : []),
  ])
  const leaf = (operand, sql) => ({ where: { [name]: { [operator]: operand } }, sql })
  if (operator === '$isNull')
    return random.below(2) ? leaf(true, `${name} IS NULL`) : leaf(false, `${name} IS NOT NULL`)
  if (operator.endsWith('like')) {
    const text = pattern(column, random)
    return leaf(text, `${name} ${operator.slice(1)} ${quoted(text)}`)
  }
  // DuckDB takes NaN for the largest number.
  const onNan = operator === '$ne' || operator === '$nin'
  const ieee = (sql) => (column.float ? `CASE WHEN isnan(${name}) THEN ${onNan} ELSE ${sql} END` : sql)
  if (operator in COMPARISONS) {
    const { value, sql } = literal(column, random)
    return leaf(value, ieee(`${name} ${COMPARISONS[operator]} ${sql}`))
  }
  const list = Array.from({ length: 1 + random.below(6) }, () => literal(column, random))
  const sql = `${name} ${onNan ? 'NOT ' : ''}IN (${list.map((item) => item.sql).join(', ')})`
  return leaf(
    list.map((item) => item.value),
    ieee(sql),
  )
}

function filter(columns, random, depth) {
  const kind = depth === 0 ? 'test' : random.pick(['test', 'test', '$and', '$and', '$or', '$not'])
  if (kind === 'test') return condition(random.pick(columns), random)
  const parts = Array.from({ length: kind === '$not' ? 1 : 2 }, () => filter(columns, random, depth - 1))
  if (kind === '$not') return { where: { $not: parts[0].where }, sql: `NOT (${parts[0].sql})` }
  const sql = parts.map((part) => `(${part.sql})`).join(` ${kind.slice(1)} `)
  return { where: { [kind]: parts.map((part) => part.where) }, sql }
}

export function randomQuery(columns, random) {
  const { where, sql } = random.below(6) > 0 ? filter(columns, random, random.below(4)) : { sql: 'true' }
  const keys = [...new Set(Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () => random.pick(columns)))]
  const orderBy = keys.map(({ name }) => ({ column: name, direction: random.pick(['asc', 'desc']) }))
  const order = keys.map(
    ({ name, float }, i) => `${name} IS NULL, ${float ? `isnan(${name}), ` : ''}${name} ${orderBy[i].direction}, `,
  )
  const limit = random.pick([1, 10, 100, 700, keys.length > 0 ? 30 : undefined])
  const offset = random.pick([0, 0, random.below(50), random.below(1000), random.below(ROWS)])
  const extra = new Set([random.pick(columns).name, random.pick(columns).name, random.pick(['items', 'box'])])
  return {
    options: {
      columns: [...new Set(['id', 'url', ...extra])],
      ...(where && { where }),
      ...(keys.length > 0 && { orderBy }),
      ...(random.below(3) === 0 && { batchRows: 64 }),
      limit,
      offset,
    },
    rowsSql: `SELECT id, url, items, box FROM t WHERE ${sql} ORDER BY ${order.join('')}id LIMIT ${limit ?? ROWS} OFFSET ${offset}`,
    countSql: `SELECT count(*)::INTEGER FROM t WHERE ${sql}`,
  }
}
