import { DataType, type Field, TimeUnit } from 'apache-arrow'
import type { SkipReason } from 'parquet-fetch'

const integers = new Intl.NumberFormat('en')

export const formatCount = (count: number): string => integers.format(count)

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']
  let value = bytes
  let unit = 0
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : 1)} ${units[unit]}`
}

export const formatTime = (ms: number): string => (ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)

export function formatShare(part: number, whole: number): string {
  const percent = whole === 0 ? 0 : (100 * part) / whole
  // Only all and none are 100% and 0%.
  if (percent > 0 && percent < 0.1) return '<0.1%'
  if (percent > 99.9 && percent < 100) return '>99.9%'
  return `${percent.toFixed((percent > 0 && percent < 10) || (percent > 99 && percent < 100) ? 1 : 0)}%`
}

/** What tells one file from another in events, plans and a dataset's list. */
export const fileKey = ({ url, queryHash }: { url: string; queryHash?: string }): string =>
  queryHash ? `${url}?${queryHash}` : url

/** A file's name, with its folder when that is a partition. */
export function shortName(url: string): string {
  const parts = url.split('/')
  return parts.slice(parts.at(-2)?.includes('=') ? -2 : -1).join('/')
}

const UNITS = {
  [TimeUnit.SECOND]: 's',
  [TimeUnit.MILLISECOND]: 'ms',
  [TimeUnit.MICROSECOND]: 'us',
  [TimeUnit.NANOSECOND]: 'ns',
}

const EXTENSIONS = new Map([
  ['arrow.uuid', 'uuid'],
  ['arrow.json', 'json'],
  ['arrow.parquet.variant', 'variant'],
  ['geoarrow.wkb', 'geometry'],
])

export function formatType({ type, metadata }: Field): string {
  return EXTENSIONS.get(metadata.get('ARROW:extension:name') ?? '') ?? storageName(type)
}

function storageName(type: DataType): string {
  if (DataType.isDictionary(type)) return storageName(type.dictionary)
  if (DataType.isUtf8(type) || DataType.isLargeUtf8(type)) return 'string'
  if (DataType.isDecimal(type)) return `decimal(${type.precision},${type.scale})`
  if (DataType.isTimestamp(type)) return `timestamp(${UNITS[type.unit]}${type.timezone ? `, ${type.timezone}` : ''})`
  if (DataType.isDate(type)) return 'date'
  if (DataType.isTime(type)) return `time(${UNITS[type.unit]})`
  if (DataType.isDuration(type)) return `duration(${UNITS[type.unit]})`
  if (DataType.isInterval(type)) return 'interval'
  if (DataType.isFixedSizeBinary(type)) return `binary(${type.byteWidth})`
  if (DataType.isStruct(type)) return 'struct'
  if (DataType.isMap(type)) return 'map'
  const item = type.children?.[0]
  return item ? `list<${formatType(item)}>` : String(type).toLowerCase()
}

export const plainType = (type: DataType): DataType => (DataType.isDictionary(type) ? type.dictionary : type)

export const isNumeric = (type: DataType): boolean =>
  [DataType.isInt, DataType.isFloat, DataType.isDecimal].some((is) => is(plainType(type)))

export const isTemporal = (type: DataType): boolean =>
  DataType.isDate(plainType(type)) || DataType.isTimestamp(plainType(type))

export const isSortable = (type: DataType): boolean => !type.children?.length && !DataType.isInterval(type)

export const REASONS: Record<SkipReason, string> = {
  partition: 'its partition rules it out',
  empty: 'the file is empty',
  statistics: 'min and max rule it out',
  'bloom-filter': 'the bloom filter rules it out',
  'page-index': 'the page index rules it out',
  dictionary: 'no dictionary value matches',
  offset: 'before the rows on screen',
  limit: 'after the rows on screen',
  shard: 'in another shard',
  'not-selected': 'the column is not shown',
  'unused-dictionary': 'no page read uses this dictionary',
  prefix: 'the start of this page is enough',
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))
