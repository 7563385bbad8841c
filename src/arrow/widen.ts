import { childFields } from './storage.ts'
import { UNIT_DIGITS } from './temporal-text.ts'
import { sameType } from './type-names.ts'
import type { DataType, Field } from './types.ts'

const SIGNIFICAND_BITS = { 16: 11, 32: 24, 64: 53 }

/** Whether `to` holds the values of `from` with their meaning. A finer time unit can still overflow, in the cast. */
export function widens(from: DataType, to: DataType): boolean {
  if (from.kind === 'null' || sameType(from, to)) return true
  switch (to.kind) {
    case 'int':
      return from.kind === 'int' && from.bits < to.bits && (to.signed || !from.signed)
    case 'float':
      return from.kind === 'int' ? from.bits <= SIGNIFICAND_BITS[to.bits] : from.kind === 'float' && from.bits < to.bits
    case 'decimal': {
      const digits = digitsOf(from)
      return digits !== undefined && digits.scale <= to.scale && digits.whole <= to.precision - to.scale
    }
    case 'timestamp':
      // A time with a zone is an instant, and one without is a wall clock: neither holds the other.
      return from.kind === to.kind && !from.zone === !to.zone && UNIT_DIGITS[from.unit] <= UNIT_DIGITS[to.unit]
    case 'time':
    case 'duration':
      return from.kind === to.kind && UNIT_DIGITS[from.unit] <= UNIT_DIGITS[to.unit]
    case 'binary':
      return from.kind === 'fixedBinary'
    case 'list':
      return (from.kind === 'list' || from.kind === 'fixedList') && widens(from.item.type, to.item.type)
    case 'fixedList':
      return from.kind === to.kind && from.size === to.size && widens(from.item.type, to.item.type)
    case 'map':
      return (
        from.kind === to.kind &&
        childFields(from.entries.type).every((field, i) => widens(field.type, childFields(to.entries.type)[i].type))
      )
    case 'struct':
      return (
        from.kind === to.kind &&
        from.fields.every(({ name, type }) =>
          to.fields.some((field) => field.name === name && widens(type, field.type)),
        )
      )
    default:
      return false
  }
}

/** The narrowest type that both widen to. Where either would do, names, order and zone are those of `a`. */
export function unionType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'struct' && b.kind === 'struct') return unionStruct(a.fields, b.fields)
  if (a.kind === 'map' && b.kind === 'map') {
    const [key, value] = childFields(a.entries.type).map((f, i) => unionField(f, childFields(b.entries.type)[i]))
    return key && value && { kind: 'map', entries: { ...a.entries, type: { kind: 'struct', fields: [key, value] } } }
  }
  if ('item' in a && 'item' in b) {
    const item = unionField(a.item, b.item)
    const fixed = a.kind === 'fixedList' && b.kind === 'fixedList' && a.size === b.size
    return item && (fixed ? { ...a, item } : { kind: 'list', item })
  }
  if (widens(b, a)) return a
  if (widens(a, b)) return a.kind === 'timestamp' && b.kind === 'timestamp' ? { ...a, unit: b.unit } : b
  return commonTypes(a, b).find((type) => widens(a, type) && widens(b, type))
}

function commonTypes(a: DataType, b: DataType): DataType[] {
  const types: DataType[] = [
    { kind: 'int', bits: 16, signed: true },
    { kind: 'int', bits: 32, signed: true },
    { kind: 'int', bits: 64, signed: true },
    { kind: 'float', bits: 32 },
    { kind: 'float', bits: 64 },
    { kind: 'binary' },
  ]
  const first = digitsOf(a)
  const second = digitsOf(b)
  if (!first || !second) return types
  const scale = Math.max(first.scale, second.scale)
  const precision = Math.max(first.whole, second.whole) + scale
  return precision > 76 ? types : [...types, { kind: 'decimal', bits: precision > 38 ? 256 : 128, precision, scale }]
}

function digitsOf(type: DataType): { whole: number; scale: number } | undefined {
  if (type.kind === 'decimal') return { whole: type.precision - type.scale, scale: type.scale }
  if (type.kind !== 'int') return undefined
  return { whole: { 8: 3, 16: 5, 32: 10, 64: type.signed ? 19 : 20 }[type.bits], scale: 0 }
}

function unionField(a: Field, b: Field): Field | undefined {
  const type = unionType(a.type, b.type)
  return type && { ...(a.type.kind === 'null' ? b : a), name: a.name, type, nullable: a.nullable || b.nullable }
}

function unionStruct(a: Field[], b: Field[]): DataType | undefined {
  const others = new Map(b.map((field) => [field.name, field]))
  const fields: Field[] = []
  for (const field of a) {
    const other = others.get(field.name)
    const joined = other ? unionField(field, other) : { ...field, nullable: true }
    if (!joined) return undefined
    fields.push(joined)
    others.delete(field.name)
  }
  for (const field of others.values()) fields.push({ ...field, nullable: true })
  return { kind: 'struct', fields }
}
