import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type BuildOptions, build, type OutputChunk, type Plugin, type RolldownOutput } from 'rolldown'
import { nameChunk, nameModule } from './chunk-names.ts'
import { kernelModule } from './kernel.ts'
import { relyOn } from './patch.ts'
import { buildId, KEEPS_NAMES } from './sources.ts'
import { wasmGlue } from './wasm-glue.ts'

const ID = 'virtual:worker'
const SCRIPT_ID = 'virtual:worker-'
/** The scripts' folder in a stack trace. The folder of that name in dist/ has their source maps. */
const FOLDER = 'parquet-fetch-worker'
/** What the page may download while the worker starts. */
const EARLY_MODULES = {
  filters: ['engine/plan/filters.ts', 'formats/parquet/read/pruner.ts'],
  sql: ['client/sql-host.ts'],
}

/**
 * Just enough of CommonJS to link scripts that arrive one by one. No format of Rolldown's can: a worker made from a blob
 * has no base URL and no import map. An `import()` becomes a `require` inside a `then`, so there it may give a promise.
 * src/threads/worker/parts.ts supplies `fetchPart`.
 */
const LINKER = `'use strict'
const definitions = {}, modules = {}, fetching = {}
function definePart(name, define) { definitions[name] ??= define }
function requirePart(name) {
  if (!definitions[name]) return (fetching[name] ??= fetchPart(name).finally(() => delete fetching[name])).then(() => requirePart(name))
  if (!modules[name]) definitions[name](modules[name] = {}, requirePart)
  return modules[name]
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
    output: {
      file,
      format: 'iife',
      strict: true,
      minify: true,
      codeSplitting: false,
      comments: false,
      sourcemap: 'hidden',
      sourcemapExcludeSources: true,
    },
  })
}

/**
 * Serves the worker as text, with each of its lazy imports in a module of its own that the page loads on request.
 * Writes the scripts' source maps below `dir`.
 */
export async function workerAsText(root: string, hash: string, dir: string): Promise<Plugin> {
  const { output } = await build({
    ...workerOptions(root, hash),
    write: false,
    output: {
      dir: join(root, 'dist', FOLDER),
      format: 'cjs',
      exports: 'named',
      minify: KEEPS_NAMES ? { compress: false, mangle: false, codegen: true } : true,
      minifyInternalExports: !KEEPS_NAMES,
      comments: false,
      chunkFileNames: (chunk) => `${nameChunk(chunk)}.js`,
      sourcemap: 'hidden',
      sourcemapExcludeSources: true,
      postBanner: ({ fileName, isEntry }) =>
        `${isEntry ? LINKER : "'use strict';"}definePart('./${fileName}',(exports,require)=>{`,
      postFooter: '});',
    },
  })
  const chunks = new Map(output.flatMap((file) => (file.type === 'chunk' ? [[file.fileName, file] as const] : [])))
  mkdirSync(join(dir, FOLDER))
  for (const chunk of chunks.values()) {
    checkLazyImports(chunk)
    if (chunk.map) writeFileSync(join(dir, FOLDER, `${chunk.fileName}.map`), chunk.map.toString())
  }

  const main = output[0].fileName
  const core = withImports(main, chunks)
  const codeOf = (name: string): string => (chunks.get(name) as OutputChunk).code
  const asText = (code: string, name: string): string => JSON.stringify(`${code}\n//# sourceURL=${FOLDER}/${name}`)
  const scripts = [...chunks.keys()].filter((name) => !core.includes(name))
  const lazy = new Set([...chunks.values()].flatMap((chunk) => chunk.dynamicImports))
  const needs = scripts
    .filter((name) => lazy.has(name))
    .map((name) => [
      `./${name}`,
      withImports(name, chunks).flatMap((other) => (core.includes(other) ? [] : scripts.indexOf(other))),
    ])
  const early = Object.entries(EARLY_MODULES).map(
    ([use, paths]) => [use, paths.map((path) => `./${nameModule(`/src/${path}`)}.js`)] as const,
  )
  const needsText = JSON.stringify(Object.fromEntries(needs))
  relyOn(
    'The worker',
    needsText,
    early.flatMap(([, parts]) => parts),
  )
  const module = `export const source = ${asText(`${core.map(codeOf).join('\n')}\nrequirePart('./${main}')`, main)}
const scripts = [${scripts.map((name) => `() => import('${SCRIPT_ID}${name}')`)}]
const needs = ${needsText}
export const loadPart = (name) => Promise.all(needs[name].map(async (at) => (await scripts[at]()).default))
export const loadEarlyParts = (use) => Promise.all(${JSON.stringify(Object.fromEntries(early))}[use].map(loadPart))`

  return {
    name: 'worker-as-text',
    resolveId: (id) => (id.startsWith(ID) ? `\0${id}` : undefined),
    load(id) {
      if (id === `\0${ID}`) return module
      const name = id.slice(SCRIPT_ID.length + 1)
      return id.startsWith(`\0${SCRIPT_ID}`) ? `export default ${asText(codeOf(name), name)}` : undefined
    },
  }
}

function withImports(name: string, chunks: Map<string, OutputChunk>): string[] {
  const names = new Set([name])
  for (const next of names) for (const imported of chunks.get(next)?.imports ?? []) names.add(imported)
  return [...names]
}

/** An `import()` of another form would fail only in the browser, when its feature is first used. */
function checkLazyImports({ fileName, code, dynamicImports }: OutputChunk): void {
  const calls = dynamicImports.filter((name) => name !== fileName).map((name) => `.then(()=>require("./${name}"))`)
  relyOn("Rolldown's output", code.replace(/['`]/g, '"'), calls)
}
