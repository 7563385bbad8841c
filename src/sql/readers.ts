// The table functions that read files, with DuckDB's options as ours.

import { typeName } from '../arrow/type-names.ts'
import { isRecord } from '../base/is-record.ts'
import type { QueryOptions, ReadOptions } from '../engine/query.ts'
import { findParameter } from './bind/constants.ts'
import type { Parameters } from './bind/context.ts'
import { GENERATORS } from './bind/from.ts'
import { mistake, unknownName, unsupported } from './errors.ts'
import type { Call, Term } from './parse/syntax.ts'
import { Tokens } from './parse/tokens.ts'
import { parseType } from './parse/type.ts'

type Options = QueryOptions & ReadOptions
/** Gives undefined for a value that we cannot honour. */
type Translate = (value: unknown) => Options | undefined

const only =
  (...accepted: unknown[]): Translate =>
  (value) =>
    accepted.includes(value) ? {} : undefined
/** It only tunes how DuckDB goes about its work. */
const hint: Translate = () => ({})
const flag =
  (translate: (value: boolean) => Options): Translate =>
  (value) =>
    value === 0 || value === 1 || typeof value === 'boolean' ? translate(Boolean(value)) : undefined
const text =
  (translate: (value: string) => Options): Translate =>
  (value) =>
    typeof value === 'string' ? translate(value) : undefined
const delimiter = text((value) => ({ csv: { delimiter: value === '\\t' ? '\t' : value } }))
const version: Translate = (value) => ({ version: value as Options['version'] })

const types: Translate = (value) => {
  if (!isRecord(value)) return undefined
  const entries = Object.entries(value).map(([name, type]) => [name, typeName(parseType(new Tokens(String(type))))])
  return { types: Object.fromEntries(entries) }
}

const OF_FILES: Record<string, Translate> = {
  union_by_name: flag((unionByName) => ({ unionByName })),
  filename: (value) => (typeof value === 'string' ? { fileColumn: value } : value ? { fileColumn: 'filename' } : {}),
  hive_partitioning: only(true, 1),
  hive_types: types,
}
const OF_TEXT = {
  ...OF_FILES,
  auto_detect: only(true, 1),
  sample_size: hint,
  parallel: hint,
  compression: only('auto', 'gzip'),
}

const READERS: [names: string, format: Options['format'], options: Record<string, Translate>][] = [
  [
    'read_parquet parquet_scan',
    'parquet',
    { ...OF_FILES, file_row_number: flag((isWanted) => (isWanted ? { rowColumn: 'file_row_number' } : {})) },
  ],
  [
    'read_csv read_csv_auto',
    'csv',
    {
      ...OF_TEXT,
      delim: delimiter,
      sep: delimiter,
      delimiter,
      header: flag((header) => ({ csv: { header } })),
      quote: text((quote) => ({ csv: { quote } })),
      encoding: text((encoding) => ({ csv: { encoding } })),
      decimal_separator: text((decimal) => ({ csv: { decimal: decimal as '.' } })),
      skip: (value) => ({ csv: { skipLines: value as number } }),
      nullstr: (value) => ({ csv: { nulls: [value].flat() as string[] } }),
      types,
      dtypes: types,
      column_types: types,
    },
  ],
  [
    'read_json read_json_auto read_ndjson read_ndjson_auto',
    'ndjson',
    { ...OF_TEXT, format: only('auto', 'newline_delimited', 'nd'), json_format: only('auto', 'records') },
  ],
  [
    'iceberg_scan',
    'iceberg',
    { snapshot_from_id: version, snapshot_from_timestamp: text((asOf) => ({ asOf })), allow_moved_paths: hint },
  ],
  ['delta_scan', 'delta', { version }],
]

export const READER_NAMES = READERS.flatMap(([names]) => names.split(' '))

/** Reads a call such as `read_csv('a.csv', header = false)`. */
export function readReaderCall(
  { name, args, argNames, at }: Call,
  params: Parameters,
): { addresses: string[]; options: Options } {
  const reader = READERS.find(([names]) => names.split(' ').includes(name))
  if (!reader) {
    const error = unknownName('table function', name, [...READER_NAMES, ...GENERATORS], at)
    throw error.message.includes('Did you mean') ? error : unsupported(`The table function "${name}"`, at)
  }
  const [, format, known] = reader
  const addresses = args.length > 0 ? [readValue(args[0], params)].flat() : []
  if (addresses.length === 0 || !addresses.every((address) => typeof address === 'string')) {
    throw mistake(`${name} takes an address, or a list of them.`, at)
  }
  let options: Options = { format }
  for (const [index, arg] of args.slice(1).entries()) {
    const [label, given] = arg.kind === 'call' && arg.name === '=' ? arg.args : [undefined, arg]
    const key = (argNames?.[index + 1] ?? (label?.kind === 'name' ? label.parts[0] : undefined))?.toLowerCase()
    if (key === undefined)
      throw mistake(`After the address, ${name} takes options such as union_by_name = true.`, arg.at)
    const more = Object.hasOwn(known, key) ? known[key](readValue(given, params)) : undefined
    if (!more)
      throw unsupported(`${Object.hasOwn(known, key) ? 'This value of the' : 'The'} option "${key}" of ${name}`, arg.at)
    options = { ...options, ...more, ...(more.csv && { csv: { ...options.csv, ...more.csv } }) }
  }
  return { addresses, options }
}

function readValue(term: Term, params: Parameters): unknown {
  if (term.kind === 'parameter') return findParameter(term.name, params, term.at)
  // As in DuckDB, text may stand in double quotes here.
  if (term.kind === 'name') return term.parts.join('.')
  if (term.kind === 'cast' && term.type.kind === 'timestamp') return readValue(term.operand, params)
  if (term.kind === 'literal') {
    if (term.type === 'number') return /^\d{16,}$/.test(term.text) ? BigInt(term.text) : Number(term.text)
    return term.type === 'string' ? term.text : term.type === 'boolean' ? term.text === 'true' : null
  }
  if (term.kind === 'call' && (term.name === 'list_value' || term.name === 'struct_pack')) {
    const values = term.args.map((arg) => readValue(arg, params))
    return term.name === 'list_value'
      ? values
      : Object.fromEntries(values.map((value, at) => [term.argNames?.[at], value]))
  }
  throw unsupported('A computed argument of a table function', term.at, 'Pass it in `params`.')
}
