import { hasCode, ParquetFetchError } from '../../base/errors.ts'
import type { FileRef } from '../../io/types.ts'
import type { ListedFile } from '../../stores/store.ts'
import type { SourceContext } from '../table-source.ts'
import type { Clock } from '../tables/clock.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { listFolder, probeUpwards, readIfPresent, readListed, readWhole } from '../tables/files.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { fileBelow } from '../tables/paths.ts'
import { numberedFiles } from './numbered-files.ts'

const MAX_SNAPSHOT_VERSION = 3
const FIRST_SNAPSHOT = 1
/** The hinted snapshot, and two more: the hint is written just after each commit, which is often two snapshots. */
const FIRST_WAVE = 3

export interface PaimonSnapshot {
  id: number
  schemaId: number
  time: number
  /** The base list, then the delta list. `hasRecords`: the snapshot's counts say that it names a manifest. */
  manifestLists: { ref: FileRef; hasRecords: boolean }[]
  indexManifest: FileRef | undefined
}

/** A table's `snapshot/` folder, for one scan. */
export class SnapshotFiles {
  readonly #root: string
  readonly #prefix: string
  readonly #context: SourceContext
  readonly #latest: string | undefined
  #listed: Map<number, ListedFile> | undefined

  /** `latest` is the newest id, where a catalog has given it. */
  constructor(root: string, context: SourceContext, latest?: string, listed?: ListedFile[]) {
    this.#root = root
    this.#prefix = `${root}snapshot/snapshot-`
    this.#context = context
    this.#latest = latest
    this.#listed = listed && numberedFiles(listed, this.#prefix)
  }

  /** `known` is the URL of a snapshot that exists. */
  async read(id: number, known?: string): Promise<PaimonSnapshot | undefined> {
    const file = this.#listed?.get(id)
    const bytes = await (file
      ? readListed(file, this.#context)
      : readIfPresent(this.#prefix + id, this.#context, known))
    return bytes && this.#parse(id, bytes)
  }

  /** Undefined for a table that has had no commit. */
  async newest(): Promise<PaimonSnapshot | undefined> {
    if (this.#latest !== undefined) return this.#required(Number(this.#latest))
    const hinting = this.#hint('LATEST')
    const [hint, newest] = await Promise.all([hinting, this.#listed ? this.#newestListed() : this.#search(hinting)])
    if (hint !== undefined && hint > (newest?.id ?? 0)) {
      // It may have been committed since the listing.
      const hinted = await this.read(hint)
      if (hinted) return hinted
      throw damaged(this.#prefix + hint, 'it is missing, though snapshot/LATEST names it')
    }
    if (newest || this.#listed) return newest
    const cause = 'there is no snapshot/LATEST and no first snapshot, so it may be empty or may have lost its hints.'
    throw new ParquetFetchError('NOT_FOUND', `${cause} Read it from a store that can list.`, { url: this.#root })
  }

  async clock(): Promise<Clock> {
    const [newest, earliest] = await Promise.all([this.newest(), this.#hint('EARLIEST')])
    const last = newest?.id ?? 0
    return {
      first: earliest !== undefined && earliest <= last ? earliest : FIRST_SNAPSHOT,
      last,
      readTime: async (id) => (id === last ? newest : await this.read(id, this.#prefix + last))?.time,
    }
  }

  async #search(hinting: Promise<number | undefined>): Promise<PaimonSnapshot | undefined> {
    const hint = await hinting
    // An old hint may name a snapshot that has expired.
    const hinted = await this.#newestFrom(hint).catch((error) =>
      hasCode(error, 'INVALID_FILE') && error.url === this.#prefix + hint ? undefined : Promise.reject(error),
    )
    if (hinted) return hinted
    const files = await listFolder(`${this.#root}snapshot/`, this.#context)
    this.#listed = files && numberedFiles(files, this.#prefix)
    return files ? this.#newestListed() : this.#newestFrom((await this.#hint('EARLIEST')) ?? FIRST_SNAPSHOT)
  }

  async #newestListed(): Promise<PaimonSnapshot | undefined> {
    const last = [...(this.#listed?.keys() ?? [])].reduce((most, id) => Math.max(most, id), 0)
    return last > 0 ? this.#required(last) : undefined
  }

  async #required(id: number): Promise<PaimonSnapshot> {
    return (await this.read(id)) ?? this.#parse(id, await readWhole({ url: this.#prefix + id }, this.#context))
  }

  async #newestFrom(first: number | undefined): Promise<PaimonSnapshot | undefined> {
    if (first === undefined) return undefined
    let newest: PaimonSnapshot | undefined
    const start = { first, width: FIRST_WAVE }
    for await (const { number, bytes } of probeUpwards((id) => this.#prefix + id, start, this.#context)) {
      newest = this.#parse(number, bytes)
    }
    return newest
  }

  async #hint(name: string): Promise<number | undefined> {
    const text = new TextDecoder()
      .decode(await readIfPresent(`${this.#root}snapshot/${name}`, this.#context, `${this.#root}schema/schema-0`))
      .trim()
    return /^\d{1,15}$/.test(text) ? Number(text) : undefined
  }

  #parse(id: number, bytes: Uint8Array): PaimonSnapshot {
    const url = this.#prefix + id
    const json = new Members(parseJson(bytes, url), url)
    const version = json.optional('version', 'count') ?? 1
    if (version > MAX_SNAPSHOT_VERSION) throw unsupported(url, `Paimon's snapshot version ${version}`)
    const makeRef = (name: string): FileRef =>
      manifestRef(this.#root, json.text(name), json.optional(`${name}Size`, 'count'))
    const added = json.optional('deltaRecordCount', 'integer') ?? 0
    const before = (json.optional('totalRecordCount', 'integer') ?? added) - added
    return {
      id,
      schemaId: json.count('schemaId'),
      time: json.integer('timeMillis'),
      manifestLists: [
        { ref: makeRef('baseManifestList'), hasRecords: before > 0 },
        { ref: makeRef('deltaManifestList'), hasRecords: added > 0 },
      ],
      indexManifest: json.has('indexManifest') ? makeRef('indexManifest') : undefined,
    }
  }
}

export function manifestRef(root: string, name: string, size: number | undefined): FileRef {
  return { url: fileBelow(root, `manifest/${name}`), size, immutable: true }
}
