// Apache Paimon, as https://paimon.apache.org/docs/master/concepts/spec/overview/ describes it.

import { quiet } from '../../base/quiet.ts'
import type { OpenTable, TableSource } from '../table-source.ts'
import { readHistory, versionAt } from '../tables/clock.ts'
import { missingVersion, wantedVersion } from '../tables/versions.ts'
import { makeBucketFilter } from './bucket-filter.ts'
import { planFiles } from './data-files.ts'
import { checkFeatures } from './features.ts'
import { Partitions } from './partitions.ts'
import type { PaimonSchema } from './schema.ts'
import { SchemaFiles } from './schema-files.ts'
import { type PaimonSnapshot, SnapshotFiles } from './snapshots.ts'

export const openPaimon: OpenTable = async (root, options, context, listed) => {
  const wanted = wantedVersion(options)
  const schemas = new SchemaFiles(root, listed)
  const snapshots = new SnapshotFiles(root, context, options.latest, listed)
  if (wanted.version === undefined && wanted.time === undefined) {
    // The newest schema may be newer than any snapshot.
    const newest = quiet(snapshots.newest())
    const schema = await schemas.newest(async () => (await newest)?.schemaId ?? 0, context)
    return makeSource(root, await newest, schema, schemas)
  }

  const id = wanted.time === undefined ? Number(wanted.version) : await versionAt(await snapshots.clock(), wanted.time)
  const snapshot = id !== undefined && Number.isSafeInteger(id) ? await snapshots.read(id) : undefined
  if (snapshot)
    return makeSource(root, snapshot, await schemas.read(options.schemaId ?? snapshot.schemaId, context), schemas)
  await schemas.checkExists(context)
  throw missingVersion(root, wanted)
}

/** A table that has had no commit has no snapshot, and its version is 0. */
function makeSource(
  root: string,
  snapshot: PaimonSnapshot | undefined,
  schema: PaimonSchema,
  schemas: SchemaFiles,
): TableSource {
  checkFeatures(schema, root)
  return {
    schema: { fields: schema.fields, metadata: new Map() },
    partitionFields: [],
    snapshot: {
      format: 'paimon',
      version: String(snapshot?.id ?? 0),
      // A table has no id, but the name of each manifest list holds a UUID.
      identity: snapshot?.manifestLists[0].ref.url.split('/').at(-1),
      schemaId: schema.id,
      history: async (context) => readHistory(await new SnapshotFiles(root, context).clock(), root),
    },
    async files(filter, context) {
      const [partitions, bucketFilter] = [new Partitions(root, schema), makeBucketFilter(schema, filter)]
      return snapshot ? planFiles(snapshot, { root, schema, schemas, partitions, filter, bucketFilter, context }) : []
    },
  }
}
