import type { Dataset } from 'parquet-fetch'
import { bucketsOf, type S3Access, tuningOf } from './connection.ts'
import { BLOCK_ROWS } from './limits.ts'
import { shownColumns } from './result.ts'
import { sourcesOf, type View } from './view.ts'

/** JSON's escapes are JavaScript's too, so no name or filter can break out of its string. */
function literal(text: string): string {
  const json = JSON.stringify(text)
  return /['\\]/.test(json) ? json : `'${json.slice(1, -1)}'`
}

function sourceOf(view: View): string {
  if ('files' in view.input) return "[...(document.querySelector<HTMLInputElement>('input[type=file]')?.files ?? [])]"
  const urls = sourcesOf(view.input).map((url) =>
    literal(/^\w+:/.test(String(url)) ? String(url) : new URL(String(url), location.href).href),
  )
  if (urls.length === 1) return urls[0]
  if (new Set(urls).size === 1) return `Array(${urls.length}).fill(${urls[0]})`
  return `[\n${urls.map((url) => `  ${url},\n`).join('')}]`
}

function storeOptionsOf({ endpoint, region, accessKeyId, sessionToken }: S3Access): string {
  const token = sessionToken && ", sessionToken: 'YOUR_TOKEN'"
  return [
    endpoint && `endpoint: ${literal(endpoint)}`,
    region && `region: ${literal(region)}`,
    accessKeyId && `credentials: { accessKeyId: 'YOUR_KEY', secretAccessKey: 'YOUR_SECRET'${token} }`,
  ]
    .filter(Boolean)
    .join(', ')
}

function clientOptionsOf(view: View, access: S3Access | undefined): string[] {
  const { io, cache } = tuningOf(view)
  const store = access && storeOptionsOf(access)
  const stores = store ? bucketsOf(view).map((bucket) => `    ${literal(bucket)}: { ${store} },\n`) : []
  return [
    io && `io: { mergeGap: ${io.mergeGap} }`,
    cache && `cache: { maxAge: ${cache.maxAge} }`,
    stores.length > 0 && `stores: {\n${stores.join('')}  }`,
  ].filter((line) => typeof line === 'string')
}

const object = (members: string[]): string => `{\n${members.map((member) => `  ${member},\n`).join('')}}`

/** A module that reads the block of rows at `offset` of the view. */
export function snippetOf(view: View, dataset: Dataset, offset: number, access: S3Access | undefined): string {
  const { where, sort } = view.query
  const columns = shownColumns(dataset, view.query)
  const client = clientOptionsOf(view, access)
  const options = [
    String(columns) !== String(dataset.schema.names) && `columns: [${columns.map(literal).join(', ')}]`,
    where !== '' && `where: parseWhere(${literal(where)})`,
    sort && `orderBy: { column: ${literal(sort.column)}, direction: '${sort.direction}' }`,
    offset > 0 && `offset: ${offset}`,
    `limit: ${BLOCK_ROWS}`,
  ].filter((line) => typeof line === 'string')
  const imports = [client.length > 0 ? 'createClient' : 'scan', ...(where ? ['parseWhere'] : [])].sort()
  return [
    `import { ${imports.join(', ')} } from 'parquet-fetch'`,
    '',
    ...(client.length > 0 ? [`const client = createClient(${object(client)})`] : []),
    `const source = ${sourceOf(view)}`,
    `const rows = await ${client.length > 0 ? 'client.' : ''}scan(source, ${object(options)}).toArray()`,
    '',
    'console.table(rows)',
    '',
  ].join('\n')
}
