import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Plugin } from 'rolldown'

const INPUT_FOLDERS = ['src', 'kernel', 'workers/browser', 'workers/node', 'build']
const INPUT_FILES = ['package.json', 'package-lock.json', 'tsconfig.json']
const ID = 'virtual:build-id'

/** The benchmark asks for this, so that a profile of the workers can name their functions. */
export const KEEPS_NAMES = process.env.KEEP_NAMES === 'true'

/** A hash of everything that the package is made from. */
export function hashSources(root: string): string {
  const inFolders = INPUT_FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  )
  const hash = createHash('sha256').update(String(KEEPS_NAMES))
  for (const name of [...INPUT_FILES, ...inFolders].sort()) {
    const path = join(root, name)
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(name).update(readFileSync(path))
  }
  return hash.digest('hex').slice(0, 16)
}

/** Serves that hash as a module. By it, a page knows a worker script that was built from other sources. */
export function buildId(hash: string): Plugin {
  return {
    name: 'build-id',
    resolveId: (id) => (id === ID ? `\0${ID}` : undefined),
    load: (id) => (id === `\0${ID}` ? `export default '${hash}'` : undefined),
  }
}
