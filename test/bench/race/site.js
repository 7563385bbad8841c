import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { build, runnerImport } from 'vite'
import { root, scratch } from '../paths.js'

const PAGE = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.js"></script>'

/** Gives the contender `baseline` the library in `dist`. Without one it is never loaded. */
const baselineIn = (dist) => ({
  name: 'baseline',
  enforce: 'pre',
  resolveId(id, importer) {
    if (id !== 'parquet-fetch' || !importer.endsWith('?baseline')) return undefined
    return dist ? resolve(dist, 'browser.js') : { id, external: true }
  },
})

/**
 * Bundles the contenders as an application would, each in chunks of its own. Every file is gzipped here, so that no
 * contender waits for that on the clock.
 */
export async function buildSite(folder, baseline, entry = 'main.js') {
  const { output } = await build({
    root,
    configFile: false,
    logLevel: 'error',
    plugins: [baselineIn(baseline)],
    build: {
      write: false,
      assetsDir: '',
      reportCompressedSize: false,
      target: 'es2022',
      rolldownOptions: { input: join(root, 'test/bench/page', entry), output: { entryFileNames: 'main.js' } },
    },
  })
  const { module } = await runnerImport(join(root, 'build/warm-up-file.ts'))
  const files = [
    ['index.html', PAGE],
    ['warm-up.parquet', module.warmUpFile()],
    ...output.map(({ fileName, code, source }) => [fileName, code ?? source]),
  ]
  await rm(folder, { recursive: true, force: true })
  await Promise.all([folder, scratch('gzipped')].map((path) => mkdir(path, { recursive: true })))
  await Promise.all(files.map(async ([name, content]) => writeFile(join(folder, name), await gzipped(content))))
}

/** The peers' wasm files take seconds to zip, and never change. */
async function gzipped(content) {
  const kept = scratch('gzipped', createHash('sha1').update(content).digest('hex'))
  if (!existsSync(kept)) await writeFile(kept, await promisify(gzip)(content))
  return readFile(kept)
}
