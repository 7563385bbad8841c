// Upper and lower case, one code point for one, as DuckDB does it.

import { utf8Decoder } from '../../arrow/bytes-text.ts'
import { viewOf } from '../../arrow/storage.ts'
import { characterSize } from '../like.ts'
import { countUnmarked, EACH_BYTE, HIGH_BITS, type Texts, type WriteRow } from './text-bytes.ts'

/** So many characters outside ASCII are remembered, each in the slot of its hash. */
const SLOT_BITS = 12
/** For lower and for upper case: pairs of a character's bytes and those of its change, each as one word. */
const KNOWN: Int32Array[] = []

export function createCaseWriter(texts: Texts, isUpper: boolean): WriteRow {
  const { bytes, view } = texts
  const first = isUpper ? 97 : 65
  // Added to a byte of ASCII, these set its high bit from the first letter on, and past the last.
  const [fromFirst, pastLast] = [128 - first, 128 - first - 26].map((each) => each * EACH_BYTE)
  KNOWN[Number(isUpper)] ??= new Int32Array(2 << SLOT_BITS)
  const known = KNOWN[Number(isUpper)]
  return (row, out) => {
    const end = texts.findEnd(row)
    let at = texts.findStart(row)
    // No character grows by more than half.
    out.reserve(end - at + ((end - at) >> 1))
    const target = out.view
    let to = out.size
    while (at < end) {
      const word =
        at + 4 <= bytes.length ? view.getInt32(at, true) : bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16)
      if ((word & 0x80) === 0) {
        const count = Math.min(end - at, countUnmarked(word))
        target.setInt32(to, word ^ ((((word + fromFirst) ^ (word + pastLast)) & HIGH_BITS) >>> 2), true)
        at += count
        to += count
        continue
      }
      const size = characterSize(bytes, at, end)
      const code = word & (-1 >>> (32 - 8 * size))
      const slot = (Math.imul(code, 0x9e3779b1) >>> (32 - SLOT_BITS)) * 2
      if (known[slot] !== code) known.set([code, changeCharacter(bytes.subarray(at, at + size), isUpper) ?? code], slot)
      target.setInt32(to, known[slot + 1], true)
      at += size
      to += 4 - (Math.clz32(known[slot + 1]) >> 3)
    }
    out.size = to
  }
}

/** Undefined if it stays as it is. */
function changeCharacter(bytes: Uint8Array, isUpper: boolean): number | undefined {
  const character = utf8Decoder().decode(bytes)
  const changed = isUpper ? toUpper(character) : [...character.toLowerCase()][0]
  if (changed === character || character.includes('\ufffd')) return undefined
  return viewOf(new TextEncoder().encode(`${changed}\0\0\0`)).getInt32(0, true)
}

function toUpper(character: string): string {
  // An iota below a Greek letter would become a letter of its own.
  const [base, ...marks] = character.normalize('NFD')
  const choices = [character.toUpperCase(), (base.toUpperCase() + marks.join('')).normalize()]
  return character === 'ß' ? 'ẞ' : (choices.find(({ length }) => length === character.length) ?? character)
}
