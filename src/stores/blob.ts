import { ParquetFetchError } from '../base/errors.ts'
import type { ByteRange } from '../base/options.ts'
import { notFound } from './failures.ts'
import { asFolder } from './location.ts'
import type { ByteStore } from './store.ts'

/** Each slice of a Blob is a call to another process, and leaves a handle to collect. One this small is read once. */
const SMALL_BYTES = 256 * 1024

/** Serves one Blob or File under any name, for as long as one run has it open. */
export function createBlobStore(blob: Blob): ByteStore {
  let whole: Promise<ArrayBuffer> | undefined

  async function bytesOf({ offset, length }: ByteRange): Promise<ArrayBuffer> {
    if (blob.size > SMALL_BYTES) return blob.slice(offset, offset + length).arrayBuffer()
    whole ??= blob.arrayBuffer()
    return (await whole).slice(offset, offset + length)
  }

  return {
    host: () => undefined,
    readsCopies: true,
    stat: async () => ({ size: blob.size, version: undefined }),
    async read(url, range) {
      try {
        return { identity: { size: blob.size }, body: [new Uint8Array(await bytesOf(range))] }
      } catch (cause) {
        const message = 'the file was changed, moved or locked after it was chosen. Choose it again.'
        throw new ParquetFetchError('FILE_CHANGED', message, { url, cause })
      }
    },
  }
}

/** Serves Files as the folder at `prefix`. A File's name is its path there. */
export function createFolderStore(prefix: string, files: readonly File[]): ByteStore {
  const byUrl = new Map(files.map((file) => [asFolder(prefix) + file.name, file]))

  function find(url: string): ByteStore {
    const file = byUrl.get(url)
    if (!file) throw notFound(url)
    return createBlobStore(file)
  }

  return {
    host: () => undefined,
    namesNoBucket: true,
    readsCopies: true,
    stat: async (url, requester) => find(url).stat(url, requester),
    read: async (url, range, attempt) => find(url).read(url, range, attempt),
    async *list(start) {
      for (const [url, { size }] of byUrl) if (url.startsWith(start)) yield { url, size, version: undefined }
    },
  }
}
