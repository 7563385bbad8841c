import { redactUrl } from '../../base/errors.ts'
import { asFolder, folderOf, parseLocation } from '../../stores/location.ts'
import { isMetadataFile } from '../metadata-file.ts'
import type { DataFile, OpenTable, SourceOptions, TableSource } from '../table-source.ts'
import { readWhole } from '../tables/files.ts'
import type { Members } from '../tables/members.ts'
import { fileBelow, resolveRecorded } from '../tables/paths.ts'
import { wantedVersion } from '../tables/versions.ts'
import { findMetadata, parseMetadataFile } from './find-metadata.ts'
import { checkFormatVersion, TableMetadata } from './metadata.ts'
import { planFiles } from './plan.ts'
import { chooseSnapshot, listHistory, NO_SNAPSHOT, readId } from './snapshots.ts'

export const openIceberg: OpenTable = async (url, options, context, listed) => {
  // A bad `version` is refused before any request.
  wantedVersion(options)
  if (!isMetadataFile(url)) {
    return icebergSource(await findMetadata(url, context, listed), url, true, options)
  }
  const json = await parseMetadataFile({ url, bytes: await readWhole({ url }, context) }, context)
  const root = folderOf(redactUrl(url)).replace(/\/metadata\/$/, '/')
  // Where the table keeps its metadata apart, the file's address says nothing of where the table is.
  const apart = json.textMap('properties').get('write.metadata.path')
  const isHome = apart === undefined || asFolder(apart) === `${asFolder(json.text('location'))}metadata/`
  return icebergSource(json, root, isHome, options)
}

/** If `isHome`, `root` stands for the `location` that the metadata records, so a copy is read where it is. */
export function icebergSource(json: Members, root: string, isHome: boolean, options: SourceOptions): TableSource {
  checkFormatVersion(json)
  const wanted = wantedVersion(options)
  const snapshot = chooseSnapshot(json, wanted)
  const travels = wanted.version !== undefined || wanted.time !== undefined
  const schemaId = options.schemaId ?? (travels ? snapshot?.optional('schema-id', 'count') : undefined)
  const table = new TableMetadata(json, schemaId, pathResolver(root, isHome ? json.text('location') : undefined))
  const { fields, metadata, id } = table.schema
  let unfiltered: DataFile[] | undefined
  return {
    schema: { fields, metadata },
    partitionFields: [],
    snapshot: {
      format: 'iceberg',
      version: snapshot ? readId(snapshot) : NO_SNAPSHOT,
      identity: json.optional('table-uuid', 'text'),
      schemaId: id,
      history: async () => listHistory(json),
    },
    async files(filter, context) {
      if (!snapshot) return []
      if (filter) return planFiles(snapshot, table, filter, context)
      unfiltered ??= await planFiles(snapshot, table, undefined, context)
      return unfiltered
    },
  }
}

function pathResolver(root: string, location: string | undefined): (path: string) => string {
  const home = location === undefined ? undefined : asFolder(withoutDot(location))
  return (recorded) => {
    const path = withoutDot(recorded)
    if (home === undefined) return resolveRecorded(root, undefined, path)
    if (path.startsWith(home)) return fileBelow(root, path.slice(home.length))
    // Hadoop's writers differ in whether they spell out the default file system, even within one table.
    const isMixed = path.startsWith('/') !== home.startsWith('/')
    const [bare, bareHome] = isMixed ? [withoutHost(path), withoutHost(home)] : []
    if (bare && bareHome && bare.startsWith(bareHome)) return fileBelow(root, bare.slice(bareHome.length))
    return resolveRecorded(root, location, path)
  }
}

/** With a warehouse such as `./lake`, Spark keeps the `./` in the table's location, and drops it from the paths. */
function withoutDot(path: string): string {
  return path.replace(/^(?:file:)?(?:\.\/+)+/, '')
}

function withoutHost(path: string): string {
  const location = parseLocation(path)
  return location ? `/${location.key}` : path
}
