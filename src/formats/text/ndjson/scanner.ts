// Walks the JSON of one block. It checks the grammar and finds where values lie, and makes no object of them.

import { viewOf } from '../../../arrow/storage.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { readText } from '../cells.ts'
import type { Block } from '../format.ts'
import { MAX_JSON_DEPTH } from '../limits.ts'
import { BACKSLASH, excerpt, findLine, findStop, QUOTE, SPACE } from '../lines.ts'

/** The kinds of value, as bits, so that a set of them is a number. */
export const NULL = 0
export const BOOLEAN = 1
export const INTEGER = 2
/** A number with a point or an exponent. */
export const FRACTION = 4
export const TEXT = 8
export const OBJECT = 16
export const ARRAY = 32

export const OPEN_BRACE = 123
export const CLOSE_BRACE = 125
export const OPEN_BRACKET = 91
export const CLOSE_BRACKET = 93
const COLON = 58
const COMMA = 44
const MINUS = 45

const encoder = new TextEncoder()

/** Fixed text of three bytes or more, to be compared four bytes at a time. Its last word may overlap the one before. */
export interface Token {
  length: number
  words: Int32Array
  /** The bits of the last word that count. A token of three bytes shares its word with the byte before it. */
  mask: number
}

/** A key and its colon, as most writers spell them. */
export function createKeyToken(name: string): Token {
  return createToken(`${JSON.stringify(name)}:`)
}

function createToken(text: string): Token {
  const view = viewOf(encoder.encode(` ${text}`))
  const length = view.byteLength - 1
  const wordAt = (_: unknown, at: number): number => view.getInt32(1 + Math.min(4 * at, length - 4), true)
  return { length, words: Int32Array.from({ length: Math.ceil(length / 4) }, wordAt), mask: length < 4 ? ~0xff : -1 }
}

/** Python writes the last three for floats. */
const WORDS = Object.entries({
  null: NULL,
  true: BOOLEAN,
  false: BOOLEAN,
  NaN: FRACTION,
  Infinity: FRACTION,
  '-Infinity': FRACTION,
}).map(([word, kind]) => ({ word, token: createToken(word), kind }))
const ESCAPES = new Map([...'"\\/bfnrt'].map((letter, at) => [letter.charCodeAt(0), '"\\/\b\f\n\r\t'.charCodeAt(at)]))
const LETTER_U = 117

/** Thrown where a block ends inside a record, which the next block will complete. */
const CUT = Symbol('cut')

export class Scanner {
  /** The block's bytes, or a copy in which the escapes of the strings read so far are undone. */
  bytes: Uint8Array
  at = 0
  /** Where the last value or key lies. Of a string, that is the text between its quotes. */
  start = 0
  end = 0
  readonly #block: Block
  readonly #text: Uint8Array
  readonly #view: DataView
  readonly #newline: number
  #lines = 0

  constructor(block: Block, newline: number) {
    this.bytes = this.#text = block.bytes
    this.#view = viewOf(block.bytes)
    this.#block = block
    this.#newline = newline
  }

  /**
   * Calls `read` at the brace of each record, until it gives false or the block ends. With `inArray` the records are
   * the items of an array, whose opening bracket has been passed. Gives the extent of the whole ones.
   */
  forEachRecord(inArray: boolean, read: (row: number) => boolean): { length: number; consumed: number; lines: number } {
    const { isLast } = this.#block
    const done = { length: 0, consumed: 0, lines: 0 }
    try {
      for (let goesOn = true; goesOn; ) {
        if (!inArray && !this.#skipSpace()) return { ...done, consumed: this.at, lines: this.#lines }
        if (this.peek() !== OPEN_BRACE) throw this.unexpected('an object, which makes a row')
        goesOn = read(done.length)
        if (inArray && !this.hasNext(CLOSE_BRACKET)) {
          if (this.#skipSpace()) throw this.unexpected('nothing after the array')
          // Only the last block can show that nothing follows.
          return isLast ? { length: done.length + 1, consumed: this.at, lines: this.#lines } : done
        }
        done.length++
        done.consumed = this.at
        done.lines = this.#lines
        goesOn ||= this.at === this.#text.length
      }
    } catch (error) {
      if (error !== CUT) throw error
      if (isLast) throw this.#invalid('The file ends there, before its JSON is complete')
    }
    return done
  }

  /** The next byte that is no space. */
  peek(): number {
    const text = this.#text
    return this.at < text.length && text[this.at] > SPACE ? text[this.at] : this.#peekPastSpace()
  }

  #peekPastSpace(): number {
    if (!this.#skipSpace()) throw CUT
    return this.#text[this.at]
  }

  /** Passes the opening of an object or an array, and tells whether it holds anything. */
  enter(closing: number): boolean {
    this.at++
    if (this.peek() !== closing) return true
    this.at++
    return false
  }

  /** Passes the comma after an item, or else the closing. */
  hasNext(closing: number): boolean {
    const byte = this.peek()
    if (byte !== COMMA && byte !== closing) throw this.unexpected(`a comma or ${String.fromCharCode(closing)}`)
    this.at++
    return byte === COMMA
  }

  /** Passes a token, if it comes next. */
  skipToken({ length, words, mask }: Token): boolean {
    const { at } = this
    const view = this.#view
    const last = words.length - 1
    if (at + length > this.#text.length || ((view.getInt32(at + length - 4, true) ^ words[last]) & mask) !== 0)
      return false
    for (let i = 0; i < last; i++) if (view.getInt32(at + 4 * i, true) !== words[i]) return false
    this.at = at + length
    return true
  }

  /** Passes a key and its colon. */
  readKey(unescapes: boolean): void {
    if (this.peek() !== QUOTE) throw this.unexpected('a key in double quotes')
    this.#readString(unescapes)
    if (this.peek() !== COLON) throw this.unexpected('a colon')
    this.at++
  }

  /** Passes any value, and gives its kind. `unescapes` applies if it is a string. */
  readValue(unescapes: boolean, depth = 0): number {
    const byte = this.peek()
    if (byte === QUOTE) return this.#readString(unescapes)
    const start = this.at
    const kind =
      byte === OPEN_BRACE || byte === OPEN_BRACKET ? this.#skipNested(byte === OPEN_BRACE, depth) : this.#readNumber()
    this.start = start
    this.end = this.at
    return kind
  }

  /** The last value or key. */
  toText(): string {
    return readText(this.bytes, this.start, this.end)
  }

  findLine(position = this.at): number {
    return findLine(this.#block, position, this.#newline)
  }

  checkDepth(depth: number): void {
    if (depth < MAX_JSON_DEPTH) return
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `Line ${this.findLine()} is nested more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`,
    )
  }

  unexpected(wanted: string): Error {
    const [found] = readText(this.#text, this.at, this.at + 20).split(/[\r\n]/)
    return this.#invalid(`Expected ${wanted}, but found ${found === '' ? 'a line break' : excerpt(found)}`)
  }

  #invalid(cause: string): Error {
    return new ParquetFetchError(
      'INVALID_FILE',
      `Line ${this.findLine()}: ${cause}. Mend the line, or check the format.`,
    )
  }

  /** False at the end of the block. */
  #skipSpace(): boolean {
    const text = this.#text
    for (; this.at < text.length; this.at++) {
      const byte = text[this.at]
      if (byte > SPACE) return true
      if (byte === this.#newline) this.#lines++
      else if (byte !== SPACE && byte !== 9 && byte !== 10 && byte !== 13) return true
    }
    return false
  }

  #skipNested(isObject: boolean, depth: number): number {
    this.checkDepth(depth)
    const closing = isObject ? CLOSE_BRACE : CLOSE_BRACKET
    for (let more = this.enter(closing); more; more = this.hasNext(closing)) {
      if (isObject) this.readKey(false)
      this.readValue(false, depth + 1)
    }
    return isObject ? OBJECT : ARRAY
  }

  #readNumber(): number {
    const text = this.#text
    const first = text[this.at] === MINUS ? this.at + 1 : this.at
    let at = this.#skipDigits(first)
    if (at === first) return this.#readWord()
    let isValid = at === first + 1 || text[first] !== 48
    const wholeEnd = at
    if (text[at] === 46) {
      at = this.#skipDigits(at + 1)
      isValid &&= at > wholeEnd + 1
    }
    if ((text[at] | 32) === 101) {
      const digits = at + 1 < text.length && (text[at + 1] === MINUS || text[at + 1] === 43) ? at + 2 : at + 1
      at = this.#skipDigits(digits)
      isValid &&= at > digits
    }
    if (!isValid) throw this.unexpected('a number')
    this.at = at
    return at === wholeEnd ? INTEGER : FRACTION
  }

  /** Within a record, some byte always follows. */
  #skipDigits(from: number): number {
    const text = this.#text
    for (let at = from; at < text.length; at++) if (text[at] < 48 || text[at] > 57) return at
    throw CUT
  }

  #readWord(): number {
    for (const { token, kind } of WORDS) if (this.skipToken(token)) return kind
    const rest = readText(this.#text, this.at, this.at + 10)
    throw WORDS.some(({ word }) => word.startsWith(rest)) ? CUT : this.unexpected('a value')
  }

  #readString(unescapes: boolean): number {
    const text = this.#text
    let isEscaped = false
    let at = this.at + 1
    this.start = at
    for (; ; at += this.#measureEscape(at)) {
      at = findStop(this.#view, at, text.length, QUOTE)
      if (at === text.length) throw CUT
      if (text[at] === QUOTE) break
      this.at = at
      if (text[at] !== BACKSLASH) throw this.unexpected('the end of a string')
      isEscaped = true
    }
    this.end = isEscaped && unescapes ? this.#unescape(at) : at
    this.at = at + 1
    return TEXT
  }

  #measureEscape(at: number): number {
    const text = this.#text
    const length = at + 1 < text.length && text[at + 1] === LETTER_U ? 6 : 2
    if (at + length > text.length) throw CUT
    if (length === 2 ? ESCAPES.has(text[at + 1]) : readHex(text, at + 2) >= 0) return length
    throw this.unexpected('an escape of JSON')
  }

  /** Undoes the escapes of the last string in place, and gives its new end. Half of a surrogate pair becomes U+FFFD. */
  #unescape(end: number): number {
    const text = this.#text
    if (this.bytes === text) this.bytes = new Uint8Array(text)
    const { bytes } = this
    let to = this.start
    for (let from = to; from < end; ) {
      if (text[from] !== BACKSLASH) {
        bytes[to++] = text[from++]
      } else if (text[from + 1] !== LETTER_U) {
        bytes[to++] = ESCAPES.get(text[from + 1]) as number
        from += 2
      } else {
        let code = readHex(text, from + 2)
        from += 6
        const next = text[from] === BACKSLASH && text[from + 1] === LETTER_U ? readHex(text, from + 2) : 0
        if (code >> 10 === 0x36 && next >> 10 === 0x37) {
          code = 0x10000 + ((code & 0x3ff) << 10) + (next & 0x3ff)
          from += 6
        }
        to = writeUtf8(bytes, to, code >> 11 === 0x1b ? 0xfffd : code)
      }
    }
    return to
  }
}

/** Four hexadecimal digits; else negative. */
function readHex(text: Uint8Array, start: number): number {
  let value = 0
  for (let at = start; at < start + 4; at++) {
    const letter = text[at] | 32
    const digit = text[at] >= 48 && text[at] <= 57 ? text[at] - 48 : letter >= 97 && letter <= 102 ? letter - 87 : -1
    value = (value << 4) | digit
  }
  return value
}

/** Gives the place after the character. */
function writeUtf8(bytes: Uint8Array, at: number, code: number): number {
  const length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4
  for (let i = 1; i < length; i++) bytes[at + length - i] = 0x80 | ((code >> (6 * i - 6)) & 0x3f)
  bytes[at] = length === 1 ? code : (0xf00 >> length) | (code >> (6 * length - 6))
  return at + length
}
