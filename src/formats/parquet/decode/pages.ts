import { ParquetFetchError } from '../../../base/errors.ts'
import { damaged } from '../damaged.ts'
import { type FullPageHeader, parsePageHeader } from '../metadata/page-header.ts'
import { CODECS, ENCODINGS } from '../thrift/enums.ts'
import type { Leaf, PageRun } from '../types.ts'
import { crc32 } from './crc32.ts'

export interface Page extends FullPageHeader {
  /** As it was given, with its header. */
  bytes: Uint8Array
  /** As much of it as was given. */
  body: Uint8Array
  /** Bytes that are cut off its end. */
  missing: number
  /** It is cut off, and has a checksum that must hold before any of it is used. */
  unverified: boolean
}

/** The pages of one job, taken apart. */
export interface Pages {
  codec: string
  dictionary: Page | undefined
  data: Page[]
}

/** Whole pages. `data` has one entry for each of the run's. */
export function openPages(run: PageRun): Pages {
  const pages = openPrefix(run)
  const lacksHeader = pages.data.length < run.pages.length || (run.dictionary?.length && !pages.dictionary)
  if (lacksHeader || allPages(pages).some((page) => page.missing > 0)) throw cutOff(run)
  return pages
}

/** The last page and the dictionary may be cut off. One that lacks part of its header is left out. */
export function openPrefix(run: PageRun): Pages {
  const { codec } = run
  if (codec === 'LZO' || !CODECS.includes(codec)) {
    throw new ParquetFetchError('UNSUPPORTED', `The ${codec} codec is not supported. Rewrite the file with ZSTD.`)
  }
  const dictionary = run.dictionary && openPage(run.dictionary, run)
  const data: Page[] = []
  for (const [index, bytes] of run.pages.entries()) {
    const page = openPage(bytes, run)
    if (page?.missing !== 0 && index < run.pages.length - 1) throw cutOff(run)
    if (page) data.push(page)
  }
  if ((dictionary && dictionary.kind !== 'dictionary') || data.some((page) => page.kind === 'dictionary')) {
    throw damaged(`${columnName(run)} has a dictionary page out of place`)
  }
  return { codec, dictionary, data }
}

export function allPages({ dictionary, data }: Pages): Page[] {
  return dictionary ? [dictionary, ...data] : data
}

export function countValues(pages: Page[]): number {
  return pages.reduce((sum, page) => sum + page.numValues, 0)
}

export function uncompressedBytes(pages: Page[]): number {
  return pages.reduce((sum, page) => sum + page.uncompressedBytes, 0)
}

export function requireDictionary({ dictionary }: Pages, leaf: Leaf): Page {
  if (dictionary === undefined) throw damaged(`${columnName({ leaf })} lacks its dictionary page`)
  return dictionary
}

export function checkRows(leaf: Leaf, found: number, expected: number): void {
  if (found === expected) return
  throw damaged(`pages of ${columnName({ leaf })} hold ${found} rows where ${expected} are stated`)
}

export function columnName({ leaf }: Pick<PageRun, 'leaf'>): string {
  return `column "${leaf.path.join('.')}"`
}

export function bitWidth(maxLevel: number): number {
  return 32 - Math.clz32(maxLevel)
}

function isUnsupported(encoding: string): boolean {
  return !ENCODINGS.includes(encoding) || encoding === 'GROUP_VAR_INT' || encoding === 'ALP'
}

function cutOff(run: PageRun): Error {
  return damaged(`a page of ${columnName(run)} is cut off`)
}

function openPage(bytes: Uint8Array, run: PageRun): Page | undefined {
  const header = parsePageHeader(bytes, 0)
  if (header === undefined) return undefined
  const body = bytes.subarray(header.length - header.bodyBytes, header.length)
  const missing = header.bodyBytes - body.length
  const checksum = run.verifyChecksums ? header.checksum : undefined
  if (checksum !== undefined && missing === 0 && crc32(body) !== (checksum | 0)) {
    throw new ParquetFetchError(
      'INVALID_FILE',
      `A page of ${columnName(run)} fails its checksum, so its data is damaged. ` +
        'Write or copy the file again, or read it as it is with `verifyChecksums: false`.',
    )
  }
  const unknown = [header.encoding, header.repetitionEncoding, header.definitionEncoding].find(isUnsupported)
  if (header.kind !== 'other' && unknown) {
    throw new ParquetFetchError(
      'UNSUPPORTED',
      `A page of ${columnName(run)} has the encoding ${unknown}, which is not supported. Rewrite the file without it.`,
    )
  }
  return Object.assign(header, { bytes, body, missing, unverified: checksum !== undefined && missing > 0 })
}
