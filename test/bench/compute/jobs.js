// Everyday work on files whose bytes are at hand. `ours` gets a client and the file; `sql` is the same for DuckDB, with
// the file as `t`. Both give Arrow batches, of which the rows and the sum of the column `check` are compared.

const count = { n: { $count: '*' } }
const countAndSum = (column) => ({ ...count, sum: { $sum: column } })
const desc = (column) => ({ column, direction: 'desc' })

const job = (method) => (file, check, options, sql) => ({
  file,
  check,
  sql,
  ours: (client, source) => client[method](source, options),
})
const [scanJob, groupJob] = [job('scan'), job('aggregate')]
const countJob = (file, where, condition) =>
  groupJob(file, 'n', { where, select: count }, `SELECT count(*) AS n FROM t WHERE ${condition}`)

/** The small files hold the first rows of the large ones. */
export const SIZES = { large: 1, small: 1 / 20 }

export const listJobs = (size) => ({
  'all of `events`': scanJob('events', 'id', {}, 'FROM t'),
  'all of `trips`': scanJob('trips', 'origin', {}, 'FROM t'),
  'all of `items`': scanJob('items', 'part_id', {}, 'FROM t'),
  'count by `LIKE` in `docs`': countJob('docs', { text: { $like: '%qzx%' } }, "text LIKE '%qzx%'"),
  'count by `ILIKE` in `items`': countJob('items', { comment: { $ilike: '%TE%A%' } }, "comment ILIKE '%TE%A%'"),
  'count by three numbers': countJob(
    'trips',
    { distance: { $gt: 2 }, total: { $lt: 40 }, passengers: { $gte: 2 } },
    'distance > 2 AND total < 40 AND passengers >= 2',
  ),
  'count by a decimal and an `IN`': countJob(
    'items',
    { price: { $gt: '50000' }, mode: { $in: ['air', 'rail'] } },
    "price > 50000 AND mode IN ('air', 'rail')",
  ),
  'top 100 by a float': scanJob(
    'trips',
    'total',
    { orderBy: desc('total'), limit: 100 },
    'FROM t ORDER BY total DESC LIMIT 100',
  ),
  'top 100 by text': scanJob(
    'items',
    'order_id',
    { orderBy: [desc('comment'), { column: 'order_id' }], limit: 100 },
    'FROM t ORDER BY comment DESC, order_id LIMIT 100',
  ),
  '100 rows from the middle, by a decimal': scanJob(
    'items',
    'order_id',
    {
      columns: ['order_id', 'price'],
      orderBy: [{ column: 'price' }, { column: 'order_id' }],
      offset: 1e6 * SIZES[size],
      limit: 100,
    },
    `SELECT order_id, price FROM t ORDER BY price, order_id LIMIT 100 OFFSET ${1e6 * SIZES[size]}`,
  ),
  'all `items` sorted by a decimal': scanJob(
    'items',
    'order_id',
    { columns: ['order_id', 'price'], orderBy: { column: 'price' } },
    'SELECT order_id, price FROM t ORDER BY price',
  ),
  'count and sum by 265 keys': groupJob(
    'trips',
    'sum',
    { groupBy: ['origin'], select: countAndSum('total') },
    'SELECT origin, count(*) AS n, sum(total) AS sum FROM t GROUP BY 1 ORDER BY 1',
  ),
  'count and sum by day': groupJob(
    'trips',
    'sum',
    { groupBy: [{ column: 'pickup', unit: 'day' }], select: countAndSum('total') },
    "SELECT date_trunc('day', pickup), count(*) AS n, sum(total) AS sum FROM t GROUP BY 1 ORDER BY 1",
  ),
  'a histogram': groupJob(
    'trips',
    'total',
    { groupBy: [{ column: 'total', width: 2 }], select: count },
    'SELECT floor(total / 2) * 2 AS total, count(*) AS n FROM t GROUP BY 1 ORDER BY 1',
  ),
  'groups of two keys': groupJob(
    'trips',
    'origin',
    { groupBy: ['origin', 'destination'], select: countAndSum('total') },
    'SELECT origin, destination, count(*) AS n, sum(total) AS sum FROM t GROUP BY 1, 2 ORDER BY 1, 2',
  ),
  'top 10 of a text key': groupJob(
    'events',
    'n',
    { groupBy: ['url'], select: count, orderBy: desc('n'), limit: 10 },
    'SELECT url, count(*) AS n FROM t GROUP BY 1 ORDER BY n DESC LIMIT 10',
  ),
  'top 10 of nearly as many groups as rows': groupJob(
    'items',
    'sum',
    { groupBy: ['price'], select: { sum: { $sum: 'quantity' } }, orderBy: desc('sum'), limit: 10 },
    'SELECT price, sum(quantity)::BIGINT AS sum FROM t GROUP BY 1 ORDER BY sum DESC LIMIT 10',
  ),
  'distinct counts by five keys': groupJob(
    'items',
    'n',
    { groupBy: ['mode'], select: { n: { $countDistinct: 'part_id' } } },
    'SELECT mode, count(DISTINCT part_id) AS n FROM t GROUP BY 1 ORDER BY 1',
  ),
})

/** Rows as objects, for which the peer is hyparquet. */
export const listObjectJobs = (size) => {
  const job = (file, check, rows, collect) => {
    const limit = rows * SIZES[size]
    return { file, check, limit, ours: (client, source) => collect(client.scan(source, { limit })) }
  }
  return {
    '`events` by `toArray()`': job('events', 'id', 250_000, (scan) => scan.toArray()),
    '`events` by `rows()`': job('events', 'id', 250_000, async (scan) => {
      const rows = []
      for await (const row of scan.rows()) rows.push(row)
      return rows
    }),
    "`items` with `values: 'js'`": job('items', 'part_id', 500_000, (scan) => scan.toArray({ values: 'js' })),
  }
}

/** Times the work, which gives batches or objects, and then sums up its answer. */
export async function timeJob({ check, limit }, start, watchStalls) {
  const longestStall = watchStalls?.()
  const began = performance.now()
  const columns = []
  const result = await start()
  if (!limit) for await (const batch of result) columns.push(batch.getChild(check).toArray())
  const time = performance.now() - began
  const stall = longestStall?.()
  if (limit) columns.push(result.map((row) => row[check]))
  let [rows, sum] = [0, 0]
  for (const values of columns) {
    rows += values.length
    for (let row = 0; row < values.length; row++) sum += Number(values[row])
  }
  return { time, stall, answer: `${rows} rows, sum ${sum.toPrecision(9)}` }
}
