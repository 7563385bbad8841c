// What a worker does with one partition of an aggregate's groups.

import { buffersOf } from '../../arrow/transfer.ts'
import type { Batch, Column } from '../../arrow/types.ts'
import { Account } from '../../base/ledger.ts'
import type { Task } from '../../formats/tasks.ts'
import type { AggregateNode } from '../plan/nodes.ts'
import { type BestGroups, Grouping, type GroupingInput, type GroupingState, listInputColumns } from './grouping.ts'

export interface GroupsInput extends Pick<AggregateNode, 'keys' | 'measures'> {
  /** In the order of the rows. */
  inputs: GroupingInput[]
  finishes: boolean
  best: BestGroups | undefined
}

/** Gives the finished groups, or else their state. */
export const groupTask: Task<GroupsInput, Batch[] | GroupingState> = {
  name: 'groups',
  async run({ inputs, finishes, best, ...node }) {
    const grouping = await Grouping.create(node, new Account())
    for (const input of inputs) grouping.add(input)
    return finishes ? [...grouping.finish(best)] : grouping.state()
  },
  transfer: (output) => buffersOf(listOutputColumns(output)),
}

function listOutputColumns(output: Batch[] | GroupingState): Column[] {
  return Array.isArray(output) ? output.flatMap(({ columns }) => columns) : listInputColumns(output)
}
