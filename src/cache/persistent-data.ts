// File bytes in persistent storage. A record holds the ranges of one file that arrived together, and its key lists
// them, so the keys alone say what is stored: `URL SIZE VERSION offset+length,offset+length`.

import { endOf } from '../base/byte-range.ts'
import type { ByteRange } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import type { PendingRead } from '../io/pending-read.ts'
import type { UncachedFile } from '../io/types.ts'
import { cover } from './cover.ts'
import { packRecord, unpackRecord } from './record.ts'
import { StorageGuard } from './storage-guard.ts'
import type { CachedFooter, ListableStorage } from './types.ts'

/** A record is written once it has this much, or has waited this long for more. */
const RECORD = { bytes: 2 ** 20, ranges: 64, milliseconds: 50 }

type Regions = CachedFooter['regions']

interface StoredRange extends ByteRange {
  record: string
}

interface Batch {
  file: Pick<UncachedFile, 'size' | 'version'>
  regions: Regions
  bytes: number
  timer: ReturnType<typeof setTimeout>
}

/** Never rejects and never hangs: broken storage is a miss. */
export class PersistentData {
  readonly maxSize: number
  readonly #storage: ListableStorage
  readonly #guard = new StorageGuard()
  readonly #batches = new Map<string, Batch>()
  readonly #loading = new Map<string, Promise<Regions | undefined>>()

  constructor(storage: ListableStorage, maxSize: number) {
    this.maxSize = maxSize
    this.#storage = storage
  }

  /** Each run lists the file's records anew, and so finds what other tabs have stored. */
  async open(file: UncachedFile): Promise<PersistentFile> {
    const records = (await this.#guard.read(() => this.#storage.keys(`${file.key} `))) ?? []
    return new PersistentFile(this, rangesOf(records), file)
  }

  /** Undefined where the record is gone or damaged. */
  async load({ record, offset, length }: StoredRange): Promise<Uint8Array | undefined> {
    const loading = this.#loading.get(record) ?? this.#load(record).finally(() => this.#loading.delete(record))
    this.#loading.set(record, loading)
    return (await loading)?.find((region) => region.offset === offset && region.bytes.length === length)?.bytes
  }

  store({ key, size, version }: UncachedFile, offset: number, bytes: Uint8Array): void {
    if (this.#guard.unwritten > this.maxSize) return
    const batch = this.#batches.get(key) ?? {
      file: { size, version },
      regions: [],
      bytes: 0,
      timer: setTimeout(() => this.#write(key, batch), RECORD.milliseconds),
    }
    this.#batches.set(key, batch)
    batch.bytes += bytes.length
    batch.regions.push({ offset, bytes })
    if (batch.regions.length >= RECORD.ranges || batch.bytes >= Math.min(RECORD.bytes, this.maxSize / 8))
      this.#write(key, batch)
  }

  touch(record: string): void {
    this.#storage.touch?.(record)
  }

  flush(): Promise<void> {
    for (const [key, batch] of this.#batches) this.#write(key, batch)
    return this.#guard.flush()
  }

  async clear(): Promise<void> {
    for (const { timer } of this.#batches.values()) clearTimeout(timer)
    this.#batches.clear()
    await this.#guard.attempt(() => this.#storage.clear())
  }

  async #load(record: string): Promise<Regions | undefined> {
    const found = await this.#guard.read(async () => unpackRecord(record, await this.#storage.get(record)))
    // Left in place, it would hide the sound record that is about to replace it.
    if (found === undefined) this.#guard.write(() => this.#storage.delete(record))
    return found?.regions
  }

  #write(key: string, { file, regions, bytes, timer }: Batch): void {
    clearTimeout(timer)
    this.#batches.delete(key)
    const record = `${key} ${regions.map((region) => `${region.offset}+${region.bytes.length}`).join()}`
    this.#guard.write(() => this.#storage.put(record, packRecord(record, { ...file, confirmedAt: 0, regions })), bytes)
  }
}

/** What storage held of one version of a file when a run opened it. */
export class PersistentFile {
  readonly #data: PersistentData
  readonly #ranges: StoredRange[]
  readonly #file: UncachedFile
  #stored = 0

  constructor(data: PersistentData, ranges: StoredRange[], file: UncachedFile) {
    this.#data = data
    this.#ranges = ranges
    this.#file = file
  }

  read(read: PendingRead): void {
    for (const { item, ...piece } of cover(this.#ranges, read)) {
      const part = read.delegate(piece)
      if (item === undefined) this.#fetch(part)
      else this.#load(part, item).catch((error) => part.fail(error))
    }
  }

  keep(offset: number, bytes: Uint8Array): void {
    // Past this, a scan would only push out what it has stored itself.
    if (this.#stored + bytes.length > this.#data.maxSize) return
    this.#stored += bytes.length
    this.#data.store(this.#file, offset, bytes)
  }

  /** The range was served from memory, so its records should not be the next to go. */
  touch(range: ByteRange): void {
    for (const { item } of cover(this.#ranges, range)) if (item) this.#data.touch(item.record)
  }

  async #load(read: PendingRead, range: StoredRange): Promise<void> {
    const bytes = await this.#data.load(range)
    if (bytes === undefined) return this.#fetch(read)
    this.#file.serve(read, bytes, range.offset, read.length)
  }

  #fetch(read: PendingRead): void {
    this.#file.fetch(read)
    quiet(read.result.then((bytes) => this.keep(read.offset, bytes)))
  }
}

/** In order. Two tabs may have stored the same bytes, so a range that lies within another is left out. */
function rangesOf(records: string[]): StoredRange[] {
  const all = records.flatMap((record) =>
    Array.from(record.slice(record.lastIndexOf(' ')).matchAll(/(\d+)\+(\d+)/g), ([, offset, length]) => ({
      record,
      offset: Number(offset),
      length: Number(length),
    })),
  )
  let end = 0
  return all
    .sort((a, b) => a.offset - b.offset)
    .filter((range) => {
      const reachesFurther = endOf(range) > end
      end = Math.max(end, endOf(range))
      return reachesFurther
    })
}
