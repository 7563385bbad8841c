import { damaged } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'
import { missingVersion, type WantedVersion } from '../tables/versions.ts'
import { isConverted, isTestedWriter } from '../tables/writers.ts'

/** Iceberg's own id for the state of a table that has no snapshot. */
export const NO_SNAPSHOT = '-1'

/** Undefined for a table that has none yet. The newest snapshot may be a branch's, so it is not the current one. */
export function chooseSnapshot(metadata: Members, wanted: WantedVersion): Members | undefined {
  const { url } = metadata
  const current = metadata.has('current-snapshot-id') ? readId(metadata, 'current-snapshot-id') : NO_SNAPSHOT
  const { version, time } = wanted
  const id = time === undefined ? String(version ?? current) : readLog(metadata).find((entry) => entry.time <= time)?.id
  const snapshot = listSnapshots(metadata).find((candidate) => readId(candidate) === id)
  if (snapshot || (id === NO_SNAPSHOT && current === NO_SNAPSHOT)) return snapshot
  if (version === undefined && time === undefined) throw damaged(url, `it lacks its current snapshot, ${current}`)
  throw missingVersion(url, wanted)
}

/** When each snapshot that can still be read became the current one, newest first. A rollback repeats a snapshot. */
export function listHistory(metadata: Members): { version: string; time: Date }[] {
  const kept = new Set(listSnapshots(metadata).map((snapshot) => readId(snapshot)))
  return readLog(metadata).flatMap(({ id, time }) => (kept.has(id) ? [{ version: id, time: new Date(time) }] : []))
}

/** The ids of the snapshots that a tested writer made. An expired snapshot no longer says who made it. */
export function findTestedSnapshots(metadata: Members): Set<string> {
  const snapshots = isConverted(metadata.textMap('properties')) ? [] : listSnapshots(metadata)
  const tested = snapshots.filter((snapshot) => isTestedWriter(snapshot.textMap('summary').get('iceberg-version')))
  return new Set(tested.map((snapshot) => readId(snapshot)))
}

/** As text, since ids pass 2^53. */
export function readId(holder: Members, name = 'snapshot-id'): string {
  const id = holder.value(name)
  return typeof id === 'bigint' ? String(id) : String(holder.integer(name))
}

function listSnapshots(metadata: Members): Members[] {
  return metadata.has('snapshots') ? metadata.objects('snapshots') : []
}

/** Newest first. The log is optional, and without it the current snapshot's ancestors stand in. */
function readLog(metadata: Members): { id: string; time: number }[] {
  const log = metadata.has('snapshot-log') ? metadata.objects('snapshot-log').reverse() : []
  return (log.length > 0 ? log : listAncestors(metadata)).map((entry) => ({
    id: readId(entry),
    time: entry.integer('timestamp-ms'),
  }))
}

function listAncestors(metadata: Members): Members[] {
  const unseen = new Map(listSnapshots(metadata).map((snapshot) => [readId(snapshot), snapshot]))
  const ancestors: Members[] = []
  for (let holder = metadata, name = 'current-snapshot-id'; holder.has(name); name = 'parent-snapshot-id') {
    const snapshot = unseen.get(readId(holder, name))
    if (!snapshot) break
    unseen.delete(readId(snapshot))
    ancestors.push(snapshot)
    holder = snapshot
  }
  return ancestors
}
