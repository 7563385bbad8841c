// Functions whose arguments and result always have the same types.

import type { DataType } from '../../arrow/types.ts'
import { BOOL, FLOAT64, INT32, INT64, STRING } from '../expr.ts'
import type { ScalarFunction } from '../function.ts'
import { coerceAll } from './coercion.ts'
import { type RowValue, rowKernel } from './kernels.ts'
import { DATE, INTERVAL, listType, TIME, TIMESTAMP, TIMESTAMPTZ } from './types.ts'

const TYPES: Record<string, DataType> = {
  bool: BOOL,
  int: INT64,
  int32: INT32,
  real: FLOAT64,
  reals: listType(FLOAT64),
  text: STRING,
  texts: listType(STRING),
  date: DATE,
  time: TIME,
  timestamp: TIMESTAMP,
  instant: TIMESTAMPTZ,
  interval: INTERVAL,
}

/** Binds by such text as `text int int? -> text`, where `?` marks an argument that may be left out. */
export function signature(text: string): NonNullable<ScalarFunction['bind']> {
  const words = text.split(' ')
  const parameters = words.slice(0, -2)
  return (given) => {
    const wanted = parameters.filter((word, at) => at < given.length || !word.endsWith('?'))
    const args = coerceAll(
      given,
      wanted.map((word) => TYPES[word.replace('?', '')]),
    )
    return args && { args, type: TYPES[words[words.length - 1]] }
  }
}

/** A function that is computed a row at a time. */
export function perRow(types: string, compute: (...values: never[]) => RowValue, names?: string): ScalarFunction {
  return { names, bind: signature(types), kernel: (call) => rowKernel(call, compute) }
}
