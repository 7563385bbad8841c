import type { ByteRange } from '../../../base/options.ts'
import { parseFooter } from '../metadata/footer.ts'
import { footerLength } from '../metadata/tail.ts'
import type { Footer } from '../types.ts'
import type { Region } from './metadata.ts'

/** The footer's length and the magic bytes. */
export const TRAILER_BYTES = 8

/** A footer, and the bytes that it came from: the file's end, and where that holds only a part, the footer's start. */
export interface FooterParts {
  footer: Footer
  regions: Region[]
}

export function locateFooter(tail: Uint8Array, fileSize: number): ByteRange {
  const length = footerLength(tail, fileSize)
  return { offset: fileSize - TRAILER_BYTES - length, length }
}

/** `end` reaches from the footer, or before, to the file's end. */
export function parseWholeFooter({ offset, length }: ByteRange, end: Region, sibling?: Footer): FooterParts {
  // A copy, so that the lazy parser does not keep the whole tail alive.
  const bytes = end.bytes.slice(offset - end.offset)
  return {
    footer: parseFooter(bytes.subarray(0, length), offset + bytes.length, sibling),
    regions: [{ offset, bytes }],
  }
}
