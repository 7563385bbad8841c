// The encodings that store values as they are. Each reader passes over `skip` values, then appends `count` to `out`.

import { wordsOf } from '../../../../arrow/storage.ts'
import { BATCH } from '../../../../base/kernel.ts'
import { PageFault } from '../failure.ts'
import { HybridReader } from './hybrid.ts'
import type { PageBody } from './page-body.ts'
import { VARIABLE, type ValueBuffer } from './value-buffer.ts'

const LENGTH_BYTES = 4

export function readPlain(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  if (out.leaf.physicalType === 'BOOLEAN') readBooleans(body, skip, count, out)
  else if (out.width === VARIABLE) readByteArrays(body, skip, count, out)
  else {
    body.at += skip * out.width
    const bytes = body.take(count * out.width)
    out.reserve(count)
    out.bytes.set(bytes, out.usedBytes)
    out.count += count
  }
}

export function readRleBooleans(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  const reader = new HybridReader(body.takeSection(body.uint32()), 1, skip)
  if (readKeys(reader, count, out) > 1) throw new PageFault('it has a boolean that is neither true nor false')
}

/** Returns the highest. */
export function readKeys(reader: HybridReader, count: number, out: ValueBuffer): number {
  out.reserve(count)
  out.count += count
  const keys = out.keys().subarray(out.count - count)
  let highest = 0
  for (let done = 0; done < count; done += BATCH) {
    keys.set(reader.read(Math.min(BATCH, count - done)), done)
    highest = Math.max(highest, reader.highest)
  }
  return highest
}

/** The first bytes of all values come first, so even a few values need nearly the whole page. */
export function readByteStreamSplit(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  const { width } = out
  const total = (body.size - body.at) / width
  if (!Number.isInteger(total) || total < skip + count) throw new PageFault('its streams have the wrong length')
  body.expect(body.at, 1)
  const streams = body.take(total * width)
  out.reserve(count)
  const { bytes, usedBytes } = out
  for (let stream = 0; stream < width; stream++) {
    const from = stream * total + skip
    for (let i = 0, to = usedBytes + stream; i < count; i++, to += width) bytes[to] = streams[from + i]
  }
  out.count += count
}

function readBooleans(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  const bits = body.take((skip + count + 7) >> 3)
  out.reserve(count)
  const words = wordsOf(out.bytes).subarray(out.count)
  for (let i = 0, bit = skip; i < count; i++, bit++) words[i] = (bits[bit >> 3] >> (bit & 7)) & 1
  out.count += count
}

function readByteArrays(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  passByteArrays(body, skip)
  body.require(LENGTH_BYTES * count)
  const start = body.at
  // With all of the page there, its size is bound enough, which saves a pass.
  if (skip > 0 || body.bytes.length < body.size) passByteArrays(body, count)
  const end = body.at > start ? body.at : body.size
  out.reserve(count, end - start - LENGTH_BYTES * count)
  const { routines, results, batch, bytes } = body.heap
  const base = body.bytes.byteOffset
  body.at = start
  for (let left = count; left > 0; left -= BATCH) {
    const length = Math.min(BATCH, left)
    // The lengths of the values that are still to come must fit too.
    const limit = base + end - LENGTH_BYTES * (left - length)
    if (!routines.joinByteArrays(base + body.at, limit, length, out.usedBytes)) {
      throw new PageFault('it ends before its values do')
    }
    out.bytes.set(bytes.subarray(results[0], results[1]), out.usedBytes)
    out.offsets.set(batch.subarray(0, length), out.count + 1)
    out.count += length
    body.at = results[2] - base
  }
}

function passByteArrays(body: PageBody, count: number): void {
  for (let i = 0; i < count; i++) {
    body.require(LENGTH_BYTES)
    const length = LENGTH_BYTES + body.heap.view.getUint32(body.bytes.byteOffset + body.at, true)
    body.require(length)
    body.at += length
  }
}
