import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'

/** Writes the entries' .d.ts files, and those they import, to `dir`/types. */
export async function writeDeclarations(root: string, dir: string, entries: string[]): Promise<void> {
  const all = join(dir, 'all-types')
  const tsc = join(root, 'node_modules/typescript/bin/tsc')
  const flags = ['--noEmit', 'false', '--noCheck', '--declaration', '--emitDeclarationOnly']
  await promisify(execFile)(process.execPath, [tsc, ...flags, '--rootDir', root, '--outDir', all], { cwd: root })

  const wanted = new Set(entries.map((name) => join('entries', name)))
  for (const name of wanted) {
    const text = readFileSync(join(all, 'src', `${name}.d.ts`), 'utf8').replace(
      /(['"])(\.\.?\/[^'"]+)\.ts\1/g,
      (_match, _quote, imported: string) => {
        wanted.add(join(dirname(name), imported))
        return `'${imported}.js'`
      },
    )
    const target = join(dir, 'types', `${name}.d.ts`)
    mkdirSync(dirname(target), { recursive: true })
    writeFileSync(target, text)
  }
  rmSync(all, { recursive: true })
}
