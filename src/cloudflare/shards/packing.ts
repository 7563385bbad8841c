// Plans and results as they travel between the Worker and its shards. An RPC value holds 32 MiB at most, and copies the
// whole buffer behind each view. So the typed arrays are taken out, and travel end to end in windows of bytes.

import { bytesOf } from '../../arrow/storage.ts'
import type { Values } from '../../arrow/types.ts'

const ARRAY_TYPES = [
  ...[Uint8Array, Uint16Array, Uint32Array, BigUint64Array, Float32Array],
  ...[Int8Array, Int16Array, Int32Array, BigInt64Array, Float64Array],
]

/** Stands for a typed array. `$type` is an index into ARRAY_TYPES. */
interface Gap {
  $type: number
  length: number
}

/** A value without its arrays. */
export interface Packed {
  outline: unknown
  /** Of all the arrays. */
  size: number
  /** Absent where they are too many to come along. */
  bytes?: Uint8Array
}

/** The bytes of some arrays, as if they lay end to end. */
class Tape {
  readonly #arrays: { bytes: Uint8Array; start: number }[] = []
  size = 0

  add(array: Values): void {
    this.#arrays.push({ bytes: bytesOf(array), start: this.size })
    this.size += array.byteLength
  }

  read(start = 0, length = this.size): Uint8Array {
    const window = new Uint8Array(Math.min(length, this.size - start))
    for (const array of this.#arrays) copyOverlap(array.bytes, window, array.start - start)
    return window
  }

  write(window: Uint8Array, start: number): void {
    for (const array of this.#arrays) copyOverlap(window, array.bytes, start - array.start)
  }
}

/** `at` is where `from` starts in `to`, and may lie outside it. */
function copyOverlap(from: Uint8Array, to: Uint8Array, at: number): void {
  if (at < to.length) to.set(from.subarray(Math.max(0, -at), to.length - at), Math.max(0, at))
}

/** Copies plain data, with whatever `replace` gives in place of an object. What was shared stays shared. */
function copyWith(value: unknown, replace: (item: object) => unknown, copies = new Map<object, unknown>()): unknown {
  if (typeof value !== 'object' || value === null || value instanceof Map) return value
  const copy = (item: unknown): unknown => copyWith(item, replace, copies)
  const copyFields = (): unknown => Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copy(item)]))
  if (!copies.has(value)) copies.set(value, Array.isArray(value) ? value.map(copy) : (replace(value) ?? copyFields()))
  return copies.get(value)
}

/** The bytes come along if they are at most `maxBytes`. Otherwise the caller sends them from the tape. */
export function pack(value: unknown, maxBytes: number): { packed: Packed; tape: Tape } {
  const tape = new Tape()
  const outline = copyWith(value, (item): Gap | undefined => {
    const $type = ARRAY_TYPES.findIndex((type) => item instanceof type)
    if ($type < 0) return undefined
    tape.add(item as Uint8Array)
    return { $type, length: (item as Uint8Array).length }
  })
  return { packed: { outline, size: tape.size, bytes: tape.size <= maxBytes ? tape.read() : undefined }, tape }
}

/** `readWindow` gives the next bytes from a place on, where they did not come along. */
export async function unpack<T>(packed: Packed, readWindow?: (start: number) => Promise<Uint8Array>): Promise<T> {
  const tape = new Tape()
  const value = copyWith(packed.outline, (item) => {
    if (!('$type' in item)) return undefined
    const array = new ARRAY_TYPES[(item as Gap).$type]((item as Gap).length)
    tape.add(array)
    return array
  })
  for (let start = 0; start < packed.size; ) {
    const window = packed.bytes ?? ((await readWindow?.(start)) as Uint8Array)
    tape.write(window, start)
    start += window.length
  }
  return value as T
}
