/** A growing buffer that is used again after each `take`. Hot loops call `reserve` and then write into it directly. */
export class ByteSink {
  bytes = new Uint8Array(1024)
  length = 0

  /** Makes room for `count` more bytes, and returns the buffer, which may be a new one. */
  reserve(count: number): Uint8Array {
    if (this.length + count > this.bytes.length) {
      const larger = new Uint8Array(2 ** Math.ceil(Math.log2(this.length + count)))
      larger.set(this.bytes.subarray(0, this.length))
      this.bytes = larger
    }
    return this.bytes
  }

  byte(value: number): void {
    this.reserve(1)[this.length++] = value
  }

  long(source: Uint8Array): void {
    this.reserve(source.length).set(source, this.length)
    this.length += source.length
  }

  /** For a few bytes, which a loop copies faster than `set` does. */
  short(source: Uint8Array): void {
    const bytes = this.reserve(source.length)
    let at = this.length
    for (let i = 0; i < source.length; i++) bytes[at++] = source[i]
    this.length = at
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
    let count = 1
    for (let limit = 10; count < 9 && rest >= limit; limit *= 10) count++
    const bytes = this.reserve(9)
    const start = this.length
    this.length += Math.max(count, width)
    for (let at = this.length - 1; at >= start; at--) {
      const next = (rest / 10) | 0
      bytes[at] = 48 + rest - next * 10
      rest = next
    }
  }

  /** Valid until the next write. */
  view(): Uint8Array {
    return this.bytes.subarray(0, this.length)
  }

  take(): Uint8Array {
    const chunk = this.bytes.slice(0, this.length)
    this.length = 0
    return chunk
  }
}
