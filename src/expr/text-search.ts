// LIKE '%text%' in one pass over a column's bytes. Only the rows that hold the pattern's longest plain piece are matched.

import { holdTable } from '../arrow/blocks.ts'
import type { Workspace } from '../base/workspace.ts'
import type { NarrowValues } from './bounds.ts'
import { ANY_RUN, matchesPattern, type Pattern } from './like.ts'

/** A longer piece rules out no more rows, and takes longer to confirm. */
const MAX_NEEDLE = 16
const SAMPLE_BYTES = 4096
/** The bit that tells an ASCII letter's two cases apart. */
const LOWER = 0x20
/** So much text stays in the processor's first cache between its copy and its search. */
const STRETCH_BYTES = 16 * 1024
/** Matching one row by itself costs as much as searching so many. */
const SEARCHED_PER_MATCHED = 32
/** The two letters outside ASCII whose lower case is in it: İ and the Kelvin sign, in UTF-8. */
const WIDE_CAPITALS: Record<string, number[]> = { i: [0xc4, 0xb0], k: [0xe2, 0x84, 0xaa] }

interface Needle {
  /** With the bits of `fold` set. */
  bytes: Uint8Array
  fold: number
  /** The places of two of its rarest bytes, which are looked for first. */
  first: number
  second: number
}

/** `byRow` serves where a search would not pay. */
export function searchNarrower(pattern: Pattern, byRow: NarrowValues): NarrowValues {
  const { tokens, ignoreCase } = pattern
  const piece = findLongestPiece(pattern)
  if (piece.length === 0) return byRow
  const fold = ignoreCase ? LOWER : 0
  const sought = Uint8Array.from(piece.flatMap(unpack).slice(0, MAX_NEEDLE), (byte) => byte | fold)
  const isAllOfIt =
    tokens.length === piece.length + 2 &&
    [tokens[0], tokens.at(-1)].every((token) => token === ANY_RUN) &&
    sought.length < MAX_NEEDLE &&
    (!ignoreCase || piece.every((code) => code >= 97 && code <= 122))
  const capitals = Object.entries(WIDE_CAPITALS)
    .filter(([letter]) => ignoreCase && piece.includes(letter.charCodeAt(0)))
    .map(([, bytes]): Needle => ({ bytes: Uint8Array.from(bytes), fold: 0, first: 0, second: 1 }))
  return (column, rows, wanted) => {
    const { offsets } = column
    const lastRow = rows[rows.length - 1]
    if (!offsets || rows.length * SEARCHED_PER_MATCHED < lastRow - rows[0]) return byRow(column, rows, wanted)
    const bytes = column.values as Uint8Array
    const end = offsets[lastRow + 1]
    if (capitals.some((capital) => new Search(bytes, end, capital).find(offsets[rows[0]]) < end))
      return byRow(column, rows, wanted)
    const search = new Search(bytes, end, makeNeedle(sought, fold, bytes.subarray(offsets[rows[0]], end)))
    return search.keepRows(offsets, rows, isAllOfIt ? undefined : pattern, wanted)
  }
}

function findLongestPiece({ tokens, ignoreCase }: Pattern): number[] {
  const isPlain = (code: number): boolean => code >= 0 && (!ignoreCase || code < 128)
  let [best, bestEnd] = [0, 0]
  for (let at = 0, length = 0; at < tokens.length; at++) {
    length = isPlain(tokens[at]) ? length + 1 : 0
    if (length > best) [best, bestEnd] = [length, at + 1]
  }
  return tokens.slice(bestEnd - best, bestEnd)
}

function unpack(code: number): number[] {
  return code < 256 ? [code] : [...unpack(code >>> 8), code & 255]
}

function makeNeedle(bytes: Uint8Array, fold: number, text: Uint8Array): Needle {
  const counts = new Uint16Array(256)
  for (let at = 0; at < Math.min(SAMPLE_BYTES, text.length); at++) counts[text[at] | fold]++
  const [first, second = first] = [...bytes.keys()].sort((a, b) => counts[bytes[a]] - counts[bytes[b]])
  return { bytes, fold, first, second }
}

/** It goes forward through a text, and no other loop may run meanwhile. */
class Search {
  readonly #workspace: Workspace
  readonly #text: Uint8Array
  readonly #end: number
  readonly #needle: Needle
  /** The part of the text that is staged. */
  #start = 0
  #stop = 0

  constructor(text: Uint8Array, end: number, needle: Needle) {
    this.#workspace = holdTable(needle.bytes)
    this.#text = text
    this.#end = end
    this.#needle = needle
  }

  /** Gives where the needle next stands, or else the end. */
  find(from: number): number {
    const { routines, stage } = this.#workspace
    const { bytes, fold, first, second } = this.#needle
    for (let at = from; at + bytes.length <= this.#end; at = this.#stop - bytes.length + 1) {
      if (at + bytes.length > this.#stop) {
        this.#start = at
        this.#stop = Math.min(this.#end, at + STRETCH_BYTES)
        stage.set(this.#text.subarray(at, this.#stop))
      }
      const start = this.#start
      const found = start + routines.findNeedle(at - start, this.#stop - start, bytes.length, fold, first, second)
      if (found < this.#stop) return found
    }
    return this.#end
  }

  /** A row matches if it holds the needle, and fits the `pattern` if there is one. */
  keepRows(offsets: Int32Array, rows: Uint32Array, pattern: Pattern | undefined, wanted: boolean): Uint32Array {
    const { length } = this.#needle.bytes
    let found = -1
    let count = 0
    for (let i = 0; i < rows.length; i++) {
      const from = offsets[rows[i]]
      const to = offsets[rows[i] + 1]
      if (found < from) found = this.find(from)
      const matches = found + length <= to && (!pattern || matchesPattern(pattern, this.#text, from, to))
      if (matches === wanted) rows[count++] = rows[i]
    }
    return rows.subarray(0, count)
  }
}
