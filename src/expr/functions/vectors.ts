// Lists of numbers: their totals, and the distances between them.

import { isValid } from '../../arrow/bitmap.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { childOf } from '../../arrow/storage.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { column, constant, type Expr, FLOAT64, INT32, lambda, STRING, textConstant } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { coerce } from './coercion.ts'
import { isPresent, listOffsets, mapRows, misfit, overflow, readBigInt } from './kernels.ts'
import { isList, itemType } from './lists.ts'
import { decimalScale, decimalType, isNumber, listType, MAX_PRECISION } from './types.ts'

/** The sums over two lists' items `a` and `b`. */
type Formula = (products: number, squaresOfA: number, squaresOfB: number, squaredDifferences: number) => number

const cosine: Formula = (products, a, b) => Math.max(-1, Math.min(1, products / Math.sqrt(a * b)))

export const FUNCTIONS: FunctionTable = {
  list_inner_product: pairwise(
    'list_inner_product list_dot_product array_inner_product array_dot_product',
    (products) => products,
  ),
  list_cosine_similarity: pairwise('list_cosine_similarity array_cosine_similarity', cosine),
  list_cosine_distance: pairwise('list_cosine_distance array_cosine_distance <=>', (...sums) => 1 - cosine(...sums)),
  list_distance: pairwise('list_distance array_distance <->', (_, __, ___, differences) => Math.sqrt(differences)),
  list_min: {
    names: 'list_min list_max',
    bind: (args, call, name) =>
      call(
        'list_extract',
        call('list_sort', ...args, textConstant(name === 'list_min' ? 'asc' : 'desc')),
        constant(1, INT32),
      ),
  },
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
    kernel:
      ({ args, type }) =>
      ([list], length, validity) => {
        const [offsets, items, item] = [listOffsets(args[0].type, list), childOf(list), itemType(args[0].type)]
        const numbers = toDoubles(item, items)
        const averages = constantText(args[1]) === 'list_avg'
        return mapRows(type, [], length, validity, (row) => {
          let [total, size, count] = [0, 0, 0]
          for (let at = offsets[row]; at < offsets[row + 1]; at++) {
            if (!isValid(items, at)) continue
            total += numbers[at]
            size += Math.abs(numbers[at])
            count++
          }
          if (count === 0) return null
          if (type.kind === 'float' || size < 2 ** 53) return averages ? total / count : total
          let exact = 0n
          for (let at = offsets[row]; at < offsets[row + 1]; at++)
            if (isValid(items, at)) exact += readBigInt(item, items, at)
          return exact * exact < 10n ** 76n ? exact : overflow(type)
        })
      },
  },
}

/** Floats stay as they are stored, since embeddings are large. */
function asVector(list: Expr | undefined): Expr | undefined {
  return isList(list) && itemType(list.type).kind === 'float' ? list : coerce(list, listType(FLOAT64))
}

function pairwise(names: string, formula: Formula): ScalarFunction {
  return {
    names,
    bind(given) {
      const [a, b] = given.map(asVector)
      return a && b && given.length === 2 ? { args: [a, b], type: FLOAT64 } : undefined
    },
    kernel:
      ({ args }) =>
      (lists, length, validity) => {
        const [startsA, startsB] = lists.map((list, at) => listOffsets(args[at].type, list))
        const [itemsA, itemsB] = lists.map((list) => childOf(list))
        const [a, b] = [itemsA, itemsB].map((items, at) => toDoubles(itemType(args[at].type), items))
        const values = new Float64Array(length)
        for (let row = 0; row < length; row++) {
          if (!isPresent(validity, row)) continue
          const [size, otherSize] = [startsA[row + 1] - startsA[row], startsB[row + 1] - startsB[row]]
          if (size !== otherSize) misfit(`a list of ${otherSize}`, `a vector of ${size}`, 'Give both lists one length.')
          let products = 0
          let squaresOfA = 0
          let squaresOfB = 0
          let differences = 0
          for (let i = startsA[row], j = startsB[row]; i < startsA[row + 1]; i++, j++) {
            if (!isValid(itemsA, i) || !isValid(itemsB, j))
              misfit('NULL', 'a number in a vector', 'Leave such rows out.')
            products += a[i] * b[j]
            squaresOfA += a[i] * a[i]
            squaresOfB += b[j] * b[j]
            differences += (a[i] - b[j]) * (a[i] - b[j])
          }
          values[row] = formula(products, squaresOfA, squaresOfB, differences)
        }
        return { length, values }
      },
  }
}
