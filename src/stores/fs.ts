import { type BigIntStats, closeSync, constants, fstatSync, open as openCallback, read as readCallback } from 'node:fs'
import { type FileHandle, link, mkdir, open, readdir, rename, rm, stat, unlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
import type { ByteRange } from '../base/options.ts'
import { isTemporaryName, temporaryName } from '../base/token.ts'
import { alreadyExists, cannotRefuseOverwrite, notFound } from './failures.ts'
import { folderOf, pathBelow, urlBelow } from './location.ts'
import { type ByteStore, type FileIdentity, type ListedFile, type RangeResponse, TransientError } from './store.ts'
import { atomicWriter, type Draft } from './writer.ts'

const STATS_AT_ONCE = 64
/** Node stops the process on a single read of 2 GiB. */
const MAX_READ_BYTES = 2 ** 30
const MISSING = ['ENOENT', 'ENOTDIR', 'ELOOP']
const CAUSES: Record<string, [ErrorCode, string]> = {
  EACCES: ['ACCESS_DENIED', 'Permission was denied. Check the rights on the file and its folders.'],
  EPERM: ['ACCESS_DENIED', 'Permission was denied. Check the rights on the file and its folders.'],
  EROFS: ['ACCESS_DENIED', 'The file system is read-only. Write elsewhere.'],
  ENOSPC: ['LIMIT_EXCEEDED', 'The disk is full. Free some space.'],
  EDQUOT: ['LIMIT_EXCEEDED', 'The disk quota is used up. Free some space.'],
  ENAMETOOLONG: ['LIMIT_EXCEEDED', 'The path is too long for the file system. Shorten it.'],
  EEXIST: ['ALREADY_EXISTS', 'A file stands where a folder is needed. Choose another path.'],
  EISDIR: ['ALREADY_EXISTS', 'A folder has this name. Choose another path.'],
}

const openFile = promisify(openCallback)
const readFile = promisify(readCallback)

/** file:// URLs, in Node. */
export function createFileStore(): ByteStore {
  const opening = new Map<string, SharedFile>()
  return {
    host: () => undefined,
    readsCopies: true,
    stat: (url) => explained(url, async () => identityOf(url, await stat(pathOf(url), { bigint: true }))),
    read: (url, range) => explained(url, () => readRange(url, range, opening)),
    list: (prefix, _, depth = Number.POSITIVE_INFINITY) =>
      walk(folderOf(prefix), pathBelow(folderOf(prefix), prefix), depth, []),
    create: (url, { overwrite }) => explained(url, async () => atomicWriter(url, await startDraft(url, overwrite))),
    delete: (url) =>
      explained(url, async () => {
        const path = pathOf(url)
        if ((await unlessMissing(stat(path)))?.isFile()) await unlessMissing(unlink(path))
      }),
    mkdirs: (url) => explained(url, async () => void (await mkdir(pathOf(url), { recursive: true }))),
  }
}

function pathOf(url: string): string {
  try {
    return fileURLToPath(url.replace(/[?#]/g, encodeURIComponent))
  } catch (cause) {
    throw new ParquetFetchError('INVALID_QUERY', 'This is not a file URL. Make one with `pathToFileURL`.', {
      url,
      cause,
    })
  }
}

function identityOf(url: string, stats: BigIntStats): FileIdentity {
  if (!stats.isFile()) throw notFound(url)
  // The change time shows a rewrite that puts the old modification time back, as `cp -p` does.
  return { size: Number(stats.size), version: `${stats.ino}-${stats.mtimeNs}-${stats.ctimeNs}` }
}

/** Reads that start while a file is being opened share it, since each call into the system costs more than a small read. */
interface SharedFile {
  opened: Promise<number>
  reads: number
}

function openShared(url: string, opening: Map<string, SharedFile>): SharedFile {
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  const opened = openFile(pathOf(url), constants.O_RDONLY | constants.O_NONBLOCK)
  const shared = { opened: opened.finally(() => opening.delete(url)), reads: 0 }
  opening.set(url, shared)
  return shared
}

/** Only what may wait for a disk goes to another thread. An open file's size is known already. */
async function readRange(
  url: string,
  { offset, length }: ByteRange,
  opening: Map<string, SharedFile>,
): Promise<RangeResponse> {
  const shared = opening.get(url) ?? openShared(url, opening)
  shared.reads++
  const file = await shared.opened
  const identify = (): FileIdentity => identityOf(url, fstatSync(file, { bigint: true }))
  try {
    const { size } = identify()
    const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)))
    let filled = 0
    while (filled < bytes.length) {
      const most = Math.min(bytes.length - filled, MAX_READ_BYTES)
      const { bytesRead } = await readFile(file, bytes, filled, most, offset + filled)
      if (bytesRead === 0) break
      filled += bytesRead
    }
    // Taken after the bytes, so that a write in between shows as another version.
    return { identity: identify(), body: [bytes.subarray(0, filled)] }
  } finally {
    if (--shared.reads === 0) closeSync(file)
  }
}

/** `ancestors` are the folders above, by device and inode, so that a symbolic link cannot lead in a circle. */
async function* walk(folder: string, start: string, depth: number, ancestors: string[]): AsyncGenerator<ListedFile> {
  const path = pathOf(folder)
  const statOf = (name: string): Promise<BigIntStats | undefined> =>
    explained(folder, () => unlessMissing(stat(join(path, name), { bigint: true })))
  const own = await statOf('.')
  const id = `${own?.dev}-${own?.ino}`
  if (ancestors.includes(id)) return

  const all = (await explained(folder, () => unlessMissing(readdir(path)))) ?? []
  const names = all.filter((name) => name.startsWith(start) && !isTemporaryName(name))
  for (let first = 0; first < names.length; first += STATS_AT_ONCE) {
    const group = names.slice(first, first + STATS_AT_ONCE)
    for (const [index, stats] of (await Promise.all(group.map(statOf))).entries()) {
      const url = urlBelow(folder, group[index])
      if (stats?.isDirectory() && depth > 0) yield* walk(`${url}/`, '', depth - 1, [...ancestors, id])
      else if (stats?.isFile()) yield { url, ...identityOf(url, stats), modified: Number(stats.mtimeMs) }
    }
  }
}

async function startDraft(url: string, overwrite: boolean): Promise<Draft> {
  const path = pathOf(url)
  const temporary = join(dirname(path), temporaryName())
  await mkdir(dirname(path), { recursive: true })
  const file = await open(temporary, 'wx')
  return {
    append: (bytes) => explained(url, () => file.writeFile(bytes)),
    publish: () =>
      explained(url, async () => {
        await file.sync()
        await file.close()
        await (overwrite ? rename(temporary, path) : linkNew(url, temporary, path))
        await syncFolder(dirname(path))
      }),
    async discard() {
      await file.close()
      await rm(temporary, { force: true })
    },
  }
}

/** Unlike a rename, a hard link fails where the name is taken. */
async function linkNew(url: string, temporary: string, path: string): Promise<void> {
  try {
    await link(temporary, path)
  } catch (error) {
    if (systemCode(error) === 'EEXIST') throw alreadyExists(url)
    const noLinks = ['EPERM', 'ENOTSUP', 'ENOSYS'].includes(systemCode(error))
    throw noLinks ? cannotRefuseOverwrite(url, 'This file system has no hard links') : error
  }
  await rm(temporary, { force: true })
}

/** Makes the new name outlast a power cut. */
async function syncFolder(path: string): Promise<void> {
  let folder: FileHandle | undefined
  try {
    folder = await open(path, 'r')
    await folder.sync()
  } catch {
    // Windows cannot do it, and the file is in place either way.
  } finally {
    await folder?.close()
  }
}

function systemCode(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? ''
}

function unlessMissing<T>(result: Promise<T>): Promise<T | undefined> {
  return result.catch((error) => (MISSING.includes(systemCode(error)) ? undefined : Promise.reject(error)))
}

async function explained<T>(url: string, task: () => Promise<T>): Promise<T> {
  try {
    return await task()
  } catch (cause) {
    if (cause instanceof ParquetFetchError) throw cause
    const system = systemCode(cause)
    if (MISSING.includes(system)) throw notFound(url, cause)
    if (system === 'EMFILE') throw new TransientError('The process has too many files open.', { cause })
    const [code, message] = CAUSES[system] ?? ['INTERNAL', `The file system failed: ${(cause as Error).message}`]
    throw new ParquetFetchError(code, message, { url, cause })
  }
}
