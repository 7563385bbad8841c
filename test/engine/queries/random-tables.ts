// Random typed tables, held in DuckDB as the oracle and written to Parquet by two writers.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const wasm = createRequire(import.meta.url)('parquet-wasm/node')

export const ROWS = 9000

/** Each turns an integer `n` from 0 to 999 into a value, keeping its order where it can. */
export const COLUMNS = [
  { name: 'i8', type: 'TINYINT', of: 'n // 4 - 125', numeric: true },
  { name: 'u32', type: 'UINTEGER', of: 'n * 4290000', numeric: true },
  { name: 'i64', type: 'BIGINT', of: '(n - 500) * 9007199254740993', numeric: true },
  { name: 'u64', type: 'UBIGINT', of: 'n::HUGEINT * 18446744073709551', numeric: true },
  { name: 'f32', type: 'FLOAT', of: "CASE WHEN n % 97 = 0 THEN 'NaN'::FLOAT ELSE (n - 500) / 10 END", float: true },
  {
    name: 'f64',
    type: 'DOUBLE',
    of: "CASE WHEN n % 89 = 0 THEN 'NaN'::DOUBLE WHEN n % 53 = 0 THEN '-0'::DOUBLE ELSE (n // 10 - 50) / 7 END",
    float: true,
  },
  { name: 'price', type: 'DECIMAL(9,2)', of: '(n - 500) * 0.37', numeric: true },
  { name: 'wide', type: 'DECIMAL(30,4)', of: '(n - 500) * 12345678901234567890.1234', numeric: true },
  { name: 'flag', type: 'BOOLEAN', of: 'n > 600' },
  { name: 'day', type: 'DATE', of: "DATE '1969-01-01' + n::INTEGER" },
  { name: 'clock', type: 'TIME', of: "TIME '00:00:00' + to_microseconds(n * 86000001)" },
  { name: 'ts', type: 'TIMESTAMP', of: 'make_timestamp((n - 300) * 3600000001)' },
  { name: 'uid', type: 'UUID', of: "printf('%02x', n // 4) || md5(n::VARCHAR)[3:]" },
  { name: 'tag', type: 'VARCHAR', of: "['', 'A', 'ab', 'b_', 'z', 'é', '～', '😀'][n // 125 + 1]", text: true },
  { name: 'url', type: 'VARCHAR', of: "printf('%03d/', n // 20) || repeat('pé', n % 40) || n", text: true },
]
export const STRUCT_PATH = { name: 'box.size', type: 'INTEGER', numeric: true }

/** mulberry32 */
export function seeded(seed) {
  let state = seed
  const next = () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const below = (limit) => Math.floor(next() * limit)
  return { below, pick: (items) => items[below(items.length)] }
}

/** Sorted, clustered and scattered columns, since each gives pruning different work. */
export async function createTable(db, random) {
  const noise = (of = 'id') => `(hash(${of} + ${random.below(1e9)}) % 1000)::BIGINT`
  const spread = () =>
    random.pick([
      `id * 1000 // ${ROWS}`,
      `999 - id * 1000 // ${ROWS}`,
      `id * 900 // ${ROWS} + ${noise()} // 10`,
      noise('id // 300'),
      noise(),
      `${noise()} // 25 * 25`,
    ])
  const isNull = () => random.pick(['false', `${noise()} < 100`, `${noise('id // 700')} < 300`, `${noise()} < 900`])
  const value = ({ of, type }) =>
    `CASE WHEN ${isNull()} THEN NULL ELSE (${of.replace(/\bn\b/g, `(${spread()})`)})::${type} END`
  await db.run(`CREATE OR REPLACE TABLE t AS SELECT id::INTEGER AS id,
    ${COLUMNS.map((column) => `${value(column)} AS ${column.name}`).join(', ')},
    CASE WHEN ${isNull()} THEN NULL ELSE { size: ${value({ of: 'n', type: 'INTEGER' })}, note: 'n' || id } END AS box,
    CASE WHEN ${isNull()} THEN NULL ELSE range(id, id + ${noise()} % 4)::INTEGER[] END AS items
    FROM range(${ROWS}) r(id)`)
}

/** Row groups of 2,048 rows, with dictionaries and bloom filters. */
export async function writeWithDuckDb(db, folder, from = 0, to = ROWS) {
  const path = join(folder, 'table.parquet')
  await db.run(`COPY (FROM t WHERE id >= ${from} AND id < ${to} ORDER BY id) TO '${path}'
    (FORMAT parquet, ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 2048)`)
  return readFileSync(path)
}

/** Small row groups and pages with a page index. Each column breaks its pages at different rows. */
export function rewriteWithPageIndex(bytes, random) {
  const properties = new wasm.WriterPropertiesBuilder()
    .setMaxRowGroupSize(random.pick([450, 1000, 2500]))
    .setWriteBatchSize(random.pick([17, 50]))
    .setDataPageSizeLimit(random.pick([200, 600]))
    .setDictionaryEnabled(random.below(3) > 0)
    .setDictionaryPageSizeLimit(random.pick([1000, 1e6]))
    .setWriterVersion(random.pick([wasm.WriterVersion.V1, wasm.WriterVersion.V2]))
    .setStatisticsEnabled(wasm.EnabledStatistics.Page)
    .build()
  return wasm.writeParquet(wasm.readParquet(bytes), properties)
}
