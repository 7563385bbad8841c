import { quiet } from '../../base/quiet.ts'
import type { ListedFile } from '../../stores/store.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { inWaves, listedRef, listFolder, readListed, readWhole, widthFor } from '../tables/files.ts'
import { type Commit, type DeltaLog, LOG_FOLDER, type LogSegment, readHint, versionName } from './log.ts'
import { probedLog } from './probed-log.ts'

const COMMIT = /^(\d{20})\.json$/
/** A classic checkpoint, one part of several, or a V2 checkpoint. */
const CHECKPOINT = /^(\d{20})\.checkpoint\.(?:parquet|(\d{10})\.(\d{10})\.parquet|[^.]+\.(?:json|parquet))$/
/** One page of S3's. A longer log is listed from its last checkpoint on. */
const SHORT_LOG = 1000
/** Larger commits would fill the cache, and push out what is used more often. */
const MAX_CACHED_COMMIT = 256 << 10

interface Listing {
  commits: Map<number, ListedFile>
  /** Only those that have all their parts. */
  checkpoints: Map<number, ListedFile[]>
  /** -1 if there is none. */
  newest: number
}

/** `listed` is every file of the table, where they have just been listed. */
export async function openLog(root: string, context: SourceContext, listed?: ListedFile[]): Promise<DeltaLog> {
  const folder = root + LOG_FOLDER
  const hint = listed ? undefined : quiet(readHint(root, context))
  const start = listed ?? (await listFolder(folder, context, { limit: SHORT_LOG }))
  if (!start) return probedLog(root, await hint, context)

  let whole = listed || start.length < SHORT_LOG ? parseListing(folder, start) : undefined
  const listFrom = async (after?: string): Promise<Listing> =>
    parseListing(folder, (await listFolder(folder, context, { after })) ?? [])
  const wholeListing = async (): Promise<Listing> => (whole ??= await listFrom())
  const read = async (version: number, file: ListedFile): Promise<Commit> => ({
    version,
    url: file.url,
    bytes: await (file.size > MAX_CACHED_COMMIT ? readWhole(listedRef(file), context) : readListed(file, context)),
  })

  async function listingFor(version: number | undefined): Promise<Listing> {
    const from = whole ? undefined : (await hint)?.version
    const recent = from !== undefined && from <= (version ?? from) ? await listFrom(versionName(from)) : undefined
    return recent && checkpointAt(recent, version ?? recent.newest) >= 0 ? recent : wholeListing()
  }

  return {
    async segment(wanted): Promise<LogSegment | undefined> {
      const listing = await listingFor(wanted)
      const version = wanted ?? listing.newest
      if (version < 0 || version > listing.newest) return undefined
      const base = checkpointAt(listing, version)
      const commits: [number, ListedFile][] = []
      for (let next = base + 1; next <= version; next++) {
        const file = listing.commits.get(next)
        // Old commits are cleaned away once a checkpoint covers them.
        if (!file && wanted !== undefined && (version < firstCommit(listing, next) || next === 0)) return undefined
        if (!file) throw damaged(`${folder}${versionName(next)}.json`, 'it is missing, and no checkpoint covers it')
        commits.push([next, file])
      }
      const parts = listing.checkpoints.get(base)?.map(listedRef)
      return {
        checkpoint: parts && { version: base, parts },
        commits: inWaves(commits, (entry) => read(...entry), widthFor(commits.map(([, file]) => file.size))),
      }
    },
    async span() {
      const { commits, checkpoints, newest } = await wholeListing()
      const last = commits.has(newest) ? newest : newest - 1
      let first = last + 1
      for (let version = last; commits.has(version); version--) {
        if (version === 0 || checkpoints.has(version) || checkpoints.has(version - 1)) first = version
      }
      return { first, last }
    },
    async commit(version) {
      const file = (await wholeListing()).commits.get(version)
      return file && read(version, file)
    },
    modified: (version) => whole?.commits.get(version)?.modified,
  }
}

function parseListing(folder: string, files: ListedFile[]): Listing {
  const listing: Listing = { commits: new Map(), checkpoints: new Map(), newest: -1 }
  const partsFound = new Map<string, ListedFile[]>()
  for (const file of files) {
    const name = file.url.startsWith(folder) ? file.url.slice(folder.length) : ''
    const commit = COMMIT.exec(name)
    // A writer that fails may leave an empty checkpoint.
    const match = commit ?? (file.size > 0 ? CHECKPOINT.exec(name) : null)
    if (!match) continue
    const [version, part = 1, parts = 1] = match.slice(1).map((digits) => (digits ? Number(digits) : undefined))
    if (version === undefined || part < 1 || part > parts) continue
    if (!Number.isSafeInteger(version)) throw damaged(file.url, 'its version is too large')
    listing.newest = Math.max(listing.newest, version)
    if (commit) {
      listing.commits.set(version, file)
      continue
    }
    const key = parts > 1 ? `${version} ${parts}` : name
    const found = partsFound.get(key) ?? []
    partsFound.set(key, found)
    if (found.push(file) === parts) listing.checkpoints.set(version, found)
  }
  return listing
}

/** The version of the newest checkpoint at or below `version`, or -1. */
function checkpointAt({ checkpoints }: Listing, version: number): number {
  return [...checkpoints.keys()].reduce((best, other) => (other <= version ? Math.max(best, other) : best), -1)
}

function firstCommit({ commits }: Listing, from: number): number {
  return [...commits.keys()].reduce((first, other) => (other >= from ? Math.min(first, other) : first), Infinity)
}
