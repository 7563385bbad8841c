// The engine's own picture of Arrow data: plain objects, so that they cross threads without being rebuilt, and the
// workers need no apache-arrow. The buffers have Arrow's layout.

export type TimeUnit = 's' | 'ms' | 'us' | 'ns'

/**
 * What values mean. Large and view types are folded into the plain ones, since batches are bounded. Only a type that
 * the user has named has an `extension`, which tells a cast what to check; a field keeps its own in `metadata`.
 */
export type DataType =
  | { kind: 'null' }
  | { kind: 'bool' }
  | { kind: 'int'; bits: 8 | 16 | 32 | 64; signed: boolean }
  | { kind: 'float'; bits: 16 | 32 | 64 }
  | { kind: 'decimal'; bits: 128 | 256; precision: number; scale: number }
  | { kind: 'date' }
  | { kind: 'time'; unit: TimeUnit }
  | { kind: 'timestamp'; unit: TimeUnit; zone?: string }
  | { kind: 'duration'; unit: TimeUnit }
  | { kind: 'interval' }
  | { kind: 'string'; extension?: 'arrow.json' }
  | { kind: 'binary' }
  | { kind: 'fixedBinary'; size: number; extension?: 'arrow.uuid' }
  | { kind: 'list'; item: Field }
  | { kind: 'fixedList'; size: number; item: Field }
  | { kind: 'map'; entries: Field }
  | { kind: 'struct'; fields: Field[] }

export interface Field {
  name: string
  type: DataType
  nullable: boolean
  /** Holds `ARROW:extension:name` for UUID, JSON and the like. */
  metadata?: Map<string, string>
  /** The user gets an Arrow dictionary with int32 keys, because the file's own Arrow schema says so. */
  dictionary?: { ordered: boolean }
  /** Parquet's field id, by which table formats know a column across renames. Absent where the file gives none. */
  fieldId?: number
}

export interface TableSchema {
  fields: Field[]
  metadata: Map<string, string>
}

/**
 * By type: bool, a bitmap in a Uint8Array; string, binary and fixedBinary, Uint8Array; float16, Uint16Array; decimal,
 * Uint32Array of 4 or 8 little-endian words a value; date (days) and time in s or ms, Int32Array; other times,
 * timestamp and duration, BigInt64Array; interval, Int32Array of months, days and two words of nanoseconds.
 */
export type Values =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array

/** The `values` of an encoded column. */
export type Keys = Uint8Array | Uint16Array | Int32Array

/** Row 0 is at the start of every buffer. A column does not know its type: functions take that beside it. */
export interface Column {
  length: number
  /** One bit a row, set where the row is not null. Absent: no nulls (but a column of the null type is all nulls). */
  validity?: Uint8Array
  values?: Values
  /** Strings, binaries, lists and maps: `length + 1` entries, the first of them 0. */
  offsets?: Int32Array
  children?: Column[]
  /**
   * Any column without children may be encoded, at any depth and whatever its field says: `values` is then an
   * array of `Keys` into this column, which has no nulls. A null row's key is arbitrary. Columns share
   * dictionaries, so they are never changed or transferred.
   */
  dictionary?: Column
}

export interface Batch {
  length: number
  columns: Column[]
}

export interface TableStream {
  schema: TableSchema
  batches: AsyncIterable<Batch>
}

/**
 * One value in its type's storage unit: bigint for 64-bit integers and for (unscaled) decimals, number for narrower
 * integers and all floats, bytes for strings and binaries.
 */
export type Scalar = number | bigint | boolean | Uint8Array
