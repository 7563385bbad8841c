// One compressed block of Zstandard (RFC 8878, section 3.1.1.3). Addresses are signed, so that they subtract freely.

import { copyLiteral, copyMatch } from './copy'
import {
  bitsAt,
  buildTable,
  COUNTS,
  finishStream,
  readCodes,
  readFive,
  readTable,
  stateOf,
  streamTop,
  TABLE_BYTES,
} from './entropy'
import { read, STAGE } from './memory'

const MAX_BLOCK_BYTES = 128 * 1024
// The types of literals, and the modes of a table.
const RAW = 0
const PREDEFINED = 0
const RLE = 1
const COMPRESSED = 2
// What is wrong with a block. src/formats/codecs/zstd.ts puts it in words.
const BAD_LITERALS = -1
const BAD_SEQUENCES = -2
const TOO_LONG = -3

const LITERALS = memory.data(MAX_BLOCK_BYTES + 32, 16)
/** A match is at least three bytes long. */
const MAX_SEQUENCES = MAX_BLOCK_BYTES / 3
/** Three words each: the choice of distance, the length of the literals, and that of the match. */
const SEQUENCES = memory.data(12 * MAX_SEQUENCES, 4)
const LITERAL_TABLE = memory.data(TABLE_BYTES, 4)
const OFFSET_TABLE = memory.data(TABLE_BYTES, 4)
const MATCH_TABLE = memory.data(TABLE_BYTES, 4)

const LITERAL_COUNTS = memory.data<i16>([
  4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1,
])
const OFFSET_COUNTS = memory.data<i16>([
  1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1,
])
const MATCH_COUNTS = memory.data<i16>([
  1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
  1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
])

/** By code: a length's extra bits, and above them its baseline. */
const LITERAL_LENGTHS = memory.data<i32>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
])
const MATCH_LENGTHS = memory.data<i32>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3,
  3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
])
addBaselines(LITERAL_LENGTHS, 36, 0)
addBaselines(MATCH_LENGTHS, 53, 3)

// What the blocks of a frame hand on to one another.
let hasCodes = false
let hasTables = false
let literalCount = 0
let nextLiteral = 0
let recent1 = 1
let recent2 = 4
let recent3 = 8

function addBaselines(codes: usize, count: i32, least: i32): void {
  for (let code = 0, baseline = least; code < count; code++) {
    const bits = load<i32>(codes + 4 * code)
    store<i32>(codes + 4 * code, bits | (baseline << 8))
    baseline += 1 << bits
  }
}

export function zstdBlock(inputBytes: i32, isFirst: bool, frame: i32, start: i32, limit: i32): i32 {
  if (isFirst) {
    hasCodes = false
    hasTables = false
    recent1 = 1
    recent2 = 4
    recent3 = 8
  }
  const end = (STAGE as i32) + inputBytes
  const sequences = readLiterals(STAGE as i32, end)
  return sequences === 0 ? BAD_LITERALS : runSequences(sequences, end, frame, start, limit)
}

/** Fills `LITERALS`, and returns the end of their section. */
function readLiterals(block: i32, blockEnd: i32): i32 {
  const head = 8 * block
  const type = bitsAt(head, 2)
  const format = bitsAt(head + 2, 2)
  if (type === RAW || type === RLE) {
    const headerBytes = format === 1 ? 2 : format === 3 ? 3 : 1
    literalCount = headerBytes === 1 ? bitsAt(head + 3, 5) : bitsAt(head + 4, 8 * headerBytes - 4)
    const end = block + headerBytes + (type === RAW ? literalCount : 1)
    if (end > blockEnd || literalCount > MAX_BLOCK_BYTES) return 0
    if (type === RAW) memory.copy(LITERALS, block + headerBytes, literalCount)
    else memory.fill(LITERALS, load<u8>(end - 1), literalCount)
    return end
  }
  const sizeBits = format < 2 ? 10 : 4 * format + 6
  literalCount = bitsAt(head + 4, sizeBits)
  let start = block + (4 + 2 * sizeBits) / 8
  const end = start + bitsAt(head + 4 + sizeBits, sizeBits)
  if (end > blockEnd || literalCount > MAX_BLOCK_BYTES) return 0
  if (type === COMPRESSED) start = readCodes(start, end)
  else if (!hasCodes) return 0
  hasCodes = true
  if (start === 0) return 0
  if (format > 0) return readFourStreams(start, end) ? end : 0
  const top = streamTop(start, end)
  return top !== 0 && finishStream(top, start, LITERALS, LITERALS + literalCount) ? end : 0
}

function readFourStreams(start: i32, end: i32): bool {
  const first = start + 6
  const second = first + read<u16>(start)
  const third = second + read<u16>(start + 2)
  const fourth = third + read<u16>(start + 4)
  const share = (literalCount + 3) >> 2
  if (fourth >= end || 3 * share > literalCount) return false
  let a = streamTop(first, second)
  let b = streamTop(second, third)
  let c = streamTop(third, fourth)
  let d = streamTop(fourth, end)
  if (a === 0 || b === 0 || c === 0 || d === 0) return false
  let to = LITERALS
  for (const together = LITERALS + literalCount - 3 * share; to + 5 <= together; to += 5) {
    a = inline.always(readFive(a, to))
    b = inline.always(readFive(b, to + share))
    c = inline.always(readFive(c, to + 2 * share))
    d = inline.always(readFive(d, to + 3 * share))
  }
  return (
    finishStream(a, first, to, LITERALS + share) &&
    finishStream(b, second, to + share, LITERALS + 2 * share) &&
    finishStream(c, third, to + 2 * share, LITERALS + 3 * share) &&
    finishStream(d, fourth, to + 3 * share, LITERALS + literalCount)
  )
}

/** Returns the end of the table's description. */
function chooseTable(
  table: usize,
  mode: i32,
  at: i32,
  counts: usize,
  symbols: i32,
  accuracy: i32,
  maxSymbol: i32,
): i32 {
  if (at === 0) return 0
  if (mode === COMPRESSED) return readTable(table, at, accuracy + 3, maxSymbol)
  if (mode === RLE) {
    store<i32>(table, 0)
    store<i32>(table, load<u8>(at), 4)
    return (load<u8>(at) as i32) > maxSymbol ? 0 : at + 1
  }
  if (mode !== PREDEFINED) return hasTables ? at : 0
  memory.copy(COUNTS, counts, 2 * symbols)
  buildTable(table, symbols, accuracy)
  return at
}

/** Reads the section's header, then writes the block's literals and matches at `from`. Returns where they end. */
function runSequences(section: i32, end: i32, frame: i32, from: i32, limit: i32): i32 {
  let count: i32 = load<u8>(section)
  let start = section + (count < 128 ? 1 : count < 255 ? 2 : 3)
  if (count === 255) count = (read<u16>(section + 1) as i32) + 0x7f00
  else if (count >= 128) count = ((count - 128) << 8) + load<u8>(section, 1)
  let written = from
  nextLiteral = LITERALS as i32
  if (count > 0) {
    const modes: i32 = load<u8>(start)
    start = chooseTable(LITERAL_TABLE, modes >> 6, start + 1, LITERAL_COUNTS, 36, 6, 35)
    start = chooseTable(OFFSET_TABLE, (modes >> 4) & 3, start, OFFSET_COUNTS, 29, 5, 29)
    start = chooseTable(MATCH_TABLE, (modes >> 2) & 3, start, MATCH_COUNTS, 53, 6, 52)
    hasTables = true
    if ((modes & 3) !== 0 || start === 0 || !decodeSequences(start, end, count)) return BAD_SEQUENCES
    written = copySequences(count, frame, from, limit)
    if (written < 0) return written
  } else if (start !== end) return BAD_SEQUENCES
  const rest = (LITERALS as i32) + literalCount - nextLiteral
  if (rest > limit - written) return TOO_LONG
  memory.copy(written, nextLiteral, rest)
  return written + rest
}

/**
 * Fills `SEQUENCES`. Decoding and copying are two loops, since together they need more registers than there are.
 * A shift uses only the low five bits of its count, so a count is not always masked out of its word.
 */
function decodeSequences(start: i32, end: i32, count: i32): bool {
  let bit = streamTop(start, end)
  if (bit === 0 || count > MAX_SEQUENCES) return false
  bit -= load<i32>(LITERAL_TABLE)
  let literal = stateOf(LITERAL_TABLE, bitsAt(bit, load<i32>(LITERAL_TABLE)))
  bit -= load<i32>(OFFSET_TABLE)
  let offset = stateOf(OFFSET_TABLE, bitsAt(bit, load<i32>(OFFSET_TABLE)))
  bit -= load<i32>(MATCH_TABLE)
  let match = stateOf(MATCH_TABLE, bitsAt(bit, load<i32>(MATCH_TABLE)))
  for (let to = 0, last = 12 * (count - 1); bit >= 8 * start; to += 12) {
    const matchCode = load<i32>(4 * (match & 255), MATCH_LENGTHS)
    const literalCode = load<i32>(4 * (literal & 255), LITERAL_LENGTHS)
    let matchLength = matchCode >> 8
    let literalLength = literalCode >> 8
    bit -= offset & 255
    store<i32>(to, (1 << offset) + bitsAt(bit, offset), SEQUENCES)
    if (((matchCode | literalCode) & 255) !== 0) {
      bit -= matchCode & 255
      matchLength += bitsAt(bit, matchCode)
      bit -= literalCode & 255
      literalLength += bitsAt(bit, literalCode)
    }
    store<i32>(to + 4, literalLength, SEQUENCES)
    store<i32>(to + 8, matchLength, SEQUENCES)
    if (to === last) return bit === 8 * start
    bit -= ((literal + match + offset) >> 8) & 255
    let bits = (read<u64>(bit >> 3) >> (bit & 7)) as i32
    const offsetBits = offset >> 8
    offset = stateOf(OFFSET_TABLE, (offset >> 16) + (bits & ~(-1 << offsetBits)))
    bits >>= offsetBits
    const matchBits = match >> 8
    match = stateOf(MATCH_TABLE, (match >> 16) + (bits & ~(-1 << matchBits)))
    bits >>= matchBits
    literal = stateOf(LITERAL_TABLE, (literal >> 16) + (bits & ~(-1 << (literal >> 8))))
  }
  return false
}

function copySequences(count: i32, frame: i32, from: i32, limit: i32): i32 {
  const literalsEnd = (LITERALS as i32) + literalCount
  let literals = nextLiteral
  let written = from
  let first = recent1
  let second = recent2
  let third = recent3
  for (let at = 0; at < 12 * count; at += 12) {
    let choice = load<i32>(at, SEQUENCES)
    const literalLength = load<i32>(at + 4, SEQUENCES)
    const matchLength = load<i32>(at + 8, SEQUENCES)
    // Choices up to three name a recent distance. They follow no pattern, so they are told apart without branches.
    const isNew = choice > 3
    const stated = choice - 3
    choice += (literalLength === 0) as i32
    const recent = select(select(first, second, choice === 1), select(third, first - 1, choice === 3), choice < 3)
    third = select(second, third, choice > 2)
    second = select(first, second, choice > 1)
    first = select(stated, recent, isNew)

    if (literalLength > literalsEnd - literals) return BAD_SEQUENCES
    if (literalLength + matchLength > limit - written) return TOO_LONG
    inline.always(copyLiteral(written, literals, literalLength))
    literals += literalLength
    written += literalLength
    if (((first - 1) as u32) >= ((written - frame) as u32)) return BAD_SEQUENCES
    inline.always(copyMatch(written, first, matchLength))
    written += matchLength
  }
  recent1 = first
  recent2 = second
  recent3 = third
  nextLiteral = literals
  return written
}
