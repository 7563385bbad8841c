import { ParquetFetchError } from '../base/errors.ts'
import { refuseOptions } from '../base/known-options.ts'
import { checkStore, type Store } from './store.ts'

const FORMAT_VERSION = 1
/** Less than the smallest part, so that every store can refuse a second entry of the same number. */
const MAX_CHECKPOINT_BYTES = 4 * 2 ** 20
/** Enough for every safe integer, so that names sort as numbers do. */
const DIGITS = 16

export interface Checkpoint {
  id: number
  state: unknown
}

export interface Checkpoints {
  /** The entry with the highest number. */
  latest(): Promise<Checkpoint | undefined>
  /** `state` is stored as JSON. A number that is taken is ALREADY_EXISTS. */
  add(id: number, state: unknown): Promise<void>
}

/**
 * Numbered, write-once entries in a folder of the store.
 * @example
 * const checkpoints = openCheckpoints(store, '_checkpoints')
 * const last = await checkpoints.latest()
 * await checkpoints.add(last ? last.id + 1 : 0, { cursor })
 */
export function openCheckpoints(store: Store, folder: string): Checkpoints
export function openCheckpoints(store: Store, folder: string, given?: unknown): Checkpoints {
  refuseOptions('openCheckpoints', given)
  checkStore(store)
  if (typeof folder !== 'string') {
    throw new ParquetFetchError('INVALID_QUERY', "`openCheckpoints` needs a folder, such as '_checkpoints'.")
  }
  const prefix = folder === '' || folder.endsWith('/') ? folder : `${folder}/`
  const pathOf = (id: number): string => `${prefix}${String(id).padStart(DIGITS, '0')}.json`
  return {
    async latest(given?: unknown) {
      refuseOptions('latest', given)
      let newest = -1
      for await (const { path } of store.list(prefix)) {
        const id = Number.parseInt(path.slice(prefix.length), 10)
        if (id > newest && path === pathOf(id)) newest = id
      }
      return newest < 0 ? undefined : readEntry(store, pathOf(newest), newest)
    },
    async add(id, state, given?: unknown) {
      refuseOptions('add', given)
      const bytes = encodeEntry(id, state)
      const writer = await store.createAtomic(pathOf(id), { contentType: 'application/json' })
      await writer.write(bytes)
      await writer.commit()
    },
  }
}

function encodeEntry(id: number, state: unknown): Uint8Array {
  if (!Number.isSafeInteger(id) || id < 0) {
    throw new ParquetFetchError('INVALID_QUERY', "A checkpoint's id must be a whole number, 0 or more.")
  }
  let text: string
  try {
    text = JSON.stringify({ version: FORMAT_VERSION, id, state }, refuseLoss)
  } catch (cause) {
    const message =
      "A checkpoint's state must be JSON. Turn a bigint, NaN, Map, Set or byte array into text or an array."
    throw new ParquetFetchError('INVALID_QUERY', message, { cause })
  }
  const bytes = new TextEncoder().encode(`${text}\n`)
  checkSize(bytes.length)
  return bytes
}

/** JSON would store these as something else, without a word. */
function refuseLoss(key: string, value: unknown): unknown {
  const isCollection = value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)
  if (isCollection || (typeof value === 'number' && !Number.isFinite(value))) {
    throw new TypeError(`JSON cannot hold the value of "${key}".`)
  }
  return value
}

function checkSize(size: number, url?: string): void {
  if (size <= MAX_CHECKPOINT_BYTES) return
  const message = `A checkpoint has at most ${MAX_CHECKPOINT_BYTES} bytes. Keep large state in a file of its own.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', message, { url })
}

async function readEntry(store: Store, url: string, id: number): Promise<Checkpoint> {
  const file = await store.open(url)
  try {
    checkSize(file.size, url)
    const entry = parseEntry(await file.read(file.size))
    if (typeof entry?.version === 'number' && entry.version > FORMAT_VERSION) {
      const message = `The checkpoint has format version ${entry.version}. Update parquet-fetch to read it.`
      throw new ParquetFetchError('UNSUPPORTED', message, { url })
    }
    if (entry?.version === FORMAT_VERSION && entry.id === id) return { id, state: entry.state }
    throw new ParquetFetchError('INVALID_FILE', 'This is not a checkpoint. Delete it to go on from the one before.', {
      url,
    })
  } finally {
    await file.close()
  }
}

function parseEntry(bytes: Uint8Array): { version?: unknown; id?: unknown; state?: unknown } | undefined {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    return undefined
  }
}
