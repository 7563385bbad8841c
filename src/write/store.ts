import { hasCode, ParquetFetchError } from '../base/errors.ts'
import { checkOptionNames, type OptionNames, refuseOptions } from '../base/known-options.ts'
import type { Limits } from '../base/limits.ts'
import { type AtomicWriter, type SeekableFile, STORE_OPTIONS, type StoreOptions } from '../base/options.ts'
import { isTemporaryName } from '../base/token.ts'
import { createIo } from '../io/io.ts'
import type { IoSession } from '../io/types.ts'
import { registerStore, type StoreHandle } from '../stores/handle.ts'
import { asFolder, isWebUrl, locationOf, pathBelow, urlBelow } from '../stores/location.ts'
import { createR2Store } from '../stores/r2.ts'
import { isR2Bucket, type R2Bucket } from '../stores/r2-binding.ts'
import { createResolver } from '../stores/resolve.ts'
import type { ByteStore } from '../stores/store.ts'

/** A listing is held whole to be sorted. */
const MAX_STORE_LISTING = 1_000_000

export interface StoreEntry {
  path: string
  size: number
}

/** The files below one root. Paths are relative to it, divided by `/`, and never encoded. */
export interface Store {
  /** Every file whose path starts with `prefix`, at any depth, sorted by path. */
  list(prefix?: string): AsyncIterable<StoreEntry>
  open(path: string): Promise<SeekableFile>
  /** The file appears whole on `commit()`, or not at all. Without `overwrite`, `commit()` refuses a taken path. */
  createAtomic(path: string, options?: { overwrite?: boolean; contentType?: string }): Promise<AtomicWriter>
  /** True for files only. */
  exists(path: string): Promise<boolean>
  /** Deletes one file, if it is there. */
  delete(path: string): Promise<void>
  /** Makes a folder and its parents, where the store has folders. Writing a file does so too. */
  mkdirs(path: string): Promise<void>
}

const CREATE_OPTIONS: OptionNames<Parameters<Store['createAtomic']>[1]> = { overwrite: true, contentType: true }

/** `schemes` are the local stores of the runtime. */
export function createStore(
  target: string | URL | R2Bucket,
  options: StoreOptions,
  schemes: Record<string, ByteStore>,
  limits?: Limits,
): Store {
  checkOptionNames('openStore', options, STORE_OPTIONS)
  const handle = connect(target, options, schemes)
  const { store, location } = handle
  const io = createIo({ stores: () => store, limits })
  const session = (): IoSession => io.session({ signal: new AbortController().signal })
  const urlOf = (path: string): string => urlBelow(location, checkPath(path))

  const opened: Store = {
    async *list(prefix = '', given?: unknown) {
      refuseOptions('list', given)
      // The last name is only the start of one, so `.` is a fair prefix.
      checkPath(typeof prefix === 'string' ? `${prefix}*` : prefix)
      const entries: StoreEntry[] = []
      for await (const { url, size } of session().list(urlBelow(location, prefix))) {
        if (url.endsWith('/')) continue
        if (entries.push({ path: pathBelow(location, url), size }) > MAX_STORE_LISTING) {
          const message = `A listing has at most ${MAX_STORE_LISTING} files. Use a longer prefix.`
          throw new ParquetFetchError('LIMIT_EXCEEDED', message, { url: location })
        }
      }
      yield* entries.sort((a, b) => compareCodePoints(a.path, b.path))
    },
    async open(path, given?: unknown) {
      refuseOptions('open', given)
      const requests = session()
      return requests.seekable(await requests.open({ url: urlOf(path) }))
    },
    async createAtomic(path, given = {}) {
      checkOptionNames('createAtomic', given, CREATE_OPTIONS)
      const { overwrite, contentType } = given
      if (!store.create) throw new ParquetFetchError('UNSUPPORTED', 'This store is read-only.', { url: location })
      return store.create(urlOf(path), { overwrite: overwrite === true, contentType }, session())
    },
    async exists(path, given?: unknown) {
      refuseOptions('exists', given)
      return session()
        .open({ url: urlOf(path) })
        .then(
          () => true,
          (error) => (hasCode(error, 'NOT_FOUND') ? false : Promise.reject(error)),
        )
    },
    async delete(path, given?: unknown) {
      refuseOptions('delete', given)
      await store.delete?.(urlOf(path), session())
    },
    async mkdirs(path, given?: unknown) {
      refuseOptions('mkdirs', given)
      const url = path === '' ? location : urlOf(typeof path === 'string' ? path.replace(/\/$/, '') : path)
      await store.mkdirs?.(url)
    },
  }
  registerStore(opened, handle)
  return opened
}

export function checkStore(store: Store): void {
  if (typeof store?.createAtomic === 'function') return
  throw new ParquetFetchError(
    'INVALID_QUERY',
    'The first argument is not a store. Get one with `await openStore(url)`.',
  )
}

function connect(
  target: string | URL | R2Bucket,
  options: StoreOptions,
  schemes: Record<string, ByteStore>,
): StoreHandle {
  if (isR2Bucket(target)) return { store: createR2Store(target, options), location: 'r2://bucket/', options }
  if (typeof target !== 'string' && !(target instanceof URL)) {
    throw new ParquetFetchError(
      'INVALID_QUERY',
      "`openStore` takes a URL such as 's3://bucket/folder/', or an R2 binding.",
    )
  }
  const location = asFolder(String(target))
  if (isWebUrl(location)) {
    const message = 'A web address cannot be listed or written. Use s3://bucket/ with an `endpoint`.'
    throw new ParquetFetchError('UNSUPPORTED', message, { url: location })
  }
  const resolve = createResolver({ stores: { [`${locationOf(location).scheme}://`]: options }, schemes })
  return { store: resolve(location), location, options }
}

function checkPath(path: string): string {
  // Windows divides folders by backslashes too.
  const isName = (name: string): boolean => !['', '.', '..'].includes(name) && !isTemporaryName(name)
  if (typeof path === 'string' && !/[\0\p{Surrogate}]/u.test(path) && path.split(/[/\\]/).every(isName)) return path
  throw new ParquetFetchError(
    'INVALID_QUERY',
    `${JSON.stringify(path)} is not a path inside the store. Write it as 'folder/file', with no empty, \`.\` or \`..\` part.`,
  )
}

/** The order of UTF-8 bytes, which `<` on strings is not. */
function compareCodePoints(a: string, b: string): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}
