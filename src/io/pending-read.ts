import type { ByteRange, RequestPurpose } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import type { Wanted } from './merge.ts'
import type { ReadHints } from './types.ts'

/** A read that fills as its requests' bodies stream in. */
export class PendingRead implements Wanted {
  readonly offset: number
  readonly length: number
  readonly purpose: RequestPurpose
  readonly unsplit: boolean | undefined
  readonly exact: boolean | undefined
  /** Its place among the reads of its turn. */
  order = 0
  readonly result: Promise<Uint8Array>
  #settle!: { resolve(bytes: Uint8Array): void; reject(error: unknown): void }
  #bytes: Uint8Array | undefined
  #missing: number

  constructor(offset: number, length: number, purpose: RequestPurpose, hints: ReadHints | undefined) {
    this.offset = offset
    this.length = length
    this.purpose = purpose
    this.unsplit = hints?.unsplit
    this.exact = hints?.exact
    this.#missing = length
    // Reads are asked for ahead of need, and a run that ends early never awaits them.
    this.result = quiet(
      new Promise((resolve, reject) => {
        this.#settle = { resolve, reject }
      }),
    )
  }

  get settled(): boolean {
    return this.#missing === 0
  }

  /** A read of part of this one, for the same purpose. */
  part({ offset, length }: ByteRange): PendingRead {
    return new PendingRead(offset, length, this.purpose, this)
  }

  /** A part that fills this read when it completes. If either fails, so does the other. */
  delegate(range: ByteRange): PendingRead {
    const part = this.part(range)
    part.result.then(
      (bytes) => this.fill(bytes, part.offset),
      (error) => this.fail(error),
    )
    this.result.catch((error) => part.fail(error))
    return part
  }

  /** Takes what it needs of `chunk`, which lies at `at` in the file. Each byte must be offered once only. True if it keeps a view. */
  fill(chunk: Uint8Array, at: number, lent = false): boolean {
    const start = Math.max(at, this.offset)
    const end = Math.min(at + chunk.length, this.offset + this.length)
    if (end <= start || this.#missing === 0) return false
    const part = new Uint8Array(chunk.buffer, chunk.byteOffset + start - at, end - start)
    this.#missing -= part.length
    // A view saves a copy, but keeps its whole buffer alive.
    if (!lent && part.length === this.length && part.length * 2 >= chunk.buffer.byteLength) {
      this.#settle.resolve(part)
      return true
    }
    this.#bytes ??= new Uint8Array(this.length)
    this.#bytes.set(part, start - this.offset)
    if (this.#missing > 0) return false
    this.#settle.resolve(this.#bytes)
    this.#bytes = undefined
    return false
  }

  /** Also how a read is given up: a request ends once none of its reads is wanted. */
  fail(error: unknown): void {
    this.#missing = 0
    this.#bytes = undefined
    this.#settle.reject(error)
  }
}
