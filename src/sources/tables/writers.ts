// What we believe of the statistics in a table's metadata. Each rule stands for tables on which believing more loses
// rows or invents them. Few tables say who wrote a file, so the rules for bounds and counts hold for every writer.

import { NANOS_PER_UNIT } from '../../arrow/temporal.ts'
import type { DataType, Scalar } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import type { Statistics } from '../../filter/types.ts'

/** As they name themselves in an Iceberg snapshot's summary, a Delta commit, or the schema of a Paimon manifest. */
const TESTED_WRITERS = /^(Apache Iceberg |Apache-Spark\/|Databricks-Runtime\/|delta-rs|org\.apache\.paimon\.)/
const TESTED_TYPES: DataType['kind'][] = ['bool', 'int', 'date', 'timestamp']
/** Properties of an Iceberg table whose statistics UniForm or XTable copied from another format. */
const CONVERTED = ['delta-version', 'XTABLE_METADATA']

/** What writers put after a maximum that they have cut, and what a cut through a character leaves. */
const CUT_MARKS = /[\x7f?\uffff\u{10ffff}]*(?:\ufffd.*)?$/su
/** In seconds. The last zone whose offset had seconds dropped them in 1972. */
const WHOLE_OFFSETS_SINCE = 94_694_400n
/** In seconds: 2 January 1900. Spark's two calendars disagree on earlier times. */
const ONE_CALENDAR_SINCE = -2_208_902_400n
/** In days: 15 October 1582, from which they agree on dates. */
const FIRST_GREGORIAN_DAY = -141_427

export function isTestedWriter(name: unknown): boolean {
  return typeof name === 'string' && TESTED_WRITERS.test(name)
}

export function isConverted(properties: ReadonlyMap<string, string>): boolean {
  return CONVERTED.some((name) => properties.has(name))
}

/** Whether a tested writer's statistics of this column may accept rows untested. Others only rule files out. */
export function mayAcceptRows(type: DataType, isInStruct: boolean): boolean {
  return !isInStruct && TESTED_TYPES.includes(type.kind)
}

/** What is sure to hold of a column, given what the metadata states. */
export function believe(stated: Statistics, type: DataType, isInStruct: boolean): Statistics {
  // Iceberg's Java writer does not count the rows in which the struct itself is null.
  const hasNulls = isInStruct ? undefined : stated.hasNulls
  return { ...stated, ...widenBounds(stated, type), hasNulls }
}

export function widenBounds({ min, max }: Statistics, type: DataType): Pick<Statistics, 'min' | 'max'> {
  return { min: min === undefined ? min : widen(min, type, -1), max: max === undefined ? max : widen(max, type, 1) }
}

/** The least bytes that follow all which start with `prefix`. */
export function boundAbove(prefix: Uint8Array, type: DataType): Uint8Array | undefined {
  // No UTF-8 holds the byte 0xff.
  if (type.kind === 'string') return joinBytes([prefix, Uint8Array.of(0xff)])
  const end = prefix.findLastIndex((byte) => byte !== 0xff) + 1
  return end === 0 ? undefined : prefix.slice(0, end).fill(prefix[end - 1] + 1, end - 1)
}

/** `side` is -1 for a minimum and 1 for a maximum. */
function widen(bound: Scalar, type: DataType, side: -1 | 1): Scalar | undefined {
  switch (type.kind) {
    // Delta's writers and DuckDB cut text without rounding a maximum up, so it stands for all that starts with it.
    case 'string':
    case 'binary': {
      const prefix = type.kind === 'string' ? dropCutMarks(bound as Uint8Array) : (bound as Uint8Array)
      return side < 0 ? prefix : boundAbove(prefix, type)
    }
    case 'timestamp':
      return widenTime(bound as bigint, NANOS_PER_UNIT.s / NANOS_PER_UNIT[type.unit], side)
    case 'date':
      return (bound as number) >= FIRST_GREGORIAN_DAY ? bound : side < 0 ? undefined : FIRST_GREGORIAN_DAY
    // DuckDB leaves the largest finite number in place of an infinity.
    case 'float':
      return Math.abs(bound as number) < 3.4e38 ? bound : undefined
    default:
      return bound
  }
}

function widenTime(bound: bigint, second: bigint, side: -1 | 1): bigint | undefined {
  if (bound < ONE_CALENDAR_SINCE * second) return side < 0 ? undefined : ONE_CALENDAR_SINCE * second
  // Delta 3.2 and 3.3 write a bound in the session's zone, and leave out the seconds of its offset.
  if (bound < WHOLE_OFFSETS_SINCE * second) return bound + BigInt(side) * 60n * second
  // Delta cuts bounds down to milliseconds, and UniForm copies them. One with finer digits was not cut.
  const millisecond = second / 1000n
  return side > 0 && millisecond > 0n && bound % millisecond === 0n ? bound + millisecond - 1n : bound
}

function dropCutMarks(bytes: Uint8Array): Uint8Array {
  const last = bytes.at(-1) ?? 0
  if (last < 0x7f && last !== 0x3f) return bytes
  // The start is enough for a bound, and the pattern is slow on long text.
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(0, 256))
  return new TextEncoder().encode(text.replace(CUT_MARKS, ''))
}
