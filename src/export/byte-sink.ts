/** Up to this many bytes, a loop copies faster than `set` does. */
const SHORT_COPY = 96
/** Copies go in steps of this size, so they may read and write as far past their end. A sink's buffer has that room. */
export const SLACK = 16
const POWERS_OF_TEN = /* @__PURE__ */ Int32Array.from({ length: 9 }, (_, power) => 10 ** power)
/** The text of 00 to 99, the tens in the upper byte. */
const DIGIT_PAIRS = /* @__PURE__ */ Uint16Array.from(
  { length: 100 },
  (_, pair) => 0x3030 + ((pair / 10) << 8) + (pair % 10),
)

/** A growing buffer that is used again after each `take`. Hot loops call `reserve` and then write into it directly. */
export class ByteSink {
  bytes = new Uint8Array(1024)
  view = new DataView(this.bytes.buffer)
  length = 0
  #capacity = this.bytes.length

  /** Makes room for `count` more bytes, and returns the buffer, which may be a new one. */
  reserve(count: number): Uint8Array {
    if (this.length + count + SLACK > this.#capacity) this.#grow(this.length + count + SLACK)
    return this.bytes
  }

  #grow(least: number): void {
    this.#capacity = 2 ** Math.ceil(Math.log2(least))
    const larger = new Uint8Array(this.#capacity)
    larger.set(this.bytes.subarray(0, this.length))
    this.bytes = larger
    this.view = new DataView(larger.buffer)
  }

  byte(value: number): void {
    this.reserve(1)[this.length++] = value
  }

  long(source: Uint8Array): void {
    this.reserve(source.length).set(source, this.length)
    this.length += source.length
  }

  /** Copies into room that has been reserved. Most values take one step, which spares a branch that is hard to predict. */
  copy(source: DataView, start: number, end: number): void {
    const { view } = this
    let to = this.length
    this.length += end - start
    if (end - start > SHORT_COPY) {
      this.bytes.set(new Uint8Array(source.buffer, source.byteOffset + start, end - start), to)
      return
    }
    for (let from = start; from < end; from += SLACK, to += SLACK) {
      view.setInt32(to, source.getInt32(from, true), true)
      view.setInt32(to + 4, source.getInt32(from + 4, true), true)
      view.setInt32(to + 8, source.getInt32(from + 8, true), true)
      view.setInt32(to + 12, source.getInt32(from + 12, true), true)
    }
  }

  /** For a whole number below 2^32. */
  varint(value: number): void {
    let rest = value
    for (; rest >= 0x80; rest >>>= 7) this.byte(rest | 0x80)
    this.byte(rest)
  }

  ascii(text: string): void {
    const bytes = this.reserve(text.length)
    let at = this.length
    for (let i = 0; i < text.length; i++) bytes[at++] = text.charCodeAt(i)
    this.length = at
  }

  /** For any safe integer. */
  integer(value: number): void {
    if (value < 0) this.byte(45)
    const size = Math.abs(value)
    if (size < 1e9) {
      this.digits(size, 1)
    } else {
      const low = size % 1e9
      this.digits((size - low) / 1e9, 1)
      this.digits(low, 9)
    }
  }

  /** A whole number below a billion, with zeros before it up to `width` digits. */
  digits(value: number, width: number): void {
    let rest = value | 0
    let count = width
    while (count < 9 && rest >= POWERS_OF_TEN[count]) count++
    const bytes = this.reserve(9)
    const start = this.length
    this.length += count
    let at = this.length - 2
    for (; at >= start; at -= 2) {
      const next = (rest / 100) | 0
      this.view.setUint16(at, DIGIT_PAIRS[rest - next * 100])
      rest = next
    }
    if (at + 1 === start) bytes[start] = 48 + rest
  }

  /** Valid until the next write. */
  written(): Uint8Array {
    return this.bytes.subarray(0, this.length)
  }

  take(): Uint8Array {
    const chunk = this.bytes.slice(0, this.length)
    this.length = 0
    return chunk
  }
}
