import type { CachedFooter, FooterCache } from '../cache/types.ts'
import { completeTail, ParquetMetadata } from '../formats/parquet/read/metadata.ts'
import type { TailSize } from '../formats/parquet/read/tail-size.ts'
import type { ByteFile, FileRef, IoSession } from '../io/types.ts'

export interface FoundFooter {
  bytes: ByteFile
  metadata: ParquetMetadata
  tail?: { offset: number; bytes: Uint8Array }
  cached: boolean
  /** Absent if the version is beyond doubt already. */
  confirm?(): Promise<void>
  /** Puts the footer in the cache again, with the indexes read since. */
  save(): void
}

export interface FooterRequest {
  session: IoSession
  tailSize: TailSize
  /** A cached footer has misled this run, so versions are checked first. */
  wary: boolean
}

function contradicts(ref: FileRef, entry: CachedFooter): boolean {
  const etag = ref.etag?.replace(/^"(.*)"$/, '$1')
  return (ref.size ?? entry.size) !== entry.size || (etag ?? entry.version) !== entry.version
}

/** Gets footers from the cache or from their files. */
export class FooterSource {
  readonly #cache: FooterCache | undefined
  readonly #maxAge: number
  readonly #parsed = new WeakMap<CachedFooter, ParquetMetadata>()

  constructor(cache: FooterCache | undefined, maxAge: number) {
    this.#cache = cache
    this.#maxAge = maxAge
  }

  async find(ref: FileRef, request: FooterRequest): Promise<FoundFooter> {
    const entry = ref.blob ? undefined : await this.#cache?.get(ref.url)
    const found = entry && !contradicts(ref, entry) ? await this.#fromCache(ref, entry, request) : undefined
    if (found) return found
    if (entry) this.#cache?.delete(ref.url)

    const opened = await request.session.openTail(ref, request.tailSize.wish)
    const { file: bytes } = opened
    const tail = await completeTail(opened)
    const metadata = new ParquetMetadata(bytes.size, [tail])
    request.tailSize.learn(metadata)
    const confirmedAt = Date.now()
    const save = (): void => this.#save(ref, bytes, metadata, confirmedAt)
    save()
    return { bytes, metadata, tail, cached: false, save }
  }

  async #fromCache(ref: FileRef, entry: CachedFooter, request: FooterRequest): Promise<FoundFooter | undefined> {
    const metadata = this.#parse(entry)
    if (!metadata) return undefined
    const { session, wary } = request
    const bytes = wary ? await session.open(ref) : session.assume(ref, entry)
    if (bytes.size !== entry.size || bytes.version !== entry.version) return undefined

    let { confirmedAt } = entry
    const save = (): void => this.#save(ref, bytes, metadata, confirmedAt)
    const age = Date.now() - confirmedAt
    if (wary || (ref.listed && ref.etag) || (age >= 0 && age < this.#maxAge))
      return { bytes, metadata, cached: true, save }
    const confirm = async (): Promise<void> => {
      await bytes.confirm()
      confirmedAt = Date.now()
      // Only `maxAge` reads the time, so without it the write would be wasted.
      if (this.#maxAge > 0) save()
    }
    return { bytes, metadata, cached: true, confirm, save }
  }

  #parse(entry: CachedFooter): ParquetMetadata | undefined {
    try {
      const metadata = this.#parsed.get(entry) ?? new ParquetMetadata(entry.size, entry.regions)
      this.#parsed.set(entry, metadata)
      return metadata
    } catch {
      // A damaged entry only costs the requests that it would have saved.
      return undefined
    }
  }

  #save(ref: FileRef, { size, version }: ByteFile, metadata: ParquetMetadata, confirmedAt: number): void {
    if (ref.blob || version === undefined) return
    const entry = { size, version, confirmedAt, regions: metadata.regions() }
    this.#parsed.set(entry, metadata)
    this.#cache?.put(ref.url, entry)
  }
}
