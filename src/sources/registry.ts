import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { FORMATS, type FormatName } from '../formats/registry.ts'
import { asFolder, isWebUrl } from '../stores/location.ts'
import type { ListedFile } from '../stores/store.ts'
import { listFiles } from './listing.ts'
import { isMetadataFile } from './metadata-file.ts'
import type {
  CatalogConfig,
  OpenTable,
  SourceContext,
  SourceEntry,
  SourceOptions,
  TableSource,
} from './table-source.ts'
import { openOnTrial } from './trial.ts'

const TABLE_FORMATS = {
  delta: async () => (await import('./delta/table.ts')).openDelta,
  iceberg: async () => (await import('./iceberg/open.ts')).openIceberg,
  paimon: async () => (await import('./paimon/table.ts')).openPaimon,
} satisfies Record<string, () => Promise<OpenTable>>

export const TABLE_FORMAT_NAMES = Object.keys(TABLE_FORMATS) as (keyof typeof TABLE_FORMATS)[]

export type SourceFormat = FormatName | keyof typeof TABLE_FORMATS

export async function openSource(
  entries: SourceEntry[],
  options: SourceOptions,
  context: SourceContext,
  catalogs: CatalogConfig,
): Promise<TableSource> {
  const { format, version, asOf } = options
  const tables: Record<string, () => Promise<OpenTable>> = TABLE_FORMATS
  const names = [...Object.keys(FORMATS), ...TABLE_FORMAT_NAMES]
  if (format !== undefined && !names.includes(format)) {
    throw invalidQuery(`Unknown format "${String(format)}". Use one of '${names.join("', '")}'.`)
  }
  if (entries.length === 0) throw invalidQuery('The source is an empty list. Give at least one URL or Blob.')
  const [{ url, blob, table }] = entries
  if (table) {
    const { openCatalogTable } = await import('./catalogs/open.ts')
    return openOnTrial(context, (tried) => openCatalogTable(table, catalogs, options, tried))
  }
  const open = async (name: string, at: string, listed?: ListedFile[]): Promise<TableSource> => {
    if (entries.length > 1 || blob) throw invalidQuery('A table is one URL. Give that of its folder.')
    const openTable = await tables[name]()
    return openOnTrial(context, (tried) => openTable(at, options, tried, listed))
  }
  if (isMetadataFile(url) && (format ?? 'iceberg') === 'iceberg') return open('iceberg', url)
  if (format !== undefined && format in tables) return open(format, tableFolder(url))

  const found = await listFiles(entries, format, context.session)
  if ('folder' in found) {
    const bare = "read its bare files, deleted and replaced rows included, with `format: 'parquet'`."
    if (!(found.format in tables)) {
      const message = `this is an Apache Hudi table, which is not supported. Convert it with Apache XTable, or ${bare}`
      throw new ParquetFetchError('UNSUPPORTED', message, { url: found.folder })
    }
    if (found.folder === url && entries.length === 1) return open(found.format, url, found.listed)
    const message = `this is a table (${found.format}). Scan this folder alone, or ${bare}`
    throw new ParquetFetchError('INVALID_QUERY', message, { url: found.folder })
  }
  if (version !== undefined || asOf !== undefined) {
    throw invalidQuery('`version` and `asOf` are for tables, and this source is plain files. Name its `format`.')
  }
  return found
}

function tableFolder(url: string): string {
  if (!isWebUrl(url) || !/[?#]/.test(url)) return asFolder(url)
  const message = "a table's folder takes no query. To add a signature to each request, give `authorize` in `stores`."
  throw new ParquetFetchError('INVALID_QUERY', message, { url })
}
