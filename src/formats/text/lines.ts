// Lines of UTF-8 bytes, and the messages that name one.

import { typeName } from '../../arrow/type-names.ts'
import type { DataType } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { Block } from './format.ts'
import { MAX_RECORD_BYTES } from './limits.ts'

export const LINE_FEED = 10
export const CARRIAGE_RETURN = 13
export const SPACE = 32
export const QUOTE = 34
export const BACKSLASH = 92

export function countLines(bytes: Uint8Array, newline: number): number {
  let count = 0
  for (let at = bytes.indexOf(newline); at >= 0; at = bytes.indexOf(newline, at + 1)) count++
  return count
}

/** The number of the line that holds a block's byte. */
export function findLine({ bytes, firstLine }: Block, position: number, newline: number): number {
  return firstLine + countLines(bytes.subarray(0, position), newline)
}

/** The whole lines of a block. The file's last line gets the line break that it may lack. */
export function takeWholeLines({ bytes, isLast }: Omit<Block, 'firstLine'>, newline: number): Uint8Array {
  const end = bytes.lastIndexOf(newline) + 1
  return isLast && end < bytes.length ? joinBytes([bytes, Uint8Array.of(newline)]) : bytes.subarray(0, end)
}

/** The first place from `start` on that holds the ASCII `byte`, a backslash or a control character; else `end`. */
export function findStop(text: DataView, start: number, end: number, byte: number): number {
  const pattern = Math.imul(byte, 0x01010101)
  let at = start
  // Four at a time: a byte that is below what is taken from it sets its top bit, and the lowest such bit is no false alarm.
  for (; at + 4 <= end; at += 4) {
    const word = text.getInt32(at, true)
    const below = ((word ^ pattern) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101) | (word - 0x20202020)
    const found = below & ~word & 0x80808080
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3)
  }
  for (; at < end; at++) {
    const next = text.getUint8(at)
    if (next === byte || next === BACKSLASH || next < SPACE) break
  }
  return at
}

export function hasBytesAt(bytes: Uint8Array, at: number, token: Uint8Array): boolean {
  if (at + token.length > bytes.length) return false
  for (let i = 0; i < token.length; i++) if (bytes[at + i] !== token[i]) return false
  return true
}

export function recordTooLong(line: number): Error {
  const remedy = 'Look there for a quote that is never closed, or check the format.'
  return new ParquetFetchError(
    'LIMIT_EXCEEDED',
    `Line ${line} starts a record of more than ${MAX_RECORD_BYTES} bytes. ${remedy}`,
  )
}

/** `declared`: the user named the type. */
export function misfit(
  line: number,
  column: { name: string; type: DataType; declared: boolean },
  text: string,
  remedy: string,
): Error {
  const origin = column.declared ? 'the type in `types`' : 'the type of the first rows'
  const cause = `${excerpt(text)} does not fit ${typeName(column.type)}, ${origin}`
  return new ParquetFetchError('SCHEMA_MISMATCH', `Line ${line}, column ${excerpt(column.name)}: ${cause}. ${remedy}.`)
}

/** A file's own text, short enough for a message. */
export function excerpt(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text)
}
