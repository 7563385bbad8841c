import { allocate } from '../base/free.ts'
import { newBitmap } from './bitmap.ts'
import { checkOffset } from './limits.ts'
import { bytesOf, byteWidth, childFields, childOf, isVariable, newValues, wordsOf } from './storage.ts'
import { takeBytes } from './take-bytes.ts'
import type { Column, DataType, Values } from './types.ts'

/** A larger array does not stay in the processor's cache. */
const CACHED_BYTES = 1 << 20
/** So many places are still in the cache, and their pages in its table, when they are used. */
const PREFETCH_ROWS = 512

/** Written only so that the loads are not optimised away. */
const sink = new Int32Array(1)

/** Copies the rows in the order given, and keeps any encoding. */
export function takeColumn(type: DataType, column: Column, indices: Uint32Array): Column {
  const validity = column.validity && takeBits(column.validity, indices)
  const out = takeValues(type, column, indices, validity)
  if (validity) out.validity = validity
  return out
}

/** Leaves out validity. Strings and lists come out empty where `wanted` has a clear bit. */
export function takeValues(type: DataType, column: Column, indices: Uint32Array, wanted?: Uint8Array): Column {
  const { length } = indices
  const { offsets, dictionary } = column
  const values = column.values as Values
  if (type.kind === 'null') return { length }
  if (dictionary) {
    const keys = allocate(values.constructor as typeof Int32Array, length)
    return { length, values: takeFixed(values, keys.BYTES_PER_ELEMENT, indices, keys), dictionary }
  }
  if (type.kind === 'bool') return { length, values: takeBits(values as Uint8Array, indices) }
  if (type.kind === 'struct') {
    return { length, children: type.fields.map((field, i) => takeColumn(field.type, childOf(column, i), indices)) }
  }
  if (type.kind === 'fixedList') {
    return { length, children: [takeColumn(type.item.type, childOf(column), fixedItems(type.size, indices))] }
  }
  if (!offsets) return { length, values: takeFixed(values, byteWidth(type), indices, newValues(type, length)) }

  const taken = takeOffsets(offsets, indices, wanted)
  if (isVariable(type)) {
    return { length, offsets: taken, values: takeBytes(values as Uint8Array, offsets, indices, taken) }
  }
  const items = takeColumn(childFields(type)[0].type, childOf(column), listItems(offsets, indices, taken))
  return { length, offsets: taken, children: [items] }
}

export function takeBits(bits: Uint8Array, indices: Uint32Array): Uint8Array {
  const out = newBitmap(indices.length)
  for (let i = 0, byte = 0; i < indices.length; i++) {
    const row = indices[i]
    // Reading the byte back would wait for the store before it.
    byte = (i & 7 ? byte : 0) | (((bits[row >>> 3] >>> (row & 7)) & 1) << (i & 7))
    out[i >>> 3] = byte
  }
  return out
}

// Every type is moved as words or as bytes, so that each loop sees one kind of array and no bigint is made.
function takeFixed(values: Values, width: number, indices: Uint32Array, out: Values): Values {
  if (width % 4 === 0 && values.byteOffset % 4 === 0) {
    const [words, step, taken] = [wordsOf(values), width / 4, new Int32Array(out.buffer)]
    if (values.byteLength <= CACHED_BYTES) takeWords(words, step, indices, taken)
    else {
      for (let first = 0; first < indices.length; first += PREFETCH_ROWS) {
        const block = indices.subarray(first, first + PREFETCH_ROWS)
        prefetch(words, block, step)
        takeWords(words, step, block, taken.subarray(first * step))
      }
    }
  } else if (width === 2 && values.byteOffset % 2 === 0) {
    const halves = new Uint16Array(values.buffer, values.byteOffset, values.byteLength >>> 1)
    takeHalves(halves, indices, new Uint16Array(out.buffer))
  } else {
    takeNarrow(bytesOf(values), width, indices, bytesOf(out))
  }
  return out
}

/** JavaScript has no prefetch, but loads that lie so close wait for memory side by side, and fill the cache. */
function prefetch(words: Int32Array, indices: Uint32Array, step: number): void {
  let seen = 0
  for (let i = 3; i < indices.length; i += 4) {
    seen |= words[Math.imul(indices[i - 3], step)] | words[Math.imul(indices[i - 2], step)]
    seen |= words[Math.imul(indices[i - 1], step)] | words[Math.imul(indices[i], step)]
  }
  sink[0] = seen
}

function takeWords(words: Int32Array, step: number, indices: Uint32Array, out: Int32Array): void {
  if (step === 1) {
    for (let i = 0; i < indices.length; i++) out[i] = words[indices[i]]
  } else if (step === 2) {
    for (let i = 0; i < indices.length; i++) {
      const from = indices[i] * 2
      out[i * 2] = words[from]
      out[i * 2 + 1] = words[from + 1]
    }
  } else if (step === 4) {
    for (let i = 0; i < indices.length; i++) {
      const from = indices[i] * 4
      out[i * 4] = words[from]
      out[i * 4 + 1] = words[from + 1]
      out[i * 4 + 2] = words[from + 2]
      out[i * 4 + 3] = words[from + 3]
    }
  } else {
    for (let i = 0, to = 0; i < indices.length; i++) {
      for (let from = indices[i] * step, end = to + step; to < end; ) out[to++] = words[from++]
    }
  }
}

function takeHalves(halves: Uint16Array, indices: Uint32Array, out: Uint16Array): void {
  for (let i = 0; i < indices.length; i++) out[i] = halves[indices[i]]
}

function takeNarrow(bytes: Uint8Array, step: number, indices: Uint32Array, out: Uint8Array): void {
  if (step === 1) {
    for (let i = 0; i < indices.length; i++) out[i] = bytes[indices[i]]
  } else {
    for (let i = 0, to = 0; i < indices.length; i++) {
      for (let from = indices[i] * step, end = to + step; to < end; ) out[to++] = bytes[from++]
    }
  }
}

function takeOffsets(offsets: Int32Array, indices: Uint32Array, wanted: Uint8Array | undefined): Int32Array {
  const out = allocate(Int32Array, indices.length + 1)
  let total = 0
  for (let i = 0; i < indices.length; i++) {
    if (wanted === undefined || (wanted[i >>> 3] >>> (i & 7)) & 1) {
      total += offsets[indices[i] + 1] - offsets[indices[i]]
    }
    out[i + 1] = total
  }
  checkOffset(total)
  return out
}

function listItems(offsets: Int32Array, indices: Uint32Array, taken: Int32Array): Uint32Array {
  const items = new Uint32Array(taken[indices.length])
  for (let i = 0; i < indices.length; i++) {
    for (let from = offsets[indices[i]], to = taken[i]; to < taken[i + 1]; ) items[to++] = from++
  }
  return items
}

function fixedItems(size: number, indices: Uint32Array): Uint32Array {
  checkOffset(size * indices.length)
  const items = new Uint32Array(size * indices.length)
  for (let i = 0, to = 0; i < indices.length; i++) {
    for (let from = indices[i] * size, end = to + size; to < end; ) items[to++] = from++
  }
  return items
}
