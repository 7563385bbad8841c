// What the formats without statistics share. They decode whole top-level columns, and prune nothing.

import { sliceColumn } from '../arrow/slice.ts'
import { childFields, childOf, withChildren } from '../arrow/storage.ts'
import { takeColumn } from '../arrow/take.ts'
import type { Column, DataType, Field } from '../arrow/types.ts'
import type { RowSelection } from '../base/row-selection.ts'
import type { ByteFile, FileRef } from '../io/types.ts'
import type { FileReader, OpenContext, ReadRequest } from './file-format.ts'

interface PlainFile extends Pick<FileReader, 'schema' | 'typesInferred' | 'numRows' | 'segments'> {
  /** Makes the reader of the same file for a later scan of a Dataset. */
  reopen(file: ByteFile, context: OpenContext): FileReader
  /** Ends a download that the opening began. */
  trim?(): void
}

export function createPlainReader(
  ref: FileRef,
  file: ByteFile,
  { reopen, trim = () => {}, ...own }: PlainFile,
): FileReader {
  const { fields, metadata } = own.schema
  const identity = { size: file.size, version: file.version }
  return {
    ...own,
    identity: file,
    memory: 0,
    unverified: false,
    confirm: async () => {},
    contentTag: () => '',
    rowGroups: () => undefined,
    typeOf: ({ path }) => findPathType({ kind: 'struct', fields }, path),
    predictRequests: () => file.predictRequests([{ offset: 0, length: file.size }]),
    explain: async () => [],
    pin: () => ({
      identity,
      numRows: undefined,
      describe: async () => ({ keyValues: Object.fromEntries(metadata), rowGroups: [] }),
      open: (later) => reopen(later.session.assume(ref, identity), later),
    }),
    trim,
    close: trim,
  }
}

/** The places, among the file's fields, of the columns that a request reads or reaches into. */
export function findWanted(fields: Field[], { columns, filter }: ReadRequest): number[] {
  const names = new Set([...columns, ...(filter?.columns ?? [])].map(({ path }) => path[0]))
  return [...fields.keys()].filter((at) => names.has(fields[at].name))
}

/** The type of what `readPath` gives. A path that passes through a list gives a list. */
function findPathType(type: DataType, path: string[]): DataType {
  if (path.length === 0) return type
  const fields = childFields(type)
  if (type.kind !== 'struct')
    return withChildren(type, [{ ...fields[0], type: findPathType(fields[0].type, path), nullable: true }])
  return findPathType((fields.find(({ name }) => name === path[0]) as Field).type, path.slice(1))
}

/** The `rows` of the field at `path` below a column whose first row has the number `firstRow`. */
export function readPath(type: DataType, column: Column, path: string[], rows: RowSelection, firstRow: number): Column {
  const [innerType, inner] = [findPathType(type, path), descend(type, column, path)]
  if (!rows.contiguous) return takeColumn(innerType, inner, rows.indices(firstRow))
  return sliceColumn(innerType, inner, rows.start - firstRow, rows.end - firstRow)
}

function descend(type: DataType, column: Column, path: string[]): Column {
  if (path.length === 0) return column
  const fields = childFields(type)
  if (type.kind !== 'struct') return { ...column, children: [descend(fields[0].type, childOf(column), path)] }
  const at = fields.findIndex(({ name }) => name === path[0])
  const [outer, child] = [column.validity, childOf(column, at)]
  // The field of a null struct is null.
  const validity =
    outer && child.validity ? child.validity.map((bits, i) => bits & outer[i]) : (outer ?? child.validity)
  return descend(fields[at].type, { ...child, validity }, path.slice(1))
}
