import type { TableSchema } from '../../arrow/types.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { RecordedRef } from '../recorded-file.ts'
import type { ColumnOrigin, DataFile, SourceContext } from '../table-source.ts'
import { readDeletionVector, type VectorLocation } from '../tables/deletion-vector.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { locateColumn } from '../tables/locate.ts'
import type { Partition } from '../tables/partition.ts'
import { columnRules } from './columns.ts'
import type { Entry, Planning } from './entries.ts'
import { bucketFolder } from './partitions.ts'
import type { PaimonSchema } from './schema.ts'

/** What merging its keys with those of other files makes of a file. */
export interface Merged {
  /** Undefined unless it is known without merging. */
  numRows: number | undefined
  /** With those of its deletion vector. */
  deletedRows?(context: SourceContext): Promise<RowSelection>
}

/** A class, since closures would keep each file's manifest entry alive. */
export class PaimonFile implements DataFile {
  readonly format = 'parquet'
  readonly ref: RecordedRef
  readonly skipped: DataFile['skipped']
  readonly fullyMatched: boolean | undefined
  readonly numRows: number | undefined
  readonly #values: Partition
  readonly #schema: PaimonSchema
  readonly #written: PaimonSchema
  readonly #vector: VectorLocation | undefined
  readonly #merged: Merged | undefined

  constructor(entry: Entry, vector: VectorLocation | undefined, planning: Planning, merged?: Merged) {
    this.ref = makeRef(entry, planning, !entry.skipped)
    const deleted = vector ? vector.cardinality : 0
    if ((deleted ?? 0) > entry.rowCount) throw damaged(this.ref.url, 'more rows are deleted from it than it has')
    this.numRows = merged || deleted === undefined ? merged?.numRows : entry.rowCount - deleted
    this.skipped = entry.skipped
    this.fullyMatched = entry.fullyMatched
    this.#values = entry.partition.values
    this.#schema = planning.schema
    this.#written = entry.written
    this.#vector = vector
    this.#merged = merged
  }

  get partition(): DataFile['partition'] {
    return this.#values.texts
  }

  deletedRows(context: SourceContext): Promise<RowSelection> {
    return this.#merged?.deletedRows?.(context) ?? readDeletedRows(this.#vector, context)
  }

  locate(path: string[], file: TableSchema): ColumnOrigin {
    const schema = this.#schema
    return this.#values.locate(path) ?? locateColumn(schema.fields, path, file, columnRules(schema, this.#written))
  }
}

export async function readDeletedRows(
  vector: VectorLocation | undefined,
  context: SourceContext,
): Promise<RowSelection> {
  return vector ? readDeletionVector(vector, context) : RowSelection.NONE
}

/** A file's name gives its format, since a table's format can change and can differ by level. */
export function makeRef(entry: Entry, { partitions }: Planning, isRead: boolean): RecordedRef {
  const { name, externalPath, partition, bucket, size } = entry
  const url = partitions.resolve(externalPath ?? bucketFolder(partition, bucket) + name)
  const format = name.slice(name.lastIndexOf('.') + 1).toUpperCase()
  if (isRead && format !== 'PARQUET') throw unsupported(url, `data files in ${format}`)
  const pythonFolder = entry.isByPython && !externalPath ? partition.pythonFolder() : partition.folder
  if (pythonFolder === partition.folder) return { url, size, immutable: true }
  return { url: partitions.resolve(`${pythonFolder}bucket-${bucket}/${name}`), otherUrl: url, size, immutable: true }
}
