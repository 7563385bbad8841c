import { wordsOf } from '../../../../arrow/storage.ts'
import type { Keys } from '../../../../arrow/types.ts'
import { grown } from './buffers.ts'
import { VARIABLE, type ValueBuffer } from './value-buffer.ts'

/**
 * Moves each value to its slot, the last one first, so that it can be done in place. The other slots become zero or
 * empty. The loops have no branches, since nulls follow no pattern.
 */
export function spread(buffer: ValueBuffer, validity: Uint8Array, slots: number): void {
  const { width, count } = buffer
  if (width === VARIABLE) {
    buffer.offsets = grown(buffer.offsets, slots + 1)
    spreadOffsets(buffer.offsets, count, validity, slots)
  } else {
    buffer.reserve(slots - count)
    const { buffer: memory, byteOffset } = buffer.bytes
    if (width === 1) spreadNumbers(buffer.bytes, count, validity, slots)
    else if (width === 2) spreadNumbers(new Uint16Array(memory, byteOffset, slots), count, validity, slots)
    else if (width === 4) spreadNumbers(wordsOf(buffer.bytes), count, validity, slots)
    else if (width === 8) spreadPairs(wordsOf(buffer.bytes), count, validity, slots)
    else spreadBytes(buffer.bytes, width, count, validity, slots)
  }
  buffer.count = slots
}

function spreadOffsets(offsets: Int32Array, count: number, validity: Uint8Array, slots: number): void {
  for (let slot = slots - 1, from = count; slot >= from; slot--) {
    offsets[slot + 1] = offsets[from]
    from -= (validity[slot >> 3] >> (slot & 7)) & 1
  }
}

function spreadNumbers(numbers: Keys, count: number, validity: Uint8Array, slots: number): void {
  for (let slot = slots - 1, from = count; slot >= from; slot--) {
    const bit = (validity[slot >> 3] >> (slot & 7)) & 1
    from -= bit
    numbers[slot] = numbers[from] & -bit
  }
}

function spreadPairs(words: Int32Array, count: number, validity: Uint8Array, slots: number): void {
  for (let slot = slots - 1, from = count; slot >= from; slot--) {
    const bit = (validity[slot >> 3] >> (slot & 7)) & 1
    from -= bit
    words[slot << 1] = words[from << 1] & -bit
    words[(slot << 1) + 1] = words[(from << 1) + 1] & -bit
  }
}

function spreadBytes(bytes: Uint8Array, width: number, count: number, validity: Uint8Array, slots: number): void {
  for (let slot = slots - 1, from = count; slot >= from; slot--) {
    const bit = (validity[slot >> 3] >> (slot & 7)) & 1
    from -= bit
    for (let i = 0; i < width; i++) bytes[slot * width + i] = bytes[from * width + i] & -bit
  }
}
