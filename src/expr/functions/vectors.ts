// The types of the functions that make one value of a list, or of two.

import { ParquetFetchError } from '../../base/errors.ts'
import { column, constant, type Expr, FLOAT64, INT32, lambda, STRING, textConstant } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { coerce } from './coercion.ts'
import { itemType } from './list-items.ts'
import { isList } from './lists.ts'
import { decimalScale, decimalType, isNumber, listType, MAX_PRECISION } from './types.ts'

const kernel = loadKernels(() => import('./vector-kernels.ts'))

export const FUNCTIONS: FunctionTable = {
  list_inner_product: pairwise('list_inner_product list_dot_product array_inner_product array_dot_product'),
  list_cosine_similarity: pairwise('list_cosine_similarity array_cosine_similarity'),
  list_cosine_distance: pairwise('list_cosine_distance array_cosine_distance <=>'),
  list_distance: pairwise('list_distance array_distance <->'),
  list_aggregate: {
    names: 'list_aggregate list_aggr array_aggregate array_aggr aggregate',
    bind([list, given, ...more], call) {
      const name = constantText(given)?.toLowerCase() ?? ''
      if (!isList(list)) return undefined
      if (name === 'string_agg') {
        return call(
          'if',
          call('>', call('len', list), constant(0, INT32)),
          call('array_to_string', list, more[0] ?? textConstant(',')),
          constant(null, STRING),
        )
      }
      if (/^(min|max|sum|avg|count)$/.test(name)) return call(`list_${name}`, list, ...more)
      throw new ParquetFetchError(
        'UNSUPPORTED',
        'Of a list, only min, max, sum, avg, count and string_agg are supported. Use UNNEST.',
      )
    },
  },
  list_count: {
    bind([list, extra], call) {
      if (!isList(list) || extra) return undefined
      const item = column('\0counted', itemType(list.type))
      return call('len', call('list_filter', list, lambda([item.name], call('not', call('is_null', item)))))
    },
  },
  list_sum: {
    names: 'list_sum list_avg',
    bind(args, _, name) {
      const item = args.length === 1 && isList(args[0]) ? itemType(args[0].type) : undefined
      if (!item || !isNumber(item)) return undefined
      const type =
        item.kind === 'float' || name === 'list_avg' ? FLOAT64 : decimalType(MAX_PRECISION, decimalScale(item))
      return { args: [type === FLOAT64 ? (asVector(args[0]) as Expr) : args[0], textConstant(name)], type }
    },
    kernel,
  },
}

/** Floats stay as they are stored, since embeddings are large. */
function asVector(list: Expr | undefined): Expr | undefined {
  return isList(list) && itemType(list.type).kind === 'float' ? list : coerce(list, listType(FLOAT64))
}

function pairwise(names: string): ScalarFunction {
  return {
    names,
    bind(given) {
      const [a, b] = given.map(asVector)
      return a && b && given.length === 2 ? { args: [a, b], type: FLOAT64 } : undefined
    },
    kernel,
  }
}
