import { nullColumn } from '../../arrow/build.ts'
import { castColumn } from '../../arrow/cast.ts'
import { KeyTable, NOT_FOUND } from '../../arrow/key-table.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Batch, Column, Field, TableSchema } from '../../arrow/types.ts'
import { inFile } from '../../base/errors.ts'
import { Account } from '../../base/ledger.ts'
import { quiet } from '../../base/quiet.ts'
import { appendRange, RowSelection } from '../../base/row-selection.ts'
import { collect } from '../../base/wave.ts'
import type { FileRef } from '../../io/types.ts'
import type { ColumnOrigin, SourceContext } from '../table-source.ts'
import { damaged, overLimit } from '../tables/errors.ts'
import { inWaves } from '../tables/files.ts'
import { maxDeletedRuns } from '../tables/limits.ts'
import { heldDeletes } from '../tables/memory.ts'
import { locateField } from './columns.ts'
import type { DeleteFile, Deletes, DeleteTarget, EqualityGroup } from './delete-index.ts'
import { KeySieve } from './key-sieve.ts'
import type { TableMetadata } from './metadata.ts'
import type { Partition } from './partitions.ts'
import type { IcebergSchema } from './schema.ts'

/** The keys of a group's files, as far as a scan has needed them. */
interface DeletedKeys {
  keys: KeyTable
  sieve: KeySieve | undefined
  /** By a key's id, the highest sequence number that deletes it. So more files than apply to a data file do no harm. */
  sequences: Float64Array
  reading: Map<DeleteFile, Promise<void>>
  /** Counts the bytes of all these. */
  account: Account
}

/** Reads a data file's key columns, whether or not the query names them, and gives the rows whose keys are deleted. */
export async function rowsDeletedByKey(
  ref: FileRef,
  { sequence, partition }: DeleteTarget,
  { group, files }: Deletes['equalities'][number],
  table: TableMetadata,
  context: SourceContext,
): Promise<RowSelection> {
  const loading = quiet(deletedKeys(group, files, table, context))
  const edges: number[] = []
  const maxRuns = maxDeletedRuns(context.session.limits)
  let first = 0
  for await (const keys of readKeys(ref, group.keys, table, partition, context)) {
    const deleted = await loading
    const suspects = deleted.sieve?.sift(keys[0])
    const ids = deleted.keys.find(
      suspects ? keys.map((key, at) => takeColumn(group.keys[at].type, key, suspects)) : keys,
    )
    appendDeleted(edges, first, suspects, ids, deleted.sequences, sequence)
    first += keys[0].length
    if (edges.length > 2 * maxRuns) throw overLimit(ref.url, 'separate runs of deleted rows', maxRuns)
  }
  return RowSelection.ofEdges(edges)
}

/** `ids` are those of some `rows` of a batch, or else of all. A key deletes only rows that are older than it. */
function appendDeleted(
  edges: number[],
  first: number,
  rows: Uint32Array | undefined,
  ids: Int32Array,
  sequences: Float64Array,
  sequence: number,
): void {
  for (let at = 0; at < ids.length; at++) {
    const row = first + (rows ? rows[at] : at)
    if (ids[at] !== NOT_FOUND && sequences[ids[at]] > sequence) appendRange(edges, row, row + 1)
  }
}

function raiseSequences(sequences: Float64Array, ids: Int32Array, sequence: number): void {
  for (let at = 0; at < ids.length; at++) sequences[ids[at]] = Math.max(sequence, sequences[ids[at]])
}

async function deletedKeys(
  group: EqualityGroup,
  files: DeleteFile[],
  table: TableMetadata,
  context: SourceContext,
): Promise<DeletedKeys> {
  const held = heldDeletes<DeletedKeys>(context)
  const [account, types] = [new Account(), group.keys.map(({ type }) => type)]
  const empty = { sequences: new Float64Array(), reading: new Map(), account }
  const deleted = held.get(group) ?? {
    keys: new KeyTable(types, account),
    sieve: KeySieve.create(types[0], account),
    ...empty,
  }
  const { reading } = deleted
  held.set(group, deleted, deleted.account.bytes, table.url)

  async function add({ ref, sequence }: DeleteFile): Promise<void> {
    for await (const keys of readKeys(ref, group.keys, table, undefined, context)) {
      const ids = deleted.keys.add(keys)
      deleted.sieve?.add(keys[0], deleted.keys)
      deleted.sequences = deleted.account.grow(deleted.sequences, deleted.keys.size)
      raiseSequences(deleted.sequences, ids, sequence)
      held.set(group, deleted, deleted.account.bytes, ref.url)
    }
  }
  const addOnce = (file: DeleteFile): Promise<void> => {
    const adding = reading.get(file) ?? add(file)
    reading.set(file, adding)
    return adding
  }
  await collect(inWaves(files, addOnce))
  return deleted
}

/** The key columns, a batch at a time. Without a `partition` it is a delete file, which must have every column. */
async function* readKeys(
  ref: FileRef,
  keys: Field[],
  table: TableMetadata,
  partition: Partition | undefined,
  context: SourceContext,
): AsyncGenerator<Column[]> {
  const { url } = ref
  let origins: ColumnOrigin[] = []
  let columns: string[] = []
  const choose = (file: TableSchema): { columns: string[] } => {
    origins = keys.map(({ name, fieldId = 0 }) => {
      const schema = table.schemaWith(fieldId) as IcebergSchema
      const origin = locateField(table, schema, schema.columns.get(fieldId)?.path ?? [], file, partition)
      if (!partition && 'constant' in origin) throw damaged(url, `this equality delete file has no column "${name}"`)
      return origin
    })
    columns = [...new Set(origins.flatMap((origin) => ('path' in origin ? [origin.path.join('.')] : [])))]
    // Where every key is a constant, any column will count the rows.
    return { columns: columns.length > 0 ? columns : [file.fields[0].name] }
  }

  function keyColumn({ name, type }: Field, origin: ColumnOrigin, fields: Field[], batch: Batch): Column {
    if ('constant' in origin)
      return takeColumn(type, origin.constant ?? nullColumn(type, 1), new Uint32Array(batch.length))
    const at = columns.indexOf(origin.path.join('.'))
    return (
      origin.convert?.(batch.columns[at], fields[at].type) ??
      castColumn(batch.columns[at], fields[at].type, type, (_, text) => {
        throw damaged(url, `the value ${text} does not fit column "${name}"`)
      })
    )
  }

  try {
    for await (const { fields, batch } of context.readParquet(ref, choose)) {
      yield keys.map((key, at) => keyColumn(key, origins[at], fields, batch))
    }
  } catch (error) {
    throw inFile(error, url)
  }
}
