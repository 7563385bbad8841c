import { fitsDoubles, fromDoubles, isWide, toDoubles } from '../../arrow/doubles.ts'
import { bytesOf, byteWidth, newValues, wordsOf } from '../../arrow/storage.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { wordCount } from '../../arrow/words.ts'
import type { Account } from '../../base/ledger.ts'
import { markRows } from '../../expr/functions/kernels.ts'
import type { Statistics } from '../../filter/types.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { type Addends, Records, splitAddends, withNullsWhereEmpty } from './records.ts'
import { dropRepeats } from './tally.ts'

/** Whether a double or a 64-bit integer holds every value of a type. */
export function fitsRecord(type: DataType): boolean {
  return fitsDoubles(type) && wordCount(type) <= 2 && !(type.kind === 'float' && type.bits === 16)
}

/** `min` or `max` of a type that `fitsRecord`. A record has the value as a 64-bit integer if it is wide, else as a double. */
export class Extremes implements Accumulator {
  readonly #type: DataType
  readonly #isGreatest: boolean
  readonly #records: Records

  constructor(type: DataType, isGreatest: boolean, account: Account) {
    this.#type = type
    this.#isGreatest = isGreatest
    this.#records = new Records(1, account)
  }

  update(given: GroupedRows, args: Column[]): void {
    const type = this.#type
    const [rows, [column]] = dropRepeats(given, [type], args)
    const { entries, keys } = splitAddends(type, column)
    const doubles = isWide(type) ? undefined : toDoubles(type, entries)
    this.#add(rows, { values: doubles ?? entries.values, step: doubles ? 8 : byteWidth(type), keys })
    if (doubles) freeArrays([doubles], [entries])
  }

  state(size: number): State {
    return this.#records.state(size)
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.#add(rows, this.#records.describeState(columns))
  }

  finish(size: number): Column {
    const type = this.#type
    const counts = this.#records.readIntegers(size, 0, 1)
    const values = isWide(type) ? newValues(type, size) : new Float64Array(size)
    unpackValues(wordsOf(this.#records.read(size)), wordsOf(values), isWide(type) ? byteWidth(type) / 4 : 2)
    let column: Column = { length: size, values }
    if (type.kind === 'bool') column.values = markRows(size, (group) => values[group] === 1)
    else if (values instanceof Float64Array) column = fromDoubles(type, values)
    column = withNullsWhereEmpty(column, counts)
    freeArrays([counts, values], [column])
    return column
  }

  fromStatistics(statistics: Statistics): Column[] | undefined {
    const value = findExtreme(this.#type, statistics, this.#isGreatest)
    if (value === undefined) return undefined
    const record = BigInt64Array.of(value === null ? 0n : 1n, 0n)
    if (isWide(this.#type)) record[1] = (value ?? 0n) as bigint
    else new Float64Array(record.buffer)[1] = Number(value)
    return [{ length: 1, values: bytesOf(record) }]
  }

  #add(rows: GroupedRows, addends: Addends): void {
    const type = this.#type
    const isSigned = type.kind !== 'int' || type.signed
    this.#records.add(rows, addends, ({ routines }, args) =>
      routines.keepExtremes(...args, isWide(type), isSigned, this.#isGreatest),
    )
  }
}

/** The least or greatest of some rows, which is null if they all are. Undefined unless their statistics settle it. */
export function findExtreme(type: DataType, statistics: Statistics, isGreatest: boolean): Scalar | null | undefined {
  const { min, max, minExact, maxExact, allNulls, hasNaNs } = statistics
  if (allNulls) return null
  // Bounds leave out NaN, which follows every number.
  const hidesNaN = type.kind === 'float' && hasNaNs !== false
  return isGreatest ? (maxExact && !hidesNaN ? max : undefined) : minExact ? min : undefined
}

/** Copies the value of each record to so many words. A decimal's further ones repeat its sign. */
function unpackValues(records: Int32Array, out: Int32Array, stride: number): void {
  for (let from = 2, to = 0; to < out.length; from += 4, to += stride) {
    out[to] = records[from]
    out[to + 1] = records[from + 1]
    for (let word = 2; word < stride; word++) out[to + word] = records[from + 1] >> 31
  }
}
