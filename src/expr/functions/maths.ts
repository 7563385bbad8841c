import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import type { DataType } from '../../arrow/types.ts'
import { BOOL, constant, type Expr, FLOAT64, INT32 } from '../expr.ts'
import type { FunctionTable, ScalarFunction } from '../function.ts'
import { castTo } from './cast.ts'
import { coerce, widenToDuckType } from './coercion.ts'
import {
  divideRounded,
  exactColumn,
  mapDoubles,
  markRows,
  readBigInt,
  roundDoubles,
  roundHalfAway,
  roundHalfEven,
} from './kernels.ts'
import { signature } from './signature.ts'
import { decimalScale, decimalType, HUGEINT, isInteger, isNumber } from './types.ts'

const PLAIN = 'sqrt cbrt exp log2 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'.split(' ') as 'sqrt'[]
/** No integer or decimal has more digits. */
const MOST_DIGITS = 80

export const FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(PLAIN.map((name) => [name, ofReals(Math[name])])),
  ln: ofReals(Math.log),
  log10: ofReals(Math.log10, 'log10 log'),
  log: ofReals((base, value) => Math.log10(value) / Math.log10(base)),
  cot: ofReals((value) => 1 / Math.tan(value)),
  atan2: ofReals(Math.atan2),
  // C's pow, unlike JavaScript's, gives 1 here.
  pow: ofReals((a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b), 'pow power ** ^'),
  radians: ofReals((value) => value * (Math.PI / 180)),
  degrees: ofReals((value) => value * (180 / Math.PI)),
  pi: { bind: (args) => (args.length === 0 ? constant(Math.PI, FLOAT64) : undefined) },
  random: {
    bind: signature('-> real'),
    kernel: () => (_, length) => ({ length, values: mapDoubles(new Float64Array(length), Math.random) }),
  },
  isnan: classifier(Number.isNaN),
  isfinite: classifier(Number.isFinite),
  isinf: classifier((value) => Math.abs(value) === Infinity),
  sign: {
    bind: (args) =>
      args.length === 1 && isNumber(args[0].type) ? { args, type: { kind: 'int', bits: 8, signed: true } } : undefined,
    kernel:
      ({ args, type }) =>
      ([values]) =>
        fromDoubles(type, mapDoubles(toDoubles(args[0].type, values), Math.sign)),
  },
  abs: {
    names: 'abs @',
    bind: (args) => (args.length === 1 && isNumber(args[0].type) ? keepingType(args[0]) : undefined),
    kernel:
      ({ type }) =>
      ([values], _, validity) => {
        const results = mapDoubles(toDoubles(type, values), Math.abs)
        if (type.kind === 'float') return fromDoubles(type, results)
        const recompute = (row: number): bigint => {
          const value = readBigInt(type, values, row)
          return value < 0n ? -value : value
        }
        return exactColumn(type, { results, operands: [], validity, recompute })
      },
  },
  floor: rounding('floor', Math.floor, (value, unit) => value / unit - (value % unit < 0n ? 1n : 0n)),
  ceil: rounding('ceil ceiling', Math.ceil, (value, unit) => value / unit + (value % unit > 0n ? 1n : 0n)),
  trunc: rounding('trunc', Math.trunc, (value, unit) => value / unit),
  round: rounding('round', roundHalfAway, divideRounded),
  round_even: rounding('round_even roundbankers', roundHalfEven, (value, unit) => {
    const nearest = divideRounded(value, unit)
    return (2n * value) % unit === 0n && value % unit !== 0n ? nearest - (nearest % 2n) : nearest
  }),
}

function keepingType(value: Expr): { args: Expr[]; type: DataType } {
  const type = widenToDuckType(value.type)
  return { args: [castTo(value, type)], type }
}

/** A function of one or two floats. */
function ofReals(compute: (a: number, b: number) => number, names?: string): ScalarFunction {
  return {
    names,
    bind: signature(compute.length === 1 ? 'real -> real' : 'real real -> real'),
    kernel: () => (columns, length) => {
      const [a, b = a] = columns.map((column) => toDoubles(FLOAT64, column))
      const values = new Float64Array(length)
      for (let row = 0; row < length; row++) values[row] = compute(a[row], b[row])
      return { length, values }
    },
  }
}

/** It takes times too, which are all finite. */
function classifier(holds: (value: number) => boolean): ScalarFunction {
  return {
    bind: (args) =>
      args.length === 1 && ['int', 'float', 'decimal', 'date', 'timestamp'].includes(args[0].type.kind)
        ? { args, type: BOOL }
        : undefined,
    kernel:
      ({ args }) =>
      ([column], length) => {
        const numbers = toDoubles(args[0].type, column)
        return { length, values: markRows(length, (row) => holds(numbers[row])) }
      },
  }
}

/** Rounds to a number of places. `divide` rounds the quotient of two whole numbers as `round` does a float. */
function rounding(
  names: string,
  round: (value: number) => number,
  divide: (value: bigint, unit: bigint) => bigint,
): ScalarFunction {
  const takesPlaces = !/floor|ceil/.test(names)
  return {
    names,
    bind([given, placesGiven, extra]) {
      const places = coerce(placesGiven ?? constant(0, INT32), INT32)
      if (!given || !places || extra || (placesGiven && !takesPlaces)) return undefined
      const staysExact = given.type.kind === 'decimal' || (given.type.kind === 'int' && takesPlaces)
      const value = staysExact || given.type.kind === 'float' ? keepingType(given).args[0] : coerce(given, FLOAT64)
      if (!value) return undefined
      const { type } = value
      if (type.kind === 'int' && !type.signed) return { args: [value, places], type: HUGEINT }
      if (type.kind !== 'decimal' || isInteger(type)) return { args: [value, places], type }
      // The places are part of a decimal's type.
      if (places.kind !== 'constant') return undefined
      const scale = Math.max(0, Math.min(type.scale, Number(places.value)))
      return { args: [value, places], type: decimalType(type.precision, scale) }
    },
    kernel:
      ({ args: [{ type: from }, given], type }) =>
      ([values, placesColumn], _, validity) => {
        const stored = toDoubles(from, values)
        const isWhole = given.kind === 'constant' && given.value === 0
        if (isWhole && type.kind === 'float') return fromDoubles(type, roundDoubles(stored, round))
        const places = toDoubles(INT32, placesColumn)
        if (type.kind === 'float')
          return fromDoubles(
            type,
            mapDoubles(stored, (value, row) => roundFloat(value, places[row])),
          )
        const dropped = (row: number): number => countDropped(decimalScale(from), places[row])
        const restored = (row: number): number => dropped(row) - decimalScale(from) + decimalScale(type)
        const results = roundScaled(stored, places, decimalScale(from), decimalScale(type), round)
        const recompute = (row: number): bigint =>
          divide(readBigInt(from, values, row), 10n ** BigInt(dropped(row))) * 10n ** BigInt(restored(row))
        return exactColumn(type, { results, operands: [], validity, recompute })
      },
    isMonotone: ({ args }) => args[1].kind === 'constant' && args[1].value === 0,
  }

  function roundFloat(value: number, places: number): number {
    const unit = powerOfTen(Math.abs(places))
    const rounded = places < 0 ? round(value / unit) * unit : round(value * unit) / unit
    return Number.isFinite(rounded) ? rounded : places < 0 && Number.isFinite(value) ? 0 : value
  }
}

/** Rounds unscaled numbers to some places, and gives them another scale. A number too large for that gives NaN. */
function roundScaled(
  numbers: Float64Array,
  places: Float64Array,
  scale: number,
  newScale: number,
  round: (value: number) => number,
): Float64Array {
  const out = new Float64Array(numbers.length)
  for (let row = 0, unit = 1, factor = 1; row < out.length; row++) {
    if (row === 0 || places[row] !== places[row - 1]) {
      const dropped = countDropped(scale, places[row])
      unit = powerOfTen(dropped)
      factor = powerOfTen(dropped - scale + newScale)
    }
    // Up to here a quotient is never rounded onto a half.
    out[row] = Math.abs(numbers[row]) < 2 ** 50 ? round(numbers[row] / unit) * factor : Number.NaN
  }
  return out
}

function countDropped(scale: number, places: number): number {
  return Math.max(0, Math.min(MOST_DIGITS, scale - places))
}

const POWERS = /* @__PURE__ */ Float64Array.from({ length: 309 }, (_, power) => Number(`1e${power}`))

function powerOfTen(power: number): number {
  return POWERS[power] ?? Infinity
}
