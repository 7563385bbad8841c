import { chmodSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build, type Plugin } from 'rolldown'
import { nameChunk } from './chunk-names.ts'
import { writeDeclarations } from './declarations.ts'
import { kernelBinary, kernelModule } from './kernel.ts'
import { licences } from './licences.ts'
import { nodeWorker } from './node-worker.ts'
import { replaceOutput } from './output.ts'
import { packedWasm } from './packed-wasm.ts'
import { PAGE_CHUNK, pageChunk } from './page-chunk.ts'
import { buildId, hashSources } from './sources.ts'
import { warmUpModule } from './warm-up-file.ts'
import { wasmBinary, wasmPath } from './wasm-binary.ts'
import { wasmGlue } from './wasm-glue.ts'
import { buildWorkerFile, workerAsText } from './worker.ts'

const ENTRIES = [
  'browser',
  'node',
  'workerd',
  'store-browser',
  'store-node',
  'store-workerd',
  'cloudflare',
  'mosaic-browser',
  'mosaic-node',
]
const WASM_FILE = 'parquet_wasm_bg.wasm'

/** Cloudflare compiles wasm only at upload, so there the import stays for wrangler to see. */
const wasmImport: Plugin = {
  name: 'wasm-import',
  resolveId: (id) => (id.endsWith('.wasm') ? { id: `./${basename(id)}`, external: true } : undefined),
}

/** Makes dist/. All entries come from one bundle, so they share one error class and one memory:// store. */
export function buildPackage(root: string): Promise<void> {
  const hash = hashSources(root)
  return replaceOutput(root, hash, async (dir) => {
    const sourceOf = (name: string): string => join(root, 'src/entries', `${name}.ts`)
    const [library, workerFile] = await Promise.all([
      workerAsText(root, hash, dir).then((worker) =>
        build({
          cwd: root,
          input: Object.fromEntries([...ENTRIES, 'cli'].map((name) => [name, sourceOf(name)])),
          platform: 'neutral',
          // The browser builds of our dependencies are the ones without Node's built-ins, and run everywhere.
          resolve: { mainFields: ['browser', 'module', 'main'] },
          external: ['apache-arrow', /^node:/, /^cloudflare:/],
          transform: { target: 'es2022' },
          plugins: [
            wasmImport,
            wasmGlue(),
            kernelModule(root),
            nodeWorker(root),
            packedWasm(),
            warmUpModule(),
            buildId(hash),
            worker,
          ] as Plugin[],
          experimental: { attachDebugInfo: 'none' },
          output: {
            dir,
            chunkFileNames: (chunk) => `${chunk.name === PAGE_CHUNK ? PAGE_CHUNK : nameChunk(chunk)}.js`,
            sourcemap: true,
            // dist/ is made two folders deep, and then moved.
            sourcemapPathTransform: (path) => path.replace('../', ''),
            codeSplitting: { groups: [pageChunk(sourceOf('browser'), sourceOf('workerd'))] },
            comments: { jsdoc: false, legal: false },
            // Names and line breaks stay, so that a stack trace can be read.
            minify: {
              compress: { keepNames: { function: true, class: true } },
              mangle: { keepNames: { function: true, class: true } },
              codegen: { removeWhitespace: false },
            },
          },
        }),
      ),
      buildWorkerFile(root, hash, join(dir, 'worker.js')),
      writeDeclarations(root, dir, ENTRIES),
    ])
    chmodSync(join(dir, 'cli.js'), 0o755)
    writeFileSync(join(dir, WASM_FILE), wasmBinary().bytes)
    writeFileSync(join(dir, 'kernel.wasm'), kernelBinary(root, 'whole'))
    writeFileSync(join(dir, 'THIRD-PARTY-LICENSES.md'), licences([library, workerFile], [wasmPath]))
  })
}
