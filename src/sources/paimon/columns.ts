// A file may have no field ids, so a column is found by the name that its id had in the file's schema.

import { columnOf } from '../../arrow/build.ts'
import { type Decimal, parseDecimal } from '../../arrow/decimal.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { DataType, Field, Scalar } from '../../arrow/types.ts'
import { widens } from '../../arrow/widen.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { unsupported } from '../tables/errors.ts'
import type { ColumnRules, Convert } from '../tables/locate.ts'
import { castText } from './java-text.ts'
import type { PaimonField, PaimonSchema } from './schema.ts'

type Cast = (value: Scalar) => Scalar | string | null

const PADDED = new Set(['CHAR', 'BINARY'])
/** The text of any number or date is shorter. */
const LONGEST_NUMBER = 42

export function columnRules(schema: PaimonSchema, written: PaimonSchema): ColumnRules {
  return {
    match(field, siblings) {
      const isVariantPart = !schema.describe(field)
      const name = isVariantPart ? field.name : written.counterpart(field, schema)?.field.name
      if (name === undefined) return undefined
      // Files that were taken over from Hive may spell their names in another case.
      return (
        siblings.find((stored) => stored.name === name) ??
        siblings.find((stored) => stored.name.toLowerCase() === name.toLowerCase())
      )
    },
    cast(field, stored) {
      const old = written.counterpart(field, schema)
      if (old && altersValues(old, schema.describe(field) as PaimonField)) throw refusal(field, old.field.type, schema)
      // What the schemas give the same type is only stored in another way.
      if (old && widens(old.field.type, field.type)) return undefined
      const cast = widens(stored, field.type) ? undefined : findCast(stored, field.type)
      return cast && makeConverter(cast, stored, field.type)
    },
  }
}

/** Changes after which Paimon cuts or pads old values, or moves them by the reader's time zone. */
export function altersValues(old: PaimonField, present: PaimonField): boolean {
  const [from, was, to, now] = [old.field.type, old.sql, present.field.type, present.sql]
  if (!was || !now) return false
  if (was.name === now.name && was.size === now.size && typeName(from) === typeName(to)) return false
  if (to.kind === 'timestamp') {
    return from.kind === 'timestamp' ? from.zone !== to.zone || Number(now.size) < Number(was.size) : !!to.zone
  }
  if (to.kind !== 'string' && to.kind !== 'binary') return false
  const isText = from.kind === 'string' || from.kind === 'binary'
  return PADDED.has(now.name) || (now.size ?? Infinity) < (isText ? (was.size ?? Infinity) : LONGEST_NUMBER)
}

function refusal({ name, type }: Field, from: DataType, { url }: PaimonSchema): ParquetFetchError {
  const change = `a change of column "${name}" from ${typeName(from)} to ${typeName(type)} that alters old values`
  return unsupported(url, change, 'Compact the table fully, or leave that column out of `columns`.')
}

function makeConverter(cast: Cast, from: DataType, to: DataType): Convert {
  return (column) => {
    const values = Array.from({ length: column.length }, (_, row) => scalarAt(from, column, row))
    return columnOf(
      to,
      values.map((value) => (value === null ? null : cast(value))),
    )
  }
}

/** Paimon's casts between numbers, and of numbers to text. As in Java, they round or wrap and never fail. */
function findCast(from: DataType, to: DataType): Cast | undefined {
  const isNumber = from.kind === 'int' || from.kind === 'float' || from.kind === 'decimal'
  if (to.kind === 'string' && (isNumber || from.kind === 'bool' || from.kind === 'date')) {
    return (value) => castText(from, value)
  }
  if (!isNumber) return undefined
  if (to.kind === 'float') return (value) => Number(from.kind === 'decimal' ? castText(from, value) : value)
  if (to.kind === 'int') return (value) => BigInt.asIntN(to.bits, truncated(from, value, to.bits))
  if (to.kind !== 'decimal') return undefined
  const limit = 10n ** BigInt(to.precision)
  return (value) => {
    const decimal =
      from.kind === 'decimal' ? { unscaled: value as bigint, scale: from.scale } : parseDecimal(String(value))
    if (!decimal) throw new ParquetFetchError('SCHEMA_MISMATCH', `${value} is not a decimal. Rewrite this file.`)
    const rounded = roundedHalfUp(decimal, to.scale)
    return rounded < limit && rounded > -limit ? rounded : null
  }
}

/** A float stops at the ends of an int or a long. */
function truncated(from: DataType, value: Scalar, bits: number): bigint {
  if (from.kind === 'decimal') return (value as bigint) / 10n ** BigInt(from.scale)
  if (from.kind !== 'float') return BigInt(value as number)
  const end = 2 ** (bits === 64 ? 63 : 31)
  return (value as number) >= end ? BigInt(end) - 1n : BigInt(Math.max(-end, Math.trunc(value as number) || 0))
}

function roundedHalfUp({ unscaled, scale }: Decimal, to: number): bigint {
  if (to >= scale) return unscaled * 10n ** BigInt(to - scale)
  const divisor = 10n ** BigInt(scale - to)
  return (unscaled + (unscaled < 0n ? -divisor : divisor) / 2n) / divisor
}
