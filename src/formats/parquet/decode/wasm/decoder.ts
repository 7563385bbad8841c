import { concatColumns } from '../../../../arrow/concat.ts'
import { sliceColumn } from '../../../../arrow/slice.ts'
import type { Column } from '../../../../arrow/types.ts'
import { messageOf, ParquetFetchError } from '../../../../base/errors.ts'
import { loadKernel } from '../../../../base/kernel.ts'
import { DEFAULT_MAX_HEAP } from '../../limits.ts'
import type { Leaf, PageRows, RunSpan, SpanResult } from '../../types.ts'
import { decodeFailure } from '../failure.ts'
import type { Pages } from '../pages.ts'
import { laterPageBytes } from '../shortfall.ts'
import { countPageRows, decodeDictionaryPage, decodeRun, type Instance } from './decode-run.ts'
import { MIN_HEAP_LIMIT, NeedsHeap } from './heap-limit.ts'
import { instantiate } from './instance.ts'

export interface WasmOptions {
  /** An instance whose memory has grown past this many bytes is replaced. */
  maxHeap?: number
}

/** The jobs of `Decoder`, on pages that have been taken apart. */
export interface WasmDecoder {
  ready(): Promise<void>
  decode(pages: Pages, leaf: Leaf, rows: number, signal: AbortSignal): Promise<Column[]>
  decodeSpan(pages: Pages, leaf: Leaf, span: RunSpan, signal: AbortSignal): Promise<SpanResult>
  decodeDictionary(pages: Pages, leaf: Leaf, signal: AbortSignal): Promise<Column>
  countRows(pages: Pages, leaf: Leaf, signal: AbortSignal): Promise<PageRows[]>
}

/** Decodes with parquet-wasm. An instance that fails is replaced. */
export function createWasmDecoder(wasm: () => Promise<WebAssembly.Module>, options: WasmOptions = {}): WasmDecoder {
  const { maxHeap = DEFAULT_MAX_HEAP } = options
  let current: Instance | undefined
  let starting: Promise<void> | undefined

  function ready(heapLimit = 0): Promise<void> {
    if (current !== undefined) return Promise.resolve()
    starting ??= start(wasm, Math.max(heapLimit, maxHeap, MIN_HEAP_LIMIT))
      .then((instance) => {
        current = instance
      })
      .finally(() => {
        starting = undefined
      })
    return starting
  }

  async function perform<T>(
    leaf: Leaf,
    signal: AbortSignal,
    job: (instance: Instance) => T,
    heapLimit = 0,
  ): Promise<T> {
    signal.throwIfAborted()
    // A job that was waiting too may use up the new instance first.
    while (current === undefined) await ready(heapLimit)
    signal.throwIfAborted()
    const instance = current
    try {
      return job(instance)
    } catch (error) {
      if (error instanceof ParquetFetchError) throw error
      // A trap unwinds nothing, so the instance's stack and heap are left as they were.
      current = undefined
      if (error instanceof NeedsHeap) return perform(leaf, signal, job, error.bytes)
      throw decodeFailure(error, leaf)
    } finally {
      if (current !== undefined && instance.wasmMemory().buffer.byteLength > maxHeap) current = undefined
    }
  }

  const decoder: WasmDecoder = {
    ready: () => ready(),
    decode: (pages, leaf, rows, signal) => perform(leaf, signal, (instance) => decodeRun(instance, pages, leaf, rows)),
    decodeSpan: (pages, leaf, span, signal) => spanOfWholePages(decoder, pages, leaf, span, signal),
    decodeDictionary: (pages, leaf, signal) =>
      perform(leaf, signal, (instance) => decodeDictionaryPage(instance, pages, leaf)),
    countRows: (pages, leaf, signal) => perform(leaf, signal, (instance) => countPageRows(instance, pages, leaf)),
  }
  return decoder
}

/** parquet-wasm can use no part of a page, so the pages that hold the span are decoded whole. */
async function spanOfWholePages(
  decoder: WasmDecoder,
  pages: Pages,
  leaf: Leaf,
  span: RunSpan,
  signal: AbortSignal,
): Promise<SpanResult> {
  const whole = pages.data.filter((page) => page.missing === 0)
  const counts = await decoder.countRows({ ...pages, dictionary: undefined, data: whole }, leaf, signal)
  const data: Pages['data'] = []
  let skipped = 0
  let rows = 0
  let hasLastRow = false
  for (const [index, count] of counts.entries()) {
    if (whole[index].numValues === 0) continue
    hasLastRow = rows > span.end || (rows === span.end && !count.continues)
    if (hasLastRow) break
    rows += count.rows
    if (rows <= span.start) skipped = rows
    else data.push(whole[index])
  }
  const missing = pages.data.at(-1)?.missing ?? 0
  hasLastRow ||= rows > span.end || (rows === span.end && (!leaf.repeated || (span.endsRow && missing === 0)))
  const needs = {
    pages: hasLastRow ? 0 : missing || laterPageBytes(whole, rows, span.end - rows),
    dictionary: pages.data.some((page) => page.usesDictionary) ? (pages.dictionary?.missing ?? 0) : 0,
  }
  if (needs.pages > 0 || needs.dictionary > 0) return { needs }
  const dictionary = pages.dictionary?.missing === 0 ? pages.dictionary : undefined
  const pieces = await decoder.decode({ ...pages, dictionary, data }, leaf, rows - skipped, signal)
  const type = leaf.decodedType
  return { column: sliceColumn(type, concatColumns(type, pieces), span.start - skipped, span.end - skipped) }
}

async function start(wasm: () => Promise<WebAssembly.Module>, heapLimit: number): Promise<Instance> {
  try {
    return { ...(await instantiate(await wasm(), heapLimit)), kernel: await loadKernel() }
  } catch (error) {
    if (error instanceof ParquetFetchError) throw error
    const message = `The decoder cannot start (${messageOf(error)}). The \`wasm\` option must give parquet-wasm 0.8.0.`
    throw new ParquetFetchError('INTERNAL', message, { cause: error })
  }
}
