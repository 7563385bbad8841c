import { PageFault } from '../failure.ts'
import type { Section } from './page-body.ts'

/** Reads the hybrid of run lengths and bit-packing, in which levels, keys and some booleans are stored. */
export class HybridReader {
  /** Of the last batch, taken as unsigned. */
  lowest = 0
  highest = 0
  /** Its cursor stays at the start of the current run. */
  readonly source: Section
  readonly #width: number
  /** Values to pass over from there. */
  #skip: number

  constructor(source: Section, width: number, skip = 0) {
    if (width > 32) throw new PageFault(`its keys are ${width} bits wide`)
    this.source = source
    this.#width = width
    this.#skip = skip
  }

  /** Gives the next values, from one up to a `BATCH`. They hold until the heap's batch is used again. */
  read(count: number): Int32Array {
    const { source } = this
    for (;;) {
      const { routines, results, batch } = source.heap
      const { byteOffset, length } = source.bytes
      const start = byteOffset + source.at
      const needed = routines.readHybrid(start, byteOffset + length, this.#width, this.#skip, count)
      if (needed < 0) throw new PageFault('it has an overlong run')
      if (needed > 0) source.require(needed - start)
      else {
        source.at = results[0] - byteOffset
        this.#skip = results[1]
        this.lowest = results[2]
        this.highest = results[3]
        return batch.subarray(0, count)
      }
    }
  }
}
