import { hasCode, ParquetFetchError } from '../../base/errors.ts'
import { collect } from '../../base/wave.ts'
import type { FileRef } from '../../io/types.ts'
import type { SourceContext } from '../table-source.ts'
import { overLimit } from '../tables/errors.ts'
import { inWaves, probe, probeUpwards, readIfPresent, readWhole } from '../tables/files.ts'
import { MAX_PROBED_FILES } from '../tables/limits.ts'
import { fileBelow } from '../tables/paths.ts'
import { inMemory, SMALL_CHECKPOINT } from './checkpoint.ts'
import { type CheckpointHint, type Commit, type DeltaLog, LOG_FOLDER, type LogSegment, versionName } from './log.ts'

/** Writers make a checkpoint every ten commits by default, so one wave finds the end of most logs. */
const FIRST_WAVE = 12

/** The log on a host that cannot list. */
export function probedLog(root: string, hint: CheckpointHint | undefined, context: SourceContext): DeltaLog {
  const resolve = (name: string): string => fileBelow(root, LOG_FOLDER + name)
  const commitUrl = (version: number): string => resolve(`${versionName(version)}.json`)
  /** A file that is known to be there. */
  let known = hint && resolve('_last_checkpoint')

  async function commit(version: number): Promise<Commit | undefined> {
    const bytes = await readIfPresent(commitUrl(version), context, known)
    return bytes && { version, url: commitUrl(version), bytes }
  }

  async function* commitsFrom(first: number, last = Number.POSITIVE_INFINITY): AsyncGenerator<Commit> {
    if (first > last) return
    const width = Math.min(FIRST_WAVE, last - first + 1)
    for await (const { number, bytes } of probeUpwards(commitUrl, { first, width, known }, context)) {
      known ??= commitUrl(number)
      yield { version: number, url: commitUrl(number), bytes }
      if (number === last) return
    }
  }

  /** Undefined unless all its parts are there. */
  async function findCheckpoint(wanted: CheckpointHint): Promise<LogSegment['checkpoint']> {
    const find = async (name: string): Promise<FileRef> => {
      const url = resolve(name)
      const isSmall = (wanted.bytes ?? Number.POSITIVE_INFINITY) <= SMALL_CHECKPOINT || name.endsWith('.json')
      if (isSmall) return inMemory(url, await readWhole({ url }, context))
      const { size, version } = await context.session.open({ url })
      return { url, size, etag: version, listed: true }
    }
    try {
      return { version: wanted.version, parts: await collect(inWaves(checkpointNames(wanted, root), find)) }
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND') || hasCode(error, 'ACCESS_DENIED')) return undefined
      throw error
    }
  }

  /** Goes back from a version to commit 0 or to a classic checkpoint, the only kind whose name can be known. */
  async function segmentBelow(last: number): Promise<LogSegment | undefined> {
    const commits: Commit[] = []
    for (let top = last; top >= 0; top -= FIRST_WAVE) {
      if (commits.length > MAX_PROBED_FILES) throw overLimit(root, 'versions to try one by one', MAX_PROBED_FILES)
      const versions = Array.from({ length: Math.min(FIRST_WAVE, top + 1) }, (_, at) => top - at)
      const found = versions.map((version) => Promise.all([findCheckpoint({ version }), commit(version)]))
      for (const [checkpoint, entry] of await Promise.all(found)) {
        if (checkpoint) return { checkpoint, commits: commits.reverse() }
        if (!entry) return undefined
        commits.push(entry)
      }
    }
    return { commits: commits.reverse() }
  }

  /** Asks for commit 0 by itself too, so that a refusal or a cleaned log is reported as what it is. */
  async function* wholeLog(): AsyncGenerator<Commit> {
    let isEmpty = true
    try {
      for await (const entry of commitsFrom(0)) {
        isEmpty = false
        yield entry
      }
    } catch (error) {
      if (!isEmpty || !hasCode(error, 'INVALID_FILE')) throw error
    }
    if (!isEmpty) return
    const first = await probe(commitUrl(0), context)
    if (hasCode(first, 'ACCESS_DENIED')) throw first
    const cause = 'there is no Delta log here with a first commit or a checkpoint that `_last_checkpoint` names.'
    const remedy = 'Check the address. A log whose start was cleaned away needs that file, or a store that can list.'
    throw new ParquetFetchError('NOT_FOUND', `${cause} ${remedy}`, { url: root })
  }

  return {
    async segment(version) {
      if (hint && hint.version <= (version ?? hint.version)) {
        const later = collect(commitsFrom(hint.version + 1, version))
        const [checkpoint, commits] = await Promise.all([findCheckpoint(hint), later])
        const last = hint.version + commits.length
        if (last < (version ?? last)) return undefined
        const segment = checkpoint ? { checkpoint, commits } : await segmentBelow(last)
        if (segment) return segment
      }
      return version === undefined ? { commits: wholeLog() } : segmentBelow(version)
    },
    async span() {
      let last = hint?.version ?? -1
      for await (const { version } of hint ? commitsFrom(hint.version + 1) : wholeLog()) last = version
      return { first: 0, last }
    },
    commit,
    modified: () => undefined,
  }
}

function checkpointNames({ version, parts = 1, name }: CheckpointHint, root: string): string[] {
  const stem = `${versionName(version)}.checkpoint`
  if (name?.startsWith(stem)) return [name]
  if (parts <= 1) return [`${stem}.parquet`]
  if (parts > MAX_PROBED_FILES) throw overLimit(root, 'parts in one checkpoint', MAX_PROBED_FILES)
  const padded = (number: number): string => String(number).padStart(10, '0')
  return Array.from({ length: parts }, (_, at) => `${stem}.${padded(at + 1)}.${padded(parts)}.parquet`)
}
