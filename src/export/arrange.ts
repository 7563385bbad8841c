// `sortBy` and `partitionBy`. Rows are sorted by their partition first, so only one file is open at a time, however
// many partitions there are.

import { findField, takePath } from '../arrow/field-path.ts'
import { KeyTable } from '../arrow/key-table.ts'
import { cloneColumn, sliceColumn } from '../arrow/slice.ts'
import { isNested } from '../arrow/storage.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Batch, Column, Field, TableSchema } from '../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { suggestName } from '../base/known-options.ts'
import { dottedNames, pathOf } from '../engine/plan/field-path.ts'
import { type SortSpace, sortBatches } from '../engine/sort/sort-batches.ts'
import type { FileEncoder, OutputChunk } from './encode.ts'
import { type EncodeOptions, listSortKeys } from './options.ts'
import { FolderNames } from './partition-folders.ts'

const MAX_PARTITIONS = 100_000

export async function* encodeArranged(
  schema: TableSchema,
  batches: AsyncIterable<Batch>,
  { sortBy, partitionBy = [], sortSpace }: EncodeOptions,
  loadEncoder: (stored: TableSchema) => Promise<FileEncoder>,
): AsyncIterable<OutputChunk> {
  const { fields } = schema
  const partitioned = partitionBy.map((name) => findPartitionColumn(fields, name))
  const kept = [...fields.keys()].filter((at) => !partitioned.includes(at))
  if (kept.length === 0) throw invalidQuery('`partitionBy` names every column, which leaves none for the files.')
  const partitionFields = partitioned.map((at) => fields[at])
  const folders = new FolderNames(partitionFields)
  const partitions = new KeyTable(partitionFields.map(({ type }) => type))
  const encodeFile = await loadEncoder({ ...schema, fields: kept.map((at) => fields[at]) })

  // A field of a struct is sorted by as a column of its own, after the others.
  const types = fields.map(({ type }) => type)
  const inner: string[][] = []
  const keys = listSortKeys(sortBy).map(({ column, direction }) => {
    const path = findSortColumn(fields, column)
    if (path.length > 1) inner.push(path)
    const at =
      path.length > 1
        ? types.push((findField(fields, path) as Field).type) - 1
        : fields.findIndex(({ name }) => name === column)
    return { at, descending: direction === 'desc', nanLast: true }
  })

  async function* copyBatches(): AsyncGenerator<Batch> {
    for await (const { length, columns } of batches) {
      if (partitioned.length > 0) partitions.add(partitioned.map((at) => columns[at]))
      if (partitions.size > MAX_PARTITIONS) {
        const message = `\`partitionBy\` makes more than ${MAX_PARTITIONS} folders. Choose columns with fewer values, and \`sortBy\` the others.`
        throw new ParquetFetchError('LIMIT_EXCEEDED', message)
      }
      // The source frees a batch when the next is asked for.
      yield {
        length,
        columns: [...columns, ...inner.map((path) => reachField(fields, columns, path))].map(cloneColumn),
      }
    }
  }

  /** The sorted rows, cut where the partition changes. */
  async function* cutPieces(): AsyncGenerator<{ partition: number; batch: Batch }, undefined> {
    const allKeys = [...partitioned.map((at) => ({ at })), ...keys]
    for await (const { length, columns } of sortBatches(types, allKeys, copyBatches(), sortSpace as SortSpace)) {
      const ids =
        partitioned.length > 0 ? partitions.find(partitioned.map((at) => columns[at])) : new Int32Array(length)
      for (let start = 0, end = 0; start < length; start = end) {
        while (end < length && ids[end] === ids[start]) end++
        const batch = {
          length: end - start,
          columns: kept.map((at) => sliceColumn(types[at], columns[at], start, end)),
        }
        yield { partition: ids[start], batch }
      }
    }
  }

  const pieces = cutPieces()
  try {
    let piece = (await pieces.next()).value
    async function* takePartition(partition: number): AsyncGenerator<Batch> {
      for (; piece?.partition === partition; piece = (await pieces.next()).value) yield piece.batch
    }
    if (partitioned.length === 0) return yield* encodeFile(takePartition(0))
    // All are named first, so that a value which makes no folder stops the write before any file.
    const names = folders.name(partitions.keys())
    while (piece) {
      yield names[piece.partition]
      yield* encodeFile(takePartition(piece.partition))
    }
  } finally {
    await pieces.return(undefined)
  }
}

function findPartitionColumn(fields: Field[], name: string): number {
  const at = fields.findIndex((field) => field.name === name)
  if (at < 0)
    throw unknownColumn(
      'partitionBy',
      name,
      fields.map((field) => field.name),
    )
  return at
}

function findSortColumn(fields: Field[], name: string): string[] {
  const path = pathOf(fields, name)
  const field = path && findField(fields, path)
  if (!path || !field) throw unknownColumn('sortBy', name, dottedNames(fields))
  if (!isNested(field.type) && field.type.kind !== 'interval') return path
  throw invalidQuery(
    `\`sortBy\` names "${name}", but ${typeName(field.type)} has no order in a file. Choose another column.`,
  )
}

function unknownColumn(option: string, name: string, known: string[]): ParquetFetchError {
  return invalidQuery(`\`${option}\` names "${name}", which is not a column of the rows. ${suggestName(name, known)}`)
}

/** The column at a path of structs, null where any of them is. */
function reachField(fields: Field[], columns: Column[], [name, ...rest]: string[]): Column {
  const at = fields.findIndex((field) => field.name === name)
  return takePath(fields[at].type, columns[at], rest)
}
