import { inFile, invalidQuery } from '../../base/errors.ts'
import { quiet } from '../../base/quiet.ts'
import { reportUrl } from '../../base/report-url.ts'
import type { DataFile } from '../../sources/table-source.ts'
import type { Execution } from '../execution.ts'
import type { PinnedDataset } from '../plan/scan-request.ts'
import { openAll, type Table } from '../plan/table.ts'
import type { FileInfo, FileMetadata } from '../reports.ts'
import type { DatasetInfo, RunRequest } from '../types.ts'

/** What `open` gives. A copy of it, as another thread gets, has only the description. */
export class OpenDataset {
  readonly #pinned: PinnedDataset

  constructor(pinned: PinnedDataset) {
    this.#pinned = pinned
  }

  get pinned(): PinnedDataset {
    return this.#pinned
  }
}

/** Reads every footer once, so that the dataset's scans open nothing. A table's metadata says enough without them. */
export async function openDataset(
  execution: Execution,
  { from, options }: Pick<RunRequest, 'from' | 'options'>,
): Promise<DatasetInfo> {
  const table = await execution.openTable(from, options, ({ attempt }, listed) =>
    quiet(openAll(attempt, listPresent(listed))),
  )
  return pinTable(table, options)
}

/** `options` hold for all the dataset's queries. */
export async function pinTable(table: Table, options: RunRequest['options']): Promise<DatasetInfo> {
  const { entries, source } = table.request
  const files = listPresent(await table.files())
  const readers = source.schema ? [] : await openAll(table.attempt, files)
  const pinnedFiles = new Map(readers.map((reader, at) => [files[at].ref, reader.pin()]))
  // A column in a file wins over its folder's, so such a folder cannot rule the file out.
  const inSomeFile = (name: string): boolean =>
    readers.some(({ schema, numRows }) => numRows !== 0 && schema.fields.some((field) => field.name === name))
  const schema = {
    ...table.schema,
    partitions: table.schema.partitions.filter(({ name }) => !inSomeFile(name)),
  }

  const described = files.map(({ ref, partition, numRows }): FileInfo => {
    const pinned = pinnedFiles.get(ref)
    const { size, version } = pinned?.identity ?? { size: ref.size ?? 0, version: undefined }
    const counts = { size, version, numRows: pinned?.numRows ?? numRows }
    return { ...reportUrl(ref.url), ...counts, partition: Object.fromEntries(partition) }
  })
  const counted = described.every(({ numRows }) => numRows !== undefined)
  const info = {
    schema: { fields: schema.fields, metadata: schema.metadata },
    numRows: counted ? described.reduce((sum, { numRows = 0 }) => sum + numRows, 0) : undefined,
    files: described,
    table: source.snapshot && { format: source.snapshot.format, version: source.snapshot.version },
  }
  const id = Math.random().toString(36)
  return Object.assign(new OpenDataset({ id, entries, options, source, schema, files, pinnedFiles }), info)
}

function listPresent(files: DataFile[]): DataFile[] {
  return files.filter(({ skipped }) => !skipped)
}

export async function describeFile(
  execution: Execution,
  { from, options, file: index }: RunRequest,
): Promise<FileMetadata> {
  const { attempt, request } = await execution.openSource(from, options)
  const files = request.dataset?.files ?? []
  const file = Number.isInteger(index) ? files[index as number] : undefined
  if (!file) {
    throw invalidQuery(
      `There is no file ${String(index)}. Give an index into \`files\`, from 0 to ${files.length - 1}.`,
    )
  }
  const reader = await attempt.open(file)
  try {
    return await reader.pin().describe()
  } catch (error) {
    throw inFile(error, file.ref.url)
  }
}
