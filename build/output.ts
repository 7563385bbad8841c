import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const INPUT_FOLDERS = ['src', 'workers/browser', 'build']
const INPUT_FILES = ['package-lock.json', 'tsconfig.json']
/** Milliseconds. An older lock was left behind, and its process id has been given out again. */
const LONGEST_BUILD = 300_000

/** Lets `fill` make a new dist/ and swaps it in, unless the sources are unchanged. Builds may run side by side. */
export async function replaceOutput(root: string, fill: (dir: string) => Promise<void>): Promise<void> {
  const dist = join(root, 'dist')
  const work = join(root, '.cache/build')
  const [lock, next, previous] = ['lock', `next-${process.pid}`, 'previous'].map((name) => join(work, name))
  const stamp = join(dist, '.sources')
  mkdirSync(work, { recursive: true })
  await takeLock(lock)
  try {
    const sources = fingerprint(root)
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === sources) return
    mkdirSync(next, { recursive: true })
    await fill(next)
    writeFileSync(join(next, '.sources'), sources)
    if (existsSync(dist)) renameSync(dist, previous)
    renameSync(next, dist)
  } finally {
    for (const path of [next, previous, lock]) rmSync(path, { recursive: true, force: true })
  }
}

async function takeLock(lock: string): Promise<void> {
  for (;;) {
    try {
      return writeFileSync(lock, String(process.pid), { flag: 'wx' })
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    }
    if (isAbandoned(lock)) rmSync(lock, { force: true })
    else await sleep(100)
  }
}

function isAbandoned(lock: string): boolean {
  try {
    process.kill(Number(readFileSync(lock, 'utf8')), 0)
    return Date.now() - statSync(lock).mtimeMs > LONGEST_BUILD
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}

function fingerprint(root: string): string {
  const inFolders = INPUT_FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  )
  const hash = createHash('sha256')
  for (const name of [...INPUT_FILES, ...inFolders].sort()) {
    const path = join(root, name)
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(name).update(readFileSync(path))
  }
  return hash.digest('hex')
}
