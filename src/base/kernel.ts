// Loads kernel/, the loops that are written in AssemblyScript: as WebAssembly with SIMD or, where that is refused, as
// JavaScript that is built from the same source.

import core from 'virtual:kernel-core'
import { fromBase64 } from './bytes.ts'
import type { Evictable } from './ledger.ts'
import { Lingering } from './linger.ts'

/** Values are handled this many at a time, so that they stay in the processor's cache between steps. */
export const BATCH = 4096
export const STAGE_BYTES = 128 * 1024
/** Routines move whole vectors, and so may touch this many bytes past the end of a region. */
export const SLACK = 32

export const WASM_PAGE_BYTES = 2 ** 16
/** Holds the pages of nearly every writer. Wasm memory never shrinks, so a larger heap only lingers. */
export const MAX_KEPT_BYTES = 4 * 2 ** 20
const MAX_LINGERING_BYTES = 16 * 2 ** 20

/** Addresses are places in the heap's `bytes`. "Reports" means that it leaves numbers in `results`. */
interface Routines {
  /**
   * Decodes staged Snappy elements to `output`, from `start` up to `wanted` or 64 bytes more. Reports the bytes read,
   * the bytes now in the output, and the length of a literal that it leaves to the caller. False for damage.
   */
  snappy(inputBytes: number, output: number, start: number, wanted: number): boolean
  /**
   * Passes over `skip` values of the run-length hybrid, and puts the next `count` in the batch. Reports the last run's
   * address, how many of its values are used up, and the batch's lowest and highest value. Returns zero, or else the
   * address that the input must reach, or -1 for damage.
   */
  readHybrid(start: number, end: number, width: number, skip: number, count: number): number
  /** Stages the entries, of up to 32 bytes, that the batch's keys name. */
  gatherEntries(entries: number, entryBytes: number, count: number): void
  /** Stages a bitmap of the batch's levels that are below `valid`, and counts them. */
  markNulls(count: number, valid: number): number
  /**
   * Moves PLAIN byte arrays together, over their lengths and the 16 bytes before them, and puts their end offsets in
   * the batch. Reports where they now start and end, and where the next one is. False if they pass `end`.
   */
  joinByteArrays(start: number, end: number, count: number, firstOffset: number): boolean
  /** Returns how many staged bytes are whole characters, or -1 for damage. Reports whether all are ASCII. */
  checkUtf8(length: number): number
  /** Only in the full kernel. Decodes a staged block; returns where its output ends, or a negative code. */
  zstdBlock(inputBytes: number, isFirst: boolean, frame: number, start: number, limit: number): number
  /** Only in the full kernel. Returns the bytes now in the output, or -1 for damage. */
  lz4Block(input: number, end: number, output: number, start: number, size: number): number
  /** Only in the full kernel. Writes up to 64 KiB of staged bytes as Snappy's elements; returns where they end. */
  encodeSnappy(inputBytes: number, output: number): number
}

export type Instance = { memory: WebAssembly.Memory } & Record<
  'HEAP' | 'STAGE' | 'BATCH' | 'RESULTS',
  WebAssembly.Global
>

type Exports = Routines & Instance

/** One instance of the kernel. Its memory never grows once it is made, so views of it stay valid. */
export class Heap {
  readonly routines: Routines
  readonly bytes: Uint8Array
  readonly view: DataView
  /** The caller's part of `bytes`, which `SLACK` follows. It is not zeroed. */
  readonly room: Uint8Array
  readonly stage: Uint8Array
  readonly batch: Int32Array
  readonly results: Uint32Array

  constructor(exports: Exports, roomBytes: number) {
    const { memory, HEAP } = exports
    memory.grow(Math.ceil((HEAP.value + roomBytes + SLACK - memory.buffer.byteLength) / WASM_PAGE_BYTES))
    const { buffer } = memory
    this.routines = exports
    this.bytes = new Uint8Array(buffer)
    this.view = new DataView(buffer)
    this.room = new Uint8Array(buffer, HEAP.value, roomBytes)
    this.stage = new Uint8Array(buffer, exports.STAGE.value, STAGE_BYTES)
    this.batch = new Int32Array(buffer, exports.BATCH.value, BATCH)
    this.results = new Uint32Array(buffer, exports.RESULTS.value, 4)
  }
}

/** A page and its dictionary are read at the same time, so each has a heap. */
export type HeapUse = 'page' | 'dictionary'

/** Owns a thread's heaps. Jobs take them in turn, which is safe because no job pauses. */
export class Kernel {
  readonly #instantiate: () => unknown
  readonly #heaps = new Map<HeapUse, Heap>()
  readonly #large = { page: new Lingering(measureRoom), dictionary: new Lingering(measureRoom) }

  constructor(instantiate: () => unknown) {
    this.#instantiate = instantiate
  }

  get bytes(): number {
    return [...this.#heaps.values()].reduce((sum, heap) => sum + heap.bytes.length, 0)
  }

  /** A heap with at least so much room. */
  takeHeap(use: HeapUse, roomBytes = 0): Heap {
    const kept = this.#heaps.get(use)
    if (kept && kept.room.length >= roomBytes) return kept
    const doubled = 2 ** Math.ceil(Math.log2(Math.max(roomBytes, STAGE_BYTES)))
    const create = (): Heap =>
      new Heap(this.#instantiate() as Exports, doubled > MAX_LINGERING_BYTES ? roomBytes : doubled)
    if (roomBytes <= MAX_KEPT_BYTES) {
      const heap = create()
      this.#heaps.set(use, heap)
      return heap
    }
    const heap = this.#large[use].take((bytes) => (bytes >= roomBytes ? 0 : -Infinity)) ?? create()
    this.#large[use].add(heap, MAX_LINGERING_BYTES)
    return heap
  }
}

function measureRoom({ room }: Heap): number {
  return room.length
}

/** The core is part of this module. The full kernel, which adds zstd, LZ4 and Snappy's encoder, is loaded on first use. */
export type KernelPart = 'core' | 'full'

const kernels: Partial<Record<KernelPart, Promise<Kernel>>> = {}
let loaded: Kernel | undefined
export let providedModule: WebAssembly.Module | undefined

export function loadKernel(part: KernelPart = 'core'): Promise<Kernel> {
  if (kernels.full) return kernels.full
  kernels[part] ??= compileKernel(part).then(
    (kernel) => {
      if (part === 'full' || !loaded) loaded = kernel
      // The core's heaps are let go of once the full kernel has taken over.
      if (part === 'full') kernels.core = undefined
      return kernel
    },
    (error: unknown) => {
      kernels[part] = undefined
      throw error
    },
  )
  return kernels[part]
}

/** For a runtime that compiles no bytes, but is given all parts as one module. */
export function provideKernel(module: WebAssembly.Module): void {
  providedModule = module
  loaded = wrapModule(module)
  kernels.full = Promise.resolve(loaded)
}

/** The workspaces that last as long as their thread. */
export const keptWorkspaces: { bytes: Uint8Array }[] = []

/** This thread's heaps, for a ledger. The next page needs them again, so the caches give way instead. */
export const kernelHeaps: Evictable = {
  get bytes() {
    return keptWorkspaces.reduce((sum, { bytes }) => sum + bytes.length, loaded?.bytes ?? 0)
  },
  shrinkTo() {},
}

async function compileKernel(part: KernelPart): Promise<Kernel> {
  const base64 = part === 'core' ? core : (await import('virtual:kernel-full')).default
  try {
    return wrapModule(await WebAssembly.compile(fromBase64(base64)))
  } catch {
    return new Kernel((await import('virtual:kernel-full-script')).default)
  }
}

function wrapModule(module: WebAssembly.Module): Kernel {
  return new Kernel(() => new WebAssembly.Instance(module).exports)
}
