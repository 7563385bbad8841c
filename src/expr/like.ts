import { ParquetFetchError } from '../base/errors.ts'

/** Characters in a pattern. Matching costs at most the value's length times this. */
export const MAX_PATTERN_LENGTH = 10_000

// A character is held as its UTF-8 bytes packed into one number, so values are matched without being decoded.
export const ANY_RUN = -1
const ANY_ONE = -2

export interface Pattern {
  tokens: number[]
  ignoreCase: boolean
  /** Every match starts with these bytes. */
  prefix: Uint8Array
  /** What may follow the prefix. */
  rest: 'nothing' | 'anything' | 'pattern'
}

export function parsePattern(text: string, ignoreCase: boolean, escapeSign = '\\'): Pattern {
  if (text.length > MAX_PATTERN_LENGTH) {
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `A pattern has ${text.length} characters, and the limit is ${MAX_PATTERN_LENGTH}. Shorten it.`,
    )
  }
  const tokens: number[] = []
  const prefix: string[] = []
  let escaped = false
  for (const character of text) {
    if (escaped || (character !== escapeSign && !'%_'.includes(character))) {
      if (!ignoreCase && prefix.length === tokens.length) prefix.push(character)
      tokens.push(pack(ignoreCase ? lowerCase(character) : character))
      escaped = false
    } else if (character === escapeSign) escaped = true
    else if (character === '_') tokens.push(ANY_ONE)
    else if (tokens.at(-1) !== ANY_RUN) tokens.push(ANY_RUN)
  }
  if (escaped) {
    throw new ParquetFetchError(
      'INVALID_QUERY',
      `The pattern ${JSON.stringify(text.slice(-60))} ends in ${escapeSign === '\\' ? 'a backslash' : 'its escape'}. Write two to match one.`,
    )
  }
  const left = tokens.length - prefix.length
  const rest = left === 0 ? 'nothing' : left === 1 && tokens.at(-1) === ANY_RUN ? 'anything' : 'pattern'
  return { tokens, ignoreCase, prefix: new TextEncoder().encode(prefix.join('')), rest }
}

/** A mismatch goes back only to the last `%`, so the time is at most the product of the two lengths. */
export function matchesPattern(pattern: Pattern, bytes: Uint8Array, start: number, end: number): boolean {
  const { tokens, ignoreCase } = pattern
  const count = tokens.length
  let next = 0
  let at = start
  let retryToken = -1
  let retryAt = start
  while (at < end) {
    const token = next < count ? tokens[next] : -3
    if (token === ANY_RUN) {
      if (++next === count) return true
      retryToken = next
      retryAt = at
      continue
    }
    let code = bytes[at]
    let size = 1
    if (code >= 0xc0) {
      size = characterSize(bytes, at, end)
      for (let i = 1; i < size; i++) code = code * 256 + bytes[at + i]
      if (ignoreCase) code = foldWide(code, bytes, at, size)
    } else if (ignoreCase && code >= 65 && code <= 90) code += 32
    if (token === code || token === ANY_ONE) {
      next++
      at += size
      continue
    }
    if (retryToken < 0) return false
    next = retryToken
    retryAt += characterSize(bytes, retryAt, end)
    const first = tokens[next]
    if (!ignoreCase && first >= 0 && first < 0x80) while (retryAt < end && bytes[retryAt] !== first) retryAt++
    at = retryAt
  }
  return next === count || (next === count - 1 && tokens[next] === ANY_RUN)
}

export function characterSize(bytes: Uint8Array, at: number, end: number): number {
  const lead = bytes[at]
  const most = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
  let size = 1
  while (size < most && at + size < end && (bytes[at + size] & 0xc0) === 0x80) size++
  return size
}

function pack(character: string): number {
  const code = character.charCodeAt(0)
  return code < 0x80 ? code : new TextEncoder().encode(character).reduce((packed, byte) => packed * 256 + byte, 0)
}

/** One character for one, so that `_` keeps its meaning. Greek has two small sigmas. */
function lowerCase(character: string): string {
  return character === 'ς' ? 'σ' : [...character.toLowerCase()][0]
}

const MAX_REMEMBERED_FOLDS = 65_536
const folds = /* @__PURE__ */ new Map<number, number>()

function foldWide(code: number, bytes: Uint8Array, at: number, size: number): number {
  let folded = folds.get(code)
  if (folded === undefined) {
    folded = pack(lowerCase(new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(at, at + size))))
    if (folds.size < MAX_REMEMBERED_FOLDS) folds.set(code, folded)
  }
  return folded
}
