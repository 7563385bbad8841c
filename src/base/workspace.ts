// Loads kernel/compute.ts. It is small enough to compile on the spot, so that no caller has to wait for it.

import compute from 'virtual:kernel-compute'
import instantiateScript from 'virtual:kernel-compute-script'
import { fromBase64 } from './bytes.ts'
import { BATCH, type Instance, providedModule, SLACK, STAGE_BYTES, WASM_PAGE_BYTES } from './kernel.ts'

/** Addresses are places in the workspace's `bytes`, and widths and steps are in bytes. */
interface Routines {
  /**
   * Puts the ids of a block of keys in the batch, or -1 for those that it does not find or add, and returns how many
   * keys there are now. `starts` are to the block what `offsets` are to the known keys.
   */
  probeSlots(
    keys: number,
    offsets: number,
    width: number,
    known: number,
    slots: number,
    mask: number,
    block: number,
    starts: number,
    count: number,
    adds: boolean,
  ): number
  /** Puts each key's cell in the batch, by the staged least value and span of each word. False if any is outside. */
  findCells(block: number, width: number, count: number): boolean
  /** As `probeSlots`, for the cells in the batch. */
  probeCells(
    keys: number,
    width: number,
    known: number,
    grid: number,
    block: number,
    count: number,
    adds: boolean,
  ): number
  /** Copies a word into each key: that of its row or, unless `lastEntry` is -1, of the entry that the batch names. */
  packWords(from: number, step: number, lastEntry: number, to: number, width: number, count: number): void
  /** In the keys that the staged bitmap calls null, clears so many bytes at `words` and sets a flag. */
  packNulls(words: number, bytes: number, flags: number, flag: number, width: number, count: number): void
}

type Exports = Routines & Instance & { SEEDS: WebAssembly.Global }

const SEED_WORDS = 10

let module: WebAssembly.Module | undefined
let isRefused = false
let seeds: Int32Array | undefined

/** An instance whose memory grows. Its views last until it does. */
export class Workspace {
  readonly routines: Routines
  /** The address from which the memory is the caller's. */
  readonly start: number
  bytes!: Uint8Array
  stage!: Uint8Array
  batch!: Int32Array
  readonly #exports: Exports

  constructor() {
    const exports = instantiate()
    this.routines = exports
    this.#exports = exports
    this.start = exports.HEAP.value
    this.#makeViews()
    seeds ??= Int32Array.from({ length: SEED_WORDS }, () => Math.random() * 2 ** 32)
    this.words(exports.SEEDS.value, SEED_WORDS).set(seeds)
  }

  /** Makes the caller's part at least so large. */
  reserve(bytes: number): void {
    const lacking = this.start + bytes + SLACK - this.bytes.length
    if (lacking <= 0) return
    this.#exports.memory.grow(Math.ceil(lacking / WASM_PAGE_BYTES))
    this.#makeViews()
  }

  words(address: number, count: number): Int32Array {
    return new Int32Array(this.bytes.buffer, address, count)
  }

  #makeViews(): void {
    const exports = this.#exports
    this.bytes = new Uint8Array(exports.memory.buffer)
    this.stage = this.bytes.subarray(exports.STAGE.value, exports.STAGE.value + STAGE_BYTES)
    this.batch = this.words(exports.BATCH.value, BATCH)
  }
}

/** JavaScript serves where wasm is not allowed, and where a browser has no addresses left for another memory. */
function instantiate(): Exports {
  try {
    if (!isRefused) module ??= providedModule ?? new WebAssembly.Module(fromBase64(compute))
    if (module) return new WebAssembly.Instance(module).exports as unknown as Exports
  } catch {
    isRefused = !module
  }
  return instantiateScript() as Exports
}
