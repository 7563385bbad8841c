// Loads kernel/compute.ts. It is small enough to compile on the spot, so that no caller has to wait for it.

import compute from 'virtual:kernel-compute'
import instantiateScript from 'virtual:kernel-compute-script'
import { fromBase64 } from './bytes.ts'
import { BATCH, type Instance, keptWorkspaces, providedModule, SLACK, STAGE_BYTES, WASM_PAGE_BYTES } from './kernel.ts'
import { Lingering } from './linger.ts'
import type { Routines } from './routines.ts'

type Exports = Routines & Instance & { SEEDS: WebAssembly.Global }

const SEED_WORDS = 6

/** Of the workspaces that nothing uses. */
const LINGERING_BYTES = 128 << 20

const lingering = /* @__PURE__ */ new Lingering<Workspace>(({ bytes }) => bytes.length)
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

/** Gives a new workspace that is never let go of, and so is counted by ledgers. */
export function keepWorkspace(): Workspace {
  const workspace = new Workspace()
  keptWorkspaces.push(workspace)
  return workspace
}

/** Gives the smallest unused workspace that has room for so many bytes, or else the largest, or else a new one. */
export function takeWorkspace(bytes: number): Workspace {
  return lingering.take((size) => (size > bytes ? 1 / size : -1 / size)) ?? new Workspace()
}

export function giveBackWorkspace(workspace: Workspace): void {
  lingering.add(workspace, LINGERING_BYTES)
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
