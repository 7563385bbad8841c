import { isRecord } from '../../base/is-record.ts'
import { damaged, MAX_DEPTH, MAX_TYPES, overLimit } from './limits.ts'

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const

/** Logical types are left out: a table's own schema says what its values mean. */
export type AvroType =
  | { kind: (typeof PRIMITIVES)[number] }
  | { kind: 'fixed'; size: number }
  | { kind: 'enum'; symbols: string[] }
  | { kind: 'array' | 'map'; item: AvroType }
  | { kind: 'union'; branches: AvroType[] }
  | { kind: 'record'; fields: AvroField[] }

export interface AvroField {
  name: string
  type: AvroType
  /** Iceberg's `field-id`. */
  id: number | undefined
}

/** A named type is parsed again at each use, so the result is a tree. */
export function parseAvroSchema(text: string): AvroType {
  const named = new Map<string, { json: Record<string, unknown>; namespace: string }>()
  let types = 0

  function parse(json: unknown, namespace: string, depth: number): AvroType {
    if (depth > MAX_DEPTH) throw overLimit(`types nested more than ${MAX_DEPTH} deep`)
    if (++types > MAX_TYPES) throw overLimit(`more than ${MAX_TYPES} types`)
    const inner = (part: unknown): AvroType => parse(part, namespace, depth + 1)
    if (Array.isArray(json)) return { kind: 'union', branches: json.map(inner) }
    if (typeof json === 'string') {
      const kind = PRIMITIVES.find((name) => name === json)
      if (kind) return { kind }
      const known = named.get(`${namespace}.${json}`) ?? named.get(json) ?? named.get(`.${json}`)
      if (!known) throw damaged(`its schema has the unknown type "${json.slice(0, 80)}"`)
      return parseNamed(known.json, known.namespace, depth + 1)
    }
    if (!isRecord(json)) throw malformed()
    if (json.type === 'array') return { kind: 'array', item: inner(json.items) }
    if (json.type === 'map') return { kind: 'map', item: inner(json.values) }
    const isNamed = json.type === 'record' || json.type === 'enum' || json.type === 'fixed'
    return isNamed ? parseNamed(json, namespace, depth) : inner(json.type)
  }

  function parseNamed(json: Record<string, unknown>, outer: string, depth: number): AvroType {
    const { name, type, size, symbols, fields } = json
    if (typeof name !== 'string') throw malformed()
    const fullName = name.includes('.')
      ? name
      : `${typeof json.namespace === 'string' ? json.namespace : outer}.${name}`
    const namespace = fullName.slice(0, fullName.lastIndexOf('.'))
    named.set(fullName, { json, namespace })
    if (type === 'fixed' && Number.isSafeInteger(size) && Number(size) >= 0) return { kind: type, size: Number(size) }
    if (type === 'enum' && Array.isArray(symbols)) return { kind: type, symbols }
    if (type !== 'record' || !Array.isArray(fields)) throw malformed()
    const parseField = (field: unknown): AvroField => {
      // A record becomes an object, which cannot take a key of this name.
      if (!isRecord(field) || typeof field.name !== 'string' || field.name === '__proto__') throw malformed()
      const id = field['field-id']
      return {
        name: field.name,
        type: parse(field.type, namespace, depth + 1),
        id: typeof id === 'number' ? id : undefined,
      }
    }
    return { kind: type, fields: fields.map(parseField) }
  }

  return parse(parseSchemaText(text), '', 0)
}

function parseSchemaText(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw malformed()
  }
}

function malformed(): Error {
  return damaged('its schema is malformed')
}
