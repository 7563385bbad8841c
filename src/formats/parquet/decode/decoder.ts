import { expandColumn } from '../../../arrow/expand.ts'
import { takeColumn } from '../../../arrow/take.ts'
import { freeColumns } from '../../../arrow/transfer.ts'
import type { Column } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { loadKernel } from '../../../base/kernel.ts'
import { quiet } from '../../../base/quiet.ts'
import type { Decoder, Leaf, PageRun, RunSpan, SpanResult } from '../types.ts'
import { canDecodePrefix, LIGHT_CODECS, needsWasm } from './choice.ts'
import { decodeFailure } from './failure.ts'
import { countRowsOfPages, decodeEntries, decodePageSpan, decodePages } from './light/decode.ts'
import type { ChunkTools } from './light/dictionary.ts'
import { openPages, openPrefix, type Pages } from './pages.ts'
import { headerShortfall } from './shortfall.ts'
import type { WasmDecoder, WasmOptions } from './wasm/decoder.ts'

/** Decodes on the calling thread, by the light decoder or by parquet-wasm as `choice.ts` says. */
export function createDecoder(wasm: () => Promise<WebAssembly.Module>, options: WasmOptions = {}): Decoder {
  const dictionaries: ChunkTools['dictionaries'] = new WeakMap()
  const codecs = new Map<string, ChunkTools['codec']>()
  const announced = new Set<string>()
  let wasmDecoder: WasmDecoder | undefined

  async function loadTools(name: string): Promise<ChunkTools> {
    const loading = [codecs.get(name) ?? LIGHT_CODECS[name](), loadKernel(name === 'ZSTD' ? 'full' : 'core')] as const
    const [codec, kernel] = await Promise.all(loading).catch(notLoaded)
    codecs.set(name, codec)
    return { codec, kernel, dictionaries }
  }

  async function loadWasm(signal?: AbortSignal): Promise<WasmDecoder> {
    signal?.throwIfAborted()
    if (wasmDecoder) return wasmDecoder
    const { createWasmDecoder } = await import('./wasm/decoder.ts').catch(notLoaded)
    wasmDecoder ??= createWasmDecoder(wasm, options)
    return wasmDecoder
  }

  async function startWasm(): Promise<void> {
    // The binary is by far the larger download, so it does not wait for its glue.
    quiet(wasm())
    await (await loadWasm()).ready()
  }

  async function light<T>(
    pages: Pages,
    leaf: Leaf,
    signal: AbortSignal,
    job: (pages: Pages, leaf: Leaf, tools: ChunkTools) => T,
  ): Promise<T> {
    const tools = await loadTools(pages.codec)
    signal.throwIfAborted()
    try {
      return job(pages, leaf, tools)
    } catch (error) {
      throw decodeFailure(error, leaf)
    }
  }

  async function decodeSpan(run: PageRun, given: RunSpan, signal: AbortSignal): Promise<SpanResult> {
    const { leaf } = run
    const pages = openPrefix(run)
    if (run.dictionary && !pages.dictionary && pages.data.some((page) => page.usesDictionary)) {
      return { needs: { pages: 0, dictionary: headerShortfall(run.dictionary.length) } }
    }
    const cutHeader = run.pages.at(pages.data.length)
    const span = { ...given, endsRow: given.endsRow && !cutHeader }
    // Picked rows share their dictionary with no other job, so that it can be freed with the rest.
    const decodeLightly = (pages: Pages, leaf: Leaf, tools: ChunkTools): SpanResult =>
      span.picks
        ? decodePageSpan(pages, leaf, { ...tools, dictionaries: new WeakMap() }, span)
        : decodePageSpan(pages, leaf, tools, span, run.encoded)
    const isLight = !needsWasm(pages, leaf)
    const result = isLight
      ? await light(pages, leaf, signal, decodeLightly)
      : await (await loadWasm(signal)).decodeSpan(pages, leaf, span, signal)
    if (cutHeader && result.needs?.pages) result.needs.pages += headerShortfall(cutHeader.length)
    return result.column && span.picks ? { column: pickRows(leaf, result.column, span.picks, isLight) } : result
  }

  return {
    async ready() {
      await Promise.all([startWasm(), ...Object.keys(LIGHT_CODECS).map(loadTools)])
    },
    prepare({ codec }) {
      // A job that finds its code missing tries again, and reports the failure.
      if (!announced.has(codec)) quiet<unknown>(canDecodePrefix({ codec }) ? loadTools(codec) : startWasm())
      announced.add(codec)
    },
    async decode(run, rows, signal) {
      const { leaf } = run
      const pages = openPages(run)
      if (needsWasm(pages, leaf)) return (await loadWasm(signal)).decode(pages, leaf, rows, signal)
      return light(pages, leaf, signal, (...job) => decodePages(...job, rows, run.encoded))
    },
    decodeSpan,
    async decodeDictionary(run, signal) {
      const pages = openPages({ ...run, pages: [] })
      if (needsWasm(pages, run.leaf)) return (await loadWasm(signal)).decodeDictionary(pages, run.leaf, signal)
      return light(pages, run.leaf, signal, decodeEntries)
    },
    async countRows(run, signal) {
      const pages = openPages({ ...run, dictionary: undefined })
      if (needsWasm(pages, run.leaf)) return (await loadWasm(signal)).countRows(pages, run.leaf, signal)
      return light(pages, run.leaf, signal, countRowsOfPages)
    },
  }
}

/** Frees the other rows where they were decoded. A few rows must not bring a large dictionary along. */
function pickRows(
  { decodedType, categorical }: Leaf,
  column: Column,
  picks: Uint32Array,
  ownsDictionary: boolean,
): Column {
  const taken = takeColumn(decodedType, column, picks)
  const picked = taken.dictionary && !categorical ? expandColumn(decodedType, taken) : taken
  freeColumns([column], [picked])
  if (column.dictionary && ownsDictionary) freeColumns([column.dictionary], [picked])
  return picked
}

function notLoaded(cause: unknown): never {
  if (cause instanceof ParquetFetchError) throw cause
  const remedy = 'Check the network, and that all of its files are deployed; then try again.'
  throw new ParquetFetchError('NETWORK', `A part of parquet-fetch did not load. ${remedy}`, { cause })
}
