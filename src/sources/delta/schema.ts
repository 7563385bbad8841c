import { childFields } from '../../arrow/storage.ts'
import type { DataType, Field, TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { ColumnOrigin } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { parseJson } from '../tables/json.ts'
import { type ColumnRules, locateColumn } from '../tables/locate.ts'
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
import type { MappingMode } from './protocol.ts'

const PRIMITIVES = new Map<string, DataType>([
  ['string', { kind: 'string' }],
  ['long', { kind: 'int', bits: 64, signed: true }],
  ['integer', { kind: 'int', bits: 32, signed: true }],
  ['short', { kind: 'int', bits: 16, signed: true }],
  ['byte', { kind: 'int', bits: 8, signed: true }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['boolean', { kind: 'bool' }],
  ['binary', { kind: 'binary' }],
  ['date', { kind: 'date' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', zone: 'UTC' }],
  ['timestamp_ntz', { kind: 'timestamp', unit: 'us' }],
  ['void', { kind: 'null' }],
])

/** How files, partition values and statistics know a field. */
interface Physical {
  name: string
  /** Only where columns are mapped by id. */
  id: number | undefined
  /** Older files hold a narrower type. */
  isWidened: boolean
}

/** A table's columns, and how to find them in its files. */
export class DeltaSchema implements ColumnRules {
  readonly table: TableSchema
  readonly partitionFields: Field[]
  readonly #mode: MappingMode
  readonly #url: string
  /** A variant's parts have no entry. */
  readonly #physical = new Map<Field, Physical>()

  constructor(metaData: Members, mode: MappingMode) {
    const { url } = metaData
    this.#mode = mode
    this.#url = url
    const fields = this.#parseFields(new Members(parseJson(metaData.text('schemaString'), url), url), 0)
    this.table = { fields, metadata: new Map() }
    this.partitionFields = (metaData.optional('partitionColumns', 'texts') ?? []).map((name) => {
      const field = named(fields, name)
      if (field) checkKnown(field)
      if (field && childFields(field.type).length === 0) return field
      throw damaged(url, `its partition column "${name}" is not a flat column of its schema`)
    })
  }

  physicalName(field: Field): string {
    return this.#physical.get(field)?.name ?? field.name
  }

  /** Of the field that `path` leads to through structs. */
  describe(path: string[]): { physicalPath: string[]; type: DataType; isWidened: boolean } {
    let type: DataType = { kind: 'struct', fields: this.table.fields }
    let isWidened = false
    const physicalPath = path.map((name) => {
      const field = childFields(type).find((child) => child.name === name) as Field
      type = field.type
      isWidened ||= this.#physical.get(field)?.isWidened === true
      return this.physicalName(field)
    })
    return { physicalPath, type, isWidened }
  }

  locate(path: string[], file: TableSchema): ColumnOrigin {
    if (this.#mode === 'id' && file.fields.every(({ fieldId }) => fieldId === undefined)) {
      const message = 'the table maps its columns by field id, and this file has none. Rewrite the file with ids.'
      throw new ParquetFetchError('SCHEMA_MISMATCH', message)
    }
    return locateColumn(this.table.fields, path, file, this)
  }

  match(field: Field, siblings: Field[]): Field | undefined {
    const physical = this.#physical.get(field)
    if (physical?.id !== undefined) return siblings.find(({ fieldId }) => fieldId === physical.id)
    return named(siblings, physical?.name ?? field.name)
  }

  #parseFields(struct: Members, depth: number): Field[] {
    const fields = struct.objects('fields').map((json) => {
      const field = { name: json.text('name'), ...this.#parseType(json, 'type', depth), nullable: true }
      const isMapped = this.#mode !== 'none'
      const metadata = isMapped ? json.object('metadata') : json.optional('metadata', 'object')
      this.#physical.set(field, {
        name: isMapped ? (metadata as Members).text('delta.columnMapping.physicalName') : field.name,
        id: this.#mode === 'id' ? metadata?.integer('delta.columnMapping.id') : undefined,
        isWidened: metadata?.has('delta.typeChanges') === true,
      })
      return field
    })
    return checkedFields(fields, this.#url)
  }

  #parseType(parent: Members, key: string, depth: number): Typed {
    checkDepth(depth, this.#url)
    const name = parent.value(key)
    if (typeof name === 'string') return name === 'variant' ? variantType() : parsePrimitive(name, this.#url)
    const json = parent.object(key)
    const inner = (member: string): Typed => this.#parseType(json, member, depth + 1)
    switch (json.text('type')) {
      case 'struct':
        return { type: { kind: 'struct', fields: this.#parseFields(json, depth + 1) } }
      case 'array':
        return { type: listType(inner('elementType')) }
      case 'map':
        return { type: mapType(inner('keyType'), inner('valueType')) }
      case 'udt':
        return inner('sqlType')
      default:
        return unknownType(json.text('type'))
    }
  }
}

/** Delta's names ignore case. */
function named(fields: Field[], name: string): Field | undefined {
  const lower = name.toLowerCase()
  return fields.find((field) => field.name === name) ?? fields.find((field) => field.name.toLowerCase() === lower)
}

function parsePrimitive(name: string, url: string): Typed {
  const decimal = /^decimal(?:\(\s*(\d+)\s*,\s*(\d+)\s*\))?$/.exec(name)
  if (decimal) return { type: decimalType(Number(decimal[1] ?? 10), Number(decimal[2] ?? 0), url) }
  const type = PRIMITIVES.get(/^(var)?char\(\d+\)$/.test(name) ? 'string' : name)
  return type ? { type } : unknownType(name)
}
