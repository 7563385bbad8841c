import type { Client, Dataset, DatasetOptions, FileInfo, FileMetadata } from 'parquet-fetch'
import { SAMPLES } from '../../samples/catalog.ts'
import { type ColumnFacts, columnFacts, topColumn } from './column-facts.ts'
import { differencesOf } from './differences.ts'
import { fileKey, shortName } from './format.ts'
import { MAX_COMPARED_TEXT_FILES, MAX_DESCRIBED_FILES } from './limits.ts'
import { readOptionsOf } from './read-settings.ts'
import { withoutSecrets } from './secrets.ts'
import type { Trace } from './trace.ts'
import { sourcesOf, type View } from './view.ts'

export interface MappedSource {
  /** As request events name it. */
  key: string
  /** For people. */
  name: string
  /** In the dataset's `files`. */
  index: number
  info: FileInfo
  /** Empty for all files of a table but the first: a table opens without reading their footers. */
  metadata: FileMetadata
}

export interface Opened {
  dataset: Dataset
  /** What it was opened with, less what made no difference. */
  options: DatasetOptions
  /** The first distinct files. */
  files: MappedSource[]
  /** Of all its files. */
  keys: Set<string>
  /** Whether `files` stands for every row exactly once. */
  complete: boolean
  /** From the footers of `described`. */
  columns: ColumnFacts[]
  described: FileInfo[]
  /** Sentences on the columns that the files do not share. */
  differences: string[]
  bytes: number
  footers: { fetched: number; cached: number }
}

const UNION = { unionByName: true, ignoreCase: true }
const UNREAD: FileMetadata = { keyValues: {}, rowGroups: [] }

export async function openView(client: Client, view: View, trace: Trace, signal: AbortSignal): Promise<Opened> {
  const { input } = view
  const sample: { format?: 'delta'; title?: string } = 'sample' in input ? SAMPLES[input.sample] : {}
  const read = { ...(sample.format && { format: sample.format }), ...readOptionsOf(view.read) }
  const sources = sourcesOf(input)
  const dataset = await trace.record((onRequest) => client.open(sources, { ...read, ...UNION, signal, onRequest }))
  const firstIndex = new Map<string, number>()
  for (const [index, info] of dataset.files.entries()) {
    if (!firstIndex.has(fileKey(info))) firstIndex.set(fileKey(info), index)
  }
  const sourceOf = (index: number): string | File | { url: string } =>
    sources.length === dataset.files.length ? sources[index] : { url: dataset.files[index].url }
  const files = await Promise.all(
    [...firstIndex].slice(0, MAX_DESCRIBED_FILES).map(async ([key, index]) => {
      const metadata =
        dataset.table && index > 0
          ? UNREAD
          : await trace.record((onRequest) => dataset.metadata(index, { signal, onRequest }))
      const [info, source] = [dataset.files[index], sourceOf(index)]
      const query = info.queryHash && typeof source === 'string' ? /\?.*/s.exec(withoutSecrets(source))?.[0] : undefined
      return { key, name: shortName(info.url) + (query ?? ''), index, info, metadata }
    }),
  )
  const described = files.filter(({ metadata }) => metadata !== UNREAD)

  /** Text has no footer to tell its columns. Its start is cached by now. */
  async function namesIn({ index, info, metadata }: MappedSource, at: number): Promise<string[] | undefined> {
    const known = new Set(dataset.schema.names.map((name) => String(name).toLowerCase()))
    const chunks = metadata.rowGroups[0]?.chunks
    if (metadata.footer) return chunks?.map(({ column }) => topColumn(column, (name) => known.has(name.toLowerCase())))
    if (at >= MAX_COMPARED_TEXT_FILES) return undefined
    const schema = await trace.record((onRequest) =>
      client.scan(sourceOf(index), { ...read, signal, onRequest }).schema(),
    )
    return schema.fields.map(({ name }) => name).filter((name) => !Object.hasOwn(info.partition, name))
  }
  const isUnion = firstIndex.size > 1 && !dataset.table
  const names = isUnion ? await Promise.all(files.map(namesIn)) : []

  const fetchedKeys = new Set(trace.requests.filter(({ bytesFetched }) => bytesFetched > 0).map(({ key }) => key))
  const withFooter = dataset.table ? [] : files.filter((file) => file.metadata.footer)
  const fetched = withFooter.filter((file) => fetchedKeys.has(file.key)).length
  return {
    dataset,
    options: { ...read, ...(isUnion && UNION) },
    files,
    keys: new Set(firstIndex.keys()),
    complete: files.length === dataset.files.length,
    columns: columnFacts({ dataset, files: described, retyped: Object.keys(view.read.types) }),
    described: described.map(({ info }) => info),
    differences: differencesOf(names.flatMap((own, at) => (own ? [{ file: files[at].name, names: own }] : []))),
    bytes: dataset.files.reduce((sum, file) => sum + file.size, 0),
    footers: { fetched, cached: withFooter.length - fetched },
  }
}
