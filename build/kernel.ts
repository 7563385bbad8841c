import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { Plugin } from 'vite'
import { patch } from './patch.ts'

const ID = /^\0?virtual:kernel-(core|full|compute)(-script)?$/
const OPTIONS = ['-O3', '--runtime', 'stub', '--noAssert']
const SIMD = ['--enable', 'simd']
const { resolve } = createRequire(import.meta.url)

export function kernelBinary(root: string, part: string, features = SIMD): Buffer {
  const args = [`${part}.ts`, ...OPTIONS, ...features]
  return runOnce(root, args, (out) => [resolve('assemblyscript/bin/asc.js'), ...args, '-o', out])
}

/** A part without SIMD, as a module of JavaScript whose default export makes an instance. */
function kernelScript(root: string, part: string): string {
  const code = runOnce(root, ['wasm2js', part], (out) => {
    writeFileSync(out, kernelBinary(root, part, []))
    return [
      join(dirname(resolve('binaryen/package.json')), 'bin/wasm2js'),
      out,
      '-O',
      '--enable-bulk-memory',
      '--enable-nontrapping-float-to-int',
      '-o',
      out,
    ]
  })
  const body = patch("wasm2js's output", String(code), /var retasmFunc = (asmFunc\([^)]*\));[\s\S]*$/, 'return $1')
  return `export default function instantiate() {\n${body}\n}`
}

/** Runs a compiler on kernel/. That takes seconds, so its output is kept under the hash of the sources and `key`. */
function runOnce(root: string, key: string[], command: (out: string) => string[]): Buffer {
  const folder = join(root, 'kernel')
  const hash = createHash('sha1').update(key.join(' '))
  for (const name of readdirSync(folder).sort()) hash.update(readFileSync(join(folder, name)))
  const path = join(root, '.cache/kernel', hash.digest('hex'))
  if (!existsSync(path)) {
    // wasm2js knows a binary by the end of its name.
    const draft = `${path}.${process.pid}.wasm`
    mkdirSync(dirname(path), { recursive: true })
    execFileSync(process.execPath, command(draft), { cwd: folder })
    renameSync(draft, path)
  }
  return readFileSync(path)
}

/** Serves the kernel's builds as modules: each part's binary in base64, and its script. */
export function kernelModule(root: string): Plugin {
  return {
    name: 'kernel',
    resolveId: (id) => (ID.test(id) ? `\0${id}` : undefined),
    load(id) {
      const [, part, isScript] = ID.exec(id) ?? []
      if (isScript) return kernelScript(root, part)
      return part && `export default '${kernelBinary(root, part).toString('base64')}'`
    },
  }
}
