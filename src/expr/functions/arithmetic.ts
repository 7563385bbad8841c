// The operators on numbers. Integers and decimals lose no digit, and fail on overflow.

import { type Lane, mapBlocks } from '../../arrow/blocks.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { byteWidth } from '../../arrow/storage.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { DataType } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { allocate } from '../../base/free.ts'
import { type Call, constant, type Expr, FLOAT64, INT64 } from '../expr.ts'
import type { FunctionTable, Kernel, ScalarFunction } from '../function.ts'
import { castTo } from './cast.ts'
import { findCommonType, widenToDuckType } from './coercion.ts'
import { clearRow, exactColumn, readBigInt, scaleDoubles } from './kernels.ts'
import { decimalPrecision, decimalScale, decimalType, isInteger, isNumber, MAX_PRECISION } from './types.ts'

type Doubles = Float64Array

/** Each operator has a loop of its own, which calls nothing for a row. */
interface Operator {
  onDoubles(a: Doubles, b: Doubles, out: Doubles, areWhole: boolean): void
  /** Null for a division by zero. */
  onBigInts(a: bigint, b: bigint): bigint | null
}

/** DuckDB keeps a product of two decimals of at most this many digits as short. */
const SHORT_PRECISION = 18
/** More than any integer type holds. */
const TOO_LARGE = 1n << 256n

export const FUNCTIONS: FunctionTable = {
  '+': {
    ...arithmetic('+ add', { onDoubles: combine(0), onBigInts: (a, b) => a + b }),
    isMonotone: ({ args }) => args.every(isFiniteOperand),
  },
  '-': {
    ...arithmetic('- subtract', { onDoubles: combine(1), onBigInts: (a, b) => a - b }),
    isMonotone: ({ args }) => args[1].kind === 'constant' && isFiniteOperand(args[1]),
  },
  '*': {
    ...arithmetic('* multiply', { onDoubles: combine(2), onBigInts: (a, b) => a * b }),
    isMonotone: ({ args }) => args.some(isPositive),
  },
  '/': {
    ...arithmetic('/', { onDoubles: divide, onBigInts: () => null }),
    isMonotone: ({ args }) => isPositive(args[1]),
  },
  '//': {
    ...arithmetic('// divide', { onDoubles: divide, onBigInts: (a, b) => (b === 0n ? null : a / b) }),
    isMonotone: ({ args }) => isPositive(args[1]),
  },
  '%': arithmetic('% mod', {
    onDoubles(a, b, out, areWhole) {
      if (!areWhole) for (let row = 0; row < out.length; row++) out[row] = a[row] % b[row]
      else for (let row = 0; row < out.length; row++) out[row] = a[row] - Math.trunc(a[row] / b[row]) * b[row]
    },
    onBigInts: (a, b) => (b === 0n ? null : a % b),
  }),
  sign_operator: {
    names: '+ -',
    bind([value, extra], _, name) {
      if (!value || extra || !isNumber(value.type)) return undefined
      if (name === '+') return value
      const type = widenToDuckType(value.type)
      // Zero less a value, with the zero that leaves a float's sign right.
      const zero = constant(type.kind === 'float' ? -0 : byteWidth(type) > 4 ? 0n : 0, type)
      return { kind: 'call', name: '-', args: [zero, castTo(value, type)], type }
    },
  },
  '&': bitwise(
    (a, b) => a & b,
    (a, b) => a & b,
  ),
  '|': bitwise(
    (a, b) => a | b,
    (a, b) => a | b,
  ),
  xor: bitwise(
    (a, b) => a ^ b,
    (a, b) => a ^ b,
  ),
  '<<': bitwise(
    (a, b) => (a < 0 || b < 0 ? Number.NaN : a * 2 ** b),
    (a, b) => (a < 0n || b < 0n || (b > 128n && a > 0n) ? TOO_LARGE : a === 0n ? a : a << b),
  ),
  '>>': bitwise(
    (a, b) => (b < 0 || b > 31 ? Number.NaN : a >> b),
    (a, b) => (b < 0n || b > 63n ? 0n : a >> b),
  ),
  '~': {
    bind([value, extra], call) {
      if (!value || extra || !isInteger(value.type)) return undefined
      const { type } = value
      const ones = type.kind === 'int' && !type.signed ? (1n << BigInt(type.bits)) - 1n : -1n
      return call('xor', value, { ...constant(byteWidth(type) > 4 ? ones : Number(ones), type), typed: true })
    },
  },
}

function combine(operator: number): Operator['onDoubles'] {
  return (a, b, out) =>
    mapBlocks(
      out,
      [a, b].map((numbers): Lane => [numbers, 8]),
      (routines, count) => routines.combine(count, operator),
    )
}

function divide(a: Doubles, b: Doubles, out: Doubles, areWhole: boolean): void {
  if (areWhole) for (let row = 0; row < out.length; row++) out[row] = Math.trunc(a[row] / b[row])
  else for (let row = 0; row < out.length; row++) out[row] = a[row] / b[row]
}

function isFiniteOperand(expr: Expr): boolean {
  return expr.kind !== 'constant' || (expr.value !== null && Number.isFinite(Number(expr.value)))
}

function isPositive(expr: Expr): boolean {
  return expr.kind === 'constant' && isFiniteOperand(expr) && Number(expr.value) > 0
}

function operandType(args: Expr[]): DataType | undefined {
  const type = args.length === 2 ? findCommonType(args) : undefined
  if (!type || args.some((arg) => arg.type.kind === 'bool')) return undefined
  return type.kind === 'null' ? INT64 : isNumber(type) ? widenToDuckType(type) : undefined
}

function arithmetic(names: string, operator: Operator): ScalarFunction {
  const [symbol] = names.split(' ')
  return {
    names,
    bind(args) {
      let type = operandType(args)
      if (!type) return undefined
      const isWhole = isInteger(type) && args.every((arg) => arg.type.kind !== 'decimal' || isInteger(arg.type))
      if (type.kind !== 'float' && (symbol === '/' || (symbol === '//' && !isWhole))) type = FLOAT64
      const common = type
      if (common.kind !== 'decimal' || isWhole) return { args: args.map((arg) => castTo(arg, common)), type }
      // Decimals keep their own scales, which the kernel makes up for.
      const operands = args.map((arg) => (isNumber(arg.type) ? arg : castTo(arg, common)))
      return { args: operands, type: decimalResult(symbol, operands, common) }
    },
    kernel: (call) => (call.type.kind === 'float' ? floatKernel : exactKernel)(call, operator),
  }
}

function decimalResult(symbol: string, args: Expr[], common: DataType & { kind: 'decimal' }): DataType {
  const most = Math.max(MAX_PRECISION, common.precision)
  if (symbol === '%') return common
  if (symbol !== '*') return decimalType(Math.min(most, common.precision + 1), common.scale)
  const [a, b] = args.map(({ type }) => decimalPrecision(type))
  const scale = decimalScale(args[0].type) + decimalScale(args[1].type)
  if (scale > most) throw invalidQuery(`A product would have ${scale} decimal places. Cast an operand to DOUBLE.`)
  const staysShort = Math.max(a, b) <= SHORT_PRECISION && scale < SHORT_PRECISION
  return decimalType(Math.min(a + b, staysShort ? SHORT_PRECISION : most), scale)
}

function floatKernel({ name, type }: Call, operator: Operator): Kernel {
  return ([a, b], length) => {
    const results = allocate(Float64Array, length)
    const [dividends, divisors] = [toDoubles(type, a), toDoubles(type, b)]
    operator.onDoubles(dividends, divisors, results, false)
    const out = fromDoubles(type, results)
    if (name === '//') for (let row = 0; row < length; row++) if (divisors[row] === 0) clearRow(out, row)
    freeArrays([dividends, divisors, results], [a, b, out])
    return out
  }
}

function exactKernel({ name, args, type }: Call, operator: Operator): Kernel {
  const factors = args.map((arg) => (name === '*' ? 1n : 10n ** BigInt(decimalScale(type) - decimalScale(arg.type))))
  return (columns, length, validity) => {
    const operands = columns.map((column, at) => scaleDoubles(toDoubles(args[at].type, column), Number(factors[at])))
    const results = allocate(Float64Array, length)
    operator.onDoubles(operands[0], operands[1], results, true)
    const read = (at: number, row: number): bigint => readBigInt(args[at].type, columns[at], row) * factors[at]
    const out = exactColumn(type, {
      results,
      operands,
      validity,
      recompute: (row) => operator.onBigInts(read(0, row), read(1, row)),
    })
    freeArrays([...operands, results], columns)
    return out
  }
}

/** `onInt32` is for operands of 32 bits, and gives NaN for those that it leaves to `onBigInts`. */
function bitwise(onInt32: (a: number, b: number) => number, onBigInts: Operator['onBigInts']): ScalarFunction {
  const onDoubles = (a: Doubles, b: Doubles, out: Doubles): void => {
    for (let row = 0; row < out.length; row++) {
      out[row] = (a[row] | 0) === a[row] && (b[row] | 0) === b[row] ? onInt32(a[row], b[row]) : Number.NaN
    }
  }
  return {
    bind(args) {
      const type = operandType(args)
      return type && isInteger(type) ? { args: args.map((arg) => castTo(arg, type)), type } : undefined
    },
    kernel: (call) => exactKernel(call, { onDoubles, onBigInts }),
  }
}
