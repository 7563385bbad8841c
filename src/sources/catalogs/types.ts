import type { CatalogOptions } from '../../base/options.ts'
import type { IoSession } from '../../io/types.ts'
import type { CatalogConfig, SourceContext, SourceOptions, TableSource } from '../table-source.ts'
import type { Login } from './login.ts'

export type Properties = ReadonlyMap<string, string>

/** Storage options, as a rule with credentials, for the files below a prefix. */
export interface Grant {
  prefix: string
  properties: Properties
  /** In milliseconds since the epoch, where it is not among the properties. */
  expiresAt?: number
}

export interface CatalogTable {
  /** The levels of its namespace, and then its own name. */
  name: string[]
  catalog: CatalogOptions
  /** Its key in the client's `catalogs`. */
  catalogName: string
  login: Login
  stores: CatalogConfig['stores']
  /** Credentials serve all scans of a Dataset, so renewing them must not end with the scan that found them old. */
  newSession(): IoSession
}

export type OpenInCatalog = (
  table: CatalogTable,
  options: SourceOptions,
  context: SourceContext,
) => Promise<TableSource>
