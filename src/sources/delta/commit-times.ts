// A commit's time is its in-commit timestamp, or else the modification time of its file. Copying a table destroys the
// latter, and a web host lists none, so there the time that the writer noted in the commit stands in for it.

import type { Clock } from '../tables/clock.ts'
import { unsupported } from '../tables/errors.ts'
import { actionsIn } from './actions.ts'
import type { DeltaLog } from './log.ts'

interface CommitInfo {
  url: string
  inCommit?: number
  noted?: number
}

export async function makeClock(log: DeltaLog): Promise<Clock> {
  const { first, last } = await log.span()
  const infos = new Map<number, Promise<CommitInfo | undefined>>()
  const findInfo = (version: number): Promise<CommitInfo | undefined> => {
    const info = infos.get(version) ?? readInfo(log, version)
    infos.set(version, info)
    return info
  }
  const modified = modificationTimes(log, first, last)
  const [oldest, newest] = await Promise.all([findInfo(first), findInfo(last)])
  const trustsFiles = modified.length > 0 && !isCopy(modified, oldest?.noted, newest?.noted)

  async function readTime(version: number): Promise<number | undefined> {
    if (trustsFiles && newest?.inCommit === undefined) return modified[version - first]
    const info = await findInfo(version)
    if (!info) return undefined
    const time = info.inCommit ?? (trustsFiles ? undefined : info.noted) ?? modified[version - first]
    if (time !== undefined) return time
    throw unsupported(
      info.url,
      'commits that record no time',
      'Give a `version`, or read it from a store that can list.',
    )
  }
  return { first, last, readTime }
}

async function readInfo(log: DeltaLog, version: number): Promise<CommitInfo | undefined> {
  const commit = await log.commit(version)
  if (!commit) return undefined
  for (const action of actionsIn(commit.bytes, commit.url)) {
    const info = action.optional('commitInfo', 'object')
    if (!info) continue
    // All else in a commitInfo is free-form.
    const noted = info.value('timestamp')
    const inCommit = info.optional('inCommitTimestamp', 'integer')
    return { url: commit.url, inCommit, noted: typeof noted === 'number' ? noted : undefined }
  }
  return { url: commit.url }
}

/** Made to rise, as Spark does. Empty unless all are known. */
function modificationTimes(log: DeltaLog, first: number, last: number): number[] {
  const times: number[] = []
  for (let version = first; version <= last; version++) {
    const time = log.modified(version)
    if (time === undefined) return []
    times.push(Math.max(time, (times.at(-1) ?? Number.NEGATIVE_INFINITY) + 1))
  }
  return times
}

/** The first file was written after the last commit was made, and all in less time than the commits took. */
function isCopy(modified: number[], firstNoted = Number.NaN, lastNoted = Number.NaN): boolean {
  const copying = modified[modified.length - 1] - modified[0]
  return modified[0] > lastNoted && copying <= lastNoted - firstNoted + modified.length
}
