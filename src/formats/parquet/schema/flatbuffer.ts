import { viewOf } from '../../../arrow/storage.ts'
import { decodeUtf8 } from '../utf8.ts'

export function readInt64(view: DataView, at: number): number {
  return Number(view.getBigInt64(at, true))
}

/** A table in a FlatBuffer, read by field slot. Damage shows as a RangeError. */
export class FlatTable {
  private readonly view: DataView
  private readonly at: number
  /** Offsets may point at the same bytes again and again, so the work on one buffer is capped. */
  private readonly budget: { left: number }

  private constructor(view: DataView, at: number, budget: { left: number }) {
    this.view = view
    this.at = at
    this.budget = budget
  }

  static root(bytes: Uint8Array): FlatTable {
    const view = viewOf(bytes)
    return new FlatTable(view, view.getUint32(0, true), { left: bytes.length * 8 })
  }

  uint8(slot: number): number {
    const at = this.find(slot)
    return at === undefined ? 0 : this.view.getUint8(at)
  }

  int16(slot: number, fallback: number): number {
    const at = this.find(slot)
    return at === undefined ? fallback : this.view.getInt16(at, true)
  }

  int32(slot: number): number {
    const at = this.find(slot)
    return at === undefined ? 0 : this.view.getInt32(at, true)
  }

  int64(slot: number): number {
    const at = this.find(slot)
    return at === undefined ? 0 : readInt64(this.view, at)
  }

  /** The bytes of a vector of structs or numbers. */
  structs(slot: number, itemBytes: number): DataView {
    const { start, length } = this.vector(slot, itemBytes)
    return new DataView(this.view.buffer, this.view.byteOffset + start, length * itemBytes)
  }

  table(slot: number): FlatTable | undefined {
    const at = this.find(slot)
    return at === undefined ? undefined : this.tableAt(at)
  }

  string(slot: number): string | undefined {
    const { start, length } = this.vector(slot, 1)
    if (length === 0) return undefined
    return decodeUtf8(new Uint8Array(this.view.buffer, this.view.byteOffset + start, length), 0, length)
  }

  tables(slot: number): FlatTable[] {
    const { start, length } = this.vector(slot, 4)
    const tables: FlatTable[] = []
    for (let i = 0; i < length; i++) tables.push(this.tableAt(start + 4 * i))
    return tables
  }

  private tableAt(pointer: number): FlatTable {
    return new FlatTable(this.view, pointer + this.view.getUint32(pointer, true), this.budget)
  }

  private vector(slot: number, itemBytes: number): { start: number; length: number } {
    const pointer = this.find(slot)
    if (pointer === undefined) return { start: 0, length: 0 }
    const start = pointer + this.view.getUint32(pointer, true) + 4
    const length = this.view.getUint32(start - 4, true)
    this.budget.left -= length * itemBytes
    if (start + length * itemBytes > this.view.byteLength || this.budget.left < 0) {
      throw new RangeError('A vector is larger than its buffer')
    }
    return { start, length }
  }

  private find(slot: number): number | undefined {
    const vtable = this.at - this.view.getInt32(this.at, true)
    const entry = 4 + 2 * slot
    const offset = entry < this.view.getUint16(vtable, true) ? this.view.getUint16(vtable + entry, true) : 0
    return offset === 0 ? undefined : this.at + offset
  }
}
