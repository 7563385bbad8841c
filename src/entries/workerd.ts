import { defaultClient } from '../client/client.ts'
import type { Client, ClientOptions } from '../client/types.ts'
import { isolate } from './workerd-isolate.ts'

export type * from './public.ts'
export { ParquetFetchError, parseWhere } from './public.ts'

/**
 * Makes a client with its own settings. The functions `scan`, `aggregate`, `sql`, `open` and `openFile` use a default one.
 * @example
 * const client = createClient({ stores: { 'r2://lake/': env.DATA } })
 * const total = await client.scan('r2://lake/events/').count()
 */
export function createClient(options: ClientOptions = {}): Client {
  return isolate().createClient(options)
}

export const { scan, aggregate, sql, open, openFile } = /* @__PURE__ */ defaultClient(createClient)
