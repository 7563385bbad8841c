// A partitioned write: one file in each `key=value/` folder, and then `_SUCCESS`.

import { hasCode, ParquetFetchError } from '../base/errors.ts'
import type { OutputFormat } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { randomToken } from '../base/token.ts'
import { formatOfPath } from '../export/content-types.ts'
import type { OutputChunk } from '../export/encode.ts'
import type { Store } from './store.ts'
import { createFile, type Target } from './target.ts'

const SUCCESS = '_SUCCESS'
/** Small files are committed, and files deleted, this many at a time. */
const AT_ONCE = 6
const SMALL_FILE_BYTES = 1 << 20

/** New files get a name that no old one has, so the old ones stay whole until all the new ones are there. */
export async function openFolder(
  store: Store,
  path: string,
  format: OutputFormat,
  overwrite: boolean,
): Promise<Target> {
  const folder = path === '' || path.endsWith('/') ? path : `${path}/`
  const old = await listOldFiles(store, folder, format, overwrite)
  const name = `part-${randomToken().slice(0, 16)}.${format}`
  const marker = folder + SUCCESS
  const written: string[] = []
  const commits: Promise<void>[] = []
  /** It may still be being created. */
  let file: Promise<Target> | undefined
  let fileBytes = 0
  let writing: Promise<void> | undefined
  let isMarkerRemoved = false
  let isComplete = false

  async function commitFile(): Promise<void> {
    if (!file) return
    // While old and new files stand together, the folder is not marked as complete.
    if (old.includes(marker) && !isMarkerRemoved) {
      isMarkerRemoved = true
      await store.delete(marker)
    }
    commits.push(quiet(file.then((target) => target.commit())))
    file = undefined
    while (commits.length > (fileBytes < SMALL_FILE_BYTES ? AT_ONCE : 0)) {
      await commits[0]
      commits.shift()
    }
  }

  async function markComplete(): Promise<void> {
    await (await store.createAtomic(marker, { overwrite })).commit()
  }

  async function write(chunk: OutputChunk): Promise<void> {
    if (typeof chunk !== 'string') {
      fileBytes += chunk.length
      return (await file)?.write(chunk)
    }
    await commitFile()
    written.push(folder + chunk + name)
    fileBytes = 0
    file = createFile(store, folder + chunk + name, format, false)
    await file
  }

  return {
    write: (chunk) => (writing = write(chunk)),
    async commit() {
      await commitFile()
      await Promise.all(commits)
      // Once an old file is gone, the new ones are the only whole copy.
      const replaced = old.filter((each) => each !== marker)
      isComplete = replaced.length > 0
      await deleteFiles(store, replaced)
      await markComplete()
    },
    async abort() {
      const abortFile = async (): Promise<void> => (await file)?.abort()
      // A write that is under way may yet commit one file and create the next.
      await Promise.allSettled([abortFile(), writing])
      await Promise.allSettled([abortFile(), ...commits])
      if (isComplete) return
      await deleteFiles(store, written)
      if (isMarkerRemoved) await markComplete()
    },
  }
}

/** The files that a write replaces: those in `key=value/` folders, and others of its format. Hidden ones stay. */
async function listOldFiles(store: Store, folder: string, format: OutputFormat, overwrite: boolean): Promise<string[]> {
  const old: string[] = []
  try {
    for await (const { path } of store.list(folder)) {
      const below = path.slice(folder.length)
      if (!overwrite) {
        const message = `The folder "${folder}" has files, such as "${below}". Set \`overwrite: true\` to replace them, or choose another.`
        throw new ParquetFetchError('ALREADY_EXISTS', message)
      }
      if (/^(_delta_log\/|\.hoodie\/|snapshot\/snapshot-|metadata\/.*\.metadata\.json$)/.test(below)) {
        throw new ParquetFetchError(
          'ALREADY_EXISTS',
          `The folder "${folder}" holds a table, which \`overwrite\` would break. Choose another.`,
        )
      }
      const isData =
        !/(^|\/)[_.][^/=]*(\/|$)/.test(below) && (/^[^/]+=[^/]*\//.test(below) || formatOfPath(below) === format)
      if (isData || below === SUCCESS) old.push(path)
    }
  } catch (error) {
    if (!hasCode(error, 'NOT_FOUND')) throw error
  }
  return old
}

async function deleteFiles(store: Store, paths: string[]): Promise<void> {
  for (let at = 0; at < paths.length; at += AT_ONCE) {
    await Promise.all(paths.slice(at, at + AT_ONCE).map((path) => store.delete(path)))
  }
}
