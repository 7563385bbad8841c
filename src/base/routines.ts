// The calls of kernel/compute.ts. Addresses are places in a workspace's `bytes`, and widths and steps are in bytes.

/** What a loop over dictionary keys is told: their width, whether it has a bitmap of nulls, and null's key. */
export type KeyArguments = [keyBytes: number, hasNulls: boolean, last: number]

/** What a loop over groups' records is told. kernel/sums.ts explains them. */
export type SumArguments = [
  count: number,
  records: number,
  stride: number,
  from: number,
  step: number,
  areRecords: boolean,
]

/** They take `count` rows from the lanes that `runBlocks` has filled, and the table that it holds. */
interface BlockRoutines {
  /** Keeps the rows that are at most the table's second 64-bit number above its first, or with a `flip` of 1 the others. */
  keepIntegers(count: number, base: number, step: number, flip: number): number
  /** `passing` has a bit for each way that a value can stand to the bound: unordered, below, equal and above. */
  keepFloats(count: number, base: number, isDouble: boolean, bound: number, passing: number): number
  /** Keeps the rows whose bit is set, or with a `flip` of 1 the others. */
  keepByBit(count: number, base: number, flip: number): number
  /** The table has a byte for each key, which is 1 if its rows are kept. */
  keepByKey(count: number, base: number, ...keys: KeyArguments): number
  /** Gives the entry for each key, of four bytes or a multiple of eight. */
  gatherByKey(count: number, base: number, ...keys: [...KeyArguments, entries: number, step: number]): void
  /** Gives the values, of at most 16 bytes, of the batch's rows. That of row 0 would lie at `first`. */
  takeValues(count: number, first: number, step: number): void
  /** Counts each key's rows in the table. Gives those that are the first, and counts them. The lanes start at `first`. */
  tallyKeys(count: number, base: number, ...keys: [...KeyArguments, first: number]): number
  /** Turns integers of so many 32-bit words into doubles. */
  readWide(count: number, step: number, words: number, isSigned: boolean): void
  writeWide(count: number, step: number): void
  /** Divides 64-bit integers, and gives doubles that are rounded down. */
  divideWide(count: number, divisor: number): void
  /** Adds, subtracts or multiplies doubles, for an `operator` of 0, 1 or 2. */
  combine(count: number, operator: number): void
  /** Lists in the batch, and counts, the results that are outside the bounds or have one of two operands past 2^53. */
  findDoubtful(count: number, least: number, most: number): number
  /** Moves the table's two doubles out to the least and the greatest value. */
  widenRange(count: number, hasNulls: boolean): void
  /** Gives each double less `least` as a 16-bit key of at most `last`. */
  numberFrom(count: number, least: number, last: number): void
  /** Brings the records of the block's groups into the processor's cache. */
  prefetchRecords(count: number, records: number, stride: number): void
  /**
   * A sum is a pair of doubles: the rounded one, and what rounding took. Counts the additions that a pair could not hold,
   * and lists the pairs' offsets in the batch, and in the third lane what each lacks.
   */
  addFloats(...args: SumArguments): number
  /** A value has so many `bytes`, and a sum is all the rest of its record. */
  addIntegers(...args: [...SumArguments, bytes: number, isSigned: boolean]): void
  /** A record has 1 if it has had a row, and then its least or greatest value: a 64-bit integer, or else a double. */
  keepExtremes(...args: [...SumArguments, areIntegers: boolean, isSigned: boolean, isGreatest: boolean]): void
  /** Gives each interval as 64-bit nanoseconds within a day, and then 64-bit days, of which a month has 30. */
  normaliseIntervals(count: number): void
  /** Gives y and y², and with `hasX` also x, x² and xy, for the first and the third lane. A product is a pair. */
  listMoments(count: number, step: number, hasX: boolean): void
  /**
   * Finds the table's `length` bytes in the staged text, in which it sets the bits of `fold`, or else gives `end`.
   * It looks first for the bytes at `first` and `second`.
   */
  findNeedle(from: number, end: number, length: number, fold: number, first: number, second: number): number
}

export interface Routines extends BlockRoutines {
  /** Sorts a run, as far as it has to for the places from `from` up to `to`. False if all its digits are equal. */
  sortDigits(size: number, start: number, end: number, from: number, to: number): boolean
  /**
   * Puts the ids of a block of keys in the batch, or -1 for those that it does not find or add, and returns how many
   * keys there are now. `starts` are to the block what `offsets` are to the known keys.
   */
  probeSlots(
    keys: number,
    offsets: number,
    width: number,
    known: number,
    slots: number,
    mask: number,
    block: number,
    starts: number,
    count: number,
    adds: boolean,
  ): number
  /** Puts each key's cell in the batch, by the staged least value and span of each word. False if any is outside. */
  findCells(block: number, width: number, count: number): boolean
  /** As `probeSlots`, for the cells in the batch. */
  probeCells(
    keys: number,
    width: number,
    known: number,
    grid: number,
    block: number,
    count: number,
    adds: boolean,
  ): number
  /** Copies a word into each key: that of its row or, unless `lastEntry` is -1, of the entry that the batch names. */
  packWords(from: number, step: number, lastEntry: number, to: number, width: number, count: number): void
  /** In the keys that the staged bitmap calls null, clears so many bytes at `words` and sets a flag. */
  packNulls(words: number, bytes: number, flags: number, flag: number, width: number, count: number): void
}
