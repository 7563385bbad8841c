import { collect } from '../../base/wave.ts'
import { checkFileCount } from '../limits.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { inWaves, readWhole } from '../tables/files.ts'
import type { Members } from '../tables/members.ts'
import { chargeFile } from '../tables/memory.ts'
import { isTestedWriter } from '../tables/writers.ts'
import { type AddAction, actionsIn, countVectorBytes, identifyFile, parseAdd, parseFileAction } from './actions.ts'
import { type AddColumns, type Checkpoint, forEachAdd, readCheckpoint } from './checkpoint.ts'
import { LOG_FOLDER, type LogSegment } from './log.ts'
import { FileStatistics } from './statistics.ts'

/** Characters of statistics that are kept from commits. A filter that needs the others reads their commits again. */
const MAX_KEPT_STATISTICS = 16 << 20
const LARGE_COMMITS_AT_ONCE = 8

/** One version of a table. The files in its checkpoint are not read until a scan says what it needs of them. */
export interface LogState {
  version: number
  protocol: Members
  metaData: Members
  checkpoint: Checkpoint | undefined
  /** By key, the last action on each file since the checkpoint. Null: it was removed. */
  changes: Map<string, AddAction | null>
}

export async function replay(root: string, segment: LogSegment, context: SourceContext): Promise<LogState> {
  const [checkpoint, later] = await Promise.all([
    segment.checkpoint && readCheckpoint(root, segment.checkpoint.parts, context),
    replayCommits(root, segment, context),
  ])
  const protocol = later.protocol ?? checkpoint?.protocol
  const metaData = later.metaData ?? checkpoint?.metaData
  if (!protocol || !metaData) throw damaged(root + LOG_FOLDER, `it has no ${protocol ? 'metaData' : 'protocol'} action`)
  return { ...later, protocol, metaData, checkpoint }
}

export async function forEachLiveFile(
  root: string,
  { checkpoint, changes }: LogState,
  wanted: AddColumns,
  take: (add: AddAction) => void,
  context: SourceContext,
): Promise<void> {
  const unlessChanged = (add: AddAction): void => (changes.has(identifyFile(add)) ? undefined : take(add))
  if (checkpoint) await forEachAdd(root, checkpoint, wanted, unlessChanged, context)
  const trimmed = new Map<string, AddAction>()
  for (const [key, add] of changes) {
    if (add?.trimmedFrom && wanted.statistics.length > 0) trimmed.set(key, add)
    else if (add) take(add)
  }
  const urls = new Set([...trimmed.values()].map(({ trimmedFrom }) => trimmedFrom as string))
  const read = async (url: string): Promise<void> => {
    for (const action of actionsIn(await readWhole({ url }, context), url)) {
      const add = action.has('add') ? parseAdd(action.object('add'), root) : undefined
      const kept = add && trimmed.get(identifyFile(add))
      if (add && kept?.trimmedFrom === url && trimmed.delete(identifyFile(add))) take({ ...kept, stats: add.stats })
    }
  }
  await collect(inWaves([...urls], read, LARGE_COMMITS_AT_ONCE))
  for (const add of trimmed.values()) take(add)
}

async function replayCommits(
  root: string,
  { checkpoint, commits }: LogSegment,
  context: SourceContext,
): Promise<Pick<LogState, 'version' | 'changes'> & Partial<LogState>> {
  const changes: LogState['changes'] = new Map()
  let version = checkpoint?.version ?? -1
  let keptStatistics = 0
  let protocol: Members | undefined
  let metaData: Members | undefined
  for await (const commit of commits) {
    version = commit.version
    const adds: AddAction[] = []
    let writer: unknown
    for (const action of actionsIn(commit.bytes, commit.url)) {
      const info = action.optional('commitInfo', 'object')
      // These add files that another writer made, with its statistics.
      if (info && !/CONVERT|CLONE|RESTORE/.test(String(info.value('operation'))))
        writer = info.value('engineInfo') ?? info.value('clientVersion')
      protocol = action.optional('protocol', 'object') ?? protocol
      metaData = action.optional('metaData', 'object') ?? metaData
      if (action.has('add')) {
        const add = parseAdd(action.object('add'), root)
        keptStatistics += typeof add.stats === 'string' ? add.stats.length : 0
        if (keptStatistics > Math.min(MAX_KEPT_STATISTICS, context.ledger.stateLimit / 8)) {
          add.stats = { numRecords: new FileStatistics(add.stats).numRecords }
          add.trimmedFrom = commit.url
        }
        const kept = typeof add.stats === 'string' ? add.stats.length : 0
        chargeFile(context, add.partitionValues, kept + countVectorBytes(add))
        changes.set(identifyFile(add), add)
        adds.push(add)
      } else if (action.has('remove')) {
        const key = identifyFile(parseFileAction(action.object('remove'), root))
        if (checkpoint && !changes.has(key)) chargeFile(context, key)
        if (checkpoint) changes.set(key, null)
        else changes.delete(key)
      }
      checkFileCount(changes.size)
    }
    if (isTestedWriter(writer)) for (const add of adds) add.isTested = true
  }
  return { version, protocol, metaData, changes }
}
