import { joinBytes } from '../../base/bytes.ts'
import type { Lru } from '../../base/lru.ts'
import type { ByteRange } from '../../base/options.ts'
import { sum } from '../../base/sum.ts'
import type { CachedFooter, FooterCache } from '../../cache/types.ts'
import type { ByteFile, FileRef } from '../../io/types.ts'
import { bareEtag } from '../../stores/http/headers.ts'
import type { OpenContext } from '../file-format.ts'
import { locateFooter, parseWholeFooter } from './read/footer-parts.ts'
import { ParquetMetadata, type Region } from './read/metadata.ts'
import { TailSize } from './read/tail-size.ts'
import type { Footer } from './types.ts'

export interface FoundFooter {
  bytes: ByteFile
  metadata: ParquetMetadata
  tail?: { offset: number; bytes: Uint8Array }
  cached: boolean
  /** Absent if the version is beyond doubt already. */
  confirm?(): Promise<void>
  /** Puts the footer in the cache again, with the indexes and row groups read since. */
  save(): void
  /** Gives back the memory that the footer was admitted with. */
  release?(): void
}

/** A footer in use takes its bytes and what is parsed from them. While it is put together, it takes as much again. */
const MEMORY_PER_BYTE = 1.5

/** A parsed footer that is kept also has its schema, and the column chunks that queries have parsed, up to a limit. */
const PARSED = { overhead: 4096, chunksPerByte: 8, chunks: 6_000_000 }

/** A footer of which more is missing is read from its two ends, at first with this share of it, or the least. */
const PARTIAL = { missingBytes: 512 << 10, share: 1 / 64, leastBytes: 64 << 10 }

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

/** Whether the scan can do with a footer's first row groups. An offset never passes a file on its stated rows alone. */
function allowsPart({ options, fileCount }: OpenContext, numRows = Number.POSITIVE_INFINITY): boolean {
  const { readsInOrder, where, limit, offset = 0 } = options
  const needsAll = where !== undefined && limit === undefined
  return readsInOrder === true && !needsAll && Number(offset) < (fileCount > 1 ? 1 : numRows)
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
      const release = await context.admit(MEMORY_PER_BYTE * sum(entry.regions, ({ bytes }) => bytes.length))
      const found = contradicts(ref, entry) ? undefined : await this.#fromCache(ref, place.key, entry, context)
      if (found) return { ...found, release }
      release()
      this.#cache?.delete(place)
    }

    const tailSize = this.#tailSizes.get(context) ?? new TailSize(context.fileCount, context.options)
    this.#tailSizes.set(context, tailSize)
    const { file: bytes, tail: last } = await context.session.openTail(ref, tailSize.wish)
    const range = locateFooter(last, bytes.size)
    const memory = MEMORY_PER_BYTE * range.length
    const [release, assembled] = await Promise.all([context.admit(memory), context.admit(memory)])
    const tail = { offset: bytes.size - last.length, bytes: last }
    const metadata = await this.#read(bytes, range, tail, context)
    this.#latest.set(context, metadata.footer)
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
    const metadata = await this.#parseCached(key, entry, context)
    if (!metadata || (metadata.footer.unreadGroups && !allowsPart(context, metadata.footer.numRows))) return undefined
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

  /** Fetches what the tail lacks of the footer, or only its start. */
  async #read(file: ByteFile, range: ByteRange, tail: Region, context: OpenContext): Promise<ParquetMetadata> {
    const missing = Math.max(0, tail.offset - range.offset)
    // Without a version, a cursor knows a file by all of its footer.
    if (missing > PARTIAL.missingBytes && file.version !== undefined && allowsPart(context)) {
      const length = Math.ceil(Math.max(PARTIAL.leastBytes, PARTIAL.share * range.length))
      const [{ readFooterStart }, start] = await Promise.all([
        import('./read/partial-footer.ts'),
        file.read(range.offset, length, 'footer'),
      ])
      const regions = [
        { ...tail, bytes: tail.bytes.slice() },
        { offset: range.offset, bytes: start.slice() },
      ]
      const metadata = new ParquetMetadata(range, await readFooterStart(file, range, regions, undefined, 0), tail, [])
      if (!allowsPart(context, metadata.footer.numRows)) await metadata.readGroups(file, Number.POSITIVE_INFINITY)
      return metadata
    }
    const start = missing > 0 ? [await file.read(range.offset, missing, 'footer')] : []
    const end = { offset: tail.offset - missing, bytes: joinBytes([...start, tail.bytes]) }
    return new ParquetMetadata(range, parseWholeFooter(range, end, this.#latest.get(context)), end, [])
  }

  async #parseCached(key: string, entry: CachedFooter, context: OpenContext): Promise<ParquetMetadata | undefined> {
    const known = this.#parsed?.get(key)
    if (known?.entry === entry) return known.metadata
    try {
      const [end, ...others] = entry.regions
      const range = locateFooter(end.bytes, entry.size)
      const regions = end.offset > range.offset ? [end, ...others.splice(0, 1)] : undefined
      const footer = regions && (await import('./read/partial-footer.ts')).parseFooterEnds(range, regions)
      if (typeof footer === 'string') return undefined
      const parts = regions && footer ? { footer, regions } : parseWholeFooter(range, end, this.#latest.get(context))
      const metadata = new ParquetMetadata(range, parts, end, others)
      this.#latest.set(context, metadata.footer)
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
