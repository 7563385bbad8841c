// The times of a table whose versions are numbered files.

import { overLimit } from './errors.ts'
import { MAX_PROBED_FILES, METADATA_AT_ONCE } from './limits.ts'

export interface Clock {
  first: number
  last: number
  /** In milliseconds. Undefined for an early version that has been cleaned away. */
  readTime(version: number): Promise<number | undefined>
}

/** Versions whose times are asked for side by side in a search. */
const SEARCH_WIDTH = 12

/** The last version that was committed at or before `time`. */
export async function versionAt({ first, last, readTime }: Clock, time: number): Promise<number | undefined> {
  const times = new Map<number, number | undefined>()
  const version = await lastWhere(first, last, async (tried) => {
    times.set(tried, await readTime(tried))
    return (times.get(tried) ?? time) <= time
  })
  return version !== undefined && times.get(version) !== undefined ? version : undefined
}

/** Newest first. */
export async function readHistory(
  { first, last, readTime }: Clock,
  root: string,
): Promise<{ version: string; time: Date }[]> {
  const history: { version: string; time: Date }[] = []
  for (let top = last; top >= first; top -= METADATA_AT_ONCE) {
    if (history.length > MAX_PROBED_FILES) throw overLimit(root, 'versions in its history', MAX_PROBED_FILES)
    const count = Math.min(METADATA_AT_ONCE, top - first + 1)
    const times = await Promise.all(Array.from({ length: count }, (_, at) => readTime(top - at)))
    for (const [at, time] of times.entries()) {
      if (time === undefined) return history
      history.push({ version: String(top - at), time: new Date(time) })
    }
  }
  return history
}

/** The last number from `first` to `last` that `holds`, given that all before it hold too. Each step is one wave. */
async function lastWhere(
  first: number,
  last: number,
  holds: (number: number) => Promise<boolean>,
): Promise<number | undefined> {
  let [low, high] = [first, last]
  while (low <= high) {
    const count = Math.min(SEARCH_WIDTH, high - low + 1)
    const tried = Array.from({ length: count }, (_, at) => high - Math.floor((at * (high - low + 1)) / count))
    const at = (await Promise.all(tried.map(holds))).indexOf(true)
    if (at >= 0) low = tried[at] + 1
    if (at !== 0) high = tried[at < 0 ? count - 1 : at - 1] - 1
  }
  return low > first ? low - 1 : undefined
}
