import { ByteCursor } from '../byte-cursor.ts'
import { damaged } from '../damaged.ts'
import { MAX_THRIFT_DEPTH } from '../limits.ts'
import { decodeUtf8 } from '../utf8.ts'

export const TRUE = 1
export const FALSE = 2
export const BYTE = 3
const I16 = 4
export const I32 = 5
export const I64 = 6
export const DOUBLE = 7
export const BINARY = 8
export const LIST = 9
const SET = 10
const MAP = 11
export const STRUCT = 12
const UUID = 13

/** Reads Thrift's compact protocol. Each method reads the value that the reader stands at, and checks its type. */
export class ThriftReader extends ByteCursor {
  /** Set when a failure came from reaching the end of the bytes. */
  ranOut = false
  private readonly subject: string
  private readonly maxListLength: number
  private type = STRUCT

  /** Starts at a struct. `subject` names the structure in errors. */
  constructor(bytes: Uint8Array, at: number, subject: string, maxListLength = Number.POSITIVE_INFINITY) {
    super(bytes)
    this.at = at
    this.subject = subject
    this.maxListLength = maxListLength
  }

  /** Calls `visit` at each field, and skips those that it does not read. */
  struct(visit: (id: number) => void): void {
    this.expect(this.type === STRUCT)
    let id = 0
    for (let head = this.byte(); head !== 0; head = this.byte()) {
      id = head >> 4 === 0 ? this.zigzag() : id + (head >> 4)
      const type = head & 15
      const start = this.at
      this.type = type
      visit(id)
      if (this.at === start) this.skipValue(type, 0)
    }
  }

  /** The id of a union's member, or 0 if it has none. */
  union(): number {
    let member = 0
    this.struct((id) => {
      member = id
    })
    return member
  }

  /** `read` must read or skip its item. `check` sees the length first. */
  list<T>(read: (index: number) => T, check?: (length: number) => void): T[] {
    this.expect(this.type === LIST)
    const head = this.byte()
    const length = this.listLength(head)
    this.expect(length <= this.maxListLength)
    check?.(length)
    const items: T[] = []
    for (let index = 0; index < length; index++) {
      this.type = head & 15
      items.push(read(index))
    }
    return items
  }

  isInt(): boolean {
    return this.type >= BYTE && this.type <= I64
  }

  /** Exact up to 2^52. */
  int(): number {
    this.expect(this.isInt())
    return this.type === BYTE ? (this.byte() << 24) >> 24 : this.zigzag()
  }

  double(): number {
    this.expect(this.type === DOUBLE)
    const { buffer, byteOffset } = this.take(8)
    return new DataView(buffer, byteOffset).getFloat64(0, true)
  }

  isBinary(): boolean {
    return this.type === BINARY
  }

  bool(): boolean {
    this.expect(this.type === TRUE || this.type === FALSE)
    return this.type === TRUE
  }

  /** In a list, a boolean takes a byte of its own. */
  boolItem(): boolean {
    this.bool()
    return this.byte() === TRUE
  }

  /** A view, not a copy. */
  binary(): Uint8Array {
    const start = this.passBinary()
    return this.bytes.subarray(start, this.at)
  }

  string(): string {
    const start = this.passBinary()
    return decodeUtf8(this.bytes, start, this.at)
  }

  /** Passes over a struct, and says where it began. */
  skipStruct(): number {
    this.expect(this.type === STRUCT)
    const start = this.at
    this.skipValue(STRUCT, 0)
    return start
  }

  private skipValue(type: number, depth: number): void {
    if (depth > MAX_THRIFT_DEPTH) throw damaged(`${this.subject} is nested too deeply`)
    switch (type) {
      case TRUE:
      case FALSE:
        break
      case I16:
      case I32:
      case I64:
        while (this.byte() >= 0x80);
        break
      case BINARY:
        this.advance(this.varint())
        break
      case STRUCT:
        this.skipFields(depth)
        break
      case LIST:
      case SET: {
        const head = this.byte()
        for (let left = this.listLength(head); left > 0; left--) this.skipItem(head & 15, depth)
        break
      }
      case MAP:
        this.skipMap(depth)
        break
      default:
        this.expect(type === BYTE || type === DOUBLE || type === UUID)
        this.advance(type === BYTE ? 1 : type === DOUBLE ? 8 : 16)
    }
  }

  private skipFields(depth: number): void {
    for (let head = this.byte(); head !== 0; head = this.byte()) {
      if (head >> 4 === 0) this.varint()
      const type = head & 15
      // Most of a wide footer is integers, so they are passed without a call.
      if (type === I32 || type === I64) while (this.byte() >= 0x80);
      else this.skipValue(type, depth + 1)
    }
  }

  private skipMap(depth: number): void {
    const length = this.varint()
    const types = length > 0 ? this.byte() : 0
    for (let left = length; left > 0; left--) {
      this.skipItem(types >> 4, depth)
      this.skipItem(types & 15, depth)
    }
  }

  private skipItem(type: number, depth: number): void {
    this.skipValue(type === TRUE || type === FALSE ? BYTE : type, depth + 1)
  }

  private listLength(head: number): number {
    const length = head >> 4 === 15 ? this.varint() : head >> 4
    // Every item takes at least a byte.
    if (length > this.bytes.length - this.at) this.runOut()
    return length
  }

  private passBinary(): number {
    this.expect(this.type === BINARY)
    const length = this.varint()
    this.advance(length)
    return this.at - length
  }

  private advance(length: number): void {
    if (length > this.bytes.length - this.at) this.runOut()
    this.at += length
  }

  private expect(condition: boolean): void {
    if (!condition) throw damaged(`${this.subject} cannot be parsed`)
  }

  protected override runOut(): never {
    this.ranOut = true
    throw damaged(`${this.subject} is cut off`)
  }
}
