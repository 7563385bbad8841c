import { ParquetFetchError } from '../base/errors.ts'
import { MAX_FIXED_SIZE, MAX_TYPE_NAME_LENGTH } from './limits.ts'
import { childFields } from './storage.ts'
import type { DataType, Field, TimeUnit } from './types.ts'

const KNOWN =
  'bool, int8 to int64, uint8 to uint64, float16 to float64, decimal(10,2), string, binary, binary(16), json, uuid, date, ' +
  'time(us), timestamp(us), timestamp(us, UTC), duration(ms), interval, list<int32>, list<float32, 3>, ' +
  'map<string, int64> or struct<a: int32, b: string>'

/** The inverse of `typeName`. */
export function parseType(text: string): DataType {
  const type = typeof text === 'string' && text.length <= MAX_TYPE_NAME_LENGTH ? readType(text) : undefined
  if (type) return type
  throw new ParquetFetchError(
    'INVALID_QUERY',
    `'${String(text).slice(0, 100)}' is not a type. Write one like ${KNOWN}.`,
  )
}

/** A nullable field, annotated where its type was named `json` or `uuid`. */
export function makeField(name: string, type: DataType): Field {
  if (!('extension' in type && type.extension)) return { name, type, nullable: true }
  const metadata = new Map<string, string>([
    ['ARROW:extension:name', type.extension],
    ['ARROW:extension:metadata', ''],
  ])
  return { name, type, nullable: true, metadata }
}

export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'int':
      return `${type.signed ? '' : 'u'}int${type.bits}`
    case 'float':
      return `float${type.bits}`
    case 'decimal':
      return `decimal${type.bits === 256 && type.precision <= 38 ? 256 : ''}(${type.precision},${type.scale})`
    case 'time':
    case 'duration':
      return `${type.kind}(${type.unit})`
    case 'timestamp':
      return `timestamp(${type.unit}${type.zone ? `, ${type.zone}` : ''})`
    case 'fixedBinary':
      return `binary(${type.size})`
    case 'list':
      return `list<${typeName(type.item.type)}>`
    case 'fixedList':
      return `list<${typeName(type.item.type)}, ${type.size}>`
    case 'map':
      return `map<${childFields(type.entries.type)
        .map((field) => typeName(field.type))
        .join(', ')}>`
    case 'struct':
      return `struct<${type.fields.map((field) => `${quoted(field.name)}: ${typeName(field.type)}`).join(', ')}>`
    default:
      return type.kind
  }
}

/** Ignores nullability, metadata, dictionaries, and the names of list items and map entries. */
export function sameType(a: DataType, b: DataType): boolean {
  return a === b || (a.kind === b.kind && typeName(a) === typeName(b))
}

function quoted(name: string): string {
  return /^\w+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`
}

function readType(text: string): DataType | undefined {
  const match = /^(\w+)\s*(?:\((.*)\)|<(.*)>)?$/s.exec(text.trim())
  if (!match) return undefined
  const name = match[1].toLowerCase()
  if (match[3] !== undefined) return nestedType(name, splitArguments(match[3]))
  return flatType(name, match[2] === undefined ? [] : splitArguments(match[2]))
}

function splitArguments(text: string): string[] {
  if (text.trim() === '') return []
  const parts = ['']
  let depth = 0
  let inQuotes = false
  for (const char of text) {
    if (char === '"') inQuotes = !inQuotes
    if (!inQuotes) depth += '(<'.includes(char) ? 1 : ')>'.includes(char) ? -1 : 0
    if (char === ',' && depth === 0 && !inQuotes) parts.push('')
    else parts[parts.length - 1] += char
  }
  return parts.map((part) => part.trim())
}

function flatType(name: string, args: string[]): DataType | undefined {
  const unit = /^(s|ms|us|ns)$/.test(args[0] ?? 'us') ? ((args[0] ?? 'us') as TimeUnit) : undefined
  if (name === 'timestamp' && unit && args.length <= 2) {
    if (args.length < 2) return { kind: name, unit }
    const zone = /^(utc|z)$/i.test(args[1]) ? 'UTC' : args[1]
    return /^([+-]\d\d:\d\d|[A-Za-z][\w/+-]*)$/.test(zone) ? { kind: name, unit, zone } : undefined
  }
  if ((name === 'time' || name === 'duration') && unit && args.length <= 1) return { kind: name, unit }
  if (/^decimal(128|256)?$/.test(name) && args.length <= 2) {
    const precision = integerIn(args[0], 1, name === 'decimal128' ? 38 : 76)
    const scale = precision && integerIn(args[1] ?? '0', 0, precision)
    if (precision === undefined || scale === undefined) return undefined
    return { kind: 'decimal', bits: precision > 38 || name === 'decimal256' ? 256 : 128, precision, scale }
  }
  if (name === 'binary' && args.length === 1) {
    const size = integerIn(args[0], 1, MAX_FIXED_SIZE)
    return size === undefined ? undefined : { kind: 'fixedBinary', size }
  }
  if (args.length > 0) return undefined
  const int = /^(u?)int(8|16|32|64)$/.exec(name)
  if (int) return { kind: 'int', bits: Number(int[2]) as 8, signed: int[1] === '' }
  if (/^float(16|32|64)$/.test(name)) return { kind: 'float', bits: Number(name.slice(5)) as 16 }
  if (name === 'double') return { kind: 'float', bits: 64 }
  if (name === 'bool' || name === 'boolean') return { kind: 'bool' }
  if (name === 'string' || name === 'utf8') return { kind: 'string' }
  if (name === 'json') return { kind: 'string', extension: 'arrow.json' }
  if (name === 'uuid') return { kind: 'fixedBinary', size: 16, extension: 'arrow.uuid' }
  if (name === 'date' || name === 'date32') return { kind: 'date' }
  return name === 'binary' || name === 'interval' || name === 'null' ? { kind: name } : undefined
}

function nestedType(name: string, args: string[]): DataType | undefined {
  if (name === 'list' && args.length <= 2) {
    const item = fieldOf('item', args[0])
    if (!item || args.length === 1) return item && { kind: 'list', item }
    const size = integerIn(args[1], 1, MAX_FIXED_SIZE)
    return size === undefined ? undefined : { kind: 'fixedList', size, item }
  }
  if (name === 'map' && args.length === 2) {
    const key = fieldOf('key', args[0])
    const value = fieldOf('value', args[1])
    if (!key || !value) return undefined
    const type: DataType = { kind: 'struct', fields: [{ ...key, nullable: false }, value] }
    return { kind: 'map', entries: { name: 'entries', type, nullable: false } }
  }
  if (name !== 'struct') return undefined
  const fields: Field[] = []
  for (const arg of args) {
    const match = /^(?:(\w+)|"((?:[^"]|"")*)")\s*:(.*)$/s.exec(arg)
    const field = match && fieldOf(match[1] ?? match[2].replaceAll('""', '"'), match[3])
    if (!field || fields.some((other) => other.name === field.name)) return undefined
    fields.push(field)
  }
  return { kind: 'struct', fields }
}

function fieldOf(name: string, text = ''): Field | undefined {
  const type = readType(text)
  return type && makeField(name, type)
}

function integerIn(text: string | undefined, min: number, max: number): number | undefined {
  const value = /^\d+$/.test(text ?? '') ? Number(text) : -1
  return value >= min && value <= max ? value : undefined
}
