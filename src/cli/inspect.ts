import { fromArrowSchema } from '../arrow/from-arrow.ts'
import { typeName } from '../arrow/type-names.ts'
import { redactUrl } from '../base/errors.ts'
import { formatBytes } from '../base/format-bytes.ts'
import type { Client, Dataset } from '../client/types.ts'
import type { FileMetadata } from '../engine/reports.ts'
import { type Advice, adviseOnLayout, measureRow } from './advice.ts'
import type { Invocation } from './arguments.ts'
import { describeQuery } from './query-advice.ts'
import { formatTable } from './table.ts'
import { escaped, formatCount } from './terminal.ts'

const ROW_GROUPS_SHOWN = 20

/** The whole source's size and schema, the layout of its first file, and the cost of the query if one is given. */
export async function inspect(client: Client, invocation: Invocation, signal: AbortSignal): Promise<string> {
  const { columns, where, ...reading } = invocation.query
  const dataset = await client.open(invocation.source, { ...reading, signal })
  const { files, numRows, table } = dataset
  const metadata: FileMetadata = files.length > 0 ? await dataset.metadata(0) : { keyValues: {}, rowGroups: [] }
  const { createdBy, footer, rowGroups } = metadata
  const facts = {
    Table: table && `${table.format}, version ${table.version}`,
    Files: formatCount(files.length),
    Size: formatBytes(files.reduce((sum, file) => sum + file.size, 0)),
    Rows: numRows === undefined ? undefined : formatCount(numRows),
    'First file': files.length > 1 ? files[0].url : undefined,
    'Written by': createdBy,
    Footer: footer && formatBytes(footer.length),
    'Row groups': footer && formatCount(rowGroups.length),
  }
  const asksQuery = files.length > 0 && (columns !== undefined || where !== undefined)
  const query = asksQuery ? await describeQuery(dataset, { columns, where, signal }, metadata) : undefined
  const adviseGenerally = async (): Promise<Advice[]> =>
    files.length > 0 ? adviseOnLayout(files, metadata, await measureRow(dataset, metadata)) : []
  const advice = query && (where || !footer) ? query.advice : await adviseGenerally()
  return [
    Object.entries(facts)
      .map(([name, fact]) => (fact === undefined ? '' : `${name.padEnd(12)}${escaped(fact)}\n`))
      .join(''),
    columnsTable(dataset, metadata),
    ...(rowGroups.length > 0 ? [rowGroupsTable(metadata)] : []),
    ...(query ? [query.cost] : []),
    advice.length > 0
      ? `To make it cheaper to read remotely:\n${advice.map(({ text }) => `- ${escaped(text)}\n`).join('')}${formatConvertLine(advice, invocation, metadata)}`
      : `We see nothing that would make ${query ? 'this query much' : 'it'} cheaper to read remotely.\n`,
  ].join('\n')
}

/** The command that follows the advice, if one can. */
function formatConvertLine(advice: Advice[], { source, query }: Invocation, { rowGroups }: FileMetadata): string {
  if (!advice.some(({ flags }) => flags)) return ''
  const { columns, where, ...reading } = query
  const stem = /([\w-]+)(?:\.\w+)*\/?$/.exec(redactUrl(source).replace(/\/[^/]*[*?].*/s, ''))?.[1] ?? 'data'
  // Snappy would make the rows of a tighter codec larger.
  const isTight = rowGroups[0]?.chunks.some(({ codec }) => /ZSTD|GZIP|BROTLI/i.test(codec))
  const words = [
    ...['parquet-fetch', 'convert', redactUrl(source), `${stem}-fast.parquet`],
    ...advice.flatMap(({ flags = [] }) => flags),
    ...(isTight ? ['--compression', 'zstd'] : []),
    ...(Object.keys(reading).length > 0 ? ['--options', JSON.stringify(reading)] : []),
  ]
  const quote = (word: string): string => (/^[\w.,:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)
  return `\n  ${escaped(words.map(quote).join(' '))}\n`
}

function columnsTable({ schema }: Dataset, { rowGroups }: FileMetadata): string {
  const { fields } = fromArrowSchema(schema)
  const stored = new Map(fields.map(({ name }) => [name, { bytes: 0, codec: '' }]))
  for (const { column, length, codec } of rowGroups.flatMap((group) => group.chunks)) {
    // A nested column's leaves have dotted paths, and its own name may hold dots too.
    const own = stored.get(column) ?? stored.get(fields.find(({ name }) => column.startsWith(`${name}.`))?.name ?? '')
    if (own) Object.assign(own, { bytes: own.bytes + length, codec })
  }
  const totals = fields.map(({ name }) => stored.get(name))
  const layout = [
    { title: 'size', cells: totals.map((own) => (own?.codec ? formatBytes(own.bytes) : '')), numeric: true },
    { title: 'codec', cells: totals.map((own) => own?.codec ?? '') },
  ]
  return formatTable([
    { title: 'column', cells: fields.map(({ name }) => name) },
    { title: 'type', cells: fields.map(({ type }) => typeName(type)) },
    ...(rowGroups.length > 0 ? layout : []),
  ])
}

function rowGroupsTable({ rowGroups }: FileMetadata): string {
  const shown = rowGroups.slice(0, ROW_GROUPS_SHOWN)
  const table = formatTable([
    { title: 'row group', cells: shown.map((_, index) => String(index)), numeric: true },
    { title: 'rows', cells: shown.map(({ numRows }) => formatCount(numRows)), numeric: true },
    { title: 'size', cells: shown.map(({ bytes }) => formatBytes(bytes)), numeric: true },
    {
      title: 'page index',
      cells: shown.map(({ chunks }) => (chunks.some((chunk) => chunk.hasPageIndex) ? 'yes' : 'no')),
    },
  ])
  const more = rowGroups.length - shown.length
  return more > 0 ? `${table}and ${formatCount(more)} more\n` : table
}
