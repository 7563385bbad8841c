// Parameters as the library's options. Text is parsed here; what JSON gives in another form, the engine checks.

import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import type { OutputFormat } from '../base/options.ts'
import type { AggregateQuery } from '../client/typed-options.ts'
import type { SqlOptions } from '../client/types.ts'
import type { Order, QueryOptions, ReadOptions } from '../engine/query.ts'
import { parseWhere } from '../filter/parse.ts'
import { TABLE_FORMAT_NAMES } from '../sources/registry.ts'
import { MAX_SHARDS, MAX_SOURCES } from './limits.ts'
import { type Parameters, parseJson, parseObject } from './parameters.ts'

export type Query = QueryOptions & ReadOptions

export const QUERY_PARAMETERS = [
  ...['source', 'columns', 'where', 'orderBy', 'limit', 'offset'],
  ...['shard', 'snapshot', 'cursor', 'types', 'unionByName', 'format'],
  ...['output', 'version', 'asOf'],
]

const FORMATS: OutputFormat[] = ['ndjson', 'csv', 'arrow', 'parquet', 'geojson']

export function queryOf(parameters: Parameters): Query {
  function option<T>(name: string, parse: (text: string) => T): T | undefined {
    const value = parameters.get(name)
    return typeof value === 'string' ? parse(value) : (value as T | undefined)
  }
  const version = parameters.get('version')
  const [shard, snapshot] = [option('shard', parseShard), option('snapshot', String)]
  if (snapshot !== undefined && !shard)
    throw invalidQuery('`snapshot` pins the files of a `shard`. Give both, or neither.')
  return {
    columns: option('columns', (text) => text.split(',').map((name) => name.trim())),
    where: option('where', parseWhere),
    orderBy: option('orderBy', (text) => text.split(',').map(parseOrder)),
    limit: countOf(parameters, 'limit'),
    offset: countOf(parameters, 'offset'),
    shard: shard && snapshot !== undefined ? { ...shard, snapshot } : shard,
    cursor: option('cursor', String),
    types: option('types', (text) => parseObject('`types`', text) as Record<string, string>),
    unionByName: flagOf(parameters, 'unionByName'),
    format: TABLE_FORMAT_NAMES.find((name) => name === parameters.get('format')),
    // In a JSON body, a snapshot id too long for a number has kept its digits.
    version: (isRecord(version) ? version.$number : version) as Query['version'],
    asOf: option('asOf', String),
  }
}

export function aggregationOf(parameters: Parameters): Pick<AggregateQuery, 'groupBy' | 'select'> {
  const [groupBy, select] = [parameters.get('groupBy'), parameters.get('select')] as (string | undefined)[]
  return {
    groupBy:
      groupBy === undefined
        ? undefined
        : (parseJson('`groupBy`', groupBy, 'JSON, such as ["country"]') as AggregateQuery['groupBy']),
    select: select === undefined ? undefined : (parseObject('`select`', select) as AggregateQuery['select']),
  }
}

export function parseShardCount(parameters: Parameters): number | undefined {
  const count = countOf(parameters, 'shards')
  if (count === undefined) return undefined
  if (parameters.has('shard')) throw invalidQuery('`shards` cuts the whole source, so it cannot go with `shard`.')
  if (count >= 1 && count <= MAX_SHARDS) return count
  throw invalidQuery(`\`shards\` must be from 1 to ${MAX_SHARDS}.`)
}

export function parseSql(parameters: Parameters): [text: string, params: SqlOptions['params']] {
  const [text, params] = [parameters.get('query'), parameters.get('params')] as (string | undefined)[]
  if (text === undefined) throw invalidQuery("`query` is needed: SQL such as SELECT count(*) FROM 'events/'.")
  const shape = 'JSON: an object for $name, or an array for $1 and ?'
  return [
    text,
    params === undefined ? undefined : (parseJson('`params`', params, shape, keepIntegers) as SqlOptions['params']),
  ]
}

/** A float64 would round an id past 2^53, and the query would then match other rows. */
function keepIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  return /^-?\d{16,}$/.test(context?.source ?? '') ? BigInt(context?.source as string) : value
}

export function sourcesOf(parameters: Parameters): string[] {
  const sources = [parameters.get('source') ?? []].flat()
  if (sources.length > MAX_SOURCES) {
    throw new ParquetFetchError('LIMIT_EXCEEDED', `There are more than ${MAX_SOURCES} sources. Use a glob.`)
  }
  if (sources.length > 0 && sources.every((source): source is string => typeof source === 'string')) return sources
  throw invalidQuery('`source` is needed: a key or glob in the bucket, or an allowed URL.')
}

/** `format` names the output's format or a table's. Beside a table's, `output` names the other. */
export function formatOf(parameters: Parameters): OutputFormat | undefined {
  const isOutput = parameters.has('format') && !TABLE_FORMAT_NAMES.some((name) => name === parameters.get('format'))
  if (isOutput && parameters.has('output')) throw invalidQuery('`format` and `output` both name the output. Give one.')
  const format = parameters.get(isOutput ? 'format' : 'output') as OutputFormat | undefined
  if (format === undefined || FORMATS.includes(format)) return format
  if (!isOutput) throw invalidQuery(`\`output\` is one of ${FORMATS.join(', ')}.`)
  throw invalidQuery(`\`format\` is one of ${FORMATS.join(', ')}; or, for a table, ${TABLE_FORMAT_NAMES.join(', ')}.`)
}

export function flagOf(parameters: Parameters, name: string): boolean | undefined {
  const value = parameters.get(name)
  if (value === undefined || typeof value === 'boolean') return value
  if (value === 'true' || value === 'false') return value === 'true'
  throw invalidQuery(`\`${name}\` is true or false.`)
}

function countOf(parameters: Parameters, name: string): number | undefined {
  const value = parameters.get(name)
  if (value === undefined) return undefined
  if (typeof value !== 'object' && /^\d{1,15}$/.test(String(value))) return Number(value)
  throw invalidQuery(`\`${name}\` must be a whole number, 0 or more.`)
}

function parseOrder(text: string): Order {
  const term = text.trim()
  const suffix = /[\s:](asc|desc)$/i.exec(term)
  if (!suffix) return { column: term }
  return { column: term.slice(0, suffix.index).trim(), direction: suffix[1].toLowerCase() as Order['direction'] }
}

function parseShard(text: string): Query['shard'] {
  const match = /^(\d{1,9})\/(\d{1,9})$/.exec(text)
  if (!match) throw invalidQuery('`shard` is index/count, from 0: the first of four is 0/4.')
  return { index: Number(match[1]), count: Number(match[2]) }
}
