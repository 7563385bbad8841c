import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import type { Plugin } from 'vite'
import { wasmBinary, wasmPath } from './wasm-binary.ts'

const ID = 'virtual:packed-wasm'

/** Serves parquet-wasm's binary, gzipped and in base64, as a module. */
export function packedWasm(): Plugin {
  return {
    name: 'packed-wasm',
    resolveId: (id) => (id === ID ? `\0${ID}` : undefined),
    load(id, options) {
      if (id !== `\0${ID}`) return undefined
      // Under test the text is read from disk, which spares every test file the transform of two megabytes.
      if (options?.ssr && this.environment.mode === 'dev') {
        return `import { readFileSync } from 'node:fs'\nexport default readFileSync(${JSON.stringify(packedFile())}, 'latin1')`
      }
      return `export default '${readFileSync(packedFile(), 'latin1')}'`
    },
  }
}

/** Zipping takes a second, so the result is kept inside the package that it comes from, and goes when that does. */
function packedFile(): string {
  const { bytes } = wasmBinary()
  const path = join(dirname(wasmPath), '.cache', `${createHash('sha1').update(bytes).digest('hex')}.txt`)
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(`${path}.${process.pid}`, gzipSync(bytes, { level: 9 }).toString('base64'))
    renameSync(`${path}.${process.pid}`, path)
  }
  return path
}
