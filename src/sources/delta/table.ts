// Delta Lake, as https://github.com/delta-io/delta/blob/master/PROTOCOL.md describes it.

import { ParquetFetchError } from '../../base/errors.ts'
import type { OpenTable, TableSource } from '../table-source.ts'
import { readHistory, versionAt } from '../tables/clock.ts'
import { missingVersion, type WantedVersion, wantedVersion } from '../tables/versions.ts'
import { makeClock } from './commit-times.ts'
import { planFiles } from './data-files.ts'
import { openLog } from './listed-log.ts'
import { type DeltaLog, LOG_FOLDER, type LogSegment } from './log.ts'
import { checkProtocol } from './protocol.ts'
import { type LogState, replay } from './replay.ts'
import { DeltaSchema } from './schema.ts'

export const openDelta: OpenTable = async (root, options, context, listed) => {
  const wanted = wantedVersion(options)
  const segment = await findSegment(root, await openLog(root, context, listed), wanted)
  return makeSource(root, await replay(root, segment, context))
}

async function findSegment(root: string, log: DeltaLog, wanted: WantedVersion): Promise<LogSegment> {
  if (wanted.version === undefined && wanted.time === undefined) {
    const newest = await log.segment(undefined)
    if (newest) return newest
    const message = `there is no Delta table here: ${LOG_FOLDER} has no commit. Give the table's own folder.`
    throw new ParquetFetchError('NOT_FOUND', message, { url: root })
  }
  const version =
    wanted.time === undefined ? Number(wanted.version) : await versionAt(await makeClock(log), wanted.time)
  const isPossible = version !== undefined && version >= 0 && Number.isSafeInteger(version)
  const segment = isPossible ? await log.segment(version) : undefined
  if (!segment) throw missingVersion(root, wanted)
  return segment
}

function makeSource(root: string, state: LogState): TableSource {
  const schema = new DeltaSchema(state.metaData, checkProtocol(state.protocol, state.metaData, root))
  return {
    schema: schema.table,
    partitionFields: [],
    snapshot: {
      format: 'delta',
      version: String(state.version),
      identity: state.metaData.optional('id', 'text'),
      history: async (context) => readHistory(await makeClock(await openLog(root, context)), root),
    },
    files: (filter, context) => planFiles(root, state, schema, filter, context),
  }
}
