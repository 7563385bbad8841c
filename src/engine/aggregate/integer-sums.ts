import { columnOf } from '../../arrow/build.ts'
import { fromDoubles } from '../../arrow/doubles.ts'
import { dictionaryKeys } from '../../arrow/storage.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Keys } from '../../arrow/types.ts'
import { toWords, type Words, wordCount } from '../../arrow/words.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { Account } from '../../base/ledger.ts'
import type { Measure } from '../plan/nodes.ts'
import {
  type Accumulator,
  allGroups,
  doublesOfState,
  type GroupedRows,
  type State,
  stateOfDoubles,
  withNulls,
} from './accumulator.ts'

const WORD = 2 ** 32
/** A double holds the sum of this many 32-bit words, and one more, exactly. */
const ROWS_BETWEEN_CARRIES = 1 << 20

/**
 * `sum` and `avg` of integers, decimals and times. Each 32-bit word of the values is summed apart, in a double. A group
 * has its count of rows, then those sums from the lowest on, and then a place for what is carried out of them.
 */
export class IntegerSums implements Accumulator {
  readonly #measure: Measure
  readonly #type: DataType
  readonly #account: Account
  readonly #stride: number
  #places = new Float64Array(0)
  #rowsUntilCarry = ROWS_BETWEEN_CARRIES

  constructor(measure: Measure, account: Account) {
    this.#measure = measure
    this.#type = measure.args[0].type
    this.#account = account
    this.#stride = wordCount(this.#type) + 2
  }

  update({ groups, size }: GroupedRows, [column]: Column[]): void {
    const type = this.#type
    const words = toWords(type, column.dictionary ?? column)
    const keys = column.dictionary && dictionaryKeys(column)
    const isSigned = type.kind !== 'int' || type.signed
    this.#inRuns(groups.length, size, (start, end) =>
      addWords(this.#places, this.#stride, groups.subarray(0, end), start, words, keys, isSigned),
    )
  }

  state(size: number): State {
    this.#carry(size)
    return stateOfDoubles(allGroups(size), this.#places, this.#stride)
  }

  merge({ groups, size }: GroupedRows, columns: Column[]): void {
    const others = doublesOfState(columns)
    const stride = this.#stride
    this.#inRuns(groups.length, size, (start, end) => {
      const places = this.#places
      for (let row = start; row < end; row++) {
        for (let at = 0; at < stride; at++) places[groups[row] * stride + at] += others[row * stride + at]
      }
    })
  }

  finish(size: number): Column {
    this.#carry(size)
    const { type, function: name } = this.#measure
    const places = this.#places
    const stride = this.#stride
    const one = name === 'avg' && this.#type.kind === 'decimal' ? 10 ** this.#type.scale : 1
    const totals = new Float64Array(size)
    let areExact = name === 'sum' || type.kind === 'float'
    for (let group = 0, first = 0; group < size; group++, first += stride) {
      let total = 0
      for (let at = first + stride - 1; at > first; at--) total = total * WORD + places[at]
      const isExact = Math.abs(total) <= Number.MAX_SAFE_INTEGER
      if (type.kind === 'float') total = (isExact ? total : Number(this.#total(group))) / (places[first] * one)
      else areExact &&= isExact
      totals[group] = total
    }
    const column = areExact
      ? fromDoubles(type, totals)
      : columnOf(
          type,
          Array.from(totals, (_, group) => this.#exactResult(group)),
        )
    return withNulls(column, (group) => places[group * stride] > 0)
  }

  #total(group: number): bigint {
    let total = 0n
    for (let at = this.#stride - 1; at > 0; at--)
      total = (total << 32n) + BigInt(this.#places[group * this.#stride + at])
    return total
  }

  #exactResult(group: number): bigint {
    const { type, function: name, args } = this.#measure
    const total = this.#total(group)
    const rows = BigInt(this.#places[group * this.#stride] || 1)
    if (name === 'avg') return (2n * total + (total < 0n ? -rows : rows)) / (2n * rows)
    const bound = type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 2n ** 63n
    if (total < bound && total >= (type.kind === 'decimal' ? 1n - bound : -bound)) return total
    const wider =
      type.kind !== 'decimal' ? 'decimal(38,0)' : type.bits === 128 ? `decimal(76,${type.scale})` : 'float64'
    const summed = args[0].kind === 'column' ? ` of "${args[0].name}"` : ''
    const message = `A sum${summed} does not fit ${typeName(type)}. Read the column as ${wider} with \`types\`, or cast it.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', message)
  }

  /** Has `add` take rows in runs that cannot overflow a place. */
  #inRuns(length: number, size: number, add: (start: number, end: number) => void): void {
    this.#places = this.#account.grow(this.#places, size * this.#stride)
    for (let start = 0, end = 0; start < length; start = end) {
      end = Math.min(length, start + this.#rowsUntilCarry)
      add(start, end)
      this.#rowsUntilCarry -= end - start
      if (this.#rowsUntilCarry === 0) this.#carry(size)
    }
  }

  #carry(size: number): void {
    const stride = this.#stride
    this.#places = this.#account.grow(this.#places, size * stride)
    const places = this.#places
    for (let first = 0; first < size * stride; first += stride) {
      for (let at = first + 1; at < first + stride - 1; at++) {
        const carried = Math.floor(places[at] / WORD)
        places[at] -= carried * WORD
        places[at + 1] += carried
      }
    }
    this.#rowsUntilCarry = ROWS_BETWEEN_CARRIES
  }
}

function addWords(
  places: Float64Array,
  stride: number,
  groups: Int32Array,
  start: number,
  { words, stride: step }: Words,
  keys: Keys | undefined,
  isSigned: boolean,
): void {
  const top = stride - 3
  for (let row = start; row < groups.length; row++) {
    const from = (keys ? keys[row] : row) * step
    const to = groups[row] * stride
    places[to]++
    for (let at = 0; at < top; at++) places[to + 1 + at] += words[from + at] >>> 0
    places[to + 1 + top] += isSigned ? words[from + top] : words[from + top] >>> 0
  }
}
