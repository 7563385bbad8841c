// The encodings that store values as they are. Each reader passes over `skip` values, then appends `count` to `out`.

import { viewOf, wordsOf } from '../../../../arrow/storage.ts'
import { COPY_SLACK, copyShort, LONG_COPY } from '../codecs/codec.ts'
import { PageFault } from '../failure.ts'
import { BATCH, HybridReader, unpack } from './bit-packing.ts'
import { type PageBody, Section } from './page-body.ts'
import { VARIABLE, type ValueBuffer } from './value-buffer.ts'

const LENGTH_BYTES = 4
const batch = new Int32Array(BATCH)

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
  const reader = new HybridReader(new Section(body.take(body.uint32())), 1)
  reader.skip(skip)
  if (readWords(reader, count, out) > 1) throw new PageFault('it has a boolean that is neither true nor false')
}

/** Returns the highest. */
export function readWords(reader: HybridReader, count: number, out: ValueBuffer): number {
  out.reserve(count)
  out.count += count
  const words = out.keys().subarray(out.count - count)
  let highest = 0
  for (let done = 0; done < count; done += BATCH) {
    const length = Math.min(BATCH, count - done)
    const isWide = words instanceof Int32Array
    highest = Math.max(highest, isWide ? reader.read(words, done, length) : reader.read(batch, 0, length))
    if (!isWide) words.set(batch.subarray(0, length), done)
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
  body.require((skip + count + 7) >> 3)
  out.reserve(count)
  unpack(body, skip, 1, 1, wordsOf(out.bytes), out.count, count)
  out.count += count
}

function readByteArrays(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
  passByteArrays(body, skip)
  const start = body.at
  // With all of the page there, its size is bound enough, which saves a pass.
  if (skip > 0 || body.bytes.length < body.size) passByteArrays(body, count)
  else body.require(LENGTH_BYTES * count)
  const end = body.at > start ? body.at : body.size
  out.reserve(count, end - start - LENGTH_BYTES * count)
  body.at = copyByteArrays(body, start, end, count, out)
  out.count += count
}

function passByteArrays(body: PageBody, count: number): void {
  for (let i = 0; i < count; i++) {
    body.require(LENGTH_BYTES)
    const length = LENGTH_BYTES + body.view.getUint32(body.at, true)
    body.require(length)
    body.at += length
  }
}

function copyByteArrays(
  { bytes, view }: PageBody,
  start: number,
  end: number,
  count: number,
  out: ValueBuffer,
): number {
  const { offsets, bytes: values } = out
  const target = viewOf(values)
  const lastShort = view.byteLength - LONG_COPY - COPY_SLACK
  let at = start
  let to = out.usedBytes
  // What the values still to come leave for the content of this one.
  let room = end - start - LENGTH_BYTES * count
  for (let i = out.count + 1, last = out.count + count; i <= last; i++) {
    const length = view.getInt32(at, true)
    if (length < 0 || length > room) throw new PageFault('it ends before its values do')
    room -= length
    at += LENGTH_BYTES
    if (length < LONG_COPY && at <= lastShort) copyShort(view, at, target, to, length)
    else values.set(bytes.subarray(at, at + length), to)
    at += length
    to += length
    offsets[i] = to
  }
  return at
}
