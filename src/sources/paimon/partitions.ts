import { textOf } from '../../arrow/convert.ts'
import type { Field, Scalar } from '../../arrow/types.ts'
import { asFolder, percentEncode } from '../../stores/location.ts'
import { Partition } from '../tables/partition.ts'
import { resolveRecorded } from '../tables/paths.ts'
import { BinaryRow } from './binary-row.ts'
import { castText, objectText } from './java-text.ts'
import type { PaimonSchema } from './schema.ts'

/** Hive's, and the closing brace. */
const ESCAPED = /[^ -~\u0080-\uffff]|["#%'*/:=?\\{}[\]^]/g
/** What Java takes for white space, which leaves out the spaces that do not break. */
const BLANK = /^(?:(?![\u00a0\u2007\u202f\ufeff])\s)*$/

export interface PaimonPartition {
  /** Its own among those of one plan. */
  readonly number: number
  readonly values: Partition
  /** With its slash, as a path in the table or an absolute one. */
  readonly folder: string
  /** The same as pypaimon names it: by Python's text of each value, with no escapes. */
  pythonFolder(): string
}

/** The partitions of one plan. Partition columns are never renamed or changed, so any schema describes them. */
export class Partitions {
  readonly #root: string
  readonly #schema: PaimonSchema
  readonly #known = new Map<string, PaimonPartition>()

  constructor(root: string, schema: PaimonSchema) {
    this.#root = root
    this.#schema = schema
  }

  /** `url` is the manifest's. */
  of(serialized: Uint8Array, url: string): PaimonPartition {
    const fields = this.#schema.partitionFields
    const values = new BinaryRow(serialized, url).values(fields.map(({ type }) => type))
    const key = JSON.stringify(values.map((value) => (value === null ? null : String(value))))
    const partition = this.#known.get(key) ?? this.#describe(values)
    this.#known.set(key, partition)
    return partition
  }

  /** `path` is relative to the table, or absolute. */
  resolve(path: string): string {
    return resolveRecorded(this.#root, this.#schema.options.get('path'), path)
  }

  #describe(values: (Scalar | null)[]): PaimonPartition {
    const { partitionFields: fields, options } = this.#schema
    const texts = values.map((value, at) => (value === null ? null : textOf(fields[at].type)(value)))
    const folders = fields.map((field, at) => `${escaped(field.name)}=${escaped(this.#folderText(field, values[at]))}/`)
    const above = options.get('data-file.path-directory')
    const base = above ? asFolder(above) : ''
    const pythonName = (field: Field, at: number): string =>
      `${field.name}=${texts[at]?.trim() ? pythonText(field, texts[at]) : this.#folderText(field, null)}/`
    return {
      number: this.#known.size,
      values: new Partition(fields, values, texts),
      folder: base + folders.join(''),
      pythonFolder: () => base + fields.map(pythonName).join(''),
    }
  }

  #folderText(field: Field, value: Scalar | null): string {
    const schema = this.#schema
    const isLegacy = schema.isOn('partition.legacy-name', true)
    const digits = schema.describe(field)?.sql?.size
    const text = value === null ? '' : isLegacy ? objectText(field.type, value) : castText(field.type, value, digits)
    return BLANK.test(text) ? (schema.options.get('partition.default-name') ?? '__DEFAULT_PARTITION__') : text
  }
}

export function bucketFolder({ folder }: PaimonPartition, bucket: number): string {
  return `${folder}bucket-${bucket}/`
}

function pythonText({ type }: Field, text: string): string {
  if (type.kind === 'bool') return text === 'true' ? 'True' : 'False'
  if (type.kind !== 'timestamp') return text
  return text
    .replace('T', ' ')
    .replace(/\.(\d+)/, (_, digits) => (Number(digits) ? `.${digits.padEnd(6, '0')}` : ''))
    .replace('Z', '+00:00')
}

function escaped(text: string): string {
  return text.replace(ESCAPED, percentEncode)
}
