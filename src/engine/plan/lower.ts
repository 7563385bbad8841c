// From the options of `scan` and `aggregate` to a plan.

import { typeName } from '../../arrow/type-names.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { lazyModule } from '../../base/lazy-module.ts'
import { quiet } from '../../base/quiet.ts'
import { column } from '../../expr/expr.ts'
import type { Where } from '../../filter/types.ts'
import type { Execution } from '../execution.ts'
import type { QueryOptions } from '../query.ts'
import type { RunRequest } from '../types.ts'
import type { PlanNode, ScanNode, SortKey } from './nodes.ts'
import { openFirstWave } from './scan-plan.ts'
import { listOrders } from './validate.ts'

/** A plan, and the names and metadata under which its columns go out, in their order. */
export interface Query {
  plan: PlanNode
  schema: TableSchema
}

const UNORDERED = new Set(['list', 'fixedList', 'map', 'struct', 'interval'])

const loadOperators = lazyModule(() =>
  Promise.all([
    import('../operations/query-rows.ts'),
    import('../operators/operators.ts'),
    import('../operators/sort.ts'),
    import('../../expr/values.ts'),
    import('../execute/kept-segments.ts'),
  ]),
)
const loadOffloading = lazyModule(() => import('../execute/offloaded-matches.ts'))
const loadAggregate = lazyModule(() => import('../operators/aggregate.ts'))

export async function lowerRequest(execution: Execution, request: RunRequest): Promise<Query> {
  const { operation, from, options, aggregation } = request
  const orders = listOrders(options)
  // The operators' code arrives while the first file opens.
  if (aggregation || orders.length > 0)
    quiet(
      Promise.all([
        loadOperators(),
        execution.run.engine.offload.threads > 1 && loadOffloading(),
        aggregation && loadAggregate(),
      ]),
    )
  const filters = options.where === undefined ? undefined : quiet(import('./filters.ts'))
  const limit = options.limit !== 0 && (aggregation || orders.length > 0) ? undefined : options.limit
  const lowerAggregate = aggregation && (await import('../aggregate/options.ts')).checkAggregation(aggregation)
  const readsInOrder =
    operation === 'schema' ||
    (operation === 'rows' && !aggregation && orders.length === 0 && !options.shard && !options.take)
  const table = await execution.openTable(from, { ...options, readsInOrder }, (source, files) => {
    if (operation !== 'schema') openFirstWave(source, files, options.take?.length ?? limit)
  })
  const filter = filters && (await (await filters).lowerWhere(table, options.where as Where))
  const scan = (fields: Field[]): ScanNode => ({ kind: 'scan', table: execution.tables.indexOf(table), fields, filter })
  if (lowerAggregate) {
    const { plan, schema } = lowerAggregate(table, scan)
    return { plan: withWindow(plan, options), schema }
  }

  const named = options.columns?.map((name) => table.column(name).field) ?? table.schema.fields
  const fields = withOthers(named, table.addedFields)
  const keyFields = orders.map(({ column: name }) => table.column(name).field)
  const keys = orders.map(({ direction }, at) => makeSortKey(keyFields[at], direction === 'desc'))
  const input = { ...scan(withOthers(fields, keyFields)), wantsAll: options.columns === undefined }
  if (options.take) {
    const taken = operation === 'count' ? scan([]) : input
    return {
      plan: { kind: 'take', scan: taken, rows: options.take.map(Number) },
      schema: { fields, metadata: table.schema.metadata },
    }
  }
  const plan = withWindow(keys.length > 0 && options.limit !== 0 ? { kind: 'sort', input, keys } : input, options)
  return { plan, schema: { fields, metadata: table.schema.metadata } }
}

/** In both directions, NaN follows the numbers and nulls come last. */
function makeSortKey({ name, type }: Field, descending: boolean): SortKey {
  if (UNORDERED.has(type.kind)) throw invalidQuery(`Column "${name}" is ${typeName(type)}, which has no order.`)
  return { expr: column(name, type), descending, nullsFirst: false, nanLast: true }
}

function withWindow(input: PlanNode, { offset = 0, limit = Number.POSITIVE_INFINITY }: QueryOptions): PlanNode {
  return offset === 0 && limit === Number.POSITIVE_INFINITY ? input : { kind: 'limit', input, offset, limit }
}

function withOthers(fields: Field[], others: Field[]): Field[] {
  return [...new Map([...fields, ...others].map((field) => [field.name, field])).values()]
}
