import type { DataType, Field } from '../../arrow/types.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import {
  checkDepth,
  checkedFields,
  checkKnown,
  decimalType,
  listType,
  mapType,
  type Typed,
  unknownType,
  variantType,
} from '../tables/types.ts'

const MAX_SCHEMA_VERSION = 3
const FLAT_TYPE = /^([A-Z_]+)(?:\((\d+)(?:, ?(\d+))?\))?( WITH LOCAL TIME ZONE| WITHOUT TIME ZONE)?$/
const DEFAULT_TIMESTAMP_DIGITS = 6

const PLAIN_TYPES = new Map<string, DataType>([
  ['BOOLEAN', { kind: 'bool' }],
  ['TINYINT', { kind: 'int', bits: 8, signed: true }],
  ['SMALLINT', { kind: 'int', bits: 16, signed: true }],
  ['INT', { kind: 'int', bits: 32, signed: true }],
  ['INTEGER', { kind: 'int', bits: 32, signed: true }],
  ['BIGINT', { kind: 'int', bits: 64, signed: true }],
  ['FLOAT', { kind: 'float', bits: 32 }],
  ['DOUBLE', { kind: 'float', bits: 64 }],
  ['DATE', { kind: 'date' }],
  ['TIME', { kind: 'time', unit: 'ms' }],
  ...['STRING', 'CHAR', 'VARCHAR'].map((name): [string, DataType] => [name, { kind: 'string' }]),
  ...['BYTES', 'BINARY', 'VARBINARY'].map((name): [string, DataType] => [name, { kind: 'binary' }]),
])

/** A flat type as the schema writes it. `size` is its length, or the digits of its fraction of a second. */
export interface SqlType {
  name: string
  size: number | undefined
}

export interface PaimonField {
  field: Field
  id: number
  sql: SqlType | undefined
}

/** One `schema/schema-N`. */
export class PaimonSchema {
  readonly id: number
  readonly url: string
  readonly fields: Field[]
  readonly partitionFields: Field[]
  readonly hasPrimaryKey: boolean
  /** The primary key without the partition's columns: what files are sorted by. */
  readonly keyFields: Field[]
  readonly options: ReadonlyMap<string, string>
  readonly #byField = new Map<Field, PaimonField>()
  readonly #byId = new Map<number, PaimonField>()

  constructor(id: number, bytes: Uint8Array, url: string) {
    const json = new Members(parseJson(bytes, url), url)
    const version = json.optional('version', 'count') ?? 1
    if (version > MAX_SCHEMA_VERSION) throw unsupported(url, `Paimon's schema version ${version}`)
    this.id = id
    this.url = url
    this.fields = this.#parseFields(json, 0)
    this.options = json.textMap('options')
    this.partitionFields = json.texts('partitionKeys').map((name) => this.flatColumn(name))
    const keys = json.texts('primaryKeys').map((name) => this.flatColumn(name))
    this.hasPrimaryKey = keys.length > 0
    this.keyFields = keys.filter((field) => !this.partitionFields.includes(field))
  }

  /** Undefined for a list's item, a map's key or value, and a variant's parts. */
  describe(field: Field): PaimonField | undefined {
    return this.#byField.get(field)
  }

  /** What this schema has for a field of `other`, which may have been renamed or given another type since. */
  counterpart(field: Field, other: PaimonSchema): PaimonField | undefined {
    const id = other.describe(field)?.id
    return id === undefined ? undefined : this.#byId.get(id)
  }

  flatColumn(name: string): Field {
    const field = this.fields.find((column) => column.name === name)
    if (!field) throw damaged(this.url, `it names the column "${name}", which it does not have`)
    checkKnown(field)
    if (!this.describe(field)?.sql) throw unsupported(this.url, `the nested column "${name}" as a key`)
    return field
  }

  /** The columns that an option lists. */
  columnsIn(option: string): Field[] {
    const names = (this.options.get(option) ?? '').split(',').map((name) => name.trim())
    return names.filter(Boolean).map((name) => this.flatColumn(name))
  }

  isOn(option: string, byDefault = false): boolean {
    return (this.options.get(option)?.toLowerCase() ?? String(byDefault)) === 'true'
  }

  #parseFields(row: Members, depth: number): Field[] {
    const fields = row.objects('fields').map((json) => {
      const { sql, ...typed } = this.#parseType(json, 'type', depth)
      const described = { field: { name: json.text('name'), ...typed, nullable: true }, id: json.integer('id'), sql }
      if (this.#byId.has(described.id)) throw damaged(this.url, `two of its fields have the id ${described.id}`)
      this.#byField.set(described.field, described)
      this.#byId.set(described.id, described)
      return described.field
    })
    return checkedFields(fields, this.url)
  }

  #parseType(parent: Members, key: string, depth: number): Typed & { sql?: SqlType } {
    checkDepth(depth, this.url)
    const text = parent.value(key)
    if (typeof text === 'string') return flatType(text.toUpperCase().replace(/( NOT)? NULL$/, ''), this.url)
    const json = parent.object(key)
    const inner = (member: string): Typed => {
      const { type, metadata } = this.#parseType(json, member, depth + 1)
      return metadata ? { type, metadata } : { type }
    }
    const [name] = json.text('type').split(/[ <]/)
    switch (name) {
      case 'ROW':
        return { type: { kind: 'struct', fields: this.#parseFields(json, depth + 1) } }
      case 'ARRAY':
        return { type: listType(inner('element')) }
      case 'MAP':
        return { type: mapType(inner('key'), inner('value')) }
      case 'MULTISET':
        return { type: mapType(inner('element'), { type: { kind: 'int', bits: 32, signed: true } }) }
      default:
        return unknownType(name)
    }
  }
}

function flatType(text: string, url: string): Typed & { sql?: SqlType } {
  const [, name, first, second, zone] = FLAT_TYPE.exec(text) ?? []
  const size = first === undefined ? undefined : Number(first)
  if (name === 'VARIANT') return variantType()
  if (name === 'DECIMAL') return { type: decimalType(size ?? 10, Number(second ?? 0), url), sql: { name, size } }
  if (name === 'TIMESTAMP' || name === 'TIMESTAMP_LTZ') {
    const digits = size ?? DEFAULT_TIMESTAMP_DIGITS
    const unit = digits <= 3 ? 'ms' : digits <= 6 ? 'us' : 'ns'
    const isInstant = name === 'TIMESTAMP_LTZ' || zone?.includes('LOCAL')
    return { type: { kind: 'timestamp', unit, ...(isInstant && { zone: 'UTC' }) }, sql: { name, size: digits } }
  }
  const type = PLAIN_TYPES.get(name)
  if (type) return { type, sql: { name, size } }
  return unknownType(text)
}
