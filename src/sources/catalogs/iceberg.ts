import { hasCode, invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import type { IoSession } from '../../io/types.ts'
import { asFolder, parseLocation } from '../../stores/location.ts'
import { matchesPrefix } from '../../stores/prefix.ts'
import { icebergSource } from '../iceberg/open.ts'
import { unsupported } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'
import { withUsualScheme } from '../tables/paths.ts'
import { folderAt } from './locations.ts'
import { hasSecret } from './properties.ts'
import { connect, segment } from './rest.ts'
import type { Grant, OpenInCatalog } from './types.ts'
import { vendedStores } from './vended-stores.ts'

const HEADERS = { 'x-iceberg-access-delegation': 'vended-credentials' }
/** How catalogs refuse that header: on a store without temporary keys, or for a user who may not have them. */
const CANNOT_VEND = [400, 403, 422, 501]
/** The properties by which a table keeps files outside its folder. */
const OTHER_FOLDERS = [
  'write.data.path',
  'write.metadata.path',
  'write.object-storage.path',
  'write.folder-storage.path',
]
const NAMESPACE_SEPARATOR = '%1F'

export const openInIceberg: OpenInCatalog = async (named, options, context) => {
  const { name, stores, newSession } = named
  if (name.length < 2) throw invalidQuery("`table` needs its namespace, as in 'shop.events'.")
  const names = name.map(segment)
  const rest = await connect(named, context)
  const { defaults, overrides } = rest
  const separator = overrides.get('namespace-separator') ?? defaults.get('namespace-separator') ?? NAMESPACE_SEPARATOR
  const path = `namespaces/${names.slice(0, -1).join(separator)}/tables/${names.at(-1)}`
  const table = await rest.get(path, context.session, HEADERS).catch((error) => {
    // A user who has keys of their own needs none vended.
    const mayDoWithout =
      Object.keys(stores).length > 0 && error instanceof ParquetFetchError && CANNOT_VEND.includes(error.status ?? 0)
    return mayDoWithout ? rest.get(path, context.session).catch(() => Promise.reject(error)) : Promise.reject(error)
  })
  const { url } = table
  const metadata = table.object('metadata')
  const root = folderAt(metadata.text('location'), url)
  const config = table.textMap('config')
  const setting = (key: string): string | undefined =>
    (config.get(key) ?? overrides.get(key) ?? defaults.get(key))?.toLowerCase()
  if (setting('scan-planning-mode') === 'server') {
    throw unsupported(url, 'scan planning on the server', 'Read it with an engine that the catalog supports.')
  }

  const own = Object.entries(stores).filter(([prefix]) => matchesPrefix(root, prefix))
  const properties = metadata.textMap('properties')
  const otherFolders = OTHER_FOLDERS.flatMap((key) => properties.get(key) ?? [])
    .map((folder) => asFolder(withUsualScheme(folder)))
    .filter((folder) => parseLocation(folder)?.host)
  /** Credentials that name no prefix are for the table's own folders. A catalog's defaults give way to the client's. */
  const readGrants = (answer: Members): Grant[] => {
    const hasOwn = own.some(([, store]) =>
      ['credentials', 'sas', 'authorize', 'headers'].some((key) => Reflect.get(store, key)),
    )
    const layers = [answer.textMap('config'), overrides, ...(hasOwn ? [] : [defaults])]
    const home = layers
      .map((layer) => ({ prefix: root, properties: layer }))
      .filter(hasSecret)
      .slice(0, 1)
    // Whoever writes a table names its other folders, so these get only what was vended for this very table.
    const others = otherFolders.map((prefix) => ({ prefix, properties: layers[0] })).filter(hasSecret)
    const scoped = scopedGrants(answer)
    return [...[...home, ...others].filter(({ prefix }) => !covers(scoped, prefix)), ...scoped]
  }
  const grants = readGrants(table)
  if (setting('s3.remote-signing-enabled') === 'true' && !grants.some(hasSecret) && own.length === 0) {
    throw unsupported(url, 'remote signing', "Have the catalog vend credentials, or give the bucket's own in `stores`.")
  }

  async function renew(file: string, session: IoSession): Promise<Grant[]> {
    const scoped = await rest.get(`${path}/credentials`, session, HEADERS).then(scopedGrants, (error) =>
      // Older servers lack this route, and vend only with the table.
      hasCode(error, 'ACCESS_DENIED') ? Promise.reject(error) : [],
    )
    return covers(scoped, file) ? scoped : readGrants(await rest.get(path, session, HEADERS))
  }
  const vended = {
    root,
    defaults,
    overrides: [overrides, config],
    grants,
    renew: (file: string) => renew(file, newSession()),
  }
  return { ...icebergSource(metadata, root, true, options), stores: vendedStores(vended, stores) }
}

function scopedGrants(answer: Members): Grant[] {
  return (answer.has('storage-credentials') ? answer.objects('storage-credentials') : []).map((credential) => {
    // A scheme alone, such as `s3`, stands for every bucket.
    const prefix = withUsualScheme(credential.text('prefix').replace(/^(\w+):?$/, '$1://'))
    return { prefix, properties: credential.textMap('config') }
  })
}

function covers(grants: Grant[], url: string): boolean {
  return grants.some((grant) => matchesPrefix(url, grant.prefix) && hasSecret(grant))
}
