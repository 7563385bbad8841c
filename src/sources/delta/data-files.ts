import { leafPredicatesOf } from '../../filter/bind.ts'
import type { LeafPredicate } from '../../filter/predicate.ts'
import { checkFileCount } from '../limits.ts'
import type { DataFile, SourceContext, SourceFilter } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { resolveRecorded } from '../tables/paths.ts'
import { judgeFile } from '../tables/pruning.ts'
import type { AddAction } from './actions.ts'
import { DeltaFile, type FileGroup } from './data-file.ts'
import { partitionOf } from './partition-values.ts'
import { forEachLiveFile, type LogState } from './replay.ts'
import type { DeltaSchema } from './schema.ts'
import { FileStatistics, type StatisticsColumn } from './statistics.ts'

/** Oldest first. A cursor counts files, so the order must not depend on which checkpoint they were read from. */
export async function dataFilesOf(
  root: string,
  state: LogState,
  schema: DeltaSchema,
  filter: SourceFilter | undefined,
  context: SourceContext,
): Promise<DataFile[]> {
  const tested = testedColumns(schema, filter)
  const groups = new Map<string, FileGroup>()

  function fileOf(add: AddAction): DeltaFile {
    const url = resolveRecorded(root, undefined, add.path)
    const group = groups.get(add.partitionValues) ?? { root, schema, partition: partitionOf(add, schema, url) }
    groups.set(add.partitionValues, group)
    const statistics = new FileStatistics(add.stats)
    const verdict = judgeFile(filter, {
      isTested: add.isTested,
      partition: (leaf, path) => group.partition.outcomes(leaf, path),
      statistics: (leaf) => (tested.has(leaf) ? statistics.of(tested.get(leaf) as StatisticsColumn) : undefined),
    })
    return new DeltaFile(group, url, add, statistics.numRecords, verdict)
  }

  const files: DeltaFile[] = []
  const statistics = new Map([...tested.values()].map(({ physicalPath }) => [physicalPath.join('.'), physicalPath]))
  const wanted = { isPartitioned: schema.partitionFields.length > 0, statistics: [...statistics.values()] }
  await forEachLiveFile(root, state, wanted, (add) => checkFileCount(files.push(fileOf(add))), context)

  files.sort((a, b) => Number(a.ref.url > b.ref.url) - Number(a.ref.url < b.ref.url))
  const doubled = files.find(({ ref }, at) => ref.url === files[at - 1]?.ref.url)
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
