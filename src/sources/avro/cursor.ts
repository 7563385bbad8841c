import { utf8Decoder } from '../../arrow/bytes-text.ts'
import { viewOf } from '../../arrow/storage.ts'
import { ByteCursor } from '../../formats/parquet/byte-cursor.ts'
import { damaged, MAX_RECORD_VALUES, MAX_VALUES_PER_BYTE, overLimit } from './limits.ts'

const utf8 = utf8Decoder(true)

/** Reads Avro's binary encoding. */
export class AvroCursor extends ByteCursor {
  readonly #view = viewOf(this.bytes)
  #leftInBlock = MAX_VALUES_PER_BYTE * (this.bytes.length + 1)
  #leftInRecord = MAX_RECORD_VALUES

  startRecord(): void {
    this.#leftInRecord = MAX_RECORD_VALUES
    this.spend(1)
  }

  /** Counts values before they are made. */
  spend(values: number): void {
    this.#leftInBlock -= values
    this.#leftInRecord -= values
    if (this.#leftInBlock < 0) throw damaged('a block states more values than it can hold')
    if (this.#leftInRecord < 0) throw overLimit(`a record of more than ${MAX_RECORD_VALUES} values`)
  }

  int(): number {
    const value = this.zigzag()
    if (value !== (value | 0)) throw damaged('an int has more than 32 bits')
    return value
  }

  long(): bigint {
    const start = this.at
    const small = this.zigzag()
    // Seven bytes hold 49 bits, which a number keeps exactly.
    if (this.at - start <= 7) return BigInt(small)
    let bits = 0n
    for (let at = this.at - 1; at >= start; at--) bits = (bits << 7n) | BigInt(this.bytes[at] & 0x7f)
    if (bits >> 64n) throw damaged('a long has more than 64 bits')
    return (bits >> 1n) ^ -(bits & 1n)
  }

  float(): number {
    return this.#view.getFloat32(this.pass(4), true)
  }

  double(): number {
    return this.#view.getFloat64(this.pass(8), true)
  }

  size(): number {
    const size = this.zigzag()
    if (size < 0) throw damaged('a length is negative')
    return size
  }

  string(): string {
    return decodeText(this.take(this.size()))
  }

  /** The number of items in the next block of an array or a map; 0 at its end. */
  items(): number {
    const count = this.zigzag()
    // A negative count is followed by the block's size in bytes.
    if (count < 0) this.size()
    this.spend(Math.abs(count))
    return Math.abs(count)
  }

  /** Moves past some bytes, and gives the place of the first. */
  pass(length: number): number {
    if (length > this.remaining) this.runOut()
    this.at += length
    return this.at - length
  }

  protected override runOut(): never {
    throw damaged('it ends before its values do')
  }

  protected override overlong(): never {
    throw damaged('it holds an overlong integer')
  }
}

export function decodeText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw damaged('a string is not UTF-8')
  }
}
