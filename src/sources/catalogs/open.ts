import { invalidQuery } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import type { CatalogOptions } from '../../base/options.ts'
import type { IoSession } from '../../io/types.ts'
import type { CatalogConfig, SourceContext, SourceOptions, TableName, TableSource } from '../table-source.ts'
import { createLogin, type Login } from './login.ts'
import { findBase } from './rest.ts'
import type { OpenInCatalog } from './types.ts'

const TYPES: Record<CatalogOptions['type'], () => Promise<OpenInCatalog>> = {
  iceberg: async () => (await import('./iceberg.ts')).openInIceberg,
  paimon: async () => (await import('./paimon.ts')).openInPaimon,
}

export async function openCatalogTable(
  table: TableName,
  config: CatalogConfig,
  options: SourceOptions,
  context: SourceContext,
): Promise<TableSource> {
  const { catalogs, stores, io } = config
  const catalog = catalogNamed(table.catalog, catalogs)
  if ((options.format ?? catalog.type) !== catalog.type) {
    throw invalidQuery(`The catalog "${table.catalog}" has ${catalog.type} tables. Leave \`format\` out.`)
  }
  const newSession = (): IoSession => io.session({ signal: new AbortController().signal })
  config.logins ??= new Map()
  const login = (config.logins.get(table.catalog) as Login | undefined) ?? createLogin(catalog, findBase(catalog))
  config.logins.set(table.catalog, login)
  const named = { name: table.name, catalog, catalogName: table.catalog, login, stores, newSession }
  return (await TYPES[catalog.type]())(named, options, context)
}

function catalogNamed(name: string, catalogs: CatalogConfig['catalogs']): CatalogOptions {
  if (!Object.hasOwn(catalogs, name)) {
    const known = Object.keys(catalogs).map((other) => `"${other}"`)
    const hint = known.length > 0 ? `This client has ${known.join(', ')}.` : 'Give `catalogs` to `createClient`.'
    throw invalidQuery(`There is no catalog "${name}". ${hint}`)
  }
  const catalog = catalogs[name]
  const fault = (text: string): Error => invalidQuery(`catalogs[${JSON.stringify(name)}]${text}`)
  if (!isRecord(catalog) || !Object.hasOwn(TYPES, catalog.type)) throw fault(".type must be 'iceberg' or 'paimon'.")
  if (typeof catalog.url !== 'string' || !/^https?:\/\/[^?#@]+$/i.test(catalog.url) || !URL.canParse(catalog.url)) {
    throw fault(".url must be text such as 'https://catalog.example.org/api', with no query and no password.")
  }
  for (const key of ['warehouse', 'prefix', 'region', 'service'] as const) {
    if (typeof (catalog[key] ?? '') !== 'string') throw fault(`.${key} must be text.`)
  }
  return catalog
}
