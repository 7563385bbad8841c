// Iceberg's schemas, as Arrow's types.

import type { DataType, Field, TableSchema } from '../../arrow/types.ts'
import type { Members } from '../tables/members.ts'
import {
  checkDepth,
  checkedFields,
  decimalType,
  extensionType,
  listType,
  mapType,
  type Typed,
  unknownType,
  variantType,
} from '../tables/types.ts'

export interface IcebergSchema extends TableSchema {
  readonly id: number
  /** By field id: the columns and the fields of their structs, which are what filters, partitions and keys can name. */
  readonly columns: ReadonlyMap<number, { field: Field; path: string[] }>
  /** By field id: `initial-default`, as JSON. */
  readonly defaults: ReadonlyMap<number, unknown>
}

const MAX_FIXED_BYTES = 1 << 20
const BINARY: DataType = { kind: 'binary' }

const PRIMITIVES = new Map<string, DataType>([
  ['unknown', { kind: 'null' }],
  ['boolean', { kind: 'bool' }],
  ['int', { kind: 'int', bits: 32, signed: true }],
  ['long', { kind: 'int', bits: 64, signed: true }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['date', { kind: 'date' }],
  ['time', { kind: 'time', unit: 'us' }],
  ['timestamp', { kind: 'timestamp', unit: 'us' }],
  ['timestamptz', { kind: 'timestamp', unit: 'us', zone: 'UTC' }],
  ['timestamp_ns', { kind: 'timestamp', unit: 'ns' }],
  ['timestamptz_ns', { kind: 'timestamp', unit: 'ns', zone: 'UTC' }],
  ['string', { kind: 'string' }],
  ['binary', BINARY],
])

export function parseSchema(json: Members): IcebergSchema {
  const { url } = json
  const defaults = new Map<number, unknown>()

  function parseFields(struct: Members, depth: number): Field[] {
    const fields = struct.objects('fields').map((member) => {
      if (member.has('initial-default')) defaults.set(member.integer('id'), member.value('initial-default'))
      return parseField(member.text('name'), member, 'type', 'id', depth)
    })
    return checkedFields(fields, url)
  }

  function parseField(name: string, holder: Members, typeKey: string, idKey: string, depth: number): Field {
    checkDepth(depth, url)
    const type = holder.value(typeKey)
    const typed = typeof type === 'string' ? parsePrimitive(type, url) : parseNested(holder.object(typeKey), depth + 1)
    return { name, nullable: true, fieldId: holder.integer(idKey), ...typed }
  }

  function parseNested(type: Members, depth: number): Typed {
    const kind = type.text('type')
    const part = (name: string): Field => parseField(name, type, name, `${name}-id`, depth)
    if (kind === 'struct') return { type: { kind, fields: parseFields(type, depth) } }
    if (kind === 'list') return { type: listType(part('element')) }
    return kind === 'map' ? { type: mapType(part('key'), part('value')) } : unknownType(kind)
  }

  const fields = parseFields(json, 0)
  const columns = new Map(columnsIn(fields, []))
  return { id: json.optional('schema-id', 'count') ?? 0, fields, metadata: new Map(), columns, defaults }
}

function* columnsIn(fields: Field[], parent: string[]): Generator<[number, { field: Field; path: string[] }]> {
  for (const field of fields) {
    const path = [...parent, field.name]
    if (field.fieldId !== undefined) yield [field.fieldId, { field, path }]
    if (field.type.kind === 'struct') yield* columnsIn(field.type.fields, path)
  }
}

function parsePrimitive(text: string, url: string): Typed {
  const [, written = '', inner] = /^(\w+)\s*(?:[([](.*)[)\]])?$/s.exec(text) ?? []
  const name = written.toLowerCase()
  const parameters = inner?.split(',').map((part) => part.trim()) ?? []
  const [first, second] = parameters.map((part) => (/^\d+$/.test(part) ? Number(part) : Number.NaN))
  const plain = PRIMITIVES.get(name)
  if (plain && inner === undefined) return { type: plain }
  if (name === 'decimal') return { type: decimalType(first, second, url) }
  if (name === 'fixed' && first >= 1 && first <= MAX_FIXED_BYTES) return { type: { kind: 'fixedBinary', size: first } }
  if (name === 'uuid') return extensionType({ kind: 'fixedBinary', size: 16 }, 'arrow.uuid')
  if (name === 'variant') return variantType()
  if (name === 'geometry' || name === 'geography') {
    const edges = name === 'geography' ? (parameters[1] ?? 'spherical') : undefined
    return extensionType(BINARY, 'geoarrow.wkb', JSON.stringify({ crs: parameters[0] || 'OGC:CRS84', edges }))
  }
  return unknownType(text)
}
