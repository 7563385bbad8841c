// The totals of lists of numbers, and the distances between them. This loads with the first such function.

import { isValid } from '../../arrow/bitmap.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { childOf } from '../../arrow/storage.ts'
import type { Call } from '../expr.ts'
import { constantText, type Kernel } from '../function.ts'
import { isPresent, listOffsets, mapRows, misfit, overflow, readBigInt } from './kernels.ts'
import { itemType } from './list-items.ts'

/** The sums over two lists' items `a` and `b`. */
type Formula = (products: number, squaresOfA: number, squaresOfB: number, squaredDifferences: number) => number

const cosine: Formula = (products, a, b) => Math.max(-1, Math.min(1, products / Math.sqrt(a * b)))

const FORMULAS: Record<string, Formula> = {
  list_inner_product: (products) => products,
  list_cosine_similarity: cosine,
  list_cosine_distance: (...sums) => 1 - cosine(...sums),
  list_distance: (_, __, ___, differences) => Math.sqrt(differences),
}

export function createKernel(call: Call): Kernel {
  return call.name === 'list_sum' ? createTotalKernel(call) : createPairKernel(call, FORMULAS[call.name])
}

function createTotalKernel({ args, type }: Call): Kernel {
  return ([list], length, validity) => {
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
  }
}

function createPairKernel({ args }: Call, formula: Formula): Kernel {
  return (lists, length, validity) => {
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
        if (!isValid(itemsA, i) || !isValid(itemsB, j)) misfit('NULL', 'a number in a vector', 'Leave such rows out.')
        products += a[i] * b[j]
        squaresOfA += a[i] * a[i]
        squaresOfB += b[j] * b[j]
        differences += (a[i] - b[j]) * (a[i] - b[j])
      }
      values[row] = formula(products, squaresOfA, squaresOfB, differences)
    }
    return { length, values }
  }
}
