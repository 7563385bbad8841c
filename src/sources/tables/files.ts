// Reads of a table's metadata. What is cached is shared between scans, so nothing may write to it.

import { hasCode, type ParquetFetchError } from '../../base/errors.ts'
import { hashText } from '../../base/hash.ts'
import type { Limits } from '../../base/limits.ts'
import { Lru } from '../../base/lru.ts'
import { collect, wave } from '../../base/wave.ts'
import type { FileRef, OpenedFile } from '../../io/types.ts'
import type { ListedFile } from '../../stores/store.ts'
import { checkFileCount } from '../limits.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged, overLimit } from './errors.ts'
import { MAX_PROBED_FILES, METADATA_AT_ONCE } from './limits.ts'

const TAIL_BYTES = 64 << 10
const BYTES_AT_ONCE = 8 << 20

/** The results in order, with a wave of them under way at a time. */
export function inWaves<Item, Result>(
  items: readonly Item[],
  start: (item: Item) => Promise<Result>,
  width = METADATA_AT_ONCE,
): AsyncGenerator<Result> {
  return wave(items, start, () => width)
}

/** The width of a wave of files of these sizes, each of which is held whole while it waits for its turn. */
export function widthFor(sizes: readonly number[], most = METADATA_AT_ONCE): number {
  const largest = sizes.reduce((size, other) => Math.max(size, other), 1)
  return Math.min(most, Math.max(2, Math.floor(BYTES_AT_ONCE / largest)))
}

/** The value that all files of one scan share under `key`. */
export function perScan<Value>({ shared }: SourceContext, key: unknown, make: () => Value): Value {
  if (!shared.has(key)) shared.set(key, make())
  return shared.get(key) as Value
}

/** Something that is made of files which never change. */
interface Derived<Value> {
  /** Says what it is, and with the files must never stand for another value. */
  name: string
  files: FileRef[]
  load(): Promise<Value>
  countBytes(value: Value): number
  /** Whether a cached value may be used. Default: always. */
  isSound?(value: Value): boolean
}

/** Where another user may have filled the cache, each file must first answer this one. */
export async function cached<Value>(context: SourceContext, derived: Derived<Value>): Promise<Value> {
  const { cache, session } = context
  const { name, files, load, countBytes, isSound } = derived
  const places = files.map((ref) => session.findCachePlace(ref))
  const names = files.map(({ size, etag }, at) => `${size} ${etag} ${places[at].key}`)
  const key = `${name} ${names[0]} ${names.length > 1 ? hashText(names.join('\n')) : ''}`
  const known = cache?.get(key) as Value | undefined
  if (known !== undefined && isSound?.(known) !== false) {
    const confirm = ({ url }: FileRef): Promise<unknown> =>
      perScan(context, `may read ${url}`, () => session.open({ url }))
    await Promise.all(files.filter((_, at) => places[at].shared).map(confirm))
    return known
  }
  const value = await load()
  cache?.set(key, value, countBytes(value) + 2 * key.length)
  return value
}

/** One request, and never from the table cache. */
export async function readWhole(ref: FileRef, { session }: SourceContext): Promise<Uint8Array> {
  if (ref.size === undefined) return session.readWhole(ref.url, session.limits.metadataBytes)
  checkSize(ref.url, ref.size, session.limits)
  return (await session.open(ref)).read(0, ref.size, 'index')
}

/**
 * For a file whose name is unique, or whose version a listing gave. A table that is dropped and made again reuses
 * numbered names, so those alone do not do.
 */
export function readImmutable(ref: FileRef, context: SourceContext): Promise<Uint8Array> {
  return cachedBytes(context, 'table file', ref, () => readWhole(ref, context))
}

/** Part of a file whose name is unique. Parts of one file that are asked for together are merged. */
export async function readRange(
  ref: FileRef,
  offset: number,
  length: number,
  context: SourceContext,
): Promise<Uint8Array> {
  checkSize(ref.url, length, context.session.limits)
  async function load(): Promise<Uint8Array> {
    const { file, tail } = await openShared(ref, context)
    const start = offset - (file.size - tail.length)
    const isInTail = start >= 0 && start + length <= tail.length
    return isInTail ? tail.subarray(start, start + length) : file.read(offset, length, 'index')
  }
  return cachedBytes(context, `table range ${offset} ${length}`, ref, load)
}

/** A file's bytes, or the answer that may mean that it is missing: 404, or the 403 of a bucket that may not be listed. */
export async function probe(url: string, context: SourceContext): Promise<Uint8Array | ParquetFetchError> {
  try {
    return await readWhole({ url }, context)
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND') || (hasCode(error, 'ACCESS_DENIED') && (error.status ?? 403) === 403)) return error
    throw error
  }
}

/**
 * Undefined for a missing file. A token that has run out gives 403 too, so that means "missing" only while the file
 * `known` still answers. Without `known` the file is a hint, and a true refusal comes up in what is read next.
 */
export async function readIfPresent(
  url: string,
  context: SourceContext,
  known?: string,
): Promise<Uint8Array | undefined> {
  const answer = await probe(url, context)
  if (known !== undefined && hasCode(answer, 'ACCESS_DENIED')) return confirmMissing(url, known, context)
  return answer instanceof Error ? undefined : answer
}

/** Throws if `known` is refused. The token may have been renewed meanwhile, so `url` is asked for once more. */
async function confirmMissing(url: string, known: string, context: SourceContext): Promise<Uint8Array | undefined> {
  const [, bytes] = await Promise.all([readWhole({ url: known }, context), readIfPresent(url, context)])
  return bytes
}

/** The files directly in a folder, unsorted. Undefined where the store cannot list, or the caller may not. */
export async function listFolder(
  folder: string,
  { session }: SourceContext,
  { after, limit }: { after?: string; limit?: number } = {},
): Promise<ListedFile[] | undefined> {
  const files: ListedFile[] = []
  try {
    for await (const file of session.list(folder, 0, after)) {
      if (!file.url.includes('/', folder.length)) checkFileCount(files.push(file))
      if (files.length === limit) break
    }
    return files
  } catch (error) {
    if (hasCode(error, 'UNSUPPORTED') || hasCode(error, 'ACCESS_DENIED')) return undefined
    throw error
  }
}

/** From the cache only where the listing gave a version. */
export function readListed(file: ListedFile, context: SourceContext): Promise<Uint8Array> {
  return (file.version === undefined ? readWhole : readImmutable)(listedRef(file), context)
}

export function listedRef({ url, size, version }: ListedFile): FileRef {
  return { url, size, etag: version, listed: true }
}

/**
 * Reads the numbered files from `first` on, until one is missing. The first wave has `width` of them, and later waves
 * grow. A gap that a wave shows is an error, since stopping at it would give an old version for the newest.
 * `known` is a file that exists, as for `readIfPresent`.
 */
export async function* probeUpwards(
  urlFor: (number: number) => string,
  { first, width, known }: { first: number; width: number; known?: string },
  context: SourceContext,
): AsyncGenerator<{ number: number; bytes: Uint8Array }> {
  let next = first
  for (let count = width; ; count = Math.min(METADATA_AT_ONCE, 4 * count)) {
    if (next - first > MAX_PROBED_FILES) throw overLimit(urlFor(next), 'versions to try one by one', MAX_PROBED_FILES)
    const urls = Array.from({ length: count }, (_, at) => urlFor(next + at))
    const answers = await collect(inWaves(urls, (url) => probe(url, context)))
    // A host that also answers 404 means what it says with 403.
    const refusal = answers.find((answer) => hasCode(answer, 'ACCESS_DENIED'))
    if (refusal && answers.some((answer) => hasCode(answer, 'NOT_FOUND'))) throw refusal
    for (const [at, answer] of answers.entries()) {
      const isLast = answers.slice(at).every((later) => later instanceof Error)
      const witness = next > first ? urlFor(next - 1) : known
      let bytes = answer instanceof Error ? undefined : answer
      if (!bytes && refusal && witness) bytes = await confirmMissing(urls[at], witness, context)
      // A writer may have added it between two of the requests.
      else if (!bytes && !isLast) bytes = await readIfPresent(urls[at], context)
      if (!bytes && isLast) return
      if (!bytes) throw damaged(urls[at], 'it is missing, though later versions are there')
      yield { number: next++, bytes }
      // The later refusals of this wave are out of date.
      if (answer instanceof Error) break
    }
  }
}

/**
 * Many data files may have their deletion vectors in one file, which a scan then opens once. Where the size has to be
 * asked for, the file's end comes with it, which is all of most files.
 */
function openShared(ref: FileRef, context: SourceContext): Promise<OpenedFile> {
  const { session } = context
  const files = perScan(context, openShared, () => new Lru<string, Promise<OpenedFile>>(METADATA_AT_ONCE * TAIL_BYTES))
  const key = `${ref.size} ${ref.url}`
  const opening =
    files.get(key) ??
    (ref.size === undefined
      ? session.openTail(ref, () => TAIL_BYTES)
      : session.open(ref).then((file) => ({ file, tail: new Uint8Array(0) })))
  files.set(key, opening, TAIL_BYTES)
  return opening
}

function checkSize(url: string, bytes: number, { metadataBytes }: Limits): void {
  if (!Number.isSafeInteger(bytes) || bytes < 0) throw damaged(url, `the metadata gives it a length of ${bytes}`)
  if (bytes > metadataBytes) throw overLimit(url, 'bytes to read at once', metadataBytes)
}

/** Bytes that have not been parsed yet serve only the trial that fetched them. */
async function cachedBytes(
  context: SourceContext,
  name: string,
  ref: FileRef,
  read: () => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const { trial } = context
  if (!trial) return read()
  // A read may be a view of a far larger buffer, which the cache must not keep alive.
  const own = (bytes: Uint8Array): Uint8Array =>
    bytes.length < bytes.buffer.byteLength ? new Uint8Array(bytes) : bytes
  const entry = await cached(context, {
    name,
    files: [ref],
    load: async () => ({ bytes: own(await read()), trial }),
    countBytes: ({ bytes }) => bytes.length,
    isSound: (known) => known.trial.passed || known.trial === trial,
  })
  return entry.bytes
}
