import { join } from 'node:path'
import { type BuildOptions, build, type OutputChunk, type Plugin, type RolldownOutput } from 'rolldown'
import { kernelModule } from './kernel.ts'
import { relyOn } from './patch.ts'
import { buildId, KEEPS_NAMES } from './sources.ts'
import { wasmGlue } from './wasm-glue.ts'

const ID = 'virtual:worker'
const SCRIPT_ID = 'virtual:worker-'
/** What Rolldown makes of `import()` in CommonJS. */
const LAZY_REQUIRE = /Promise\.resolve\(\)\.then\(\(\)=>require\(["'`]([^"'`]+)["'`]\)\)/g

/** Just enough of CommonJS to link scripts that arrive one by one. workers/browser/parts.ts supplies `fetchPart`. */
const LINKER = `'use strict'
const definitions = {}, modules = {}
function definePart(name, define) { definitions[name] ??= define }
function requirePart(name) {
  if (!modules[name]) definitions[name](modules[name] = {}, requirePart)
  return modules[name]
}
const fetching = {}
async function importPart(name) {
  if (!definitions[name]) await (fetching[name] ??= fetchPart(name).finally(() => delete fetching[name]))
  return requirePart(name)
}
`

function workerOptions(root: string, hash: string): BuildOptions {
  return {
    cwd: root,
    input: { worker: join(root, 'workers/browser/main.ts') },
    platform: 'browser',
    transform: { target: 'es2022' },
    plugins: [wasmGlue() as Plugin, kernelModule(root) as Plugin, buildId(hash)],
  }
}

/** For `createWorker`: one file without imports, which runs as a classic script or as a module. */
export function buildWorkerFile(root: string, hash: string, file: string): Promise<RolldownOutput> {
  return build({
    ...workerOptions(root, hash),
    output: { file, format: 'iife', strict: true, minify: true, codeSplitting: false, comments: false },
  })
}

/** Serves the worker as text, with each of its lazy imports in a module of its own that the page loads on request. */
export async function workerAsText(root: string, hash: string): Promise<Plugin> {
  const minify = KEEPS_NAMES ? { compress: false, mangle: false, codegen: true } : true
  const { output } = await build({
    ...workerOptions(root, hash),
    write: false,
    output: { format: 'cjs', exports: 'named', minify, comments: false, chunkFileNames: '[name].js' },
  })
  const chunks = new Map(output.flatMap((file) => (file.type === 'chunk' ? [[file.fileName, file] as const] : [])))
  const core = withImports(output[0].fileName, chunks)
  const scriptOf = (name: string): string => define(chunks.get(name) as OutputChunk)
  const source = `${LINKER}${core.map(scriptOf).join('')}requirePart('./${output[0].fileName}')`
  const parts = [...chunks.keys()].map((name) => {
    const needed = withImports(name, chunks).filter((other) => !core.includes(other))
    const imports = needed.map((other) => `import('${SCRIPT_ID}${other}').then((part) => part.default)`)
    return needed.length > 0 ? `'./${name}': () => Promise.all([${imports}]),` : ''
  })

  return {
    name: 'worker-as-text',
    resolveId: (id) => (id.startsWith(ID) ? `\0${id}` : undefined),
    load(id) {
      if (id === `\0${ID}`)
        return `export const source = ${JSON.stringify(source)}\nexport const parts = {${parts.join('')}}`
      if (!id.startsWith(`\0${SCRIPT_ID}`)) return undefined
      return `export default ${JSON.stringify(`'use strict';${scriptOf(id.slice(SCRIPT_ID.length + 1))}`)}`
    },
  }
}

function withImports(name: string, chunks: Map<string, OutputChunk>): string[] {
  const names = new Set([name])
  for (const next of names) for (const imported of chunks.get(next)?.imports ?? []) names.add(imported)
  return [...names]
}

function define({ fileName, code, dynamicImports }: OutputChunk): string {
  // An import that is left as it was would fail only in the browser, when its feature is first used.
  const linked = code.replace(LAZY_REQUIRE, "importPart('$1')")
  const calls = dynamicImports.filter((name) => name !== fileName).map((name) => `importPart('./${name}')`)
  relyOn("Rolldown's output", linked, calls)
  return `definePart('./${fileName}',(exports,require)=>{${linked}\n});\n`
}
