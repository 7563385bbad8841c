// strftime and strptime.

import type { DataType } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { type Expr, STRING, textConstant } from '../expr.ts'
import { constantText, type FunctionTable } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { coerce } from './coercion.ts'
import { splitFormat } from './format-pieces.ts'
import { asInstant } from './time.ts'
import { TIMESTAMP, TIMESTAMPTZ } from './types.ts'

const kernel = loadKernels(() => import('./time-format-kernels.ts'))

export const FUNCTIONS: FunctionTable = {
  strftime: {
    bind(args) {
      const [time, format] =
        args[0]?.type.kind === 'string' && args[1]?.type.kind !== 'string' ? [args[1], args[0]] : args
      const value = asInstant(time)
      splitFormat(constantText(format))
      return value && args.length === 2 ? { args: [value, format], type: STRING } : undefined
    },
    kernel,
  },
  dayname: { bind: (args, call) => call('strftime', ...args, textConstant('%A')) },
  monthname: { bind: (args, call) => call('strftime', ...args, textConstant('%B')) },
  strptime: { bind: bindParsing, kernel },
  try_strptime: { bind: bindParsing, kernel },
}

function bindParsing([given, format, extra]: Expr[]): { args: Expr[]; type: DataType } | undefined {
  const letters = splitFormat(constantText(format)).map(({ letter }) => letter)
  if (letters.some((letter) => /[GVUW]/.test(letter))) throw invalidQuery('Dates cannot be read by their weeks.')
  const text = coerce(given, STRING)
  return text && !extra ? { args: [text, format], type: letters.includes('z') ? TIMESTAMPTZ : TIMESTAMP } : undefined
}
