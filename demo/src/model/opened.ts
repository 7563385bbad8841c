import type { Client, Dataset, FileInfo, FileMetadata } from 'parquet-fetch'
import { MAX_DESCRIBED_FILES } from './limits.ts'
import type { Trace } from './trace.ts'
import { type Input, sourcesOf } from './view.ts'

export interface DescribedFile {
  /** As request events name it. */
  key: string
  info: FileInfo
  metadata: FileMetadata
}

export interface Opened {
  dataset: Dataset
  /** The first distinct files. */
  files: DescribedFile[]
  /** Whether `files` stands for every row exactly once. */
  complete: boolean
  bytes: number
  footers: { fetched: number; cached: number }
}

/** Request events leave out a web address's query, which may hold a signature. */
export function fileKey(url: string): string {
  return /^https?:/i.test(url) ? url.replace(/[?#].*$/s, '') : url
}

export async function openInput(client: Client, input: Input, trace: Trace, signal: AbortSignal): Promise<Opened> {
  return trace.record(async (onRequest) => {
    const dataset = await client.open(sourcesOf(input), { signal, onRequest })
    const firstIndex = new Map<string, number>()
    dataset.files.forEach(({ url }, index) => {
      if (!firstIndex.has(fileKey(url))) firstIndex.set(fileKey(url), index)
    })
    const files = await Promise.all(
      [...firstIndex].slice(0, MAX_DESCRIBED_FILES).map(async ([key, index]) => ({
        key,
        info: dataset.files[index],
        metadata: await dataset.metadata(index),
      })),
    )
    const read = new Set(trace.requests.filter((request) => request.bytesFetched > 0).map((request) => request.url))
    const withFooter = files.filter((file) => file.metadata.footer)
    const fetched = withFooter.filter((file) => read.has(file.key)).length
    return {
      dataset,
      files,
      complete: files.length === dataset.files.length,
      bytes: dataset.files.reduce((sum, file) => sum + file.size, 0),
      footers: { fetched, cached: withFooter.length - fetched },
    }
  })
}
