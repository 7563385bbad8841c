import { fromBase64 } from '../../../base/bytes.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { quiet } from '../../../base/quiet.ts'
import type { Decoder, Leaf, PageRun, RunSpan, SpanResult } from '../types.ts'
import { canDecodePrefix, KERNEL_PAYS_FROM, LIGHT_CODECS, needsWasm, wantsWasm } from './choice.ts'
import type { Codec } from './codecs/codec.ts'
import { decodeFailure } from './failure.ts'
import { countRowsOfPages, decodeEntries, decodePageSpan, decodePages } from './light/decode.ts'
import { Kernel } from './light/kernel.ts'
import type { Tools } from './light/page-body.ts'
import { openPages, openPrefix, type Pages } from './pages.ts'
import { headerShortfall } from './shortfall.ts'
import type { WasmDecoder, WasmOptions } from './wasm/decoder.ts'

export interface DecoderOptions extends WasmOptions {
  /** The light decoder's kernel, for a runtime that compiles no bytes. */
  kernel?(): Promise<WebAssembly.Module>
}

/** Decodes on the calling thread, by the light decoder or by parquet-wasm as `choice.ts` says. */
export function createDecoder(wasm: () => Promise<WebAssembly.Module>, options: DecoderOptions = {}): Decoder {
  const codecs = new Map<string, Codec | undefined>()
  /** By codec, the bytes of whole pages that scans have announced. */
  const announced = new Map<string, number>()
  let kernel: Kernel | undefined
  let loadingKernel: Promise<void> | undefined
  let wasmDecoder: WasmDecoder | undefined
  let wasmState: 'unasked' | 'asked' | 'started' = 'unasked'

  async function loadCodec(name: string): Promise<Codec | undefined> {
    if (!codecs.has(name)) codecs.set(name, await LIGHT_CODECS[name]?.load().catch(notLoaded))
    return codecs.get(name)
  }

  /** Where WebAssembly or its SIMD is refused, the light decoder is only slower. */
  function loadKernel(): Promise<void> {
    loadingKernel ??= (options.kernel ?? bundledKernel)()
      .then(async (module) => {
        kernel = new Kernel(await WebAssembly.instantiate(module))
      })
      .catch(() => {})
    return loadingKernel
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
    wasmState = 'started'
  }

  async function light<T>(
    pages: Pages,
    leaf: Leaf,
    signal: AbortSignal,
    job: (pages: Pages, leaf: Leaf, tools: Tools) => T,
  ): Promise<T> {
    const codec = await loadCodec(pages.codec)
    signal.throwIfAborted()
    try {
      return job(pages, leaf, { codec, kernel })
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
    const result = needsWasm(pages, leaf)
      ? await (await loadWasm(signal)).decodeSpan(pages, leaf, span, signal)
      : await light(pages, leaf, signal, (...job) => decodePageSpan(...job, span, run))
    if (cutHeader && result.needs?.pages) result.needs.pages += headerShortfall(cutHeader.length)
    return result
  }

  return {
    async ready() {
      await Promise.all([startWasm(), loadKernel(), ...Object.keys(LIGHT_CODECS).map(loadCodec)])
    },
    prepare({ codec, bytes }) {
      const total = (announced.get(codec) ?? 0) + bytes
      if (!announced.has(codec)) quiet(loadCodec(codec))
      announced.set(codec, total)
      if (total >= KERNEL_PAYS_FROM && canDecodePrefix({ codec })) loadKernel()
      if (wasmState !== 'unasked' || !wantsWasm(codec, total)) return
      // A job that cannot do without it tries again, and reports the failure.
      wasmState = 'asked'
      quiet(startWasm())
    },
    async decode(run, rows, signal) {
      const { leaf, codec } = run
      const pages = openPages(run)
      const isFaster = wasmState === 'started' && wantsWasm(codec, announced.get(codec) ?? 0)
      if (isFaster || needsWasm(pages, leaf)) return (await loadWasm(signal)).decode(pages, leaf, rows, signal)
      return light(pages, leaf, signal, (...job) => decodePages(...job, rows, run))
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

async function bundledKernel(): Promise<WebAssembly.Module> {
  return WebAssembly.compile(fromBase64((await import('virtual:kernel')).default))
}

function notLoaded(cause: unknown): never {
  if (cause instanceof ParquetFetchError) throw cause
  const remedy = 'Check the network, and that all of its files are deployed; then try again.'
  throw new ParquetFetchError('NETWORK', `A part of parquet-fetch did not load. ${remedy}`, { cause })
}
