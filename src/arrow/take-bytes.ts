// Copies strings and binaries by index. Values move a word at a time; what spills past one is overwritten by the next.

import { allocateLoosely } from '../base/free.ts'
import { firstWhere } from '../base/search.ts'
import { viewOf } from './storage.ts'

/** From this many bytes on, a native copy repays the view that it needs. */
const LONG_VALUE = 96
/** Values that repeat are padded to a word or a block. Their loop then needs no inner one, and runs twice as fast. */
const WORD_BYTES = 4
const BLOCK_BYTES = 16
/** How often a value must be taken, on average, to repay its padding. */
const LEAST_REPEATS = 8

/** `taken` holds the result's offsets. */
export function takeBytes(bytes: Uint8Array, offsets: Int32Array, indices: Uint32Array, taken: Int32Array): Uint8Array {
  const out = allocateLoosely(taken[indices.length])
  const repeats = offsets.length * LEAST_REPEATS <= indices.length
  const done = repeats ? takePadded(bytes, offsets, indices, taken, out) : 0
  takeEach(bytes, offsets, indices.subarray(done), taken.subarray(done), out)
  return out
}

/** Returns how many rows it has copied: none if a value is long, and never those whose padding would not fit `out`. */
function takePadded(
  bytes: Uint8Array,
  offsets: Int32Array,
  indices: Uint32Array,
  taken: Int32Array,
  out: Uint8Array,
): number {
  const count = offsets.length - 1
  let longest = 0
  for (let i = 0; i < count; i++) longest = Math.max(longest, offsets[i + 1] - offsets[i])
  if (longest > BLOCK_BYTES) return 0
  const length = longest <= WORD_BYTES ? WORD_BYTES : BLOCK_BYTES
  const padded = new Uint8Array(count * length)
  for (let i = 0; i < count; i++) {
    for (let from = offsets[i], to = i * length; from < offsets[i + 1]; ) padded[to++] = bytes[from++]
  }
  const rows = firstWhere(indices.length, (row) => taken[row] + length > out.length)
  const copy = length === WORD_BYTES ? copyWords : copyBlocks
  copy(new Int32Array(padded.buffer), indices.subarray(0, rows), taken, viewOf(out))
  return rows
}

function copyWords(words: Int32Array, indices: Uint32Array, taken: Int32Array, target: DataView): void {
  for (let i = 0; i < indices.length; i++) target.setInt32(taken[i], words[indices[i]], true)
}

function copyBlocks(words: Int32Array, indices: Uint32Array, taken: Int32Array, target: DataView): void {
  for (let i = 0; i < indices.length; i++) {
    const from = indices[i] << 2
    const to = taken[i]
    target.setInt32(to, words[from], true)
    target.setInt32(to + 4, words[from + 1], true)
    target.setInt32(to + 8, words[from + 2], true)
    target.setInt32(to + 12, words[from + 3], true)
  }
}

function takeEach(
  bytes: Uint8Array,
  offsets: Int32Array,
  indices: Uint32Array,
  taken: Int32Array,
  out: Uint8Array,
): void {
  const source = viewOf(bytes)
  const target = viewOf(out)
  const sourceEnd = bytes.length - 8
  const targetEnd = out.length - 8
  for (let i = 0; i < indices.length; i++) {
    let to = taken[i]
    if (to === taken[i + 1]) continue
    let from = offsets[indices[i]]
    // Values that follow each other in both buffers move as one, as do most in a dictionary of nearly unique text.
    while (i + 1 < indices.length && indices[i + 1] === indices[i] + 1 && taken[i + 2] > taken[i + 1]) i++
    const end = taken[i + 1]
    if (end - to >= LONG_VALUE) {
      out.set(bytes.subarray(from, from + end - to), to)
      continue
    }
    for (; to < end && to <= targetEnd && from <= sourceEnd; to += 8, from += 8) {
      target.setInt32(to, source.getInt32(from, true), true)
      target.setInt32(to + 4, source.getInt32(from + 4, true), true)
    }
    while (to < end) out[to++] = bytes[from++]
  }
}
