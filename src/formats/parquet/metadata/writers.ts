// What we believe from which writer. Anybody's bounds may rule rows out. To accept rows untested, or to answer from
// the footer, takes a writer and a type that are listed here. Each exception stands for files on which believing more
// gives a wrong result.

import type { DataType } from '../../../arrow/types.ts'
import type { Leaf } from '../types.ts'

/** From the footer's `created_by`. */
export interface Writer {
  name: string
  /** Major, minor and patch; zeros where it gives none. */
  version: number[]
}

/** How a chunk is stored, as far as that bears on its statistics. */
export interface ChunkLayout {
  usesDictionary: boolean
  /** The footer proves that it has one data page. */
  isSinglePage(): boolean
}

export interface Trust {
  bounds: boolean
  /** Some row holds each bound, unless the file says otherwise. */
  exactBounds: boolean
  /** 'zero': it tells only whether there are nulls. */
  nullCount: 'exact' | 'zero' | 'none'
  /** The writer and the type are in `TESTED_TYPES`. Otherwise any row may be null, so none is accepted untested. */
  tested: boolean
}

const ARROW_CPP = 'parquet-cpp'
const POLARS = 'Polars'
const DUCKDB = 'DuckDB'
const COMMON_TYPES = ['bool', 'int', 'float', 'decimal', 'date', 'timestamp', 'string', 'binary'] as const

/** test/formats/parquet/tested-writers.ts holds each entry to the values of a file from that writer. */
export const TESTED_TYPES: ReadonlyMap<string, readonly DataType['kind'][]> = new Map([
  [ARROW_CPP, [...COMMON_TYPES, 'time', 'duration', 'fixedBinary']],
  ['parquet-rs', [...COMMON_TYPES, 'time', 'fixedBinary']],
  ['parquet-fetch', [...COMMON_TYPES, 'time', 'fixedBinary']],
  ['parquet-mr', [...COMMON_TYPES]],
  [DUCKDB, [...COMMON_TYPES, 'time', 'fixedBinary']],
  [POLARS, [...COMMON_TYPES, 'time', 'duration']],
])

export function parseWriter(createdBy = ''): Writer {
  const [name] = createdBy.split(' ', 1)
  const numbers = / version v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(createdBy)
  return {
    // Arrow C++ took its own name and numbers at version 4. Polars first wrote through the library Arrow2.
    name: name === 'parquet-cpp-arrow' ? ARROW_CPP : name === 'Arrow2' ? POLARS : name,
    version: [1, 2, 3].map((part) => Number(numbers?.[part] ?? 0)),
  }
}

export function decideTrust(writer: Writer, leaf: Leaf, layout: ChunkLayout): Trust {
  const { valueType, physicalType } = leaf
  const isHalfFloat = valueType.kind === 'float' && valueType.bits === 16
  const tested = !isHalfFloat && TESTED_TYPES.get(writer.name)?.includes(valueType.kind) === true
  const trust: Trust = { bounds: true, exactBounds: true, nullCount: 'exact', tested }
  // An ENUM states its type's first and last member, used or not, and is stored as any other dictionary of strings.
  if (writer.name === DUCKDB && layout.usesDictionary && valueType.kind === 'string') trust.exactBounds = false
  // A chunk of infinities kept the largest finite number, from which the search for its bound had started.
  if (isBefore(writer, DUCKDB, 1, 5) && valueType.kind === 'float') trust.exactBounds = false
  if (writer.name === POLARS) {
    // The bounds of several pages are joined wrongly: a page that holds a NaN is left out, and bytes and unsigned
    // integers are compared in the order of their physical type. The page index is still right.
    const joinsWrongly =
      valueType.kind === 'float' ||
      (valueType.kind === 'decimal' && physicalType === 'FIXED_LEN_BYTE_ARRAY') ||
      (valueType.kind === 'int' && !valueType.signed && valueType.bits >= 32)
    if (joinsWrongly) trust.bounds = layout.isSinglePage()
    // Each page of a dictionary column states the nulls of the whole chunk, and the chunk states their sum.
    if (layout.usesDictionary && !layout.isSinglePage()) trust.nullCount = 'zero'
  }
  // A category column states its first and last category.
  if (writer.name === 'fastparquet-python' && layout.usesDictionary) trust.bounds = false
  // Decimals were compared wrongly.
  if (isBefore(writer, ARROW_CPP, 4) && valueType.kind === 'decimal' && physicalType.endsWith('BYTE_ARRAY')) {
    trust.bounds = false
  }
  // An Arrow dictionary's nulls were not counted, and not every file has the schema that shows which columns were one.
  if (isBefore(writer, ARROW_CPP, 6) && layout.usesDictionary && physicalType === 'BYTE_ARRAY') trust.nullCount = 'none'
  // Only the first batch of an Arrow dictionary went into the statistics.
  if (isBefore(writer, ARROW_CPP, 11) && leaf.categorical) return { ...trust, bounds: false, nullCount: 'none' }
  return trust
}

/** Whether a chunk's stated length leaves out the header of its dictionary page. */
export function omitsDictionaryHeader(writer: Writer): boolean {
  return isBefore(writer, 'parquet-mr', 1, 2, 9)
}

/** Whether its pages have checksums, unless it was told otherwise. */
export function writesChecksums(writer: Writer): boolean {
  return writer.name === 'parquet-mr' && !isBefore(writer, 'parquet-mr', 1, 11)
}

function isBefore(writer: Writer, name: string, ...version: number[]): boolean {
  const differs = version.findIndex((part, i) => writer.version[i] !== part)
  return writer.name === name && differs >= 0 && writer.version[differs] < version[differs]
}
