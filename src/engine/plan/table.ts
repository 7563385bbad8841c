import { findField } from '../../arrow/field-path.ts'
import { compareScalars, scalarAt } from '../../arrow/scalar.ts'
import type { DataType, Field, Scalar } from '../../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { nearestName } from '../../base/nearest.ts'
import { collect, wave } from '../../base/wave.ts'
import { INT64, STRING } from '../../expr/expr.ts'
import type { FilterField } from '../../filter/types.ts'
import type { FileReader } from '../../formats/file-format.ts'
import { partitionValue } from '../../sources/hive-partitions.ts'
import type { DataFile, SourceFilter } from '../../sources/table-source.ts'
import type { ScanAttempt } from '../attempt.ts'
import { MAX_FILES_AHEAD } from '../limits.ts'
import { dottedNames, pathOf } from './field-path.ts'
import type { ScanRequest } from './scan-request.ts'
import { type FileSchema, type ResolvedSchema, resolveSchema } from './schema-resolution.ts'

const NAMES_SHOWN = 12

/** A source that is open for one attempt. Nothing is known of its schema yet. */
export interface OpenedSource {
  readonly attempt: ScanAttempt
  readonly request: ScanRequest
}

/** One object for each name in a query, wherever the name appears. */
export interface QueryColumn {
  field: Field
  path: string[]
  /** It tells where each row is, and no file holds it. */
  locates?: 'file' | 'row'
}

/** A source with its schema: what a scan node reads. */
export class Table implements OpenedSource {
  readonly attempt: ScanAttempt
  readonly request: ScanRequest
  readonly schema: ResolvedSchema
  /** Those of `fileColumn` and `rowColumn`. */
  readonly addedFields: Field[] = []
  /** Of a source without a schema of its own: its files, as far as `where` alone rules them out. */
  readonly #listed: DataFile[] | undefined
  readonly #columns = new Map<string, QueryColumn>()
  #allReaders: Promise<FileReader[]> | undefined

  /** `onFiles` hears of a listing at once, so that it can open more files beside the one that the schema waits for. */
  static async open(opened: OpenedSource, onFiles?: (opened: OpenedSource, files: DataFile[]) => void): Promise<Table> {
    const { attempt, request } = opened
    const { entries, source, options, types, dataset } = request
    if (source.schema) {
      const declared = { url: entries[0].url, schema: source.schema, typesInferred: false, empty: false }
      return new Table(opened, { ...resolveSchema([declared], [], types), declared: source.schema })
    }
    const listUnder = async (partitions: FilterField[]): Promise<DataFile[]> => {
      const { where, prune } = options
      const prunes = where !== undefined && prune !== false && partitions.length > 0
      const filter = prunes ? (await import('./filters.ts')).partitionFilter(where, partitions) : undefined
      return source.files(filter, attempt.sourceContext)
    }
    const folders = source.partitionFields.map((field) => ({ ...field, type: types.get(field.name) ?? field.type }))
    const files = await listUnder(dataset?.schema.partitions ?? folders)
    attempt.expectFiles(files.filter(({ skipped }) => !skipped).length)
    const finding = dataset ? undefined : options.unionByName ? allSchemas(attempt, files) : firstSchema(attempt, files)
    onFiles?.(opened, files)
    const schema =
      dataset?.schema ?? resolveSchema((await finding) ?? [], source.partitionFields, types, options.ignoreCase)
    // A column in a file may win over its folder's, so that folder could not rule files out after all.
    const isShadowed = !dataset && schema.partitions.length < folders.length
    return new Table(opened, schema, isShadowed ? await listUnder(schema.partitions) : files)
  }

  private constructor({ attempt, request }: OpenedSource, schema: ResolvedSchema, listed?: DataFile[]) {
    this.attempt = attempt
    this.request = request
    this.schema = schema
    this.#listed = listed
    this.#add(request.options.fileColumn, 'file', STRING)
    this.#add(request.options.rowColumn, 'row', INT64)
  }

  /** The name may be a dotted path. Throws INVALID_QUERY if there is no such column. */
  column(name: string): QueryColumn {
    const known = this.#columns.get(name) ?? this.#lookUp(name)
    this.#columns.set(name, known)
    return known
  }

  /** Every file that the source gives, skipped or not. A cursor counts these. */
  async files(filter?: SourceFilter): Promise<DataFile[]> {
    const { source, options } = this.request
    if (this.#listed && (!filter || options.where !== undefined)) return this.#listed
    const files = await source.files(filter, this.attempt.sourceContext)
    if (!this.#listed) this.attempt.expectFiles(files.length)
    return files
  }

  /** About how many rows it has, as far as that is known without opening more than its first file. */
  async estimateRows(): Promise<number> {
    const files = (await this.files()).filter(({ skipped }) => !skipped)
    if (files.every(({ numRows }) => numRows !== undefined))
      return files.reduce((sum, { numRows = 0 }) => sum + numRows, 0)
    const { numRows, identity } = await this.attempt.open(files[0])
    const bytes = files.reduce((sum, { ref }) => sum + (ref.size ?? identity.size), 0)
    // A line of text is taken to have 100 bytes.
    return Math.round(numRows ? (numRows * bytes) / identity.size : bytes / 100)
  }

  /**
   * The partition keys that a file holds as columns too, and whose folder gives the value all the same. A scan that
   * starts from a file without such a column skips files by their folders. So that every filter agrees with the full
   * scan, the files' own values count only if all files have them. `unionByName` and a Dataset see all files anyway.
   */
  async findOverruled(file: DataFile, reader: FileReader): Promise<string[]> {
    const holds = ({ schema }: FileReader, name: string): boolean => schema.fields.some((field) => field.name === name)
    if (!this.#listed || this.request.dataset || this.request.options.unionByName) return []
    const overruled: string[] = []
    for (const { name } of this.request.source.partitionFields) {
      if (!holds(reader, name) || !file.partition.has(name)) continue
      if (this.schema.partitions.some((field) => field.name === name)) overruled.push(name)
      else if (!repeatsFolder(file, reader, name)) {
        this.#allReaders ??= this.request.source.files(undefined, this.attempt.sourceContext).then((all) =>
          openAll(
            this.attempt,
            all.filter(({ skipped }) => !skipped),
          ),
        )
        if ((await this.#allReaders).some((other) => other.numRows !== 0 && !holds(other, name))) overruled.push(name)
      }
    }
    return overruled
  }

  #add(name: string | undefined, locates: 'file' | 'row', type: DataType): void {
    if (name === undefined) return
    if (this.schema.byName.has(name) || this.#columns.has(name)) {
      throw invalidQuery(`There is a column "${name}" already. Give \`${locates}Column\` another name.`)
    }
    const field = { name, type, nullable: true }
    this.addedFields.push(field)
    this.#columns.set(name, { field, path: [name], locates })
  }

  #lookUp(name: string): QueryColumn {
    const { byName, fields, conflicts, url } = this.schema
    const exact = byName.get(name)
    const path = exact ? [name] : pathOf(fields, name)
    const field = exact ?? (path && findField(fields, path))
    const conflict = conflicts.get(path?.[0] ?? name)
    if (conflict) throw conflict
    if (path && field) return { field: { ...field, name, nullable: true }, path }
    const names = dottedNames(fields)
    const nearest = nearestName(name, names)
    const shown = names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '')
    const hint = nearest === undefined ? `Its columns are: ${shown}.` : `Did you mean "${nearest}"?`
    const hasUnseenFiles = !this.request.options.unionByName && (this.#listed?.length ?? 0) > 1
    const later = hasUnseenFiles
      ? ' If only later files have it, set `unionByName: true` or give its type in `types`.'
      : ''
    throw new ParquetFetchError('INVALID_QUERY', `there is no column "${name}". ${hint}${later}`, { url })
  }
}

/** Whether statistics show that a file's column holds its folder's value and no other, as most writers make it. */
function repeatsFolder(file: DataFile, reader: FileReader, name: string): boolean {
  const column = { path: [name] }
  const type = reader.typeOf(column)
  try {
    const folder = partitionValue(file, name, type)
    const value = folder && scalarAt(type, folder, 0)
    const isValue = (bound: Scalar | undefined): boolean =>
      bound !== undefined && compareScalars(bound, value as Scalar) === 0
    const summaries = reader.rowGroups()?.map((group) => group.statistics(column))
    return (
      summaries?.every(({ min, max, hasNulls, allNulls }) =>
        folder ? hasNulls === false && isValue(min) && isValue(max) : allNulls,
      ) ?? false
    )
  } catch {
    // The folder's text is no value of the column's type.
    return false
  }
}

/** Opens the files, and keeps only what describes them. */
export function openAll(attempt: ScanAttempt, files: DataFile[]): Promise<FileReader[]> {
  const open = async (file: DataFile): Promise<FileReader> => {
    const reader = await attempt.open(file)
    reader.trim()
    await attempt.confirmAhead(file)
    return reader
  }
  return collect(wave(files, open, () => MAX_FILES_AHEAD, attempt.abort))
}

async function allSchemas(attempt: ScanAttempt, files: DataFile[]): Promise<FileSchema[]> {
  const present = files.filter(({ skipped }) => skipped !== 'empty')
  return (await openAll(attempt, present)).map((reader, at) => describeSchema(present[at], reader))
}

/**
 * Those of the first file and, if it has no rows, of the first that has some. A file that its folder rules out is not
 * opened, unless all are ruled out.
 */
async function firstSchema(attempt: ScanAttempt, files: DataFile[]): Promise<FileSchema[]> {
  const matching = files.filter(({ skipped }) => !skipped)
  const candidates = matching.length > 0 ? matching : files.filter(({ skipped }) => skipped !== 'empty').slice(0, 1)
  const open = (file: DataFile): Promise<DataFile> => attempt.openAhead(file).then(() => file)
  let first: FileSchema | undefined
  for await (const file of wave(candidates, open, (taken) => Math.min(MAX_FILES_AHEAD, 2 * taken))) {
    const schema = describeSchema(file, await attempt.open(file))
    if (!schema.empty) return first ? [first, schema] : [schema]
    first ??= schema
  }
  return first ? [first] : []
}

function describeSchema({ ref }: DataFile, { schema, typesInferred, numRows }: FileReader): FileSchema {
  return { url: ref.url, schema, typesInferred, empty: numRows === 0 }
}
