import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { build } from 'vite'
import { root } from '../paths.js'

const PAGE = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.js"></script>'

/** Bundles the contenders as an application would, each in chunks of its own. */
export async function buildSite(outDir) {
  await build({
    root,
    configFile: false,
    logLevel: 'error',
    build: {
      outDir,
      assetsDir: '',
      emptyOutDir: true,
      copyPublicDir: false,
      reportCompressedSize: false,
      target: 'es2022',
      rolldownOptions: { input: join(root, 'test/bench/page/main.js'), output: { entryFileNames: 'main.js' } },
    },
  })
  await writeFile(join(outDir, 'index.html'), PAGE)
}
