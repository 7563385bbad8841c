import { hasCode, invalidQuery } from '../../base/errors.ts'
import { quiet } from '../../base/quiet.ts'
import type { IoSession } from '../../io/types.ts'
import { openPaimon } from '../paimon/table.ts'
import { unsupported } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'
import { folderAt } from './locations.ts'
import { hasSecret } from './properties.ts'
import { connect, segment } from './rest.ts'
import type { Grant, OpenInCatalog } from './types.ts'
import { vendedStores } from './vended-stores.ts'

const TABLE_TYPES = ['table', 'materialized-table']

export const openInPaimon: OpenInCatalog = async (named, options, context) => {
  const { name, stores, newSession } = named
  if (name.length !== 2) throw invalidQuery("`table` must be a database and a name, as in 'shop.events'.")
  const path = `databases/${segment(name[0])}/tables/${segment(name[1])}`
  const rest = await connect(named, context)
  const { defaults, overrides } = rest
  const { session } = context
  const vends = overrides.get('data-token.enabled') ?? defaults.get('data-token.enabled')
  const fetchToken = (through: IoSession): Promise<Members> => rest.get(`${path}/token`, through)
  // In one wave. The table's own failure says most, so it is awaited first.
  const asking = vends?.toLowerCase() === 'true' ? quiet(fetchToken(session).catch(unlessAbsent)) : undefined
  const finding = quiet(rest.get(`${path}/snapshot`, session).catch(unlessAbsent))
  const table = await rest.get(path, session)
  checkTable(table, name[1])
  const [token, snapshot] = await Promise.all([asking, finding])

  const root = folderAt(table.text('path'), table.url)
  const readGrants = (answer: Members | undefined): Grant[] => {
    const vended = { prefix: root, properties: answer?.textMap('token') ?? new Map(), expiresAt: readExpiry(answer) }
    const standing = { prefix: root, properties: overrides }
    return [hasSecret(vended) || !hasSecret(standing) ? vended : standing]
  }
  const layers = [overrides, token?.textMap('token') ?? new Map()]
  const renew = async (): Promise<Grant[]> => readGrants(token && (await fetchToken(newSession())))
  const tableStores = vendedStores({ root, defaults, overrides: layers, grants: readGrants(token), renew }, stores)
  session.useStores(tableStores)
  const latest = snapshot?.optional('snapshot', 'object')?.optional('snapshot', 'object')?.count('id')
  return { ...(await openPaimon(root, { ...options, latest: latest?.toString() }, context)), stores: tableStores }
}

/** A table may have no snapshot yet, and a server may keep none, or vend nothing. */
function unlessAbsent(error: unknown): undefined {
  if (hasCode(error, 'NOT_FOUND') || hasCode(error, 'UNSUPPORTED')) return undefined
  throw error
}

/** Some servers use the name that Java's client has for it. */
function readExpiry(token: Members | undefined): number | undefined {
  return Number(token?.value('expiresAt') ?? token?.value('expiresAtMillis')) || undefined
}

/** The catalog's options for a table can say more than the schema in its folder does. */
function checkTable(table: Members, name: string): void {
  const options = table.optional('schema', 'object')?.textMap('options') ?? new Map<string, string>()
  const type = options.get('type') ?? 'table'
  if (!TABLE_TYPES.includes(type))
    throw unsupported(table.url, `the table type "${type}"`, 'Read its files by their URL.')
  if (options.get('query-auth.enabled')?.toLowerCase() === 'true') throw unsupported(table.url, 'query-auth.enabled')
  if (name.includes('$') || (options.get('branch') ?? 'main') !== 'main') {
    throw unsupported(table.url, 'a branch or a system table', 'Name the table itself.')
  }
}
