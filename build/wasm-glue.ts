import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import type { Plugin } from 'vite'
import { wasmBinary } from './wasm-binary.ts'

const ID = 'virtual:parquet-wasm-glue'
const RESOLVED_ID = `\0${ID}`
const LOADERS = 'async function __wbg_load('
const EXPORTS = [
  'Compression',
  'EnabledStatistics',
  'Encoding',
  'RecordBatch',
  'Schema',
  'Table',
  'WriterPropertiesBuilder',
  'WriterVersion',
  'readParquet',
  'transformParquetStream',
  'wasmMemory',
  'writeParquet',
]

// readParquet, but gathering the file straight into wasm memory, which saves a copy of every page.
const READ_PARTS = `
function readParquetParts(parts, options) {
  let length = 0
  for (const part of parts) length += part.length
  const start = wasm.__wbindgen_malloc(length, 1) >>> 0
  const heap = getUint8ArrayMemory0()
  let at = start
  for (const part of parts) {
    heap.set(part, at)
    at += part.length
  }
  const result = wasm.readParquet(start, length, addToExternrefTable0(options))
  if (result[2]) throw takeFromExternrefTable0(result[1])
  return Table.__wrap(result[0])
}`

/** parquet-wasm's glue holds one instance for good. Inside a function, it holds one for each call. */
function wrapGlue(source: string): string {
  const end = source.indexOf(LOADERS)
  if (end < 0) throw new Error("parquet-wasm's glue has changed shape: update build/wasm-glue.ts")
  const body = source
    .slice(0, end)
    .replace(/^\s*\/\*\*[\s\S]*?\*\//gm, '')
    .replace(/^export /gm, '')
  return `export async function instantiateGlue(module, maximumPages) {
// A finalizer would call into an instance that has trapped, where nothing can catch what it throws.
const FinalizationRegistry = undefined
${body}
${READ_PARTS}
const host = { memory: new WebAssembly.Memory({ initial: ${wasmBinary().initialPages}, maximum: maximumPages }) }
__wbg_finalize_init(await WebAssembly.instantiate(module, { ...__wbg_get_imports(), host }), module)
return { ${EXPORTS.join(', ')}, readParquetParts }
}`
}

export function wasmGlue(): Plugin {
  return {
    name: 'parquet-wasm-glue',
    resolveId: (id) => (id === ID ? RESOLVED_ID : undefined),
    async load(id) {
      if (id !== RESOLVED_ID) return undefined
      return wrapGlue(await readFile(createRequire(import.meta.url).resolve('parquet-wasm/esm'), 'utf8'))
    },
  }
}
