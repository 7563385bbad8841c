import type { TableSchema } from '../../arrow/types.ts'
import { RowSelection } from '../../base/row-selection.ts'
import { collect } from '../../base/wave.ts'
import type { FileRef } from '../../io/types.ts'
import type { ColumnOrigin, DataFile, SourceContext } from '../table-source.ts'
import { readDeletionVector } from '../tables/deletion-vector.ts'
import { damaged } from '../tables/errors.ts'
import { cached, inWaves } from '../tables/files.ts'
import type { Verdict } from '../tables/pruning.ts'
import { locateField } from './columns.ts'
import type { DeleteIndex, Deletes, DeleteTarget } from './delete-index.ts'
import { rowsDeletedByKey } from './equality-deletes.ts'
import type { Entry } from './manifests.ts'
import type { TableMetadata } from './metadata.ts'
import type { Partition } from './partitions.ts'
import { deletedPositions } from './position-deletes.ts'

/** A class, so that a hundred thousand of them share their methods. */
export class IcebergFile implements DataFile {
  readonly format = 'parquet'
  readonly partition: DataFile['partition']
  readonly skipped: DataFile['skipped']
  readonly fullyMatched: boolean | undefined
  readonly numRows: number | undefined
  readonly #path: string
  readonly #size: number
  readonly #table: TableMetadata
  readonly #partition: Partition
  readonly #index: DeleteIndex
  /** Undefined where no delete applies. The list of those that do is not kept, since it can be long for every file. */
  readonly #target: DeleteTarget | undefined
  #ref: FileRef | undefined

  constructor(entry: Entry, verdict: Verdict, table: TableMetadata, index: DeleteIndex) {
    this.#path = entry.file.text('file_path')
    this.#size = entry.file.count('file_size_in_bytes')
    this.partition = entry.partition.texts
    this.skipped = verdict.skipped
    this.fullyMatched = verdict.fullyMatched
    this.#table = table
    this.#partition = entry.partition
    this.#index = index

    const target = this.skipped || index.isEmpty ? undefined : index.describeTarget(entry)
    const deletes = target && index.findDeletes(target)
    const hasFiles = deletes !== undefined && deletes.positions.length + deletes.equalities.length > 0
    this.#target = hasFiles || deletes?.vector ? target : undefined
    // Very old writers stored -1 for a count that they did not know.
    const stored = entry.file.integer('record_count')
    const inVector = deletes?.vector?.cardinality ?? 0
    if (stored >= 0 && inVector > stored) throw damaged(entry.file.url, 'a deletion vector has more rows than its file')
    this.numRows = hasFiles || stored < 0 ? undefined : stored - inVector
  }

  /** Made when first needed, since most files of a large table are only counted or ruled out. */
  get ref(): FileRef {
    this.#ref ??= { url: this.#table.resolve(this.#path), size: this.#size, immutable: true }
    return this.#ref
  }

  locate(path: string[], file: TableSchema): ColumnOrigin {
    return locateField(this.#table, this.#table.schema, path, file, this.#partition)
  }

  async deletedRows(context: SourceContext): Promise<RowSelection> {
    const target = this.#target
    if (!target) return RowSelection.NONE
    const { vector, positions, equalities } = this.#index.findDeletes(target)
    const parts = await Promise.all([
      vector ? readDeletionVector(vector, context) : [],
      collect(inWaves(positions, ({ ref }) => deletedPositions(ref, target.path, context))),
      ...equalities.map((deletes) => this.#deletedByKey(target, deletes, context)),
    ])
    return parts.flat().reduce((all, part) => all.union(part), RowSelection.NONE)
  }

  /** It costs a pass over the file's key columns, so the next page of rows should not pay for it again. */
  #deletedByKey(
    target: DeleteTarget,
    deletes: Deletes['equalities'][number],
    context: SourceContext,
  ): Promise<RowSelection> {
    const { ref } = this
    return cached(context, {
      name: 'iceberg keys',
      files: [ref, ...deletes.files.map((file) => file.ref)],
      load: () => rowsDeletedByKey(ref, target, deletes, this.#table, context),
      countBytes: ({ size }) => 16 * size,
    })
  }
}
