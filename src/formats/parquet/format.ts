import { hashBytes } from '../../base/hash.ts'
import { quiet } from '../../base/quiet.ts'
import type { FileRef } from '../../io/types.ts'
import type { FileIdentity } from '../../stores/store.ts'
import type { FileFormat, FileReader, OpenContext, PinnedFile } from '../file-format.ts'
import { type FooterCaches, FooterSource, type FoundFooter } from './footer-source.ts'
import type { ParquetMetadata } from './read/metadata.ts'
import { parquetReader } from './read/reader.ts'
import type { Decoder } from './types.ts'

export function createParquetFormat(decoder: Decoder, caches: FooterCaches): FileFormat {
  const footers = new FooterSource(caches)

  function reader(ref: FileRef, footer: FoundFooter, context: OpenContext, pinned: boolean): FileReader {
    const { bytes, metadata, tail, save } = footer
    const { schema, numRows } = metadata.footer
    const rows = parquetReader({ bytes, metadata, tail, decoder, context, pinned, onGrowth: save })
    const contentTag = (): string => hashBytes(metadata.regions()[0].bytes)
    return {
      ...rows,
      close() {
        rows.close()
        footer.release?.()
      },
      identity: bytes,
      // Not every browser refuses to read a File that has changed since it was chosen.
      cacheKey: () =>
        ref.blobId ? `${ref.blobId} ${(ref.blob as File).lastModified} ${contentTag()}` : bytes.cacheKey,
      isLocal: bytes.isLocal,
      schema,
      typesInferred: false,
      reachesIntoLists: true,
      numRows,
      memory: pinned ? 0 : metadata.byteLength,
      unverified: footer.cached && !context.revalidate,
      confirm: footer.confirm ?? (async () => {}),
      contentTag,
      pin: () => pin(ref, { size: bytes.size, version: bytes.version }, bytes.place.key, metadata),
    }
  }

  /** Apart from `reader`, so that a Dataset does not keep alive the scan that opened it. */
  function pin(ref: FileRef, identity: FileIdentity, key: string, metadata: ParquetMetadata): PinnedFile {
    return {
      identity,
      numRows: metadata.footer.numRows,
      describe: async () => (await import('./read/describe.ts')).describeFile(metadata),
      open(context) {
        const bytes = context.session.assume(ref, identity)
        // The footer and the decoded pages may be those of an earlier user.
        const confirm = bytes.place.shared || bytes.place.key !== key ? () => bytes.confirm() : undefined
        return reader(ref, { bytes, metadata, cached: false, confirm, save() {} }, context, true)
      },
    }
  }

  return {
    async open(ref, context) {
      // The pruner's code arrives while the footer does.
      if (context.options.where !== undefined) quiet(import('./read/pruner.ts'))
      const footer = await footers.find(ref, context)
      if (footer.cached) context.metrics.footerCacheHits++
      return reader(ref, footer, context, false)
    },
  }
}
