import type { Field } from '../../arrow/types.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { checkDepth } from '../tables/types.ts'
import { type PartitionSpec, parseSpec } from './partitions.ts'
import { type IcebergSchema, parseSchema } from './schema.ts'
import { findTestedSnapshots } from './snapshots.ts'

const MAX_FORMAT_VERSION = 3

/** A table's metadata file, as seen through one of its schemas. Other schemas and specs are parsed when needed. */
export class TableMetadata {
  readonly url: string
  readonly schema: IcebergSchema
  /** By field id: its names in files that were written without ids. Undefined where the table has no mapping. */
  readonly nameMapping: ReadonlyMap<number, string[]> | undefined
  /** The URL of a path that the metadata records. */
  readonly resolve: (path: string) => string
  readonly #json: Members
  readonly #specs = new Map<number, PartitionSpec>()
  readonly #schemasByColumn = new Map<number, IcebergSchema | undefined>()
  #testedSnapshots: Set<string> | undefined

  /** Without `schemaId`, the current schema. */
  constructor(json: Members, schemaId: number | undefined, resolve: (path: string) => string) {
    this.url = json.url
    this.#json = json
    this.resolve = resolve
    const schemas = this.#schemas()
    const id = json.has('schemas') ? (schemaId ?? json.optional('current-schema-id', 'count')) : undefined
    const schema =
      id === undefined ? (json.optional('schema', 'object') ?? schemas[0]) : schemas.find((one) => hasId(one, id))
    if (!schema) throw damaged(json.url, `it lacks the schema ${id ?? 0}`)
    this.schema = parseSchema(schema)
    const mapping = json.textMap('properties').get('schema.name-mapping.default')
    this.nameMapping = mapping === undefined ? undefined : parseNameMapping(mapping, json.url)
  }

  isByTestedWriter(snapshotId: unknown): boolean {
    this.#testedSnapshots ??= findTestedSnapshots(this.#json)
    return this.#testedSnapshots.has(String(snapshotId))
  }

  /** Version 1 may keep only the current spec, and then a manifest's `header` gives its own. */
  spec(id: number, header?: string): PartitionSpec | undefined {
    const json = this.#json
    const known = this.#specs.get(id)
    if (known) return known
    const specs = json.has('partition-specs') ? json.objects('partition-specs') : []
    const listed = specs.find((spec) => spec.integer('spec-id') === id)
    const fields = listed?.objects('fields') ?? (header === undefined ? undefined : listIn(header, this.url))
    const spec = fields && parseSpec(id, fields, (source) => this.#field(source))
    if (spec) this.#specs.set(id, spec)
    return spec
  }

  /** The newest schema that has a column. It may have been dropped since, and its type there is the widest. */
  schemaWith(fieldId: number): IcebergSchema | undefined {
    if (this.schema.columns.has(fieldId)) return this.schema
    if (!this.#schemasByColumn.has(fieldId)) {
      let found: IcebergSchema | undefined
      for (const schema of this.#schemas().map(parseSchema)) {
        if (schema.columns.has(fieldId) && schema.id >= (found?.id ?? 0)) found = schema
      }
      this.#schemasByColumn.set(fieldId, found)
    }
    return this.#schemasByColumn.get(fieldId)
  }

  #field(fieldId: number): Field | undefined {
    return this.schemaWith(fieldId)?.columns.get(fieldId)?.field
  }

  #schemas(): Members[] {
    return this.#json.has('schemas') ? this.#json.objects('schemas') : [this.#json.object('schema')]
  }
}

export function checkFormatVersion(json: Members): void {
  const version = json.count('format-version')
  if (version > MAX_FORMAT_VERSION) throw unsupported(json.url, `version ${version} of Iceberg's format`)
}

function hasId(schema: Members, id: number): boolean {
  return (schema.optional('schema-id', 'count') ?? 0) === id
}

function listIn(text: string, url: string): Members[] {
  return new Members(parseJson(`{"fields":${text}}`, url), url).objects('fields')
}

function parseNameMapping(text: string, url: string): Map<number, string[]> {
  const names = new Map<number, string[]>()
  const add = (fields: Members[], depth: number): void => {
    checkDepth(depth, url)
    for (const field of fields) {
      if (field.has('field-id')) names.set(field.integer('field-id'), field.optional('names', 'texts') ?? [])
      if (field.has('fields')) add(field.objects('fields'), depth + 1)
    }
  }
  add(listIn(text, url), 0)
  return names
}
