import { parseArgs } from 'node:util'
import { isRecord } from '../base/is-record.ts'
import { suggestName } from '../base/known-options.ts'
import type { DatasetOptions, ScanOptions } from '../client/types.ts'
import { parseOrders } from '../engine/plan/order-text.ts'
import { parseWhere } from '../filter/parse.ts'
import type { WriteOptions } from '../write/write.ts'

export const HELP = `Reads Parquet, CSV and lakehouse tables from a path, a URL, s3:// or hf://.

  parquet-fetch head    SOURCE [--columns a,b] [--where TEXT] [--limit N] [--format table|csv|ndjson]
  parquet-fetch count   SOURCE [--where TEXT]
  parquet-fetch inspect SOURCE [--columns a,b] [--where TEXT]
  parquet-fetch convert SOURCE TARGET [--columns a,b] [--where TEXT] [--sort a,b] [--partition a,b] [--overwrite]
  parquet-fetch sql     TEXT [--format table|csv|ndjson] [--output TARGET]

head shows the first rows, and count counts them. inspect shows the schema, the row groups, and what would make a file
or a query of it cheaper to read remotely. convert writes the rows to a path or to s3://, in the format of the target's
extension. sql runs a SELECT, such as "SELECT city, median(total) FROM 'trips.parquet' GROUP BY city".

  --columns a,b       the columns to read
  --where TEXT        a filter, such as "country = 'DE' AND total > 100"
  --limit N           the most rows; head shows 10 by default
  --format NAME       of printed rows; a table on a terminal and ndjson elsewhere by default
  --output TARGET     writes sql's rows as convert does, and prints none
  --compression NAME  of a Parquet target: snappy (default), zstd, gzip or none
  --sort a,b:desc     sorts the target's rows
  --partition a,b     makes the target a folder of Parquet files, with a key=value/ folder for each value
  --bloom a,b         the columns of a Parquet target that get a bloom filter
  --page-bytes N      the size at which its pages end
  --row-group-rows N  the most rows in its row groups
  --overwrite         replaces a target that exists
  --raw               leaves alone CSV text that a spreadsheet would run as a formula
  --options JSON      the library's read options, such as '{"unionByName":true}'

Put a glob in quotes. Keys come from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_REGION,
AWS_ENDPOINT_URL, AZURE_STORAGE_* (ACCOUNT, KEY, SAS_TOKEN, CONNECTION_STRING), CLOUDSDK_AUTH_ACCESS_TOKEN and HF_TOKEN.
`

const FLAGS = {
  columns: { type: 'string' },
  where: { type: 'string' },
  limit: { type: 'string' },
  format: { type: 'string' },
  output: { type: 'string' },
  compression: { type: 'string' },
  sort: { type: 'string' },
  partition: { type: 'string' },
  bloom: { type: 'string' },
  'page-bytes': { type: 'string' },
  'row-group-rows': { type: 'string' },
  options: { type: 'string' },
  overwrite: { type: 'boolean' },
  raw: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const

const LAYOUT_FLAGS = ['compression', 'sort', 'partition', 'bloom', 'page-bytes', 'row-group-rows']

const COMMANDS = {
  head: { operands: ['SOURCE'], flags: ['columns', 'where', 'limit', 'format', 'raw', 'options'] },
  count: { operands: ['SOURCE'], flags: ['where', 'options'] },
  inspect: { operands: ['SOURCE'], flags: ['columns', 'where', 'options'] },
  convert: {
    operands: ['SOURCE', 'TARGET'],
    flags: ['columns', 'where', 'limit', 'options', 'overwrite', 'raw', ...LAYOUT_FLAGS],
  },
  sql: { operands: ['TEXT'], flags: ['format', 'output', 'overwrite', 'raw', ...LAYOUT_FLAGS] },
}

export class UsageError extends Error {}

export interface Invocation {
  command: keyof typeof COMMANDS
  /** For `sql`, its text. */
  source: string
  target: string | undefined
  query: ScanOptions & DatasetOptions
  format?: 'table' | 'csv' | 'ndjson'
  output: WriteOptions
}

/** Undefined where help is asked for. */
export function parseInvocation(args: string[]): Invocation | undefined {
  const { values, positionals } = parseFlags(args)
  const [name, ...operands] = positionals
  if (values.help || name === 'help') return undefined
  const command = oneOf('The command', name ?? '', Object.keys(COMMANDS) as Invocation['command'][])
  const takes = COMMANDS[command]
  if (operands.length !== takes.operands.length) {
    const hint = operands.length > takes.operands.length ? ' Put a glob, a filter or SQL in quotes.' : ''
    throw new UsageError(`${command} takes ${takes.operands.join(' and ')}.${hint}`)
  }
  const stray = Object.keys(values).find((flag) => !takes.flags.includes(flag))
  if (stray) throw new UsageError(`${command} takes no --${stray}.`)
  if (command === 'sql') {
    const idle = (values.output === undefined ? ['overwrite', ...LAYOUT_FLAGS] : ['format']).find(
      (flag) => flag in values,
    )
    if (idle)
      throw new UsageError(
        `--${idle} ${idle === 'format' ? 'is for printed rows, and does not go with' : 'needs'} --output.`,
      )
  }
  const { columns, where, limit, format, compression, sort, options = '{}', overwrite, raw } = values
  return {
    command,
    source: operands[0],
    target: operands[1] ?? values.output,
    query: {
      ...readOptions(options),
      ...(columns !== undefined && { columns: splitNames(columns) }),
      ...(where !== undefined && { where: parseWhere(where) }),
      ...(limit !== undefined && { limit: parseCount('--limit', limit) }),
    },
    format: format === undefined ? format : oneOf('--format', format, ['table', 'csv', 'ndjson']),
    output: {
      compression:
        compression === undefined
          ? compression
          : oneOf('--compression', compression, ['snappy', 'zstd', 'gzip', 'none']),
      sortBy: sort === undefined ? sort : parseOrders(sort),
      partitionBy: splitNames(values.partition),
      bloomFilters: splitNames(values.bloom),
      pageBytes: parseCount('--page-bytes', values['page-bytes']),
      rowGroupRows: parseCount('--row-group-rows', values['row-group-rows']),
      overwrite,
      raw,
    },
  }
}

function splitNames(text: string | undefined): string[] | undefined {
  return text?.split(',').map((name) => name.trim())
}

function parseCount(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d{1,15}$/.test(text)) throw new UsageError(`${flag} takes a whole number.`)
  return text === undefined ? text : Number(text)
}

function parseFlags(args: string[]): ReturnType<typeof parseArgs<{ options: typeof FLAGS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true })
  } catch (error) {
    const [cause] = (error as Error).message.split(/\.\s/)
    const unknown = /^Unknown option '(.*)'$/.exec(cause)?.[1]
    const flags = Object.keys(FLAGS).map((flag) => `--${flag}`)
    throw new UsageError(unknown ? `${cause}. ${suggestName(unknown, flags)}` : `${cause}.`)
  }
}

function oneOf<const T extends string>(what: string, given: string, choices: T[]): T {
  if (choices.includes(given as T)) return given as T
  throw new UsageError(`${what} is one of ${choices.join(', ')}${given ? `; not "${given}"` : ''}.`)
}

function readOptions(text: string): DatasetOptions {
  try {
    const options: unknown = JSON.parse(text)
    if (isRecord(options)) return options
  } catch {
    // The same message fits.
  }
  throw new UsageError(`--options takes a JSON object, such as '{"unionByName":true}'.`)
}
