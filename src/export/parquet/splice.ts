// Changes to Thrift's compact protocol in place, so that every field which is not named stays as it was written.

import type { ThriftReader } from '../../formats/parquet/thrift-reader.ts'
import { type ThriftStruct, type ThriftValue, writeThrift, writeVarint } from '../../formats/parquet/thrift-writer.ts'
import { ByteSink } from '../byte-sink.ts'

export interface Edit {
  start: number
  end: number
  bytes: Uint8Array
}

/** The edits are in order, and do not overlap. */
export function splice(bytes: Uint8Array, edits: Edit[]): Uint8Array {
  const sink = new ByteSink()
  let at = 0
  for (const edit of edits) {
    sink.long(bytes.subarray(at, edit.start))
    sink.long(edit.bytes)
    at = edit.end
  }
  sink.long(bytes.subarray(at))
  return sink.take()
}

/** Reads the integer that the reader stands at. All integer types are written alike. */
export function changeInt(reader: ThriftReader, change: (value: number) => number): Edit {
  const start = reader.at
  const bytes = valueBytes(change(reader.int()))
  return { start, end: reader.at, bytes }
}

/** Reads the list of structs that the reader stands at. */
export function replaceStructs(reader: ThriftReader, structs: Uint8Array[]): Edit {
  const start = reader.at
  reader.list(() => reader.skipStruct())
  const head = [(Math.min(structs.length, 15) << 4) | 12]
  if (structs.length >= 15) writeVarint(head, structs.length)
  const sink = new ByteSink()
  for (const part of [Uint8Array.from(head), ...structs]) sink.long(part)
  return { start, end: reader.at, bytes: sink.take() }
}

/** Adds to the struct that the reader has just left. Each field states its id in full, so any may come before it. */
export function addFields(reader: ThriftReader, fields: ThriftStruct): Edit {
  const sink = new ByteSink()
  for (const [id, value] of Object.entries(fields)) {
    sink.byte(writeThrift({ 1: value })[0] & 15)
    sink.long(valueBytes(Number(id)))
    sink.long(valueBytes(value))
  }
  return { start: reader.at - 1, end: reader.at - 1, bytes: sink.take() }
}

/** The Thrift writer takes one character for each byte. */
export function utf8Text(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('')
}

function valueBytes(value: ThriftValue): Uint8Array {
  return writeThrift({ 1: value }).subarray(1, -1)
}
