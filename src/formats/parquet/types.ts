import type { Column, DataType, Field, Scalar, TableSchema } from '../../arrow/types.ts'
import type { ByteRange } from '../../base/options.ts'
import type { RowRange } from '../../base/row-selection.ts'
import type { Statistics } from '../../filter/types.ts'
import type { Assembly } from './schema/assemble.ts'

/** One physical column. Plain data, since it travels with each decode job. */
export interface Leaf {
  index: number
  path: string[]
  physicalType: string
  /** The type of the leaf's own values, and of its statistics. */
  valueType: DataType
  /** The type of what the decoder returns for it: the values inside their ancestors' structs and lists. */
  decodedType: DataType
  repeated: boolean
  /** Bytes that one decoded value takes, leaving out the content of strings. */
  width: number
  /** Bytes of a FIXED_LEN_BYTE_ARRAY or INT96 value; else 0. */
  typeLength: number
  /** Polars' 128-bit integers, which read as decimals but have their bytes the other way round. */
  littleEndian: boolean
  /** Whether the file lets the top-level field be null. */
  nullable: boolean
  maxDefinition: number
  maxRepetition: number
  /** Which bounds can be trusted: all, only the deprecated `min` and `max`, or none. */
  bounds: 'ordered' | 'legacy' | 'none'
  /** The writer's Arrow schema says that it is a dictionary of strings or binaries. */
  categorical: boolean
  /** Stored values below this are in Spark's legacy calendar, and `Projection.assemble` changes them. */
  legacyBelow: number | bigint | undefined
}

/** A column that a query names: a top-level field, or a path into structs and lists. */
export interface Projection {
  field: Field
  leaves: Leaf[]
  assembly: Assembly
  /** Joins the same rows of each leaf; null where any ancestor is. May reuse the buffers given. */
  assemble(leaves: Column[]): Column
}

export interface Chunk {
  /** From the first page, the dictionary if there is one, to the end of the last; checked against the file's size. */
  range: ByteRange
  /** Where the first data page starts, if the footer says so believably. */
  dataOffset: number | undefined
  codec: string
  encodings: string[]
  numValues: number
  uncompressedBytes: number
  /** The bytes of all its strings once decoded, which newer writers state. */
  byteArrayBytes: number | undefined
  /** From the encoding statistics. */
  dataPageCount: number | undefined
  /** How many of them use the dictionary. */
  dictionaryPageCount: number | undefined
  /** Proved by the footer: every data page uses the dictionary. */
  whollyDictionary: boolean
  /** Holds only what is safe to prune by. */
  summary: Statistics
  /** Its writer's statistics for this type may accept rows, and not only rule them out. */
  tested: boolean
  nullCount: number | undefined
  offsetIndex: ByteRange | undefined
  columnIndex: ByteRange | undefined
  /** Old writers leave out the length. */
  bloomFilter: { offset: number; length: number | undefined } | undefined
}

export interface RowGroup {
  /** Numbered from the file's start. */
  rows: RowRange
  firstRow: number
  numRows: number
  /** Compressed bytes of all its chunks. */
  bytes: number
  /** Parsed on first use. */
  chunk(leaf: Leaf): Chunk
}

/** What a footer says of its columns, apart from their rows. Several files may share one. */
export interface FooterSchema {
  schema: TableSchema
  /** The parts of the footer that all of this was parsed from. */
  schemaThrift: Uint8Array[]
  leaves: Leaf[]
  keyValues: Map<string, string>
  /** `path` holds names from `schema`. `wanted` is the type that the user asked for, which some leaves decode into. */
  project(path: string[], wanted?: DataType): Projection
}

export interface Footer extends FooterSchema {
  /** The sum over the row groups, or as the file states it while some are unread. */
  numRows: number
  rowGroups: RowGroup[]
  /** How many more there are, where only the footer's two ends have been read. */
  unreadGroups?: number
  createdBy: string | undefined
}

export interface PageLocation extends ByteRange {
  /** Within the row group. */
  firstRow: number
}

export interface PageHeader {
  kind: 'dictionary' | 'data' | 'other'
  /** Header and body together. */
  length: number
  uncompressedBytes: number
  numValues: number
  /** Only version 2 pages state it, and it is left out where it equals `numValues`. */
  numRows: number | undefined
  usesDictionary: boolean
}

export interface BloomFilter {
  mayContain(value: Scalar): boolean
}

/**
 * Consecutive pages of one chunk, each with its header. They are whole, except in `decodeSpan`. The decoder neither
 * changes nor transfers these bytes.
 */
export interface PageRun {
  leaf: Leaf
  codec: string
  /** Give the same array with each run of a chunk, and the dictionary is decoded once. */
  dictionary: Uint8Array | undefined
  pages: Uint8Array[]
  verifyChecksums: boolean
  /** Values of fixed width stay keys too, where all pages use the dictionary, and keys take the narrowest width. */
  encoded?: boolean
}

export interface PageRows {
  /** Rows that start in this page. */
  rows: number
  /** The page begins with the rest of the row before. */
  continues: boolean
  /** Only for DELTA_BYTE_ARRAY: bytes that values repeat from the ones before, beyond the page's uncompressed size. */
  sharedBytes?: number
}

/** Rows of a run, counted from the first that starts in it. There is at least one. */
export interface RunSpan {
  start: number
  end: number
  /** No row goes on past the run's last page. It matters only for a repeated leaf. */
  endsRow: boolean
  /** Only these rows are wanted, counted from `start`. */
  picks?: Uint32Array
}

/** About how many more bytes are needed, with a margin. At least one of the two is positive. */
export interface Shortfall {
  /** After the last byte of `pages`. It may reach into the pages that follow, and past the end of the chunk. */
  pages: number
  /** After the last byte of `dictionary`. Once the page's header is there, it never reaches past the page. */
  dictionary: number
}

export type SpanResult = { column: Column; needs?: undefined } | { column?: undefined; needs: Shortfall }

/** Pages that are being fetched for the decoder. */
export interface Workload {
  codec: string
  /** Those that will be decoded whole: their bytes without compression, their rows, and their run's signal. */
  pages?: { bytes: number; rows: number; signal: AbortSignal }
}

/** Every result owns its buffers, dictionaries aside. Failures are coded, and name no file. */
export interface Decoder {
  /** Loads all the code that any job could need, parquet-wasm too. It is for `Client.ready`; scans use `prepare`. */
  ready(): Promise<void>
  /** Starts to load what these pages will need or gain from, so that the code arrives with them. It never fails. */
  prepare(workload: Workload): void
  /**
   * Gives the `rows` rows that start in these pages, as consecutive pieces of `leaf.decodedType`; any other count is
   * INVALID_FILE. Values before the first row's start are dropped, and the last row is cut short if it goes on in
   * a page that was not given. Strings and binaries from dictionary pages stay encoded, unless that saves little.
   */
  decode(run: PageRun, rows: number, signal: AbortSignal): Promise<Column[]>
  /**
   * Gives exactly the rows of `span`, each whole, or says what it lacks. The last page and the dictionary may be cut
   * off at any byte, and `pages` may be empty. Time and memory go only to the pages' bytes up to the span's end.
   */
  decodeSpan(run: PageRun, span: RunSpan, signal: AbortSignal): Promise<SpanResult>
  /** The dictionary page's entries, of `leaf.valueType`. */
  decodeDictionary(run: PageRun, signal: AbortSignal): Promise<Column>
  /** What page headers do not tell: the rows of a repeated leaf, and `sharedBytes`. */
  countRows(run: PageRun, signal: AbortSignal): Promise<PageRows[]>
}
