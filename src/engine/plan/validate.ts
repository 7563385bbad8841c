import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import { MAX_TAKEN_ROWS } from '../limits.ts'
import type { Order, QueryOptions, ReadOptions } from '../query.ts'

function checkCount(name: string, value: unknown, least: number): void {
  if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= least)) return
  throw invalidQuery(`\`${name}\` must be a whole number, ${least} or more; it is ${String(value)}.`)
}

function checkBound(name: string, value: unknown, least: number): void {
  if (value !== Number.POSITIVE_INFINITY) checkCount(name, value, least)
}

function checkFlag(name: string, value: unknown): void {
  if (value !== undefined && typeof value !== 'boolean') throw invalidQuery(`\`${name}\` must be true or false.`)
}

export function listOrders({ orderBy }: Pick<QueryOptions, 'orderBy'>): Order[] {
  return orderBy === undefined ? [] : [orderBy].flat()
}

/** Checks the options' values. The client has checked their names. */
export function checkOptions(options: QueryOptions & ReadOptions): void {
  checkReadOptions(options)
  checkQuery(options)
}

function checkReadOptions({ types, unionByName, ignoreCase, verifyChecksums, version, asOf }: ReadOptions): void {
  if (version !== undefined && asOf !== undefined) throw invalidQuery('Give `version` or `asOf`, not both.')
  if (types !== undefined && !(isRecord(types) && Object.values(types).every((type) => typeof type === 'string'))) {
    throw invalidQuery("`types` must map column names to type names, such as { id: 'int64' }.")
  }
  checkFlag('unionByName', unionByName)
  checkFlag('ignoreCase', ignoreCase)
  checkFlag('verifyChecksums', verifyChecksums)
}

function checkQuery(query: QueryOptions): void {
  checkBound('limit', query.limit, 0)
  checkCount('offset', query.offset, 0)
  checkBound('batchRows', query.batchRows, 1)
  checkBound('batchBytes', query.batchBytes, 1)
  checkBound('maxFetchBytes', query.maxFetchBytes, 0)
  checkBound('maxRequests', query.maxRequests, 0)
  checkFlag('prune', query.prune)
  for (const name of ['fileColumn', 'rowColumn'] as const) {
    if (query[name] !== undefined && (typeof query[name] !== 'string' || query[name] === '')) {
      throw invalidQuery(`\`${name}\` must be a name for the new column.`)
    }
  }
  if (query.columns !== undefined) checkColumns(query.columns)
  if (query.shard !== undefined) {
    const { index, count } = isRecord(query.shard) ? query.shard : { index: -1, count: 0 }
    if (!Number.isSafeInteger(index) || !Number.isSafeInteger(count) || index < 0 || index >= count) {
      throw invalidQuery('`shard` must be { index, count }, whole numbers with 0 <= index < count.')
    }
  }
  checkOrder(query)
  if (query.take !== undefined) checkTake(query, query.take)
}

function checkTake(query: QueryOptions, rows: unknown): void {
  const other = (['where', 'orderBy', 'offset', 'limit', 'cursor', 'shard'] as const).find(
    (name) => query[name] !== undefined,
  )
  if (other) throw invalidQuery(`\`take\` cannot go with \`${other}\`: it names rows of the whole source.`)
  if (!Array.isArray(rows)) throw invalidQuery('`take` must be an array of row numbers, such as [5, 777].')
  if (rows.length > MAX_TAKEN_ROWS) {
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `\`take\` may name ${MAX_TAKEN_ROWS} rows at most. Take them in parts.`,
    )
  }
  for (const [at, row] of rows.entries())
    checkCount(`take[${at}]`, typeof row === 'bigint' ? Number(row) : (row ?? null), 0)
}

function checkColumns(columns: unknown): void {
  if (!Array.isArray(columns) || columns.length === 0 || columns.some((name) => typeof name !== 'string')) {
    throw invalidQuery('`columns` must be an array of one or more names. Leave it out to get every column.')
  }
  const seen = new Set<string>()
  for (const name of columns) {
    if (seen.has(name)) throw invalidQuery(`\`columns\` names "${name}" twice. Name each column once.`)
    seen.add(name)
  }
}

export function checkOrders(orders: Order[]): void {
  for (const order of orders) {
    if (!isRecord(order) || typeof order.column !== 'string' || ![undefined, 'asc', 'desc'].includes(order.direction)) {
      throw invalidQuery("`orderBy` must be { column, direction: 'asc' | 'desc' }, or an array of them.")
    }
  }
}

function checkOrder(query: QueryOptions): void {
  const orders = listOrders(query)
  checkOrders(orders)
  if (orders.length === 0) return
  if (query.cursor !== undefined)
    throw invalidQuery('A `cursor` cannot go with `orderBy`. Use `offset` for the next rows.')
}
