import type { TableSchema } from '../../arrow/types.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { FileRef } from '../../io/types.ts'
import type { ColumnOrigin, DataFile, SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import type { Partition } from '../tables/partition.ts'
import { resolveRecorded } from '../tables/paths.ts'
import type { Verdict } from '../tables/pruning.ts'
import type { AddAction, VectorDescriptor } from './actions.ts'
import { readVector } from './deletion-vectors.ts'
import type { DeltaSchema } from './schema.ts'

/** What the files of one partition share. */
export interface FileGroup {
  root: string
  schema: DeltaSchema
  partition: Partition
}

/** A class, since closures would keep the statistics of every file alive. */
export class DeltaFile implements DataFile {
  readonly format = 'parquet'
  readonly skipped: DataFile['skipped']
  readonly fullyMatched: boolean | undefined
  readonly numRows: number | undefined
  readonly modificationTime: number
  readonly path: string
  readonly #size: number
  readonly #group: FileGroup
  readonly #vector: VectorDescriptor | undefined
  #ref: FileRef | undefined

  constructor(group: FileGroup, add: AddAction, numRecords: number | undefined, verdict: Verdict) {
    this.path = add.path
    this.#size = add.size
    this.#group = group
    this.numRows = numRecords === undefined ? undefined : numRecords - (add.vector?.cardinality ?? 0)
    if ((this.numRows ?? 0) < 0) throw damaged(this.ref.url, 'the log deletes more rows from it than it has')
    this.skipped = verdict.skipped ?? (this.numRows === 0 ? 'empty' : undefined)
    this.fullyMatched = verdict.fullyMatched
    this.modificationTime = add.modificationTime
    this.#vector = add.vector
  }

  /** Made when first needed, since most files of a large table are only counted or ruled out. */
  get ref(): FileRef {
    this.#ref ??= { url: resolveRecorded(this.#group.root, undefined, this.path), size: this.#size, immutable: true }
    return this.#ref
  }

  get partition(): DataFile['partition'] {
    return this.#group.partition.texts
  }

  async deletedRows(context: SourceContext): Promise<RowSelection> {
    return this.#vector ? readVector(this.#group.root, this.ref.url, this.#vector, context) : RowSelection.NONE
  }

  locate(path: string[], file: TableSchema): ColumnOrigin {
    return this.#group.partition.locate(path) ?? this.#group.schema.locate(path, file)
  }
}
