import type { Lru } from '../../base/lru.ts'
import type { CachedFooter, FooterCache } from '../../cache/types.ts'
import type { ByteFile, FileRef } from '../../io/types.ts'
import { bareEtag } from '../../stores/http/headers.ts'
import type { OpenContext } from '../file-format.ts'
import { footerLength } from './metadata/tail.ts'
import { completeTail, ParquetMetadata, type Region } from './read/metadata.ts'
import { TailSize } from './read/tail-size.ts'
import type { Footer } from './types.ts'

export interface FoundFooter {
  bytes: ByteFile
  metadata: ParquetMetadata
  tail?: { offset: number; bytes: Uint8Array }
  cached: boolean
  /** Absent if the version is beyond doubt already. */
  confirm?(): Promise<void>
  /** Puts the footer in the cache again, with the indexes read since. */
  save(): void
  /** Gives back the memory that the footer was admitted with. */
  release?(): void
}

/** A footer in use takes its bytes and what is parsed from them. While it is put together, it takes as much again. */
const MEMORY_PER_BYTE = 1.5

/** A parsed footer that is kept also has its schema, and the column chunks that queries have parsed, up to a limit. */
const PARSED = { overhead: 4096, chunksPerByte: 8, chunks: 6_000_000 }

export interface FooterCaches {
  footers?: FooterCache
  /** The latest footers as they were parsed. They take many times the room of their bytes, so fewer are kept. */
  parsed?: Lru<string, { entry: CachedFooter; metadata: ParquetMetadata }>
  /** Milliseconds for which a cached footer needs no version check. */
  maxAge?: number
}

function contradicts(ref: FileRef, entry: CachedFooter): boolean {
  const etag = ref.etag && bareEtag(ref.etag)
  return (ref.size ?? entry.size) !== entry.size || (etag ?? entry.version) !== entry.version
}

/** Gets footers from the cache or from their files. */
export class FooterSource {
  readonly #cache: FooterCache | undefined
  readonly #maxAge: number
  readonly #parsed: FooterCaches['parsed']
  readonly #tailSizes = new WeakMap<OpenContext, TailSize>()
  readonly #latest = new WeakMap<OpenContext, Footer>()

  constructor({ footers, parsed, maxAge = 0 }: FooterCaches) {
    this.#cache = footers
    this.#parsed = parsed
    this.#maxAge = maxAge
  }

  async find(ref: FileRef, context: OpenContext): Promise<FoundFooter> {
    const place = context.session.findCachePlace(ref)
    const entry = ref.blob ? undefined : await this.#cache?.get(place)
    if (entry) {
      const release = await context.admit(MEMORY_PER_BYTE * (entry.regions[0]?.bytes.length ?? 0))
      const found = contradicts(ref, entry) ? undefined : await this.#fromCache(ref, place.key, entry, context)
      if (found) return { ...found, release }
      release()
      this.#cache?.delete(place)
    }

    const tailSize = this.#tailSizes.get(context) ?? new TailSize(context.fileCount, context.options)
    this.#tailSizes.set(context, tailSize)
    const opened = await context.session.openTail(ref, tailSize.wish)
    const { file: bytes } = opened
    const memory = MEMORY_PER_BYTE * footerLength(opened.tail, bytes.size)
    const [release, assembled] = await Promise.all([context.admit(memory), context.admit(memory)])
    const tail = await completeTail(opened)
    const metadata = this.#parse(bytes.size, [tail], context)
    tailSize.learn(metadata)
    const confirmedAt = Date.now()
    const save = (): void => this.#save(ref, bytes, metadata, confirmedAt)
    save()
    assembled()
    return { bytes, metadata, tail, cached: false, save, release }
  }

  async #fromCache(
    ref: FileRef,
    key: string,
    entry: CachedFooter,
    context: OpenContext,
  ): Promise<FoundFooter | undefined> {
    const metadata = this.#parseCached(key, entry, context)
    if (!metadata) return undefined
    const { session, revalidate } = context
    const bytes = revalidate ? await session.open(ref) : session.assume(ref, entry)
    if (bytes.size !== entry.size || bytes.version !== entry.version) return undefined
    // Not even an error may quote a footer that another user has fetched.
    if (revalidate) await bytes.confirm()

    let { confirmedAt } = entry
    const save = (): void => this.#save(ref, bytes, metadata, confirmedAt)
    const confirm = async (): Promise<void> => {
      await bytes.confirm()
      // Only `maxAge` reads the time, so a write is worth it only once the stored one has run out.
      if (this.#maxAge === 0 || bytes.confirmedAt - confirmedAt < this.#maxAge) return
      confirmedAt = bytes.confirmedAt
      save()
    }
    return { bytes, metadata, cached: true, confirm, save }
  }

  #parse(size: number, regions: Region[], context: OpenContext): ParquetMetadata {
    const metadata = new ParquetMetadata(size, regions, this.#latest.get(context))
    this.#latest.set(context, metadata.footer)
    return metadata
  }

  #parseCached(key: string, entry: CachedFooter, context: OpenContext): ParquetMetadata | undefined {
    const known = this.#parsed?.get(key)
    if (known?.entry === entry) return known.metadata
    try {
      const metadata = this.#parse(entry.size, entry.regions, context)
      this.#keepParsed(key, entry, metadata)
      return metadata
    } catch {
      // A damaged entry only costs the requests that it would have saved.
      return undefined
    }
  }

  #keepParsed(key: string, entry: CachedFooter, metadata: ParquetMetadata): void {
    const chunks = Math.min(PARSED.chunks, PARSED.chunksPerByte * metadata.footerRange.length)
    this.#parsed?.set(key, { entry, metadata }, PARSED.overhead + MEMORY_PER_BYTE * metadata.byteLength + chunks)
  }

  #save(ref: FileRef, file: ByteFile, metadata: ParquetMetadata, confirmedAt: number): void {
    const { size, cacheableVersion: version, place } = file
    if (ref.blob || version === undefined) return
    const entry = { size, version, confirmedAt, regions: metadata.regions() }
    this.#keepParsed(place.key, entry, metadata)
    this.#cache?.put(place, entry)
  }
}
