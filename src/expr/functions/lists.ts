// Making lists and taking them apart. Places count from 1, or from the end if they are negative.

import { isValid } from '../../arrow/bitmap.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { listRows } from '../../arrow/row-lists.ts'
import { Digits } from '../../arrow/sort-key.ts'
import { childOf, isNested } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import {
  BOOL,
  checked,
  column,
  constant,
  type Expr,
  type Frame,
  INT32,
  INT64,
  type Lambda,
  lambda,
  STRING,
} from '../expr.ts'
import { type Builder, constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { isCall, usedColumns } from '../walk.ts'
import { canCast, castTo } from './cast.ts'
import { coerce, coerceAll, findCommonType, unify } from './coercion.ts'
import { areEqual, compareColumns } from './compare.ts'
import { checkGrowth, listOffsets, MAX_GROWTH, mapRows, rowKernel } from './kernels.ts'
import { assemble, itemType, parentRows, pickItems } from './list-items.ts'
import { listType } from './types.ts'

/** The names of parameters in the lambdas that are made here. No column has them. */
const ITEM = '\0item'
const rareKernel = loadKernels(() => import('./rare-lists.ts'))

export const FUNCTIONS: FunctionTable = {
  list_value: {
    names: 'list_value list_pack array_value',
    bind(given) {
      const unified = unify(given)
      return unified && { args: unified.args, type: listType(unified.type) }
    },
    takesNulls: true,
    kernel:
      ({ type }) =>
      (columns, length) =>
        assemble(type, columns, length, undefined, (row, take) => {
          for (let at = 0; at < columns.length; at++) take(at * length + row)
        }),
  },
  list_length: {
    names: 'length len array_length cardinality',
    bind([list, dimension, extra], _, name) {
      const isFirst = !dimension || (name === 'array_length' && dimension.kind === 'constant' && dimension.value === 1)
      return (isList(list) || list?.type.kind === 'map') && isFirst && !extra
        ? { args: [list], type: INT64 }
        : undefined
    },
    kernel:
      ({ args }) =>
      ([list], length) => {
        const offsets = listOffsets(args[0].type, list)
        return fromDoubles(
          INT64,
          new Float64Array(length).map((_, row) => offsets[row + 1] - offsets[row]),
        )
      },
  },
  list_extract: {
    names: 'list_extract list_element array_extract',
    bind([list, given, extra]) {
      const place = coerce(given, INT64)
      return isList(list) && place && !extra ? { args: [list, place], type: itemType(list.type) } : undefined
    },
    kernel:
      ({ args, type }) =>
      ([list, given], _, validity) => {
        const [offsets, places] = [listOffsets(args[0].type, list), toDoubles(INT64, given)]
        return pickItems(type, list, offsets, validity, (row) =>
          places[row] < 0 ? offsets[row + 1] + places[row] : offsets[row] + places[row] - 1,
        )
      },
  },
  list_min: pickExtreme(false),
  list_max: pickExtreme(true),
  list_slice: {
    names: 'list_slice array_slice',
    bind([list, ...given]) {
      const bounds = coerceAll(given, [INT64, INT64])
      return isList(list) && bounds ? { args: [list, ...bounds], type: plainList(list) } : undefined
    },
    kernel:
      ({ args, type }) =>
      ([list, ...bounds], length, validity) => {
        const offsets = listOffsets(args[0].type, list)
        const [firsts, lasts] = bounds.map((bound) => toDoubles(INT64, bound))
        return assemble(type, [childOf(list)], length, validity, (row, take) => {
          const locate = (place: number): number => (place < 0 ? offsets[row + 1] + place : offsets[row] + place - 1)
          const last = Math.min(offsets[row + 1] - 1, locate(lasts[row]))
          for (let at = Math.max(offsets[row], locate(firsts[row])); at <= last; at++) take(at)
        })
      },
  },
  list_position: {
    names: 'list_position list_indexof array_position array_indexof',
    bind(args) {
      const unified = withItem(args)
      return unified && { args: unified, type: INT32 }
    },
    takesNulls: true,
    kernel:
      ({ args }) =>
      ([list, sought], length) => {
        const { type } = args[1]
        const [offsets, items] = [listOffsets(args[0].type, list), childOf(list)]
        const orders = compareColumns(type, items, takeColumn(type, sought, parentRows(offsets, items)))
        return mapRows(INT32, [], length, list.validity, (row) => {
          for (let at = offsets[row]; at < offsets[row + 1]; at++) {
            const isSame = isValid(items, at) ? isValid(sought, row) && areEqual(orders[at]) : !isValid(sought, row)
            if (isSame) return at - offsets[row] + 1
          }
          return null
        })
      },
  },
  list_contains: {
    names: 'list_contains list_has array_contains array_has contains',
    bind(args, call) {
      const [list, sought] = withItem(args) ?? []
      if (!list) return undefined
      const items = isCall(args[0], 'list_value') ? args[0].args : []
      if (items.length > 0 && items.every((item) => item.kind === 'constant' && item.value !== null)) {
        return call('in', args[1], ...items)
      }
      const equal = call('=', column(ITEM, itemType(args[0].type)), args[1])
      if (equal.kind === 'check' && equal.args[0].kind === 'column') {
        return checked(args[0], { kind: 'contains', item: { ...equal.check, column: ITEM, type: equal.args[0].type } })
      }
      const areKnown = call('not', call('or', call('is_null', list), call('is_null', sought)))
      return call('case', areKnown, call('not', call('is_null', call('list_position', list, sought))))
    },
  },
  list_has_any: {
    names: 'list_has_any array_has_any && list_has_all array_has_all @>',
    bind([list, sought, extra], call, name) {
      if (!isList(list) || !isList(sought) || extra) return undefined
      const wantsAll = /all|@/.test(name)
      const found = call('list_contains', list, column(ITEM, itemType(sought.type)))
      const count = call('len', call('list_filter', sought, lambda([ITEM], wantsAll ? call('not', found) : found)))
      return call('case', call('not', call('is_null', list)), call(wantsAll ? '=' : '>', count, constant(0, INT32)))
    },
  },
  list_transform: {
    names: 'list_transform list_apply array_transform array_apply apply',
    bind: (args) => (takesLambda(args) ? { args, type: listType(args[1].type) } : undefined),
    build({ args }, builder) {
      const evaluate = builder.buildValue((args[1] as Lambda).args[0])
      return overItems(args, builder, (list, offsets, items) => ({
        length: list.length,
        offsets,
        children: [evaluate(items)],
      }))
    },
  },
  list_filter: {
    names: 'list_filter array_filter filter',
    bind(args) {
      if (!takesLambda(args) || !canCast(args[1].type, BOOL)) return undefined
      return { args: [args[0], lambda(args[1].parameters, castTo(args[1].args[0], BOOL))], type: plainList(args[0]) }
    },
    build({ args, type }, builder) {
      const narrow = builder.buildCondition((args[1] as Lambda).args[0])
      return overItems(args, builder, (list, offsets, items) => {
        const kept = items.length > 0 ? narrow(items, listRows(0, items.length), true) : []
        let next = 0
        return assemble(type, [childOf(list)], list.length, undefined, (row, take) => {
          while (next < kept.length && kept[next] < offsets[row + 1]) take(kept[next++])
        })
      })
    },
  },
  /** A null list counts as empty, but not for `||`. */
  list_concat: {
    names: 'list_concat list_cat array_concat array_cat ||',
    bind(args, call, name) {
      const unified = args.some(isList)
        ? unify(args.map((arg) => (isList(arg) ? castTo(arg, plainList(arg)) : arg)))
        : undefined
      if (name !== '||' || !unified) return unified
      return call(
        'case',
        call('not', call('or', ...args.map((arg) => call('is_null', arg)))),
        call('list_concat', ...args),
      )
    },
    takesNulls: true,
    kernel:
      ({ type }) =>
      (lists, length) =>
        assemble(
          type,
          lists.map((list) => childOf(list)),
          length,
          undefined,
          (row, take) => {
            let first = 0
            for (const list of lists) {
              const offsets = listOffsets(type, list)
              for (let at = offsets[row]; at < offsets[row + 1] && isValid(list, row); at++) take(first + at)
              first += childOf(list).length
            }
          },
        ),
  },
  list_append: {
    names: 'list_append array_append array_push_back',
    bind: ([list, ...items], call) => (list ? call('list_concat', list, call('list_value', ...items)) : undefined),
  },
  list_prepend: {
    names: 'list_prepend array_prepend',
    bind: ([item, ...lists], call) => (item ? call('list_concat', call('list_value', item), ...lists) : undefined),
  },
  list_reverse: {
    names: 'list_reverse array_reverse',
    bind: (args) => (args.length === 1 && isList(args[0]) ? { args, type: plainList(args[0]) } : undefined),
    kernel: rareKernel,
  },
  list_sort: {
    names: 'list_sort array_sort',
    bind(args) {
      const order = args.slice(1).map(constantText).join(' ')
      const isKnown = args.length === 1 || /^(asc|desc)( nulls (first|last))?$/i.test(order)
      return isList(args[0]) && isKnown ? { args, type: plainList(args[0]) } : undefined
    },
    kernel: rareKernel,
  },
  /** It leaves out nulls. */
  list_distinct: {
    names: 'list_distinct array_distinct',
    bind: (args) =>
      args.length === 1 && isList(args[0]) && !isNested(itemType(args[0].type))
        ? { args, type: plainList(args[0]) }
        : undefined,
    kernel: rareKernel,
  },
  flatten: {
    bind: (args) =>
      args.length === 1 && isList(args[0]) && itemType(args[0].type).kind === 'list'
        ? { args, type: itemType(args[0].type) }
        : undefined,
    kernel: rareKernel,
  },
  array_to_string: {
    bind([list, given, extra]) {
      const separator = coerce(given, STRING)
      return isList(list) && separator && !extra
        ? { args: [castTo(list, listType(STRING)), separator], type: STRING }
        : undefined
    },
    kernel: (call) =>
      rowKernel(call, (items: (string | null)[], separator: string) => {
        const present = items.filter((item) => item !== null)
        checkGrowth(present.length * separator.length)
        return present.length === 0 && items.length > 0 ? null : present.join(separator)
      }),
  },
  range: {
    names: 'range generate_series',
    bind(given, _, name) {
      const [zero, one] = [constant(0n, INT64), constant(1n, INT64)]
      const bounds = coerceAll(given.length === 1 ? [zero, ...given, one] : [...given, one].slice(0, 3), [
        INT64,
        INT64,
        INT64,
      ])
      return bounds && given.length <= 3
        ? { args: [...bounds, constant(name !== 'range', BOOL)], type: listType(INT64) }
        : undefined
    },
    kernel: rareKernel,
  },
}

export function isList(expr: Expr | undefined): expr is Expr & { type: { item: unknown } } {
  return expr !== undefined && 'item' in expr.type
}

function plainList(list: Expr): DataType {
  return listType(itemType(list.type))
}

/** A list and a value, with one type for the value and the items. */
function withItem([list, value, extra]: Expr[]): Expr[] | undefined {
  const type = isList(list) && value && !extra ? findCommonType([column(ITEM, itemType(list.type)), value]) : undefined
  return type && [castTo(list, listType(type)), castTo(value, type)]
}

function pickExtreme(descending: boolean): ScalarFunction {
  return {
    bind: (args) => (args.length === 1 && isList(args[0]) ? { args, type: itemType(args[0].type) } : undefined),
    kernel:
      ({ args, type }) =>
      ([list], _, validity) => {
        const offsets = listOffsets(args[0].type, list)
        const digits = new Digits({ type, column: childOf(list), descending })
        return pickItems(type, list, offsets, validity, (row) => {
          let best = offsets[row]
          for (let at = best + 1; at < offsets[row + 1]; at++) if (digits.compare(at, digits, best) < 0) best = at
          return best
        })
      },
  }
}

function takesLambda(args: Expr[]): args is [Expr, Lambda] {
  return args.length === 2 && isList(args[0]) && args[1].kind === 'lambda' && args[1].parameters.length <= 2
}

/** Gives `compute` a frame with a row for each item: the lambda's parameters, and the other columns that it reads. */
function overItems(
  [source, body]: Expr[],
  { buildValue }: Builder,
  compute: (list: Column, offsets: Int32Array, items: Frame) => Column,
): (frame: Frame) => Column {
  const evaluate = buildValue(source)
  const [itemName, placeName] = (body as Lambda).parameters
  const captured = usedColumns(body)
  return (frame) => {
    const list = evaluate(frame)
    const [offsets, items] = [listOffsets(source.type, list), childOf(list)]
    const parents = parentRows(offsets, items)
    const rows = frame.selection ? parents.map((row) => (frame.selection as Uint32Array)[row]) : parents
    const columns = new Map([[itemName, items]])
    for (const [name, type] of captured) {
      const values = frame.columns.get(name) as Column
      const { offsets: starts } = values
      // A list or a text is copied once for each item.
      if (starts)
        checkGrowth(
          rows.reduce((size, row) => size + starts[row + 1] - starts[row], 0),
          16 * MAX_GROWTH,
        )
      columns.set(name, takeColumn(type, values, rows))
    }
    if (placeName)
      columns.set(
        placeName,
        fromDoubles(
          INT64,
          Float64Array.from(parents, (row, at) => at - offsets[row] + 1),
        ),
      )
    return { ...compute(list, offsets, { length: items.length, columns }), validity: list.validity }
  }
}
