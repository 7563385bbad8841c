// The two encodings of a page's body.

import { copyBits, newBitmap } from '../../arrow/bitmap.ts'
import { bytesOf, byteWidth, viewOf } from '../../arrow/storage.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { type ByteSink, SLACK } from '../byte-sink.ts'

/** Values are packed in groups of eight. */
const GROUP = 8

/** PLAIN, of a column without nulls in its stored type. */
export function writePlain(sink: ByteSink, type: DataType, column: Column, start: number, end: number): void {
  const source = bytesOf(column.values as Values)
  const { offsets } = column
  if (start === end) return
  if (type.kind === 'bool') {
    const bits = newBitmap(end - start)
    copyBits(source, start, bits, 0, end - start)
    sink.long(bits.subarray(0, Math.ceil((end - start) / 8)))
  } else if (offsets) {
    sink.reserve(offsets[end] - offsets[start] + 4 * (end - start))
    const [view, lastStep] = [viewOf(source), source.length - SLACK]
    for (let row = start; row < end; row++) {
      sink.view.setInt32(sink.length, offsets[row + 1] - offsets[row], true)
      sink.length += 4
      if (offsets[row + 1] <= lastStep) sink.copy(view, offsets[row], offsets[row + 1])
      else sink.long(source.subarray(offsets[row], offsets[row + 1]))
    }
  } else {
    sink.long(source.subarray(start * byteWidth(type), end * byteWidth(type)))
  }
}

/** The hybrid of runs and bit packing, for levels and dictionary keys. */
export function writeHybrid(sink: ByteSink, values: Int32Array, start: number, end: number, width: number): void {
  // A shorter run would save less than its header and the next one cost.
  const leastRun = Math.max(GROUP, 32 / width)
  let packedFrom = start
  for (let at = start; at + GROUP <= end; ) {
    const value = values[at]
    let runEnd = at + 1
    if (values[at + GROUP - 1] === value) while (runEnd < end && values[runEnd] === value) runEnd++
    if (runEnd - at < leastRun && runEnd < end) {
      at += GROUP
      continue
    }
    writePacked(sink, values, packedFrom, at, width)
    writeRun(sink, value, runEnd - at, width)
    packedFrom = at = runEnd
  }
  writePacked(sink, values, packedFrom, end, width)
}

export function writeRun(sink: ByteSink, value: number, count: number, width: number): void {
  sink.varint(count * 2)
  for (let bit = 0; bit < width; bit += 8) sink.byte(value >>> bit)
}

/** The last group is filled up with zeros, so only a page's last values may leave one short. */
function writePacked(sink: ByteSink, values: Int32Array, start: number, end: number, width: number): void {
  if (start === end) return
  const groups = Math.ceil((end - start) / GROUP)
  sink.varint(groups * 2 + 1)
  const bytes = sink.reserve(groups * width + 4)
  const { view } = sink
  let to = sink.length
  let word = 0
  let bits = 0
  for (let at = start; at < end; at++) {
    word |= values[at] << bits
    bits += width
    if (bits < 32) continue
    view.setInt32(to, word, true)
    to += 4
    bits -= 32
    word = values[at] >> (width - bits)
  }
  view.setInt32(to, word, true)
  sink.length += groups * width
  if (to + 4 < sink.length) bytes.fill(0, to + 4, sink.length)
}
