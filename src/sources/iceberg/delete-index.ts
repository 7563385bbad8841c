// Which delete files apply to which data file (the specification's "Scan Planning").

import { isNested } from '../../arrow/storage.ts'
import type { Field } from '../../arrow/types.ts'
import type { Statistics } from '../../filter/types.ts'
import type { FileRef } from '../../io/types.ts'
import { checkFileCount } from '../limits.ts'
import type { VectorLocation } from '../tables/deletion-vector.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'
import { believe } from '../tables/writers.ts'
import { checkReadable, type Entry } from './manifests.ts'
import type { TableMetadata } from './metadata.ts'
import { isUnpartitioned, type Partition } from './partitions.ts'
import { columnStatistics, mayShareValue } from './statistics.ts'

export const PATH_FIELD: Field = { name: 'file_path', type: { kind: 'string' }, nullable: false, fieldId: 2147483546 }

const CONTENT = { positions: 1, equality: 2 }

export interface DeleteFile {
  ref: FileRef
  sequence: number
  /** Of the columns that say which rows it deletes, by field id. */
  statistics: ReadonlyMap<number | undefined, Statistics>
}

/** The equality deletes of one partition, or of all, that compare the same columns. */
export interface EqualityGroup {
  keys: Field[]
  files: DeleteFile[]
}

/** A data file, as far as deletes care. */
export interface DeleteTarget {
  /** As recorded, wherever the table lies now. */
  path: string
  sequence: number
  partition: Partition
  statistics: DeleteFile['statistics']
}

export interface Deletes {
  vector: VectorLocation | undefined
  positions: DeleteFile[]
  equalities: { group: EqualityGroup; files: DeleteFile[] }[]
}

export class DeleteIndex {
  readonly #table: TableMetadata
  readonly #vectors = new Map<string, VectorLocation & { sequence: number }>()
  /** By the path of their one data file where that is known, else by partition. */
  readonly #positions = new Map<string | Partition, DeleteFile[]>()
  /** Those under undefined apply to every partition. */
  readonly #equalities = new Map<Partition | undefined, Map<string, EqualityGroup>>()
  readonly #keys = new Set<Field>()
  #count = 0

  constructor(table: TableMetadata) {
    this.#table = table
  }

  get isEmpty(): boolean {
    return this.#count === 0
  }

  /** Then a data file's statistics can spare reading its keys. */
  get hasEqualities(): boolean {
    return this.#keys.size > 0
  }

  add(entry: Entry): void {
    const { file } = entry
    const content = file.count('content')
    checkFileCount(++this.#count)
    if (content === CONTENT.equality) this.#addEquality(entry)
    else if (content !== CONTENT.positions) throw unsupported(file.url, `delete files with the content ${content}`)
    else if (file.text('file_format').toUpperCase() === 'PUFFIN') this.#addVector(entry)
    else this.#addPositions(entry)
  }

  describeTarget({ file, sequence, partition }: Entry): DeleteTarget {
    return { path: file.text('file_path'), sequence, partition, statistics: this.#believed(file, this.#keys) }
  }

  findDeletes(target: DeleteTarget): Deletes {
    const { path, sequence, partition } = target
    const found = this.#vectors.get(path)
    // A vector holds all that older position deletes did.
    const vector = found && found.sequence >= sequence ? found : undefined
    const candidates = vector ? [] : [path, partition].flatMap((key) => this.#positions.get(key) ?? [])
    const bytes = candidates.length > 0 ? new TextEncoder().encode(path) : undefined
    const ofPath = { min: bytes, max: bytes, hasNulls: false }
    const positions = candidates.filter((file) => file.sequence >= sequence && mayShare(PATH_FIELD, file, ofPath))

    const groups = [partition, undefined].flatMap((key) => [...(this.#equalities.get(key)?.values() ?? [])])
    const equalities = groups.flatMap((group) => {
      const mayMatch = (file: DeleteFile): boolean =>
        group.keys.every((key) => mayShare(key, file, target.statistics.get(key.fieldId)))
      const files = group.files.filter((file) => file.sequence > sequence && mayMatch(file))
      return files.length > 0 ? [{ group, files }] : []
    })
    return { vector, positions, equalities }
  }

  #addVector({ file, sequence }: Entry): void {
    checkReadable(file, 'PUFFIN')
    const path = file.text('referenced_data_file')
    if (this.#vectors.has(path)) throw damaged(file.url, 'a data file has two deletion vectors')
    const [offset, length] = [file.count('content_offset'), file.count('content_size_in_bytes')]
    const ref = makeRef(file, this.#table)
    this.#vectors.set(path, { ref, offset, length, cardinality: file.count('record_count'), sequence })
  }

  #addPositions({ file, sequence, partition }: Entry): void {
    checkReadable(file, 'PARQUET')
    const { min, max } = columnStatistics(file, PATH_FIELD)
    const [first, last] = [min, max].map((bound) => new TextDecoder().decode(bound as Uint8Array | undefined))
    // Bounds that were cut may be equal too, but do not end as a file's name does.
    const key =
      file.optional('referenced_data_file', 'text') ??
      (first === last && first.endsWith('.parquet') ? first : partition)
    const files = this.#positions.get(key) ?? []
    files.push({ ref: makeRef(file, this.#table), sequence, statistics: this.#believed(file, [PATH_FIELD]) })
    this.#positions.set(key, files)
  }

  #addEquality({ file, sequence, partition }: Entry): void {
    checkReadable(file, 'PARQUET')
    const ids = [...new Set(file.list('equality_ids').map(Number))].sort((a, b) => a - b)
    if (ids.length === 0) throw damaged(file.url, 'an equality delete names no column')
    const keys = ids.map((id) => {
      const field = this.#table.schemaWith(id)?.columns.get(id)?.field
      if (!field) throw damaged(file.url, `an equality delete names the field ${id}, which no schema has`)
      if (isNested(field.type)) throw unsupported(file.url, `equality deletes by the nested column "${field.name}"`)
      return field
    })
    for (const key of keys) this.#keys.add(key)
    const scope = isUnpartitioned(partition.spec) ? undefined : partition
    const groups = this.#equalities.get(scope) ?? new Map<string, EqualityGroup>()
    const group = groups.get(ids.join()) ?? { keys, files: [] }
    group.files.push({ ref: makeRef(file, this.#table), sequence, statistics: this.#believed(file, keys) })
    this.#equalities.set(scope, groups.set(ids.join(), group))
  }

  /** Bounds are copied, so that the manifest behind them can be freed. */
  #believed(file: Members, fields: Iterable<Field>): DeleteFile['statistics'] {
    const own = (bound: Statistics['min']): Statistics['min'] => (bound instanceof Uint8Array ? bound.slice() : bound)
    return new Map(
      Array.from(fields, (field) => {
        const isInStruct = field !== PATH_FIELD && !this.#table.schema.fields.includes(field)
        const statistics = believe(columnStatistics(file, field), field.type, isInStruct)
        return [field.fieldId, { ...statistics, min: own(statistics.min), max: own(statistics.max) }]
      }),
    )
  }
}

function makeRef(file: Members, table: TableMetadata): FileRef {
  return { url: table.resolve(file.text('file_path')), size: file.count('file_size_in_bytes'), immutable: true }
}

function mayShare({ type, fieldId }: Field, file: DeleteFile, statistics: Statistics = {}): boolean {
  return mayShareValue(type, file.statistics.get(fieldId) ?? {}, statistics)
}
