import { columnOf } from '../../arrow/build.ts'
import { fromDoubles } from '../../arrow/doubles.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { toWords, type Words, wordCount } from '../../arrow/words.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { Account } from '../../base/ledger.ts'
import type { Measure } from '../plan/nodes.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { type Addends, Records, splitAddends, withNullsWhereEmpty } from './records.ts'
import { tallyEntries } from './tally.ts'

/** A double holds the sum of this many 32-bit words exactly. */
const MOST_TALLIED_ROWS = 1 << 21

/** `sum` and `avg` of integers, decimals and times. A sum is 64 bits wider than the values, so it cannot overflow. */
export class IntegerSums implements Accumulator {
  readonly #measure: Measure
  readonly #type: DataType
  readonly #isSigned: boolean
  /** The 64-bit places of a sum. */
  readonly #limbs: number
  readonly #records: Records

  constructor(measure: Measure, account: Account) {
    const [{ type }] = measure.args
    this.#measure = measure
    this.#type = type
    this.#isSigned = type.kind !== 'int' || type.signed
    this.#limbs = Math.ceil(wordCount(type) / 2) + 1
    this.#records = new Records(this.#limbs, account)
  }

  update(rows: GroupedRows, [column]: Column[]): void {
    const { entries, keys } = splitAddends(this.#type, column)
    const words = toWords(this.#type, entries)
    const counts = column.length <= MOST_TALLIED_ROWS ? tallyEntries(rows, column)?.counts : undefined
    if (counts) this.#addTallied(words, counts, column.length)
    else this.#add(rows, { values: words.words, step: 4 * words.stride, keys }, wordCount(this.#type), this.#isSigned)
  }

  state(size: number): State {
    return this.#records.state(size)
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.#add(rows, this.#records.describeState(columns), 2 * this.#limbs, true)
  }

  finish(size: number): Column {
    const { type, function: name } = this.#measure
    const counts = this.#records.readIntegers(size, 0, 1)
    const totals = this.#records.readIntegers(size, 1, this.#limbs)
    const areExact = areSafe(totals)
    const { buffer, byteOffset, length } = this.#records.read(size)
    const places = new BigInt64Array(buffer, byteOffset, length / 8)
    const findTotal = (group: number): bigint =>
      places
        .subarray(group * (this.#limbs + 1) + 1, (group + 1) * (this.#limbs + 1))
        .reduceRight((total, limb) => (total << 64n) + BigInt.asUintN(64, limb))
    let column: Column
    if (type.kind === 'float') {
      const one = this.#type.kind === 'decimal' ? 10 ** this.#type.scale : 1
      for (let group = 0; group < size; group++) {
        totals[group] = (areExact ? totals[group] : Number(findTotal(group))) / (counts[group] * one)
      }
      column = fromDoubles(type, totals)
    } else if (name === 'sum' && areExact) column = fromDoubles(type, totals)
    else {
      const results = Array.from(counts, (rows, group) => this.#conclude(findTotal(group), BigInt(rows || 1)))
      column = columnOf(type, results)
    }
    column = withNullsWhereEmpty(column, counts)
    freeArrays([counts, totals], [column])
    return column
  }

  #add(rows: GroupedRows, addends: Addends, words: number, isSigned: boolean): void {
    this.#records.add(rows, addends, ({ routines }, args) => routines.addIntegers(...args, 4 * words, isSigned))
  }

  /** Adds the rows of the only group. Each entry counts as often as it has rows. */
  #addTallied({ words, stride }: Words, counts: Int32Array, rows: number): void {
    let total = 0n
    for (let word = wordCount(this.#type) - 1, isSigned = this.#isSigned; word >= 0; word--, isSigned = false)
      total = (total << 32n) + BigInt(sumEntries(words.subarray(word), stride, counts, isSigned))
    const limbs = Array.from({ length: this.#limbs }, (_, at) => total >> BigInt(64 * at))
    this.merge({ groups: Int32Array.of(0), size: 1 }, [{ length: 1, values: BigInt64Array.of(BigInt(rows), ...limbs) }])
  }

  #conclude(total: bigint, rows: bigint): bigint {
    const { type, function: name, args } = this.#measure
    if (name === 'avg') return (2n * total + (total < 0n ? -rows : rows)) / (2n * rows)
    const bound = type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 2n ** 63n
    if (total < bound && total >= (type.kind === 'decimal' ? 1n - bound : -bound)) return total
    const wider =
      type.kind !== 'decimal' ? 'decimal(38,0)' : type.bits === 128 ? `decimal(76,${type.scale})` : 'float64'
    const summed = args[0].kind === 'column' ? ` of "${args[0].name}"` : ''
    const message = `A sum${summed} does not fit ${typeName(type)}. Read the column as ${wider} with \`types\`, or cast it.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', message)
  }
}

function sumEntries(words: Int32Array, stride: number, counts: Int32Array, isSigned: boolean): number {
  let total = 0
  for (let entry = 0; entry < counts.length; entry++) {
    const word = words[entry * stride]
    total += counts[entry] * (isSigned ? word : word >>> 0)
  }
  return total
}

function areSafe(totals: Float64Array): boolean {
  for (let group = 0; group < totals.length; group++)
    if (Math.abs(totals[group]) > Number.MAX_SAFE_INTEGER) return false
  return true
}
