import { columnOf } from '../../arrow/build.ts'
import { fromDoubles } from '../../arrow/doubles.ts'
import { dictionaryKeys } from '../../arrow/storage.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Keys } from '../../arrow/types.ts'
import { toWords, wordCount } from '../../arrow/words.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { Account } from '../../base/ledger.ts'
import { FLOAT64 } from '../../expr/expr.ts'
import type { Measure } from '../plan/nodes.ts'
import { type Accumulator, allGroups, type GroupedRows, type State, withNulls } from './accumulator.ts'
import { addRowCounts, addToGroups } from './counts.ts'
import { tallyEntries } from './tally.ts'

const WORD = 2 ** 32
/** A double holds the sum of this many 32-bit words, and one more, exactly. */
const ROWS_BETWEEN_CARRIES = 1 << 20

/**
 * `sum` and `avg` of integers, decimals and times. Each 32-bit word of the values is summed apart, in a lane of doubles,
 * and a last lane takes what is carried out of those. A lane takes no memory until it is needed, and most never are.
 */
export class IntegerSums implements Accumulator {
  readonly #measure: Measure
  readonly #type: DataType
  readonly #account: Account
  /** The groups' counts of rows, and then their sums from the lowest word on. A lane may end before the groups do. */
  readonly #lanes: Float64Array[]
  #rowsUntilCarry = ROWS_BETWEEN_CARRIES

  constructor(measure: Measure, account: Account) {
    this.#measure = measure
    this.#type = measure.args[0].type
    this.#account = account
    this.#lanes = Array.from({ length: wordCount(this.#type) + 2 }, () => new Float64Array(0))
  }

  update(rows: GroupedRows, [column]: Column[]): void {
    const { groups, size } = rows
    const type = this.#type
    const { words, stride } = toWords(type, column.dictionary ?? column)
    const keys = column.dictionary && dictionaryKeys(column)
    const isSigned = type.kind !== 'int' || type.signed
    let top = wordCount(type) - 1
    while (isSigned && top > 0 && repeatsSign(words, stride, top)) top--
    addRowCounts(this.#lane(0, size), rows)
    this.#inRuns(groups.length, (start, end) => {
      const [own, ownKeys] = [groups.subarray(start, end), keys?.subarray(start, end)]
      const counts = own.length === groups.length ? tallyEntries(rows, column)?.counts : undefined
      for (let word = 0; word <= top; word++) {
        const values = words.subarray(keys ? word : start * stride + word)
        const wrap = isSigned && word === top ? 0 : WORD
        const lane = this.#lane(1 + word, size)
        if (counts) lane[0] += sumEntries(values, stride, counts, wrap)
        else if (size === 1 && !keys) lane[0] += sumWords(values, stride, own.length, wrap === 0)
        else addWords(lane, own, values, stride, ownKeys, wrap)
      }
    })
  }

  state(size: number): State {
    this.#carry()
    const columns = this.#lanes.map((lane, at) => {
      const values = lane.length > 0 ? this.#lane(at, size).subarray(0, size) : new Float64Array(size)
      return { length: size, values }
    })
    return { groups: allGroups(size), types: columns.map(() => FLOAT64), columns }
  }

  merge({ groups, size }: GroupedRows, columns: Column[]): void {
    this.#inRuns(groups.length, (start, end) => {
      for (const [at, { values }] of columns.entries()) {
        const sums = (values as Float64Array).subarray(start, end)
        if (hasAny(sums)) addToGroups(this.#lane(at, size), groups.subarray(start, end), sums)
      }
    })
  }

  finish(size: number): Column {
    const { type, function: name } = this.#measure
    const counts = this.#lane(0, size)
    // With one lane, the totals are exact as they stand.
    if (this.#lanes.slice(2).some(({ length }) => length > 0)) this.#carry()
    const totals = new Float64Array(size)
    let areExact = true
    for (let at = this.#lanes.length - 1; at > 0; at--) {
      if (this.#lanes[at].length > 0) areExact = addLane(totals, this.#lane(at, size), WORD ** (at - 1)) && areExact
    }
    let column: Column
    if (type.kind === 'float') {
      const one = this.#type.kind === 'decimal' ? 10 ** this.#type.scale : 1
      for (let group = 0; group < size; group++) {
        totals[group] = (areExact ? totals[group] : Number(this.#total(group))) / (counts[group] * one)
      }
      column = fromDoubles(type, totals)
    } else if (name === 'sum' && areExact) column = fromDoubles(type, totals)
    else {
      column = columnOf(
        type,
        Array.from(totals, (_, group) => this.#exactResult(group)),
      )
    }
    freeArrays([totals], [column])
    return counts.subarray(0, size).includes(0) ? withNulls(column, (group) => counts[group] > 0) : column
  }

  #total(group: number): bigint {
    return this.#lanes.slice(1).reduceRight((total, lane) => (total << 32n) + BigInt(lane[group] ?? 0), 0n)
  }

  #exactResult(group: number): bigint {
    const { type, function: name, args } = this.#measure
    const total = this.#total(group)
    const rows = BigInt(this.#lanes[0][group] || 1)
    if (name === 'avg') return (2n * total + (total < 0n ? -rows : rows)) / (2n * rows)
    const bound = type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 2n ** 63n
    if (total < bound && total >= (type.kind === 'decimal' ? 1n - bound : -bound)) return total
    const wider =
      type.kind !== 'decimal' ? 'decimal(38,0)' : type.bits === 128 ? `decimal(76,${type.scale})` : 'float64'
    const summed = args[0].kind === 'column' ? ` of "${args[0].name}"` : ''
    const message = `A sum${summed} does not fit ${typeName(type)}. Read the column as ${wider} with \`types\`, or cast it.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', message)
  }

  #lane(at: number, size: number): Float64Array {
    this.#lanes[at] = this.#account.grow(this.#lanes[at], size)
    return this.#lanes[at]
  }

  /** Has `add` take rows in runs that cannot overflow a lane. */
  #inRuns(length: number, add: (start: number, end: number) => void): void {
    for (let start = 0, end = 0; start < length; start = end) {
      end = Math.min(length, start + this.#rowsUntilCarry)
      add(start, end)
      this.#rowsUntilCarry -= end - start
      if (this.#rowsUntilCarry === 0) this.#carry()
    }
  }

  /** Leaves less than a word in every lane but the last. */
  #carry(): void {
    for (let at = 1; at < this.#lanes.length - 1; at++) {
      const lane = this.#lanes[at]
      for (let group = findLarge(lane, 0); group < lane.length; group = findLarge(lane, group + 1)) {
        const carried = Math.trunc(lane[group] / WORD)
        lane[group] -= carried * WORD
        this.#lane(at + 1, lane.length)[group] += carried
      }
    }
    this.#rowsUntilCarry = ROWS_BETWEEN_CARRIES
  }
}

/** Whether this word of every value only repeats the sign of the one below. */
function repeatsSign(words: Int32Array, stride: number, word: number): boolean {
  let at = word
  while (at < words.length && words[at] === words[at - 1] >> 31) at += stride
  return at >= words.length
}

function sumWords(words: Int32Array, stride: number, length: number, isSigned: boolean): number {
  const mask = isSigned ? -1 : 0xffff
  // Halves of words add up as integers, which is quicker, and so many cannot overflow.
  let total = 0
  for (let start = 0; start < length; start += 1 << 14) {
    let [lows, highs] = [0, 0]
    for (let row = start, end = Math.min(length, start + (1 << 14)); row < end; row++) {
      const word = words[Math.imul(row, stride)]
      lows = (lows + (word & 0xffff)) | 0
      highs = (highs + ((word >> 16) & mask)) | 0
    }
    total += lows + highs * 0x10000
  }
  return total
}

/** Each entry counts as often as it has rows. */
function sumEntries(words: Int32Array, stride: number, counts: Int32Array, wrap: number): number {
  let total = 0
  for (let entry = 0; entry < counts.length; entry++) {
    const word = words[entry * stride]
    total += counts[entry] * (word + (word >>> 31) * wrap)
  }
  return total
}

/** `wrap` is added to a negative word, which makes it unsigned. */
function addWords(
  lane: Float64Array,
  groups: Int32Array,
  words: Int32Array,
  stride: number,
  keys: Keys | undefined,
  wrap: number,
): void {
  for (let row = 0; row < groups.length; row++) {
    const word = words[(keys ? keys[row] : row) * stride]
    lane[groups[row]] += word + (word >>> 31) * wrap
  }
}

function hasAny(sums: Float64Array): boolean {
  for (let at = 0; at < sums.length; at++) if (sums[at] !== 0) return true
  return false
}

function findLarge(lane: Float64Array, first: number): number {
  let group = first
  while (group < lane.length && Math.abs(lane[group]) < WORD) group++
  return group
}

/** False if a total may have been rounded. */
function addLane(totals: Float64Array, lane: Float64Array, weight: number): boolean {
  let areExact = true
  for (let group = 0; group < totals.length; group++) {
    totals[group] += lane[group] * weight
    if (Math.abs(totals[group]) > Number.MAX_SAFE_INTEGER) areExact = false
  }
  return areExact
}
