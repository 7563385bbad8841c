import type { LeafPredicate } from '../../expr/predicate.ts'
import { leafPredicatesOf } from '../../filter/bind.ts'
import { checkFileCount } from '../limits.ts'
import type { DataFile, SourceContext, SourceFilter } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { chargeFile, PARTITION_BYTES } from '../tables/memory.ts'
import { judgeFile } from '../tables/pruning.ts'
import { type AddAction, countVectorBytes } from './actions.ts'
import { DeltaFile, type FileGroup } from './data-file.ts'
import { parsePartition } from './partition-values.ts'
import { forEachLiveFile, type LogState } from './replay.ts'
import type { DeltaSchema } from './schema.ts'
import { FileStatistics, type StatisticsColumn } from './statistics.ts'

/** Oldest first. A cursor counts files, so the order must not depend on which checkpoint they were read from. */
export async function planFiles(
  root: string,
  state: LogState,
  schema: DeltaSchema,
  filter: SourceFilter | undefined,
  context: SourceContext,
): Promise<DataFile[]> {
  const tested = testedColumns(schema, filter)
  const groups = new Map<string, FileGroup>()

  function makeFile(add: AddAction): DeltaFile {
    if (!groups.has(add.partitionValues)) {
      chargeFile(context, add.partitionValues, PARTITION_BYTES)
      groups.set(add.partitionValues, { root, schema, partition: parsePartition(add, schema, root + add.path) })
    }
    const group = groups.get(add.partitionValues) as FileGroup
    chargeFile(context, add.path, countVectorBytes(add))
    const statistics = new FileStatistics(add.stats)
    const verdict = judgeFile(filter, {
      isTested: add.isTested,
      partition: (leaf, path) => group.partition.outcomes(leaf, path),
      statistics: (leaf) => (tested.has(leaf) ? statistics.of(tested.get(leaf) as StatisticsColumn) : undefined),
    })
    return new DeltaFile(group, add, statistics.numRecords, verdict)
  }

  const files: DeltaFile[] = []
  const statistics = new Map([...tested.values()].map(({ physicalPath }) => [physicalPath.join('.'), physicalPath]))
  const wanted = { isPartitioned: schema.partitionFields.length > 0, statistics: [...statistics.values()] }
  await forEachLiveFile(root, state, wanted, (add) => checkFileCount(files.push(makeFile(add))), context)

  files.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
  const doubled = files.find(({ path }, at) => path === files[at - 1]?.path)
  if (doubled) throw damaged(doubled.ref.url, 'the log adds it twice without removing it')
  return files.sort((a, b) => a.modificationTime - b.modificationTime)
}

/** The columns whose statistics can speak for the filter's leaves. */
function testedColumns(schema: DeltaSchema, filter: SourceFilter | undefined): Map<LeafPredicate, StatisticsColumn> {
  const columns = new Map<LeafPredicate, StatisticsColumn>()
  for (const leaf of filter ? leafPredicatesOf(filter.predicate) : []) {
    const path = filter?.pathOf(leaf)
    if (path && !schema.partitionFields.some(({ name }) => name === path[0])) columns.set(leaf, schema.describe(path))
  }
  return columns
}
