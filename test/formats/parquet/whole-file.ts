// Reads a file in memory with the parsers and the decoder alone, without the planner or any I/O.
import { readFileSync } from 'node:fs'
import { vi } from 'vitest'
import { wasmBinary } from '../../../build/wasm-binary.ts'
import { nullColumn } from '../../../src/arrow/build.ts'
import { concatColumns } from '../../../src/arrow/concat.ts'
import { layOut } from '../../../src/arrow/dictionary.ts'
import { toRows } from '../../../src/arrow/rows.ts'
import type { Batch, Column } from '../../../src/arrow/types.ts'
import { createDecoder } from '../../../src/formats/parquet/decode/decoder.ts'
import { openPages, openPrefix } from '../../../src/formats/parquet/decode/pages.ts'
import { createWasmDecoder, type WasmOptions } from '../../../src/formats/parquet/decode/wasm/decoder.ts'
import { parseFooter } from '../../../src/formats/parquet/metadata/footer.ts'
import { parsePageHeader } from '../../../src/formats/parquet/metadata/page-header.ts'
import { footerLength } from '../../../src/formats/parquet/metadata/tail.ts'
import type { Chunk, Decoder, Footer, Leaf, PageRun, Projection } from '../../../src/formats/parquet/types.ts'

export const wasmModule = WebAssembly.compile(wasmBinary().bytes)
export const decoder = createDecoder(() => wasmModule)
export const signal = new AbortController().signal

/** parquet-wasm alone, whatever the pages: the reference for the light decoder. */
export function wasmOnly(load = () => wasmModule, options: WasmOptions = {}): Omit<Decoder, 'prepare'> {
  const wasm = createWasmDecoder(load, options)
  return {
    ready: wasm.ready,
    decode: async (run, rows, signal) => wasm.decode(openPages(run), run.leaf, rows, signal),
    decodeSpan: async (run, span, signal) => wasm.decodeSpan(openPrefix(run), run.leaf, span, signal),
    decodeDictionary: async (run, signal) => wasm.decodeDictionary(openPages(run), run.leaf, signal),
    countRows: async (run, signal) => wasm.countRows(openPages(run), run.leaf, signal),
  }
}

export const wasmDecoder = wasmOnly()
/** Fails rather than hand a page to parquet-wasm. */
export const lightDecoder = createDecoder(() => Promise.reject(new Error('parquet-wasm was asked for')))

/** The light decoder as a page has it that may not compile WebAssembly. It has modules, and so a kernel, of its own. */
export async function scriptDecoder(): Promise<Decoder> {
  vi.resetModules()
  const refusal = vi.spyOn(WebAssembly, 'compile').mockRejectedValue(new WebAssembly.CompileError('refused'))
  await (await import('../../../src/base/kernel.ts')).loadKernel('full')
  refusal.mockRestore()
  const fresh = await import('../../../src/formats/parquet/decode/decoder.ts')
  return fresh.createDecoder(() => Promise.reject(new Error('parquet-wasm was asked for')))
}

export function fixture(name: string): Uint8Array {
  return new Uint8Array(readFileSync(new URL(`../../fixtures/${name}.parquet`, import.meta.url)))
}

export function footerOf(file: Uint8Array, sibling?: Footer): Footer {
  return parseFooter(file.subarray(-8 - footerLength(file, file.length), -8), file.length, sibling)
}

export function bytesAt(file: Uint8Array, range: { offset: number; length: number }): Uint8Array {
  return file.subarray(range.offset, range.offset + range.length)
}

export function runOf(file: Uint8Array, leaf: Leaf, chunk: Chunk): PageRun {
  const run: PageRun = { leaf, codec: chunk.codec, dictionary: undefined, pages: [], verifyChecksums: true }
  const bytes = bytesAt(file, chunk.range)
  for (let at = 0, values = 0; values < chunk.numValues; ) {
    const header = parsePageHeader(bytes, at)
    if (header === undefined) break
    const page = bytes.subarray(at, at + header.length)
    at += header.length
    if (header.kind === 'dictionary') run.dictionary = page
    else {
      run.pages.push(page)
      values += header.numValues
    }
  }
  return run
}

export function firstRun(file: Uint8Array, leafIndex = 0): PageRun {
  const { leaves, rowGroups } = footerOf(file)
  return runOf(file, leaves[leafIndex], rowGroups[0].chunk(leaves[leafIndex]))
}

export async function readProjection(file: Uint8Array, footer: Footer, projection: Projection): Promise<Column> {
  const { field, leaves } = projection
  const parts = [nullColumn(field.type, 0)]
  for (const group of footer.rowGroups.filter(({ numRows }) => numRows > 0)) {
    const columns: Column[] = []
    for (const leaf of leaves) {
      const pieces = await decoder.decode(runOf(file, leaf, group.chunk(leaf)), group.numRows, signal)
      columns.push(concatColumns(leaf.decodedType, pieces))
    }
    parts.push(projection.assemble(columns))
  }
  return layOut(field, concatColumns(field.type, parts))
}

export async function readBatch(file: Uint8Array, footer: Footer): Promise<Batch> {
  const columns: Column[] = []
  for (const { name } of footer.schema.fields) columns.push(await readProjection(file, footer, footer.project([name])))
  return { length: footer.numRows, columns }
}

export async function readRows(file: Uint8Array): Promise<Record<string, unknown>[]> {
  const footer = footerOf(file)
  return toRows(footer.schema, await readBatch(file, footer), 'exact') as Record<string, unknown>[]
}

/** The first column's values. */
export async function readValues(file: Uint8Array): Promise<unknown[]> {
  return (await readRows(file)).map((row) => Object.values(row)[0])
}
