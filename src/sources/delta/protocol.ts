import { unsupported } from '../tables/errors.ts'
import type { Members } from '../tables/members.ts'

export type MappingMode = 'none' | 'name' | 'id'

const MAX_READER_VERSION = 3
const READER_FEATURES = new Set([
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantType',
  'variantType-preview',
  'variantShredding',
  'variantShredding-preview',
])

/** Refuses a table that needs more than this reader can do. Gives the way in which its files name their columns. */
export function checkProtocol(protocol: Members, metaData: Members, root: string): MappingMode {
  const version = protocol.count('minReaderVersion')
  const features = protocol.optional('readerFeatures', 'texts') ?? []
  const lacking = features.filter((name) => !READER_FEATURES.has(name)).map((name) => `the reader feature "${name}"`)
  if (version > MAX_READER_VERSION) lacking.unshift(`Delta's reader version ${version}`)
  if (lacking.length > 0) throw unsupported(root, lacking.join(' and '))

  const provider = metaData.optional('format', 'object')?.optional('provider', 'text') ?? 'parquet'
  if (provider.toLowerCase() !== 'parquet') throw unsupported(root, `data files in ${provider}`)

  const allowsMapping = version === 2 || features.includes('columnMapping')
  const mode = metaData.textMap('configuration').get('delta.columnMapping.mode')?.toLowerCase() ?? 'none'
  if (mode !== 'none' && mode !== 'name' && mode !== 'id') throw unsupported(root, `column mapping by "${mode}"`)
  if (mode === 'none' || allowsMapping) return mode
  // Some writers set the mode and leave the protocol as it was. The schema shows whether they went on to map names.
  return metaData.text('schemaString').includes('delta.columnMapping.physicalName') ? 'name' : 'none'
}
